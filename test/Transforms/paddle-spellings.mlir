// Spellings that only Paddle's own ops have. The ONNX ones are in e2e/test_fusions.py.
// RUN: paddle-opt %s --fuse-all --verify-rewrites | FileCheck %s

!t = tensor<?x2x3x8xf32>
!m = tensor<?x2x3x1xf32>

// CHECK-LABEL: @rms_norm_with_rsqrt
// CHECK-NEXT: paddle.rms_norm %arg0, %arg1 {begin_norm_axis = -1 : i64, epsilon = 9.99999997E-7 : f32}
func.func @rms_norm_with_rsqrt(%x: !t, %g: tensor<8xf32>) -> !t {
  %0 = paddle.square %x : !t
  %1 = paddle.mean %0 {axis = [-1], keepdim = true} : (!t) -> !m
  %2 = paddle.scale %1 {bias = 1.0e-6} : !m
  %3 = paddle.rsqrt %2 : !m
  %4 = paddle.multiply %3, %x : (!m, !t) -> !t
  %5 = paddle.multiply %4, %g : (!t, tensor<8xf32>) -> !t
  return %5 : !t
}

// CHECK-LABEL: @run_time_epsilon_is_kept
// CHECK-NOT: paddle.rms_norm
func.func @run_time_epsilon_is_kept(%x: !t, %epsilon: tensor<f32>) -> !t {
  %0 = paddle.square %x : !t
  %1 = paddle.mean %0 {axis = [-1], keepdim = true} : (!t) -> !m
  %2 = paddle.add %1, %epsilon : (!m, tensor<f32>) -> !m
  %3 = paddle.rsqrt %2 : !m
  %4 = paddle.multiply %3, %x : (!m, !t) -> !t
  return %4 : !t
}

// CHECK-LABEL: @relu6_forms
// CHECK-NEXT: paddle.hardsigmoid
// CHECK-NEXT: paddle.hardswish
// CHECK-NEXT: return
func.func @relu6_forms(%x: !t) -> (!t, !t) {
  %0 = paddle.scale %x {bias = 3.0} : !t
  %1 = paddle.relu6 %0 : !t
  %2 = paddle.scale %1 {scale = 0.16666667} : !t
  %3 = paddle.multiply %2, %x : !t
  return %2, %3 : !t, !t
}

// CHECK-LABEL: @batch_norm_on_inputs
// CHECK: paddle.batch_norm %arg0
// CHECK-NEXT: return
func.func @batch_norm_on_inputs(%x: !t, %m: tensor<2x1x1xf32>, %v: tensor<2x1x1xf32>) -> !t {
  %0 = paddle.subtract %x, %m : (!t, tensor<2x1x1xf32>) -> !t
  %1 = paddle.scale %v {bias = 1.0e-3} : tensor<2x1x1xf32>
  %2 = paddle.rsqrt %1 : tensor<2x1x1xf32>
  %3 = paddle.multiply %2, %v : tensor<2x1x1xf32>
  %4 = paddle.multiply %0, %3 : (!t, tensor<2x1x1xf32>) -> !t
  %5 = paddle.add %m, %4 : (tensor<2x1x1xf32>, !t) -> !t
  return %5 : !t
}

// CHECK-LABEL: @scaling_dropout_stays_a_scale
// CHECK-NEXT: paddle.scale %arg0 {scale = 7.500000e-01 : f64}
// CHECK-NEXT: return
func.func @scaling_dropout_stays_a_scale(%x: !t) -> !t {
  %0 = paddle.dropout %x {mode = "downscale_in_infer", p = 0.25 : f32} : !t
  %1 = paddle.scale %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @scale_after_convolution
// CHECK: %[[Y:.*]] = paddle.conv2d %arg0, %{{.*}}, %{{.*}} :
// CHECK-NEXT: return %[[Y]]
func.func @scale_after_convolution(%x: !t) -> !t {
  %w = paddle.constant dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>
  %0 = paddle.conv2d %x, %w : (!t, tensor<2x2x1x1xf32>) -> !t
  %1 = paddle.scale %0 {scale = 3.0, bias = -2.0} : !t
  return %1 : !t
}
