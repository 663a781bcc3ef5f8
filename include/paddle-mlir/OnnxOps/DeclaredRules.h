// Runs DRR rules on one op, so that the caller can check the outcome before the
// op is replaced.

#ifndef PADDLE_MLIR_ONNXOPS_DECLAREDRULES_H
#define PADDLE_MLIR_ONNXOPS_DECLAREDRULES_H

#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace mlir::paddle {

void addOnnxToPaddleRules(RewritePatternSet &patterns);

class DeclaredRules {
public:
  DeclaredRules(MLIRContext *context, void (*add)(RewritePatternSet &));

  struct Result {
    SmallVector<Operation *> created;
    SmallVector<Value> replacements;
  };
  /// Builds the replacement before `op`, which stays.
  std::optional<Result> apply(Operation *op);

private:
  FrozenRewritePatternSet patterns;
  PatternApplicator applicator;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_ONNXOPS_DECLAREDRULES_H
