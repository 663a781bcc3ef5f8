// RUN: paddle-opt %s --fuse-matmul-scale | FileCheck %s

!t = tensor<2x2xf32>

// CHECK-LABEL: @factor_after_the_product_is_folded
// CHECK-NEXT: %[[W:.*]] = paddle.full dense<6.000000e+00>
// CHECK-NEXT: %[[Y:.*]] = paddle.matmul %arg0, %[[W]]
// CHECK-NEXT: return %[[Y]]
func.func @factor_after_the_product_is_folded(%x: !t) -> !t {
  %w = paddle.full dense<2.0> : !t
  %0 = paddle.matmul %x, %w : !t
  %1 = paddle.scale %0 {scale = 3.0} : !t
  return %1 : !t
}

// CHECK-LABEL: @factor_of_run_time_weights_is_kept
// CHECK-NEXT: paddle.matmul %arg0, %arg1
// CHECK-NEXT: paddle.scale
func.func @factor_of_run_time_weights_is_kept(%x: !t, %w: !t) -> !t {
  %0 = paddle.matmul %x, %w : !t
  %1 = paddle.scale %0 {scale = 3.0} : !t
  return %1 : !t
}

// CHECK-LABEL: @factor_before_the_product_is_folded
// CHECK-NEXT: %[[W:.*]] = paddle.full dense<6.000000e+00>
// CHECK-NEXT: %[[Y:.*]] = paddle.matmul %arg0, %[[W]]
// CHECK-NEXT: return %[[Y]]
func.func @factor_before_the_product_is_folded(%x: !t) -> !t {
  %w = paddle.full dense<2.0> : !t
  %0 = paddle.scale %x {scale = 3.0} : !t
  %1 = paddle.matmul %0, %w : !t
  return %1 : !t
}

// CHECK-LABEL: @shift_before_the_product_is_kept
// CHECK: paddle.scale %arg0 {bias = 1.0{{.*}}, scale = 3.0
func.func @shift_before_the_product_is_kept(%x: !t) -> !t {
  %w = paddle.full dense<2.0> : !t
  %0 = paddle.scale %x {scale = 3.0, bias = 1.0} : !t
  %1 = paddle.matmul %0, %w : !t
  return %1 : !t
}
