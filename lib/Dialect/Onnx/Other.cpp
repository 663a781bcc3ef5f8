#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Other.h.inc"

using namespace mlir;
using namespace mlir::onnx;

#define GET_OP_CLASSES
#include "Dialect/Onnx/Other.cpp.inc"

void OnnxDialect::addOtherOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Other.cpp.inc"
      >();
}
