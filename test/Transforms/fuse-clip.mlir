// RUN: paddle-opt %s --fuse-clip | FileCheck %s

!t = tensor<4xf32>
!c = tensor<f32>

// CHECK-LABEL: @ordered_bounds_are_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.clip %arg0 {max = 6.0{{.*}}, min = -1.0{{.*}}}
// CHECK-NEXT: return %[[Y]]
func.func @ordered_bounds_are_fused(%x: !t) -> !t {
  %low = paddle.full dense<-1.0> : !c
  %high = paddle.full dense<6.0> : !c
  %0 = paddle.minimum %x, %high : (!t, !c) -> !t
  %1 = paddle.maximum %0, %low : (!t, !c) -> !t
  return %1 : !t
}

// This gives 7 throughout, where a clip would give 6.
// CHECK-LABEL: @crossed_bounds_are_kept
// CHECK-NOT: paddle.clip
func.func @crossed_bounds_are_kept(%x: !t) -> !t {
  %low = paddle.full dense<7.0> : !c
  %high = paddle.full dense<6.0> : !c
  %0 = paddle.minimum %x, %high : (!t, !c) -> !t
  %1 = paddle.maximum %0, %low : (!t, !c) -> !t
  return %1 : !t
}

// CHECK-LABEL: @relu_with_constant_cap_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.clip %arg0 {max = 6.0{{.*}}, min = 0.0{{.*}}}
// CHECK-NEXT: return %[[Y]]
func.func @relu_with_constant_cap_is_fused(%x: !t) -> !t {
  %high = paddle.full dense<6.0> : !c
  %0 = paddle.relu %x : !t
  %1 = paddle.minimum %0, %high : (!t, !c) -> !t
  return %1 : !t
}

// CHECK-LABEL: @relu_with_run_time_cap_is_kept
// CHECK-NOT: paddle.clip
func.func @relu_with_run_time_cap_is_kept(%x: !t, %high: !c) -> !t {
  %0 = paddle.relu %x : !t
  %1 = paddle.minimum %0, %high : (!t, !c) -> !t
  return %1 : !t
}
