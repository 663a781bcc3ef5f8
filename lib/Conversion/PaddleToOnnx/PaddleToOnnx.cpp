#include "Writer.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Ops.h"
#include "paddle-mlir/Dialect/Onnx/Runtime.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/OnnxOps/DeclaredRules.h"
#include "paddle-mlir/Transforms/Decompose.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace mlir::paddle {
#define GEN_PASS_DEF_CONVERTPADDLETOONNX
#include "Conversion/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

namespace {
#include "Conversion/OneToOneBack.inc"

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

  /// The first place of each warning about precision.
  std::map<std::string, Location> losses;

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

/// Tries a rule, a handler and the formula in turn, and then each again with a
/// stronger remedy for missing kernels.
SmallVector<Value> Converter::build(Operation *op, Writer &w) {
  if (isa<IfOp, WhileOp>(op))
    return writeControlFlow(op, w);
  auto applyRule = [&]() -> Value {
    if (auto add = dyn_cast<AddOp>(op))
      if (Value gemm = writeBiasedProduct(add, w))
        return gemm;
    std::optional<DeclaredRules::Result> result = rules.apply(op);
    return result ? w.adopt(llvm::getSingleElement(result->created)).front()
                  : Value();
  };
  auto applyHandler = [&] {
    auto handler = handlers.find(op->getName().getTypeID());
    return handler != handlers.end() ? handler->second(op, w) : Value();
  };
  auto applyFormula = [&] {
    // Opset 13 has nodes for these, which runtimes know how to fuse.
    bool waits = isa<QuantizeOp, DequantizeOp>(op) && !isFixed && opset < 13;
    return isa<ElementwiseOpInterface>(op) && !waits ? writeFormula(op, w)
                                                     : Value();
  };
  std::string reason = "ONNX has no such op";
  for (Remedy remedy :
       {Remedy::ExactCasts, Remedy::LossyCasts, Remedy::NoKernel}) {
    w.remedy = remedy;
    for (function_ref<Value()> write : std::array<function_ref<Value()>, 3>{
             applyRule, applyHandler, applyFormula}) {
      w.loss.clear();
      if (Value result = write(); result && !w.b.hasFailed())
        return {result};
      if (w.b.hasFailed())
        reason = w.b.getError();
      w.b.rollBack();
    }
  }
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
  if (!w.loss.empty())
    losses.try_emplace(w.loss, op->getLoc());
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
    bool isPaddle = isa_and_present<PaddleDialect>(op->getDialect()) &&
                    !isa<FusedOp>(op),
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

/// A decomposition may hold further ops that lack a node, as a group norm holds
/// a layer norm.
static LogicalResult decomposeWhatLacksNodes(func::FuncOp function,
                                             int64_t opset) {
  while (true) {
    ShapeAnalysis shapes;
    if (failed(shapes.addAll(function)))
      return failure();
    // By kind and place, since widening a 16-bit op makes a new one.
    DenseSet<std::pair<OperationName, Location>> kinds;
    function.walk([&](Operation *op) {
      if (lacksNode(op, opset, shapes))
        kinds.insert({op->getName(), op->getLoc()});
    });
    if (kinds.empty())
      return success();
    if (failed(decomposeInPlace(function, [&](Operation *op) {
          return !kinds.contains({op->getName(), op->getLoc()});
        })))
      return failure();
  }
}

/// Once for each kind of node.
static void warnOfMissingKernels(func::FuncOp function, int64_t opset) {
  if (opset > onnx::getNewestRuntimeOpset()) {
    emitWarning(UnknownLoc::get(function.getContext()))
        << "the file is valid, but onnxruntime cannot run it: its newest opset "
           "is "
        << onnx::getNewestRuntimeOpset() << ", and this is " << opset;
    return;
  }
  llvm::StringSet<> reported;
  function.walk([&](Operation *op) {
    StringRef name = onnx::getOpType(op);
    if (opset >= onnx::oldestOpset && name != "Constant" &&
        onnx::findSchema(name, opset) && !onnx::hasRuntimeKernel(op, opset) &&
        reported.insert(name).second)
      emitWarning(op->getLoc()) << "the file is valid, but onnxruntime cannot "
                                   "run it: it has no kernel for "
                                << name << " on these types at opset " << opset;
  });
}

std::optional<Refusal> Converter::run(func::FuncOp function,
                                      int64_t sourceOpset) {
  std::optional<Refusal> refusal;
  bool needsConversion = false;
  function.walk([&](Operation *op) {
    needsConversion |= isa_and_present<PaddleDialect>(op->getDialect());
    auto own = op->getAttrOfType<IntegerAttr>(onnx::opsetAttrName);
    op->removeDiscardableAttr(onnx::opsetAttrName);
    if (std::string reason =
            onnx::checkPortable(op, own ? own.getInt() : sourceOpset, opset);
        !reason.empty() && !refusal)
      refusal = {op->getLoc(),
                 reason + (own ? "" : ", and this one has no conversion")};
  });
  if (refusal || !needsConversion)
    return refusal;

  Refusal invalid{function.getLoc(), "the model cannot be written as ONNX"};
  // A defined op stays, to be written as a call of a function. Those do not
  // nest, and Paddle's own ops are not among them.
  function.walk([](FusedOp op) {
    if (!isDefinedOp(op) || op.getOpType()->starts_with("paddle.") ||
        op->getParentOfType<FusedOp>())
      inlineFused(op);
  });
  if (failed(decomposeWhatLacksNodes(function, opset)))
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
    // Without an opset, nodes have their newest meaning, and are written in the
    // oldest opset that has it.
    bool isStated = source != INT64_MAX;
    if (first == 0)
      first = isStated ? source : onnx::oldestOpset;
    if (!isStated && holdsOpsOf(module, "onnx"))
      source = newest;

    DeclaredRules rules(&getContext(), populateWithGenerated);
    Handlers handlers;
    for (auto add : {addIndexHandlers, addMathHandlers, addNetworkHandlers,
                     addQuantizeHandlers, addShapeHandlers, addWindowHandlers})
      add(handlers);
    std::optional<Refusal> refusal;
    for (int64_t next = first; next == first || (opset == 0 && next <= newest);
         ++next) {
      OwningOpRef<func::FuncOp> copy = function->clone();
      bool isFixed = opset != 0 || next == source;
      Converter converter(rules, handlers, next, isFixed);
      std::optional<Refusal> latest = converter.run(*copy, source);
      if (!latest) {
        for (const auto &[loss, loc] : converter.losses)
          emitWarning(loc, loss);
        if (refusal && isStated)
          emitWarning(refusal->loc)
              << refusal->reason << ", so the file has opset " << next
              << " and not " << source;
        warnOfMissingKernels(*copy, next);
        function->getBody().takeBody(copy->getBody());
        updateSignature(*function);
        module->setAttr(onnx::opsetAttrName,
                        Builder(module).getI64IntegerAttr(next));
        return success();
      }
      // The source's opset has the most telling reason, or else the newest.
      if (!refusal || !isStated)
        refusal = latest;
    }
    return emitError(refusal->loc, refusal->reason);
  }
};
} // namespace
