// Passes that rewrite the paddle dialect.

#ifndef PADDLE_MLIR_TRANSFORMS_PASSES_H
#define PADDLE_MLIR_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::paddle {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Transforms/Passes.h.inc"

/// Registers a pass for each file of built-in patterns, such as `--fuse-gelu`.
void registerPatternPasses();
/// One pass with all built-in patterns, so that each can enable the others.
std::unique_ptr<Pass> createFuseAll();
/// The pass of one file of built-in patterns, such as "fuse-quantized".
std::unique_ptr<Pass> createPatternPass(StringRef flag);

class PatternSet;
/// Adds the patterns of `--fuse-all`.
LogicalResult addFusions(PatternSet &patterns, MLIRContext *context);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TRANSFORMS_PASSES_H
