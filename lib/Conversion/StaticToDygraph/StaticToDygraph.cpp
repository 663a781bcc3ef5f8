#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_STATICTODYGRAPH
#include "Conversion/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// The summary and then the PDL.
constexpr StringLiteral patternFile[] = {
#include "Patterns/Constructors.inc"
};

namespace {
struct StaticToDygraphPass
    : paddle::impl::StaticToDygraphBase<StaticToDygraphPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    PatternSet::getDependentDialects(registry);
  }

  void runOnOperation() override {
    PatternSet patterns;
    ShapeAnalysis shapes;
    if (failed(patterns.addPdl(&getContext(), patternFile[1], true)) ||
        failed(shapes.addAll(getOperation())))
      return signalPassFailure();
    getOperation().walk([&](ShapeOpInterface op) {
      OpBuilder builder(op);
      GraphBuilder g(builder, shapes, op.getLoc());
      std::optional<SmallVector<Value>> call = patterns.build(op, g);
      if (!call || g.hasFailed())
        return g.rollBack();
      op->replaceAllUsesWith(*call);
      shapes.forget(op);
      op.erase();
    });
  }
};
} // namespace
