// The two pipelines, and registration for the tools.

#ifndef PADDLE_MLIR_DRIVER_PIPELINES_H
#define PADDLE_MLIR_DRIVER_PIPELINES_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::paddle {

/// The dialects that a model is written in, and those that it is lowered
/// through.
void registerDialects(DialectRegistry &registry);
/// Our passes and pipelines, and MLIR's general ones such as `cse`.
void registerPassesAndPipelines();

/// Converts to the paddle dialect, folds and, unless told not to, fuses.
/// `forFile` is `--paddle-optimize`: the model does not grow, and ONNX ops that
/// would be spelled out in others stay whole.
void buildOptimizePipeline(OpPassManager &pm, bool fuse = true,
                           bool forFile = false);
/// `--paddle-lower-to-llvm`. Without `tuned`, every op takes the linalg route.
void buildLowerToLLVMPipeline(OpPassManager &pm, bool tuned = true,
                              StringRef cpu = "", bool winograd = true);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DRIVER_PIPELINES_H
