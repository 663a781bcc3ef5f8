// RUN: paddle-opt %s --fuse-gelu 2>&1 | FileCheck %s
// RUN: paddle-opt %s --convert-onnx-to-paddle --fuse-gelu 2>&1 | FileCheck %s --check-prefix=QUIET

// CHECK: warning: --fuse-gelu rewrites paddle ops, but found only onnx ops: run --convert-onnx-to-paddle first
// QUIET-NOT: warning
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = onnx.Erf %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
