// The table of Runtime/Dtype.h, in terms of MLIR's types.

#ifndef PADDLE_MLIR_FORMAT_DTYPE_H
#define PADDLE_MLIR_FORMAT_DTYPE_H

#include "paddle-mlir/Runtime/Dtype.h"

#include "mlir/IR/Types.h"

#include <string>

namespace mlir::paddle {

/// Null for a type that is not in the table, such as i7.
const runtime::Dtype *findDtype(Type elementType);
/// NumPy's name for an element type, such as "float32", or else MLIR's.
std::string getDtypeName(Type elementType);
/// The element type for NumPy's name, or null.
Type getDtype(MLIRContext *context, StringRef name);
/// The element type for a NumPy kind, such as 'f', and a size, or null.
Type getDtype(MLIRContext *context, char kind, unsigned bytes);

/// The relative difference up to which two ways to compute a value of this type
/// count as equal. It is 0 for integers.
double getTolerance(Type elementType);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_DTYPE_H
