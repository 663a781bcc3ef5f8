#include "paddle-mlir/Dialect/Onnx/Ops.h"

using namespace mlir;
using namespace mlir::onnx;

#define GET_OP_CLASSES
#include "Dialect/Onnx/Network.cpp.inc"

void OnnxDialect::addNetworkOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Network.cpp.inc"
      >();
}
