// Which ops of a large graph a drawing leaves out.

#ifndef PADDLE_MLIR_LIB_DRIVER_OUTLINE_H
#define PADDLE_MLIR_LIB_DRIVER_OUTLINE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <string>

namespace mlir::paddle {

struct Outline {
  /// Empty for a graph that is small enough to draw whole.
  static Outline get(func::FuncOp function);

  /// Successive ops that one box stands for.
  struct Fold {
    SmallVector<Operation *> ops;
    SmallVector<std::string> lines;
  };
  /// By the first op.
  DenseMap<Operation *, Fold> folds;
  /// The ops of all folds, with those in their regions.
  DenseSet<Operation *> hidden;
  /// The numbers of the repeated blocks that start or end at an op. Blocks
  /// nest, and the innermost is listed first.
  DenseMap<Operation *, SmallVector<int, 1>> opens, closes;
};

/// Weights would outnumber the ops, so they are lines in their users' boxes.
bool isDrawnInline(Operation *op);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_DRIVER_OUTLINE_H
