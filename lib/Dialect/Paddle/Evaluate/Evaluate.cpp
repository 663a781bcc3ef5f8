// Computes one op on the host: elementwise ops, reductions and views here, and
// a composite op through its decomposition.

#include "Evaluate.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::paddle;

void paddle::forEachPosition(ArrayRef<int64_t> sizes,
                             function_ref<void(const Position &)> visit) {
  if (llvm::is_contained(sizes, 0))
    return;
  for (Position position(sizes.size());;) {
    visit(position);
    size_t axis = sizes.size();
    while (axis > 0 && ++position[axis - 1] == sizes[axis - 1])
      position[--axis] = 0;
    if (axis == 0)
      return;
  }
}

bool paddle::givesSplat(Operation *op, ArrayRef<HostTensor> operands) {
  return isa<ElementwiseOpInterface, ViewOpInterface>(op) &&
         cast<ShapedType>(op->getResult(0).getType()).getNumElements() > 0 &&
         llvm::all_of(operands, std::mem_fn(&HostTensor::isSplat));
}

/// Scaling a model's filters is nearly all of its folding, and an interpreter
/// would take seconds over it.
static HostTensor scaleFloats(RankedTensorType type, const HostTensor &weights,
                              const HostTensor &factors, Layout factorLayout) {
  auto read = [](const HostTensor &tensor, int64_t index) {
    return llvm::support::endian::read<float, llvm::endianness::native>(
        tensor.getAddress(index));
  };
  auto values = std::make_shared<std::vector<float>>(weights.size());
  float *products = values->data();
  int64_t index = 0;
  collapseAxes(factorLayout);
  factorLayout.forEachOffset([&](int64_t offset) {
    products[index] = read(weights, index) * read(factors, offset);
    ++index;
  });
  return {type,
          ArrayRef(reinterpret_cast<const char *>(products),
                   values->size() * sizeof(float)),
          values};
}

static std::optional<HostTensor>
evaluateElementwise(Operation *op, ArrayRef<HostTensor> operands, bool splat,
                    ShapeAnalysis &shapes) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  auto getLayout = [&](unsigned operand) {
    return Layout::dense(shapes.getShape(op->getOperand(operand)))
        .broadcastTo(shapes.getShape(op->getResult(0)));
  };
  if (isa<MultiplyOp>(op) && type.getElementType().isF32() &&
      !operands[0].isSplat() && operands[0].getType() == type)
    return scaleFloats(type, operands[0], operands[1], getLayout(1));
  HostTensor result(type, splat);
  SmallVector<Formula> inputs;
  // For the operands that broadcast, where each result element comes from.
  SmallVector<std::vector<int64_t>> sources(operands.size());
  for (unsigned i = 0; i < operands.size(); ++i) {
    Type element = operands[i].getType().getElementType();
    inputs.push_back(operands[i].isSplat()
                         ? Formula::literal(operands[i][0], element)
                         : Formula::input(i, element));
    if (!operands[i].isSplat() && operands[i].size() != result.size())
      getLayout(i).forEachOffset(
          [&](int64_t offset) { sources[i].push_back(offset); });
  }
  FormulaEvaluator evaluator(applyFormula(op, inputs));
  SmallVector<Number> values(operands.size());
  for (int64_t index = 0, count = splat ? 1 : result.size(); index < count;
       ++index) {
    for (unsigned i = 0; i < operands.size(); ++i)
      if (!operands[i].isSplat())
        values[i] = operands[i][sources[i].empty() ? index : sources[i][index]];
    std::optional<Number> value = evaluator(values);
    if (!value)
      return std::nullopt;
    result.set(index, *value);
  }
  return result;
}

/// Floats are summed in f64, as the plain loops of compiled code do.
static std::optional<HostTensor> evaluateReduce(ReduceOpInterface op,
                                                const HostTensor &input,
                                                ShapeAnalysis &shapes) {
  Type stored = input.getType().getElementType(),
       type =
           isa<FloatType>(stored) ? Float64Type::get(op.getContext()) : stored;
  HostTensor result(cast<RankedTensorType>(op->getResult(0).getType()));
  Shape shape = shapes.getShape(op->getOperand(0)), kept = shape;
  Number count = {.integer = 1};
  for (auto [size, isReduced] : llvm::zip_equal(kept, op.getReducedAxes()))
    if (isReduced)
      count.integer *= std::exchange(size, 1).getOffset();
  count.real = static_cast<double>(count.integer);
  Formula a = Formula::input(0, type), x = Formula::input(1, type);
  FormulaEvaluator step(op.getStep(a, x)),
      finish(convert(op.getFinish(a, x), stored));
  std::vector<Number> totals(result.size(), Number::get(op.getStart(), type));
  int64_t next = 0;
  Layout::dense(kept).broadcastTo(shape).forEachOffset([&](int64_t offset) {
    totals[offset] = step({totals[offset], input[next++]}).value_or(Number());
  });
  for (int64_t i = 0; i < result.size(); ++i) {
    std::optional<Number> value = finish({totals[i], count});
    if (!value)
      return std::nullopt;
    result.set(i, *value);
  }
  return result;
}

