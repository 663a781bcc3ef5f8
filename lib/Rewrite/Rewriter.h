// Runs the rewrite half of a pattern.

#ifndef PADDLE_MLIR_LIB_REWRITE_REWRITER_H
#define PADDLE_MLIR_LIB_REWRITE_REWRITER_H

#include "Pattern.h"
#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

/// Builds the values that are to replace the results of `root`, and leaves
/// `root` alone.
SmallVector<Value> buildValues(const LoadedPattern &pattern, Bindings bindings,
                               Operation *root, GraphBuilder &builder);
/// As `buildValues`, but fails `builder` unless the values provably have the
/// types of the root's results.
SmallVector<Value> buildReplacement(const LoadedPattern &pattern,
                                    Bindings bindings, Operation *root,
                                    GraphBuilder &builder);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_REWRITER_H
