// RUN: paddle-opt %s --paddle-inline-defined-ops | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @defined_op_is_inlined
// CHECK-NEXT: paddle.relu %arg0
func.func @defined_op_is_inlined(%x: !t) -> !t {
  %0 = paddle.fused(%x) {op_type = "acme.Ramp"} : (!t) -> !t {
  ^bb0(%a: !t):
    %1 = paddle.relu %a : !t
    paddle.yield %1 : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @group_is_kept
// CHECK-NEXT: paddle.fused
func.func @group_is_kept(%x: !t) -> !t {
  %0 = paddle.fused(%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %1 = paddle.relu %a : !t
    paddle.yield %1 : !t
  }
  return %0 : !t
}
