// RUN: paddle-opt %s --paddle-generate-kernels --convert-rt-to-llvm \
// RUN:   | FileCheck %s --implicit-check-not=" rt."
// RUN: paddle-opt %s --convert-rt-to-llvm | FileCheck %s --check-prefix=MODEL

!t = tensor<?xf32>

// CHECK: paddle.steps = ["map
// CHECK: func.func @paddle_mlir_main(%arg0: !llvm.ptr
// CHECK: call @paddle_mlir_allocate
// CHECK: call @paddle_mlir_launch
// A model that has no kernels yet is left alone.
// MODEL: func.func @main(%arg0: tensor<?xf32>)
// MODEL-NEXT: paddle.relu
func.func @main(%x: !t) -> !t {
  %0 = paddle.relu %x : !t
  return %0 : !t
}
