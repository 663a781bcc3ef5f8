// RUN: paddle-opt %s --fuse-residual-norm | FileCheck %s

!t = tensor<4x8xf32>
!v = tensor<8xf32>

// CHECK-LABEL: @sum_of_one_shape_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.layer_norm %arg0, %arg2, %arg3, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @sum_of_one_shape_is_fused(%x: !t, %residual: !t, %scale: !v, %bias: !v) -> !t {
  %0 = paddle.add %x, %residual : !t
  %1 = paddle.layer_norm %0, %scale, %bias : (!t, !v, !v) -> !t
  return %1 : !t
}

// CHECK-LABEL: @broadcast_sum_is_kept
// CHECK-NEXT: paddle.add
func.func @broadcast_sum_is_kept(%x: !t, %residual: !v, %scale: !v, %bias: !v) -> !t {
  %0 = paddle.add %x, %residual : (!t, !v) -> !t
  %1 = paddle.layer_norm %0, %scale, %bias : (!t, !v, !v) -> !t
  return %1 : !t
}

// CHECK-LABEL: @sum_before_rms_norm_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.rms_norm %arg0, %arg2, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @sum_before_rms_norm_is_fused(%x: !t, %residual: !t, %scale: !v) -> !t {
  %0 = paddle.add %x, %residual : !t
  %1 = paddle.rms_norm %0, %scale : (!t, !v) -> !t
  return %1 : !t
}

// CHECK-LABEL: @shared_sum_is_kept
// CHECK-NEXT: %[[SUM:.*]] = paddle.add
// CHECK-NEXT: paddle.rms_norm %[[SUM]], %arg2 :
func.func @shared_sum_is_kept(%x: !t, %residual: !t, %scale: !v) -> (!t, !t) {
  %0 = paddle.add %x, %residual : !t
  %1 = paddle.rms_norm %0, %scale : (!t, !v) -> !t
  return %0, %1 : !t, !t
}
