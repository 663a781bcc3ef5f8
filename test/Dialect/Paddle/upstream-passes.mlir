// RUN: paddle-opt %s --canonicalize | FileCheck %s
// RUN: paddle-opt %s --inline | FileCheck %s --check-prefix=INLINE

!t = tensor<2x2xf32>

// CHECK-LABEL: @constants_fold
// CHECK-NEXT: paddle.{{.*}} dense<[3.0{{.*}}, 5.0{{.*}}]>
// CHECK-NEXT: return
func.func @constants_fold() -> tensor<2xf32> {
  %a = paddle.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %b = paddle.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %0 = paddle.add %a, %b : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @two_transposes_cancel
// CHECK-NEXT: return %arg0
func.func @two_transposes_cancel(%x: !t) -> !t {
  %0 = paddle.transpose %x {perm = [1, 0]} : !t
  %1 = paddle.transpose %0 {perm = [1, 0]} : !t
  return %1 : !t
}

// CHECK-LABEL: @one_transpose_is_kept
// CHECK-NEXT: paddle.transpose
func.func @one_transpose_is_kept(%x: !t) -> !t {
  %0 = paddle.transpose %x {perm = [1, 0]} : !t
  return %0 : !t
}

// INLINE-LABEL: @caller
// INLINE-NEXT: paddle.transpose
// INLINE-NEXT: return
func.func @caller(%x: !t) -> !t {
  %0 = call @one_transpose_is_kept(%x) : (!t) -> !t
  return %0 : !t
}
