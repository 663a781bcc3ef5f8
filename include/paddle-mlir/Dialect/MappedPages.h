// Keeps weights that were read once from counting as the process's memory.

#ifndef PADDLE_MLIR_DIALECT_MAPPEDPAGES_H
#define PADDLE_MLIR_DIALECT_MAPPEDPAGES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>

namespace mlir::paddle {

/// Shares a file's contents, and lets `releasePages` know of them meanwhile.
std::shared_ptr<const llvm::MemoryBuffer>
trackPages(std::unique_ptr<llvm::MemoryBuffer> file);

/// If `bytes` map a tracked file, gives their pages back to the system. They
/// can still be read, which maps them again.
void releasePages(llvm::ArrayRef<char> bytes);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_MAPPEDPAGES_H
