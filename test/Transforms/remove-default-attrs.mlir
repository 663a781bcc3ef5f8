// RUN: paddle-opt %s --remove-default-attrs | FileCheck %s
// RUN: paddle-opt %s --remove-default-attrs=keep=groups,second:strides | FileCheck %s --check-prefix=KEEP

!t = tensor<1x1x1x1xf32>

// CHECK: paddle.conv2d %arg0, %arg0 {dilations = [2, 2]} :
// CHECK: paddle.conv2d %0, %arg0 :
// CHECK: paddle.hardsigmoid %1 {slope = 2.000000e-01 : f32} :
// CHECK: onnx.Gather %2, %arg1 {axis = 0 : i64} :
// KEEP: paddle.conv2d %arg0, %arg0 {dilations = [2, 2], groups = 1 : i64} :
// KEEP: paddle.conv2d %0, %arg0 {groups = 1 : i64, strides = [1, 1]} :
func.func @main(%x: !t, %i: tensor<1xi64>) -> !t {
  %0 = paddle.conv2d %x, %x {dilations = [2, 2], groups = 1, strides = [1, 1]} : !t loc("first")
  %1 = paddle.conv2d %0, %x {groups = 1, padding_algorithm = "EXPLICIT", strides = [1, 1]} : !t loc("second")
  %2 = paddle.hardsigmoid %1 {slope = 0.2 : f32, offset = 0.5 : f32} : !t
  %3 = onnx.Gather %2, %i {axis = 0} : (!t, tensor<1xi64>) -> !t
  return %3 : !t
}
