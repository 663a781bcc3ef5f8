#include "SharedObject.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Object/ObjectFile.h"

#include <atomic>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::paddle;

/// A path to an open file that no earlier call has given. `dlopen` returns the
/// library that it already has under a name, and descriptors are reused. So the
/// path encodes a serial number in binary, with "./" and "/" as the digits.
/// Neither changes which file it names.
static std::string makeUniquePath(int descriptor) {
  static std::atomic<uint64_t> serial = 0;
  std::string path = "/proc/self/fd/";
  for (uint64_t bits = ++serial; bits != 0; bits /= 2)
    path += bits % 2 == 1 ? "./" : "/";
  return path + std::to_string(descriptor);
}

static llvm::Error refuseCopy(std::error_code code) {
  return llvm::createStringError("cannot copy the library into memory: " +
                                 code.message());
}

llvm::Expected<std::unique_ptr<SharedObject>>
SharedObject::load(StringRef bytes) {
  int file = memfd_create("paddle-mlir-model", MFD_CLOEXEC);
  if (file < 0)
    return refuseCopy(llvm::errnoAsErrorCode());
  llvm::scope_exit closeFile([&] { close(file); });
  llvm::raw_fd_ostream stream(file, /*shouldClose=*/false, /*unbuffered=*/true);
  stream << bytes;
  if (std::error_code code = stream.error()) {
    stream.clear_error();
    return refuseCopy(code);
  }
  auto copy = llvm::MemoryBuffer::getOpenFile(file, "", bytes.size(),
                                              /*RequiresNullTerminator=*/false);
  if (!copy)
    return refuseCopy(copy.getError());
  // The loader would fault on the pages that a truncated file lacks.
  if (llvm::errorToBool(
          llvm::object::ObjectFile::createELFObjectFile(**copy).takeError()))
    return llvm::createStringError(
        "the file is truncated, or is not a library");

  auto object = std::make_unique<SharedObject>();
  object->copy = std::move(*copy);
  object->handle = dlopen(makeUniquePath(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!object->handle)
    return llvm::createStringError(StringRef(dlerror()).split(": ").second);
  return object;
}

SharedObject::~SharedObject() {
  if (handle)
    dlclose(handle);
}

void *SharedObject::find(const char *name) const { return dlsym(handle, name); }
