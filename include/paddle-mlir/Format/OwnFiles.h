// The programs and files that are installed with this library.

#ifndef PADDLE_MLIR_FORMAT_OWNFILES_H
#define PADDLE_MLIR_FORMAT_OWNFILES_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir::paddle {

/// The path of `name` in `libexec/paddle-mlir`, which a build folder has too.
std::string getOwnFile(llvm::StringRef name);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_OWNFILES_H
