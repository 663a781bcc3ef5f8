// Rewrites a model into the forms that Paddle's CPU kernels compute correctly.
// Paddle's files and written Python run on the same kernels, so all of those
// writers begin here.

#ifndef PADDLE_MLIR_FORMAT_PADDLE_LEGALIZE_H
#define PADDLE_MLIR_FORMAT_PADDLE_LEGALIZE_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

/// The same result from other ops, or null if Paddle takes `op` as it is. The
/// new ops may need this in turn. Fails `b` if there is no way.
Value legalizeForPaddle(Operation *op, GraphBuilder &b);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_PADDLE_LEGALIZE_H
