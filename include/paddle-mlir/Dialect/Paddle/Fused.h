// Builds, sees through and inlines `paddle.fused`.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_FUSED_H
#define PADDLE_MLIR_DIALECT_PADDLE_FUSED_H

#include "paddle-mlir/Dialect/Paddle/Ops.h"

namespace mlir::paddle {

/// A group whose body is a copy of `ops`, which are in execution order, and
/// whose results are the copies of `results`. Whatever else the ops use becomes
/// an operand, in the order of first use.
FusedOp buildFused(OpBuilder &builder, Location loc, ArrayRef<Operation *> ops,
                   ValueRange results);

/// Whether `op` is a `paddle.fused` that defines an op of a user's.
inline bool isDefinedOp(Operation *op) {
  return isa<FusedOp>(op) && cast<FusedOp>(op).getOpTypeAttr();
}

/// The op called `name` whose operands are `inputs`, and whose body is a copy
/// of the ops from those up to `results`. Constants on the way are copied too.
/// Null after failing `b`, if the ops read anything else.
FusedOp buildDefinedOp(GraphBuilder &b, StringRef name, ValueRange inputs,
                       ValueRange results, DictionaryAttr attributes);

/// For an argument of a group's body, the operand that it stands for. Any other
/// value stays.
Value lookOutOfFused(Value value);
/// The same, and for a group's result the value that its body yields, until
/// neither applies.
Value lookThroughFused(Value value);

/// Replaces the group with its body.
void inlineFused(FusedOp group);
void inlineAllFused(Operation *root);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_FUSED_H
