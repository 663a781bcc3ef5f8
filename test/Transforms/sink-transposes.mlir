// RUN: paddle-opt %s --sink-transposes | FileCheck %s

!t = tensor<2x3xf32>
!u = tensor<3x2xf32>

// CHECK-LABEL: @transpose_sinks_towards_another
// CHECK-NEXT: paddle.relu %arg0
// CHECK-NEXT: paddle.transpose
// CHECK-NEXT: paddle.transpose
func.func @transpose_sinks_towards_another(%x: !t) -> !t {
  %0 = paddle.transpose %x {perm = [1, 0]} : (!t) -> !u
  %1 = paddle.relu %0 : !u
  %2 = paddle.transpose %1 {perm = [1, 0]} : (!u) -> !t
  return %2 : !t
}

// CHECK-LABEL: @lone_transpose_stays
// CHECK-NEXT: paddle.transpose %arg0
func.func @lone_transpose_stays(%x: !t) -> !u {
  %0 = paddle.transpose %x {perm = [1, 0]} : (!t) -> !u
  %1 = paddle.relu %0 : !u
  return %1 : !u
}
