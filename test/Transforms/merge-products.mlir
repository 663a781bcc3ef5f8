// RUN: paddle-opt %s --merge-products | FileCheck %s

!t = tensor<64x2xf32>
!w = tensor<2x2xf32>

// CHECK-LABEL: @products_of_one_input_are_merged
// CHECK: paddle.matmul {{.*}} -> tensor<64x4xf32>
// CHECK-NOT: paddle.matmul
func.func @products_of_one_input_are_merged(%x: !t) -> (!t, !t) {
  %a = paddle.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %b = paddle.constant dense<[[5.0, 6.0], [7.0, 8.0]]> : !w
  %0 = paddle.matmul %x, %a : (!t, !w) -> !t
  %1 = paddle.matmul %x, %b : (!t, !w) -> !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: @products_that_would_lose_their_epilogues_are_kept
// CHECK-COUNT-2: paddle.matmul
func.func @products_that_would_lose_their_epilogues_are_kept(%x: !t) -> (!t, !t) {
  %a = paddle.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !w
  %b = paddle.constant dense<[[5.0, 6.0], [7.0, 8.0]]> : !w
  %0 = paddle.matmul %x, %a : (!t, !w) -> !t
  %1 = paddle.matmul %x, %b : (!t, !w) -> !t
  %2 = paddle.relu %0 : !t
  %3 = paddle.tanh %1 : !t
  return %2, %3 : !t, !t
}
