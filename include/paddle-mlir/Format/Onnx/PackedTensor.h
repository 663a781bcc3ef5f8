// ONNX's tensors of 2-bit and 4-bit integers. No element type stands for them,
// so each is an `onnx.node` "Constant" that holds the file's bytes.

#ifndef PADDLE_MLIR_FORMAT_ONNX_PACKEDTENSOR_H
#define PADDLE_MLIR_FORMAT_ONNX_PACKEDTENSOR_H

#include "paddle-mlir/Dialect/HostTensor.h"

#include "mlir/IR/Value.h"

namespace mlir::paddle {

struct PackedTensor {
  /// Nothing unless `value` is such a constant, with all its bytes.
  static std::optional<PackedTensor> get(Value value);
  /// With a byte for each number.
  HostTensor unpack() const;

  /// The numbers in row-major order, from each byte's lowest bit on.
  HostTensor bytes;
  SmallVector<int64_t> shape;
  int64_t bits;
  bool isSigned;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_ONNX_PACKEDTENSOR_H
