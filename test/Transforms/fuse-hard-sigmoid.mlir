// RUN: paddle-opt %s --fuse-hard-sigmoid | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @clipped_line_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.hardsigmoid %arg0 {offset = 5.000000e-01 : f32, slope = 2.500000e-01 : f32}
// CHECK-NEXT: return %[[Y]]
func.func @clipped_line_is_fused(%x: !t) -> !t {
  %0 = paddle.scale %x {scale = 0.25, bias = 0.5} : !t
  %1 = paddle.clip %0 {min = 0.0, max = 1.0} : !t
  return %1 : !t
}

// CHECK-LABEL: @other_bounds_are_kept
// CHECK-NOT: paddle.hardsigmoid
func.func @other_bounds_are_kept(%x: !t) -> !t {
  %0 = paddle.scale %x {scale = 0.25, bias = 0.5} : !t
  %1 = paddle.clip %0 {min = 0.0, max = 2.0} : !t
  return %1 : !t
}

// CHECK-LABEL: @sixth_of_relu6_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.hardsigmoid %arg0 :
// CHECK-NEXT: return %[[Y]]
func.func @sixth_of_relu6_is_fused(%x: !t) -> !t {
  %0 = paddle.scale %x {bias = 3.0} : !t
  %1 = paddle.relu6 %0 : !t
  %2 = paddle.scale %1 {scale = 0.16666667} : !t
  return %2 : !t
}

// CHECK-LABEL: @fifth_of_relu6_is_kept
// CHECK-NOT: paddle.hardsigmoid
func.func @fifth_of_relu6_is_kept(%x: !t) -> !t {
  %0 = paddle.scale %x {bias = 3.0} : !t
  %1 = paddle.relu6 %0 : !t
  %2 = paddle.scale %1 {scale = 0.2} : !t
  return %2 : !t
}
