// RUN: paddle-opt %s --fuse-attention | FileCheck %s

!t = tensor<4x8xf32>
!keys = tensor<8x4xf32>
!scores = tensor<4x4xf32>

// CHECK-LABEL: @scaled_product_is_fused
// CHECK-NEXT: %[[K:.*]] = paddle.transpose %arg1 {perm = [1, 0]}
// CHECK-NEXT: %[[Y:.*]] = paddle.attention %arg0, %[[K]], %arg2 {{.*}}scale = 2.500000e-01
// CHECK-NEXT: return %[[Y]]
func.func @scaled_product_is_fused(%q: !t, %kt: !keys, %v: !t) -> !t {
  %0 = paddle.matmul %q, %kt : (!t, !keys) -> !scores
  %1 = paddle.scale %0 {scale = 0.25} : !scores
  %2 = paddle.softmax %1 : !scores
  %3 = paddle.matmul %2, %v : (!scores, !t) -> !t
  return %3 : !t
}

// CHECK-LABEL: @softmax_over_queries_is_kept
// CHECK-NOT: paddle.attention
func.func @softmax_over_queries_is_kept(%q: !t, %kt: !keys, %v: !t) -> !t {
  %0 = paddle.matmul %q, %kt : (!t, !keys) -> !scores
  %1 = paddle.scale %0 {scale = 0.25} : !scores
  %2 = paddle.softmax %1 {axis = 0} : !scores
  %3 = paddle.matmul %2, %v : (!scores, !t) -> !t
  return %3 : !t
}

// CHECK-LABEL: @added_mask_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.attention %arg0, %arg1, %arg2, %arg3
// CHECK-NEXT: return %[[Y]]
func.func @added_mask_is_fused(%q: !t, %k: !t, %v: !t, %mask: !scores) -> !t {
  %0 = paddle.matmul %q, %k {transpose_y = true} : (!t, !t) -> !scores
  %1 = paddle.add %0, %mask : !scores
  %2 = paddle.softmax %1 : !scores
  %3 = paddle.matmul %2, %v : (!scores, !t) -> !t
  return %3 : !t
}

// CHECK-LABEL: @multiplied_mask_is_kept
// CHECK-NOT: paddle.attention
func.func @multiplied_mask_is_kept(%q: !t, %k: !t, %v: !t, %mask: !scores) -> !t {
  %0 = paddle.matmul %q, %k {transpose_y = true} : (!t, !t) -> !scores
  %1 = paddle.multiply %0, %mask : !scores
  %2 = paddle.softmax %1 : !scores
  %3 = paddle.matmul %2, %v : (!scores, !t) -> !t
  return %3 : !t
}
