// RUN: paddle-opt %s --convert-onnx-to-paddle | FileCheck %s

module attributes {onnx.opset = 11} {

// CHECK-LABEL: @shapes_are_inferred
// CHECK-SAME: -> tensor<?x8xf32>
// CHECK: paddle.full dense<2.0{{.*}}> : tensor<f32>
// CHECK: paddle.divide
// CHECK: paddle.hardsigmoid %{{.*}} {offset = 5.000000e-01 : f32, slope = 2.000000e-01 : f32} : tensor<?x8xf32>
func.func @shapes_are_inferred(%x: tensor<?x8xf32>) -> tensor<*xf32> {
  %c = onnx.Constant dense<2.0> : tensor<f32>
  %0 = onnx.Div %x, %c : (tensor<?x8xf32>, tensor<f32>) -> tensor<*xf32>
  %1 = onnx.HardSigmoid %0 : tensor<*xf32>
  return %1 : tensor<*xf32>
}

// CHECK-LABEL: @pads_are_reordered
// CHECK-NOT: onnx.none
// CHECK: paddle.conv2d %arg0, %arg1 {{.*}}paddings = [1, 3, 2, 4]{{.*}} -> tensor<1x1x8x10xf32>
func.func @pads_are_reordered(%x: tensor<1x1x4x4xf32>, %w: tensor<1x1x1x1xf32>) -> tensor<*xf32> {
  %none = onnx.none
  %0 = onnx.Conv %x, %w, %none {pads = [1, 2, 3, 4]} : (tensor<1x1x4x4xf32>, tensor<1x1x1x1xf32>, none) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: @old_softmax_flattens
// CHECK: paddle.softmax %{{.*}} : tensor<2x12xf32>
func.func @old_softmax_flattens(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %0 = onnx.Softmax %x : tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @op_without_conversion_stays
// CHECK: onnx.node "Magic"
// CHECK: paddle.relu
// CHECK: onnx.Squeeze {{.*}}onnx.unconverted = "its axes must be constant
func.func @op_without_conversion_stays(%x: tensor<1x4xf32>, %axes: tensor<?xi64>) -> tensor<*xf32> {
  %0 = onnx.node "Magic"(%x) : (tensor<1x4xf32>) -> tensor<1x4xf32>
  %1 = onnx.Relu %0 : tensor<1x4xf32>
  %2 = onnx.Squeeze %1, %axes : (tensor<1x4xf32>, tensor<?xi64>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

}
