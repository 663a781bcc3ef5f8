// Builds paddle ops from input that may be wrong.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_GRAPHBUILDER_H
#define PADDLE_MLIR_DIALECT_PADDLE_GRAPHBUILDER_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Paddle/Base.h"

#include <variant>

namespace mlir::paddle {

/// An attribute, written as `{"axis", 1}`.
struct Setting {
  StringRef name;
  std::variant<Attribute, Type, bool, int64_t, double, StringRef,
               SmallVector<int64_t>>
      value;
};

/// Creates verified ops with inferred types. After a failure, which `getError`
/// explains, every result is null, so a caller checks once at the end.
class GraphBuilder {
public:
  GraphBuilder(OpBuilder &builder, ShapeAnalysis &shapes, Location loc)
      : builder(builder), shapes(shapes), loc(loc) {}

  template <typename OpType>
  Value create(ArrayRef<Value> operands, ArrayRef<Setting> settings = {}) {
    return create(OperationName(OpType::getOperationName(), getContext()),
                  operands, settings);
  }
  Value create(OperationName name, ArrayRef<Value> operands,
               ArrayRef<Setting> settings);
  /// The same for an op with `count` results.
  SmallVector<Value> createAll(OperationName name, ArrayRef<Value> operands,
                               ArrayRef<Setting> settings, unsigned count);
  /// A copy of `op`, with its attributes, on other operands.
  Value rebuild(Operation *op, ArrayRef<Value> operands);
  SmallVector<Value> rebuildAll(Operation *op, ArrayRef<Value> operands);
  /// The decomposition of a composite op, in place of the op. The front ends
  /// build composites so, and patterns thus see one form whatever the source.
  SmallVector<Value> expand(StringRef name, ArrayRef<Value> operands,
                            ArrayRef<Setting> settings = {},
                            unsigned count = 1);
  /// Verifies and types an op that was created by other means.
  LogicalResult adopt(Operation *op);
  /// Builds a region's block, which yields what `body` returns.
  SmallVector<Value> fill(Block &block,
                          function_ref<SmallVector<Value>()> body);

  Value constant(ElementsAttr value);
  Value constant(const HostTensor &value);
  Value full(ArrayRef<int64_t> shape, Type elementType, Number value);
  /// A rank-0 constant with the element type of `like`.
  Value scalar(double value, Value like);
  Value integers(ArrayRef<int64_t> values);

  Value cast(Value x, Type elementType);
  Value reshape(Value x, ArrayRef<int64_t> shape);
  Value transpose(Value x, ArrayRef<int64_t> perm);
  Value slice(Value x, int64_t axis, int64_t start, int64_t end);
  /// The size of an axis, as a vector of one i64.
  Value size(Value x, int64_t axis);
  /// Adds trailing axes so that `x` broadcasts from `axis` on within `rank`.
  Value alignAt(Value x, int64_t axis, int64_t rank);

  /// Records the first error and returns null.
  Value fail(const Twine &message);
  bool hasFailed() const { return !error.empty(); }
  const std::string &getError() const { return error; }
  /// The ops made so far, in order, without those in regions.
  ArrayRef<Operation *> getCreated() const { return created; }
  /// Erases them, and forgets any error.
  void rollBack();

  MLIRContext *getContext() const { return builder.getContext(); }
  Location getLoc() const { return loc; }
  OpBuilder &getBuilder() const { return builder; }
  ShapeAnalysis &getShapes() const { return shapes; }

  Attribute toAttribute(OperationName op, const Setting &setting);

private:
  /// Not yet typed or verified. Null after a failure.
  Operation *createUnchecked(OperationName name, ArrayRef<Value> operands,
                             ArrayRef<Setting> settings, unsigned count);

  OpBuilder &builder;
  ShapeAnalysis &shapes;
  Location loc;
  SmallVector<Operation *> created;
  std::string error;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_GRAPHBUILDER_H
