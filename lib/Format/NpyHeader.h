// The header of a .npy file, which is a dict in Python's syntax.

#ifndef PADDLE_MLIR_LIB_FORMAT_NPYHEADER_H
#define PADDLE_MLIR_LIB_FORMAT_NPYHEADER_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::paddle {

struct NpyHeader {
  /// Such as "<f4". Empty for a structured type.
  StringRef descr;
  bool isFortranOrder = false;
  SmallVector<int64_t> shape;

  /// Nothing unless `text` is a dict of exactly these three.
  static std::optional<NpyHeader> parse(StringRef text);
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_NPYHEADER_H
