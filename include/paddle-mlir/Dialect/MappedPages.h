// The files that weights are mapped from.

#ifndef PADDLE_MLIR_DIALECT_MAPPEDPAGES_H
#define PADDLE_MLIR_DIALECT_MAPPEDPAGES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <string>

namespace mlir::paddle {

/// Shares a file's contents, and lets the functions below know of them
/// meanwhile.
std::shared_ptr<const llvm::MemoryBuffer>
trackPages(std::unique_ptr<llvm::MemoryBuffer> file);

/// If `bytes` map a tracked file, gives their pages back to the system. They
/// can still be read, which maps them again.
void releasePages(llvm::ArrayRef<char> bytes);

/// The path of a tracked file that one of `ranges` maps and that has been
/// written to since, or "". A file that was replaced or removed stays mapped as
/// it was, and so does not count.
std::string findChangedFile(llvm::ArrayRef<llvm::ArrayRef<char>> ranges);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_MAPPEDPAGES_H
