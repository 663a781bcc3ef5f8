// RUN: paddle-opt %s --split-input-file --verify-diagnostics --dygraph-to-static | FileCheck %s

// CHECK-LABEL: @function_becomes_its_op
// CHECK-NEXT: %[[A:.*]] = paddle.multiply %arg0, %arg0
// CHECK-NEXT: %[[B:.*]] = paddle.mean %[[A]] {axis = [-1], keepdim = true}
// CHECK-NEXT: paddle.rsqrt %[[B]]
func.func @function_becomes_its_op(%x: tensor<2x3xf32>) -> tensor<2x1xf32> {
  %a = dygraph.fn.multiply %x, %x : tensor<2x3xf32>
  %b = dygraph.fn.mean %a {axis = [-1], keepdim = true} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %c = dygraph.fn.rsqrt %b : tensor<2x1xf32>
  return %c : tensor<2x1xf32>
}

// -----

func.func @function_of_sizes_that_disagree(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  // expected-error @+1 {{cannot convert this fn.matmul: matmul multiplies 3 columns with 2 rows}}
  %a = dygraph.fn.matmul %x, %x : tensor<2x3xf32>
  return %a : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @sort_follows_argsort
// CHECK-NEXT: %[[ORDER:.*]] = paddle.argsort %arg0 {axis = -1 : i64, descending = true}
// CHECK-NEXT: paddle.take_along_axis %arg0, %[[ORDER]] {axis = -1 : i64}
func.func @sort_follows_argsort(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = dygraph.fn.sort %x {descending = true} : tensor<4xf32>
  return %a : tensor<4xf32>
}

// -----

// CHECK-LABEL: @scatter_overwrites
// CHECK: paddle.scatter_nd
// CHECK-NOT: reduce = "add"
// CHECK-NEXT: return
func.func @scatter_overwrites(%x: tensor<4xf32>, %i: tensor<2xi64>, %u: tensor<2xf32>) -> tensor<4xf32> {
  %a = dygraph.fn.scatter %x, %i, %u : (tensor<4xf32>, tensor<2xi64>, tensor<2xf32>) -> tensor<4xf32>
  return %a : tensor<4xf32>
}

// CHECK-LABEL: @scatter_without_overwrite_clears_and_adds
// CHECK: %[[CLEARED:.*]] = paddle.scatter_nd %arg0
// CHECK-NEXT: paddle.scatter_nd %[[CLEARED]], %{{.*}}, %arg2 {reduce = "add"}
func.func @scatter_without_overwrite_clears_and_adds(%x: tensor<4xf32>, %i: tensor<2xi64>, %u: tensor<2xf32>) -> tensor<4xf32> {
  %a = dygraph.fn.scatter %x, %i, %u {overwrite = false} : (tensor<4xf32>, tensor<2xi64>, tensor<2xf32>) -> tensor<4xf32>
  return %a : tensor<4xf32>
}

// -----

// CHECK-LABEL: @attention_takes_its_heads_first
// CHECK-COUNT-3: paddle.transpose %arg0 {perm = [0, 2, 1, 3]}
// CHECK-NEXT: %[[MIXED:.*]] = paddle.attention
// CHECK-NEXT: paddle.transpose %[[MIXED]] {perm = [0, 2, 1, 3]}
func.func @attention_takes_its_heads_first(%x: tensor<1x5x2x4xf32>) -> tensor<1x5x2x4xf32> {
  %a = dygraph.fn.scaled_dot_product_attention %x, %x, %x {scale = 0.5} : tensor<1x5x2x4xf32>
  return %a : tensor<1x5x2x4xf32>
}

// -----

// CHECK-LABEL: @operator_means_what_it_does_in_a_file
// CHECK-NEXT: %[[GATE:.*]] = paddle.silu %arg0
// CHECK-NEXT: paddle.multiply %[[GATE]], %arg1
func.func @operator_means_what_it_does_in_a_file(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %a = dygraph.operator %x, %y {callee = "swiglu", input_counts = [1, 1], output_counts = [1]} : tensor<4xf32>
  return %a : tensor<4xf32>
}

// -----

func.func @operator_that_no_file_may_hold(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{the op 'digamma' is not supported}}
  %a = dygraph.operator %x {callee = "digamma", input_counts = [1], output_counts = [1]} : tensor<4xf32>
  return %a : tensor<4xf32>
}

// -----

func.func @operator_with_wrong_counts(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{swiglu does not have these inputs and outputs}}
  %a = dygraph.operator %x {callee = "swiglu", input_counts = [1, 1], output_counts = [1]} : tensor<4xf32>
  return %a : tensor<4xf32>
}

// -----

func.func @operator_with_an_unknown_attribute(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{relu with attribute 'leak' is not supported}}
  %a = dygraph.operator %x {callee = "relu", input_counts = [1], output_counts = [1], arguments = {leak = 0.1}} : tensor<4xf32>
  return %a : tensor<4xf32>
}
