// RUN: paddle-opt %s --fuse-group-norm | FileCheck %s

!t = tensor<1x6x5xf32>
!rows = tensor<1x2x15xf32>
!g = tensor<2xf32>
!shape = tensor<3xi64>

// CHECK-LABEL: @instance_norm_of_groups_is_fused
// CHECK: paddle.group_norm %arg0, {{.*}}groups = 2
// CHECK-NEXT: return
func.func @instance_norm_of_groups_is_fused(%x: !t) -> !t {
  %ones = paddle.full dense<1.0> : !g
  %zeros = paddle.full dense<0.0> : !g
  %grouped = paddle.constant dense<[0, 2, -1]> : !shape
  %whole = paddle.constant dense<[1, 6, 5]> : !shape
  %0 = paddle.reshape %x, %grouped : (!t, !shape) -> !rows
  %1 = paddle.instance_norm %0, %ones, %zeros : (!rows, !g, !g) -> !rows
  %2 = paddle.reshape %1, %whole : (!rows, !shape) -> !t
  return %2 : !t
}

// CHECK-LABEL: @scaled_groups_are_kept
// CHECK-NOT: paddle.group_norm
func.func @scaled_groups_are_kept(%x: !t) -> !t {
  %ones = paddle.full dense<2.0> : !g
  %zeros = paddle.full dense<0.0> : !g
  %grouped = paddle.constant dense<[0, 2, -1]> : !shape
  %whole = paddle.constant dense<[1, 6, 5]> : !shape
  %0 = paddle.reshape %x, %grouped : (!t, !shape) -> !rows
  %1 = paddle.instance_norm %0, %ones, %zeros : (!rows, !g, !g) -> !rows
  %2 = paddle.reshape %1, %whole : (!rows, !shape) -> !t
  return %2 : !t
}
