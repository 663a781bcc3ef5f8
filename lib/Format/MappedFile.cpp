#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Dialect/MappedPages.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;

llvm::Expected<MappedFile> paddle::mapFile(const Twine &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    return llvm::createStringError("cannot read '" + path +
                                   "': " + buffer.getError().message());
  return trackPages(std::move(*buffer));
}

llvm::Expected<std::string> paddle::resolveInFolder(StringRef folder,
                                                    StringRef name) {
  namespace path = llvm::sys::path;
  if (name.empty() || path::is_absolute(name) || name.contains('\0') ||
      llvm::is_contained(llvm::make_range(path::begin(name), path::end(name)),
                         ".."))
    return llvm::createStringError("'" + name +
                                   "' is not a file inside the model's folder");
  SmallString<128> result(folder);
  path::append(result, name);
  return result.str().str();
}
