// RUN: paddle-opt %s --fuse-log-softmax | FileCheck %s

!t = tensor<3x4xf32>

// CHECK-LABEL: @log_of_softmax_is_fused
// CHECK-NEXT: paddle.log_softmax %arg0 {axis = 0
func.func @log_of_softmax_is_fused(%x: !t) -> !t {
  %0 = paddle.softmax %x {axis = 0} : !t
  %1 = paddle.log %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @softmax_that_is_used_again_is_kept
// CHECK-NOT: paddle.log_softmax
func.func @softmax_that_is_used_again_is_kept(%x: !t) -> (!t, !t) {
  %0 = paddle.softmax %x {axis = 0} : !t
  %1 = paddle.log %0 : !t
  return %0, %1 : !t, !t
}
