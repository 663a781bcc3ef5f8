// RUN: paddle-opt %s --paddle-decompose | FileCheck %s --check-prefixes=CHECK,ALL
// RUN: paddle-opt %s --paddle-decompose=keep-tuned | FileCheck %s --check-prefixes=CHECK,TUNED

!t = tensor<4x8xf32>
!w = tensor<8x8xf32>
!v = tensor<8xf32>

// CHECK-LABEL: @linear_is_decomposed
// CHECK-NEXT: %[[PRODUCT:.*]] = paddle.matmul %arg0, %arg1
// CHECK-NEXT: %[[Y:.*]] = paddle.add %[[PRODUCT]], %arg2
// CHECK-NEXT: return %[[Y]]
func.func @linear_is_decomposed(%x: !t, %w: !w, %b: !v) -> !t {
  %0 = paddle.linear %x, %w, %b : (!t, !w, !v) -> !t
  return %0 : !t
}

// CHECK-LABEL: @primitive_is_kept
// CHECK-NEXT: %[[Y:.*]] = paddle.matmul %arg0, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @primitive_is_kept(%x: !t, %w: !w) -> !t {
  %0 = paddle.matmul %x, %w : (!t, !w) -> !t
  return %0 : !t
}

// CHECK-LABEL: @softmax_is_kept_only_for_its_kernel
// ALL-NEXT: paddle.max
// ALL-NEXT: paddle.subtract
// ALL-NEXT: paddle.exp
// ALL-NEXT: paddle.sum
// ALL-NEXT: paddle.divide
// TUNED-NEXT: paddle.softmax
// CHECK-NEXT: return
func.func @softmax_is_kept_only_for_its_kernel(%x: !t) -> !t {
  %0 = paddle.softmax %x : !t
  return %0 : !t
}

// CHECK-LABEL: @sum_of_halves_is_widened
// CHECK-NEXT: paddle.cast %arg0 {dtype = f32}
// CHECK-NEXT: paddle.sum {{.*}} -> tensor<f32>
// CHECK-NEXT: paddle.cast %{{.*}} {dtype = f16}
func.func @sum_of_halves_is_widened(%x: tensor<8xf16>) -> tensor<f16> {
  %0 = paddle.sum %x : (tensor<8xf16>) -> tensor<f16>
  return %0 : tensor<f16>
}

// CHECK-LABEL: @relu_of_halves_is_kept
// CHECK-NEXT: paddle.relu %arg0 : tensor<8xf16>
func.func @relu_of_halves_is_kept(%x: tensor<8xf16>) -> tensor<8xf16> {
  %0 = paddle.relu %x : tensor<8xf16>
  return %0 : tensor<8xf16>
}
