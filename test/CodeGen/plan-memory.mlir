// RUN: paddle-opt %s --paddle-plan-memory | FileCheck %s

// The second buffer is an output, so it is not released.
// CHECK-LABEL: @paddle_mlir_main
// CHECK: %[[A:.*]] = rt.alloc[%{{.*}}] of f32{{$}}
// CHECK-NEXT: rt.launch
// CHECK-NEXT: %[[B:.*]] = rt.alloc[%{{.*}}] of f32 {output}
// CHECK-NEXT: rt.launch
// CHECK-NEXT: rt.release %[[A]]
// CHECK-NEXT: rt.output %[[B]]
// CHECK-NEXT: return
func.func @paddle_mlir_main() {
  %x = rt.input 0
  %n = rt.input_size 0 axis 0
  %a = rt.alloc[%n] of f32
  rt.launch @step(%a, %x : !llvm.ptr, !llvm.ptr) tasks %n work %n
  %b = rt.alloc[%n] of f32
  rt.launch @step(%b, %a : !llvm.ptr, !llvm.ptr) tasks %n work %n
  rt.output %b[%n]
  return
}

func.func @step(%first: i64, %end: i64, %to: !llvm.ptr, %from: !llvm.ptr) -> i32 {
  %success = arith.constant 0 : i32
  return %success : i32
}
