// Emits a formula as arith and math ops.

#ifndef PADDLE_MLIR_CONVERSION_FORMULATOARITH_H
#define PADDLE_MLIR_CONVERSION_FORMULATOARITH_H

#include "paddle-mlir/Dialect/Formula.h"

#include "mlir/IR/Builders.h"

namespace mlir::paddle {

struct FormulaOptions {
  /// Lanes per value, or 0 for scalars.
  int64_t lanes = 0;
  /// May emit a function of one argument in its own way, or return null.
  function_ref<Value(Formula::Kind, Value)> emitFunction = nullptr;
  /// Takes the condition under which an integer is divided by zero.
  function_ref<void(Value)> reportFault = nullptr;
  /// For code that another compiler takes on: values have `getPortableType`,
  /// and no op is of the llvm dialect.
  bool portable = false;
  /// As `emitFunction`, for a power.
  function_ref<Value(Value, Value)> emitPower = nullptr;
};

/// Arith has no unsigned types. A bf16 is held as its bits, because LLVM would
/// call routines for it that Debian's libgcc lacks.
Type getSignlessType(Type elementType);
/// As `getSignlessType`, but a bf16 stays one.
Type getPortableType(Type elementType);

Value emitFormula(ImplicitLocOpBuilder &b, const Formula &formula,
                  ValueRange inputs, const FormulaOptions &options = {});

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CONVERSION_FORMULATOARITH_H
