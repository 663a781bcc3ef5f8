// A shared library that is loaded from bytes.

#ifndef PADDLE_MLIR_LIB_DRIVER_SHAREDOBJECT_H
#define PADDLE_MLIR_LIB_DRIVER_SHAREDOBJECT_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::paddle {

/// Runs from a copy in memory. Were the file itself loaded, rewriting it would
/// change the running code, and loading its path again would give the old one.
class SharedObject {
public:
  static llvm::Expected<std::unique_ptr<SharedObject>> load(StringRef bytes);
  ~SharedObject();

  /// Null if there is no such symbol.
  void *find(const char *name) const;
  StringRef getBytes() const { return copy->getBuffer(); }

private:
  std::unique_ptr<llvm::MemoryBuffer> copy;
  void *handle = nullptr;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_DRIVER_SHAREDOBJECT_H
