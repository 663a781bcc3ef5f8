// A list of tensors whose length and shapes only run time knows: Paddle's
// tensor array, and ONNX's sequence.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_TENSORARRAY_H
#define PADDLE_MLIR_DIALECT_PADDLE_TENSORARRAY_H

#include "paddle-mlir/Dialect/Paddle/Expr.h"

namespace mlir::paddle {

/// The items have one rank and element type. A position is of rank 0, and not
/// negative.
struct TensorArray {
  /// `items` must not be empty.
  static TensorArray of(ArrayRef<Expr> items);
  static TensorArray getEmpty(GraphBuilder &b, int64_t rank, Type elementType);

  Expr size() const { return table.size(0); }
  Expr read(const Expr &position) const;
  /// The items before `end`, and those from `start` on.
  TensorArray takeFront(const Expr &end) const;
  TensorArray dropFront(const Expr &start) const;
  TensorArray operator+(const TensorArray &more) const;
  /// The items along an axis that they have, or if `stacks` along a new one.
  Expr joinItems(int64_t axis, bool stacks) const;

  /// The elements of all items, as a vector.
  Expr data;
  /// For each item, its element count and then its sizes.
  Expr table;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_TENSORARRAY_H
