// RUN: paddle-opt %s --fuse-silu | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @own_sigmoid_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.silu %arg0
// CHECK-NEXT: return %[[Y]]
func.func @own_sigmoid_is_fused(%x: !t) -> !t {
  %0 = paddle.sigmoid %x : !t
  %1 = paddle.multiply %x, %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @sigmoid_of_another_tensor_is_kept
// CHECK-NOT: paddle.silu
func.func @sigmoid_of_another_tensor_is_kept(%x: !t, %gate: !t) -> !t {
  %0 = paddle.sigmoid %gate : !t
  %1 = paddle.multiply %x, %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @exp_of_the_negation_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.silu %arg0
// CHECK-NEXT: return %[[Y]]
func.func @exp_of_the_negation_is_fused(%x: !t) -> !t {
  %0 = paddle.neg %x : !t
  %1 = paddle.exp %0 : !t
  %2 = paddle.scale %1 {bias = 1.0} : !t
  %3 = paddle.divide %x, %2 : !t
  return %3 : !t
}

// CHECK-LABEL: @exp_without_the_negation_is_kept
// CHECK-NOT: paddle.silu
func.func @exp_without_the_negation_is_kept(%x: !t) -> !t {
  %0 = paddle.exp %x : !t
  %1 = paddle.scale %0 {bias = 1.0} : !t
  %2 = paddle.divide %x, %1 : !t
  return %2 : !t
}
