// REQUIRES: x86_64
// RUN: paddle-opt %s --split-input-file --paddle-select-kernels=cpu=x86-64-v3 \
// RUN:   --paddle-assign-layouts=cpu=x86-64-v3 | FileCheck %s

!x = tensor<1x8x6x6xf32>
!w = tensor<16x8x3x3xf32>
!y = tensor<1x16x6x6xf32>

// CHECK-LABEL: @convolution_works_with_channels_last
// CHECK: kernel = "copy", order = [0, 2, 3, 1]
// CHECK: kernel = "conv", order = [0, 2, 3, 1]
// CHECK: kernel = "copy", order = [0, 1, 2, 3]
func.func @convolution_works_with_channels_last(%x: !x) -> !y {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.conv2d %x, %w {paddings = [1, 1, 1, 1]} : (!x, !w) -> !y
  %1 = paddle.relu %0 : !y
  return %1 : !y
}

// -----

!t = tensor<8x8xf32>

// CHECK-LABEL: @row_major_tensors_are_not_copied
// CHECK-NOT: "copy"
// CHECK: kernel = "map", order = [0, 1]
// CHECK-NOT: "copy"
func.func @row_major_tensors_are_not_copied(%x: !t) -> !t {
  %0 = paddle.relu %x : !t
  return %0 : !t
}
