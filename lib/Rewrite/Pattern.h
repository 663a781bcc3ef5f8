// A checked PDL pattern, and the values of its variables.

#ifndef PADDLE_MLIR_LIB_REWRITE_PATTERN_H
#define PADDLE_MLIR_LIB_REWRITE_PATTERN_H

#include "Terms.h"

#include "mlir/Dialect/PDL/IR/PDLOps.h"

#include <utility>
#include <variant>

namespace mlir::paddle {

struct LoadedPattern {
  std::string name;
  pdl::PatternOp op;
  pdl::OperationOp root;
  /// In the order written, so that one may use another's result.
  SmallVector<pdl::ApplyNativeConstraintOp> constraints;
  /// The terms that are the root or an operand of a real op.
  DenseMap<Operation *, Product> terms;
  /// If the root is a term, the real ops inside it, such as the `erf` of a
  /// GELU. The engine skips the costly search where one of them is missing.
  SmallVector<OperationName> landmarks;
  /// Unset if the root is a term or any op.
  std::optional<OperationName> rootName;
  /// The number of ops and terms, constants aside.
  unsigned size = 0;
  bool isBuiltin = false;
  /// Whether the rewrite edits its root and does not replace it.
  bool isInPlace = true;

  /// "Name (file:line:column)"
  std::string describe() const;
};

/// The engine's sweeps over a function, which repeat up to a fixed point.
class Sweeps {
public:
  /// Starts the next sweep, or returns false if none is needed.
  bool startNext() {
    ++started;
    return std::exchange(isRequested, false);
  }
  void requestAnother() { isRequested = true; }
  /// For a match that must wait until the whole function has been swept once.
  /// Returns whether it has to wait, and if so makes sure that it is retried.
  bool deferIfFirst() {
    if (started == 1)
      requestAnother();
    return started == 1;
  }

private:
  unsigned started = 0;
  bool isRequested = true;
};

/// What constraints know of the pass that they run in.
struct PassState {
  /// What `--remove-default-attrs` is told to keep.
  ArrayRef<std::string> keptAttrs = {};
  Sweeps sweeps = {};
};

/// One way in which the IR differs from a pattern.
struct Fault {
  std::string text;
  /// 1 for a plainly different part, and less for a close one.
  double distance;
};

using Binding = std::variant<Operation *, Value, SmallVector<Value>, Attribute,
                             Type, SmallVector<Type>>;
/// By PDL value.
using Bindings = llvm::SmallDenseMap<Value, Binding, 16>;

/// What a PDL value stands for: its binding, its literal, or a part of
/// something that is bound. Nothing if it is none of these.
std::optional<Binding> resolve(Value variable, const Bindings &bindings);
/// Whether two values are one, or one computation written twice.
bool isSameValue(Value a, Value b, unsigned depth = 3);
/// An attribute as a message shows it: a number has no type.
std::string describeAttribute(Attribute attribute);
/// "unknown op 'x'; the nearest is 'y'"
std::string describeUnknown(const Twine &what, StringRef name,
                            ArrayRef<StringRef> known);
/// Appends a bound value or range of values.
void appendValues(const Binding &binding, SmallVectorImpl<Value> &values);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_PATTERN_H
