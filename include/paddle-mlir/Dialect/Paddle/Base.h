// The paddle dialect, and what its op families share.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_BASE_H
#define PADDLE_MLIR_DIALECT_PADDLE_BASE_H

#include "paddle-mlir/Dialect/Interfaces.h"

#include "mlir/IR/Dialect.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

#include <cmath>

#include "Dialect/Paddle/Dialect.h.inc"

namespace mlir::paddle {

/// How a window slides along one axis. Tap k of output o reads input
/// o * stride + k * dilation - padBefore.
struct WindowAxis {
  Dim input, output, padBefore, padAfter;
  int64_t kernel = 1, stride = 1, dilation = 1;

  /// Whether every tap provably falls on the input.
  bool staysInside() const;
};
using Window = std::array<WindowAxis, 2>;

/// Same element types, and no static size that differs.
bool areCompatible(TypeRange a, TypeRange b);
Type getBoolType(Value context);
/// For each axis of `x`, whether `axes` lists it. An empty list means all.
SmallVector<bool> markAxes(Value x, ArrayRef<int64_t> axes);
/// A verified axis of `x`, counted from the front.
int64_t resolveAxis(Value x, int64_t axis);
int64_t getRank(Value x);

/// What a scatter with this `reduce` stores where it finds `old`.
Formula combineScattered(StringRef reduce, const Formula &old,
                         const Formula &update);

/// Whether `op` is a softmax or norm of f32 along the last axis alone, with no
/// residual.
bool normalizesRows(Operation *op);

/// Runs `infer` with only the operands' types and nearby constants to go by.
LogicalResult inferTypes(StringRef opName, std::optional<Location> loc,
                         ValueRange operands, SmallVectorImpl<Type> &types,
                         function_ref<LogicalResult(Inference &)> infer);
/// The folder of every op with one result: a constant, or the operand that the
/// op passes on unchanged.
OpFoldResult foldOp(Operation *op);
/// Elementwise ops alone take unranked operands.
LogicalResult checkRanked(OperationName op, ValueRange operands, Inference &in);
/// A null `resultElement` means that of the last operand.
LogicalResult inferElementwise(ValueRange operands, Type resultElement,
                               Inference &in);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_BASE_H
