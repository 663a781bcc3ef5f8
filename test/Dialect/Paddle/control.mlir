// RUN: paddle-opt %s --split-input-file --verify-diagnostics --paddle-fold-constants | FileCheck %s

// CHECK-LABEL: @constant_condition_takes_its_branch
// CHECK-NEXT: paddle.relu
// CHECK-NEXT: return
func.func @constant_condition_takes_its_branch(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = paddle.full dense<false> : tensor<i1>
  %y = paddle.if %c : (tensor<i1>) -> tensor<2xf32> {
    paddle.yield %x : tensor<2xf32>
  } else {
    %r = paddle.relu %x : tensor<2xf32>
    paddle.yield %r : tensor<2xf32>
  }
  return %y : tensor<2xf32>
}

// -----

// CHECK-LABEL: @only_sizes_that_both_branches_share_are_refined
// CHECK: paddle.if {{.*}} -> tensor<?x3xf32>
func.func @only_sizes_that_both_branches_share_are_refined(%c: tensor<i1>, %x: tensor<2x3xf32>, %z: tensor<5x3xf32>) -> tensor<?x?xf32> {
  %y = paddle.if %c : (tensor<i1>) -> tensor<?x?xf32> {
    paddle.yield %x : tensor<2x3xf32>
  } else {
    paddle.yield %z : tensor<5x3xf32>
  }
  return %y : tensor<?x?xf32>
}

// -----

// The list grows, the width stays, and nothing needs the third value.
// CHECK-LABEL: @loop_keeps_what_is_invariant_and_needed
// CHECK: paddle.while {{.*}} -> (tensor<?x3xf32>, tensor<f32>)
// CHECK-NOT: paddle.exp
func.func @loop_keeps_what_is_invariant_and_needed(%c: tensor<i1>, %x: tensor<2x3xf32>, %n: tensor<f32>) -> tensor<?x?xf32> {
  %y:3 = paddle.while %c, %x, %n, %n : (tensor<i1>, tensor<2x3xf32>, tensor<f32>, tensor<f32>) -> (tensor<?x?xf32>, tensor<f32>, tensor<f32>) {
  ^bb0(%list: tensor<?x?xf32>, %count: tensor<f32>, %idle: tensor<f32>):
    %longer = paddle.concat %list, %x : (tensor<?x?xf32>, tensor<2x3xf32>) -> tensor<?x?xf32>
    %next = paddle.sqrt %count : tensor<f32>
    %other = paddle.exp %idle : tensor<f32>
    %more = paddle.less_than %next, %count : (tensor<f32>, tensor<f32>) -> tensor<i1>
    paddle.yield %more, %longer, %next, %other : tensor<i1>, tensor<?x?xf32>, tensor<f32>, tensor<f32>
  }
  return %y#0 : tensor<?x?xf32>
}

// -----

func.func @branches_differ_in_rank(%c: tensor<i1>, %x: tensor<2xf32>, %z: tensor<f32>) -> tensor<2xf32> {
  // expected-error @+1 {{yields ('tensor<f32>'), but its results are ('tensor<2xf32>')}}
  %y = paddle.if %c : (tensor<i1>) -> tensor<2xf32> {
    paddle.yield %x : tensor<2xf32>
  } else {
    paddle.yield %z : tensor<f32>
  }
  return %y : tensor<2xf32>
}

// -----

func.func @loop_without_a_next_condition(%c: tensor<i1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{must first yield one bool, the next condition}}
  %y = paddle.while %c, %x : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%a: tensor<2xf32>):
    paddle.yield %a : tensor<2xf32>
  }
  return %y : tensor<2xf32>
}
