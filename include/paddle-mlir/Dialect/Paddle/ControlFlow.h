// Builds and simplifies branches, loops and the lists that grow in them.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_CONTROLFLOW_H
#define PADDLE_MLIR_DIALECT_PADDLE_CONTROLFLOW_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

// While a callback runs, `g` and its OpBuilder insert into the region. A
// condition is any bool tensor of one element. After a failure, which `g`
// holds, the results are null and may be too few.

SmallVector<Value> buildIf(GraphBuilder &g, Value condition,
                           function_ref<SmallVector<Value>()> then,
                           function_ref<SmallVector<Value>()> otherwise);

/// `body` takes the loop's values, and returns the next condition and then the
/// next values. It is called afresh whenever a size turns out to change.
SmallVector<Value>
buildWhile(GraphBuilder &g, Value condition, ArrayRef<Value> inits,
           function_ref<SmallVector<Value>(ValueRange)> body);

/// A list of tensors is one tensor with a leading axis. This one has no items;
/// a dynamic size of `item` is decided by the first that is appended.
Value buildEmptyList(GraphBuilder &g, RankedTensorType item);
/// `list` with `item` after its last. All items must have one shape.
Value appendSlice(GraphBuilder &g, Value list, Value item);

/// The static sizes that both have. Null for different ranks or element types.
RankedTensorType joinTypes(Type a, Type b);

/// The values that a region yields for its op's results.
OperandRange getYielded(Region &region);

/// Replaces an `if` on a constant with the branch that it takes, and a `while`
/// that never starts with its values. Returns whether `op` was erased.
bool resolveConstantCondition(Operation *op, ShapeAnalysis &shapes);

/// Erases unused ops, and the results of branches and loops that nothing needs.
void eraseDeadCode(Block &block);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_CONTROLFLOW_H
