// Builds the ONNX nodes that stand for one paddle op.

#ifndef PADDLE_MLIR_LIB_CONVERSION_PADDLETOONNX_WRITER_H
#define PADDLE_MLIR_LIB_CONVERSION_PADDLETOONNX_WRITER_H

#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include <functional>

namespace mlir::paddle::to_onnx {

using Ints = SmallVector<int64_t>;

/// What a writer may do about a node whose types the opset or onnxruntime
/// lacks. Each includes those before it.
enum class Remedy : uint8_t {
  /// Cast to a type that gives the same results.
  ExactCasts,
  /// Cast f64 to f32, or 64-bit integers to f64.
  LossyCasts,
  /// Write a valid node that onnxruntime cannot run.
  NoKernel
};

/// Ops are converted from the last to the first. So an op's operands are still
/// paddle values with known shapes, and any paddle op that `b` adds has its
/// turn next. A node that the opset lacks fails `b`.
class Writer {
public:
  Writer(GraphBuilder &b, int64_t opset, bool isFixed)
      : b(b), opset(opset), isFixed(isFixed) {}

  /// A null input is left out. The result has no rank, and by default the
  /// element type that the schema gives it.
  Value node(StringRef name, ArrayRef<Value> inputs,
             ArrayRef<Setting> settings = {}, Type elementType = {});
  /// The results are null after a failure.
  SmallVector<Value> node(StringRef name, ArrayRef<Value> inputs,
                          ArrayRef<Setting> settings, ArrayRef<Type> results);
  /// Passes `list` as the attribute `listName` where the opset has that, and
  /// else as the next input.
  Value nodeWithList(StringRef name, Value x, StringRef listName,
                     const Ints &list, SmallVector<Setting> settings = {});
  /// Checks a node that was created by other means, and casts around it if its
  /// types call for that. Returns its results in their own types.
  SmallVector<Value> adopt(Operation *node);
  /// Whether onnxruntime runs an op whose input and result have this type.
  bool runs(StringRef name, Type type) const;

  Value cast(Value x, Type elementType);
  /// A short tensor of integers as an i64 vector.
  Value sizes(Value list);
  Value scalar(Value x);
  Expr wrap(Value x) const { return {b, x}; }
  Shape getShape(Value x) const { return b.getShapes().getShape(x); }
  /// Fails unless the opset is `first` or later.
  bool require(int64_t first, const Twine &what);

  GraphBuilder &b;
  int64_t opset;
  /// Whether to work around what the opset lacks, where otherwise a later one
  /// would be tried.
  bool isFixed;
  Remedy remedy = Remedy::ExactCasts;
  /// Says so if a node was given a type that loses precision.
  std::string loss;
};

/// By op. A handler returns the replacement of the op's one result, or fails.
class Handlers
    : public DenseMap<TypeID, std::function<Value(Operation *, Writer &)>> {
public:
  template <typename... OpTypes, typename Handler>
  void add(Handler handler) {
    (try_emplace(TypeID::get<OpTypes>(),
                 [handler](Operation *op, Writer &w) -> Value {
                   return handler(cast<OpTypes>(op), w);
                 }),
     ...);
  }
};

void addIndexHandlers(Handlers &handlers);
void addMathHandlers(Handlers &handlers);
void addNetworkHandlers(Handlers &handlers);
void addQuantizeHandlers(Handlers &handlers);
void addShapeHandlers(Handlers &handlers);
void addWindowHandlers(Handlers &handlers);

/// Any elementwise op, node by node from its formula.
Value writeFormula(Operation *op, Writer &w);
/// A paddle.if or paddle.while whose regions are converted.
SmallVector<Value> writeControlFlow(Operation *op, Writer &w);
/// The 1-D convolution or pool that `op` ends, or null.
Value writeLineWindow(SqueezeOp op, Writer &w);
/// Replaces the slices of `x` that together are one Split.
void writeSplits(Value x, Writer &w);
/// The Gemm that `op` ends, or null.
Value writeBiasedProduct(AddOp op, Writer &w);
/// Whether a fused op must be decomposed first.
bool lacksNode(Operation *op, int64_t opset, ShapeAnalysis &shapes);

std::optional<Ints> getConstants(ArrayRef<Dim> dims);
/// Counted from the front, as old opsets need.
Ints resolveAxes(Value x, ArrayRef<int64_t> axes);

} // namespace mlir::paddle::to_onnx

#endif // PADDLE_MLIR_LIB_CONVERSION_PADDLETOONNX_WRITER_H
