// RUN: paddle-opt %s --static-to-dygraph | FileCheck %s

!x = tensor<4x3xf32>
!w = tensor<3x2xf32>
!y = tensor<4x2xf32>

// CHECK-LABEL: @constant_weight_makes_a_layer
// CHECK-NEXT: %[[W:.*]] = paddle.full
// CHECK-NEXT: %[[LAYER:.*]] = dygraph.linear %[[W]] {in_features = 3 : i64, out_features = 2 : i64}
// CHECK-NEXT: %[[Y:.*]] = dygraph.call %[[LAYER]], %arg0
// CHECK-NEXT: return %[[Y]]
func.func @constant_weight_makes_a_layer(%x: !x) -> !y {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.matmul %x, %w : (!x, !w) -> !y
  return %0 : !y
}

// CHECK-LABEL: @run_time_weight_is_kept
// CHECK-NEXT: paddle.matmul
func.func @run_time_weight_is_kept(%x: !x, %w: !w) -> !y {
  %0 = paddle.matmul %x, %w : (!x, !w) -> !y
  return %0 : !y
}

// CHECK-LABEL: @transposed_weight_is_kept
// CHECK-NOT: dygraph.
func.func @transposed_weight_is_kept(%y: !y) -> !x {
  %w = paddle.full dense<0.5> : !w
  %0 = paddle.matmul %y, %w {transpose_y = true} : (!y, !w) -> !x
  return %0 : !x
}
