#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Shape.h.inc"

using namespace mlir;
using namespace mlir::onnx;

#define GET_OP_CLASSES
#include "Dialect/Onnx/Shape.cpp.inc"

void OnnxDialect::addShapeOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Shape.cpp.inc"
      >();
}
