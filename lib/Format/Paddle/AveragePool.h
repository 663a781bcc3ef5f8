// Where Paddle's average pooling differs from the dialect's.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_AVERAGEPOOL_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_AVERAGEPOOL_H

#include "paddle-mlir/Dialect/Paddle/Expr.h"

namespace mlir::paddle {

/// In an average that counts padding, Paddle takes the padding after an axis to
/// be as wide as that before it. This is what to multiply `result`, that of the
/// dialect's op `pool`, with to get Paddle's: a literal 1 for most pools.
Expr getPaddleAverageFactor(Operation *pool, const Expr &result);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_AVERAGEPOOL_H
