// Where a tensor is while kernels are generated.

#ifndef PADDLE_MLIR_LIB_CODEGEN_TENSORREF_H
#define PADDLE_MLIR_LIB_CODEGEN_TENSORREF_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Layout.h"

#include <functional>

namespace mlir::paddle {

/// Memory that is set aside when it is first used.
struct Buffer {
  Shape sizes;
  Type elementType;
  /// Set for a constant that a kernel can read as it is, or repack.
  std::optional<HostTensor> constant = {};
  /// Set for weights: writes them over zeros.
  std::function<void(char *)> fill = {};
  Value address = {};

  Dim getBytes() const {
    return Dim::product(sizes) * getByteWidth(elementType);
  }
};

struct TensorRef {
  Buffer *buffer;
  Type elementType;
  Layout layout;

  TensorRef with(Layout other) const {
    return {buffer, elementType, std::move(other)};
  }
  /// Whether each element can be read now, at compile time.
  bool isConstant() const {
    return buffer->constant && layout.offset.isConstant() &&
           llvm::all_of(llvm::concat<const Dim>(layout.sizes, layout.strides),
                        [](Dim dim) { return dim.isConstant(); });
  }
};

/// Whether a tensor can be passed on as a bare address.
inline bool startsBuffer(const Layout &layout) {
  return layout.offset == 0 && layout.isRowMajor();
}

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_TENSORREF_H
