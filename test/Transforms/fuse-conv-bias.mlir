// RUN: paddle-opt %s --fuse-conv-bias | FileCheck %s

!t = tensor<1x2x2x2xf32>
!w = tensor<2x2x1x1xf32>
!channels = tensor<2x1x1xf32>

// CHECK-LABEL: @constant_per_channel_becomes_the_bias
// CHECK: %[[B:.*]] = paddle.constant dense<[1.000000e+00, 2.000000e+00]>
// CHECK: %[[Y:.*]] = paddle.conv2d %arg0, %arg1, %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @constant_per_channel_becomes_the_bias(%x: !t, %w: !w) -> !t {
  %c = paddle.constant dense<[[[1.0]], [[2.0]]]> : !channels
  %0 = paddle.conv2d %x, %w : (!t, !w) -> !t
  %1 = paddle.add %0, %c : (!t, !channels) -> !t
  return %1 : !t
}

// CHECK-LABEL: @constant_per_column_is_kept
// CHECK: paddle.conv2d %arg0, %arg1 :
// CHECK-NEXT: paddle.add
func.func @constant_per_column_is_kept(%x: !t, %w: !w) -> !t {
  %c = paddle.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = paddle.conv2d %x, %w : (!t, !w) -> !t
  %1 = paddle.add %0, %c : (!t, tensor<2xf32>) -> !t
  return %1 : !t
}

// CHECK-LABEL: @subtracted_constant_joins_the_bias
// CHECK: %[[B:.*]] = paddle.constant dense<[4.000000e+00, 3.000000e+00]>
// CHECK: %[[Y:.*]] = paddle.conv2d %arg0, %arg1, %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @subtracted_constant_joins_the_bias(%x: !t, %w: !w) -> !t {
  %b = paddle.full dense<5.0> : tensor<2xf32>
  %c = paddle.constant dense<[[[1.0]], [[2.0]]]> : !channels
  %0 = paddle.conv2d %x, %w, %b : (!t, !w, tensor<2xf32>) -> !t
  %1 = paddle.subtract %0, %c : (!t, !channels) -> !t
  return %1 : !t
}

// CHECK-LABEL: @subtraction_from_a_constant_is_kept
// CHECK: paddle.conv2d %arg0, %arg1 :
// CHECK-NEXT: paddle.subtract
func.func @subtraction_from_a_constant_is_kept(%x: !t, %w: !w) -> !t {
  %c = paddle.constant dense<[[[1.0]], [[2.0]]]> : !channels
  %0 = paddle.conv2d %x, %w : (!t, !w) -> !t
  %1 = paddle.subtract %c, %0 : (!channels, !t) -> !t
  return %1 : !t
}
