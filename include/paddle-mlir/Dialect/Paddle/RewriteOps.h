// Replaces paddle ops with others until none is left to replace.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_REWRITEOPS_H
#define PADDLE_MLIR_DIALECT_PADDLE_REWRITEOPS_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

/// Offers `rewrite` each op under `root` in execution order, and then each op
/// that it creates. It returns the op's replacement, or null to keep the op. If
/// it fails its builder, so does this, after a diagnostic.
LogicalResult
rewriteOps(Operation *root,
           function_ref<Value(Operation *, GraphBuilder &)> rewrite);

/// The same with a replacement for each result, or none to keep the op.
LogicalResult rewriteAllResults(
    Operation *root,
    function_ref<SmallVector<Value>(Operation *, GraphBuilder &)> rewrite);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_REWRITEOPS_H
