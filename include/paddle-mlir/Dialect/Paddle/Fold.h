// Evaluation of paddle ops on constants.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_FOLD_H
#define PADDLE_MLIR_DIALECT_PADDLE_FOLD_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"

namespace mlir::paddle {

/// A result may always have this many elements, however small its operands.
inline constexpr int64_t freeElements = 1024;

/// The operands whose elements an op reads, as opposed to those that only
/// describe sizes.
OperandRange getDataOperands(Operation *op);

/// For an op that only moves elements, calls `visit(operand, index)` with the
/// source of each result element in turn. Fails unless all of them are known.
LogicalResult traceElements(Operation *op, ShapeAnalysis &shapes,
                            function_ref<void(unsigned, int64_t)> visit);

/// The result of `op`, if it follows from static sizes or constant operands.
/// One that merely repeats elements may have `room` more of them than the
/// operands.
std::optional<HostTensor> evaluate(Operation *op, ShapeAnalysis &shapes,
                                   int64_t room = freeElements);

/// What `op`, whose sizes are all static, gives for these data operands.
/// Nothing where it fails, as on an index out of range, or runs a loop.
std::optional<HostTensor>
evaluateOn(Operation *op, ArrayRef<HostTensor> operands, ShapeAnalysis &shapes);

/// The most elements that a constant is computed to have.
inline constexpr int64_t maxFoldedElements = int64_t{1} << 27;

/// Whether the result takes more bytes than folding `op` would free.
bool wouldGrow(Operation *op);

/// Whether `op` casts a constant of 16-bit floats to f32, and is only used as
/// the weights of products and convolutions, whose kernels can do that cast.
bool widensWeights(Operation *op);

/// Like `evaluate`, through any short chain of ops.
std::optional<HostTensor> evaluateChain(Value value, ShapeAnalysis &shapes);

/// Gives `result`, whose op has no `infer`, the type and all else that is known
/// of `value`, which stands for it in a trial conversion.
void describeAs(Value result, Value value, ShapeAnalysis &shapes);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_FOLD_H
