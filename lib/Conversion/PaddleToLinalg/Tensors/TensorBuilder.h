// Builds linalg and tensor ops whose sizes are symbolic.

#ifndef PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_TENSORS_TENSORBUILDER_H
#define PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_TENSORS_TENSORBUILDER_H

#include "paddle-mlir/Conversion/DimToArith.h"
#include "paddle-mlir/Dialect/Formula.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::paddle {

class Generator;

/// A converted tensor, and what its type does not say.
struct SizedTensor {
  /// Has a static size exactly where `shape` has a constant.
  Value value;
  Shape shape;
  /// As in the source, so it may be unsigned.
  Type elementType;

  int64_t getRank() const { return std::ssize(shape); }
};

/// Element i of an axis is element offset + i * step of another tensor's.
struct StridedRange {
  Shape offsets, sizes, steps;
};

/// The type of a converted tensor.
RankedTensorType getTensorType(ArrayRef<Dim> shape, Type elementType);

class TensorBuilder {
public:
  TensorBuilder(Location loc, ShapeAnalysis &shapes);

  /// The ops that follow stand for `op`, and take its location.
  void setSource(Operation *op);
  /// What a ranked value of the source was converted to.
  SizedTensor lookup(Value source);

  SmallVector<OpFoldResult> getIndices(ArrayRef<Dim> dims);
  Value getScalar(Number value, Type type);
  /// Element `index`, in row-major order, of a tensor of static shape.
  Value getElement(Value tensor, int64_t index);
  /// Emits a formula on scalars, with an assertion for each integer divisor.
  Value compute(const Formula &formula, ValueRange inputs);
  /// Stops the program if `fault` is true. `message` follows the op's name.
  void assertNot(Value fault, const Twine &message);

  /// Changes only how static the sizes are, or the signedness.
  Value castTo(Value tensor, Type type);
  /// `tensor` has the sizes `shape` at run time.
  SizedTensor assume(Value tensor, ArrayRef<Dim> shape, Type elementType);

  SizedTensor empty(ArrayRef<Dim> shape, Type elementType);
  SizedTensor fill(ArrayRef<Dim> shape, Type elementType, Number value);
  SizedTensor reshape(const SizedTensor &x, ArrayRef<Dim> shape);
  SizedTensor transpose(const SizedTensor &x, ArrayRef<int64_t> permutation);
  SizedTensor broadcast(const SizedTensor &x, ArrayRef<Dim> shape);
  SizedTensor pad(const SizedTensor &x, ArrayRef<Dim> before,
                  ArrayRef<Dim> after, double value);
  /// Copies a range whose steps may also be zero or negative.
  SizedTensor gather(const SizedTensor &x, const StridedRange &range);
  /// Applies a formula to `inputs`, which broadcast to `shape`. Its further
  /// inputs are `scalars`.
  SizedTensor map(const Formula &formula, ArrayRef<SizedTensor> inputs,
                  ArrayRef<Dim> shape, ValueRange scalars = {});
  /// Runs a per-element generator on the source op's data operands. The result
  /// has that op's element type.
  SizedTensor generate(ArrayRef<Dim> shape,
                       function_ref<void(Generator &)> body);

  ImplicitLocOpBuilder b;
  ShapeAnalysis &shapes;
  DimEmitter sizes;
  /// From the values of the source to the converted ones.
  IRMapping values;

private:
  Value emitLeaf(const DimAtom &atom);
  SizedTensor resolveBroadcast(const SizedTensor &x, ArrayRef<Dim> shape);
  SizedTensor createGeneric(const SizedTensor &init, ValueRange inputs,
                            SmallVector<AffineMap> maps,
                            function_ref<Value(ValueRange)> body);

  Operation *source = nullptr;
};

// Each converts the ops of some families, if upstream has ops that suit them.

/// Constants, views, concat, pad and set_value.
std::optional<SizedTensor> convertMovementOp(Operation *op, TensorBuilder &t);
/// Elementwise ops, reductions and matmul.
std::optional<SizedTensor> convertMathOp(Operation *op, TensorBuilder &t);
/// Convolutions and pools.
std::optional<SizedTensor> convertWindowOp(Operation *op, TensorBuilder &t);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CONVERSION_PADDLETOLINALG_TENSORS_TENSORBUILDER_H
