// The normal form of a pattern's arithmetic.

#ifndef PADDLE_MLIR_LIB_REWRITE_TERMS_H
#define PADDLE_MLIR_LIB_REWRITE_TERMS_H

#include "mlir/Dialect/PDL/IR/PDLOps.h"

#include <memory>
#include <vector>

namespace mlir::paddle {

struct Sum;

/// A literal, or a variable that captures whatever value is found.
struct Scalar {
  double value;
  Value capture = {};
};

struct Factor {
  /// The PDL variable or op. Equal sources are one factor.
  Value source;
  /// Set if the source is a sum.
  std::shared_ptr<const Sum> sum;
  double exponent;
};

/// coefficient * factor^exponent * ...
struct Product {
  Scalar coefficient = {1};
  std::vector<Factor> factors;
};

/// term + ... + constant
struct Sum {
  std::vector<Product> terms;
  Scalar constant = {0};
};

/// The PDL op that `variable` is, or is the result of. Null for a wildcard.
pdl::OperationOp getSourceOp(Value variable);
/// Whether `op` is one of the library's `term.*` ops.
bool isTerm(pdl::OperationOp op);
/// Whether it is one that stands for arithmetic, as `Either` does not.
bool isArithmeticTerm(pdl::OperationOp op);
/// On a term that a constraint or the rewrite uses. It must then be one value
/// of the IR, and is not merged into the term around it.
inline constexpr StringLiteral exposedMark = "paddle.exposed";
/// Fails with a diagnostic if the term cannot be matched.
FailureOr<Product> normalizeTerm(pdl::OperationOp term);

/// The value of a float or integer attribute.
std::optional<double> getNumber(Attribute attribute);
/// 0 and 1 are exact. Other values agree within 1e-5 relative, or one rounding
/// step of `elementType`.
bool isNear(double found, double expected, Type elementType);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_REWRITE_TERMS_H
