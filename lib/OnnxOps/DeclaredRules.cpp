#include "paddle-mlir/OnnxOps/DeclaredRules.h"
#include "paddle-mlir/Dialect/Onnx/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
#include "OnnxOps/OneToOne.inc"

struct DeferringRewriter : PatternRewriter, OpBuilder::Listener {
  explicit DeferringRewriter(MLIRContext *context) : PatternRewriter(context) {
    setListener(this);
  }
  void notifyOperationInserted(Operation *op, InsertPoint) override {
    result.created.push_back(op);
  }
  void replaceOp(Operation *, ValueRange values) override {
    result.replacements = values;
  }
  void replaceOp(Operation *, Operation *op) override {
    result.replacements = op->getResults();
  }

  DeclaredRules::Result result;
};
} // namespace

void paddle::addOnnxToPaddleRules(RewritePatternSet &patterns) {
  populateWithGenerated(patterns);
}

static RewritePatternSet collect(MLIRContext *context,
                                 void (*add)(RewritePatternSet &)) {
  RewritePatternSet patterns(context);
  add(patterns);
  return patterns;
}

DeclaredRules::DeclaredRules(MLIRContext *context,
                             void (*add)(RewritePatternSet &))
    : patterns(collect(context, add)), applicator(patterns) {
  applicator.applyDefaultCostModel();
}

std::optional<DeclaredRules::Result> DeclaredRules::apply(Operation *op) {
  DeferringRewriter rewriter(op->getContext());
  if (failed(applicator.matchAndRewrite(op, rewriter)))
    return std::nullopt;
  return std::move(rewriter.result);
}
