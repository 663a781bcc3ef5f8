// RUN: paddle-opt %s --fuse-prelu | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @difference_of_relus_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.prelu %arg0, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @difference_of_relus_is_fused(%x: !t, %alpha: !t) -> !t {
  %above = paddle.relu %x : !t
  %0 = paddle.neg %x : !t
  %below = paddle.relu %0 : !t
  %1 = paddle.multiply %alpha, %below : !t
  %2 = paddle.subtract %above, %1 : !t
  return %2 : !t
}

// CHECK-LABEL: @sum_of_relus_is_kept
// CHECK-NOT: paddle.prelu
func.func @sum_of_relus_is_kept(%x: !t, %alpha: !t) -> !t {
  %above = paddle.relu %x : !t
  %0 = paddle.neg %x : !t
  %below = paddle.relu %0 : !t
  %1 = paddle.multiply %alpha, %below : !t
  %2 = paddle.add %above, %1 : !t
  return %2 : !t
}

// CHECK-LABEL: @slope_below_zero_is_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.prelu %arg0, %arg1
// CHECK-NEXT: return %[[Y]]
func.func @slope_below_zero_is_fused(%x: !t, %alpha: !t) -> !t {
  %zero = paddle.full dense<0.0> : !t
  %0 = paddle.less_than %x, %zero : (!t, !t) -> tensor<4xi1>
  %1 = paddle.multiply %alpha, %x : !t
  %2 = paddle.where %0, %1, %x : (tensor<4xi1>, !t, !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: @slope_above_zero_is_kept
// CHECK-NOT: paddle.prelu
func.func @slope_above_zero_is_kept(%x: !t, %alpha: !t) -> !t {
  %zero = paddle.full dense<0.0> : !t
  %0 = paddle.less_than %x, %zero : (!t, !t) -> tensor<4xi1>
  %1 = paddle.multiply %alpha, %x : !t
  %2 = paddle.where %0, %x, %1 : (tensor<4xi1>, !t, !t) -> !t
  return %2 : !t
}
