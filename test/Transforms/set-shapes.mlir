// RUN: paddle-opt %s --split-input-file --verify-diagnostics --paddle-set-shapes=shapes=x=2x8 | FileCheck %s

// CHECK-LABEL: @dynamic_size_is_fixed
// CHECK-SAME: %arg0: tensor<2x8xf32>
func.func @dynamic_size_is_fixed(%x: tensor<?x8xf32> {paddle.name = "x"}) -> tensor<?x8xf32> {
  %0 = paddle.relu %x : tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @size_of_the_same_name_follows
// CHECK-SAME: %arg1: tensor<2xf32>
func.func @size_of_the_same_name_follows(
    %x: tensor<?x8xf32> {paddle.name = "x", paddle.dim_names = ["batch", ""]},
    %y: tensor<?xf32> {paddle.name = "y", paddle.dim_names = ["batch"]}) -> tensor<?xf32> {
  return %y : tensor<?xf32>
}

// -----

// CHECK-LABEL: @size_of_another_name_is_kept
// CHECK-SAME: %arg1: tensor<?xf32>
func.func @size_of_another_name_is_kept(
    %x: tensor<?x8xf32> {paddle.name = "x", paddle.dim_names = ["batch", ""]},
    %y: tensor<?xf32> {paddle.name = "y", paddle.dim_names = ["length"]}) -> tensor<?xf32> {
  return %y : tensor<?xf32>
}

// -----

// expected-error @+1 {{input 'x' has shape 2x8, but the model takes ?x4}}
func.func @other_static_size_is_refused(%x: tensor<?x4xf32> {paddle.name = "x"}) -> tensor<?x4xf32> {
  return %x : tensor<?x4xf32>
}
