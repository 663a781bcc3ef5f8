// Matches a term, such as `Mul(Half(), x)`, with any arithmetic that computes
// it. Terms.cpp has put the term in a normal form: a coefficient times powers
// of factors, each of which is a variable, a real op or a sum of such products.
// The IR has no normal form, since a variable may itself stand for a product.
// So the matcher searches, and backtracks over three steps:
//
//  1. Cut. Walking up from the value, each multiply, divide, power or scale op
//     is either opened, so that its operands join the product, or left whole as
//     one part. Constants do not become parts; they multiply into a scale.
//  2. Assign. The parts are paired with the term's factors in every order. A
//     factor that is a sum is cut and assigned in the same way, over add ops.
//  3. Compare. The scale must be the term's coefficient. A sum hands its common
//     factor on to the enclosing product, so constants may stand anywhere.
//
// For example, the term `0.5 * x * (1 + erf(...))` has the coefficient 0.5 and
// the factors `x` and `1 + erf(...)`. It is to match
//
//   %e = paddle.erf ...
//   %s = paddle.scale %e {scale = 2.0, bias = 2.0}
//   %p = paddle.multiply %s, %x
//   %y = paddle.scale %p {scale = 0.25}
//
// Opening %y and %p cuts the product into the parts %s and %x, with the scale
// 0.25. Assigning %s to the sum cuts it into the part 2 * %e and the addend 2.
// Its first term, `erf(...)`, finds the common factor 2, and the addend agrees:
// 2 = 2 * 1. That leaves %x for `x`, and the scale is 0.25 * 2 = 0.5.

#include "Matcher.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/Support/Format.h"

using namespace mlir;
using namespace mlir::paddle;

/// How many ops and constants one product or sum may span. Each op doubles the
/// number of cuts.
constexpr unsigned maxOpsPerCut = 10;

/// A value with its exponent in a product, or its coefficient in a sum.
struct Matcher::Part {
  Value value;
  double weight;
};

/// A product or sum of the IR, partly taken apart.
struct Matcher::Cut {
  /// The values that are yet to be opened or left whole, and those left whole.
  SmallVector<Part, 4> open, parts;
  /// A product's constant part, or a sum's.
  Scale scale = {};
  double addend = 0;
  unsigned ops = 0;
};

namespace {
/// What an op of either dialect does, as far as terms care. `Same` passes its
/// operand on, perhaps in another type.
enum class Kind : uint8_t {
  Other,
  Add,
  Subtract,
  Multiply,
  Divide,
  Pow,
  Scale,
  Neg,
  Square,
  Sqrt,
  Rsqrt,
  Reciprocal,
  Same
};
} // namespace

static Kind classify(Operation *op) {
  if (isa_and_present<onnx::OnnxDialect>(op->getDialect()))
    return llvm::StringSwitch<Kind>(op->getName().stripDialect())
        .Case("Add", Kind::Add)
        .Case("Sub", Kind::Subtract)
        .Case("Mul", Kind::Multiply)
        .Case("Div", Kind::Divide)
        .Case("Pow", Kind::Pow)
        .Case("Neg", Kind::Neg)
        .Case("Sqrt", Kind::Sqrt)
        .Case("Reciprocal", Kind::Reciprocal)
        .Cases({"Cast", "CastLike", "Identity"}, Kind::Same)
        .Default(Kind::Other);
  return llvm::TypeSwitch<Operation *, Kind>(op)
      .Case([](AddOp) { return Kind::Add; })
      .Case([](SubtractOp) { return Kind::Subtract; })
      .Case([](MultiplyOp) { return Kind::Multiply; })
      .Case([](DivideOp) { return Kind::Divide; })
      .Case([](PowOp) { return Kind::Pow; })
      .Case([](ScaleOp) { return Kind::Scale; })
      .Case([](NegOp) { return Kind::Neg; })
      .Case([](SquareOp) { return Kind::Square; })
      .Case([](SqrtOp) { return Kind::Sqrt; })
      .Case([](RsqrtOp) { return Kind::Rsqrt; })
      .Case([](ReciprocalOp) { return Kind::Reciprocal; })
      .Case<CastOp, AssignOp>([](auto) { return Kind::Same; })
      .Default(Kind::Other);
}

