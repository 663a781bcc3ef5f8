#include "paddle-mlir/Format/OwnFiles.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace mlir;

/// Found as the library is loaded, since the loader may know it by a relative
/// path, and the working folder may change.
static const std::string prefix = []() noexcept {
  Dl_info self{};
  dladdr(&prefix, &self);
  llvm::SmallString<128> path;
  std::ignore = llvm::sys::fs::real_path(self.dli_fname, path);
  llvm::sys::path::remove_filename(path);
  llvm::sys::path::remove_filename(path);
  return path.str().str();
}();

std::string paddle::getOwnFile(llvm::StringRef name) {
  return (prefix + "/libexec/paddle-mlir/" + name).str();
}
