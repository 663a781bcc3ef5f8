paddle_mlir_tablegen(${PROJECT_SOURCE_DIR}/include/paddle-mlir/Conversion/Passes.td
  Conversion/Passes.h.inc -gen-pass-decls -name Conversion)
paddle_mlir_tablegen(OnnxToPaddle/OneToOne.td Conversion/OneToOne.inc -gen-rewriters)
paddle_mlir_component(Conversion
  OnnxToPaddle/MathOps.cpp OnnxToPaddle/OnnxToPaddle.cpp OnnxToPaddle/ShapeOps.cpp OnnxToPaddle/WindowOps.cpp
  PaddleToLinalg/FormulaToArith.cpp PaddleToLinalg/Generator.cpp PaddleToLinalg/PaddleToLinalg.cpp
  PaddleToLinalg/WindowOps.cpp)
