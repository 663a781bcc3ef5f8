// RUN: paddle-opt %s --fuse-matmul-transpose | FileCheck %s

!t = tensor<2x2x2xf32>

// CHECK-LABEL: @swap_of_the_last_axes_is_folded
// CHECK-NEXT: %[[Y:.*]] = paddle.matmul %arg0, %arg1 {transpose_x = false, transpose_y = true}
// CHECK-NEXT: return %[[Y]]
func.func @swap_of_the_last_axes_is_folded(%x: !t, %y: !t) -> !t {
  %0 = paddle.transpose %y {perm = [0, 2, 1]} : !t
  %1 = paddle.matmul %x, %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @swap_with_the_batch_is_kept
// CHECK-NEXT: paddle.transpose
func.func @swap_with_the_batch_is_kept(%x: !t, %y: !t) -> !t {
  %0 = paddle.transpose %y {perm = [1, 0, 2]} : !t
  %1 = paddle.matmul %x, %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @swap_cancels_a_flag
// CHECK-NEXT: %[[Y:.*]] = paddle.matmul %arg0, %arg1 {transpose_x = false, transpose_y = false}
// CHECK-NEXT: return %[[Y]]
func.func @swap_cancels_a_flag(%x: !t, %y: !t) -> !t {
  %0 = paddle.transpose %x {perm = [0, 2, 1]} : !t
  %1 = paddle.matmul %0, %y {transpose_x = true} : !t
  return %1 : !t
}
