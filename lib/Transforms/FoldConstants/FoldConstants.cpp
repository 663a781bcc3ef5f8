#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"
#include "paddle-mlir/Transforms/Passes.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

static LogicalResult foldFunction(func::FuncOp function) {
  ShapeAnalysis shapes;
  WalkResult result =
      function.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (std::string error; failed(shapes.add(op, error)))
          return LogicalResult(emitError(op->getLoc(), error));
        shapes.refineType(op);
        if (std::optional<HostTensor> value = evaluate(op, shapes)) {
          OpBuilder builder(op);
          op->getResult(0).replaceAllUsesWith(
              GraphBuilder(builder, shapes, op->getLoc()).constant(*value));
        }
        return success();
      });
  if (result.wasInterrupted())
    return failure();
  for (Block &block : function.getBody())
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      if (isOpTriviallyDead(&op))
        op.erase();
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
