// The C++ side of the constraints and builders that the .pdll libraries
// declare.

#ifndef PADDLE_MLIR_LIB_REWRITE_LIBRARY_H
#define PADDLE_MLIR_LIB_REWRITE_LIBRARY_H

#include "Pattern.h"
#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"

namespace mlir::paddle {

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

  // How far a failed constraint leaves an op from matching.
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
  /// A letter per argument, ':', and a letter for the result if there is one:
  /// o(p), v(alue), V(alues), a(ttribute), t(ype) or T(ypes).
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

llvm::StringMap<Native> withLayerConstraints(llvm::StringMap<Native> library);
llvm::StringMap<Native> withLayerBuilders(llvm::StringMap<Native> library);
const llvm::StringMap<Native> &getConstraints();
const llvm::StringMap<Native> &getBuilders();

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_LIBRARY_H
