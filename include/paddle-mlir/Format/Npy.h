// NumPy's .npy files.

#ifndef PADDLE_MLIR_FORMAT_NPY_H
#define PADDLE_MLIR_FORMAT_NPY_H

#include "paddle-mlir/Dialect/HostTensor.h"

#include "llvm/Support/Error.h"

namespace mlir::paddle {

llvm::Expected<HostTensor> readNpy(MLIRContext *context, StringRef path);
llvm::Error writeNpy(const HostTensor &tensor, StringRef path);

/// NumPy's name for an element type, such as "float32".
std::string getDtypeName(Type elementType);
/// The element type for a NumPy kind ('f', 'i', 'u' or 'b') and size, or null.
Type getDtype(MLIRContext *context, char kind, unsigned bytes);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_NPY_H
