// Compiled models as files that need nothing of the compiler.

#ifndef PADDLE_MLIR_CODEGEN_LIBRARY_H
#define PADDLE_MLIR_CODEGEN_LIBRARY_H

#include "paddle-mlir/CodeGen/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

/// Writes a module in the llvm dialect as a `.so` with the runtime in it, or as
/// an `.o` to link with the runtime, and a C header beside it.
llvm::Error writeLibrary(ModuleOp module, const Target &target, StringRef path);

/// One model, lowered for one processor.
struct LibraryVariant {
  ModuleOp module;
  Target target;
};

/// The same with code for several processors of one architecture. When it is
/// loaded, it takes the first that the machine can run.
llvm::Error writeLibrary(ArrayRef<LibraryVariant> variants, StringRef path);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CODEGEN_LIBRARY_H
