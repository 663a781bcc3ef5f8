#include "paddle-mlir/Format/OwnFiles.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Path.h"

#include <cstdlib>
#include <dlfcn.h>

using namespace mlir;

/// Found as the library is loaded, since the loader may know it by a relative
/// path, and the working folder may change.
static const char *const library = []() noexcept {
  Dl_info self{};
  dladdr(static_cast<const void *>(&library), &self);
  const char *real = realpath(self.dli_fname, nullptr);
  return real ? real : self.dli_fname;
}();

std::string paddle::getOwnFile(llvm::StringRef name) {
  using llvm::sys::path::parent_path;
  return (parent_path(parent_path(library)) + "/libexec/paddle-mlir/" + name)
      .str();
}
