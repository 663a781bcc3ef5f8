#include "../DeclaredRules.h"
#include "Writer.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Transforms/Decompose.h"

#include <map>

namespace mlir::paddle {
#define GEN_PASS_DEF_CONVERTPADDLETOONNX
#include "Conversion/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

namespace {
struct Refusal {
  Location loc;
  std::string reason;
};

/// Converts a function for one opset, or leaves it unusable.
class Converter {
public:
  Converter(DeclaredRules &rules, const Handlers &handlers, int64_t opset,
            bool isFixed)
      : rules(rules), handlers(handlers), opset(opset), isFixed(isFixed) {}
  std::optional<Refusal> run(func::FuncOp function, int64_t sourceOpset);

private:
  using SizeKey =
      std::pair<const void *, std::vector<std::pair<const void *, int64_t>>>;
  void shareSizes(Block &block, std::map<SizeKey, Value> known);
  SmallVector<Value> build(Operation *op, Writer &w);
  std::optional<Refusal> convert(Operation *op);
  std::optional<Refusal> convertBlock(Block &block);

  DeclaredRules &rules;
  const Handlers &handlers;
  int64_t opset;
  bool isFixed;
  ShapeAnalysis shapes;
};
} // namespace

/// Exporters compute the same sizes again in every layer. The first of each
/// serves for all.
void Converter::shareSizes(Block &block, std::map<SizeKey, Value> known) {
  for (Operation &op : block) {
    for (Region &region : op.getRegions())
      if (isa<IfOp, WhileOp>(op))
        shareSizes(region.front(), known);
    if (!isa<ShapeOpInterface>(op) ||
        !ShapeAnalysis::hasElements(op.getResult(0)))
      continue;
    Value value = op.getResult(0);
    SizeKey key(value.getType().getAsOpaquePointer(), {});
    for (Dim element : shapes.getElements(value))
      key.second.push_back(element.getKey());
    if (auto [earlier, isNew] = known.try_emplace(key, value); !isNew)
      value.replaceAllUsesWith(earlier->second);
  }
}

/// ONNX allows these ops more types than onnxruntime has kernels for. A fusion
/// must not turn a model that runs there into one that does not.
static bool lacksKernel(Operation *op, int64_t opset) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (isa<ClipOp, Relu6Op>(op))
    return !type.isF32() && opset < 12;
  if (isa<ReluOp>(op))
    return isa<IntegerType>(type);
  if (isa<MaximumOp, MinimumOp>(op))
    return isa<IntegerType>(type) && opset < 12;
  return type.isF64() &&
         isa<CeluOp, EluOp, HardSigmoidOp, HardSwishOp, LeakyReluOp, MishOp,
             PReluOp, SeluOp, SoftplusOp, SoftsignOp>(op);
}

/// Tries a rule, a handler and the formula in turn.
SmallVector<Value> Converter::build(Operation *op, Writer &w) {
  if (isa<IfOp, WhileOp>(op))
    return writeControlFlow(op, w);
  std::string reason = "ONNX has no such op";
  auto succeeds = [&] {
    if (!w.b.hasFailed())
      return true;
    reason = w.b.getError();
    w.b.rollBack();
    return false;
  };
  if (lacksKernel(op, opset))
    if (Value result = writeFormula(op, w); succeeds())
      return {result};
  if (std::optional<DeclaredRules::Result> result = rules.apply(op)) {
    for (Operation *created : result->created)
      w.adopt(created);
    if (succeeds())
      return result->replacements;
  }
  if (auto handler = handlers.find(op->getName().getTypeID());
      handler != handlers.end())
    if (Value result = handler->second(op, w); succeeds() && result)
      return {result};
  if (isa<ElementwiseOpInterface>(op))
    return {writeFormula(op, w)};
  return {w.b.fail(reason)};
}

std::optional<Refusal> Converter::convert(Operation *op) {
  if (isa<ParameterOp>(op))
    return Refusal{op->getLoc(), "the weights file is missing"};
  if (auto opaque = dyn_cast<OpaqueOp>(op))
    return Refusal{op->getLoc(), ("the Paddle op '" + opaque.getOpType() +
                                  "' cannot be written as ONNX")
                                     .str()};
  OpBuilder builder(op);
  GraphBuilder b(builder, shapes, op->getLoc());
  Writer w(b, opset, isFixed);
  if (isa<SliceOp>(op))
    writeSplits(op->getOperand(0), w);
  SmallVector<Value> results;
  if (!op->use_empty())
    results = build(op, w);
  if (b.hasFailed())
    return Refusal{op->getLoc(), (op->getName().stripDialect() +
                                  " cannot be written as ONNX: " + b.getError())
                                     .str()};
  for (auto [result, replacement] : llvm::zip(op->getResults(), results)) {
    if (Operation *source = replacement.getDefiningOp();
        llvm::is_contained(b.getCreated(), source) &&
        isa<onnx::OnnxDialect>(source->getDialect()))
      replacement.setType(result.getType());
    result.replaceAllUsesWith(replacement);
  }
  // Weights that a handler rearranges.
  for (Operation *created : llvm::to_vector(b.getCreated())) {
    if (std::optional<HostTensor> value = evaluate(created, shapes)) {
      builder.setInsertionPoint(created);
      created->getResult(0).replaceAllUsesWith(b.constant(*value));
    }
  }
  return std::nullopt;
}

