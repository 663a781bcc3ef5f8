// The stages of code generation, in their order. Each leaves IR that prints and
// parses. Passes.td says what they do, and docs/architecture.md shows it.

#ifndef PADDLE_MLIR_LIB_CODEGEN_STAGES_STAGES_H
#define PADDLE_MLIR_LIB_CODEGEN_STAGES_STAGES_H

#include "../Group.h"

namespace mlir::paddle {

class GraphBuilder;

/// A faster way to say a search, a gather or a thin product, or null.
Value reformulateSearch(Operation *op, GraphBuilder &b);

/// Unlike the others, needs `context.shapes` to be empty.
LogicalResult formKernels(const StageContext &context);
LogicalResult selectKernels(const StageContext &context);
LogicalResult assignLayouts(const StageContext &context);
/// Replaces all else in the model's module.
LogicalResult generateKernels(const StageContext &context);
void planMemory(ModuleOp module);
LogicalResult convertRtToLLVM(ModuleOp module);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_STAGES_STAGES_H
