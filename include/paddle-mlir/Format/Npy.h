// NumPy's .npy files.

#ifndef PADDLE_MLIR_FORMAT_NPY_H
#define PADDLE_MLIR_FORMAT_NPY_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Format/Dtype.h"

#include "llvm/Support/Error.h"

namespace mlir::paddle {

/// A bfloat16 is stored as NumPy itself stores one: as two raw bytes.
llvm::Expected<HostTensor> readNpy(MLIRContext *context, StringRef path);
llvm::Error writeNpy(const HostTensor &tensor, StringRef path);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_NPY_H
