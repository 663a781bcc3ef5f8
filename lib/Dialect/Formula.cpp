#include "paddle-mlir/Dialect/Formula.h"
#include "paddle-mlir/Dialect/Interfaces.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/SetVector.h"

#include <cmath>

using namespace mlir;
using namespace mlir::paddle;

Formula::Formula(double value)
    : Formula(Node{Literal, {}, {}, {.real = value}}) {}

Formula Formula::input(unsigned position, Type type) {
  return Formula(Node{Input, type, {}, {.integer = position}});
}

Formula Formula::literal(Number value, Type type) {
  return Formula(Node{Literal, type, {}, value});
}

Formula Formula::make(Kind kind, std::vector<Formula> operands) {
  MutableArrayRef<Formula> values =
      MutableArrayRef(operands).drop_front(kind == Select ? 1 : 0);
  Type type = values.front()->type ? values.front()->type : values.back()->type;
  for (Formula &value : values)
    if (!value->type)
      value = literal(Number::get(value->value.real, type), type);
  if (kind == Less || kind == Equal)
    type = IntegerType::get(type.getContext(), 1);
  return Formula(Node{kind, type, std::move(operands), {}});
}

static void
collectNodes(const Formula &formula,
             llvm::SmallSetVector<const Formula::Node *, 16> &nodes) {
  if (nodes.contains(formula.operator->()))
    return;
  for (const Formula &operand : formula->operands)
    collectNodes(operand, nodes);
  nodes.insert(formula.operator->());
}

SmallVector<const Formula::Node *> Formula::getNodes() const {
  llvm::SmallSetVector<const Node *, 16> nodes;
  collectNodes(*this, nodes);
  return {nodes.begin(), nodes.end()};
}

namespace mlir::paddle {

Formula pow(const Formula &x, const Formula &exponent) {
  if (exponent->kind == Formula::Literal && isa<FloatType>(x->type)) {
    if (exponent->value.real == 2)
      return x * x;
    if (exponent->value.real == 3)
      return x * x * x;
  }
  if (isa<FloatType>(x->type))
    return Formula::make(Formula::Pow, {x, exponent});
  // Paddle and onnxruntime raise integers in double precision.
  Type wide = Float64Type::get(x->type.getContext());
  return convert(pow(convert(x, wide), convert(exponent, wide)), x->type);
}

Formula convert(const Formula &x, Type type) {
  if (x->type == type)
    return x;
  if (type.isInteger(1))
    return !equal(x, 0);
  if (x->kind == Formula::Literal && isa<FloatType>(x->type) &&
      isa<FloatType>(type))
    return Formula::literal(Number::get(x->value.real, type), type);
  return Formula(Formula::Node{Formula::Convert, type, {x}, {}});
}

Formula reinterpret(const Formula &x, Type type) {
  return Formula(Formula::Node{Formula::Reinterpret, type, {x}, {}});
}

Formula clamp(const Formula &x, double low, double high) {
  Formula result = low == -HUGE_VAL ? x : select(x < low, low, x);
  return high == HUGE_VAL ? result : select(high < result, high, result);
}

Formula affine(const Formula &x, double scale, double bias) {
  Formula scaled = scale == 1 ? x : x * scale;
  return bias == 0 ? scaled : scaled + bias;
}

Formula fmod(const Formula &a, const Formula &b) {
  Formula quotient = a / b;
  return isa<FloatType>(quotient->type) ? Formula::make(Formula::Fmod, {a, b})
                                        : a - quotient * b;
}

/// Whether the truncated quotient, which leaves `rest`, was rounded up.
static Formula wasRoundedUp(const Formula &rest, const Formula &divisor) {
  return (!equal(rest, 0)) & ((rest < 0) ^ (divisor < 0));
}

Formula floorDivide(const Formula &a, const Formula &b) {
  Formula quotient = a / b;
  if (!isa<FloatType>(quotient->type))
    return Formula::make(Formula::FloorDivide, {a, b});
  // As Python does: floor(a / b) is one too large where the quotient rounds up
  // to a whole number.
  Formula rest = fmod(a, b), whole = roundEven((a - rest) / b);
  return select(equal(b, 0), quotient,
                select(wasRoundedUp(rest, b), whole - 1, whole));
}

Formula remainder(const Formula &a, const Formula &b) {
  if (!isa<FloatType>((a / b)->type))
    return a - floorDivide(a, b) * b;
  Formula rest = fmod(a, b);
  return select(wasRoundedUp(rest, b), rest + b, rest);
}

Formula trunc(const Formula &x) {
  return select(x < 0, floor(x * -1) * -1, floor(x));
}

Formula roundAway(const Formula &x) {
  Formula whole = trunc(x);
  return select(equal(abs(x - whole), 0.5), whole + sign(x), roundEven(x));
}

Formula sign(const Formula &x) {
  return select(0 < x, 1, select(x < 0, -1, x));
}

Formula complement(const Formula &x) {
  double allBits = x->type.isUnsignedInteger() ? HUGE_VAL : -1;
  return x ^ Formula::literal(Number::get(allBits, x->type), x->type);
}

/// The second factor undoes the rounding of 1 + x.
Formula log1p(const Formula &x) {
  Formula sum = x + 1;
  return select(equal(sum, 1) | equal(x, HUGE_VAL), x,
                log(sum) * (x / (sum - 1)));
}

Formula expm1(const Formula &x) {
  Formula half = tanh(x * 0.5);
  return select(abs(x) < 0.5, half * 2 / (1 - half), exp(x) - 1);
}

Formula asinh(const Formula &x) {
  Formula size = abs(x), square = x * x;
  return sign(x) * select(size < 1e9,
                          log1p(size + square / (sqrt(square + 1) + 1)),
                          log(size) + M_LN2);
}

} // namespace mlir::paddle

Formula paddle::applyFormula(Operation *op, ArrayRef<Formula> operands) {
  SmallVector<Formula> widened;
  for (const Formula &operand : operands) {
    bool isHalf = operand->type.isF16() || operand->type.isBF16();
    widened.push_back(isHalf && !isa<BitcastOp>(op)
                          ? convert(operand, Float32Type::get(op->getContext()))
                          : operand);
  }
  return convert(cast<ElementwiseOpInterface>(op).getFormula(widened),
                 getElementTypeOrSelf(op->getResult(0)));
}
