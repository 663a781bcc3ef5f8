paddle_mlir_proto(Onnx/Onnx.proto)
paddle_mlir_proto(Paddle/Framework.proto)
paddle_mlir_component(Format
  MappedFile.cpp Npy.cpp
  Onnx/Import.cpp Onnx/ModelFile.cpp
  Paddle/Import.cpp Paddle/ImportMathOps.cpp Paddle/ImportShapeOps.cpp Paddle/ImportWindowOps.cpp
  Paddle/OpDesc.cpp Paddle/OpReader.cpp Paddle/Parameters.cpp)
