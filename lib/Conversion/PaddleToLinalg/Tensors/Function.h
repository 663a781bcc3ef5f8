// Converts one function of primitive paddle ops to upstream ops on tensors.

#ifndef PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_TENSORS_FUNCTION_H
#define PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_TENSORS_FUNCTION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::paddle {

/// A tensor of unsigned integers becomes signless, and any other type stays.
Type convertToSignless(Type type);

/// Replaces the body, whose arguments and returned values become signless. All
/// regions must have one block, and paddle ops only ranked tensors.
LogicalResult convertFunctionBody(func::FuncOp function);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_TENSORS_FUNCTION_H
