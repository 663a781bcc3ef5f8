#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "Evaluate/Evaluate.h"
#include "paddle-mlir/Dialect/MappedPages.h"
#include "paddle-mlir/Dialect/Paddle/Composite.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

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

/// Whether `op` costs more than a pass over its result, and is thus worth
/// folding even if that result is large.
static bool isCostly(Operation *op) {
  return !isa<ElementwiseOpInterface, ViewOpInterface, GatherOp, ArangeOp,
              ConcatOp, SetValueOp>(op);
}

static std::optional<HostTensor>
evaluateWith(Operation *op, ShapeAnalysis &shapes, int64_t room,
             function_ref<std::optional<HostTensor>(Value)> getOperand) {
  if (!isa<ShapeOpInterface>(op) || op->getNumResults() != 1 ||
      !isMemoryEffectFree(op))
    return std::nullopt;
  // A check of a constant must still be made.
  if (auto check = dyn_cast<CheckOp>(op);
      check && shapes.getElements(check.getCondition()).front() != 1)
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
  int64_t stored = 0, spanned = 0;
  for (Value operand : getDataOperands(op)) {
    std::optional<HostTensor> constant =
        isEmpty(operand) ? HostTensor(cast<RankedTensorType>(operand.getType()))
                         : getOperand(operand);
    if (!constant)
      return std::nullopt;
    stored += constant->isSplat() ? 1 : constant->size();
    spanned += constant->size();
    operands.push_back(*constant);
  }
  if (givesSplat(op, operands))
    return evaluateOn(op, operands, shapes);
  // A huge splat is stored as one element, but would be read whole.
  if (isCostly(op) && spanned - stored > maxFoldedElements)
    return std::nullopt;
  if (isCostly(op) && stored > std::ssize(operands))
    room = std::max(room, maxFoldedElements);
  if (type.getNumElements() > stored + room)
    return std::nullopt;
  auto arange = dyn_cast<ArangeOp>(op);
  if (!arange)
    return evaluateOn(op, operands, shapes);
  Dim start = shapes.getElements(arange.getStart())[0],
      step = shapes.getElements(arange.getStep())[0];
  return fromIntegers(
      type, llvm::map_to_vector(llvm::seq(type.getNumElements()),
                                [&](int64_t i) { return start + step * i; }));
}

std::optional<HostTensor> paddle::evaluate(Operation *op, ShapeAnalysis &shapes,
                                           int64_t room) {
  std::optional<HostTensor> result = evaluateWith(
      op, shapes, room, [](Value operand) { return HostTensor::get(operand); });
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
    if (!result)
      result = HostTensor::get(shapes.getAssumedConstant(next));
    if (!result && next.getDefiningOp() && length < maxChainLength)
      result = evaluateWith(
          next.getDefiningOp(), shapes, freeElements,
          [&](Value operand) { return self(self, operand, length + 1); });
    return known[next] = result;
  };
  return visit(visit, value, 0);
}

void paddle::describeAs(Value result, Value value, ShapeAnalysis &shapes) {
  constexpr int64_t maxKnownElements = 64;
  auto type = cast<RankedTensorType>(value.getType());
  result.setType(type);
  shapes.assume(result, shapes.getShape(value));
  if (ShapeAnalysis::hasElements(value))
    shapes.assumeElements(result, shapes.getElements(value));
  if (type.hasStaticShape() && type.getNumElements() <= maxKnownElements)
    if (std::optional<HostTensor> known = evaluateChain(value, shapes))
      shapes.assumeConstant(result, known->toAttribute(""));
}
