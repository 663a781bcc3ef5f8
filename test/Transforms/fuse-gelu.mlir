// RUN: paddle-opt %s --fuse-gelu | FileCheck %s

!t = tensor<?x8xf32>
!c = tensor<1xf32>

// CHECK-LABEL: @base_case
// CHECK-NEXT: %0 = paddle.gelu %arg0 {approximate = false}
// CHECK-NEXT: return %0
func.func @base_case(%x: !t) -> !t {
  %sqrt2 = paddle.full dense<1.4142135381698608> : !c
  %one = paddle.full dense<1.0> : !c
  %half = paddle.full dense<0.5> : !c
  %0 = paddle.divide %x, %sqrt2 : (!t, !c) -> !t
  %1 = paddle.erf %0 : !t
  %2 = paddle.add %1, %one : (!t, !c) -> !t
  %3 = paddle.multiply %x, %2 : !t
  %4 = paddle.multiply %3, %half : (!t, !c) -> !t
  return %4 : !t
}

// CHECK-LABEL: @operands_swapped
// CHECK-NEXT: paddle.gelu %arg0
// CHECK-NEXT: return
func.func @operands_swapped(%x: !t) -> !t {
  %rsqrt2 = paddle.full dense<0.70711> : !c
  %one = paddle.full dense<1.0> : !c
  %half = paddle.full dense<0.5> : !c
  %0 = paddle.multiply %rsqrt2, %x : (!c, !t) -> !t
  %1 = paddle.erf %0 : !t
  %2 = paddle.add %one, %1 : (!c, !t) -> !t
  %3 = paddle.multiply %half, %2 : (!c, !t) -> !t
  %4 = paddle.multiply %3, %x : !t
  return %4 : !t
}

// CHECK-LABEL: @scale_ops_and_a_live_intermediate
// CHECK: %[[ERF:.*]] = paddle.erf
// CHECK-NEXT: %[[GELU:.*]] = paddle.gelu %arg0
// CHECK-NEXT: return %[[GELU]], %[[ERF]]
func.func @scale_ops_and_a_live_intermediate(%x: !t) -> (!t, !t) {
  %0 = paddle.scale %x {scale = 0.70710678} : !t
  %1 = paddle.erf %0 : !t
  %2 = paddle.scale %1 {scale = 0.5, bias = 0.5} : !t
  %3 = paddle.multiply %x, %2 : !t
  return %3, %1 : !t, !t
}

// CHECK-LABEL: @wrong_constant_is_kept
// CHECK-NOT: paddle.gelu
func.func @wrong_constant_is_kept(%x: !t) -> !t {
  %0 = paddle.scale %x {scale = 0.7072} : !t
  %1 = paddle.erf %0 : !t
  %2 = paddle.scale %1 {scale = 0.5, bias = 0.5} : !t
  %3 = paddle.multiply %x, %2 : !t
  return %3 : !t
}

// CHECK-LABEL: @nearly_one_is_kept
// CHECK-NOT: paddle.gelu
func.func @nearly_one_is_kept(%x: !t) -> !t {
  %0 = paddle.scale %x {scale = 0.70710678} : !t
  %1 = paddle.erf %0 : !t
  %2 = paddle.scale %1 {bias = 1.000001} : !t
  %3 = paddle.multiply %x, %2 : !t
  %4 = paddle.scale %3 {scale = 0.5} : !t
  return %4 : !t
}

// CHECK-LABEL: @other_input_is_kept
// CHECK-NOT: paddle.gelu
func.func @other_input_is_kept(%x: !t, %z: !t) -> !t {
  %0 = paddle.scale %x {scale = 0.70710678} : !t
  %1 = paddle.erf %0 : !t
  %2 = paddle.scale %1 {scale = 0.5, bias = 0.5} : !t
  %3 = paddle.multiply %z, %2 : !t
  return %3 : !t
}

// CHECK-LABEL: @tanh_form
// CHECK-NEXT: paddle.gelu %arg0 {approximate = true}
// CHECK-NEXT: return
func.func @tanh_form(%x: !t) -> !t {
  %0 = paddle.square %x : !t
  %1 = paddle.multiply %0, %x : !t
  %2 = paddle.scale %1 {scale = 0.044715} : !t
  %3 = paddle.add %2, %x : !t
  %4 = paddle.scale %3 {scale = 0.79788456} : !t
  %5 = paddle.tanh %4 : !t
  %6 = paddle.scale %5 {scale = 0.5, bias = 0.5} : !t
  %7 = paddle.multiply %x, %6 : !t
  return %7 : !t
}

// CHECK-LABEL: @tanh_of_a_square_is_kept
// CHECK-NOT: paddle.gelu
func.func @tanh_of_a_square_is_kept(%x: !t) -> !t {
  %0 = paddle.square %x : !t
  %1 = paddle.scale %0 {scale = 0.044715} : !t
  %2 = paddle.add %1, %x : !t
  %3 = paddle.scale %2 {scale = 0.79788456} : !t
  %4 = paddle.tanh %3 : !t
  %5 = paddle.scale %4 {scale = 0.5, bias = 0.5} : !t
  %6 = paddle.multiply %x, %5 : !t
  return %6 : !t
}
