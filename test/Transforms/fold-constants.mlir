// RUN: paddle-opt %s --paddle-fold-constants | FileCheck %s
// RUN: paddle-opt %s --paddle-set-shapes=shapes=x=2x6 --paddle-fold-constants | FileCheck %s --check-prefix=FIXED

// The static size reaches the result through the shape tensor.
// CHECK-LABEL: @main
// CHECK-SAME: -> tensor<6x?xf32>
// CHECK: paddle.shape
// FIXED-LABEL: @main
// FIXED-NEXT: %0 = paddle.constant dense<[6, 2]>
// FIXED-NEXT: paddle.reshape %arg0, %0 {{.*}} -> tensor<6x2xf32>
func.func @main(%x: tensor<?x6xf32> {paddle.name = "x"}) -> tensor<?x?xf32> {
  %order = paddle.constant dense<[1, 0]> : tensor<2xi64>
  %0 = paddle.shape %x : (tensor<?x6xf32>) -> tensor<2xi64>
  %1 = paddle.gather %0, %order : tensor<2xi64>
  %2 = paddle.reshape %x, %1 : (tensor<?x6xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

// CHECK-LABEL: @integer_division_truncates
// CHECK-NEXT: paddle.constant dense<[3, -3]>
func.func @integer_division_truncates() -> tensor<2xi64> {
  %a = paddle.constant dense<[7, -7]> : tensor<2xi64>
  %b = paddle.full dense<2> : tensor<2xi64>
  %0 = paddle.divide %a, %b : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: @division_by_zero_is_kept
// CHECK: paddle.divide
func.func @division_by_zero_is_kept() -> tensor<2xi64> {
  %a = paddle.constant dense<[7, 0]> : tensor<2xi64>
  %0 = paddle.divide %a, %a : tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: @inflating_result_is_kept
// CHECK: paddle.expand
func.func @inflating_result_is_kept() -> tensor<5000x2xf32> {
  %a = paddle.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %shape = paddle.constant dense<[5000, 2]> : tensor<2xi64>
  %0 = paddle.expand %a, %shape : (tensor<2xf32>, tensor<2xi64>) -> tensor<5000x2xf32>
  return %0 : tensor<5000x2xf32>
}
