// Every op of the onnx dialect. Code that goes by names needs only Base.h,
// which compiles much faster.

#ifndef PADDLE_MLIR_DIALECT_ONNX_OPS_H
#define PADDLE_MLIR_DIALECT_ONNX_OPS_H

#include "paddle-mlir/Dialect/Onnx/Base.h"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Elementwise.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Index.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Layer.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Math.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Network.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Other.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Shape.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Signal.h.inc"

#endif // PADDLE_MLIR_DIALECT_ONNX_OPS_H
