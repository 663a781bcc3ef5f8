#include "Terms.h"

#include <cmath>

using namespace mlir;
using namespace mlir::paddle;

pdl::OperationOp paddle::getSourceOp(Value variable) {
  if (isa<pdl::ResultOp, pdl::ResultsOp>(variable.getDefiningOp()))
    variable = variable.getDefiningOp()->getOperand(0);
  return variable.getDefiningOp<pdl::OperationOp>();
}

bool paddle::isTerm(pdl::OperationOp op) {
  return op && op.getOpName().value_or("").starts_with("term.");
}

bool paddle::isArithmeticTerm(pdl::OperationOp op) {
  return isTerm(op) && op.getOpName() != "term.either" &&
         op.getOpName() != "term.each";
}

std::optional<double> paddle::getNumber(Attribute attribute) {
  if (auto real = dyn_cast_if_present<FloatAttr>(attribute))
    return real.getValueAsDouble();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(attribute);
      integer && !isa<BoolAttr>(attribute))
    return integer.getValue().signedRoundToDouble();
  return std::nullopt;
}

bool paddle::isNear(double found, double expected, Type elementType) {
  auto real = dyn_cast<FloatType>(elementType);
  if (!real || expected == 0 || std::abs(expected) == 1 || std::isinf(expected))
    return found == expected;
  double step =
      std::ldexp(1.0, 1 - static_cast<int>(real.getFPMantissaWidth()));
  return std::abs(found - expected) <=
         std::max(1e-5, step) * std::abs(expected);
}

static std::optional<double> getLiteral(pdl::OperationOp term) {
  auto attribute =
      term.getAttributeValues().front().getDefiningOp<pdl::AttributeOp>();
  return attribute ? getNumber(attribute.getValueAttr()) : std::nullopt;
}

namespace {
struct Normalizer {
  /// The term's name if it is to be taken apart, and else "".
  StringRef getKind(pdl::OperationOp op) const {
    return isArithmeticTerm(op) && (op == top || !op->hasAttr(exposedMark))
               ? op.getOpName().value_or("")
               : "";
  }
  LogicalResult addInto(Sum &sum, Value variable, double sign) const;
  LogicalResult multiplyInto(Product &product, Value variable,
                             double exponent) const;

  pdl::OperationOp top;
};
} // namespace

LogicalResult Normalizer::addInto(Sum &sum, Value variable, double sign) const {
  pdl::OperationOp op = getSourceOp(variable);
  if (getKind(op) == "term.add" || getKind(op) == "term.sub")
    return success(
        succeeded(addInto(sum, op.getOperandValues()[0], sign)) &&
        succeeded(addInto(sum, op.getOperandValues()[1],
                          op.getOpName() == "term.add" ? sign : -sign)));
  Product term{{sign}, {}};
  if (failed(multiplyInto(term, variable, 1)))
    return failure();
  if (!term.factors.empty()) {
    sum.terms.push_back(std::move(term));
    return success();
  }
  if (sum.constant.capture ||
      (term.coefficient.capture && sum.constant.value != 0))
    return emitError(variable.getLoc(),
                     "a captured number must be the only constant of its sum");
  sum.constant = {sum.constant.value + term.coefficient.value,
                  term.coefficient.capture};
  return success();
}

/// Whether a power of the term `op` is not the product of its parts' powers:
/// sqrt(x * x) is not x, and neither is sqrt(x)^2 where x is negative.
static bool staysWhole(pdl::OperationOp op, StringRef kind, double exponent) {
  auto isWhole = [](double value) { return value == std::floor(value); };
  if (kind == "term.mul" || kind == "term.div")
    return !isWhole(exponent) &&
           llvm::none_of(op.getOperandValues(), [](Value operand) {
             pdl::OperationOp source = getSourceOp(operand);
             return source && source.getOpName() == "term.num";
           });
  double power = kind == "term.pow" ? getLiteral(op).value_or(1) : 1;
  return (!isWhole(exponent) && power != 1) ||
         (!isWhole(power) && std::abs(exponent) != 1);
}

LogicalResult Normalizer::multiplyInto(Product &product, Value variable,
                                       double exponent) const {
  pdl::OperationOp op = getSourceOp(variable);
  StringRef kind = getKind(op);
  // What stays whole becomes a sum of one term.
  bool opens = !staysWhole(op, kind, exponent);
  if (opens && (kind == "term.mul" || kind == "term.div"))
    return success(
        succeeded(multiplyInto(product, op.getOperandValues()[0], exponent)) &&
        succeeded(multiplyInto(product, op.getOperandValues()[1],
                               kind == "term.mul" ? exponent : -exponent)));
  if (opens && kind == "term.pow") {
    std::optional<double> power = getLiteral(op);
    if (!power)
      return emitError(variable.getLoc(),
                       "an exponent must be a literal number");
    return multiplyInto(product, op.getOperandValues()[0], exponent * *power);
  }
  if (kind == "term.num") {
    if (std::optional<double> literal = getLiteral(op))
      product.coefficient.value *= std::pow(*literal, exponent);
    else if (exponent != 1 || std::exchange(product.coefficient.capture,
                                            op.getAttributeValues().front()))
      return emitError(variable.getLoc(),
                       "a product can capture one number, as a plain factor");
    return success();
  }

  // The results of one op are different factors.
  auto result = variable.getDefiningOp<pdl::ResultOp>();
  Value source =
      op && (!result || result.getIndex() == 0) ? op.getResult() : variable;
  for (Factor &factor : product.factors) {
    if (factor.source == source) {
      factor.exponent += exponent;
      return success();
    }
  }
  std::shared_ptr<Sum> sum;
  if (!kind.empty()) {
    sum = std::make_shared<Sum>();
    if (failed(addInto(*sum, variable, 1)))
      return failure();
    if (sum->terms.empty())
      return emitError(variable.getLoc(),
                       "a sum needs a part that is no constant");
    // Real ops bind the variables in them at once, which prunes the search.
    std::ranges::partition(sum->terms, [](const Product &term) {
      return static_cast<bool>(getSourceOp(term.factors.front().source));
    });
  }
  product.factors.insert(op ? product.factors.begin() : product.factors.end(),
                         {source, sum, exponent});
  return success();
}

FailureOr<Product> paddle::normalizeTerm(pdl::OperationOp term) {
  Product product;
  if (failed(Normalizer{term}.multiplyInto(product, term.getResult(), 1)))
    return failure();
  return product;
}
