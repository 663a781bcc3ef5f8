// RUN: paddle-opt %s --split-input-file --verify-diagnostics --paddle-set-shapes=shapes=x=3 \
// RUN:   --paddle-fold-constants | paddle-opt --split-input-file | FileCheck %s

!t = tensor<?xf32>

// CHECK-LABEL: @shapes_come_from_the_body
// CHECK-NEXT: paddle.fused "pair"(%arg0) : (tensor<3xf32>) -> (tensor<3xf32>, tensor<6xf32>)
func.func @shapes_come_from_the_body(%x: !t {paddle.name = "x"}) -> (!t, !t) {
  %0:2 = paddle.fused "pair"(%x) : (!t) -> (!t, !t) {
  ^bb0(%a: !t):
    %e = paddle.exp %a : !t
    %c = paddle.concat %e, %a : (!t, !t) -> !t
    paddle.yield %e, %c : !t, !t
  }
  return %0#0, %0#1 : !t, !t
}

// -----

!t = tensor<3xf32>

func.func @too_few_values(%x: !t) -> !t {
  // expected-error @+1 {{yield}}
  %0:2 = paddle.fused(%x) : (!t) -> (!t, !t) {
  ^bb0(%a: !t):
    paddle.yield %a : !t
  }
  return %0#0 : !t
}
