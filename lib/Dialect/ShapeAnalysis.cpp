#include "paddle-mlir/Dialect/ShapeAnalysis.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t maxTrackedElements = 64;
/// How far elements are traced through ops that were not added.
constexpr unsigned maxTraceDepth = 16;

/// Requires the rank and the static sizes that a result's type declares.
static void requireDeclared(Shape &shape, Value result, Inference &in) {
  auto declared = dyn_cast<RankedTensorType>(result.getType());
  if (!declared)
    return;
  in.requireEqual(static_cast<int64_t>(shape.size()), declared.getRank(),
                  "gives a result of rank {0}, but its type says {1}");
  for (auto [size, expected] : llvm::zip(shape, declared.getShape()))
    if (ShapedType::isStatic(expected))
      size = in.requireEqual(size, expected,
                             "gives a size of {0} where its type says {1}");
}

/// A branch or loop may not run, so its checks prove nothing outside it.
static bool alwaysRuns(Operation *op) {
  Operation *parent = op->getParentOp();
  while (isa_and_present<FusedOp>(parent))
    parent = parent->getParentOp();
  return isa_and_present<func::FuncOp>(parent);
}

LogicalResult ShapeAnalysis::add(Operation *op, std::string &error) {
  auto shaped = dyn_cast<ShapeOpInterface>(op);
  if (!shaped && !isa<WhileOp, FusedOp, YieldOp>(op))
    return success();
  Inference in(*this);
  if (!shaped)
    addControlFlow(op, in);
  else if (succeeded(checkRanked(op->getName(), op->getOperands(), in)) &&
           succeeded(shaped.inferShape(in)))
    for (auto [inferred, result] : llvm::zip(in.results, op->getResults()))
      if (inferred.shape)
        requireDeclared(*inferred.shape, result, in);
  if (!in.error.empty()) {
    error = (op->getName().stripDialect() + " " + in.error).str();
    return failure();
  }
  if (!in.checks.empty())
    checks[op] = std::move(in.checks);
  for (auto [inferred, result] : llvm::zip(in.results, op->getResults())) {
    if (inferred.shape) {
      if (alwaysRuns(op))
        for (Dim size : *inferred.shape)
          size.markAsSize();
      shapes[result] = *inferred.shape;
    }
    // Tracing now keeps later traces short.
    if (hasElements(result))
      getElements(result);
  }
  return success();
}

LogicalResult ShapeAnalysis::addAll(Operation *root) {
  std::string error;
  WalkResult result =
      root->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        return succeeded(add(op, error))
                   ? success()
                   : LogicalResult(emitError(op->getLoc(), error));
      });
  return failure(result.wasInterrupted());
}

void ShapeAnalysis::refineType(Operation *op) {
  // The results of an op with a body are known once its last yield is.
  if (isa<YieldOp>(op))
    op = op->getParentOp();
  SmallVector<Value> values(op->getResults());
  if (isa<WhileOp, FusedOp>(op))
    llvm::append_range(values, op->getRegion(0).getArguments());
  for (Value result : values) {
    auto found = shapes.find(result);
    if (found == shapes.end())
      continue;
    auto sizes = llvm::map_to_vector(found->second,
                                     [](Dim size) { return size.getStatic(); });
    result.setType(RankedTensorType::get(sizes, getElementTypeOrSelf(result)));
    if (hasElements(result))
      getElements(result);
  }
}

void ShapeAnalysis::forget(Operation *op) {
  checks.erase(op);
  for (Value result : op->getResults()) {
    shapes.erase(result);
    elements.erase(result);
    constants.erase(result);
  }
  for (Region &region : op->getRegions())
    forget(region);
}

void ShapeAnalysis::forget(Region &region) {
  for (Block &block : region) {
    for (Value argument : block.getArguments()) {
      shapes.erase(argument);
      elements.erase(argument);
    }
    for (Operation &op : block)
      forget(&op);
  }
}

Shape ShapeAnalysis::getShape(Value value) {
  if (auto found = shapes.find(value); found != shapes.end())
    return found->second;
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  // A block is without an op only while a loop is being built.
  bool readsData = !owner || isa<IfOp, WhileOp>(owner);
  Shape shape;
  for (auto [axis, size] :
       llvm::enumerate(cast<RankedTensorType>(value.getType()).getShape())) {
    shape.push_back(ShapedType::isStatic(size)
                        ? size
                        : dims.createSymbol(DimAtom::Size, value,
                                            static_cast<int64_t>(axis),
                                            readsData));
    if (StringAttr name = argument && ShapedType::isDynamic(size)
                              ? getDimName(argument, axis)
                              : nullptr)
      shape.back() =
          namedSizes.try_emplace({argument.getOwner(), name}, shape.back())
              .first->second;
  }
  return shapes[value] = shape;
}

bool ShapeAnalysis::hasElements(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.hasStaticShape() ||
      type.getNumElements() > maxTrackedElements)
    return false;
  Type element = type.getElementType();
  return element.isSignlessInteger(1) || element.isSignlessInteger(32) ||
         element.isSignlessInteger(64);
}

Shape ShapeAnalysis::getElements(Value value) {
  if (auto found = elements.find(value); found != elements.end())
    return found->second;
  std::optional<Shape> result;
  if (std::optional<HostTensor> constant = HostTensor::get(value)) {
    result = llvm::to_vector_of<Dim, 4>(constant->getIntegers());
  } else if (value.getDefiningOp() && depth < maxTraceDepth) {
    llvm::SaveAndRestore nested(depth, depth + 1);
    result = deriveElements(value.getDefiningOp());
  }
  int64_t count = cast<ShapedType>(value.getType()).getNumElements();
  if (!result || static_cast<int64_t>(result->size()) != count) {
    result = Shape();
    for (int64_t i = 0; i < count; ++i)
      result->push_back(dims.createSymbol(DimAtom::Element, value, i));
  }
  return elements[value] = *result;
}

