// What an adapter sees of an ONNX node. Adapters are the conversions that
// depend on opsets, ranks or constant inputs, which DRR cannot say.

#ifndef PADDLE_MLIR_LIB_ONNXOPS_NODE_H
#define PADDLE_MLIR_LIB_ONNXOPS_NODE_H

#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include <functional>

namespace mlir::paddle::from_onnx {

/// Part of the reason why a node is refused, where the node itself is invalid.
inline constexpr StringLiteral wrongRank = " cannot have rank ";

using Ints = SmallVector<int64_t>;

class Node {
public:
  /// Converts a copy of a subgraph at the builder's place, and returns its
  /// outputs.
  using Inliner = function_ref<SmallVector<Value>(Region &, ValueRange)>;

  Node(Operation *op, GraphBuilder &b, int64_t opset, Inliner inlineGraph)
      : op(op), b(b), opset(opset), inlineGraph(inlineGraph) {}

  bool has(unsigned input) const;
  /// Null if the input is left out.
  Expr operator[](unsigned input) const;
  /// The input, in f32 if it is a 16-bit float.
  Expr wide(unsigned input) const;
  /// The input, in bytes if it is a constant of narrower integers.
  Expr unpacked(unsigned input) const;
  /// `x` in the element type of the first input.
  Expr narrow(const Expr &x) const { return (*this)[0].like(x); }
  /// An input of one element, at rank 0.
  Expr scalar(unsigned input) const;
  Exprs getInputs() const;
  bool wants(unsigned output) const;

  bool has(StringRef attribute) const;
  /// `otherwise` is for an attribute that has no fixed default.
  int64_t getInt(StringRef name, int64_t otherwise = 0) const;
  double getFloat(StringRef name, double otherwise = 0) const;
  StringRef getString(StringRef name, StringRef otherwise = "") const;
  Ints getInts(StringRef name, Ints otherwise = {}) const;
  /// The position of a string attribute among `choices`.
  size_t choose(StringRef name, ArrayRef<StringRef> choices) const;
  /// The element type that an attribute names, or if it is 0 or absent
  /// `otherwise`.
  Type getType(StringRef name, Type otherwise) const;

  /// Fails unless the input, called `what`, is constant.
  std::optional<HostTensor> requireConstant(unsigned input,
                                            StringRef what) const;
  /// A list that is an input in some opsets and the attribute `name` in others.
  Ints getList(unsigned input, StringRef name, Ints otherwise = {});
  /// As `getList`, for a list of one number.
  int64_t getNumber(unsigned input, StringRef name, int64_t otherwise);
  /// A size that must be static.
  int64_t getStatic(const Expr &size, StringRef what) const;
  /// The elements of a short vector, as literals where they are known.
  Exprs getSizes(unsigned input) const;
  /// Fails unless the input has one of these ranks.
  bool requireRank(unsigned input, ArrayRef<int64_t> ranks) const;

  /// Returns null.
  Expr fail(const Twine &message) const { return {b, b.fail(message)}; }
  Expr full(double value, Type type, ArrayRef<Expr> sizes = {}) const;
  Expr iota(const Expr &count) const { return Expr::iota(b, count); }
  Type getF32() const { return b.getBuilder().getF32Type(); }

  Operation *op;
  GraphBuilder &b;
  int64_t opset;
  Inliner inlineGraph;
  /// Whether the node is decomposed into ops that would not be written
  /// back as one.
  bool isExpansion = false;
  /// The input that holds axes, if it has turned out not to be constant, and
  /// the value to build the node for.
  std::optional<unsigned> openAxes;
  std::optional<Ints> assumedAxes;
};

/// Marks the inputs of the model that `value` is computed from.
void wantConstant(Value value);

inline Expr toExpr(int64_t value) { return static_cast<double>(value); }
inline Ints range(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(std::min(begin, end), end));
}

/// By op name. An adapter returns the leading results, or fails its builder.
class Adapters : public llvm::StringMap<std::function<Exprs(Node &)>> {
public:
  template <typename Adapter>
  void add(StringRef name, Adapter adapter, bool isExpansion = false) {
    (*this)[name] = [=](Node &n) {
      n.isExpansion = isExpansion;
      return Exprs{adapter(n)};
    };
  }
  template <typename Adapter>
  void addExpansion(StringRef name, Adapter adapter) {
    add(name, adapter, /*isExpansion=*/true);
  }
};

void addAttentionAdapters(Adapters &adapters);
void addControlAdapters(Adapters &adapters);
void addGgufAdapters(Adapters &adapters);
void addImageAdapters(Adapters &adapters);
void addIndexAdapters(Adapters &adapters);
void addMathAdapters(Adapters &adapters);
void addNormAdapters(Adapters &adapters);
void addPackAdapters(Adapters &adapters);
void addQuantizeAdapters(Adapters &adapters);
void addRandomAdapters(Adapters &adapters);
void addRecurrentAdapters(Adapters &adapters);
void addShapeAdapters(Adapters &adapters);
void addSignalAdapters(Adapters &adapters);
void addWindowAdapters(Adapters &adapters);

/// For a node that has failed for its `openAxes`. It stays failed if they have
/// too many possible values.
Exprs buildForEachAxes(Node &n, function_ref<Exprs(Node &)> adapter);
/// Consecutive slices of these lengths, which must cover the axis.
Exprs buildSplit(Node &n, Expr x, int64_t axis, ArrayRef<Expr> sections);
/// The node's attributes as those of a convolution with this filter.
SmallVector<Setting> getConvSettings(Node &n, const Expr &filter);
/// The node's AveragePool of `x`.
Expr buildAveragePool(Node &n, const Expr &x);
/// A convolution with the node's attributes. `bias` may be null.
Expr buildConv(Node &n, const Expr &x, const Expr &filter, const Expr &bias);
/// Runs `step` for each iteration from 0 up to `count`, on what the last
/// returned.
Exprs repeat(Node &n, const Expr &count, ArrayRef<Expr> values,
             function_ref<Exprs(const Expr &iteration, const Exprs &)> step);
/// The subgraph in an attribute, or null.
Region *getGraph(Operation *op, StringRef name);

} // namespace mlir::paddle::from_onnx

#endif // PADDLE_MLIR_LIB_ONNXOPS_NODE_H
