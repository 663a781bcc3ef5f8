// RUN: paddle-opt %s --fuse-rms-norm | FileCheck %s

!t = tensor<4x8xf32>
!rows = tensor<4x1xf32>
!v = tensor<8xf32>

// CHECK-LABEL: @mean_of_squares_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.rms_norm %arg0, %arg1 {begin_norm_axis = -1 : i64, epsilon = 1.000000e-03 : f32}
// CHECK-NEXT: return %[[Y]]
func.func @mean_of_squares_is_fused(%x: !t, %scale: !v) -> !t {
  %0 = paddle.square %x : !t
  %1 = paddle.mean %0 {axis = [-1], keepdim = true} : (!t) -> !rows
  %2 = paddle.scale %1 {bias = 1.0e-3} : !rows
  %3 = paddle.rsqrt %2 : !rows
  %4 = paddle.multiply %x, %3 : (!t, !rows) -> !t
  %5 = paddle.multiply %4, %scale : (!t, !v) -> !t
  return %5 : !t
}

// CHECK-LABEL: @sum_of_squares_is_kept
// CHECK-NOT: paddle.rms_norm
func.func @sum_of_squares_is_kept(%x: !t, %scale: !v) -> !t {
  %0 = paddle.square %x : !t
  %1 = paddle.sum %0 {axis = [-1], keepdim = true} : (!t) -> !rows
  %2 = paddle.scale %1 {bias = 1.0e-3} : !rows
  %3 = paddle.rsqrt %2 : !rows
  %4 = paddle.multiply %x, %3 : (!t, !rows) -> !t
  %5 = paddle.multiply %4, %scale : (!t, !v) -> !t
  return %5 : !t
}
