#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_INLINECALLS
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// Functions that each call the next twice would grow without bound.
constexpr int64_t maxInlinedOps = 2'000'000;

namespace {
class CallInliner {
public:
  explicit CallInliner(ModuleOp module) : symbols(module) {}

  /// Leaves no call in `function`, nor in those that it called.
  LogicalResult inlineInto(func::FuncOp function);
  /// The functions that were inlined.
  llvm::SetVector<func::FuncOp> callees;

private:
  LogicalResult inlineCall(func::CallOp call);

  SymbolTable symbols;
  SmallVector<func::FuncOp> stack;
  int64_t inlinedOps = 0;
};
} // namespace

LogicalResult CallInliner::inlineCall(func::CallOp call) {
  auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
  auto refuse = [&](StringRef reason) {
    return emitError(call.getLoc())
           << "the function '" << call.getCallee() << "' " << reason;
  };
  if (!callee || !callee.getBody().hasOneBlock())
    return refuse("needs a body of one block");
  if (llvm::is_contained(stack, callee))
    return refuse("calls itself: write it as a paddle.while");
  if (callees.insert(callee) && failed(inlineInto(callee)))
    return failure();

  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping)->walk([&](Operation *copy) {
      copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
      ++inlinedOps;
    });
  if (inlinedOps > maxInlinedOps)
    return refuse("makes the model too large when it is inlined");
  for (auto [result, returned] : llvm::zip_equal(
           call.getResults(), callee.front().getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
  return success();
}

LogicalResult CallInliner::inlineInto(func::FuncOp function) {
  stack.push_back(function);
  WalkResult walk = function.walk(
      [&](func::CallOp call) -> WalkResult { return inlineCall(call); });
  stack.pop_back();
  return failure(walk.wasInterrupted());
}

namespace {
struct InlineCallsPass : paddle::impl::InlineCallsBase<InlineCallsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    CallInliner inliner(module);
    for (auto function : module.getOps<func::FuncOp>())
      if (failed(inliner.inlineInto(function)))
        return signalPassFailure();
    // What is left is then the model, whatever its name.
    for (func::FuncOp callee : inliner.callees)
      if (callee.getName() != "main")
        callee.erase();
  }
};
} // namespace
