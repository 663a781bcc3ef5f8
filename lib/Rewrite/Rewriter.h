// Runs the rewrite half of a pattern.

#ifndef PADDLE_MLIR_LIB_REWRITE_REWRITER_H
#define PADDLE_MLIR_LIB_REWRITE_REWRITER_H

#include "Pattern.h"

namespace mlir::paddle {

/// A rewrite whose ops are built, but not yet used.
struct Replacement {
  SmallVector<Value> before, after;
  /// Ops that use a value of `before` and precede the new ops, in order.
  SmallVector<Operation *> displaced = {};
};

/// Builds the values that are to replace matched ones, and leaves those alone.
Replacement buildValues(const LoadedPattern &pattern, const Bindings &bindings,
                        Operation *root, TypedGraph &graph,
                        GraphBuilder &builder);
/// As `buildValues`, for a builder that is placed after `findLastMatched`.
/// Fails it unless the new values provably have the old ones' types, and can
/// take their place without a cycle.
Replacement buildReplacement(const LoadedPattern &pattern,
                             const Bindings &bindings, Operation *root,
                             TypedGraph &graph, GraphBuilder &builder);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_REWRITER_H
