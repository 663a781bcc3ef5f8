#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Signal.h.inc"

using namespace mlir;
using namespace mlir::onnx;

#define GET_OP_CLASSES
#include "Dialect/Onnx/Signal.cpp.inc"

void OnnxDialect::addSignalOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Signal.cpp.inc"
      >();
}
