// A checked PDL pattern, and the values of its variables.

#ifndef PADDLE_MLIR_LIB_REWRITE_PATTERN_H
#define PADDLE_MLIR_LIB_REWRITE_PATTERN_H

#include "Terms.h"

#include "mlir/Dialect/PDL/IR/PDLOps.h"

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
  /// If the root is a term, the ops that must border on its arithmetic.
  SmallVector<StringRef> landmarks;
};

using Binding = std::variant<Operation *, Value, SmallVector<Value>, Attribute,
                             Type, SmallVector<Type>>;
/// By PDL value.
using Bindings = llvm::SmallDenseMap<Value, Binding, 16>;

/// What a PDL value stands for: its binding, its literal, or a part of
/// something that is bound. Nothing if it is none of these.
std::optional<Binding> resolve(Value variable, const Bindings &bindings);
/// Appends a bound value or range of values.
void appendValues(const Binding &binding, SmallVectorImpl<Value> &values);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_PATTERN_H
