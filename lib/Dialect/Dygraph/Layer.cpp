#include "paddle-mlir/Dialect/Dygraph/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Layer.h.inc"

using namespace mlir;
using namespace mlir::dygraph;

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Layer.cpp.inc"

void DygraphDialect::addLayerOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Dygraph/Layer.cpp.inc"
      >();
}
