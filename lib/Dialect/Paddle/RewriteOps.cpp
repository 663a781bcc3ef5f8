#include "paddle-mlir/Dialect/Paddle/RewriteOps.h"

using namespace mlir;
using namespace mlir::paddle;

LogicalResult
paddle::rewriteOps(Operation *root,
                   function_ref<Value(Operation *, GraphBuilder &)> rewrite) {
  return rewriteAllResults(root, [&](Operation *op, GraphBuilder &b) {
    Value result = op->getNumResults() == 1 ? rewrite(op, b) : Value();
    return result ? SmallVector<Value>{result} : SmallVector<Value>();
  });
}

LogicalResult paddle::rewriteAllResults(
    Operation *root,
    function_ref<SmallVector<Value>(Operation *, GraphBuilder &)> rewrite) {
  ShapeAnalysis shapes;
  if (failed(shapes.addAll(root)))
    return failure();
  SmallVector<Operation *> worklist;
  auto enqueue = [&](ArrayRef<Operation *> ops) {
    size_t begin = worklist.size();
    for (Operation *outer : ops)
      outer->walk([&](ShapeOpInterface op) { worklist.push_back(op); });
    std::reverse(worklist.begin() + begin, worklist.end());
  };
  enqueue(root);
  while (!worklist.empty()) {
    Operation *op = worklist.pop_back_val();
    OpBuilder builder(op);
    GraphBuilder b(builder, shapes, op->getLoc());
    SmallVector<Value> results = rewrite(op, b);
    if (b.hasFailed())
      return emitError(op->getLoc(), b.getError());
    if (results.empty())
      continue;
    for (auto [old, result] : llvm::zip_equal(op->getResults(), results))
      if (llvm::is_contained(b.getCreated(), result.getDefiningOp()) &&
          result.getDefiningOp()->getNumRegions() == 0)
        result.setType(old.getType());
    op->replaceAllUsesWith(results);
    shapes.forget(op);
    op->erase();
    enqueue(b.getCreated());
  }
  return success();
}
