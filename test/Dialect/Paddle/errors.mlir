// RUN: paddle-opt %s --split-input-file --verify-diagnostics

func.func @sizes_must_broadcast(%x: tensor<2x3xf32>, %y: tensor<4xf32>) {
  // expected-error @below {{add cannot broadcast sizes 3 and 4 on axis 1}}
  // expected-error @below {{failed to infer returned types}}
  %0 = paddle.add %x, %y : (tensor<2x3xf32>, tensor<4xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @element_types_must_agree(%x: tensor<2xf32>, %y: tensor<2xi32>) {
  // expected-error @below {{have same element type}}
  %0 = paddle.add %x, %y : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @erf_takes_floats(%x: tensor<2xi32>) {
  // expected-error @below {{must be tensor of floating-point}}
  %0 = paddle.erf %x : tensor<2xi32>
  return
}

// -----

func.func @misspelt_attribute(%x: tensor<2xf32>) {
  // expected-error @below {{has no attribute 'aproximate'}}
  %0 = paddle.gelu %x {aproximate = true} : tensor<2xf32>
  return
}

// -----

func.func @attribute_of_wrong_kind(%x: tensor<2xf32>) {
  // expected-error @below {{attribute 'axis' failed to satisfy constraint}}
  %0 = paddle.softmax %x {axis = "last"} : tensor<2xf32>
  return
}

// -----

func.func @result_must_be_inferable(%x: tensor<2x3xf32>) {
  // expected-error @below {{are incompatible with return type}}
  // expected-error @below {{failed to infer returned types}}
  %0 = paddle.transpose %x {perm = [1, 0]} : tensor<2x3xf32>
  return
}

// -----

func.func @perm_must_be_a_permutation(%x: tensor<2x2xf32>) {
  // expected-error @below {{transpose lists axis 0 twice}}
  // expected-error @below {{failed to infer returned types}}
  %0 = paddle.transpose %x {perm = [0, -2]} : tensor<2x2xf32>
  return
}

// -----

func.func @channels_must_fit_the_filter(%x: tensor<1x4x5x5xf32>, %w: tensor<8x3x1x1xf32>) {
  // expected-error @below {{conv2d has an input of 4 channels, but its filter and groups take 3}}
  // expected-error @below {{failed to infer returned types}}
  %0 = paddle.conv2d %x, %w : (tensor<1x4x5x5xf32>, tensor<8x3x1x1xf32>) -> tensor<1x8x5x5xf32>
  return
}

// -----

func.func @inner_sizes_must_agree(%x: tensor<2x3xf32>) {
  // expected-error @below {{matmul multiplies 3 columns with 2 rows}}
  // expected-error @below {{failed to infer returned types}}
  %0 = paddle.matmul %x, %x : tensor<2x3xf32>
  return
}
