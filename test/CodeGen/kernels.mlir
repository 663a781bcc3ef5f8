// REQUIRES: x86_64
// RUN: paddle-opt %s --paddle-emit-kernels=cpu=x86-64-v3 | FileCheck %s
// RUN: paddle-opt %s --paddle-emit-kernels=cpu=x86-64-v4 | FileCheck %s --check-prefix=WIDE
// RUN: paddle-opt %s --paddle-emit-kernels=tuned=false | FileCheck %s --check-prefix=PLAIN
// RUN: paddle-opt %s --paddle-lower-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=LLVM

!t = tensor<?x32xf32>
!w = tensor<32x32xf32>

// Both layers launch one kernel, which also adds and activates. The transpose is free.
// CHECK: paddle.steps = ["matmul {{[^"]*}}", "matmul {{[^"]*}}"]
// CHECK: func.func @matmul_0
// CHECK: vector.fma {{.*}} : vector<8xf32>
// CHECK-NOT: func.func
// WIDE: vector.fma {{.*}} : vector<16xf32>
// PLAIN-NOT: vector.
// PLAIN: linalg.generic
// PLAIN-NOT: vector.
// LLVM-NOT: constant [
// LLVM: define void @paddle_mlir_main
func.func @main(%x: !t) -> !t {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.matmul %x, %w : (!t, !w) -> !t
  %1 = paddle.add %0, %x : !t
  %2 = paddle.relu %1 : !t
  %wt = paddle.transpose %w {perm = [1, 0]} : !w
  %3 = paddle.matmul %2, %wt : (!t, !w) -> !t
  %4 = paddle.add %3, %2 : !t
  %5 = paddle.relu %4 : !t
  return %5 : !t
}
