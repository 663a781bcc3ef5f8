// RUN: paddle-opt %s --paddle-optimize | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @onnx_ops_are_converted_and_fused
// CHECK-NEXT: %[[Y:.*]] = paddle.silu %arg0
// CHECK-NEXT: return %[[Y]]
func.func @onnx_ops_are_converted_and_fused(%x: !t) -> !t {
  %0 = onnx.Sigmoid %x : !t
  %1 = onnx.Mul %x, %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @unknown_op_is_kept
// CHECK-NEXT: onnx.node "Magic"
func.func @unknown_op_is_kept(%x: !t) -> !t {
  %0 = onnx.node "Magic"(%x) : (!t) -> !t
  return %0 : !t
}
