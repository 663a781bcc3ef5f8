// Spells composite ops in simpler ones.

#ifndef PADDLE_MLIR_TRANSFORMS_DECOMPOSE_H
#define PADDLE_MLIR_TRANSFORMS_DECOMPOSE_H

#include "mlir/IR/Operation.h"

namespace mlir::paddle {

/// Decomposes the ops under `root`, and what they turn into, until each is a
/// primitive or one that `keep` accepts.
LogicalResult decomposeOps(Operation *root,
                           function_ref<bool(Operation *)> keep);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TRANSFORMS_DECOMPOSE_H
