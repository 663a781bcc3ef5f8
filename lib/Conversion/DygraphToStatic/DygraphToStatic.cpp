#include "paddle-mlir/Conversion/Dygraph.h"
#include "paddle-mlir/Conversion/Passes.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Format/Paddle/Operators.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_DYGRAPHTOSTATIC
#include "Conversion/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// The summary and then the PDL of each file.
constexpr StringLiteral patternFiles[][2] = {{
#include "Patterns/Activations.inc"
                                             },
                                             {
#include "Patterns/Arithmetic.inc"
                                             },
                                             {
#include "Patterns/Layers.inc"
                                             },
                                             {
#include "Patterns/Movement.inc"
                                             },
                                             {
#include "Patterns/Schedules.inc"
                                             },
                                             {
#include "Patterns/Sequences.inc"
                                             },
                                             {
#include "Patterns/Windows.inc"
                                             }};

DygraphConverter::DygraphConverter(MLIRContext *context) {
  for (const auto &[summary, pdl] : patternFiles)
    if (failed(patterns.addPdl(context, pdl, /*isBuiltin=*/true)))
      llvm::report_fatal_error("the built-in dygraph patterns do not load");
}

/// The reader of Paddle's files says what an operator means.
static SmallVector<Value> buildOperator(dygraph::OperatorOp op,
                                        GraphBuilder &g) {
  SmallVector<Value> values =
      importOperator(g, {op.getCallee(), op.getInputs(), op.getInputCounts(),
                         op.getOutputCounts(), op.getArgumentsAttr()});
  if (values.size() != op.getNumResults() ||
      llvm::is_contained(values, Value()))
    g.fail(op.getCallee() + " does not give all of these outputs");
  return values;
}

SmallVector<Value> DygraphConverter::build(Operation *op,
                                           GraphBuilder &g) const {
  if (auto call = dyn_cast<dygraph::OperatorOp>(op))
    return buildOperator(call, g);
  if (std::string error;
      !dygraph::isFunction(op) && failed(dygraph::bindArguments(op, error)))
    return {g.fail(error)};
  if (auto call = dyn_cast<dygraph::CallOp>(op);
      call && !call.getLayer().getDefiningOp<dygraph::ConstructorOpInterface>())
    return {g.fail("its layer does not come from a constructor op")};
  std::optional<SmallVector<Value>> values = patterns.build(op, g);
  return values ? *values
                : SmallVector<Value>{g.fail("no pattern covers its arguments")};
}

/// Sends the later readers of the target to its new content.
static LogicalResult forwardWrite(dygraph::InPlaceOp write) {
  Value target = write.getTarget();
  if (!areCompatible(target.getType(), write.getValue().getType()))
    return write.emitError("an in-place op cannot change its tensor's type");
  for (Operation *scope = write; scope; scope = scope->getParentOp()) {
    Block *block = scope->getBlock();
    for (OpOperand &use : llvm::make_early_inc_range(target.getUses())) {
      Operation *user = block->findAncestorOpInBlock(*use.getOwner());
      bool repeats = user == scope && isa<WhileOp>(scope);
      if (!user || (!repeats && !scope->isBeforeInBlock(user)))
        continue;
      if (scope != write)
        return emitError(write.getLoc())
               << "this write to a tensor from outside its region would be "
                  "seen at "
               << describe(use.getOwner()->getLoc()) << ": yield its result";
      use.set(write.getResult());
    }
    if (block == target.getParentBlock())
      break;
  }
  if (auto copy = target.getDefiningOp<AssignOp>())
    copy->removeDiscardableAttr("dygraph.storage");
  write.getResult().replaceAllUsesWith(write.getValue());
  write.erase();
  return success();
}

static LogicalResult convert(Operation *op, const DygraphConverter &converter,
                             ShapeAnalysis &shapes) {
  OpBuilder builder(op);
  GraphBuilder g(builder, shapes, op->getLoc());
  SmallVector<Value> values = converter.build(op, g);
  if (!g.hasFailed()) {
    auto types = llvm::to_vector(ValueRange(values).getTypes());
    if (!areCompatible(types, op->getResultTypes()))
      g.fail(llvm::formatv("it gives {0}, which is not its type",
                           llvm::iterator_range(types)));
  }
  if (g.hasFailed()) {
    auto layer =
        isa<dygraph::CallOp>(op)
            ? op->getOperand(0).getDefiningOp<dygraph::ConstructorOpInterface>()
            : nullptr;
    InFlightDiagnostic error =
        emitError(op->getLoc())
        << "cannot convert this "
        << (layer ? "call of " + layer.getClassName().str()
                  : op->getName().stripDialect().str())
        << ": " << g.getError();
    g.rollBack();
    return error;
  }
  op->replaceAllUsesWith(values);
  op->erase();
  return success();
}

static LogicalResult convertFunction(func::FuncOp function,
                                     const DygraphConverter &converter) {
  if (function
          .walk([](dygraph::InPlaceOp write) -> WalkResult {
            return forwardWrite(write);
          })
          .wasInterrupted())
    return failure();
  auto eraseUnused = [&] {
    for (Block &block : function.getBody())
      eraseDeadCode(block);
  };
  eraseUnused();

  // In execution order, so that each call sees its inputs' shapes.
  ShapeAnalysis shapes;
  bool isWhole = true;
  WalkResult walked = function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<dygraph::CallOp, dygraph::OperatorOp, dygraph::ToTensorOp,
            dygraph::ToVariableOp>(op) ||
        dygraph::isFunction(op)) {
      isWhole &= succeeded(convert(op, converter, shapes));
      return WalkResult::skip();
    }
    if (std::string error; failed(shapes.add(op, error)))
      return WalkResult(LogicalResult(emitError(op->getLoc(), error)));
    return WalkResult::advance();
  });
  if (!isWhole || walked.wasInterrupted())
    return failure();
  eraseUnused();
  function.walk([&](dygraph::ConstructorOpInterface layer) {
    emitError(layer.getLoc())
        << "this " << layer.getClassName()
        << " is used by something other than a call, so it cannot be converted";
    isWhole = false;
  });
  updateSignature(function);
  return success(isWhole);
}

namespace {
struct DygraphToStaticPass
    : paddle::impl::DygraphToStaticBase<DygraphToStaticPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    PatternSet::getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (!holdsOpsOf(getOperation(), "dygraph"))
      return;
    DygraphConverter converter(&getContext());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(convertFunction(function, converter)))
        signalPassFailure();
  }
};
} // namespace
