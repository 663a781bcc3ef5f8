// REQUIRES: x86_64
// RUN: paddle-opt %s --split-input-file --paddle-form-kernels --paddle-select-kernels=cpu=x86-64-v3 \
// RUN:   | FileCheck %s
// RUN: paddle-opt %s --split-input-file --paddle-select-kernels=winograd=false \
// RUN:   | FileCheck %s --check-prefix=DIRECT

!x = tensor<1x8x6x6xf32>
!w = tensor<16x8x3x3xf32>
!y = tensor<1x16x6x6xf32>

// CHECK-LABEL: @small_convolution_is_direct
// CHECK: paddle.fused{{.*}} {cost = 41472 : i64, kernel = "conv"}
// DIRECT-NOT: "winograd"
func.func @small_convolution_is_direct(%x: !x) -> !y {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.conv2d %x, %w {paddings = [1, 1, 1, 1]} : (!x, !w) -> !y
  %1 = paddle.relu %0 : !y
  return %1 : !y
}

// -----

!x = tensor<1x64x56x56xf32>
!w = tensor<64x64x3x3xf32>

// CHECK-LABEL: @large_convolution_takes_winograd
// CHECK: kernel = "winograd", tile = 4
func.func @large_convolution_takes_winograd(%x: !x) -> !x {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.conv2d %x, %w {paddings = [1, 1, 1, 1]} : (!x, !w) -> !x
  return %0 : !x
}

// -----

!t = tensor<8xf32>

// CHECK-LABEL: @given_kernel_stays
// CHECK: kernel = "loops"
func.func @given_kernel_stays(%x: !t) -> !t {
  %0 = paddle.fused(%x) {kernel = "loops"} : (!t) -> !t {
  ^bb0(%a: !t):
    %e = paddle.exp %a : !t
    paddle.yield %e : !t
  }
  return %0 : !t
}
