// RUN: paddle-opt %s --bind-onnx-defaults=except=kept | FileCheck %s

!t = tensor<2xf32>

// CHECK-LABEL: @input_with_an_initializer_is_bound
// CHECK-SAME: (%arg0: tensor<2xf32>) ->
// CHECK-NEXT: %[[W:.*]] = paddle.constant dense<[1.000000e+00, 2.000000e+00]>
// CHECK-NEXT: onnx.Add %arg0, %[[W]]
func.func @input_with_an_initializer_is_bound(
    %x: !t, %w: !t {paddle.name = "w", onnx.default = dense<[1.0, 2.0]> : !t}) -> !t {
  %0 = onnx.Add %x, %w : !t
  return %0 : !t
}

// CHECK-LABEL: @excepted_input_is_kept
// CHECK-NEXT: onnx.Add %arg0, %arg1
func.func @excepted_input_is_kept(
    %x: !t, %w: !t {paddle.name = "kept", onnx.default = dense<[1.0, 2.0]> : !t}) -> !t {
  %0 = onnx.Add %x, %w : !t
  return %0 : !t
}
