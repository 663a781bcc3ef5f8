// Where the ops of a replacement go, and what has to make room for them.
//
// They go after the last matched op, where all matched values are at hand. With
// several roots, an earlier one may have users above that place:
//
//   q = matmul(x, wq)    <- replaced
//   r = relu(q)          <- displaced: it moves below the new ops
//   k = matmul(x, wk)    <- replaced, and the last matched op
//
// If a new op needed `r`, there would be a cycle, and the rewrite is refused.

#ifndef PADDLE_MLIR_LIB_REWRITE_PLACEMENT_H
#define PADDLE_MLIR_LIB_REWRITE_PLACEMENT_H

#include "Rewriter.h"

namespace mlir::paddle {

Operation *findLastMatched(const LoadedPattern &pattern,
                           const Bindings &bindings, Operation *root);

/// Fills `replacement.displaced`, or fails `builder`, whose ops follow `last`.
void findDisplaced(Replacement &replacement, Operation *last,
                   GraphBuilder &builder);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_PLACEMENT_H
