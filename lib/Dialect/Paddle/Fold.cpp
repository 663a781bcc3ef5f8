#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/MappedPages.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr unsigned maxChainLength = 32;

OperandRange paddle::getDataOperands(Operation *op) {
  auto shaped = dyn_cast<ShapeOpInterface>(op);
  return op->getOperands().take_front(shaped ? shaped.getNumDataOperands()
                                             : op->getNumOperands());
}

static bool areConstant(ArrayRef<Dim> dims) {
  return llvm::all_of(dims, [](Dim dim) { return dim.isConstant(); });
}

static int64_t countElements(ArrayRef<Dim> shape) {
  return Dim::product(shape).getOffset();
}

static LogicalResult traceView(ViewOpInterface op, ShapeAnalysis &shapes,
                               function_ref<void(unsigned, int64_t)> visit) {
  Layout source = Layout::dense(shapes.getShape(op->getOperand(0)));
  std::optional<Layout> view = op.getView(source, shapes);
  if (!view || !view->offset.isConstant() || !areConstant(view->strides))
    return failure();
  view->forEachOffset([&](int64_t offset) { visit(0, offset); });
  return success();
}

static void traceConcat(ConcatOp op, ShapeAnalysis &shapes,
                        function_ref<void(unsigned, int64_t)> visit) {
  int64_t axis = resolveAxis(op, op.getAxis());
  auto lengths = llvm::map_to_vector(op.getInputs(), [&](Value input) {
    return countElements(
        ArrayRef<Dim>(shapes.getShape(input)).drop_front(axis));
  });
  int64_t rows =
      countElements(ArrayRef<Dim>(shapes.getShape(op)).take_front(axis));
  for (int64_t row = 0; row < rows; ++row)
    for (auto [operand, length] : llvm::enumerate(lengths))
      for (int64_t i = 0; i < length; ++i)
        visit(operand, row * length + i);
}

static LogicalResult traceGather(GatherOp op, ShapeAnalysis &shapes,
                                 function_ref<void(unsigned, int64_t)> visit) {
  Shape indices;
  if (ShapeAnalysis::hasElements(op.getIndex()))
    indices = shapes.getElements(op.getIndex());
  else if (std::optional<HostTensor> constant = HostTensor::get(op.getIndex()))
    llvm::append_range(indices, constant->getIntegers());
  else
    return failure();

  Shape shape = shapes.getShape(op.getX());
  int64_t axis = resolveAxis(op.getX(), op.getAxis()),
          size = shape[axis].getOffset();
  if (!llvm::all_of(indices, [&](Dim i) {
        return i.isConstant() && i.getOffset() >= -size && i.getOffset() < size;
      }))
    return failure();
  int64_t rows = countElements(ArrayRef(shape).take_front(axis));
  int64_t length = countElements(ArrayRef(shape).drop_front(axis + 1));
  for (int64_t row = 0; row < rows; ++row)
    for (Dim index : indices)
      for (int64_t i = 0; i < length; ++i)
        visit(0,
              (row * size + llvm::mod(index.getOffset(), size)) * length + i);
  return success();
}

static LogicalResult
traceSetValue(SetValueOp op, ShapeAnalysis &shapes,
              function_ref<void(unsigned, int64_t)> visit) {
  Shape shape = shapes.getShape(op.getX());
  Layout range = op.getRange(Layout::dense(shape), shapes);
  if (!range.offset.isConstant() || !areConstant(range.sizes))
    return failure();
  std::vector<int64_t> targets, sources(countElements(shape), -1);
  range.forEachOffset([&](int64_t offset) { targets.push_back(offset); });
  auto target = targets.begin();
  Layout::dense(shapes.getShape(op.getValue()))
      .broadcastTo(range.sizes)
      .forEachOffset([&](int64_t offset) { sources[*target++] = offset; });
  for (auto [index, source] : llvm::enumerate(sources))
    visit(source >= 0, source >= 0 ? source : static_cast<int64_t>(index));
  return success();
}