std::optional<Refusal> Converter::convertBlock(Block &block) {
  for (Operation *op = block.back().getPrevNode(); op;) {
    bool isPaddle = isa_and_present<PaddleDialect>(op->getDialect()),
         isDead = isOpTriviallyDead(op);
    if (!isDead) {
      for (Region &region : op->getRegions())
        if (std::optional<Refusal> refusal = convertBlock(region.front()))
          return refusal;
      if (std::optional<Refusal> refusal =
              isPaddle ? convert(op) : std::nullopt)
        return refusal;
    }
    Operation *done = std::exchange(op, op->getPrevNode());
    if (isDead || isPaddle) {
      shapes.forget(done);
      done->erase();
    }
  }
  return std::nullopt;
}

std::optional<Refusal> Converter::run(func::FuncOp function,
                                      int64_t sourceOpset) {
  std::optional<Refusal> refusal;
  bool needsConversion = false;
  function.walk([&](Operation *op) {
    needsConversion |= isa_and_present<PaddleDialect>(op->getDialect());
    if (std::string reason = onnx::checkPortable(op, sourceOpset, opset);
        !reason.empty() && !refusal)
      refusal = {op->getLoc(), reason + ", and this one has no conversion"};
  });
  if (refusal || !needsConversion)
    return refusal;

  Refusal invalid{function.getLoc(), "the model cannot be written as ONNX"};
  ShapeAnalysis before;
  if (failed(before.addAll(function)))
    return invalid;
  // By kind and place, since widening a 16-bit op makes a new one.
  DenseSet<std::pair<OperationName, Location>> kinds;
  function.walk([&](Operation *op) {
    if (lacksNode(op, opset, before))
      kinds.insert({op->getName(), op->getLoc()});
  });
  if (!kinds.empty() && failed(decomposeOps(function, [&](Operation *op) {
        return !kinds.contains({op->getName(), op->getLoc()});
      })))
    return invalid;
  if (failed(shapes.addAll(function)))
    return invalid;
  shareSizes(function.front(), {});
  refusal = convertBlock(function.front());
  updateSignature(function);
  return refusal;
}

namespace {
struct ConvertPaddleToOnnxPass
    : paddle::impl::ConvertPaddleToOnnxBase<ConvertPaddleToOnnxPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convertModule(getOperation())))
      signalPassFailure();
  }

  LogicalResult convertModule(ModuleOp module) {
    FailureOr<func::FuncOp> function = getModelFunction(module);
    if (failed(function))
      return failure();
    int64_t newest = onnx::getNewestOpset(), source = onnx::getOpset(*function),
            first = opset;
    if (first != 0 && first != source &&
        (first < onnx::oldestOpset || first > newest))
      return emitError(UnknownLoc::get(&getContext()))
             << "the opset must be from " << onnx::oldestOpset << " to "
             << newest << ", not " << first;
    if (source == INT64_MAX && holdsOpsOf(module, "onnx"))
      source = newest;
    if (first == 0)
      first = source == INT64_MAX ? onnx::oldestOpset : source;

    DeclaredRules rules(&getContext(), addPaddleToOnnxRules);
    Handlers handlers;
    for (auto add : {addIndexHandlers, addMathHandlers, addNetworkHandlers,
                     addShapeHandlers, addWindowHandlers})
      add(handlers);
    std::optional<Refusal> refusal;
    for (int64_t next = first; next == first || (opset == 0 && next <= newest);
         ++next) {
      OwningOpRef<func::FuncOp> copy = function->clone();
      bool isFixed = opset != 0 || next == source;
      std::optional<Refusal> latest =
          Converter(rules, handlers, next, isFixed).run(*copy, source);
      if (!latest) {
        function->getBody().takeBody(copy->getBody());
        updateSignature(*function);
        module->setAttr(onnx::opsetAttrName,
                        Builder(module).getI64IntegerAttr(next));
        return success();
      }
      // The source's opset has the most telling reason, or else the newest.
      if (!refusal || source == INT64_MAX)
        refusal = latest;
    }
    return emitError(refusal->loc, refusal->reason);
  }
};
} // namespace
