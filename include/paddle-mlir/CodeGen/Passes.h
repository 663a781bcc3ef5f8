// Passes from the paddle dialect to LLVM.

#ifndef PADDLE_MLIR_CODEGEN_PASSES_H
#define PADDLE_MLIR_CODEGEN_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::paddle {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "CodeGen/Passes.h.inc"

/// Leaves only the paddle ops that code generation has kernels for.
void buildPrimitivesPipeline(OpPassManager &pm, bool tuned);

/// The passes that `--paddle-emit-kernels` runs as one.
void buildKernelStagesPipeline(OpPassManager &pm,
                               const EmitKernelsOptions &options);

/// Lowers the output of `--paddle-emit-kernels` to the llvm dialect.
void buildKernelsToLLVMPipeline(OpPassManager &pm);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CODEGEN_PASSES_H
