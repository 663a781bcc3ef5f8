// `--explain-misses`

#ifndef PADDLE_MLIR_LIB_REWRITE_EXPLAIN_H
#define PADDLE_MLIR_LIB_REWRITE_EXPLAIN_H

#include "Pattern.h"
#include "paddle-mlir/Rewrite/Report.h"

namespace mlir::paddle {

/// Adds a miss to `report` for each op of `function` that a pattern nearly
/// matches, and the closest place of a user's pattern that has no other news.
void explainMisses(ArrayRef<const LoadedPattern *> patterns,
                   Operation *function, TypedGraph &graph,
                   PatternReport &report);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_EXPLAIN_H
