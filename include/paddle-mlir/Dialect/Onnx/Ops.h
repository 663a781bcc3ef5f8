// The onnx dialect and its ops.

#ifndef PADDLE_MLIR_DIALECT_ONNX_OPS_H
#define PADDLE_MLIR_DIALECT_ONNX_OPS_H

#include "paddle-mlir/Dialect/Interfaces.h"

#include "mlir/IR/Dialect.h"

#include "Dialect/Onnx/Dialect.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Onnx/Elementwise.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Graph.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Network.h.inc"
#define GET_OP_CLASSES
#include "Dialect/Onnx/Shape.h.inc"

namespace mlir::onnx {

/// On the module: the version of the default operator set.
inline constexpr StringLiteral opsetAttrName = "onnx.opset";
/// On an op that has no conversion as it is used: why not.
inline constexpr StringLiteral unconvertedAttrName = "onnx.unconverted";

/// The opset that governs `op`. A module that states none has the newest.
int64_t getOpset(Operation *op);
/// The element type for a TensorProto.DataType, or null if we have none.
Type getElementType(MLIRContext *context, int64_t dataType);

} // namespace mlir::onnx

#endif // PADDLE_MLIR_DIALECT_ONNX_OPS_H
