// Joins object files, with the copy of LLD that is installed with us.

#ifndef PADDLE_MLIR_LIB_CODEGEN_LINK_H
#define PADDLE_MLIR_LIB_CODEGEN_LINK_H

#include "Object.h"

#include "llvm/Support/Error.h"

namespace mlir::paddle {

using Linked = llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>;

/// A library called `name`, of the objects and the runtime, that needs only
/// glibc. It exports each of `functions` as `paddle_mlir_NAME` and as
/// `PREFIX_NAME`. `folder` is for scratch files.
Linked linkLibrary(Objects objects, StringRef name, StringRef prefix,
                   ArrayRef<StringRef> functions, const std::string &folder);
/// One object file.
Linked mergeObjects(Objects objects, const std::string &folder);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_LINK_H
