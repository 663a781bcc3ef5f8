// `--explain-misses`

#ifndef PADDLE_MLIR_LIB_REWRITE_EXPLAIN_H
#define PADDLE_MLIR_LIB_REWRITE_EXPLAIN_H

#include "Pattern.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"

namespace mlir::paddle {

/// Emits a remark for each op in `body` that a pattern nearly matches, nearest
/// first.
void explainMisses(ArrayRef<const LoadedPattern *> patterns, Region &body,
                   ShapeAnalysis &shapes);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_EXPLAIN_H
