#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Transforms/Passes.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// Whether the result takes more bytes than folding frees. An operand counts by
/// this op's share of its uses.
static bool wouldGrow(Operation *op) {
  auto type = isa<ShapeOpInterface>(op)
                  ? cast<ShapedType>(op->getResult(0).getType())
                  : nullptr;
  if (!type || !type.hasStaticShape() || type.getNumElements() <= freeElements)
    return false;
  int64_t freed = 0;
  bool isSplat = true;
  for (Value operand : getDataOperands(op)) {
    std::optional<HostTensor> constant = HostTensor::get(operand);
    if (!constant)
      return false;
    isSplat &= constant->isSplat();
    freed += std::ssize(constant->getBytes()) / operand.getNumUses();
  }
  return !isSplat &&
         type.getNumElements() * getByteWidth(type.getElementType()) > freed;
}

static LogicalResult foldBlock(Block &block, ShapeAnalysis &shapes,
                               bool mayGrow) {
  for (Operation *op = block.empty() ? nullptr : &block.front(); op;) {
    // Before its regions are looked at: one that is never run may be invalid.
    if (Operation *previous = op->getPrevNode();
        resolveConstantCondition(op, shapes)) {
      op = previous ? previous->getNextNode() : &block.front();
      continue;
    }
    if (std::string error; failed(shapes.add(op, error)))
      return emitError(op->getLoc(), error);
    shapes.refineType(op);
    if (isa<AssignOp>(op) && HostTensor::get(op->getOperand(0))) {
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));

      shapes.forget(op);
      std::exchange(op, op->getNextNode())->erase();
      continue;
    }
    if (std::optional<HostTensor> value =
            mayGrow || !wouldGrow(op) ? evaluate(op, shapes) : std::nullopt) {
      OpBuilder builder(op);
      op->getResult(0).replaceAllUsesWith(
          GraphBuilder(builder, shapes, op->getLoc()).constant(*value));
    }
    for (Region &region : op->getRegions())
      for (Block &nested : region)
        if (failed(foldBlock(nested, shapes, mayGrow)))
          return failure();
    op = op->getNextNode();
  }
  return success();
}

static LogicalResult foldFunction(func::FuncOp function, bool mayGrow) {
  ShapeAnalysis shapes;
  for (Block &block : function.getBody())
    if (failed(foldBlock(block, shapes, mayGrow)))
      return failure();
  for (Block &block : function.getBody())
    eraseDeadCode(block);
  updateSignature(function);
  return success();
}

namespace {
struct FoldConstantsPass : paddle::impl::FoldConstantsBase<FoldConstantsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(foldFunction(function, mayGrow)))
        return signalPassFailure();
  }
};
} // namespace
