#include "Adapters.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include "mlir/Rewrite/FrozenRewritePatternSet.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_CONVERTONNXTOPADDLE
#include "Conversion/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

std::optional<HostTensor> paddle::requireConstant(GraphBuilder &b, Value input,
                                                  StringRef what) {
  std::optional<HostTensor> constant = evaluateChain(input, b.getShapes());
  if (!constant)
    b.fail("its " + what + " must be constant");
  return constant;
}

Ints paddle::getList(GraphBuilder &b, Value input,
                     const std::optional<Ints> &attribute, StringRef what) {
  if (!isGiven(input))
    return attribute.value_or(Ints());
  std::optional<HostTensor> constant = requireConstant(b, input, what);
  return constant ? constant->getIntegers() : Ints();
}

namespace {
#include "Conversion/OneToOne.inc"

/// Collects what a DRR pattern builds, and leaves the matched op in place until
/// that has been verified.
struct DeferringRewriter : PatternRewriter, OpBuilder::Listener {
  explicit DeferringRewriter(MLIRContext *context) : PatternRewriter(context) {
    setListener(this);
  }
  void notifyOperationInserted(Operation *op, InsertPoint) override {
    created.push_back(op);
  }
  void replaceOp(Operation *, ValueRange values) override {
    replacements = values;
  }
  void replaceOp(Operation *, Operation *op) override {
    replacements = op->getResults();
  }

  SmallVector<Operation *> created;
  SmallVector<Value> replacements;
};

/// Converts in execution order, so that each op sees its operands' shapes.
class Converter {
public:
  explicit Converter(const FrozenRewritePatternSet &patterns)
      : applicator(patterns) {
    applicator.applyDefaultCostModel();
    addMathAdapters(adapters);
    addShapeAdapters(adapters);
    addWindowAdapters(adapters);
  }
  LogicalResult convertBlock(Block &block);

private:
  SmallVector<Value> build(Operation *op, GraphBuilder &b);
  void convert(Operation *op);
  bool inlineConstantIf(onnx::NodeOp op);

  PatternApplicator applicator;
  Adapters adapters;
  ShapeAnalysis shapes;
};

struct ConvertOnnxToPaddlePass
    : paddle::impl::ConvertOnnxToPaddleBase<ConvertOnnxToPaddlePass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateWithGenerated(patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      Converter converter(frozen);
      for (Block &block : function.getBody())
        if (failed(converter.convertBlock(block)))
          return signalPassFailure();
      updateSignature(function);
    }
  }
};
} // namespace

SmallVector<Value> Converter::build(Operation *op, GraphBuilder &b) {
  DeferringRewriter rewriter(op->getContext());
  if (succeeded(applicator.matchAndRewrite(op, rewriter))) {
    for (Operation *created : rewriter.created)
      (void)b.adopt(created);
    return rewriter.replacements;
  }
  auto adapter = adapters.find(op->getName().getTypeID());
  if (adapter == adapters.end())
    return {b.fail("it has no conversion for these types")};
  return adapter->second(op, b);
}

void Converter::convert(Operation *op) {
  OpBuilder builder(op);
  GraphBuilder b(builder, shapes, op->getLoc());
  SmallVector<Value> results;
  if (op->getNumOperands() > 0 && !isGiven(op->getOperand(0)))
    b.fail("its first input is missing");
  else
    results = build(op, b);
  for (OpResult result : op->getResults())
    if (result.getResultNumber() >= results.size() && !result.use_empty())
      b.fail("its output " + Twine(result.getResultNumber()) +
             " is not supported");
  if (b.hasFailed()) {
    op->setDiscardableAttr(onnx::unconvertedAttrName,
                           builder.getStringAttr(b.getError()));
    return b.rollBack();
  }
  for (auto [result, replacement] : llvm::zip(op->getResults(), results))
    result.replaceAllUsesWith(replacement);
  op->erase();
}

bool Converter::inlineConstantIf(onnx::NodeOp op) {
  if (op.getOpType() != "If" || op.getDomain() || op.getNumOperands() != 1 ||
      !op.getGraphNames())
    return false;
  std::optional<HostTensor> condition = evaluateChain(op.getOperand(0), shapes);
  if (!condition || condition->size() != 1)
    return false;
  for (auto [name, region] :
       llvm::zip(op.getGraphNamesAttr().getAsValueRange<StringAttr>(),
                 op.getGraphs())) {
    Block &branch = region.front();
    Operation *yield = branch.getTerminator();
    if (name != ((*condition)[0].integer ? "then_branch" : "else_branch") ||
        branch.getNumArguments() != 0 ||
        yield->getNumOperands() != op.getNumResults())
      continue;
    op.replaceAllUsesWith(yield->getOperands());
    yield->erase();
    // After the If, so that the caller's walk comes to them next.
    op->getBlock()->getOperations().splice(std::next(op->getIterator()),
                                           branch.getOperations());
    return true;
  }
  return false;
}

LogicalResult Converter::convertBlock(Block &block) {
  auto isReady = [](Value input) {
    return !isGiven(input) || isa<RankedTensorType>(input.getType());
  };
  for (Operation *op = &block.front(), *next = nullptr; op; op = next) {
    auto node = dyn_cast<onnx::NodeOp>(op);
    bool inlined = node && inlineConstantIf(node);
    next = op->getNextNode();
    std::string error;
    if (inlined)
      op->erase();
    else if (failed(shapes.add(op, error)))
      return emitError(op->getLoc(), error);
    else if (isa_and_present<onnx::OnnxDialect>(op->getDialect()) &&
             !isa<onnx::NodeOp, onnx::NoneOp>(op) &&
             llvm::all_of(op->getOperands(), isReady))
      convert(op);
  }
  for (auto none : llvm::make_early_inc_range(block.getOps<onnx::NoneOp>()))
    if (none.use_empty())
      none.erase();
  return success();
}
