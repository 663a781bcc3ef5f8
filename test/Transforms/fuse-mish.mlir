// RUN: paddle-opt %s --fuse-mish | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @softplus_is_fused
// CHECK-NEXT: paddle.mish %arg0
func.func @softplus_is_fused(%x: !t) -> !t {
  %0 = paddle.softplus %x : !t
  %1 = paddle.tanh %0 : !t
  %2 = paddle.multiply %x, %1 : !t
  return %2 : !t
}

// CHECK-LABEL: @low_threshold_is_kept
// CHECK-NOT: paddle.mish
func.func @low_threshold_is_kept(%x: !t) -> !t {
  %0 = paddle.softplus %x {threshold = 2.0 : f32} : !t
  %1 = paddle.tanh %0 : !t
  %2 = paddle.multiply %x, %1 : !t
  return %2 : !t
}
