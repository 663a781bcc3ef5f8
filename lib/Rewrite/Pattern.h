// A checked PDL pattern, and the values of its variables.

#ifndef PADDLE_MLIR_LIB_REWRITE_PATTERN_H
#define PADDLE_MLIR_LIB_REWRITE_PATTERN_H

#include "Terms.h"
#include "paddle-mlir/Rewrite/Native.h"

#include "mlir/Dialect/PDL/IR/PDLOps.h"

#include <utility>

namespace mlir::paddle {

// Marks on a `pdl.operation`.
/// It names an op that no dialect has.
inline constexpr StringLiteral foreignMark = "paddle.foreign";
/// The attributes that it does not mention must have their defaults.
inline constexpr StringLiteral defaultsMark = "paddle.defaults";
/// On a variable: it is one for all operands of a `ForEach` that it lies in.
inline constexpr StringLiteral sharedMark = "paddle.shared";

/// An op of the pattern that does not lead to the root. It is found among the
/// users of a value that is already bound.
struct Branch {
  pdl::OperationOp top;
  /// The variables and ops that it is computed from, each with the most ops of
  /// the IR that may lie on the way, the nearest first.
  SmallVector<std::pair<Value, unsigned>> anchors = {};
};

struct LoadedPattern {
  std::string name;
  pdl::PatternOp op;
  pdl::OperationOp root;
  /// In an order in which each shares a value with the root or an earlier one.
  SmallVector<Branch, 0> branches;
  /// In the order written, so that one may use another's result.
  SmallVector<pdl::ApplyNativeConstraintOp> constraints;
  /// What each call of a constraint or builder runs.
  DenseMap<Operation *, Native> natives;
  /// The arithmetic terms that are not merged into a larger one.
  DenseMap<Operation *, Product> terms;
  /// For each `ForEach`, the variables and ops that occur only inside it.
  DenseMap<Operation *, SmallVector<Value>> locals;
  /// The operands and attributes that an op may leave out.
  DenseSet<Value> optional;
  /// If the root is a term, the real ops inside it, such as the `erf` of a
  /// GELU. The engine skips the costly search where one of them is missing.
  SmallVector<OperationName> landmarks;
  /// Unset if the root is a term, a foreign op or any op.
  std::optional<OperationName> rootName;
  /// The names that `GoesBy` gives to some of its matches.
  SmallVector<StringRef> otherNames;
  /// The number of ops and terms, constants aside.
  unsigned size = 0;
  /// What `AllowsError` states.
  double tolerance = 0;
  bool isBuiltin = false;
  /// Whether the rewrite edits its root and does not replace it.
  bool isInPlace = true;
  /// Whether the match names an op of that dialect.
  bool namesOnnx = false, namesPaddle = false;

  /// Whether it can match a graph of onnx ops, whose arithmetic terms then see.
  bool seesOnnx() const { return !isBuiltin && (namesOnnx || !namesPaddle); }
  /// "Name (file:line:column)"
  std::string describe() const;
};

/// Checks the pattern in `pattern.op`, and fills in the rest but the natives.
LogicalResult analyze(LoadedPattern &pattern);

/// The engine's sweeps over a function, which repeat up to a fixed point.
class Sweeps {
public:
  /// Starts the next sweep, or returns false if none is needed.
  bool startNext() {
    ++started;
    return std::exchange(isRequested, false);
  }
  void requestAnother() { isRequested = true; }
  bool isFirst() const { return started == 1; }
  /// For a match that must wait until the whole function has been swept once.
  /// Returns whether it has to wait, and if so makes sure that it is retried.
  bool deferIfFirst() {
    if (isFirst())
      requestAnother();
    return isFirst();
  }

private:
  unsigned started = 0;
  bool isRequested = true;
};

/// By PDL value.
using Bindings = llvm::SmallDenseMap<Value, Binding, 16>;

/// What natives know of the pass and the match that they run in.
struct PassState {
  /// What `--remove-default-attrs` is told to keep.
  ArrayRef<std::string> keptAttrs = {};
  Sweeps sweeps = {};
  /// The name that `GoesBy` gave to the latest match, or "".
  StringRef matchName = {};

  // Only during a rewrite.
  const LoadedPattern *pattern = nullptr;
  const Bindings *match = nullptr;
  Operation *root = nullptr;
  /// Each old value with its replacement.
  SmallVector<std::pair<Value, Value>> replacements = {};
  bool mustBeCheaper = false;
};

/// What a PDL value stands for: its binding, its literal, or a part of
/// something that is bound. Nothing if it is none of these.
std::optional<Binding> resolve(Value variable, const Bindings &bindings);
/// Calls `visit` with `arguments`, or once for each element if some of them are
/// repeated. The result is then repeated too. Nothing if a call gives nothing.
std::optional<Binding>
mapRepeated(ArrayRef<Binding> arguments,
            function_ref<std::optional<Binding>(ArrayRef<Binding>)> visit);
/// Runs `native` as its flags say, and returns whether that succeeds or, if
/// `isNegated`, fails.
bool invoke(const Native &native, NativeCall &call, bool isNegated = false);
/// Appends the values that are bound, and for an op its results.
void appendValues(const Binding &binding, SmallVectorImpl<Value> &values);

/// Whether two values are one, or one computation written twice.
bool isSameValue(Value a, Value b, unsigned depth = 3);
/// Numbers compare by value, so that `attr<"0.2">` matches an f32, and a list
/// of one item equals that item.
bool isSameAttribute(Attribute found, Attribute expected);
/// An attribute as a message shows it: a number has no type.
std::string describeAttribute(Attribute attribute);
/// "unknown op 'x'; the nearest is 'y'"
std::string describeUnknown(const Twine &what, StringRef name,
                            ArrayRef<StringRef> known);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_PATTERN_H
