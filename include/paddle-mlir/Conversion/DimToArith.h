// Computes symbolic sizes at run time, with i64 ops of the arith dialect.

#ifndef PADDLE_MLIR_CONVERSION_DIMTOARITH_H
#define PADDLE_MLIR_CONVERSION_DIMTOARITH_H

#include "paddle-mlir/Dialect/Dim.h"

#include "mlir/IR/Builders.h"

#include <functional>

namespace mlir::paddle {

/// Emits each distinct size once, at the builder's insertion point.
class DimEmitter {
public:
  /// `emitLeaf` gives the i64 of an atom that is read from a tensor: one of its
  /// sizes (`DimAtom::Size`) or elements (`DimAtom::Element`).
  DimEmitter(ImplicitLocOpBuilder &builder,
             std::function<Value(const DimAtom &)> emitLeaf)
      : builder(builder), emitLeaf(std::move(emitLeaf)) {}

  Value emit(Dim dim);
  /// Says where an atom's value is, so that `emitLeaf` is not asked.
  void bind(const DimAtom *atom, Value value) { atoms[atom] = value; }
  /// Runs `body` and forgets what it emitted, which ops outside its region
  /// could not use.
  void inRegion(function_ref<void()> body);

private:
  Value emit(const DimAtom &atom);

  ImplicitLocOpBuilder &builder;
  std::function<Value(const DimAtom &)> emitLeaf;
  DenseMap<std::pair<const void *, int64_t>, Value> sizes;
  DenseMap<const DimAtom *, Value> atoms;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CONVERSION_DIMTOARITH_H
