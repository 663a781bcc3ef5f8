// Runs a program in f64, and keeps beside each element a bound on what rounding
// in the program's own types may do to it: its slack.
//
// An op's slack is how far its result moves when each operand moves by its own
// slack and by one rounding step. So `1000.001 - 1000` has the slack of 1000,
// not that of 0.001, and a mask of -3.4e38 widens only the elements that it
// reaches.

#include "Program.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::paddle;

/// The relative rounding step. Attributes and literals are often f32, so f64
/// counts as no finer.
static double getStep(Type type) {
  if (!isa<FloatType>(type))
    return 0;
  return type.isF16() ? 0x1p-11 : type.isBF16() ? 0x1p-8 : FLT_EPSILON;
}

/// Below this, a result may be flushed to zero.
static double getSmallest(Type type) {
  return type.isF16() ? 0x1p-24 : FLT_MIN;
}

static Type widen(Type type) {
  return isa<FloatType>(type) ? Float64Type::get(type.getContext()) : type;
}

/// 0 for two NaNs, and infinite for one.
static double getDistance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  return std::isnan(a - b) ? HUGE_VAL : std::abs(a - b);
}

/// An f64 tensor with `compute(i)` as each element. Integers stay as they are.
static HostTensor mapFloats(const HostTensor &like,
                            function_ref<double(int64_t)> compute) {
  if (!holdsFloats(like))
    return like;
  HostTensor result(
      like.getType().clone(widen(like.getType().getElementType())));
  for (int64_t i = 0; i < result.size(); ++i)
    result.set(i, {.real = compute(i)});
  return result;
}

static Truth takeAsExact(const HostTensor &tensor) {
  return {mapFloats(tensor, [&](int64_t i) { return tensor[i].real; }),
          std::vector<double>(tensor.size())};
}

/// Whether the op's result can jump. One rounding step is then not allowed for,
/// since that would excuse every wrong answer at a tie.
static bool jumps(Operation *op) {
  return !isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) ||
         isa<FloorOp, CeilOp, RoundOp, TruncOp, SignOp, FloorDivideOp,
             RemainderOp, FmodOp, ThresholdedReluOp, HardShrinkOp>(op);
}

namespace {
/// An elementwise op, one element at a time.
struct ElementwiseStep {
  ElementwiseStep(Operation *op, const Formula &formula)
      : op(op), type(getElementTypeOrSelf(op->getResult(0))),
        evaluator(formula) {}
  double toReal(Number number) const {
    return isa<FloatType>(type) ? number.real
                                : static_cast<double>(number.integer);
  }
  double measureMove(unsigned operand, double amount, double center);
  bool isInexactOnIntegers() const;
  double measureRounding(double result) const;

  Operation *op;
  Type type;
  FormulaEvaluator evaluator;
  SmallVector<Number> values;
};
} // namespace

/// How far the result leaves `center` if one operand moves by `amount`.
double ElementwiseStep::measureMove(unsigned operand, double amount,
                                    double center) {
  if (amount == 0)
    return 0;
  Number kept = values[operand];
  Type own = getElementTypeOrSelf(op->getOperand(operand));
  if (std::isinf(amount) && !own.isInteger(1) && !isa<WhereOp>(op))
    return HUGE_VAL;
  double most = 0;
  for (double move : {-amount, amount}) {
    if (isa<FloatType>(own))
      values[operand].real = std::isinf(move) ? move : kept.real + move;
    else if (own.isInteger(1))
      values[operand].integer = !kept.integer;
    else
      values[operand] =
          Number::get(static_cast<double>(kept.integer) + move, own);
    std::optional<Number> moved = evaluator(values);
    // One side may lie outside the op's domain, as for the root of 0.
    if (moved && !std::isnan(toReal(*moved)))
      most = std::max(most, getDistance(toReal(*moved), center));
  }
  values[operand] = kept;
  return most;
}

/// Whether an integer passes through f64 here, as in a power, and is too large
/// for that or for its own type. The truth is then lost.
bool ElementwiseStep::isInexactOnIntegers() const {
  Type own = getElementTypeOrSelf(op->getOperand(0));
  auto overflows = [&](double value) {
    unsigned bits = type.getIntOrFloatBitWidth() - !type.isUnsignedInteger();
    return std::abs(value) > std::exp2(std::min(bits, 53U));
  };
  auto first = static_cast<double>(values.front().integer);
  if (isa<FloatType>(own))
    return isa<CastOp>(op) && isa<IntegerType>(type) && !type.isInteger(1) &&
           overflows(values.front().real);
  if (isa<CastOp>(op))
    return type.isF64() && overflows(first);
  return isa<PowOp>(op) &&
         overflows(std::pow(first, static_cast<double>(values.back().integer)) +
                   1);
}

