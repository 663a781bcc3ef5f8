#include "paddle-mlir/Dialect/Onnx/Base.h"

using namespace mlir;
using namespace mlir::onnx;

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

#define GET_OP_CLASSES
#include "Dialect/Onnx/Graph.cpp.inc"

void OnnxDialect::addGraphOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Onnx/Graph.cpp.inc"
      >();
}
