// The ops that are defined by their decomposition. They stand apart from Ops.h,
// so that adding one compiles only a few files again.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_COMPOSITE_H
#define PADDLE_MLIR_DIALECT_PADDLE_COMPOSITE_H

#include "paddle-mlir/Dialect/Paddle/Expr.h"

#define GET_OP_CLASSES
#include "Dialect/Paddle/Composite.h.inc"

#endif // PADDLE_MLIR_DIALECT_PADDLE_COMPOSITE_H
