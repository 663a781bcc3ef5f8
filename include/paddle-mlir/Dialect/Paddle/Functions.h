// The ops that need no code to be read or written, since Paddle has them as
// they are.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_FUNCTIONS_H
#define PADDLE_MLIR_DIALECT_PADDLE_FUNCTIONS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::paddle {

/// An op whose TableGen entry sets `slots`.
struct PaddleFunction {
  /// The same in the dialect, in both file formats and in Python.
  StringRef name;
  /// The slots of a ProgramDesc.
  SmallVector<StringRef> operands;
  StringRef result;
  bool isComposite = false;
  /// Of a composite. Each has a default.
  ArrayRef<StringRef> attributes = {};
};

ArrayRef<PaddleFunction> getPaddleFunctions();

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_FUNCTIONS_H
