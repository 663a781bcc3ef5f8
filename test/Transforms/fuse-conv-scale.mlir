// RUN: paddle-opt %s --fuse-conv-scale | FileCheck %s

!in = tensor<1x1x4x4xf32>
!out = tensor<1x2x4x4xf32>
!w = tensor<2x1x1x1xf32>
!channels = tensor<2x1x1xf32>

// CHECK-LABEL: @factor_scales_the_filter
// CHECK: %[[W:.*]] = paddle.constant dense<{{.*}}6.0{{.*}}8.0{{.*}}> : tensor<2x1x1x1xf32>
// CHECK: %[[Y:.*]] = paddle.conv2d %arg0, %[[W]]
// CHECK-NEXT: return %[[Y]]
func.func @factor_scales_the_filter(%x: !in) -> !out {
  %w = paddle.full dense<2.0> : !w
  %c = paddle.constant dense<[[[3.0]], [[4.0]]]> : !channels
  %0 = paddle.conv2d %x, %w : (!in, !w) -> !out
  %1 = paddle.multiply %0, %c : (!out, !channels) -> !out
  return %1 : !out
}

// CHECK-LABEL: @factor_of_a_run_time_filter_is_kept
// CHECK: paddle.conv2d %arg0, %arg1 :
// CHECK-NEXT: paddle.multiply
func.func @factor_of_a_run_time_filter_is_kept(%x: !in, %w: !w) -> !out {
  %c = paddle.constant dense<[[[3.0]], [[4.0]]]> : !channels
  %0 = paddle.conv2d %x, %w : (!in, !w) -> !out
  %1 = paddle.multiply %0, %c : (!out, !channels) -> !out
  return %1 : !out
}

// CHECK-LABEL: @divisor_scales_the_filter
// CHECK: %[[W:.*]] = paddle.constant dense<{{.*}}5.000000e-01{{.*}}2.500000e-01{{.*}}> : tensor<2x1x1x1xf32>
// CHECK: %[[Y:.*]] = paddle.conv2d %arg0, %[[W]]
// CHECK-NEXT: return %[[Y]]
func.func @divisor_scales_the_filter(%x: !in) -> !out {
  %w = paddle.full dense<2.0> : !w
  %c = paddle.constant dense<[[[4.0]], [[8.0]]]> : !channels
  %0 = paddle.conv2d %x, %w : (!in, !w) -> !out
  %1 = paddle.divide %0, %c : (!out, !channels) -> !out
  return %1 : !out
}

// CHECK-LABEL: @divisor_with_a_zero_is_kept
// CHECK: paddle.conv2d
// CHECK-NEXT: paddle.divide
func.func @divisor_with_a_zero_is_kept(%x: !in) -> !out {
  %w = paddle.full dense<2.0> : !w
  %c = paddle.constant dense<[[[4.0]], [[0.0]]]> : !channels
  %0 = paddle.conv2d %x, %w : (!in, !w) -> !out
  %1 = paddle.divide %0, %c : (!out, !channels) -> !out
  return %1 : !out
}
