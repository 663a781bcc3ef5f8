// The dygraph dialect and its calls. Constructors are known by their interface.

#ifndef PADDLE_MLIR_DIALECT_DYGRAPH_BASE_H
#define PADDLE_MLIR_DIALECT_DYGRAPH_BASE_H

#include "paddle-mlir/Dialect/Interfaces.h"

#include "Dialect/Dygraph/Dialect.h.inc"
#include "Dialect/Dygraph/Interfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/Dygraph/Types.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Dygraph/Call.h.inc"

namespace mlir::dygraph {

/// Whether `op` is the call of a tensor function.
bool isFunction(Operation *op);

/// The inputs of a call, or of `to_tensor` or `to_variable`, in the order of
/// the parameters that Python declares. One that is not passed is null. On
/// failure `error` says why.
FailureOr<SmallVector<Value>> bindArguments(Operation *op, std::string &error);

/// An argument that holds one value for every axis, as a single value. Any
/// other stays as it is.
Attribute collapseArgument(Operation *constructor, NamedAttribute argument);

} // namespace mlir::dygraph

#endif // PADDLE_MLIR_DIALECT_DYGRAPH_BASE_H
