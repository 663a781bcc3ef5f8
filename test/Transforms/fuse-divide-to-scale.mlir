// RUN: paddle-opt %s --fuse-divide-to-scale | FileCheck %s

!t = tensor<4xf32>
!c = tensor<f32>

// CHECK-LABEL: @constant_divisor_becomes_a_scale
// CHECK-NEXT: %[[Y:.*]] = paddle.scale %arg0 {scale = 2.500000e-01 : f64}
// CHECK-NEXT: return %[[Y]]
func.func @constant_divisor_becomes_a_scale(%x: !t) -> !t {
  %c = paddle.full dense<4.0> : !c
  %0 = paddle.divide %x, %c : (!t, !c) -> !t
  return %0 : !t
}

// CHECK-LABEL: @zero_divisor_is_kept
// CHECK: paddle.divide
func.func @zero_divisor_is_kept(%x: !t) -> !t {
  %c = paddle.full dense<0.0> : !c
  %0 = paddle.divide %x, %c : (!t, !c) -> !t
  return %0 : !t
}

// In f32, 41 * (1 / 41) is just below 1, so its floor is 0.
// CHECK-LABEL: @division_before_a_floor_is_kept
// CHECK: paddle.divide
func.func @division_before_a_floor_is_kept(%x: !t) -> !t {
  %c = paddle.full dense<41.0> : !c
  %0 = paddle.divide %x, %c : (!t, !c) -> !t
  %1 = paddle.floor %0 : !t
  return %1 : !t
}
