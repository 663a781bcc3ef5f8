// RUN: paddle-opt %s --merge-conv-branches | FileCheck %s

!t = tensor<1x1x4x4xf32>
!large = tensor<1x1x3x3xf32>
!small = tensor<1x1x1x1xf32>

// CHECK-LABEL: @branches_of_one_input_are_merged
// CHECK: [1.000000e+00, 3.000000e+00, 1.000000e+00]
// CHECK: paddle.conv2d
// CHECK-NEXT: return
func.func @branches_of_one_input_are_merged(%x: !t) -> !t {
  %a = paddle.full dense<1.0> : !large
  %b = paddle.full dense<2.0> : !small
  %0 = paddle.conv2d %x, %a {paddings = [1, 1, 1, 1]} : (!t, !large) -> !t
  %1 = paddle.conv2d %x, %b : (!t, !small) -> !t
  %2 = paddle.add %0, %1 : !t
  return %2 : !t
}

// CHECK-LABEL: @branches_of_two_inputs_are_kept
// CHECK-COUNT-2: paddle.conv2d
func.func @branches_of_two_inputs_are_kept(%x: !t, %z: !t) -> !t {
  %a = paddle.full dense<1.0> : !large
  %b = paddle.full dense<2.0> : !small
  %0 = paddle.conv2d %x, %a {paddings = [1, 1, 1, 1]} : (!t, !large) -> !t
  %1 = paddle.conv2d %z, %b : (!t, !small) -> !t
  %2 = paddle.add %0, %1 : !t
  return %2 : !t
}
