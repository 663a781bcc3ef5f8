// The built-in pattern files, compiled to PDL.

#ifndef PADDLE_MLIR_LIB_TRANSFORMS_BUILTINPATTERNS_H
#define PADDLE_MLIR_LIB_TRANSFORMS_BUILTINPATTERNS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::paddle {

struct BuiltinPatterns {
  StringRef flag, summary, pdl;
};

ArrayRef<BuiltinPatterns> getBuiltinPatterns();

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_TRANSFORMS_BUILTINPATTERNS_H
