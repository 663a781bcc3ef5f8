// RUN: paddle-opt %s --split-input-file --verify-diagnostics --paddle-inline-calls | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @main
// CHECK-NEXT: paddle.exp
// CHECK-NEXT: paddle.exp
// CHECK-NEXT: return
func.func @main(%x: !t) -> !t {
  %0 = call @layer(%x) : (!t) -> !t
  %1 = call @layer(%0) : (!t) -> !t
  return %1 : !t
}

func.func private @layer(%x: !t) -> !t {
  %0 = paddle.exp %x : !t
  return %0 : !t
}

// -----

!t = tensor<4xf32>

func.func @main(%x: !t) -> !t {
  // expected-error @+1 {{the function 'elsewhere' needs a body of one block}}
  %0 = call @elsewhere(%x) : (!t) -> !t
  return %0 : !t
}

func.func private @elsewhere(!t) -> !t
