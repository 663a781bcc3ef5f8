#include "paddle-mlir/Dialect/Dygraph/Base.h"

using namespace mlir;
using namespace mlir::dygraph;

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Call.cpp.inc"

void DygraphDialect::addCallOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Dygraph/Call.cpp.inc"
      >();
}
