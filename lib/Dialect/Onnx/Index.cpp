#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Index.h.inc"

using namespace mlir;
using namespace mlir::onnx;

#define GET_OP_CLASSES
#include "Dialect/Onnx/Index.cpp.inc"

void OnnxDialect::addIndexOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Index.cpp.inc"
      >();
}
