// Constant tensors, however their attribute stores them.

#ifndef PADDLE_MLIR_DIALECT_HOSTTENSOR_H
#define PADDLE_MLIR_DIALECT_HOSTTENSOR_H

#include "paddle-mlir/Dialect/Formula.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

#include <memory>

namespace mlir::paddle {

/// Bytes per element in memory, where a bool takes one.
int64_t getByteWidth(Type elementType);

/// Bytes in all, or nothing for a negative size or on overflow.
std::optional<int64_t> getByteSize(ArrayRef<int64_t> shape, Type elementType);

/// A row-major tensor whose bytes need no alignment.
class HostTensor {
public:
  /// Views a dense or resource attribute. Nothing if it has no data.
  static std::optional<HostTensor> get(Attribute attribute);
  /// Views the result of a constant op, also from inside a `paddle.fused`.
  static std::optional<HostTensor> get(Value value);
  /// Views `bytes`, which `owner` keeps alive.
  HostTensor(RankedTensorType type, ArrayRef<char> bytes,
             std::shared_ptr<const void> owner);
  /// Zeros that can be set. A splat stores one element for all.
  explicit HostTensor(RankedTensorType type, bool splat = false);

  RankedTensorType getType() const { return type; }
  int64_t size() const { return type.getNumElements(); }
  bool isSplat() const { return splat; }
  /// The stored bytes: one element's for a splat.
  ArrayRef<char> getBytes() const { return bytes; }
  const char *getAddress(int64_t index) const {
    return bytes.data() + (splat ? 0 : index * width);
  }

  Number operator[](int64_t index) const;
  double getReal(int64_t index) const;
  SmallVector<int64_t> getIntegers() const;

  void set(int64_t index, Number value);
  void copy(int64_t index, const HostTensor &source, int64_t sourceIndex);
  /// Writes every element to `destination`, splats included.
  void copyTo(char *destination) const;

  /// Small tensors are stored inline, and others as a resource called `name`.
  ElementsAttr toAttribute(StringRef name) const;

private:
  RankedTensorType type;
  int64_t width;
  bool splat = false;
  ArrayRef<char> bytes;
  char *writable = nullptr;
  std::shared_ptr<const void> owner;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_HOSTTENSOR_H
