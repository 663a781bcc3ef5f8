// RUN: paddle-opt %s --fuse-skip-norm | FileCheck %s

!t = tensor<2x4xf32>
!g = tensor<4xf32>

// CHECK-LABEL: @reused_sum_is_a_second_result
// CHECK-NEXT: %[[BOTH:.*]], %[[SUM:.*]] = paddle.skip_rms_norm %arg0, %arg1, %arg2
// CHECK-NEXT: return %[[BOTH]], %[[SUM]]
func.func @reused_sum_is_a_second_result(%x: !t, %r: !t, %g: !g) -> (!t, !t) {
  %0 = paddle.add %x, %r : !t
  %1 = paddle.rms_norm %0, %g : (!t, !g) -> !t
  return %1, %0 : !t, !t
}

// CHECK-LABEL: @sum_with_one_use_is_kept
// CHECK-NOT: paddle.skip_rms_norm
func.func @sum_with_one_use_is_kept(%x: !t, %r: !t, %g: !g) -> !t {
  %0 = paddle.add %x, %r : !t
  %1 = paddle.rms_norm %0, %g : (!t, !g) -> !t
  return %1 : !t
}
