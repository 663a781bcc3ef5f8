#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Dialect/MappedPages.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;
namespace fs = llvm::sys::fs;

llvm::Expected<MappedFile> paddle::mapFile(const Twine &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    return llvm::createStringError("cannot read '" + path +
                                   "': " + buffer.getError().message());
  if (llvm::Error error = checkNotPointer(**buffer))
    return error;
  return trackPages(std::move(*buffer));
}

llvm::Error paddle::checkNotPointer(llvm::MemoryBufferRef file) {
  if (!file.getBuffer().starts_with("version https://git-lfs."))
    return llvm::Error::success();
  return llvm::createStringError(
      "'" + file.getBufferIdentifier() +
      "' is a Git LFS pointer, not the file itself: run 'git lfs pull'");
}

llvm::Expected<StringRef> paddle::getText(llvm::MemoryBufferRef file) {
  StringRef text = file.getBuffer();
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}))
    return llvm::createStringError("'" + file.getBufferIdentifier() +
                                   "' is UTF-16 text: save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

std::string paddle::addExtension(StringRef stem, StringRef extension) {
  std::string lower = (stem + extension).str(),
              upper = stem.str() + extension.upper();
  return !fs::exists(lower) && fs::exists(upper) ? upper : lower;
}

/// With links followed, and with a separator at the end. Empty on failure.
static SmallString<128> getRealFolder(const Twine &path, bool ofFile) {
  SmallString<128> real;
  if (fs::real_path(path, real))
    return {};
  if (ofFile)
    llvm::sys::path::remove_filename(real);
  if (!real.ends_with("/"))
    real += '/';
  return real;
}

llvm::Expected<MappedFile> paddle::mapFileBeside(StringRef model,
                                                 StringRef name) {
  namespace path = llvm::sys::path;
  StringRef folder = path::parent_path(model);
  SmallString<128> file(folder);
  path::append(file, name);
  if (name.empty() || path::is_absolute(name) || name.contains('\0') ||
      llvm::is_contained(llvm::make_range(path::begin(name), path::end(name)),
                         "..") ||
      (fs::exists(file) && !fs::is_regular_file(file)))
    return llvm::createStringError("'" + name +
                                   "' is not a file inside the model's folder");
  // A download cache links the model and its data into one other folder.
  SmallString<128> real = getRealFolder(file, /*ofFile=*/true);
  auto isIn = [&](StringRef root) {
    return !root.empty() && real.starts_with(root);
  };
  if (!real.empty() &&
      !isIn(getRealFolder(folder.empty() ? "." : folder, /*ofFile=*/false)) &&
      !isIn(getRealFolder(model, /*ofFile=*/true)))
    return llvm::createStringError("'" + name +
                                   "' is a link to outside the model's folder");
  return mapFile(file);
}