bool paddle::isArithmetic(Operation *op) { return classify(op) != Kind::Other; }

std::optional<double> Matcher::getScalar(Value value, bool mayBeInteger) {
  // Exporters cast constants where they mix precisions.
  auto cast = value.getDefiningOp<CastOp>();
  auto splat =
      dyn_cast_if_present<SplatElementsAttr>(shapes.getAssumedConstant(value));
  Type type = getElementTypeOrSelf(value);
  if ((!isa<FloatType>(type) && !mayBeInteger) ||
      (!splat && !matchPattern(cast ? cast.getX() : value, m_Constant(&splat))))
    return std::nullopt;
  std::optional<double> number = getNumber(splat.getSplatValue<Attribute>());
  return number && isa<FloatType>(type) ? Number::get(*number, type).real
                                        : number;
}

/// Whether `op` is exact real arithmetic up to the root's rounding, with no
/// constant that broadcasts the other operand.
bool Matcher::isPlainArithmetic(Operation *op) {
  auto isPrecise = [&](Value value) {
    Type type = getElementTypeOrSelf(value);
    return isa<FloatType>(type) &&
           (type == precision || type.getIntOrFloatBitWidth() >= 32) &&
           (type.isF64() || !precision.isF64());
  };
  if (!op || !precision || !isArithmetic(op) || !isPrecise(op->getResult(0)) ||
      !isPrecise(op->getOperand(0)) ||
      (!isa<ShapeOpInterface>(op) && !pattern.seesOnnx()))
    return false;
  if (classify(op) == Kind::Same)
    return true;
  for (unsigned i = 0; op->getNumOperands() == 2 && i < 2; ++i)
    if (getScalar(op->getOperand(i), /*mayBeInteger=*/true) &&
        !shapes.haveSameType(op->getOperand(1 - i), op->getResult(0)))
      return false;
  return true;
}

/// Compares a constant of the IR with `scale` times the pattern's, or binds the
/// pattern's variable to their quotient.
bool Matcher::matchScalar(const Scalar &expected, Scale found, double scale,
                          bool isAddend, Next next) {
  double wanted = scale * expected.value;
  if (expected.capture)
    return bind(expected.capture,
                FloatAttr::get(Float64Type::get(expected.capture.getContext()),
                               found.value / wanted),
                next, "number");
  if (isNear(found.value, wanted, precision))
    return next();
  double error = std::abs(found.value / wanted - 1);
  return tolerate(
      error < 0.1 ? 0.1 + error : 1,
      [&] {
        StringRef role = isAddend ? "addend" : "constant factor";
        // Where one constant is to blame, the message is about that one.
        if (found.sources == 1) {
          role = found.exponent < 0 ? "divisor" : "factor";
          wanted = found.literal *
                   std::pow(wanted / found.value, 1 / found.exponent);
          found.value = found.literal;
        }
        return llvm::formatv(
                   "the {0} is {1}, not {2}", role,
                   llvm::format(error < 1e-4 ? "%.9g" : "%g", found.value),
                   llvm::format("%g", wanted))
            .str();
      },
      next);
}

