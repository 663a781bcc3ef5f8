// The element types for which Paddle has CPU kernels.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_KERNELS_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_KERNELS_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

/// `op` between casts to a wider type and back, if Paddle lacks its kernel for
/// the type that it has. Else null.
Value castToKernelType(Operation *op, GraphBuilder &b);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_KERNELS_H
