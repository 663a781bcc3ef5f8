// RUN: paddle-opt %s --paddle-reformulate | FileCheck %s

// CHECK-LABEL: @even_windows
// CHECK-NEXT: paddle.pool2d %arg0 {kernel_size = [3, 3], pooling_type = "avg", strides = [3, 3]}
func.func @even_windows(%x: tensor<1x8x6x6xf32>) -> tensor<1x8x2x2xf32> {
  %0 = paddle.pool2d %x {pooling_type = "avg", kernel_size = [2, 2], adaptive = true}
    : (tensor<1x8x6x6xf32>) -> tensor<1x8x2x2xf32>
  return %0 : tensor<1x8x2x2xf32>
}

// CHECK-LABEL: @uneven_windows_are_kept
// CHECK-NEXT: adaptive = true
func.func @uneven_windows_are_kept(%x: tensor<1x8x7x6xf32>) -> tensor<1x8x2x2xf32> {
  %0 = paddle.pool2d %x {pooling_type = "avg", kernel_size = [2, 2], adaptive = true}
    : (tensor<1x8x7x6xf32>) -> tensor<1x8x2x2xf32>
  return %0 : tensor<1x8x2x2xf32>
}

// CHECK-LABEL: @volume
// CHECK-NOT: paddle.conv3d
// CHECK: paddle.conv2d {{.*}} (tensor<2x6x4x4xf32>, tensor<5x6x3x3xf32>)
func.func @volume(%x: tensor<1x2x4x4x4xf32>, %w: tensor<5x2x3x3x3xf32>) -> tensor<1x5x2x2x2xf32> {
  %0 = paddle.conv3d %x, %w : (tensor<1x2x4x4x4xf32>, tensor<5x2x3x3x3xf32>) -> tensor<1x5x2x2x2xf32>
  return %0 : tensor<1x5x2x2x2xf32>
}

// CHECK-LABEL: @indices_in_runs
// CHECK-NOT: paddle.gather
// CHECK: paddle.slice
func.func @indices_in_runs(%x: tensor<40xf32>) -> tensor<32xf32> {
  %i = paddle.constant dense<7> : tensor<32xi64>
  %0 = paddle.gather %x, %i {axis = 0} : (tensor<40xf32>, tensor<32xi64>) -> tensor<32xf32>
  return %0 : tensor<32xf32>
}

// CHECK-LABEL: @an_index_out_of_range_is_kept
// CHECK: paddle.gather
func.func @an_index_out_of_range_is_kept(%x: tensor<40xf32>) -> tensor<32xf32> {
  %i = paddle.constant dense<40> : tensor<32xi64>
  %0 = paddle.gather %x, %i {axis = 0} : (tensor<40xf32>, tensor<32xi64>) -> tensor<32xf32>
  return %0 : tensor<32xf32>
}
