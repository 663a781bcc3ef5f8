// `OnlyIfCheaper`

#ifndef PADDLE_MLIR_LIB_REWRITE_COST_H
#define PADDLE_MLIR_LIB_REWRITE_COST_H

#include "Rewriter.h"

namespace mlir::paddle {

/// Fails `builder` unless the model is estimated to run faster with the
/// replacement.
void checkCheaper(const Replacement &replacement, GraphBuilder &builder);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_COST_H
