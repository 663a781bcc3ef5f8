// What stands between a model and code generation.

#ifndef PADDLE_MLIR_CODEGEN_SUPPORT_H
#define PADDLE_MLIR_CODEGEN_SUPPORT_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <string>

namespace mlir::paddle {

/// The one obstacle that is no fault of the program.
inline constexpr StringLiteral missingWeightsReason =
    "the weights file is missing";

struct Obstacle {
  std::string reason;
  /// Of the first op that it applies to.
  Location loc;
  int64_t count;
};

/// Everything that cannot be compiled in a converted model, by reason.
SmallVector<Obstacle> findObstacles(func::FuncOp function);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_CODEGEN_SUPPORT_H
