// RUN: paddle-opt %s --fuse-rotary-embedding | FileCheck %s

!t = tensor<3x8xf32>
!half = tensor<3x4xf32>
!i = tensor<1xi64>

// CHECK-LABEL: @rotated_halves_are_fused
// CHECK-NEXT: paddle.rotary_embedding %arg0, %arg1, %arg2
func.func @rotated_halves_are_fused(%x: !t, %cos: !t, %sin: !t) -> !t {
  %0 = paddle.full dense<0> : !i
  %4 = paddle.full dense<4> : !i
  %8 = paddle.full dense<8> : !i
  %first = paddle.slice %x, %0, %4 {axes = [1]} : (!t, !i, !i) -> !half
  %second = paddle.slice %x, %4, %8 {axes = [1]} : (!t, !i, !i) -> !half
  %neg = paddle.neg %second : !half
  %rotated = paddle.concat %neg, %first {axis = 1} : (!half, !half) -> !t
  %a = paddle.multiply %x, %cos : !t
  %b = paddle.multiply %rotated, %sin : !t
  %y = paddle.add %a, %b : !t
  return %y : !t
}

// CHECK-LABEL: @halves_in_their_own_order_are_kept
// CHECK-NOT: paddle.rotary_embedding
func.func @halves_in_their_own_order_are_kept(%x: !t, %cos: !t, %sin: !t) -> !t {
  %0 = paddle.full dense<0> : !i
  %4 = paddle.full dense<4> : !i
  %8 = paddle.full dense<8> : !i
  %first = paddle.slice %x, %0, %4 {axes = [1]} : (!t, !i, !i) -> !half
  %second = paddle.slice %x, %4, %8 {axes = [1]} : (!t, !i, !i) -> !half
  %neg = paddle.neg %first : !half
  %rotated = paddle.concat %neg, %second {axis = 1} : (!half, !half) -> !t
  %a = paddle.multiply %x, %cos : !t
  %b = paddle.multiply %rotated, %sin : !t
  %y = paddle.add %a, %b : !t
  return %y : !t
}
