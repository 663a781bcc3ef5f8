// Reads .mlir and .mlirbc files.

#ifndef PADDLE_MLIR_FORMAT_STOREDIR_H
#define PADDLE_MLIR_FORMAT_STOREDIR_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::paddle {

/// The file, or standard input for "-", in a form that MLIR can safely parse.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
openStoredIr(StringRef path);

/// Null after a diagnostic.
OwningOpRef<ModuleOp> importStoredIr(MLIRContext *context, StringRef path);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_STOREDIR_H
