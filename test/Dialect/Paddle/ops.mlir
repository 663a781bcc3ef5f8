// RUN: paddle-opt %s | paddle-opt | FileCheck %s
// RUN: paddle-opt %s --emit-bytecode | paddle-opt | FileCheck %s

// CHECK-LABEL: @stored_default_is_shown
// CHECK: paddle.gelu %arg0 {approximate = false} : tensor<?xf32>
// CHECK: paddle.gelu %0 : tensor<?xf32>
func.func @stored_default_is_shown(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = paddle.gelu %x {approximate = false} : tensor<?xf32>
  %1 = paddle.gelu %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @differing_types_are_listed
// CHECK: paddle.conv2d %arg0, %arg1 {strides = [2, 2]} : (tensor<1x3x9x?xf32>, tensor<8x3x3x3xf32>) -> tensor<1x8x4x?xf32>
func.func @differing_types_are_listed(%x: tensor<1x3x9x?xf32>, %w: tensor<8x3x3x3xf32>) -> tensor<1x8x4x?xf32> {
  %0 = paddle.conv2d %x, %w {strides = [2, 2]} : (tensor<1x3x9x?xf32>, tensor<8x3x3x3xf32>) -> tensor<1x8x4x?xf32>
  return %0 : tensor<1x8x4x?xf32>
}
