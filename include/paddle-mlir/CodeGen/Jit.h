// Turns a module in the llvm dialect into code in this process.

#ifndef PADDLE_MLIR_CODEGEN_JIT_H
#define PADDLE_MLIR_CODEGEN_JIT_H

#include "paddle-mlir/CodeGen/Target.h"
#include "paddle-mlir/Runtime/Executable.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

/// Takes the functions and weights out of `module`. The result does not depend
/// on the module or its context. Null after a diagnostic.
std::shared_ptr<const runtime::Executable>
loadIntoProcess(ModuleOp module, const Target &target, int threads);

/// Links again what `serialize` gave for such an executable. Refuses the bytes
/// of another release, or for instructions that this processor lacks.
llvm::Expected<std::shared_ptr<const runtime::Executable>>
loadIntoProcess(StringRef serialized, int threads);

/// The same without a copy of the weights. They end `serialized`, and must be
/// aligned as by `allocateAligned`. `owner` keeps them alive. `amend` may
/// reword the description.
llvm::Expected<std::shared_ptr<const runtime::Executable>>
loadInPlace(StringRef serialized, std::shared_ptr<const void> owner,
            int threads, function_ref<void(runtime::Description &)> amend);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CODEGEN_JIT_H
