#include "Program.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

Program::Program(ModuleOp source, ArrayRef<std::vector<int64_t>> inputShapes,
                 Converters &converters)
    : module(source.clone()) {
  function = *getModelFunction(*module);
  for (auto [input, shape] :
       llvm::zip_equal(function.getArguments(), inputShapes))
    input.setType(RankedTensorType::get(shape, getElementTypeOrSelf(input)));
  inlineAllFused(function);
  for (Operation *op : llvm::to_vector(
           llvm::make_pointer_range(function.front().without_terminator())))
    lower(op, /*isTyped=*/false, converters);
  if (error.empty())
    schedule();
}

void Program::refuse(const Twine &reason) {
  error = reason.str();
  isUnsupported = true;
}

/// As in compiled code, the parts of an op of 16 bits work in f32.
static SmallVector<Value> decompose(Operation *op, GraphBuilder &b) {
  auto isHalf = [](Value value) {
    return getElementTypeOrSelf(value).isF16() ||
           getElementTypeOrSelf(value).isBF16();
  };
  if (llvm::none_of(op->getOperands(), isHalf))
    return isComposite(op) ? cast<DecomposableOpInterface>(op).decompose(b)
                           : SmallVector<Value>{buildResizeByGather(
                                 b, op->getOperand(0), getResizeOptions(op))};
  SmallVector<Value> results = b.rebuildAll(
      op, llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return isHalf(operand) ? b.cast(operand, b.getBuilder().getF32Type())
                               : operand;
      }));
  for (auto [result, old] : llvm::zip_equal(results, op->getResults()))
    result = b.cast(result, getElementTypeOrSelf(old));
  return results;
}

/// Runtimes broadcast a size of 1 in an Einsum, but ONNX does not define that.
static bool broadcastsLetter(Operation *op) {
  auto equation = op->getAttrOfType<StringAttr>("equation");
  if (!equation)
    return false;
  DenseMap<char, int64_t> sizes;
  SmallVector<StringRef> terms;
  equation.getValue().split("->").first.split(terms, ',');
  for (auto [term, operand] : llvm::zip(terms, op->getOperands())) {
    auto type = dyn_cast<RankedTensorType>(operand.getType());
    auto agree = [&](auto letters, auto shape) {
      for (auto [letter, size] :
           llvm::zip(llvm::make_filter_range(letters, llvm::isAlpha), shape))
        if (sizes.try_emplace(letter, size).first->second != size)
          return false;
      return true;
    };
    auto [leading, trailing] = term.split("...");
    if (type &&
        !(agree(leading, type.getShape()) &&
          agree(llvm::reverse(trailing), llvm::reverse(type.getShape()))))
      return true;
  }
  return false;
}

/// Likewise, a Gemm whose beta is 0 runs with an addend of any shape.
static bool hasMisfitAddend(Operation *op, ArrayRef<Value> results) {
  if (getOpName(op) != "onnx.Gemm" || op->getNumOperands() < 3 ||
      results.empty())
    return false;
  auto addend = dyn_cast<RankedTensorType>(op->getOperand(2).getType());
  return addend &&
         llvm::any_of(
             llvm::zip(
                 llvm::reverse(addend.getShape()),
                 llvm::reverse(
                     cast<ShapedType>(results.front().getType()).getShape())),
             [](auto sizes) {
               return std::get<0>(sizes) != 1 &&
                      std::get<0>(sizes) != std::get<1>(sizes);
             });
}

/// The heads of the key and of the value must each divide those of the query.
static bool hasMisfitHeads(Operation *op) {
  auto countHeads = [](Value operand) {
    auto type = dyn_cast<RankedTensorType>(operand.getType());
    return type && type.getRank() == 4 ? type.getDimSize(1) : 0;
  };
  return getOpName(op) == "onnx.Attention" &&
         llvm::any_of(op->getOperands().take_front(3), [&](Value operand) {
           return countHeads(operand) > 0 &&
                  countHeads(op->getOperand(0)) % countHeads(operand) > 0;
         });
}

