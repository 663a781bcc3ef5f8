#include "paddle-mlir/Dialect/Dygraph/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Function.h.inc"

using namespace mlir;
using namespace mlir::dygraph;

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Function.cpp.inc"

void DygraphDialect::addFunctionOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Dygraph/Function.cpp.inc"
      >();
}
