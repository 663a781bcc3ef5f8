// RUN: paddle-opt %s --split-input-file --paddle-form-kernels | FileCheck %s

!x = tensor<1x8x6x6xf32>
!w = tensor<16x8x3x3xf32>
!y = tensor<1x16x6x6xf32>

// CHECK-LABEL: @activation_joins_its_convolution
// CHECK: %[[Y:.*]] = paddle.fused(%arg0,
// CHECK-NEXT: ^bb0
// CHECK-NEXT: paddle.conv2d
// CHECK-NEXT: paddle.relu
// CHECK-NEXT: paddle.yield
// CHECK-NEXT: }
// CHECK-NEXT: return %[[Y]]
func.func @activation_joins_its_convolution(%x: !x) -> !y {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.conv2d %x, %w {paddings = [1, 1, 1, 1]} : (!x, !w) -> !y
  %1 = paddle.relu %0 : !y
  return %1 : !y
}

// -----

!t = tensor<8x8xf32>

// CHECK-LABEL: @product_that_is_an_output_stays_apart
// CHECK: paddle.matmul
// CHECK-NEXT: paddle.yield
// CHECK: paddle.fused
// CHECK: paddle.relu
func.func @product_that_is_an_output_stays_apart(%x: !t) -> (!t, !t) {
  %0 = paddle.matmul %x, %x : (!t, !t) -> !t
  %1 = paddle.relu %0 : !t
  return %0, %1 : !t, !t
}

// -----

!t = tensor<8x8xf32>

// CHECK-LABEL: @view_needs_no_kernel
// CHECK-NEXT: %[[T:.*]] = paddle.transpose
// CHECK-NEXT: paddle.fused(%[[T]])
func.func @view_needs_no_kernel(%x: !t) -> !t {
  %0 = paddle.transpose %x {perm = [1, 0]} : !t
  %1 = paddle.softmax %0 : !t
  return %1 : !t
}

// -----

!t = tensor<8xf32>

// CHECK-LABEL: @given_group_takes_in_nothing
// CHECK: paddle.fused "mine"
// CHECK: paddle.exp
// CHECK-NEXT: paddle.yield
// CHECK: paddle.relu
func.func @given_group_takes_in_nothing(%x: !t) -> !t {
  %0 = paddle.fused "mine"(%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %e = paddle.exp %a : !t
    paddle.yield %e : !t
  }
  %1 = paddle.relu %0 : !t
  return %1 : !t
}
