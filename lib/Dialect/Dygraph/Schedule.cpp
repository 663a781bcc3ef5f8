#include "paddle-mlir/Dialect/Dygraph/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Schedule.h.inc"

using namespace mlir;
using namespace mlir::dygraph;

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Schedule.cpp.inc"

void DygraphDialect::addScheduleOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Dygraph/Schedule.cpp.inc"
      >();
}
