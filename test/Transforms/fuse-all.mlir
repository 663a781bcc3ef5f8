// RUN: paddle-opt %s --fuse-all | FileCheck %s

!t = tensor<2x2xf32>

// CHECK-LABEL: @one_rewrite_enables_another
// CHECK-NEXT: %[[Y:.*]] = paddle.silu %arg0
// CHECK-NEXT: return %[[Y]]
func.func @one_rewrite_enables_another(%x: !t) -> !t {
  %0 = paddle.sigmoid %x : !t
  %1 = paddle.dropout %0 : !t
  %2 = paddle.multiply %x, %1 : !t
  return %2 : !t
}

// The product could take GELU's factor of 0.5 into its weights, but waits.
// CHECK-LABEL: @larger_match_keeps_its_factor
// CHECK-NEXT: %[[W:.*]] = paddle.full dense<2.000000e+00>
// CHECK-NEXT: %[[GELU:.*]] = paddle.gelu %arg0
// CHECK-NEXT: paddle.matmul %[[GELU]], %[[W]]
func.func @larger_match_keeps_its_factor(%x: !t) -> !t {
  %w = paddle.full dense<2.0> : !t
  %0 = paddle.scale %x {scale = 0.70710678} : !t
  %1 = paddle.erf %0 : !t
  %2 = paddle.scale %1 {bias = 1.0} : !t
  %3 = paddle.multiply %x, %2 : !t
  %4 = paddle.scale %3 {scale = 0.5} : !t
  %5 = paddle.matmul %4, %w : !t
  return %5 : !t
}

// CHECK-LABEL: @default_attribute_is_kept
// CHECK-NEXT: paddle.softmax %arg0 {axis = -1 : i64}
func.func @default_attribute_is_kept(%x: !t) -> !t {
  %0 = paddle.softmax %x {axis = -1} : !t
  return %0 : !t
}
