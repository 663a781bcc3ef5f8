// RUN: paddle-opt %s --fuse-layer-norm | FileCheck %s

!t = tensor<4x8xf32>
!rows = tensor<4x1xf32>
!columns = tensor<1x8xf32>
!v = tensor<8xf32>

// CHECK-LABEL: @statistics_of_rows_are_fused
// CHECK: %[[Y:.*]] = paddle.layer_norm %arg0, %arg1, %{{.*}} {begin_norm_axis = -1 : i64, epsilon = 1.000000e-03 : f32}
// CHECK-NEXT: return %[[Y]]
func.func @statistics_of_rows_are_fused(%x: !t, %scale: !v) -> !t {
  %mean = paddle.mean %x {axis = [-1], keepdim = true} : (!t) -> !rows
  %0 = paddle.subtract %x, %mean : (!t, !rows) -> !t
  %1 = paddle.square %0 : !t
  %variance = paddle.mean %1 {axis = [-1], keepdim = true} : (!t) -> !rows
  %2 = paddle.scale %variance {bias = 1.0e-3} : !rows
  %3 = paddle.sqrt %2 : !rows
  %4 = paddle.divide %0, %3 : (!t, !rows) -> !t
  %5 = paddle.multiply %4, %scale : (!t, !v) -> !t
  return %5 : !t
}

// CHECK-LABEL: @statistics_of_columns_are_kept
// CHECK-NOT: paddle.layer_norm
func.func @statistics_of_columns_are_kept(%x: !t, %scale: !v) -> !t {
  %mean = paddle.mean %x {axis = [0], keepdim = true} : (!t) -> !columns
  %0 = paddle.subtract %x, %mean : (!t, !columns) -> !t
  %1 = paddle.square %0 : !t
  %variance = paddle.mean %1 {axis = [0], keepdim = true} : (!t) -> !columns
  %2 = paddle.scale %variance {bias = 1.0e-3} : !columns
  %3 = paddle.sqrt %2 : !columns
  %4 = paddle.divide %0, %3 : (!t, !columns) -> !t
  %5 = paddle.multiply %4, %scale : (!t, !v) -> !t
  return %5 : !t
}

// CHECK-LABEL: @added_vector_replaces_a_zero_bias
// CHECK-NEXT: %[[Y:.*]] = paddle.layer_norm %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[Y]]
func.func @added_vector_replaces_a_zero_bias(%x: !t, %scale: !v, %bias: !v) -> !t {
  %zero = paddle.full dense<0.0> : !v
  %0 = paddle.layer_norm %x, %scale, %zero : (!t, !v, !v) -> !t
  %1 = paddle.add %0, %bias : (!t, !v) -> !t
  return %1 : !t
}

// CHECK-LABEL: @second_bias_is_kept
// CHECK-NEXT: paddle.layer_norm
// CHECK-NEXT: paddle.add
func.func @second_bias_is_kept(%x: !t, %scale: !v, %bias: !v) -> !t {
  %0 = paddle.layer_norm %x, %scale, %bias : (!t, !v, !v) -> !t
  %1 = paddle.add %0, %bias : (!t, !v) -> !t
  return %1 : !t
}
