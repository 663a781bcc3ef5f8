// Writes files so that a failure or a signal leaves the earlier ones whole.

#ifndef PADDLE_MLIR_FORMAT_OUTPUT_H
#define PADDLE_MLIR_FORMAT_OUTPUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace mlir::paddle {

struct OutputFile {
  /// "-" is standard output. That, a device and a pipe are written directly.
  std::string path;
  std::function<llvm::Error(llvm::raw_ostream &)> write;
};

/// From now on a fatal signal removes the temporary files. This installs LLVM's
/// signal handlers, so it is for a tool's `main`, and not for a host program
/// with handlers of its own.
void removeTemporariesOnSignal();

/// Writes each in turn to a temporary name, and renames them once all are
/// complete. A failure to write reads "'path': reason".
llvm::Error writeFiles(llvm::ArrayRef<OutputFile> files);
llvm::Error writeFile(const llvm::Twine &path,
                      std::function<llvm::Error(llvm::raw_ostream &)> write);
llvm::Error writeFile(const llvm::Twine &path, llvm::StringRef bytes);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_OUTPUT_H
