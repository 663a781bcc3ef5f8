// RUN: paddle-opt %s --apply-patterns=file=%S/Inputs/subtract.pdll | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @added_negation_is_rewritten
// CHECK-NEXT: %[[Y:.*]] = paddle.subtract %arg0, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @added_negation_is_rewritten(%x: !t, %y: !t) -> !t {
  %0 = paddle.neg %y : !t
  %1 = paddle.add %x, %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @multiplied_negation_is_kept
// CHECK-NEXT: paddle.neg
// CHECK-NEXT: paddle.multiply
func.func @multiplied_negation_is_kept(%x: !t, %y: !t) -> !t {
  %0 = paddle.neg %y : !t
  %1 = paddle.multiply %x, %0 : !t
  return %1 : !t
}
