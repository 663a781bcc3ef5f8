#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Transforms/Passes.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

static LogicalResult foldBlock(Block &block, ShapeAnalysis &shapes) {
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
    if (std::optional<HostTensor> value = evaluate(op, shapes)) {
      OpBuilder builder(op);
      op->getResult(0).replaceAllUsesWith(
          GraphBuilder(builder, shapes, op->getLoc()).constant(*value));
    }
    for (Region &region : op->getRegions())
      for (Block &nested : region)
        if (failed(foldBlock(nested, shapes)))
          return failure();
    op = op->getNextNode();
  }
  return success();
}

static LogicalResult foldFunction(func::FuncOp function) {
  ShapeAnalysis shapes;
  for (Block &block : function.getBody())
    if (failed(foldBlock(block, shapes)))
      return failure();
  for (Block &block : function.getBody())
    eraseDeadCode(block);
  updateSignature(function);
  return success();
}

namespace {
struct FoldConstantsPass : paddle::impl::FoldConstantsBase<FoldConstantsPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(foldFunction(function)))
        return signalPassFailure();
  }
};
} // namespace
