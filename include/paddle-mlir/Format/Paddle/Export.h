// Writes a model in the paddle dialect as a Paddle program and its weights.

#ifndef PADDLE_MLIR_FORMAT_PADDLE_EXPORT_H
#define PADDLE_MLIR_FORMAT_PADDLE_EXPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

enum class PaddleFormat : uint8_t { ProgramDesc, Pir };

/// Whether `exportPaddle` takes the op as it is. Any other must be decomposed.
bool staysWholeInPaddle(Operation *op);

/// Writes the program to `path`, and the weights beside it as `.pdiparams`.
/// Leaves nothing of use in `module`. Fails after a diagnostic.
LogicalResult exportPaddle(ModuleOp module, StringRef path,
                           PaddleFormat format);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_PADDLE_EXPORT_H
