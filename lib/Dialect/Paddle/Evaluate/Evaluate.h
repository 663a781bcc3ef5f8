// The families of ops that `evaluateOn` computes on the host. Each gives what
// the plain loops of compiled code give, which sum floats in f64.

#ifndef PADDLE_MLIR_LIB_DIALECT_PADDLE_EVALUATE_EVALUATE_H
#define PADDLE_MLIR_LIB_DIALECT_PADDLE_EVALUATE_EVALUATE_H

#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

namespace mlir::paddle {

/// Whether the result has one value throughout because the operands do.
bool givesSplat(Operation *op, ArrayRef<HostTensor> operands);

/// A product, convolution or pool. Nothing for any other op.
std::optional<HostTensor> evaluateWindowOrProduct(Operation *op,
                                                  ArrayRef<HostTensor> operands,
                                                  ShapeAnalysis &shapes);
/// An op that finds, orders or follows indices, or a pad. Nothing for any
/// other.
std::optional<HostTensor> evaluateIndexOp(Operation *op,
                                          ArrayRef<HostTensor> operands);

using Position = SmallVector<int64_t, 6>;

/// Visits the positions in a tensor of these sizes, in row-major order.
void forEachPosition(ArrayRef<int64_t> sizes,
                     function_ref<void(const Position &)> visit);

inline ArrayRef<int64_t> getSizes(const HostTensor &tensor) {
  return tensor.getType().getShape();
}

/// The row-major offset of a position.
inline int64_t locate(const HostTensor &tensor, ArrayRef<int64_t> position) {
  int64_t offset = 0;
  for (auto [size, index] : llvm::zip_equal(getSizes(tensor), position))
    offset = offset * size + index;
  return offset;
}

inline HostTensor allocateResult(Operation *op) {
  return HostTensor(cast<RankedTensorType>(op->getResult(0).getType()));
}

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_DIALECT_PADDLE_EVALUATE_EVALUATE_H
