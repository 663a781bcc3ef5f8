// Native constraints and builders: the C++ functions behind the bodiless
// declarations in paddle.pdll and dygraph.pdll.

#ifndef PADDLE_MLIR_LIB_REWRITE_NATIVES_H
#define PADDLE_MLIR_LIB_REWRITE_NATIVES_H

#include "Pattern.h"
#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

/// The arguments and the result of one call of a native.
struct NativeCall {
  SmallVector<Binding, 3> arguments = {};
  ShapeAnalysis &shapes;
  /// Null in a constraint, which must not change the IR.
  GraphBuilder *builder = nullptr;
  /// Null in a builder.
  PassState *pass = nullptr;
  /// Set while misses are explained.
  Fault *fault = nullptr;
  std::optional<Binding> result = {};

  // How far a failed constraint leaves an op from matching, on the scale that
  // Explain.cpp describes.
  static constexpr double close = 0.5, different = 1, unrelated = HUGE_VAL;
  /// Says why a constraint fails, and returns false.
  bool miss(const Twine &found, double distance = close) const {
    if (fault)
      *fault = {found.str(), distance};
    return false;
  }

  Operation *op(unsigned i) const {
    return std::get<Operation *>(arguments[i]);
  }
  Value value(unsigned i) const { return std::get<Value>(arguments[i]); }
  ArrayRef<Value> values(unsigned i) const {
    return std::get<SmallVector<Value>>(arguments[i]);
  }
  Attribute attribute(unsigned i) const {
    return std::get<Attribute>(arguments[i]);
  }
};

struct Native {
  /// What the loader checks each call against. There is a letter for each
  /// argument, then ':', then a letter for the result if there is one:
  ///   o  Op      v  Value        t  Type
  ///   a  Attr    V  ValueRange   T  TypeRange
  /// So `Rebuild(original: Op, operands: ValueRange) -> Value` is "oV:v".
  StringRef signature;
  /// Whether the constraint holds, or the builder succeeded.
  bool (*call)(NativeCall &);
};

/// Makes a Native of a function that builds a value, values or an attribute.
template <auto Build>
bool building(NativeCall &call) {
  for (const Binding &argument : call.arguments)
    if (const auto *value = std::get_if<Value>(&argument);
        value && !isa<RankedTensorType>(value->getType()))
      return false;
  auto result = Build(call, *call.builder);
  call.result = result;
  if constexpr (std::is_same_v<decltype(result), Value>)
    return static_cast<bool>(result);
  return !call.builder->hasFailed();
}

/// Adds those of dygraph.pdll to `natives`.
llvm::StringMap<Native> withLayerConstraints(llvm::StringMap<Native> natives);
llvm::StringMap<Native> withLayerBuilders(llvm::StringMap<Native> natives);

/// All that a pattern can call, by name.
const llvm::StringMap<Native> &getConstraints();
const llvm::StringMap<Native> &getBuilders();

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_NATIVES_H
