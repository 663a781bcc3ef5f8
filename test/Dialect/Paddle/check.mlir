// RUN: paddle-opt %s --split-input-file --verify-diagnostics --canonicalize --paddle-optimize | FileCheck %s

// CHECK-LABEL: @open_condition_is_kept
// CHECK: paddle.check %{{.*}}, %arg0 {message = "too large"}
func.func @open_condition_is_kept(%holds: tensor<i1>) -> tensor<2xi64> {
  %x = paddle.constant dense<[1, 2]> : tensor<2xi64>
  %y = paddle.check %x, %holds {message = "too large"} : (tensor<2xi64>, tensor<i1>) -> tensor<2xi64>
  return %y : tensor<2xi64>
}

// -----

// CHECK-LABEL: @true_condition_is_removed
// CHECK-NEXT: return %arg0
func.func @true_condition_is_removed(%x: tensor<2xf32>) -> tensor<2xf32> {
  %holds = paddle.full dense<true> : tensor<i1>
  %y = paddle.check %x, %holds {message = "too large"} : (tensor<2xf32>, tensor<i1>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @false_condition_is_an_error(%x: tensor<2xf32>) -> tensor<2xf32> {
  %holds = paddle.full dense<false> : tensor<i1>
  // expected-error @+2 {{failed to infer returned types}}
  // expected-error @+1 {{check fails: too large}}
  %y = paddle.check %x, %holds {message = "too large"} : (tensor<2xf32>, tensor<i1>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
