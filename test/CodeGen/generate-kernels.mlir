// REQUIRES: x86_64
// RUN: paddle-opt %s --split-input-file --paddle-generate-kernels=cpu=x86-64-v3 | FileCheck %s
// RUN: paddle-opt %s --split-input-file --paddle-generate-kernels --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | FileCheck %s --check-prefix=PLACE

!x = tensor<1x8x6x6xf32>
!w = tensor<16x8x3x3xf32>
!y = tensor<1x16x6x6xf32>

// CHECK-LABEL: func.func @paddle_mlir_main
// CHECK: rt.weights at {{[0-9]+}} of tensor<1152xf32>
// CHECK: rt.launch @copy_0
// CHECK: rt.launch @conv_1
// CHECK: rt.launch @copy_2
// CHECK-NOT: rt.release
// CHECK: rt.output
// CHECK: func.func @conv_1
// CHECK: vector.fma
// PLACE: rt.launch @conv_{{.*}}generate-kernels.mlir":[[#@LINE+4]]:
// PLACE: vector.fma {{.*}}generate-kernels.mlir":[[#@LINE+3]]:
func.func @convolution(%x: !x) -> !y {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.conv2d %x, %w {paddings = [1, 1, 1, 1]} : (!x, !w) -> !y
  %1 = paddle.relu %0 : !y
  return %1 : !y
}

// -----

// A view launches nothing. Only the output is copied.
// CHECK-LABEL: func.func @paddle_mlir_main
// CHECK: rt.launch @copy_0
// CHECK-NOT: rt.launch
// CHECK: rt.output
func.func @view(%x: tensor<4x8xf32>) -> tensor<8x4xf32> {
  %0 = paddle.transpose %x {perm = [1, 0]} : (tensor<4x8xf32>) -> tensor<8x4xf32>
  return %0 : tensor<8x4xf32>
}

// -----

!x = tensor<4x2xf32>

// CHECK-LABEL: func.func @paddle_mlir_main
// CHECK: rt.weights at {{[0-9]+}} of tensor<{{[0-9]+}}xf16>
func.func @f16_weights_stay_narrow(%x: !x) -> !x {
  %w = paddle.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf16>
  %wide = paddle.cast %w {dtype = f32} : (tensor<2x2xf16>) -> tensor<2x2xf32>
  %0 = paddle.matmul %x, %wide : (!x, tensor<2x2xf32>) -> !x
  return %0 : !x
}

// -----

!x = tensor<4x2xf32>

// CHECK-LABEL: func.func @paddle_mlir_main
// CHECK: rt.weights at {{[0-9]+}} of tensor<{{[0-9]+}}xbf16>
func.func @bf16_weights_stay_narrow(%x: !x) -> !x {
  %w = paddle.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xbf16>
  %wide = paddle.cast %w {dtype = f32} : (tensor<2x2xbf16>) -> tensor<2x2xf32>
  %0 = paddle.matmul %x, %wide : (!x, tensor<2x2xf32>) -> !x
  return %0 : !x
}
