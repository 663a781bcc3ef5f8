#include "Folding.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/Support/Format.h"

#include <cmath>

using namespace mlir;
using namespace mlir::paddle;

// Of f16: what rounds to infinity, the smallest normal number, and the step
// between the numbers below that.
constexpr double halfOverflow = 65520, halfMinNormal = 0x1p-14,
                 halfMinStep = 0x1p-24;

// Trained weights always include some that are nearly 0, and their digits do
// not matter beside the others'. So one weight may lose more than the largest
// that shares its factor, which is the largest of its channel.
constexpr double maxErrorOfLargest = 0x1p-9, maxErrorOfAny = 0.01;

static bool underflows(double value, double maxError) {
  double size = std::abs(value);
  return size < halfMinNormal &&
         std::abs(std::remainder(size, halfMinStep)) > maxError * size;
}

/// The created ops that depend on constants alone.
static SmallVector<Operation *> findFoldable(GraphBuilder &builder) {
  SmallVector<Operation *> foldable;
  auto isConstant = [&](Value value) {
    Operation *source = value.getDefiningOp();
    return source && (source->hasTrait<OpTrait::ConstantLike>() ||
                      llvm::is_contained(foldable, source));
  };
  for (Operation *op : builder.getCreated())
    if (isa<ShapeOpInterface>(op) &&
        llvm::all_of(getDataOperands(op), isConstant))
      foldable.push_back(op);
  return foldable;
}

namespace {
/// A constant operand, broadcast to its op's result.
struct Operand {
  HostTensor tensor;
  /// Where each element of the result comes from. Empty if all operands are
  /// splats.
  std::vector<int64_t> offsets = {};

  int64_t getOffset(int64_t index) const {
    return offsets.empty() ? 0 : offsets[index];
  }
  int64_t size() const { return tensor.size(); }
};
} // namespace

/// Nothing unless all are f16 constants.
static std::optional<SmallVector<Operand>>
evaluateOperands(Operation *op, ShapeAnalysis &shapes) {
  SmallVector<Operand> operands;
  for (Value value : op->getOperands()) {
    std::optional<HostTensor> tensor = evaluateChain(value, shapes);
    if (!tensor || !getElementTypeOrSelf(value).isF16())
      return std::nullopt;
    operands.push_back({*tensor});
  }
  if (llvm::all_of(operands, [](const Operand &operand) {
        return operand.tensor.isSplat();
      }))
    return operands;
  for (auto [operand, value] : llvm::zip_equal(operands, op->getOperands()))
    Layout::dense(shapes.getShape(value))
        .broadcastTo(shapes.getShape(op->getResult(0)))
        .forEachOffset(
            [&](int64_t offset) { operand.offsets.push_back(offset); });
  return operands;
}

/// Computes an elementwise op in f64, and returns a result that f16 would ruin.
static std::optional<double> findValueOutOfRange(Operation *op,
                                                 ArrayRef<Operand> operands) {
  SmallVector<Formula> inputs;
  for (unsigned i = 0; i < operands.size(); ++i)
    inputs.push_back(Formula::input(i, Float64Type::get(op->getContext())));
  if (llvm::any_of(operands,
                   [](const Operand &operand) { return operand.size() == 0; }))
    return std::nullopt;
  int64_t count = std::max<int64_t>(std::ssize(operands.front().offsets), 1);
  FormulaEvaluator compute(cast<ElementwiseOpInterface>(op).getFormula(inputs));
  auto [factor, weights] =
      std::ranges::minmax_element(operands, {}, &Operand::size);
  // Each element of a vector, such as a variance, is a channel of its own.
  auto getChannel = [&, isVector = getRank(op->getResult(0)) <=
                                   1](int64_t index) -> int64_t {
    if (isVector)
      return index;
    return operands.size() > 1 ? factor->getOffset(index) : 0;
  };
  std::vector<double> largest(getChannel(count - 1) + 1);

  SmallVector<Number> values(operands.size());
  for (int64_t index = 0; index < count; ++index) {
    for (auto [value, operand] : llvm::zip_equal(values, operands))
      value = operand.tensor[operand.getOffset(index)];
    if (!llvm::all_of(values,
                      [](Number value) { return std::isfinite(value.real); }))
      continue;
    double exact = compute(values).value_or(Number()).real;
    bool wasNormal =
        std::abs(values[weights - operands.begin()].real) >= halfMinNormal;
    if (!(std::abs(exact) < halfOverflow) ||
        (wasNormal && underflows(exact, maxErrorOfAny)))
      return exact;
    double &channel = largest[getChannel(index)];
    channel = std::max(channel, std::abs(exact));
  }
  for (double value : largest)
    if (underflows(value, maxErrorOfLargest))
      return value;
  return std::nullopt;
}

void paddle::checkHalfRange(GraphBuilder &builder) {
  auto refuse = [&](double value) {
    builder.fail(llvm::formatv("the replacement needs the constant {0}, which "
                               "is outside the range of f16",
                               llvm::format("%g", value)));
  };
  auto givesHalf = [](Operation *op) {
    return getElementTypeOrSelf(op->getResult(0)).isF16();
  };
  // A written file holds this attribute as a constant of the tensor's type.
  for (Operation *op : builder.getCreated())
    if (isa<ScaleOp, AttentionOp>(op) && givesHalf(op))
      if (auto scale = op->getAttrOfType<FloatAttr>("scale"))
        if (double value = scale.getValueAsDouble();
            std::abs(value) >= halfOverflow ||
            underflows(value, maxErrorOfLargest))
          return refuse(value);
  for (Operation *op : findFoldable(builder))
    if (isa<ElementwiseOpInterface>(op) && givesHalf(op))
      if (auto operands = evaluateOperands(op, builder.getShapes()))
        if (std::optional<double> value = findValueOutOfRange(op, *operands))
          return refuse(*value);
}

void paddle::checkWeightsStayShared(GraphBuilder &builder) {
  for (Operation *op : findFoldable(builder)) {
    for (Value operand : getDataOperands(op)) {
      std::optional<HostTensor> weight = HostTensor::get(operand);
      if (weight && !weight->isSplat() && weight->size() > freeElements &&
          llvm::any_of(operand.getUsers(), [&](Operation *user) {
            return user->getBlock() != op->getBlock();
          }))
        builder.fail("the replacement would copy a weight that another branch "
                     "or loop also uses");
    }
  }
}
