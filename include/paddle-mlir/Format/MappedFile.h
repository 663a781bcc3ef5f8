// A model file in memory, which its weights keep alive.

#ifndef PADDLE_MLIR_FORMAT_MAPPEDFILE_H
#define PADDLE_MLIR_FORMAT_MAPPEDFILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <string>

namespace mlir::paddle {

using MappedFile = std::shared_ptr<const llvm::MemoryBuffer>;

llvm::Expected<MappedFile> mapFile(const llvm::Twine &path);

/// The path of `name`, which a model file supplied, inside `folder`. An error
/// if it would lead outside.
llvm::Expected<std::string> resolveInFolder(llvm::StringRef folder,
                                            llvm::StringRef name);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_MAPPEDFILE_H
