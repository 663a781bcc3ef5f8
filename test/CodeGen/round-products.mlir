// RUN: paddle-opt %s --paddle-round-products=cpu=znver4 | FileCheck %s
// RUN: paddle-opt %s --paddle-round-products=cpu=x86-64-v4 | FileCheck %s --check-prefix=PLAIN

!t = tensor<2x2xf32>

// PLAIN-NOT: bf16

// CHECK-LABEL: @constant_weights
// CHECK-DAG: paddle.cast %arg0 {dtype = bf16}
// CHECK-DAG: paddle.constant {{.*}} : tensor<2x2xbf16>
func.func @constant_weights(%x: !t) -> !t {
  %w = paddle.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !t
  %0 = paddle.matmul %x, %w : !t
  return %0 : !t
}

// CHECK-LABEL: @two_inputs
// CHECK-NOT: bf16
func.func @two_inputs(%x: !t, %y: !t) -> !t {
  %0 = paddle.matmul %x, %y : !t
  return %0 : !t
}
