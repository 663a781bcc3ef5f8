#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

static LogicalResult verifyValues(Operation *op, ValueRange values,
                                  StringRef what) {
  TypeRange found = values.getTypes();
  if (areCompatible(found, op->getResultTypes()))
    return success();
  return op->emitOpError() << what << " (" << found
                           << "), but its results are (" << op->getResultTypes()
                           << ")";
}

static YieldOp findYield(Operation *op, Region &region) {
  auto yield = region.front().empty()
                   ? nullptr
                   : dyn_cast<YieldOp>(region.front().back());
  if (!yield)
    op->emitOpError("has a region that does not end in paddle.yield");
  return yield;
}

LogicalResult IfOp::verifyRegions() {
  for (Region &region : (*this)->getRegions()) {
    if (region.getNumArguments() > 0)
      return emitOpError("has a region with arguments");
    YieldOp yield = findYield(*this, region);
    if (!yield || failed(verifyValues(*this, yield->getOperands(), "yields")))
      return failure();
  }
  return success();
}

LogicalResult WhileOp::verifyRegions() {
  YieldOp yield = findYield(*this, getBodyRegion());
  if (!yield)
    return failure();
  if (!llvm::equal(getBody()->getArgumentTypes(), getResultTypes()))
    return emitOpError("needs a body whose arguments have its results' types");
  auto next = yield.getValues().empty()
                  ? nullptr
                  : cast<ShapedType>(yield.getValues().front().getType());
  if (!next || !next.getElementType().isInteger(1) || !next.hasStaticShape() ||
      next.getNumElements() != 1)
    return emitOpError("must first yield one bool, the next condition");
  return success(
      succeeded(verifyValues(*this, getInits(), "starts with")) &&
      succeeded(verifyValues(*this, yield.getValues().drop_front(), "yields")));
}

LogicalResult FusedOp::verify() {
  if (getOrder()) {
    SmallVector<int64_t> axes = *getOrder();
    llvm::sort(axes);
    if (getNumResults() != 1 ||
        !llvm::equal(axes, llvm::seq(getRank(getResult(0)))))
      return emitOpError("needs an order that lists each axis of its one "
                         "result once");
  }
  if (getOpType() && !isQualifiedName(*getOpType()))
    return emitOpError("needs an op_type of the form 'domain.Name'");
  return verifyAttributeNames(*this);
}

LogicalResult FusedOp::verifyRegions() {
  YieldOp yield = findYield(*this, getBodyRegion());
  if (!yield)
    return failure();
  if (!llvm::all_of(getBody()->getArgumentTypes(),
                    llvm::IsaPred<RankedTensorType>) ||
      !areCompatible(getBody()->getArgumentTypes(), getOperandTypes()))
    return emitOpError("needs a body whose arguments have its operands' types");
  return verifyValues(*this, yield.getValues(), "yields");
}

LogicalResult FusedOp::readProperties(DialectBytecodeReader &reader,
                                      OperationState &state) {
  return readAttributes(reader, state);
}

void FusedOp::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeOptionalAttribute((*this)->getPropertiesAsAttribute());
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Control.cpp.inc"

void PaddleDialect::addControlOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Control.cpp.inc"
      >();
}
