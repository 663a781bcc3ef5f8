// The Python expression of each paddle op.

#ifndef PADDLE_MLIR_LIB_FORMAT_PYTHON_EXPRESSIONS_H
#define PADDLE_MLIR_LIB_FORMAT_PYTHON_EXPRESSIONS_H

#include "mlir/IR/Operation.h"

namespace mlir::paddle::python {

/// Empty if the op has none. `tensor` spells an operand.
std::string spellOp(Operation *op, function_ref<std::string(Value)> tensor);

/// The definitions of the helper functions that `code` calls.
std::string defineHelpers(StringRef code);

} // namespace mlir::paddle::python

#endif // PADDLE_MLIR_LIB_FORMAT_PYTHON_EXPRESSIONS_H
