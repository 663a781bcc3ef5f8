// What the adapters and definitions of quantized nodes share.

#ifndef PADDLE_MLIR_LIB_ONNXOPS_QUANTIZED_H
#define PADDLE_MLIR_LIB_ONNXOPS_QUANTIZED_H

#include "Node.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

namespace mlir::paddle::from_onnx {

/// A scale or zero point of one element, at rank 0. Any other stays as it is.
Expr asScalar(const Expr &parameter);
/// The zero point at this input, or else a 0 of `type`.
Expr getZero(Node &n, unsigned input, Type type);
/// `x` in integers of the type of `zero`. The scale may be a number.
Expr quantize(const Expr &x, const Expr &scale, const Expr &zero);
/// The sums of an integer product, times `factor`.
Expr rescale(const Expr &sums, const Expr &factor);
/// The zero points are as MatMulInteger's, or null.
Expr multiplyIntegers(Node &n, const Expr &x, const Expr &y, const Expr &xZero,
                      const Expr &yZero);
/// The product of floats with integer weights, through a dynamic quantization.
Expr multiplyDynamically(Node &n, const Expr &x, const Expr &weights,
                         const Expr &scale, const Expr &zero);

Expr convertQuantize(Node &n);
Expr convertDequantize(Node &n);
/// `x` takes the place of the first input.
Expr buildQLinearConv(Node &n, const Expr &x);

} // namespace mlir::paddle::from_onnx

#endif // PADDLE_MLIR_LIB_ONNXOPS_QUANTIZED_H
