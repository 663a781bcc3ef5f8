// RUN: paddle-opt %s | paddle-opt | FileCheck %s
// RUN: paddle-opt %s --emit-bytecode | paddle-opt | FileCheck %s

// CHECK-LABEL: @stored_default_is_shown
// CHECK: paddle.gelu %arg0 {approximate = false} : tensor<?xf32>
// CHECK: paddle.gelu %0 : tensor<?xf32>
func.func @stored_default_is_shown(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = paddle.gelu %x {approximate = false} : tensor<?xf32>
  %1 = paddle.gelu %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @differing_types_are_listed
// CHECK: paddle.conv2d %arg0, %arg1 {strides = [2, 2]} : (tensor<1x3x9x?xf32>, tensor<8x3x3x3xf32>) -> tensor<1x8x4x?xf32>
func.func @differing_types_are_listed(%x: tensor<1x3x9x?xf32>, %w: tensor<8x3x3x3xf32>) -> tensor<1x8x4x?xf32> {
  %0 = paddle.conv2d %x, %w {strides = [2, 2]} : (tensor<1x3x9x?xf32>, tensor<8x3x3x3xf32>) -> tensor<1x8x4x?xf32>
  return %0 : tensor<1x8x4x?xf32>
}

// The op reference shows these: it takes its examples from the lit tests.

// CHECK-LABEL: @network_ops
func.func @network_ops(%x: tensor<1x8x6x6xf32>, %channels: tensor<8xf32>, %size: tensor<2xi64>,
                       %volume: tensor<1x2x4x4x4xf32>, %filter: tensor<2x3x2x2x2xf32>, %a: tensor<2x3xf32>,
                       %b: tensor<3x4xf32>, %c: tensor<2x4xf32>, %steps: tensor<5x2x3xf32>, %w: tensor<4x3xf32>,
                       %r: tensor<4x4xf32>, %bias: tensor<4xf32>, %state: tensor<1x2x4xf32>) {
  // CHECK: paddle.addmm
  %0 = paddle.addmm %c, %a, %b : (tensor<2x4xf32>, tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  // CHECK: paddle.lrn
  %1 = paddle.lrn %x : tensor<1x8x6x6xf32>
  // CHECK: paddle.rotary_embedding
  %2 = paddle.rotary_embedding %c, %c, %c : tensor<2x4xf32>
  // CHECK: paddle.skip_layer_norm
  %3:2 = paddle.skip_layer_norm %c, %c, %bias, %bias
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>)
  // CHECK: paddle.group_norm
  %4 = paddle.group_norm %x, %channels, %channels {groups = 2}
      : (tensor<1x8x6x6xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<1x8x6x6xf32>
  // CHECK: paddle.rnn
  %5 = paddle.rnn %steps, %w, %r, %bias, %bias, %state {mode = "RNN_TANH"}
      : (tensor<5x2x3xf32>, tensor<4x3xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<1x2x4xf32>)
      -> tensor<6x2x4xf32>
  // CHECK: paddle.conv3d_transpose
  %6 = paddle.conv3d_transpose %volume, %filter : (tensor<1x2x4x4x4xf32>, tensor<2x3x2x2x2xf32>) -> tensor<1x3x5x5x5xf32>
  // CHECK: paddle.pool3d
  %7 = paddle.pool3d %volume {kernel_size = [2, 2, 2], pooling_type = "max"}
      : (tensor<1x2x4x4x4xf32>) -> tensor<1x2x3x3x3xf32>
  // CHECK: paddle.nearest_interp
  %8 = paddle.nearest_interp %x {scale = [2.0 : f32, 2.0 : f32]} : (tensor<1x8x6x6xf32>) -> tensor<1x8x12x12xf32>
  // CHECK: paddle.bilinear_interp
  %9 = paddle.bilinear_interp %x, %size : (tensor<1x8x6x6xf32>, tensor<2xi64>) -> tensor<1x8x?x?xf32>
  // CHECK: paddle.skip_rms_norm
  %10:2 = paddle.skip_rms_norm %c, %c, %bias
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>)
  // CHECK: paddle.attention
  %11 = paddle.attention %x, %x, %x {scale = 0.125} : tensor<1x8x6x6xf32>
  return
}

// CHECK-LABEL: @movement_ops
func.func @movement_ops(%x: tensor<1x8x6x6xf32>, %a: tensor<2x3xf32>, %value: tensor<f32>, %n: tensor<1xi64>) {
  // CHECK: paddle.pixel_shuffle
  %0 = paddle.pixel_shuffle %x {factor = 2} : (tensor<1x8x6x6xf32>) -> tensor<1x2x12x12xf32>
  // CHECK: paddle.pixel_unshuffle
  %1 = paddle.pixel_unshuffle %x {factor = 2} : (tensor<1x8x6x6xf32>) -> tensor<1x32x3x3xf32>
  // CHECK: paddle.channel_shuffle
  %2 = paddle.channel_shuffle %x {groups = 2} : tensor<1x8x6x6xf32>
  // CHECK: paddle.roll
  %3 = paddle.roll %a, %n : (tensor<2x3xf32>, tensor<1xi64>) -> tensor<2x3xf32>
  // CHECK: paddle.flatten
  %4 = paddle.flatten %x {start_axis = 1} : (tensor<1x8x6x6xf32>) -> tensor<1x288xf32>
  // CHECK: paddle.squeeze
  %5 = paddle.squeeze %x {axis = [0]} : (tensor<1x8x6x6xf32>) -> tensor<8x6x6xf32>
  // CHECK: paddle.unsqueeze
  %6 = paddle.unsqueeze %a {axis = [1]} : (tensor<2x3xf32>) -> tensor<2x1x3xf32>
  // CHECK: paddle.set_value
  %7 = paddle.set_value %a, %value, %n, %n {axes = [1]}
      : (tensor<2x3xf32>, tensor<f32>, tensor<1xi64>, tensor<1xi64>) -> tensor<2x3xf32>
  // CHECK: paddle.bitcast
  %8 = paddle.bitcast %a {dtype = i32} : (tensor<2x3xf32>) -> tensor<2x3xi32>
  return
}

// CHECK-LABEL: @index_ops
func.func @index_ops(%a: tensor<2x3xf32>, %mask: tensor<2x3xi1>, %index: tensor<2x1xi64>, %updates: tensor<2x1xf32>,
                     %n: tensor<1xi64>, %lengths: tensor<4xi64>, %boxes: tensor<1x9x4xf32>, %scores: tensor<1x2x9xf32>,
                     %threshold: tensor<f32>, %limit: tensor<i64>) {
  // CHECK: paddle.arange
  %0 = paddle.arange %n, %n, %n : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi64>
  // CHECK: paddle.sequence_mask
  %1 = paddle.sequence_mask %lengths : (tensor<4xi64>) -> tensor<4x?xi1>
  // CHECK: paddle.topk
  %2:2 = paddle.topk %a, %n : (tensor<2x3xf32>, tensor<1xi64>) -> (tensor<2x?xf32>, tensor<2x?xi64>)
  // CHECK: paddle.nonzero
  %3 = paddle.nonzero %mask, %n : (tensor<2x3xi1>, tensor<1xi64>) -> tensor<?x2xi64>
  // CHECK: paddle.take_along_axis
  %4 = paddle.take_along_axis %a, %index {axis = 1} : (tensor<2x3xf32>, tensor<2x1xi64>) -> tensor<2x1xf32>
  // CHECK: paddle.gather_nd
  %5 = paddle.gather_nd %a, %index : (tensor<2x3xf32>, tensor<2x1xi64>) -> tensor<2x3xf32>
  // CHECK: paddle.put_along_axis
  %6 = paddle.put_along_axis %a, %index, %updates {axis = 1}
      : (tensor<2x3xf32>, tensor<2x1xi64>, tensor<2x1xf32>) -> tensor<2x3xf32>
  // CHECK: paddle.nms
  %7 = paddle.nms %boxes, %scores, %threshold, %threshold, %limit
      : (tensor<1x9x4xf32>, tensor<1x2x9xf32>, tensor<f32>, tensor<f32>, tensor<i64>) -> tensor<1x2x9xi32>
  // CHECK: paddle.argsort
  %8 = paddle.argsort %a : (tensor<2x3xf32>) -> tensor<2x3xi64>
  // CHECK: paddle.scatter_nd
  %9 = paddle.scatter_nd %a, %index, %a : (tensor<2x3xf32>, tensor<2x1xi64>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// CHECK-LABEL: @quantized_ops
func.func @quantized_ops(%x: tensor<2x32xf32>, %a: tensor<2x3xui8>, %b: tensor<3x4xi8>, %a_zero: tensor<ui8>,
                         %b_zero: tensor<i8>, %image: tensor<1x3x6x6xui8>, %filter: tensor<8x3x3x3xi8>,
                         %blocks: tensor<4x1x16xui8>, %scale: tensor<4x1xf32>) {
  // CHECK: paddle.dynamic_quantize
  %0:3 = paddle.dynamic_quantize %x : (tensor<2x32xf32>) -> (tensor<2x32xui8>, tensor<f32>, tensor<ui8>)
  // CHECK: paddle.matmul_integer
  %1 = paddle.matmul_integer %a, %b, %a_zero, %b_zero
      : (tensor<2x3xui8>, tensor<3x4xi8>, tensor<ui8>, tensor<i8>) -> tensor<2x4xi32>
  // CHECK: paddle.conv2d_integer
  %2 = paddle.conv2d_integer %image, %filter, %a_zero, %b_zero
      : (tensor<1x3x6x6xui8>, tensor<8x3x3x3xi8>, tensor<ui8>, tensor<i8>) -> tensor<1x8x4x4xi32>
  // CHECK: paddle.matmul_blocks
  %3 = paddle.matmul_blocks %x, %blocks, %scale, %scale {depth = 32}
      : (tensor<2x32xf32>, tensor<4x1x16xui8>, tensor<4x1xf32>, tensor<4x1xf32>) -> tensor<2x4xf32>
  return
}

// CHECK-LABEL: @placeholder_ops
func.func @placeholder_ops(%x: tensor<2x3xf32>) {
  // CHECK: paddle.parameter
  %0 = paddle.parameter {source = "fc_0.w_0"} : tensor<3x4xf32>
  // CHECK: paddle.opaque
  %1 = paddle.opaque %x {op_type = "my_op"} : tensor<2x3xf32>
  return
}

// CHECK-LABEL: @random_ops
func.func @random_ops(%shape: tensor<2xi64>) {
  // CHECK: paddle.uniform
  %0 = paddle.uniform %shape {dtype = f32} : (tensor<2xi64>) -> tensor<?x?xf32>
  // CHECK: paddle.gaussian
  %1 = paddle.gaussian %shape {dtype = f32} : (tensor<2xi64>) -> tensor<?x?xf32>
  // CHECK: paddle.random_key
  %2 = paddle.random_key : tensor<ui64>
  return
}
