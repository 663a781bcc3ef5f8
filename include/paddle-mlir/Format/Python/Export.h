// Writes a model as the source of a `paddle.nn.Layer`.

#ifndef PADDLE_MLIR_FORMAT_PYTHON_EXPORT_H
#define PADDLE_MLIR_FORMAT_PYTHON_EXPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::paddle {

/// Whether Paddle's Python API has the op as it is. Others must be decomposed.
bool hasPythonSpelling(Operation *op);

/// Rewrites the forms of ops that Paddle lacks, or would compute differently.
/// Fails after a diagnostic.
LogicalResult legalizeForPython(ModuleOp module);

/// Takes paddle ops and calls of layers. The weights go to the `.pdparams` file
/// of the same name.
LogicalResult exportPython(ModuleOp module, StringRef path);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_FORMAT_PYTHON_EXPORT_H
