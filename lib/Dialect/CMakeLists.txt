paddle_mlir_component(Dialect
  Dim.cpp Formula.cpp HostTensor.cpp Inference.cpp Interfaces.cpp Layout.cpp Model.cpp ShapeAnalysis.cpp
  Onnx/Dialect.cpp Onnx/Elementwise.cpp Onnx/Graph.cpp Onnx/Network.cpp Onnx/Shape.cpp
  Paddle/Binary.cpp Paddle/Constant.cpp Paddle/Dialect.cpp Paddle/Fold.cpp Paddle/GraphBuilder.cpp
  Paddle/Network.cpp Paddle/Reduce.cpp Paddle/Shape.cpp Paddle/Unary.cpp Paddle/Window.cpp)
