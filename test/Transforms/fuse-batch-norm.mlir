// RUN: paddle-opt %s --fuse-batch-norm | FileCheck %s

!t = tensor<1x2x4x2xf32>
!channels = tensor<2x1x1xf32>
!columns = tensor<2xf32>

// CHECK-LABEL: @constants_per_channel_are_fused
// CHECK-DAG: %[[MEAN:.*]] = paddle.constant dense<[1.000000e+00, 2.000000e+00]>
// CHECK-DAG: %[[K:.*]] = paddle.constant dense<[3.000000e+00, 4.000000e+00]>
// CHECK-DAG: %[[BIAS:.*]] = paddle.constant dense<[5.000000e+00, 6.000000e+00]>
// CHECK: %[[Y:.*]] = paddle.batch_norm %arg0, %[[MEAN]], %{{.*}}, %[[K]], %[[BIAS]] {epsilon = 0.0
// CHECK-NEXT: return %[[Y]]
func.func @constants_per_channel_are_fused(%x: !t) -> !t {
  %mean = paddle.constant dense<[[[1.0]], [[2.0]]]> : !channels
  %k = paddle.constant dense<[[[3.0]], [[4.0]]]> : !channels
  %bias = paddle.constant dense<[[[5.0]], [[6.0]]]> : !channels
  %0 = paddle.subtract %x, %mean : (!t, !channels) -> !t
  %1 = paddle.multiply %0, %k : (!t, !channels) -> !t
  %2 = paddle.add %1, %bias : (!t, !channels) -> !t
  return %2 : !t
}

// CHECK-LABEL: @constants_per_column_are_kept
// CHECK-NOT: paddle.batch_norm
func.func @constants_per_column_are_kept(%x: !t) -> !t {
  %mean = paddle.constant dense<[1.0, 2.0]> : !columns
  %k = paddle.constant dense<[3.0, 4.0]> : !columns
  %bias = paddle.constant dense<[5.0, 6.0]> : !columns
  %0 = paddle.subtract %x, %mean : (!t, !columns) -> !t
  %1 = paddle.multiply %0, %k : (!t, !columns) -> !t
  %2 = paddle.add %1, %bias : (!t, !columns) -> !t
  return %2 : !t
}
