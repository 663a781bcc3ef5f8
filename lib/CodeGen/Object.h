// Turns a module in the llvm dialect into machine code.

#ifndef PADDLE_MLIR_LIB_CODEGEN_OBJECT_H
#define PADDLE_MLIR_LIB_CODEGEN_OBJECT_H

#include "paddle-mlir/CodeGen/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::paddle {

using Objects = SmallVector<std::unique_ptr<llvm::MemoryBuffer>>;

/// Takes the functions out of `module`, and compiles them side by side unless
/// they are to be `inOne` object. `assembly` joins the first, and `suffix` the
/// name of each function. Empty after a diagnostic.
Objects compileObjects(ModuleOp module, const Target &target,
                       bool inOne = false, StringRef assembly = "",
                       StringRef suffix = "");

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_OBJECT_H
