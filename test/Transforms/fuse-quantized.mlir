// RUN: paddle-opt %s --fuse-quantized | FileCheck %s

!s = tensor<f32>
!z = tensor<ui8>
!q = tensor<1x2x4x4xui8>
!f = tensor<1x2x4x4xf32>

// CHECK-LABEL: @convolution
// CHECK: paddle.conv2d_integer %arg0
// CHECK-NOT: paddle.dequantize
// CHECK: paddle.quantize
func.func @convolution(%x: !q) -> !q {
  %s = paddle.full dense<0.5> : !s
  %z = paddle.full dense<3> : !z
  %w = paddle.constant dense<[[[[1]], [[2]]], [[[3]], [[4]]]]> : tensor<2x2x1x1xui8>
  %ws = paddle.constant dense<[[[[0.5]]], [[[0.25]]]]> : tensor<2x1x1x1xf32>
  %0 = paddle.dequantize %x, %s, %z : (!q, !s, !z) -> !f
  %1 = paddle.dequantize %w, %ws, %z : (tensor<2x2x1x1xui8>, tensor<2x1x1x1xf32>, !z) -> tensor<2x2x1x1xf32>
  %2 = paddle.conv2d %0, %1 : (!f, tensor<2x2x1x1xf32>) -> !f
  %3 = paddle.quantize %2, %s, %z : (!f, !s, !z) -> !q
  return %3 : !q
}

// CHECK-LABEL: @scales_by_input_channel_are_kept
// CHECK-NOT: paddle.conv2d_integer
func.func @scales_by_input_channel_are_kept(%x: !q) -> !f {
  %s = paddle.full dense<0.5> : !s
  %z = paddle.full dense<3> : !z
  %w = paddle.constant dense<[[[[1]], [[2]]], [[[3]], [[4]]]]> : tensor<2x2x1x1xui8>
  %ws = paddle.constant dense<[[[0.5]], [[0.25]]]> : tensor<2x1x1xf32>
  %0 = paddle.dequantize %x, %s, %z : (!q, !s, !z) -> !f
  %1 = paddle.dequantize %w, %ws, %z : (tensor<2x2x1x1xui8>, tensor<2x1x1xf32>, !z) -> tensor<2x2x1x1xf32>
  %2 = paddle.conv2d %0, %1 : (!f, tensor<2x2x1x1xf32>) -> !f
  return %2 : !f
}

// The sum 2 * 255 * 255 is no f16, though the result is.
// CHECK-LABEL: @product_in_f16_is_kept
// CHECK-NOT: paddle.matmul_integer
func.func @product_in_f16_is_kept(%x: tensor<3x2xui8>) -> tensor<3x2xf16> {
  %s = paddle.full dense<0.125> : tensor<f16>
  %z = paddle.full dense<0> : !z
  %w = paddle.constant dense<[[255, 2], [255, 15]]> : tensor<2x2xui8>
  %0 = paddle.dequantize %x, %s, %z : (tensor<3x2xui8>, tensor<f16>, !z) -> tensor<3x2xf16>
  %1 = paddle.dequantize %w, %s, %z : (tensor<2x2xui8>, tensor<f16>, !z) -> tensor<2x2xf16>
  %2 = paddle.matmul %0, %1 : (tensor<3x2xf16>, tensor<2x2xf16>) -> tensor<3x2xf16>
  return %2 : tensor<3x2xf16>
}

// CHECK-LABEL: @small_weights_take_four_bits
// CHECK: paddle.matmul_blocks %arg0{{.*}}bits = 4
func.func @small_weights_take_four_bits(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %s = paddle.full dense<0.5> : !s
  %z = paddle.full dense<3> : !z
  %w = paddle.constant dense<[[1, 2], [3, 15]]> : tensor<2x2xui8>
  %0 = paddle.dequantize %w, %s, %z : (tensor<2x2xui8>, !s, !z) -> tensor<2x2xf32>
  %1 = paddle.matmul %x, %0 : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @equal_parameters_cancel
// CHECK-NEXT: paddle.transpose %arg0
// CHECK-NEXT: return
func.func @equal_parameters_cancel(%x: !q) -> !q {
  %s = paddle.full dense<0.5> : !s
  %z = paddle.full dense<3> : !z
  %0 = paddle.dequantize %x, %s, %z : (!q, !s, !z) -> !f
  %1 = paddle.transpose %0 {perm = [0, 1, 3, 2]} : !f
  %2 = paddle.quantize %1, %s, %z : (!f, !s, !z) -> !q
  return %2 : !q
}

// CHECK-LABEL: @another_zero_point_is_kept
// CHECK: paddle.dequantize
// CHECK: paddle.quantize
func.func @another_zero_point_is_kept(%x: !q) -> !q {
  %s = paddle.full dense<0.5> : !s
  %z = paddle.full dense<3> : !z
  %other = paddle.full dense<4> : !z
  %0 = paddle.dequantize %x, %s, %z : (!q, !s, !z) -> !f
  %1 = paddle.quantize %0, %s, %other : (!f, !s, !z) -> !q
  return %1 : !q
}

// CHECK-LABEL: @negative_scale_stays_before_a_max_pool
// CHECK: paddle.dequantize
// CHECK-NEXT: paddle.pool2d
func.func @negative_scale_stays_before_a_max_pool(%x: !q) -> tensor<1x2x3x3xf32> {
  %s = paddle.full dense<-0.5> : !s
  %z = paddle.full dense<3> : !z
  %0 = paddle.dequantize %x, %s, %z : (!q, !s, !z) -> !f
  %1 = paddle.pool2d %0 {pooling_type = "max", kernel_size = [2, 2]} : (!f) -> tensor<1x2x3x3xf32>
  return %1 : tensor<1x2x3x3xf32>
}
