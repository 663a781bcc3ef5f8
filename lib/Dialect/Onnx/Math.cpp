#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Math.h.inc"

using namespace mlir;
using namespace mlir::onnx;

#define GET_OP_CLASSES
#include "Dialect/Onnx/Math.cpp.inc"

void OnnxDialect::addMathOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Math.cpp.inc"
      >();
}
