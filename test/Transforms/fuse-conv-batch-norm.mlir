// RUN: paddle-opt %s --fuse-conv-batch-norm | FileCheck %s

!t = tensor<1x2x4x4xf32>
!w = tensor<2x2x1x1xf32>
!v = tensor<2xf32>

// k = scale / sqrt(3 + 1) = [2, 3], and the bias is (0 - mean) * k + bias.
// CHECK-LABEL: @weights_are_computed
// CHECK-DAG: %[[W:.*]] = paddle.constant dense<{{.*}}2.0{{.*}}4.0{{.*}}9.0{{.*}}1.2{{.*}}> : tensor<2x2x1x1xf32>
// CHECK-DAG: %[[B:.*]] = paddle.constant dense<[-4.000000e+00, -1.200000e+01]>
// CHECK: %[[Y:.*]] = paddle.conv2d %arg0, %[[W]], %[[B]] {groups = 1 : i64}
// CHECK-NEXT: return %[[Y]]
func.func @weights_are_computed(%x: !t) -> !t {
  %w = paddle.constant dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : !w
  %v = paddle.constant dense<[4.0, 6.0]> : !v
  %variance = paddle.full dense<3.0> : !v
  %0 = paddle.conv2d %x, %w {groups = 1} : (!t, !w) -> !t
  %1 = paddle.batch_norm %0, %v, %variance, %v, %v {epsilon = 1.0 : f32} : (!t, !v, !v, !v, !v) -> !t
  return %1 : !t
}

// CHECK-LABEL: @run_time_filter_is_kept
// CHECK: paddle.batch_norm
func.func @run_time_filter_is_kept(%x: !t, %w: !w) -> !t {
  %v = paddle.full dense<3.0> : !v
  %0 = paddle.conv2d %x, %w : (!t, !w) -> !t
  %1 = paddle.batch_norm %0, %v, %v, %v, %v : (!t, !v, !v, !v, !v) -> !t
  return %1 : !t
}

// CHECK-LABEL: @shared_convolution_is_kept
// CHECK: paddle.batch_norm
func.func @shared_convolution_is_kept(%x: !t) -> (!t, !t) {
  %w = paddle.full dense<1.0> : !w
  %v = paddle.full dense<3.0> : !v
  %0 = paddle.conv2d_transpose %x, %w : (!t, !w) -> !t
  %1 = paddle.batch_norm %0, %v, %v, %v, %v : (!t, !v, !v, !v, !v) -> !t
  return %0, %1 : !t, !t
}
