// The quantized ops. They stand apart from Ops.h, as the composites do.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_QUANTIZE_H
#define PADDLE_MLIR_DIALECT_PADDLE_QUANTIZE_H

#include "paddle-mlir/Dialect/Paddle/Expr.h"

#define GET_OP_CLASSES
#include "Dialect/Paddle/Quantize.h.inc"

namespace mlir::paddle {

void addQuantizeOps(Dialect &dialect);

inline bool isByte(Type type) { return type.isInteger(8); }

/// Whether `op` dequantizes a constant tensor. That is not folded while a
/// pattern or a writer may still want the integers.
bool dequantizesWeights(Operation *op);

/// Whether each window of a `paddle.pool2d` holds an element of the image.
bool fillsEveryWindow(Operation *pool);

/// The numbers of `bits` bits in the bytes of the last axis, lowest bits first.
Expr unpackBits(const Expr &bytes, int64_t bits);

/// conv(x - xZero, filter - filterZero) in i32, over 1 to 3 axes. `settings`
/// are as for `buildWindowOp`.
Expr buildIntegerConv(const Expr &x, const Expr &filter, const Expr &xZero,
                      const Expr &filterZero, ArrayRef<Setting> settings);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_QUANTIZE_H
