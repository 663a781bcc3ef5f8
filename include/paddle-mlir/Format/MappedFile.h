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

/// An error if the file is what Git LFS leaves in place of a large one.
llvm::Error checkNotPointer(llvm::MemoryBufferRef file);

/// The file without its byte-order mark. An error if that is UTF-16's.
llvm::Expected<llvm::StringRef> getText(llvm::MemoryBufferRef file);

/// `stem` and `extension`, which is in upper case if only that file exists.
std::string addExtension(llvm::StringRef stem, llvm::StringRef extension);

/// Maps the file `name`, which the file `model` supplied. An error if it leads
/// outside the model's folder.
llvm::Expected<MappedFile> mapFileBeside(llvm::StringRef model,
                                         llvm::StringRef name);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_MAPPEDFILE_H
