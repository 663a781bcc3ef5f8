#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

#define GET_OP_CLASSES
#include "Dialect/Paddle/Binary.cpp.inc"

void PaddleDialect::addBinaryOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Binary.cpp.inc"
      >();
}
