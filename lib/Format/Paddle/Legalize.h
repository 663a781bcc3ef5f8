// The families of `legalizeForPaddle`.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_LEGALIZE_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_LEGALIZE_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

// Each gives null for an op that is legal, or of another family.
Value legalizeMathOp(Operation *op, GraphBuilder &b);
Value legalizeIndexOp(Operation *op, GraphBuilder &b);
Value legalizeWindowOp(Operation *op, GraphBuilder &b);

/// A result of PIR's `if` loses its shape if it is empty. So the branches add
/// an element to each axis that may well be empty, and that is cut off again.
LogicalResult padEmptyBranchResults(Operation *root);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_LEGALIZE_H
