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

!some = tensor<4x?xf32>

// CHECK-LABEL: @scalar_fill_is_fused
// CHECK: paddle.attention {{.*}}masked_score = -9.0
func.func @scalar_fill_is_fused(%q: !t, %kt: tensor<8x?xf32>, %v: tensor<?x8xf32>, %keep: tensor<4x1xi1>) -> !t {
  %0 = paddle.matmul %q, %kt : (!t, tensor<8x?xf32>) -> !some
  %fill = paddle.full dense<-9.0> : tensor<1xf32>
  %1 = paddle.where %keep, %0, %fill : (tensor<4x1xi1>, !some, tensor<1xf32>) -> !some
  %2 = paddle.softmax %1 : !some
  %3 = paddle.matmul %2, %v : (!some, tensor<?x8xf32>) -> !t
  return %3 : !t
}

// CHECK-LABEL: @fill_that_may_add_keys_is_kept
// CHECK-NOT: paddle.attention
func.func @fill_that_may_add_keys_is_kept(%q: !t, %kt: tensor<8x?xf32>, %v: !t, %keep: tensor<4x1xi1>) -> !t {
  %0 = paddle.matmul %q, %kt : (!t, tensor<8x?xf32>) -> !some
  %fill = paddle.full dense<-9.0> : tensor<4xf32>
  %1 = paddle.where %keep, %0, %fill : (tensor<4x1xi1>, !some, tensor<4xf32>) -> !scores
  %2 = paddle.softmax %1 : !scores
  %3 = paddle.matmul %2, %v : (!scores, !t) -> !t
  return %3 : !t
}
