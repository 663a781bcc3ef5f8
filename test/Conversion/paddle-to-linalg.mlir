// RUN: paddle-opt %s --split-input-file --verify-diagnostics --convert-paddle-to-linalg \
// RUN:   | FileCheck %s --implicit-check-not="= paddle."

!x = tensor<?x4xf32>
!w = tensor<4x4xf32>

// CHECK-LABEL: @product
// CHECK: tensor.dim %arg0
// CHECK: linalg.matmul ins(%arg0, %arg1 : tensor<?x4xf32>, tensor<4x4xf32>)
func.func @product(%x: !x, %w: !w) -> !x {
  %0 = paddle.matmul %x, %w : (!x, !w) -> !x
  return %0 : !x
}

// -----

!x = tensor<?x2x?x?xf32>
!w = tensor<2x2x3x3xf32>

// CHECK-LABEL: @windows_and_reductions
// CHECK: linalg.conv_2d_nchw_fchw
// CHECK: linalg.pooling_nchw_max
// CHECK: linalg.reduce
func.func @windows_and_reductions(%x: !x, %w: !w) -> tensor<?x2xf32> {
  %0 = paddle.conv2d %x, %w {paddings = [1, 1, 1, 1]} : (!x, !w) -> !x
  %1 = paddle.pool2d %0 {pooling_type = "max", kernel_size = [2, 2]} : !x
  %2 = paddle.sum %1 {axis = [2, 3]} : (!x) -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}

// -----

// CHECK-LABEL: @upstream_ops_are_kept
// CHECK-NEXT: return %arg0
func.func @upstream_ops_are_kept(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
