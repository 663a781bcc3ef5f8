// A model's graph as a picture.

#ifndef PADDLE_MLIR_DRIVER_DRAWING_H
#define PADDLE_MLIR_DRIVER_DRAWING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

namespace mlir::paddle {

/// Writes a `.dot` file, or an `.svg` through Graphviz. Unless it is to be
/// `whole`, a large graph shows each repeated block once, and may be cut short.
llvm::Error drawGraph(func::FuncOp function, StringRef path,
                      bool whole = false);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DRIVER_DRAWING_H
