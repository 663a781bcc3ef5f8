#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Elementwise.h.inc"

using namespace mlir;
using namespace mlir::onnx;

#define GET_OP_CLASSES
#include "Dialect/Onnx/Elementwise.cpp.inc"

void OnnxDialect::addElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Elementwise.cpp.inc"
      >();
}
