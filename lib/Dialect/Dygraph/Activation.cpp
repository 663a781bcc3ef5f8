#include "paddle-mlir/Dialect/Dygraph/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Activation.h.inc"

using namespace mlir;
using namespace mlir::dygraph;

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Activation.cpp.inc"

void DygraphDialect::addActivationOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Dygraph/Activation.cpp.inc"
      >();
}
