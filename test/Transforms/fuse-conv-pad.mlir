// RUN: paddle-opt %s --fuse-conv-pad | FileCheck %s

!t = tensor<1x1x4x4xf32>
!padded = tensor<1x1x6x6xf32>
!w = tensor<1x1x3x3xf32>

// CHECK-LABEL: @zero_padding_is_folded
// CHECK-NEXT: %[[Y:.*]] = paddle.conv2d %arg0, %arg1 {{.*}}paddings = [1, 1, 0, 2]
// CHECK-NEXT: return %[[Y]]
func.func @zero_padding_is_folded(%x: !t, %w: !w) -> !t {
  %0 = paddle.pad %x {paddings = [0, 0, 0, 0, 1, 1, 0, 2]} : (!t) -> !padded
  %1 = paddle.conv2d %0, %w : (!padded, !w) -> !t
  return %1 : !t
}

// CHECK-LABEL: @padding_with_ones_is_kept
// CHECK-NEXT: paddle.pad
func.func @padding_with_ones_is_kept(%x: !t, %w: !w) -> !t {
  %0 = paddle.pad %x {paddings = [0, 0, 0, 0, 1, 1, 0, 2], value = 1.0} : (!t) -> !padded
  %1 = paddle.conv2d %0, %w : (!padded, !w) -> !t
  return %1 : !t
}

// CHECK-LABEL: @padding_of_the_batch_is_kept
// CHECK-NEXT: paddle.pad
func.func @padding_of_the_batch_is_kept(%x: !padded, %w: !w) -> tensor<2x1x4x4xf32> {
  %0 = paddle.pad %x {paddings = [0, 1, 0, 0, 0, 0, 0, 0]} : (!padded) -> tensor<2x1x6x6xf32>
  %1 = paddle.conv2d %0, %w : (tensor<2x1x6x6xf32>, !w) -> tensor<2x1x4x4xf32>
  return %1 : tensor<2x1x4x4xf32>
}
