// RUN: paddle-opt %s --resolve-ranked-shaped-type-result-dims | FileCheck %s

!t = tensor<?xf32>

// CHECK-LABEL: @size_follows_from_the_operands
// CHECK-NOT: paddle.concat
// CHECK-DAG: tensor.dim %arg0
// CHECK-DAG: tensor.dim %arg1
// CHECK: arith.addi
func.func @size_follows_from_the_operands(%x: !t, %y: !t) -> index {
  %axis = arith.constant 0 : index
  %0 = paddle.concat %x, %y : (!t, !t) -> !t
  %size = tensor.dim %0, %axis : !t
  return %size : index
}

// CHECK-LABEL: @size_of_an_input_is_kept
// CHECK: tensor.dim %arg0
func.func @size_of_an_input_is_kept(%x: !t) -> index {
  %axis = arith.constant 0 : index
  %size = tensor.dim %x, %axis : !t
  return %size : index
}

// CHECK-LABEL: @size_is_read_from_an_operand
// CHECK-NOT: paddle.reshape
// CHECK: tensor.extract %arg1
func.func @size_is_read_from_an_operand(%x: !t, %shape: tensor<2xi64>) -> index {
  %axis = arith.constant 1 : index
  %0 = paddle.reshape %x, %shape : (!t, tensor<2xi64>) -> tensor<?x?xf32>
  %size = tensor.dim %0, %axis : tensor<?x?xf32>
  return %size : index
}
