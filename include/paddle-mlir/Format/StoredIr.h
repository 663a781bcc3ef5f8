// Reads .mlir and .mlirbc files, and writes the latter.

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
OwningOpRef<ModuleOp> importStoredIr(MLIRContext *context,
                                     std::unique_ptr<llvm::MemoryBuffer> file);

/// Writes ordinary MLIR bytecode, with a checksum that the functions above
/// test.
LogicalResult writeStoredIr(Operation *root, raw_ostream &stream);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_STOREDIR_H
