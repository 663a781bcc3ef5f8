#include "paddle-mlir/Dialect/Dygraph/Base.h"

using namespace mlir;
using namespace mlir::dygraph;

void OperatorOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getRandom())
    for (OpResult result : getResults())
      effects.emplace_back(MemoryEffects::Allocate::get(), result);
}

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Call.cpp.inc"

void DygraphDialect::addCallOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Dygraph/Call.cpp.inc"
      >();
}