/// One step of a formula on symbolic operands, where that is exact.
static std::optional<Dim> applySymbolically(const Formula::Node &node,
                                            ArrayRef<Dim> operands) {
  Dim a = operands.front(), b = operands.back();
  // Sizes fit any tracked type, but data may wrap.
  if (node.type.isInteger(32) && (a.readsData() || b.readsData()))
    return std::nullopt;
  bool bothConstant = a.isConstant() && b.isConstant();
  switch (node.kind) {
  case Formula::Convert:
    return node.type.isInteger(1) ? Dim::ifZero(a, 0, 1) : a;
  case Formula::Add:
    return a + b;
  case Formula::Subtract:
    return a - b;
  case Formula::Multiply:
    return a * b;
  case Formula::Select:
    return Dim::ifZero(a, b, operands[1]);
  case Formula::Divide:
    if (a.isNonNegative() && b.isConstant() && b.getOffset() > 0)
      return Dim::floorDiv(a, b);
    return std::nullopt;
  case Formula::FloorDivide:
    if (b.isConstant() && b.getOffset() > 0)
      return Dim::floorDiv(a, b);
    return std::nullopt;
  case Formula::Equal:
    if (a == b || bothConstant)
      return a == b;
    if ((a - b - 1).isNonNegative() || (b - a - 1).isNonNegative())
      return 0;
    return std::nullopt;
  case Formula::Less:
    // A difference of data may wrap.
    if (a.readsData() || b.readsData())
      return std::nullopt;
    if ((b - a - 1).isNonNegative())
      return 1;
    return (a - b).isNonNegative() ? std::optional<Dim>(0) : std::nullopt;
  default:
    return std::nullopt;
  }
}

static std::optional<Dim> evaluateSymbolically(const Formula &formula,
                                               ArrayRef<Dim> inputs) {
  using Result = std::optional<Dim>;
  if (llvm::all_of(inputs, [](Dim input) { return input.isConstant(); })) {
    std::optional<Number> value =
        FormulaEvaluator(formula)(llvm::map_to_vector(inputs, [](Dim input) {
          return Number{.integer = input.getOffset()};
        }));
    return value ? Result(value->integer) : std::nullopt;
  }
  return formula.fold<Result>([&](const Formula::Node &node,
                                  ArrayRef<Result> operands) -> Result {
    if (!node.type.isSignlessInteger(1) && !node.type.isSignlessInteger(32) &&
        !node.type.isSignlessInteger(64))
      return std::nullopt;
    if (operands.empty())
      return node.kind == Formula::Input ? inputs[node.value.integer]
                                         : node.value.integer;
    Shape known;
    for (const Result &operand : operands) {
      if (!operand)
        return std::nullopt;
      known.push_back(*operand);
    }
    Result result = applySymbolically(node, known);
    bool wraps = result && node.type.isInteger(32) &&
                 !llvm::isInt<32>(result->getOffset());
    bool sprawls =
        result && (result->getTerms().size() > 8 ||
                   llvm::any_of(result->getTerms(), [](const Dim::Term &term) {
                     return term.factors.size() > 8;
                   }));
    return wraps || sprawls ? std::nullopt : result;
  });
}

std::optional<Shape> ShapeAnalysis::deriveElements(Operation *op) {
  if (!isa<ShapeOpInterface>(op) || op->getNumResults() != 1)
    return std::nullopt;
  if (isa<ShapeOp>(op))
    return getShape(op->getOperand(0));
  OperandRange operands = getDataOperands(op);
  if (!llvm::all_of(operands, hasElements))
    return std::nullopt;
  auto sources = llvm::map_to_vector(
      operands, [&](Value operand) { return getElements(operand); });

  Shape result;
  if (!isa<ElementwiseOpInterface>(op)) {
    auto take = [&](unsigned operand, int64_t index) {
      result.push_back(sources[operand][index]);
    };
    return succeeded(traceElements(op, *this, take)) ? std::optional(result)
                                                     : std::nullopt;
  }

  Shape shape = getShape(op->getResult(0));
  SmallVector<Formula> inputs;
  SmallVector<Shape> columns(Dim::product(shape).getOffset());
  for (unsigned i = 0; i < operands.size(); ++i) {
    inputs.push_back(Formula::input(i, getElementTypeOrSelf(operands[i])));
    Shape *column = columns.begin();
    Layout::dense(getShape(operands[i]))
        .broadcastTo(shape)
        .forEachOffset(
            [&](int64_t offset) { (column++)->push_back(sources[i][offset]); });
  }
  Formula formula = applyFormula(op, inputs);
  for (const Shape &column : columns) {
    std::optional<Dim> element = evaluateSymbolically(formula, column);
    result.push_back(
        element ? *element
                : dims.createSymbol(DimAtom::Element, op->getResult(0),
                                    static_cast<int64_t>(result.size())));
  }
  return result;
}

ArrayRef<ShapeCheck> ShapeAnalysis::getChecks(Operation *op) const {
  auto found = checks.find(op);
  return found == checks.end() ? ArrayRef<ShapeCheck>() : found->second;
}

bool ShapeAnalysis::haveSameType(Value a, Value b) {
  if (a == b)
    return true;
  return isa<RankedTensorType>(a.getType()) &&
         isa<RankedTensorType>(b.getType()) &&
         getElementTypeOrSelf(a) == getElementTypeOrSelf(b) &&
         getShape(a) == getShape(b);
}