/// Merged weights are large, so whole rows are copied at once.
static HostTensor evaluateConcat(ConcatOp op, ArrayRef<HostTensor> parts) {
  auto type = cast<RankedTensorType>(op.getType());
  int64_t width = getByteWidth(type.getElementType()),
          rows = llvm::product_of(
              type.getShape().take_front(resolveAxis(op, op.getAxis())));
  auto bytes = std::make_shared<std::vector<char>>();
  bytes->reserve(type.getNumElements() * width);
  for (int64_t row = 0; row < rows; ++row) {
    for (const HostTensor &part : parts) {
      int64_t length = part.size() / rows, run = part.isSplat() ? 1 : length;
      for (int64_t i = 0; i < length; i += run)
        llvm::append_range(
            *bytes, ArrayRef(part.getAddress(row * length + i), run * width));
    }
  }
  return {type, *bytes, bytes};
}

/// Builds simpler ops for `op` in a block of their own, and runs those. As in
/// compiled code, they work in f32 where `op` has 16 bits.
static std::optional<HostTensor>
evaluateDecomposed(Operation *op, ArrayRef<HostTensor> operands,
                   ShapeAnalysis &shapes) {
  Block scratch;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(&scratch);
  GraphBuilder b(builder, shapes, op->getLoc());
  auto widened = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    Type type = getElementTypeOrSelf(operand);
    return type.isF16() || type.isBF16() ? b.cast(operand, builder.getF32Type())
                                         : operand;
  });
  Value copy = b.rebuild(op, widened), result;
  if (Operation *wide = copy ? copy.getDefiningOp() : nullptr)
    result = isComposite(wide)
                 ? cast<DecomposableOpInterface>(wide).decompose(b).front()
                 : buildResizeByGather(b, widened[0], getResizeOptions(wide));
  result = b.cast(result, getElementTypeOrSelf(op->getResult(0)));

  DenseMap<Value, HostTensor> known;
  for (auto [value, tensor] : llvm::zip(op->getOperands(), operands))
    known.try_emplace(value, tensor);
  for (Operation &step : scratch) {
    if (b.hasFailed() || step.getNumResults() != 1 || step.getResult(0) == copy)
      continue;
    SmallVector<HostTensor> inputs;
    for (Value input : getDataOperands(&step))
      if (auto found = known.find(input); found != known.end())
        inputs.push_back(found->second);
    auto type = dyn_cast<ShapedType>(step.getResult(0).getType());
    bool isReady = !inputs.empty() && isa<ShapeOpInterface>(step) &&
                   !isa<ShapeOp>(step) && type.hasStaticShape() &&
                   type.getNumElements() <= maxFoldedElements &&
                   inputs.size() == getDataOperands(&step).size();
    if (std::optional<HostTensor> value =
            isReady ? evaluateOn(&step, inputs, shapes)
                    : evaluateChain(step.getResult(0), shapes))
      known.try_emplace(step.getResult(0), *value);
  }
  auto found = known.find(result);
  b.rollBack();
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

std::optional<HostTensor> paddle::evaluateOn(Operation *op,
                                             ArrayRef<HostTensor> operands,
                                             ShapeAnalysis &shapes) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (type.getNumElements() == 0)
    return HostTensor(type);
  bool splat = givesSplat(op, operands);
  if (isa<ElementwiseOpInterface>(op))
    return evaluateElementwise(op, operands, splat, shapes);
  if (auto reduce = dyn_cast<ReduceOpInterface>(op))
    return evaluateReduce(reduce, operands.front(), shapes);
  if (auto concat = dyn_cast<ConcatOp>(op))
    return evaluateConcat(concat, operands);
  if (isComposite(op) || isa<NearestInterpOp, BilinearInterpOp>(op))
    return evaluateDecomposed(op, operands, shapes);
  if (!isa<ViewOpInterface, SetValueOp>(op)) {
    std::optional<HostTensor> result = evaluateIndexOp(op, operands);
    return result ? result : evaluateWindowOrProduct(op, operands, shapes);
  }
  HostTensor result(type, splat);
  int64_t next = 0;
  auto take = [&](unsigned operand, int64_t index) {
    result.copy(next++, operands[operand], index);
  };
  if (splat)
    take(0, 0);
  else if (failed(traceElements(op, shapes, take)))
    return std::nullopt;
  return result;
}
