// RUN: paddle-opt %s --remove-identities | FileCheck %s

!t = tensor<4xf32>
!c = tensor<f32>
!cube = tensor<2x2x2xf32>

// CHECK-LABEL: @product_with_one_is_removed
// CHECK-NEXT: return %arg0
func.func @product_with_one_is_removed(%x: !t) -> !t {
  %one = paddle.full dense<1.0> : !c
  %0 = paddle.multiply %x, %one : (!t, !c) -> !t
  return %0 : !t
}

// CHECK-LABEL: @product_that_broadcasts_is_kept
// CHECK: paddle.multiply
func.func @product_that_broadcasts_is_kept(%x: !c) -> !t {
  %ones = paddle.full dense<1.0> : !t
  %0 = paddle.multiply %x, %ones : (!c, !t) -> !t
  return %0 : !t
}

// CHECK-LABEL: @dropout_is_removed
// CHECK-NEXT: return %arg0
func.func @dropout_is_removed(%x: !t) -> !t {
  %0 = paddle.dropout %x {p = 0.25 : f32} : !t
  return %0 : !t
}

// CHECK-LABEL: @dropout_that_scales_becomes_a_scale
// CHECK-NEXT: paddle.scale %arg0 {scale = 7.500000e-01 : f64}
func.func @dropout_that_scales_becomes_a_scale(%x: !t) -> !t {
  %0 = paddle.dropout %x {mode = "downscale_in_infer", p = 0.25 : f32} : !t
  return %0 : !t
}

// CHECK-LABEL: @inverse_transposes_are_removed
// CHECK-NEXT: return %arg0
func.func @inverse_transposes_are_removed(%x: !cube) -> !cube {
  %0 = paddle.transpose %x {perm = [1, 2, 0]} : !cube
  %1 = paddle.transpose %0 {perm = [2, 0, 1]} : !cube
  return %1 : !cube
}

// CHECK-LABEL: @other_transposes_merge
// CHECK-NEXT: %[[Y:.*]] = paddle.transpose %arg0 {perm = [2, 0, 1]}
// CHECK-NEXT: return %[[Y]]
func.func @other_transposes_merge(%x: !cube) -> !cube {
  %0 = paddle.transpose %x {perm = [1, 2, 0]} : !cube
  %1 = paddle.transpose %0 {perm = [1, 2, 0]} : !cube
  return %1 : !cube
}

// CHECK-LABEL: @casts_through_a_wider_type_are_removed
// CHECK-NEXT: return %arg0
func.func @casts_through_a_wider_type_are_removed(%x: !t) -> !t {
  %0 = paddle.cast %x {dtype = f64} : (!t) -> tensor<4xf64>
  %1 = paddle.cast %0 {dtype = f32} : (tensor<4xf64>) -> !t
  return %1 : !t
}

// CHECK-LABEL: @casts_through_a_narrower_type_are_kept
// CHECK-COUNT-2: paddle.cast
func.func @casts_through_a_narrower_type_are_kept(%x: !t) -> !t {
  %0 = paddle.cast %x {dtype = f16} : (!t) -> tensor<4xf16>
  %1 = paddle.cast %0 {dtype = f32} : (tensor<4xf16>) -> !t
  return %1 : !t
}
