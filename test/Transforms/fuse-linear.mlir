// RUN: paddle-opt %s --fuse-linear | FileCheck %s

!x = tensor<4x3xf32>
!w = tensor<3x2xf32>
!y = tensor<4x2xf32>
!b = tensor<2xf32>

// CHECK-LABEL: @bias_per_column_is_fused
// CHECK-NEXT: %[[W:.*]] = paddle.full
// CHECK-NEXT: %[[Y:.*]] = paddle.linear %arg0, %[[W]], %arg1
// CHECK-NEXT: return %[[Y]]
func.func @bias_per_column_is_fused(%x: !x, %b: !b) -> !y {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.matmul %x, %w : (!x, !w) -> !y
  %1 = paddle.add %0, %b : (!y, !b) -> !y
  return %1 : !y
}

// CHECK-LABEL: @added_matrix_is_kept
// CHECK-NOT: paddle.linear
func.func @added_matrix_is_kept(%x: !x, %b: !y) -> !y {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.matmul %x, %w : (!x, !w) -> !y
  %1 = paddle.add %0, %b : !y
  return %1 : !y
}

// CHECK-LABEL: @shared_product_is_kept
// CHECK-NOT: paddle.linear
func.func @shared_product_is_kept(%x: !x, %b: !b) -> (!y, !y) {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.matmul %x, %w : (!x, !w) -> !y
  %1 = paddle.add %0, %b : (!y, !b) -> !y
  return %0, %1 : !y, !y
}
