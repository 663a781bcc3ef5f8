// Lets upstream passes ask a `paddle` op for the sizes of its results.

#ifndef PADDLE_MLIR_CONVERSION_REIFYSHAPES_H
#define PADDLE_MLIR_CONVERSION_REIFYSHAPES_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::paddle {

/// Gives `ReifyRankedShapedTypeOpInterface` to every op that infers its shape.
void registerShapeReification(DialectRegistry &registry);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CONVERSION_REIFYSHAPES_H
