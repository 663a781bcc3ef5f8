#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

OpFoldResult FullOp::fold(FoldAdaptor) { return getValue(); }
OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

#define GET_OP_CLASSES
#include "Dialect/Paddle/Constant.cpp.inc"

void PaddleDialect::addConstantOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Constant.cpp.inc"
      >();
}
