#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/Transforms/Passes.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

static LogicalResult foldBlock(Block &block, ShapeAnalysis &shapes,
                               const FoldConstantsOptions &options) {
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
    bool stays = options.mayGrow
                     ? options.keepNarrowWeights && widensWeights(op)
                     : wouldGrow(op);
    stays |=
        (!options.mayGrow || options.keepQuantized) && dequantizesWeights(op);
    // The body of a defined op is written as a function of its operands.
    stays |= isDefinedOp(op->getParentOp());
    if (std::optional<HostTensor> value =
            stays ? std::nullopt : evaluate(op, shapes)) {
      OpBuilder builder(op);
      op->getResult(0).replaceAllUsesWith(
          GraphBuilder(builder, shapes, op->getLoc()).constant(*value));
    }
    for (Region &region : op->getRegions())
      for (Block &nested : region)
        if (failed(foldBlock(nested, shapes, options)))
          return failure();
    op = op->getNextNode();
  }
  return success();
}

static LogicalResult foldFunction(func::FuncOp function,
                                  const FoldConstantsOptions &options) {
  ShapeAnalysis shapes;
  for (Block &block : function.getBody())
    if (failed(foldBlock(block, shapes, options)))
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
      if (failed(foldFunction(function,
                              {mayGrow, keepNarrowWeights, keepQuantized})))
        return signalPassFailure();
  }
};
} // namespace
