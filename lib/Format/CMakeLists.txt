paddle_mlir_proto(Onnx/Onnx.proto)
paddle_mlir_proto(Paddle/Framework.proto)
paddle_mlir_component(Format PrecompiledOps)