LogicalResult
paddle::traceElements(Operation *op, ShapeAnalysis &shapes,
                      function_ref<void(unsigned, int64_t)> visit) {
  if (auto view = dyn_cast<ViewOpInterface>(op))
    return traceView(view, shapes, visit);
  if (auto gather = dyn_cast<GatherOp>(op))
    return traceGather(gather, shapes, visit);
  if (auto setValue = dyn_cast<SetValueOp>(op))
    return traceSetValue(setValue, shapes, visit);
  auto concat = dyn_cast<ConcatOp>(op);
  if (concat)
    traceConcat(concat, shapes, visit);
  return success(concat != nullptr);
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
  if (input.isSplat() && input.size() > freeElements)
    return std::nullopt;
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

static std::optional<HostTensor> fromIntegers(RankedTensorType type,
                                              ArrayRef<Dim> values) {
  if (!areConstant(values))
    return std::nullopt;
  HostTensor result(type);
  for (int64_t i = 0; i < result.size(); ++i)
    result.set(i, {.integer = values[i].getOffset()});
  return result;
}

/// Such a tensor is a constant, wherever it comes from.
static bool isEmpty(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape() && type.getNumElements() == 0;
}

static std::optional<HostTensor>
evaluateWith(Operation *op, ShapeAnalysis &shapes,
             function_ref<std::optional<HostTensor>(Value)> getOperand) {
  if (!isa<ShapeOpInterface>(op) || op->getNumResults() != 1)
    return std::nullopt;
  Value value = op->getResult(0);
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.hasStaticShape())
    return std::nullopt;
  if (ShapeAnalysis::hasElements(value))
    if (std::optional<HostTensor> known =
            fromIntegers(type, shapes.getElements(value)))
      return known;

  if (isEmpty(value))
    return HostTensor(type);

  SmallVector<HostTensor> operands;
  int64_t budget = freeElements;
  for (Value operand : getDataOperands(op)) {
    std::optional<HostTensor> constant =
        isEmpty(operand) ? HostTensor(cast<RankedTensorType>(operand.getType()))
                         : getOperand(operand);
    if (!constant)
      return std::nullopt;
    budget += constant->isSplat() ? 1 : constant->size();
    operands.push_back(*constant);
  }
  bool splat = type.getNumElements() > 0 &&
               isa<ElementwiseOpInterface, ViewOpInterface>(op) &&
               llvm::all_of(operands, [](const HostTensor &operand) {
                 return operand.isSplat();
               });
  if (!splat && type.getNumElements() > budget)
    return std::nullopt;

  if (isa<ElementwiseOpInterface>(op))
    return evaluateElementwise(op, operands, splat, shapes);
  if (auto reduce = dyn_cast<ReduceOpInterface>(op))
    return evaluateReduce(reduce, operands.front(), shapes);
  if (auto arange = dyn_cast<ArangeOp>(op)) {
    Dim start = shapes.getElements(arange.getStart())[0],
        step = shapes.getElements(arange.getStep())[0];
    return fromIntegers(
        type, llvm::map_to_vector(llvm::seq(type.getNumElements()),
                                  [&](int64_t i) { return start + step * i; }));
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

std::optional<HostTensor> paddle::evaluate(Operation *op,
                                           ShapeAnalysis &shapes) {
  std::optional<HostTensor> result = evaluateWith(
      op, shapes, [](Value operand) { return HostTensor::get(operand); });
  if (result)
    for (Value operand : op->getOperands())
      if (std::optional<HostTensor> source = HostTensor::get(operand))
        releasePages(source->getBytes());
  return result;
}

bool paddle::widensWeights(Operation *op) {
  if (!isa<CastOp>(op) || !getElementTypeOrSelf(op->getResult(0)).isF32())
    return false;
  Type stored = getElementTypeOrSelf(op->getOperand(0));
  std::optional<HostTensor> weights = HostTensor::get(op->getOperand(0));
  return (stored.isF16() || stored.isBF16()) && weights &&
         !weights->isSplat() && llvm::all_of(op->getUses(), [](OpOperand &use) {
           return use.getOperandNumber() == 1 &&
                  isa<MatmulOp, LinearOp, Conv2dOp, Conv2dTransposeOp>(
                      use.getOwner());
         });
}

// An operand counts by this op's share of its uses.
bool paddle::wouldGrow(Operation *op) {
  auto type = isa<ShapeOpInterface>(op)
                  ? cast<ShapedType>(op->getResult(0).getType())
                  : nullptr;
  if (!type || !type.hasStaticShape() || type.getNumElements() <= freeElements)
    return false;
  int64_t freed = 0;
  bool isSplat = true;
  for (Value operand : getDataOperands(op)) {
    std::optional<HostTensor> constant = HostTensor::get(operand);
    if (!constant)
      return false;
    isSplat &= constant->isSplat();
    freed += std::ssize(constant->getBytes()) / operand.getNumUses();
  }
  return !isSplat &&
         type.getNumElements() * getByteWidth(type.getElementType()) > freed;
}

std::optional<HostTensor> paddle::evaluateChain(Value value,
                                                ShapeAnalysis &shapes) {
  DenseMap<Value, std::optional<HostTensor>> known;
  auto visit = [&](auto &self, Value next,
                   unsigned length) -> std::optional<HostTensor> {
    if (auto found = known.find(next); found != known.end())
      return found->second;
    std::optional<HostTensor> result = HostTensor::get(next);
    if (!result && next.getDefiningOp() && length < maxChainLength)
      result = evaluateWith(next.getDefiningOp(), shapes, [&](Value operand) {
        return self(self, operand, length + 1);
      });
    return known[next] = result;
  };
  return visit(visit, value, 0);
}