double ElementwiseStep::measureRounding(double result) const {
  if (isInexactOnIntegers())
    return HUGE_VAL;
  if (jumps(op) || std::isnan(result))
    return 0;
  bool hasCause = llvm::any_of(values, [](Number value) {
    return (value.real == 0 && value.integer == 0) ||
           !std::isfinite(value.real);
  });
  // Without a zero or an infinity among the operands, even f64 has overflowed
  // or underflowed.
  if (std::isinf(result))
    return hasCause ? 0 : HUGE_VAL;
  if (result == 0 && (hasCause || isa<ReluOp, Relu6Op, ClipOp>(op)))
    return 0;
  // GELU's own formula cancels, in 1 + erf(x).
  double size = std::abs(isa<GeluOp>(op) ? values[0].real : result);
  return getStep(type) * size + getSmallest(type);
}

/// With `trustsTies`, an operand that is the same in f64 counts as exact.
static std::optional<Truth> runElementwise(Operation *op,
                                           ArrayRef<const Truth *> operands,
                                           ArrayRef<HostTensor> rounded,
                                           bool trustsTies) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  SmallVector<Formula> inputs;
  SmallVector<std::vector<int64_t>> sources;
  for (auto [i, operand] : llvm::enumerate(op->getOperands())) {
    inputs.push_back(Formula::input(i, widen(getElementTypeOrSelf(operand))));
    sources.push_back(listSources(op, operand));
  }
  Type wide = widen(type.getElementType());
  ElementwiseStep step(
      op, isa<CastOp>(op) && isa<FloatType>(wide)
              ? convert(inputs[0], wide)
              : cast<ElementwiseOpInterface>(op).getFormula(inputs));
  step.values.resize(operands.size());
  Truth result = {HostTensor(type.clone(wide)), {}};
  bool canJump = jumps(op);
  for (int64_t index = 0; index < type.getNumElements(); ++index) {
    for (auto [i, operand] : llvm::enumerate(operands))
      step.values[i] = operand->value[sources[i][index]];
    std::optional<Number> value = step.evaluator(step.values);
    result.value.set(index, value.value_or(Number()));
    double center = step.toReal(value.value_or(Number())),
           slack = value ? step.measureRounding(center) : HUGE_VAL;
    for (auto [i, operand] : llvm::enumerate(operands)) {
      int64_t source = sources[i][index];
      double amount = operand->slack[source], real = step.values[i].real;
      if (canJump && trustsTies && std::isfinite(amount) &&
          holdsFloats(rounded[i]) && rounded[i][source].real == real)
        amount = 0;
      if (!canJump && std::isfinite(real))
        amount +=
            getStep(rounded[i].getType().getElementType()) * std::abs(real);
      slack += step.measureMove(i, amount, center);
    }
    result.slack.push_back(slack);
  }
  return result;
}

