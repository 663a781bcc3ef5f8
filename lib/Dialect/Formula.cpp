#include "paddle-mlir/Dialect/Formula.h"
#include "paddle-mlir/Dialect/Interfaces.h"

#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>

using namespace mlir;
using namespace mlir::paddle;

static bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

static double roundTo(double value, Type type) {
  if (type.isF32())
    return static_cast<float>(value);
  if (type.isF64())
    return value;
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(cast<FloatType>(type).getFloatSemantics(),
                  APFloat::rmNearestTiesToEven, &losesInfo);
  return rounded.convertToDouble();
}

static int64_t wrapTo(uint64_t value, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  return isUnsigned(type) ? static_cast<int64_t>(
                                value & llvm::maskTrailingOnes<uint64_t>(width))
                          : llvm::SignExtend64(value, width);
}

Number Number::get(double value, Type type) {
  if (isa<FloatType>(type))
    return {.real = roundTo(value, type)};
  if (type.isInteger(1))
    return {.integer = value != 0};
  llvm::APSInt result(type.getIntOrFloatBitWidth(), isUnsigned(type));
  bool isExact = false;
  APFloat(value).convertToInteger(result, APFloat::rmTowardZero, &isExact);
  return {.integer = wrapTo(result.getZExtValue(), type)};
}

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
  return x ^ Formula::literal({.integer = wrapTo(-1, x->type)}, x->type);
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
    widened.push_back(isHalf
                          ? convert(operand, Float32Type::get(op->getContext()))
                          : operand);
  }
  return convert(cast<ElementwiseOpInterface>(op).getFormula(widened),
                 getElementTypeOrSelf(op->getResult(0)));
}

FormulaEvaluator::FormulaEvaluator(const Formula &formula) : formula(formula) {
  formula.fold<unsigned>(
      [&](const Formula::Node &node, ArrayRef<unsigned> operands) {
        program.push_back({&node, SmallVector<unsigned, 3>(operands)});
        return program.size() - 1;
      });
  values.resize(program.size());
}

static double computeReal(Formula::Kind kind, double a, double b) {
  switch (kind) {
  case Formula::Add:
    return a + b;
  case Formula::Subtract:
    return a - b;
  case Formula::Multiply:
    return a * b;
  case Formula::Divide:
    return a / b;
  case Formula::Pow:
    return std::pow(a, b);
  case Formula::Abs:
    return std::abs(a);
  case Formula::Exp:
    return std::exp(a);
  case Formula::Log:
    return std::log(a);
  case Formula::Sqrt:
    return std::sqrt(a);
  case Formula::Erf:
    return std::erf(a);
  case Formula::Tanh:
    return std::tanh(a);
  case Formula::Sin:
    return std::sin(a);
  case Formula::Cos:
    return std::cos(a);
  case Formula::Floor:
    return std::floor(a);
  case Formula::Fmod:
    return std::fmod(a, b);
  case Formula::RoundEven:
    return std::nearbyint(a);
  case Formula::Tan:
    return std::tan(a);
  case Formula::Asin:
    return std::asin(a);
  case Formula::Acos:
    return std::acos(a);
  case Formula::Atan:
    return std::atan(a);
  case Formula::Atan2:
    return std::atan2(a, b);
  case Formula::Sinh:
    return std::sinh(a);
  case Formula::Cosh:
    return std::cosh(a);
  case Formula::Less:
    return a < b;
  case Formula::Equal:
    return a == b;
  default:
    llvm_unreachable("not an operation on floats");
  }
}

static std::optional<uint64_t> computeInteger(Formula::Kind kind, int64_t a,
                                              int64_t b, Type type) {
  auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
  switch (kind) {
  case Formula::Add:
    return x + y;
  case Formula::Subtract:
    return x - y;
  case Formula::Multiply:
    return x * y;
  case Formula::Divide:
    if (b == 0)
      return std::nullopt;
    if (isUnsigned(type))
      return x / y;
    return b == -1 ? 0 - x : a / b;
  case Formula::Abs:
    return a < 0 && !isUnsigned(type) ? 0 - x : x;
  case Formula::Less:
    return isUnsigned(type) ? x < y : a < b;
  case Formula::Equal:
    return a == b;
  case Formula::And:
    return x & y;
  case Formula::Or:
    return x | y;
  case Formula::Xor:
    return x ^ y;
  case Formula::FloorDivide:
    if (b == 0 || b == -1 || isUnsigned(type))
      return computeInteger(Formula::Divide, a, b, type);
    return llvm::divideFloorSigned(a, b);
  case Formula::ShiftLeft:
    return y < 64 ? x << y : 0;
  case Formula::ShiftRight:
    if (isUnsigned(type))
      return y < 64 ? x >> y : 0;
    return a >> std::min<uint64_t>(y, 63);
  default:
    llvm_unreachable("not an operation on integers");
  }
}

static std::optional<Number> convertNumber(Number value, Type from, Type to) {
  if (isa<FloatType>(to) && isa<FloatType>(from))
    return Number::get(value.real, to);
  if (isa<FloatType>(to))
    return Number::get(
        isUnsigned(from)
            ? static_cast<double>(static_cast<uint64_t>(value.integer))
            : static_cast<double>(value.integer),
        to);
  if (!isa<FloatType>(from))
    return Number{.integer = wrapTo(value.integer, to)};
  if (std::isnan(value.real) || std::abs(value.real) >= 0x1p63)
    return std::nullopt;
  return Number{.integer = wrapTo(static_cast<int64_t>(value.real), to)};
}

std::optional<Number> FormulaEvaluator::operator()(ArrayRef<Number> inputs) {
  for (auto [result, instruction] : llvm::zip_equal(values, program)) {
    const Formula::Node &node = *instruction.node;
    if (node.operands.empty()) {
      result =
          node.kind == Formula::Input ? inputs[node.value.integer] : node.value;
      continue;
    }
    Number a = values[instruction.operands.front()],
           b = values[instruction.operands.back()];
    Type operandType = node.operands.front()->type;
    if (node.kind == Formula::Select) {
      result = a.integer ? values[instruction.operands[1]] : b;
    } else if (node.kind == Formula::Convert) {
      std::optional<Number> converted =
          convertNumber(a, operandType, node.type);
      if (!converted)
        return std::nullopt;
      result = *converted;
    } else if (isa<IntegerType>(operandType)) {
      std::optional<uint64_t> computed =
          computeInteger(node.kind, a.integer, b.integer, operandType);
      if (!computed)
        return std::nullopt;
      result = {.integer = wrapTo(*computed, node.type)};
    } else {
      double computed = computeReal(node.kind, a.real, b.real);
      result = node.type == operandType
                   ? Number{.real = roundTo(computed, node.type)}
                   : Number{.integer = computed != 0};
    }
  }
  return values.back();
}
