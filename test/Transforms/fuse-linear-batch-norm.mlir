// RUN: paddle-opt %s --fuse-linear-batch-norm | FileCheck %s

!t = tensor<4x2xf32>
!batch = tensor<4x2x2xf32>
!w = tensor<2x2xf32>
!v = tensor<2xf32>

// k = scale / sqrt(3 + 1) = [2, 3], and the bias is bias - mean * k.
// CHECK-LABEL: @norm_of_columns_is_folded
// CHECK-DAG: %[[W:.*]] = paddle.constant dense<{{.*}}2.0{{.*}}3.0{{.*}}2.0{{.*}}3.0{{.*}}> : tensor<2x2xf32>
// CHECK-DAG: %[[B:.*]] = paddle.constant dense<[-4.000000e+00, -1.200000e+01]>
// CHECK: %[[Y:.*]] = paddle.linear %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @norm_of_columns_is_folded(%x: !t) -> !t {
  %w = paddle.full dense<1.0> : !w
  %v = paddle.constant dense<[4.0, 6.0]> : !v
  %variance = paddle.full dense<3.0> : !v
  %0 = paddle.matmul %x, %w : (!t, !w) -> !t
  %1 = paddle.batch_norm %0, %v, %variance, %v, %v {epsilon = 1.0 : f32} : (!t, !v, !v, !v, !v) -> !t
  return %1 : !t
}

// With three axes, the channels are the product's rows.
// CHECK-LABEL: @norm_of_rows_is_kept
// CHECK: paddle.batch_norm
func.func @norm_of_rows_is_kept(%x: !batch) -> !batch {
  %w = paddle.full dense<1.0> : !w
  %v = paddle.constant dense<[4.0, 6.0]> : !v
  %0 = paddle.matmul %x, %w : (!batch, !w) -> !batch
  %1 = paddle.batch_norm %0, %v, %v, %v, %v : (!batch, !v, !v, !v, !v) -> !batch
  return %1 : !batch
}
