// What the engine's folding of a replacement's constants would cost.

#ifndef PADDLE_MLIR_LIB_REWRITE_FOLDING_H
#define PADDLE_MLIR_LIB_REWRITE_FOLDING_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

/// Fails `builder` if its ops compute an f16 constant that f16 cannot hold.
///
/// `(x * w) * k` and `x * (w * k)` are equal on paper. But f16 ends at 65504
/// and loses digits below 6e-5, so `w * k` may overflow or vanish where neither
/// step of the original did.
void checkHalfRange(GraphBuilder &builder);

/// Fails `builder` if its ops make a new weight out of one that another branch
/// or loop also uses, so that the model would hold both.
void checkWeightsStayShared(GraphBuilder &builder);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_FOLDING_H
