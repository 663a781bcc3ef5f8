// Carries a runtime::Description from code generation to loading, as an
// attribute of the module.

#ifndef PADDLE_MLIR_LIB_CODEGEN_DESCRIPTION_H
#define PADDLE_MLIR_LIB_CODEGEN_DESCRIPTION_H

#include "paddle-mlir/Runtime/Executable.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

inline constexpr StringLiteral entryName = "paddle_mlir_main";
/// On the module: the packed weights, as one resource.
inline constexpr StringLiteral weightsAttrName = "paddle.weights";

void setDescription(ModuleOp module, const runtime::Description &description);
/// Whether the module has such attributes, well formed.
bool hasDescription(ModuleOp module);
runtime::Description getDescription(ModuleOp module);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_DESCRIPTION_H
