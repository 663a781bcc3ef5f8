// RUN: paddle-opt %s --fuse-hard-swish | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @gate_of_relu6_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.hardswish %arg0
// CHECK-NEXT: return %[[Y]]
func.func @gate_of_relu6_is_fused(%x: !t) -> !t {
  %0 = paddle.scale %x {bias = 3.0} : !t
  %1 = paddle.relu6 %0 : !t
  %2 = paddle.multiply %x, %1 : !t
  %3 = paddle.scale %2 {scale = 0.16666667} : !t
  return %3 : !t
}

// CHECK-LABEL: @gate_on_another_tensor_is_kept
// CHECK-NOT: paddle.hardswish
func.func @gate_on_another_tensor_is_kept(%x: !t, %other: !t) -> !t {
  %0 = paddle.scale %x {bias = 3.0} : !t
  %1 = paddle.relu6 %0 : !t
  %2 = paddle.multiply %other, %1 : !t
  %3 = paddle.scale %2 {scale = 0.16666667} : !t
  return %3 : !t
}

// CHECK-LABEL: @default_hard_sigmoid_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.hardswish %arg0
// CHECK-NEXT: return %[[Y]]
func.func @default_hard_sigmoid_is_fused(%x: !t) -> !t {
  %0 = paddle.hardsigmoid %x : !t
  %1 = paddle.multiply %x, %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @other_slope_is_kept
// CHECK-NOT: paddle.hardswish
func.func @other_slope_is_kept(%x: !t) -> !t {
  %0 = paddle.hardsigmoid %x {slope = 0.2 : f32} : !t
  %1 = paddle.multiply %x, %0 : !t
  return %1 : !t
}
