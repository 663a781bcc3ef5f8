// x * sigmoid(x), as the ONNX importer gives it.
module attributes {onnx.opset = 17} {
  func.func @main(%x: tensor<?x8xf32>) -> tensor<*xf32> {
    %0 = onnx.Sigmoid %x : (tensor<?x8xf32>) -> tensor<*xf32>
    %1 = onnx.Mul %x, %0 : (tensor<?x8xf32>, tensor<*xf32>) -> tensor<*xf32>
    return %1 : tensor<*xf32>
  }
}
