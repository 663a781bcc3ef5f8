// Decomposes composite ops into simpler ones.

#ifndef PADDLE_MLIR_TRANSFORMS_DECOMPOSE_H
#define PADDLE_MLIR_TRANSFORMS_DECOMPOSE_H

#include "mlir/IR/Operation.h"

namespace mlir::paddle {

/// Whether `op` is no composite, and does not sum 16-bit floats.
bool isPrimitive(Operation *op);
/// Whether the tuned route has a kernel for this composite op.
bool hasOwnKernel(Operation *op);

/// Inlines every `paddle.fused` under `root`. Then decomposes the ops, and what
/// they turn into, until each is a primitive or one that `keep` accepts.
LogicalResult decomposeOps(Operation *root,
                           function_ref<bool(Operation *)> keep);

/// As `decomposeOps`, but each `paddle.fused` stays, and its body is
/// decomposed.
LogicalResult decomposeInPlace(Operation *root,
                               function_ref<bool(Operation *)> keep);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_TRANSFORMS_DECOMPOSE_H