void Program::lower(Operation *op, bool isTyped, Converters &converters) {
  if (!error.empty() || op->hasTrait<OpTrait::ConstantLike>() ||
      isa<onnx::NoneOp, dygraph::ConstructorOpInterface>(op))
    return;
  OpBuilder builder(op);
  GraphBuilder b(builder, shapes, op->getLoc());
  SmallVector<Value> results;
  if (isa<ShapeOpInterface>(op) && op->getNumRegions() == 0) {
    if (GraphBuilder typing(b); !isTyped && failed(typing.adopt(op))) {
      error = typing.getError();
      return;
    }
    if (!isComposite(op) && !isa<NearestInterpOp, BilinearInterpOp>(op))
      return;
    results = decompose(op, b);
  } else if (op->getNumRegions() == 0 && canExpandOnnx(op)) {
    if (broadcastsLetter(op)) {
      error = "a letter of an Einsum has two sizes";
      return;
    }
    if (hasMisfitHeads(op)) {
      error = "the heads of an Attention do not form groups";
      return;
    }
    if (!converters.nodes)
      converters.nodes.emplace(op->getContext());
    results = converters.nodes->expand(op, b);
    if (!b.hasFailed() && hasMisfitAddend(op, results))
      b.fail("the addend of a Gemm does not fit its product");
  } else if (isa<dygraph::CallOp>(op) && converters.layers) {
    results = converters.layers(op, b);
  } else {
    return refuse(getOpName(op) + " cannot be run");
  }
  if (b.hasFailed()) {
    error = b.getError();
    isUnsupported = error == noConversion;
    return;
  }
  for (auto [old, result] : llvm::zip(op->getResults(), results)) {
    if (result)
      old.replaceAllUsesWith(result);
    else if (!old.use_empty())
      return refuse("a result of " + getOpName(op) + " is not supported");
  }
  for (Operation *part : b.getCreated())
    lower(part, /*isTyped=*/true, converters);
}

static double estimateWork(Operation *op) {
  auto count = [](Value value) {
    return static_cast<double>(
        cast<ShapedType>(value.getType()).getNumElements());
  };
  double results = count(op->getResult(0)), work = results;
  for (Value operand : getDataOperands(op))
    work += isa<GatherOp>(op) ? 0 : count(operand);
  if (isa<MatmulOp>(op))
    work += std::sqrt(results * count(op->getOperand(0)) *
                      count(op->getOperand(1))) /
            8;
  if (isa<Conv2dOp, Conv3dOp, Conv2dTransposeOp, Conv3dTransposeOp>(op))
    work +=
        4 * results * count(op->getOperand(1)) /
        std::max<double>(
            1, static_cast<double>(
                   cast<ShapedType>(op->getResult(0).getType()).getDimSize(1)));
  return work;
}

void Program::schedule() {
  DenseSet<Value> needed(llvm::from_range, getResults());
  for (Operation &op : llvm::reverse(function.front().without_terminator())) {
    if (op.getNumResults() == 0 || !needed.contains(op.getResult(0)))
      continue;
    Value result = op.getResult(0);
    auto type = dyn_cast<RankedTensorType>(result.getType());
    if (!type || !type.hasStaticShape() || isa<NmsOp>(op))
      return refuse("the result of " + getOpName(&op) + " depends on data");
    if (getDataOperands(&op).empty()) {
      std::optional<HostTensor> value = evaluateChain(result, shapes);
      if (!value)
        return refuse(getOpName(&op) + " has no known value");
      constants.insert({result, *value});
      continue;
    }
    steps.push_back(&op);
    needed.insert_range(getDataOperands(&op));
  }
  std::ranges::reverse(steps);
  for (Operation *op : steps)
    work += estimateWork(op);
}

std::optional<DenseMap<Value, HostTensor>>
Program::runAll(const Tensors &inputs) {
  DenseMap<Value, HostTensor> known(constants.begin(), constants.end());
  for (auto [argument, input] : llvm::zip(function.getArguments(), inputs))
    known.try_emplace(argument, input);
  for (Operation *op : steps) {
    auto operands = llvm::map_to_vector(
        getDataOperands(op), [&](Value operand) { return known.at(operand); });
    std::optional<HostTensor> result = evaluateOn(op, operands, shapes);
    if (!result)
      return std::nullopt;
    known.try_emplace(op->getResult(0), *result);
  }
  return known;
}

std::optional<Tensors> Program::run(const Tensors &inputs) {
  std::optional<DenseMap<Value, HostTensor>> known = runAll(inputs);
  if (!known)
    return std::nullopt;
  Tensors results;
  for (Value result : getResults())
    results.push_back(known->at(result));
  return results;
}

std::optional<HostTensor> paddle::evaluateWide(Operation *op,
                                               ArrayRef<HostTensor> operands,
                                               ShapeAnalysis &shapes) {
  // The evaluator takes its precision from the tensors and the result's type.
  Value result = op->getResult(0);
  auto type = cast<RankedTensorType>(result.getType());
  if (isa<FloatType>(type.getElementType()) || holdsFloats(operands.front()))
    if (!isa<ArgMaxOp, ArgMinOp, ArgSortOp>(op))
      result.setType(type.clone(Float64Type::get(op->getContext())));
  std::optional<HostTensor> value = evaluateOn(op, operands, shapes);
  result.setType(type);
  return value;
}

std::vector<int64_t> paddle::listSources(Operation *op, Value operand) {
  auto getSizes = [](Value value) {
    return llvm::to_vector_of<Dim>(
        cast<ShapedType>(value.getType()).getShape());
  };
  std::vector<int64_t> sources;
  Layout::dense(getSizes(operand))
      .broadcastTo(getSizes(op->getResult(0)))
      .forEachOffset([&](int64_t offset) { sources.push_back(offset); });
  return sources;
}