bool Matcher::matchTerm(const Product &term, Value value, Next next) {
  // A lone number is no product: it may be 0, infinite or an integer.
  if (term.factors.empty()) {
    std::optional<HostTensor> constant = HostTensor::get(value);
    std::optional<double> number = constant && constant->isSplat()
                                       ? constant->getReal(0)
                                       : getScalar(value);
    // Numbers are compared and captured as doubles, which would round a huge
    // integer. A NaN is refused too, since ops such as `clip` ignore it as a
    // bound where `maximum` propagates it as an operand.
    if (number &&
        (std::isnan(*number) || (!isa<FloatType>(getElementTypeOrSelf(value)) &&
                                 std::abs(*number) > 0x1p52)))
      return false;
    if (!number || term.coefficient.capture)
      return number && matchScalar(term.coefficient, {*number}, 1, false, next);
    return isNear(*number, term.coefficient.value, getElementTypeOrSelf(value))
               ? next()
               : tolerate(
                     1,
                     [&] {
                       return llvm::formatv(
                                  "the constant is {0}, not {1}",
                                  llvm::format("%g", *number),
                                  llvm::format("%g", term.coefficient.value))
                           .str();
                     },
                     next);
  }
  return matchProduct(term, value, [&](Scale found) {
    return matchScalar(term.coefficient, found, 1, false, next);
  });
}

bool Matcher::matchProduct(const Product &product, Value value,
                           NextScaled next) {
  return cutProduct({{{value, 1}}, {}}, product, next);
}

static bool isWhole(double value) { return value == std::floor(value); }

/// Decides on one open value, and recurses for the rest. Opening is tried
/// first, so a match takes in as much arithmetic as it can.
bool Matcher::cutProduct(Cut cut, const Product &product, NextScaled next) {
  if (cut.open.empty())
    return cut.parts.size() == product.factors.size() &&
           assignFactors(product.factors, cut.parts, cut.scale, next);
  auto [value, exponent] = cut.open.pop_back_val();

  auto tryOpening = [&](double factor, ArrayRef<Part> operands) {
    Cut opened = cut;
    opened.scale = cut.scale.times(factor, exponent);
    for (Part operand : operands) {
      // sqrt(x * x) is not x, and sqrt(x)^2 is NaN where x is negative.
      if ((!isWhole(exponent) &&
           (operands.size() > 1 || operand.weight != 1)) ||
          (!isWhole(operand.weight) && std::abs(exponent) != 1))
        return false;
      opened.open.push_back({operand.value, operand.weight * exponent});
    }
    return ++opened.ops <= maxOpsPerCut && cutProduct(opened, product, next);
  };
  auto tryOp = [&](Operation *op) {
    Value x = op->getOperand(0), y = op->getOperands().back();
    switch (classify(op)) {
    case Kind::Multiply:
      return tryOpening(1, {{x, 1}, {y, 1}});
    case Kind::Divide:
      return tryOpening(1, {{x, 1}, {y, -1}});
    case Kind::Scale:
      return cast<ScaleOp>(op).getBias() == 0 &&
             tryOpening(cast<ScaleOp>(op).getScale(), {{x, 1}});
    case Kind::Pow: {
      std::optional<double> power = getScalar(y, /*mayBeInteger=*/true);
      return power && tryOpening(1, {{x, *power}});
    }
    case Kind::Neg:
      return tryOpening(-1, {{x, 1}});
    case Kind::Square:
      return tryOpening(1, {{x, 2}});
    case Kind::Sqrt:
      return tryOpening(1, {{x, 0.5}});
    case Kind::Rsqrt:
      return tryOpening(1, {{x, -0.5}});
    case Kind::Reciprocal:
      return tryOpening(1, {{x, -1}});
    case Kind::Same:
      return tryOpening(1, {{x, 1}});
    default:
      return false;
    }
  };
  std::optional<double> scalar = getScalar(value);
  if (scalar ? tryOpening(*scalar, {})
             : isPlainArithmetic(value.getDefiningOp()) &&
                   tryOp(value.getDefiningOp()))
    return true;

  // Powers of one value merge, but never cancel: x / x is not 1 at 0.
  auto *same = llvm::find_if(cut.parts, [&](const Part &part) {
    return part.value == value && part.weight * exponent > 0 &&
           isWhole(part.weight) && isWhole(exponent);
  });
  if (same != cut.parts.end()) {
    Cut merged = cut;
    merged.parts[same - cut.parts.begin()].weight += exponent;
    if (cutProduct(merged, product, next))
      return true;
  }
  cut.parts.push_back({value, exponent});
  return cut.parts.size() <= product.factors.size() &&
         cutProduct(cut, product, next);
}

