// RUN: paddle-opt %s --apply-patterns=file=%S/Inputs/outline.pdll --verify-rewrites | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @match_becomes_a_group
// CHECK-NEXT: %[[X:.*]] = paddle.neg
// CHECK-NEXT: %[[Y:.*]] = paddle.fused "gate"(%[[X]], %arg1)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: paddle.tanh
// CHECK-NEXT: paddle.multiply
// CHECK-NEXT: paddle.yield
// CHECK-NEXT: }
// CHECK-NEXT: return %[[Y]]
func.func @match_becomes_a_group(%x: !t, %y: !t) -> !t {
  %0 = paddle.neg %x : !t
  %1 = paddle.tanh %0 : !t
  %2 = paddle.multiply %1, %y : !t
  return %2 : !t
}

// CHECK-LABEL: @other_ops_stay_apart
// CHECK-NOT: paddle.fused
func.func @other_ops_stay_apart(%x: !t, %y: !t) -> !t {
  %0 = paddle.tanh %x : !t
  %1 = paddle.add %0, %y : !t
  return %1 : !t
}
