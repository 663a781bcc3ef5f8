// Native constraints and builders: the C++ functions behind the bodiless
// declarations in a PDLL file. A plugin can add its own, as
// docs/examples/plugin does.

#ifndef PADDLE_MLIR_REWRITE_NATIVE_H
#define PADDLE_MLIR_REWRITE_NATIVE_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"
#include "paddle-mlir/Rewrite/TypedGraph.h"

#include <functional>
#include <memory>
#include <variant>

namespace mlir::paddle {

struct PassState;
struct Repeated;

/// A variable in an alternative that did not match.
struct Unmatched {
  bool operator==(const Unmatched &) const = default;
};

/// What a variable of a pattern stands for. A null Value or Attribute is an
/// optional one that the op leaves out.
using Binding =
    std::variant<Unmatched, Operation *, Value, SmallVector<Value>, Attribute,
                 Type, SmallVector<Type>, std::shared_ptr<const Repeated>>;

/// A variable inside `ForEach`, which has a binding for each operand.
struct Repeated : std::vector<Binding> {};

/// Whether a variable is unmatched or left out.
bool isAbsent(const Binding &binding);
/// Null unless the variable is repeated.
const Repeated *getRepeated(const Binding &binding);

/// One way in which the IR differs from a pattern.
struct Fault {
  std::string text;
  /// 1 for a plainly different part, and less for a close one.
  double distance;
};

/// The arguments and the result of one call of a native.
struct NativeCall {
  SmallVector<Binding, 3> arguments = {};
  TypedGraph &graph;
  ShapeAnalysis &shapes = graph.getShapes();
  /// Null in a constraint, which must not change the IR.
  GraphBuilder *builder = nullptr;
  PassState *pass = nullptr;
  /// Set while misses are explained.
  Fault *fault = nullptr;
  /// Set where the IR is already known to differ from the pattern.
  bool isNearMiss = false;
  std::optional<Binding> result = {};

  // How far a failed constraint leaves an op from matching, on the scale that
  // the manual gives for near misses.
  static constexpr double close = 0.5, different = 1, unrelated = HUGE_VAL;
  /// Says why a constraint fails, and returns false.
  bool miss(const Twine &found, double distance = close) const {
    if (fault)
      *fault = {found.str(), distance};
    return false;
  }

  MLIRContext *getContext() const { return graph.getContext(); }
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
  /// So `Rebuild(original: Op, operands: ValueRange) -> Value` is "oV:v". An
  /// empty signature admits any call.
  std::string signature;
  /// Whether the constraint holds, or the builder succeeded.
  std::function<bool(NativeCall &)> call;
  /// Otherwise a call with an absent argument is skipped: a constraint holds,
  /// and a result is unmatched.
  bool takesAbsent = false;
  /// Otherwise a call with a repeated argument is made for each element.
  bool takesRepeated = false;
};

using Natives = llvm::StringMap<Native>;

/// For all patterns that are loaded afterwards. A constraint may be called in a
/// match or a rewrite, and a builder only in a rewrite. A name that is taken
/// keeps its meaning, and these then return false.
bool registerConstraint(StringRef name, Native native);
bool registerBuilder(StringRef name, Native native);

namespace detail {
template <typename T>
constexpr char letterOf() {
  static_assert(llvm::is_one_of<T, Operation *, Value, ValueRange,
                                SmallVector<Value>, Attribute, Type>::value,
                "a native takes and gives ops, values, attributes and types");
  return std::is_same_v<T, Operation *> ? 'o'
         : std::is_same_v<T, Value>     ? 'v'
         : std::is_same_v<T, Attribute> ? 'a'
         : std::is_same_v<T, Type>      ? 't'
                                        : 'V';
}

template <typename T>
T unwrapBinding(const Binding &binding) {
  return std::get<
      std::conditional_t<std::is_same_v<T, ValueRange>, SmallVector<Value>, T>>(
      binding);
}

template <typename Result, typename Context, typename... Arguments>
Native wrapNative(std::function<Result(Context &, Arguments...)> function) {
  std::string signature = {letterOf<Arguments>()..., ':'};
  if constexpr (!std::is_same_v<Result, bool>)
    signature += letterOf<Result>();
  auto wrapped = [function = std::move(function)](NativeCall &call) {
    Context *context = nullptr;
    if constexpr (std::is_same_v<Context, GraphBuilder>)
      context = call.builder;
    else
      context = &call;
    Result result = [&]<size_t... I>(std::index_sequence<I...>) {
      return function(*context, unwrapBinding<Arguments>(call.arguments[I])...);
    }(std::index_sequence_for<Arguments...>());
    if constexpr (!std::is_same_v<Result, bool>)
      call.result = result;
    if constexpr (std::is_same_v<Result, SmallVector<Value>>)
      return true;
    else
      return static_cast<bool>(result);
  };
  return {signature, wrapped};
}
} // namespace detail

/// `function` takes a `NativeCall &` and then the arguments. It returns a bool,
/// or a result that is null if the constraint fails.
template <typename Function>
bool registerConstraint(StringRef name, Function function) {
  return registerConstraint(name, detail::wrapNative(std::function(function)));
}

/// `function` takes a `GraphBuilder &` and then the arguments. A null result
/// cancels the rewrite.
template <typename Function>
bool registerBuilder(StringRef name, Function function) {
  return registerBuilder(name, detail::wrapNative(std::function(function)));
}

/// An op to be created, of the paddle or onnx dialect or of any other domain.
struct NewOp {
  /// As "paddle.relu", "onnx.Relu", "com.microsoft.BiasGelu" or "paddle.fc".
  StringRef name;
  /// A null one is left out.
  SmallVector<Value> operands = {};
  /// A number, list or type is converted to the kind that the op declares.
  NamedAttrList attributes = {};
  /// How many results the op has at least.
  unsigned results = 1;
  /// For an op that nothing defines. By default each result is like the root's.
  SmallVector<Type> types = {};
};

/// Null after failing the builder of `call`.
Operation *createOp(NativeCall &call, NewOp op);
/// A copy of `op`, with its attributes, on other operands.
Operation *rebuildOp(NativeCall &call, Operation *op, ArrayRef<Value> operands);
/// An op called `name`, whose body is the ops from `inputs` up to `results`.
Operation *wrapOps(NativeCall &call, StringRef name, ValueRange inputs,
                   ValueRange results, DictionaryAttr attributes);
/// Has `after` take the place of `before`, once the rewrite has passed its
/// checks.
void replaceValue(NativeCall &call, Value before, Value after);
/// An i64 vector that holds `sizes` when the model runs. They are read from
/// `sources` if they can be, and else from the tensors of the match.
Value buildSizes(NativeCall &call, ArrayRef<Dim> sizes,
                 ValueRange sources = {});

/// Why no pattern can name this op with these attributes, or "". A foreign op
/// may have any name and attributes.
std::string checkOpName(MLIRContext *context, StringRef name,
                        ArrayRef<StringRef> attributes);
/// The attribute that `op` stores, or else its default, or else null. For a
/// foreign op, it is one of the op that it stands for.
Attribute getAttrOrDefault(Operation *op, StringRef name);

/// A size as an attribute. One that is not constant is only good for natives,
/// and only as long as its analysis lives.
Attribute toAttribute(Dim size, MLIRContext *context);
/// The reverse, for any integer or bool too.
std::optional<Dim> toSize(Attribute attribute);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_REWRITE_NATIVE_H
