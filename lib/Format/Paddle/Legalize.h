// The families of `legalizeForPaddle`.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_LEGALIZE_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_LEGALIZE_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

// Each gives null for an op that is legal, or of another family.
Value legalizeMathOp(Operation *op, GraphBuilder &b);
Value legalizeIndexOp(Operation *op, GraphBuilder &b);
Value legalizeWindowOp(Operation *op, GraphBuilder &b);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_LEGALIZE_H
