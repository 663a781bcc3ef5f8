// Arithmetic on the host, with the rounding and wrapping of each element type.

#include "mlir/IR/BuiltinAttributes.h"
#include "paddle-mlir/Dialect/Formula.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/APSInt.h"

#include <cmath>

using namespace mlir;
using namespace mlir::paddle;

static bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

/// Many times faster than `APFloat`. An f16 has 10 bits after its leading one,
/// and below 2^-14 a fixed step.
static double roundToHalf(double value) {
  if (!std::isnormal(value))
    return std::isfinite(value) ? std::copysign(0.0, value) : value;
  double step = std::ldexp(1.0, std::max(std::ilogb(value), -14) - 10),
         rounded = std::nearbyint(value / step) * step;
  return std::abs(rounded) > 65504 ? std::copysign(HUGE_VAL, value) : rounded;
}

static double roundTo(double value, Type type) {
  if (type.isF32())
    return static_cast<float>(value);
  if (type.isF64())
    return value;
  if (type.isF16())
    return roundToHalf(value);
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

/// Nothing for a NaN, whose bits a double does not keep.
static std::optional<Number> reinterpretNumber(Number value, Type from,
                                               Type to) {
  APInt bits =
      isa<FloatType>(from)
          ? FloatAttr::get(from, value.real).getValue().bitcastToAPInt()
          : APInt(64, value.integer).trunc(from.getIntOrFloatBitWidth());
  Number result = {.integer = bits.getSExtValue()};
  if (auto real = dyn_cast<FloatType>(to))
    result = {.real =
                  APFloat(real.getFloatSemantics(), bits).convertToDouble()};
  else
    result.integer = wrapTo(result.integer, to);
  if (std::isnan(value.real) || std::isnan(result.real))
    return std::nullopt;
  return result;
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
    } else if (node.kind == Formula::Convert ||
               node.kind == Formula::Reinterpret) {
      std::optional<Number> converted =
          node.kind == Formula::Convert
              ? convertNumber(a, operandType, node.type)
              : reinterpretNumber(a, operandType, node.type);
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
