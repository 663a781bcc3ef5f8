#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Layer.h.inc"

using namespace mlir;
using namespace mlir::onnx;

#define GET_OP_CLASSES
#include "Dialect/Onnx/Layer.cpp.inc"

void OnnxDialect::addLayerOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Layer.cpp.inc"
      >();
}
