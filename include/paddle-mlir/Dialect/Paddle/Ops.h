// Every op of the paddle dialect.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_OPS_H
#define PADDLE_MLIR_DIALECT_PADDLE_OPS_H

#include "paddle-mlir/Dialect/Paddle/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Paddle/Binary.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Paddle/Constant.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Paddle/Control.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Paddle/Index.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Paddle/Network.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Paddle/Reduce.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Paddle/Shape.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Paddle/Unary.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Paddle/Window.h.inc"

#endif // PADDLE_MLIR_DIALECT_PADDLE_OPS_H