template <typename T>
static SmallVector<T, 4> without(ArrayRef<T> all, size_t position) {
  SmallVector<T, 4> rest(all);
  rest.erase(rest.begin() + position);
  return rest;
}

/// Pairs the first factor with each part of its exponent, and recurses.
bool Matcher::assignFactors(ArrayRef<Factor> factors, ArrayRef<Part> parts,
                            Scale scale, NextScaled next) {
  if (factors.empty())
    return std::isnormal(scale.value) && next(scale);
  const Factor &factor = factors.front();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].weight != factor.exponent)
      continue;
    auto rest = [&](Scale found) {
      return assignFactors(factors.drop_front(), without(parts, i),
                           scale.times(found.value, factor.exponent), next);
    };
    if (factor.sum ? cutSum({{{parts[i].value, 1}}, {}}, *factor.sum, rest)
                   : matchValue(factor.source, parts[i].value,
                                [&] { return rest({}); }))
      return true;
  }
  return false;
}

/// As `cutProduct`, with coefficients in the place of exponents.
bool Matcher::cutSum(Cut cut, const Sum &sum, NextScaled next) {
  if (cut.open.empty())
    return cut.parts.size() == sum.terms.size() &&
           assignTerms(sum, 0, cut.parts, cut.addend, 1, next);
  auto [value, sign] = cut.open.pop_back_val();

  auto tryOpening = [&](double addend, ArrayRef<Part> operands) {
    Cut opened = cut;
    opened.addend += sign * addend;
    for (Part operand : operands)
      opened.open.push_back({operand.value, operand.weight * sign});
    return ++opened.ops <= maxOpsPerCut && cutSum(opened, sum, next);
  };
  auto tryOp = [&](Operation *op) {
    if (Kind kind = classify(op); kind == Kind::Add || kind == Kind::Subtract)
      return tryOpening(0,
                        {{op->getOperand(0), 1},
                         {op->getOperand(1), kind == Kind::Add ? 1.0 : -1.0}});
    auto scale = dyn_cast<ScaleOp>(op);
    return scale && scale.getBias() != 0 &&
           tryOpening(scale.getBias(), {{scale.getX(), scale.getScale()}});
  };
  std::optional<double> scalar = getScalar(value);
  if (scalar ? tryOpening(*scalar, {})
             : isPlainArithmetic(value.getDefiningOp()) &&
                   tryOp(value.getDefiningOp()))
    return true;
  cut.parts.push_back({value, sign});
  // A lone term with no constant is a product under a root, and needs no add.
  bool isProduct =
      sum.terms.size() == 1 && sum.constant.value == 0 && !sum.constant.capture;
  return (cut.ops > 0 || isProduct) && cut.parts.size() <= sum.terms.size() &&
         cutSum(cut, sum, next);
}

/// The first term sets the sum's scale, and the others must agree with it.
bool Matcher::assignTerms(const Sum &sum, size_t position, ArrayRef<Part> parts,
                          double constant, double scale, NextScaled next) {
  if (position == sum.terms.size())
    return matchScalar(sum.constant, {constant}, scale, /*isAddend=*/true,
                       [&] { return next({scale}); });
  const Product &term = sum.terms[position];
  for (size_t i = 0; i < parts.size(); ++i) {
    bool matched = matchProduct(term, parts[i].value, [&](Scale found) {
      found = found.times(parts[i].weight, 1);
      double agreed = position == 0 && !term.coefficient.capture
                          ? found.value / term.coefficient.value
                          : scale;
      auto rest = [&] {
        return assignTerms(sum, position + 1, without(parts, i), constant,
                           agreed, next);
      };
      return position == 0 && !term.coefficient.capture
                 ? rest()
                 : matchScalar(term.coefficient, found, agreed, false, rest);
    });
    if (matched)
      return true;
  }
  return false;
}
