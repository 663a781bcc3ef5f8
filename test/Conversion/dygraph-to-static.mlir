// RUN: paddle-opt %s --split-input-file --verify-diagnostics --dygraph-to-static | FileCheck %s

// CHECK-LABEL: @data_becomes_assign
// CHECK-NEXT: %[[A:.*]] = paddle.assign %arg0
// CHECK-NEXT: %[[B:.*]] = paddle.assign %[[A]]
// CHECK-NEXT: %[[C:.*]] = paddle.assign %[[B]]
// CHECK-NEXT: %[[D:.*]] = paddle.assign %[[C]]
// CHECK-NEXT: paddle.cast %[[D]] {dtype = f64}
// CHECK-NEXT: return
func.func @data_becomes_assign(%x: tensor<2xf32>) -> tensor<2xf64> {
  %a = dygraph.to_tensor %x : tensor<2xf32>
  %b = dygraph.to_tensor %a {keywords = ["data"], place = "cpu", stop_gradient = false} : tensor<2xf32>
  %c = dygraph.to_variable %b {keywords = ["value"], zero_copy = true} : tensor<2xf32>
  %d = dygraph.to_variable %c {dtype = f64} : (tensor<2xf32>) -> tensor<2xf64>
  return %d : tensor<2xf64>
}

// -----

func.func @keyword_of_the_other_function(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{cannot convert this to_tensor: it has no parameter 'value'}}
  %a = dygraph.to_tensor %x {keywords = ["value"]} : tensor<2xf32>
  return %a : tensor<2xf32>
}

// -----

// CHECK-LABEL: @arguments_merge_into_each_call
// CHECK-NEXT: %[[A:.*]] = paddle.conv2d %arg0, %arg1 {dilations = [1, 1], groups = 1 : i64, paddings = [1, 1, 2, 2], strides = [2, 2]}
// CHECK-NEXT: paddle.conv2d %[[A]], %arg1 {dilations = [1, 1], groups = 1 : i64, paddings = [1, 1, 2, 2], strides = [2, 2]}
// CHECK-NEXT: return
func.func @arguments_merge_into_each_call(%x: tensor<?x4x8x8xf32>, %w: tensor<4x4x3x3xf32>) -> tensor<?x4x2x4xf32> {
  %conv = dygraph.conv2d %w {in_channels = 4, out_channels = 4, kernel_size = 3, stride = 2, padding = [1, 2]} : (tensor<4x4x3x3xf32>) -> !dygraph.layer
  %a = dygraph.call %conv, %x : (!dygraph.layer, tensor<?x4x8x8xf32>) -> tensor<?x4x4x5xf32>
  %b = dygraph.call %conv, %a {keywords = ["x"]} : (!dygraph.layer, tensor<?x4x4x5xf32>) -> tensor<?x4x2x4xf32>
  return %b : tensor<?x4x2x4xf32>
}

// -----

// CHECK-LABEL: @unused_call_vanishes_and_a_write_stays
// CHECK-NEXT: %[[SUM:.*]] = paddle.add %arg0, %arg1
// CHECK-NEXT: %[[Y:.*]] = paddle.relu %[[SUM]]
// CHECK-NEXT: return %[[Y]]
func.func @unused_call_vanishes_and_a_write_stays(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %relu = dygraph.relu : !dygraph.layer
  %unused = dygraph.call %relu, %y : (!dygraph.layer, tensor<2xf32>) -> tensor<2xf32>
  %sum = paddle.add %x, %y : tensor<2xf32>
  %ignored = dygraph.in_place %x, %sum : tensor<2xf32>
  %r = dygraph.call %relu, %x : (!dygraph.layer, tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

func.func @write_that_escapes_its_branch(%c: tensor<i1>, %x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  paddle.if %c : (tensor<i1>) -> () {
    // expected-error @+1 {{this write to a tensor from outside its region would be seen at}}
    %new = dygraph.in_place %x, %y : tensor<2xf32>
    paddle.yield
  } else {
    paddle.yield
  }
  return %x : tensor<2xf32>
}

// -----

// CHECK-LABEL: @keyword_skips_the_initial_states
// CHECK: paddle.rnn %{{.*}}, %arg1, %arg1, %arg2, %arg2, %{{.*}}, %arg3 {mode = "GRU", reverse = false}
func.func @keyword_skips_the_initial_states(%x: tensor<?x5x2xf32>, %w: tensor<6x2xf32>, %b: tensor<6xf32>, %n: tensor<?xi64>) -> tensor<?x5x2xf32> {
  %gru = dygraph.gru %w, %w, %b, %b {input_size = 2, hidden_size = 2} : (tensor<6x2xf32>, tensor<6x2xf32>, tensor<6xf32>, tensor<6xf32>) -> !dygraph.layer
  %y:2 = dygraph.call %gru, %x, %n {keywords = ["sequence_length"]} : (!dygraph.layer, tensor<?x5x2xf32>, tensor<?xi64>) -> (tensor<?x5x2xf32>, tensor<1x?x2xf32>)
  return %y#0 : tensor<?x5x2xf32>
}

// -----

// CHECK-LABEL: @schedule_becomes_arithmetic
// CHECK: paddle.scale %{{.*}} {scale = -5.000000e-01 : f64}
// CHECK-NEXT: paddle.exp
func.func @schedule_becomes_arithmetic(%step: tensor<i64>) -> tensor<f32> {
  %decay = dygraph.natural_exp_decay {learning_rate = 0.1, gamma = 0.5} : !dygraph.layer
  %rate = dygraph.call %decay, %step : (!dygraph.layer, tensor<i64>) -> tensor<f32>
  return %rate : tensor<f32>
}

// -----

func.func @every_survivor_is_named(%x: tensor<2x3xf32>, %w: tensor<4x5xf32>, %given: !dygraph.layer) -> (tensor<2x5xf32>, tensor<2x3xf32>, tensor<2x4xf32>) {
  %linear = dygraph.linear %w {in_features = 4, out_features = 5} : (tensor<4x5xf32>) -> !dygraph.layer
  // expected-error @+1 {{cannot convert this call of Linear: matmul multiplies 3 columns with 4 rows}}
  %a = dygraph.call %linear, %x : (!dygraph.layer, tensor<2x3xf32>) -> tensor<2x5xf32>
  // expected-error @+1 {{its layer does not come from a constructor op}}
  %b = dygraph.call %given, %x : (!dygraph.layer, tensor<2x3xf32>) -> tensor<2x3xf32>
  %relu = dygraph.relu : !dygraph.layer
  // expected-error @+1 {{it gives tensor<2x3xf32>, which is not its type}}
  %c = dygraph.call %relu, %x : (!dygraph.layer, tensor<2x3xf32>) -> tensor<2x4xf32>
  return %a, %b, %c : tensor<2x5xf32>, tensor<2x3xf32>, tensor<2x4xf32>
}

// -----

func.func @layer_that_is_returned() -> !dygraph.layer {
  // expected-error @+1 {{this ReLU is used by something other than a call}}
  %relu = dygraph.relu : !dygraph.layer
  return %relu : !dygraph.layer
}
