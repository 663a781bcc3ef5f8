#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Network.h.inc"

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
