// Symbolic shapes of tensors, and symbolic elements of the small integer
// tensors that describe shapes.

#ifndef PADDLE_MLIR_DIALECT_SHAPEANALYSIS_H
#define PADDLE_MLIR_DIALECT_SHAPEANALYSIS_H

#include "paddle-mlir/Dialect/Dim.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringMap.h"

#include <string>

namespace mlir::paddle {

/// A condition on sizes that only run time can decide.
struct ShapeCheck {
  /// Zero when the condition holds.
  Dim violation;
  /// Says what is wrong, with {0} and {1} standing for `found` and `expected`.
  std::string message;
  Dim found, expected;
};

class Inference;

/// Ops are added in execution order, an op with a body before the ops in it. A
/// value that was not added has the shape of its type, with an unknown for each
/// dynamic size.
class ShapeAnalysis {
public:
  /// Infers the results' shapes. On failure `error` says why.
  LogicalResult add(Operation *op, std::string &error);
  /// Adds the ops under `root`, and reports the first that fails.
  LogicalResult addAll(Operation *root);
  /// Gives the result of an added op the most static type that is known.
  void refineType(Operation *op);
  /// Must be called before an op is erased.
  void forget(Operation *op);
  void forget(Region &region);

  /// For a result that no `infer` covers.
  void assume(Value value, Shape shape) { shapes[value] = std::move(shape); }
  void assumeElements(Value value, Shape known) {
    elements[value] = std::move(known);
  }
  /// For a result that is known to be a small constant, though its op cannot be
  /// evaluated.
  void assumeConstant(Value value, Attribute constant) {
    constants[value] = constant;
  }
  /// What `assumeConstant` was told, or null.
  Attribute getAssumedConstant(Value value) const {
    return constants.lookup(value);
  }

  /// `value` must be ranked.
  Shape getShape(Value value);
  /// Whether `value` is a small static tensor of i1, i32 or i64.
  static bool hasElements(Value value);
  Shape getElements(Value value);
  ArrayRef<ShapeCheck> getChecks(Operation *op) const;

  /// Whether the element types and shapes are provably the same.
  bool haveSameType(Value a, Value b);

private:
  std::optional<Shape> deriveElements(Operation *op);
  void addControlFlow(Operation *op, Inference &in);
  void enterLoop(Operation *op);
  void leaveBranches(Operation *op);
  void passOn(ValueRange from, ValueRange to, Inference &in);

  DimContext dims;
  DenseMap<Value, Shape> shapes, elements;
  DenseMap<Value, Attribute> constants;
  DenseMap<Operation *, SmallVector<ShapeCheck, 0>> checks;
  DenseMap<std::pair<Block *, Attribute>, Dim> namedSizes;
  unsigned depth = 0;
};

/// What an op's `infer` function reads from and reports to. A requirement that
/// cannot hold fails the inference; an undecided one becomes a ShapeCheck.
class Inference {
public:
  explicit Inference(ShapeAnalysis &analysis) : analysis(analysis) {}

  Shape getShape(Value value) { return analysis.getShape(value); }
  /// The elements of an operand that lists sizes, called `what` in messages.
  FailureOr<Shape> getElements(Value value, StringRef what);
  /// Makes a negative axis count from the end.
  FailureOr<int64_t> getAxis(int64_t axis, size_t rank);
  /// For each of `rank` axes, whether `axes` lists it.
  FailureOr<SmallVector<bool>> getAxes(ArrayRef<int64_t> axes, size_t rank);

  /// Returns the better known of the two.
  Dim requireEqual(Dim found, Dim expected, const Twine &message);
  void requireAtLeast(Dim found, Dim expected, const Twine &message);
  void require(ShapeCheck check);
  Shape broadcast(ArrayRef<Dim> a, ArrayRef<Dim> b);
  /// Requires that `from` broadcasts to `to` without changing it.
  void requireBroadcast(ArrayRef<Dim> from, ArrayRef<Dim> to, StringRef what);

  LogicalResult fail(const Twine &message);
  LogicalResult setResult(ArrayRef<Dim> sizes, Type type);
  /// The result has the element type of `like`.
  LogicalResult setResult(ArrayRef<Dim> sizes, Value like);
  LogicalResult setUnrankedResult(Type type);
  /// For an op with several results, each in turn.
  void addResult(ArrayRef<Dim> sizes, Type type);

  /// Of the first result.
  TensorType getResultType() const;
  SmallVector<Type> getResultTypes() const;
  ShapeAnalysis &getAnalysis() const { return analysis; }
  const std::string &getError() const { return error; }

private:
  friend class ShapeAnalysis;
  ShapeAnalysis &analysis;
  struct Result {
    /// Nothing if the rank is unknown.
    std::optional<Shape> shape;
    Type elementType;
  };
  SmallVector<Result, 1> results;
  SmallVector<ShapeCheck, 0> checks;
  std::string error;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_SHAPEANALYSIS_H
