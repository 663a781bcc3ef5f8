// Runs a model that `paddle-mlir compile` wrote.

#ifndef PADDLE_MLIR_DRIVER_LIBRARY_H
#define PADDLE_MLIR_DRIVER_LIBRARY_H

#include "paddle-mlir/Runtime/Executable.h"

#include "llvm/Support/Error.h"

namespace mlir::paddle {

/// Whether the name is that of a compiled library.
bool isLibrary(llvm::StringRef path);

/// Goes through the C interface alone, so it takes a library of any release.
/// Loading runs the library's code. The result has its own copy of the file.
llvm::Expected<std::shared_ptr<const runtime::Executable>>
loadLibrary(llvm::StringRef path, int threads);

/// Loads the joined pieces of `Executable::serialize`, which are code.
llvm::Expected<std::shared_ptr<const runtime::Executable>>
loadExecutable(llvm::StringRef serialized, int threads);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DRIVER_LIBRARY_H
