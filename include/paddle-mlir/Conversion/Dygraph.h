// The patterns between the dygraph and paddle dialects.

#ifndef PADDLE_MLIR_CONVERSION_DYGRAPH_H
#define PADDLE_MLIR_CONVERSION_DYGRAPH_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"
#include "paddle-mlir/Rewrite/PatternSet.h"

namespace mlir::paddle {

class DygraphConverter {
public:
  /// Needs the dialects of `PatternSet::getDependentDialects`.
  explicit DygraphConverter(MLIRContext *context);

  /// The static values that an op other than a constructor or `in_place`
  /// stands for. `op` stays as it is, and any failure is `g`'s.
  SmallVector<Value> build(Operation *op, GraphBuilder &g) const;

private:
  PatternSet patterns;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CONVERSION_DYGRAPH_H
