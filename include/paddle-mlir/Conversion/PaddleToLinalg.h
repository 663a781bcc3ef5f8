// The plain lowering of primitive ops, to linalg on strided memrefs. It serves
// what has no tuned kernel, and is the reference for what has.

#ifndef PADDLE_MLIR_CONVERSION_PADDLETOLINALG_H
#define PADDLE_MLIR_CONVERSION_PADDLETOLINALG_H

#include "paddle-mlir/Dialect/Formula.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"

#include "mlir/IR/Builders.h"

namespace mlir::paddle {

/// Where an op is lowered to.
struct LinalgSite {
  ImplicitLocOpBuilder &builder;
  /// Memrefs of the data operands and the result.
  ValueRange inputs;
  Value output;
  /// The result's axes, from the outermost loop to the innermost.
  ArrayRef<int64_t> order;
  /// A size as an i64.
  function_ref<Value(Dim)> getSize;
  /// Takes the condition under which the op's input is invalid.
  function_ref<void(Value)> reportFault;

  // The rest is for the tuned route.
  /// Shares out the lines of the result along an axis among threads. It gives
  /// the body the indices of a line's first element. Only for an op that
  /// `hasIndependentLines`.
  function_ref<void(int64_t, function_ref<void(ValueRange)>)> shareLines =
      nullptr;
  /// For a scatter: whether the result already holds its first operand.
  bool isPrefilled = false;
  /// Sees the indices of each element before a scatter overwrites it.
  function_ref<void(ValueRange)> beforeUpdate = nullptr;
  /// For an argsort: how many leading positions are read, if not all.
  std::optional<Dim> wanted = {};
};

bool hasIndependentLines(Operation *op);

/// The inputs have the output's shape, and input i is the formula's i + 1.
void lowerFormulaToLinalg(const Formula &formula, const LinalgSite &site);

/// Lowers any primitive op that is neither elementwise nor a plain copy.
void lowerToLinalg(Operation *op, ShapeAnalysis &shapes,
                   const LinalgSite &site);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CONVERSION_PADDLETOLINALG_H
