// RUN: paddle-opt %s --split-input-file --convert-paddle-to-onnx=opset=20 | FileCheck %s --check-prefixes=CHECK,NEW
// RUN: paddle-opt %s --split-input-file --convert-paddle-to-onnx=opset=13 | FileCheck %s --check-prefixes=CHECK,OLD

!t = tensor<4x8xf32>

// CHECK-LABEL: @silu_becomes_two_ops
// CHECK-NEXT: %[[GATE:.*]] = onnx.Sigmoid %arg0
// CHECK-NEXT: %[[Y:.*]] = onnx.Mul %arg0, %[[GATE]]
// CHECK-NEXT: return %[[Y]]
func.func @silu_becomes_two_ops(%x: !t) -> !t {
  %0 = paddle.silu %x : !t
  return %0 : !t
}

// -----

!t = tensor<4x8xf32>

// CHECK-LABEL: @onnx_op_is_kept
// CHECK-NEXT: %[[Y:.*]] = onnx.Relu %arg0
// CHECK-NEXT: return %[[Y]]
func.func @onnx_op_is_kept(%x: !t) -> !t {
  %0 = onnx.Relu %x : !t
  return %0 : !t
}

// -----

!t = tensor<4x8xf32>

// CHECK-LABEL: @gelu_stays_whole_if_the_opset_has_it
// NEW-NEXT: onnx.Gelu %arg0
// OLD-NOT: onnx.Gelu
// OLD: onnx.Erf
func.func @gelu_stays_whole_if_the_opset_has_it(%x: !t) -> !t {
  %0 = paddle.gelu %x : !t
  return %0 : !t
}

// -----

!t = tensor<4x8xf32>

// CHECK-LABEL: @paddings_are_reordered
// CHECK: onnx.Conv %arg0, %arg1{{.*}}pads = [1, 2, 3, 4]
func.func @paddings_are_reordered(%x: tensor<1x1x4x4xf32>, %w: tensor<1x1x1x1xf32>) -> tensor<1x1x8x10xf32> {
  %0 = paddle.conv2d %x, %w {paddings = [1, 3, 2, 4]} : (tensor<1x1x4x4xf32>, tensor<1x1x1x1xf32>) -> tensor<1x1x8x10xf32>
  return %0 : tensor<1x1x8x10xf32>
}