/// An op that moves, compares, adds up or multiplies elements.
static std::optional<Truth> runOther(Operation *op,
                                     ArrayRef<const Truth *> operands,
                                     ShapeAnalysis &shapes) {
  auto runOn = [&](function_ref<double(double, double, int64_t)> change) {
    auto tensors = llvm::map_to_vector(operands, [&](const Truth *operand) {
      return mapFloats(operand->value, [&](int64_t i) {
        return change(operand->value[i].real, operand->slack[i], i);
      });
    });
    return evaluateWide(op, tensors, shapes);
  };
  std::optional<HostTensor> value =
      runOn([](double real, double, int64_t) { return real; });
  if (!value)
    return std::nullopt;
  // Nothing is known of what an uncertain integer leads to.
  bool isUncertain = llvm::any_of(operands, [](const Truth *operand) {
    return !holdsFloats(operand->value) &&
           llvm::any_of(operand->slack, [](double one) { return one > 0; });
  });
  Truth result = {
      *value, std::vector<double>(value->size(), isUncertain ? HUGE_VAL : 0)};
  auto addDistance = [&](const std::optional<HostTensor> &a,
                         const std::optional<HostTensor> &b) {
    for (auto [i, slack] : llvm::enumerate(result.slack)) {
      auto at = static_cast<int64_t>(i);
      slack += a && b ? getDistance(a->getReal(at), b->getReal(at)) : HUGE_VAL;
    }
  };
  auto raise = [](double real, double slack) {
    return std::isinf(slack) ? slack : real + slack;
  };
  if (isa<ArgMaxOp, ArgMinOp, ArgSortOp>(op)) {
    // Tilting the elements either way shows which order is in doubt.
    auto count = static_cast<double>(operands.front()->value.size());
    for (double tilt : {-count, count})
      addDistance(value, runOn([&](double real, double slack, int64_t i) {
                    return real + slack * tilt * static_cast<double>(i);
                  }));
    return result;
  }
  if (!holdsFloats(*value))
    return result;
  auto pool = op->getAttrOfType<StringAttr>("pooling_type");
  if (op->hasTrait<MovesElements>() ||
      isa<MaxOp, MinOp, SetValueOp, TakeAlongAxisOp, GatherNdOp>(op) ||
      (pool && pool == "max")) {
    addDistance(value, runOn([&](double real, double slack, int64_t) {
                  return raise(real, slack);
                }));
    // The maximum of a window that holds only padding means nothing.
    for (auto [i, slack] : llvm::enumerate(result.slack))
      if (double real = (*value)[static_cast<int64_t>(i)].real;
          real == -DBL_MAX || (!std::isfinite(real) &&
                               llvm::any_of(operands, [](const Truth *operand) {
                                 return llvm::is_contained(operand->slack,
                                                           HUGE_VAL);
                               })))
        slack = HUGE_VAL;
    return result;
  }
  // The error of a sum grows with the magnitudes of its terms.
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto getSize = [](double real) {
    return std::isfinite(real) ? std::abs(real) : 0;
  };
  std::optional<HostTensor> sizes =
      runOn([&](double real, double, int64_t) { return getSize(real); });
  addDistance(sizes, runOn([&](double real, double slack, int64_t) {
                return raise(getSize(real) * (1 + 2 * getStep(type)), slack);
              }));
  for (double &slack : result.slack)
    slack += slack > 0 ? getSmallest(type) : 0;
  return result;
}

/// Whether a sum with an ordinary number may lose an element even in f64.
static bool hasExtremes(const HostTensor &tensor) {
  return llvm::any_of(llvm::seq(tensor.size()), [&](int64_t i) {
    double size = std::abs(tensor.getReal(i));
    return std::isnormal(size) && (size < 1e-9 || size > 1e9);
  });
}

std::optional<std::vector<Truth>> Program::runExactly(const Tensors &inputs) {
  std::optional<DenseMap<Value, HostTensor>> rounded = runAll(inputs);
  if (!rounded)
    return std::nullopt;
  bool trustsTies = llvm::none_of(inputs, hasExtremes);
  DenseMap<Value, Truth> known;
  for (const auto &[value, tensor] : constants)
    known.try_emplace(value, takeAsExact(tensor));
  for (auto [argument, input] : llvm::zip(function.getArguments(), inputs))
    known.try_emplace(argument, takeAsExact(input));
  for (Operation *op : steps) {
    SmallVector<const Truth *> operands;
    SmallVector<HostTensor> plain;
    for (Value operand : getDataOperands(op)) {
      operands.push_back(&known.at(operand));
      plain.push_back(rounded->at(operand));
    }
    std::optional<Truth> result =
        isa<ElementwiseOpInterface>(op)
            ? runElementwise(op, operands, plain, trustsTies)
            : runOther(op, operands, shapes);
    if (!result)
      return std::nullopt;
    // The error that the program really makes counts in any case. It is
    // infinite where its own type overflows.
    const HostTensor &actual = rounded->at(op->getResult(0));
    for (int64_t i = 0; i < actual.size(); ++i)
      result->slack[i] =
          std::max(result->slack[i],
                   getDistance(actual.getReal(i), result->value.getReal(i)));
    known.try_emplace(op->getResult(0), std::move(*result));
  }
  std::vector<Truth> results;
  for (Value result : getResults())
    results.push_back(known.at(result));
  return results;
}
