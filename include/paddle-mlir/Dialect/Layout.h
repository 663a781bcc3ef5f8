// Where a tensor's elements lie in memory.

#ifndef PADDLE_MLIR_DIALECT_LAYOUT_H
#define PADDLE_MLIR_DIALECT_LAYOUT_H

#include "paddle-mlir/Dialect/Dim.h"

namespace mlir::paddle {

/// Element (i, j, ...) is at offset + i * strides[0] + j * strides[1] + ....
/// Transposes, slices, broadcasts and channels-last images are all layouts.
struct Layout {
  Shape sizes;
  Shape strides;
  Dim offset;

  /// No gaps, with `order` listing the axes from the outermost to the
  /// innermost. The default is row-major.
  static Layout dense(ArrayRef<Dim> sizes, ArrayRef<int64_t> order = {});

  int64_t getRank() const { return static_cast<int64_t>(sizes.size()); }
  Dim getCount() const { return Dim::product(sizes); }
  bool isRowMajor() const;
  /// Whether neighbours along `axis` are neighbours in memory.
  bool isContiguous(int64_t axis) const {
    return sizes[axis] == 1 || strides[axis] == 1;
  }
  /// The axes from the outermost to the innermost.
  SmallVector<int64_t> getOrder() const;

  /// The listed axes, in that order. The others are fixed at index 0.
  Layout pick(ArrayRef<int64_t> axes) const;
  Layout slice(int64_t axis, Dim start, Dim size, int64_t step = 1) const;
  /// Adds an axis along which the same elements repeat.
  Layout insertAxis(int64_t axis, Dim size = 1) const;
  /// Makes `axis` two, the first of size `outer`.
  Layout split(int64_t axis, int64_t outer) const;
  Layout broadcastTo(ArrayRef<Dim> shape) const;
  /// Nothing if the strides cannot express it.
  std::optional<Layout> reshape(ArrayRef<Dim> shape) const;

  /// The offset of each element, in row-major order. Needs a constant layout.
  void forEachOffset(function_ref<void(int64_t)> visit) const;
};

/// Merges the neighbouring axes that one loop can walk in all of `layouts`,
/// and drops axes of size 1. The last `keep` axes stay as they are. The others
/// have equal sizes in all layouts, and at least one of them remains.
void collapseAxes(MutableArrayRef<Layout> layouts, int64_t keep = 0);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_LAYOUT_H
