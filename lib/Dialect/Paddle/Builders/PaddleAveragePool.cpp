// Where Paddle's average pooling differs from the dialect's.

#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

using namespace mlir;
using namespace mlir::paddle;

template <typename OpType>
static Expr getFactor(OpType op, const Expr &result) {
  GraphBuilder &b = result.getBuilder();
  Expr factor = 1;
  if (op.getExclusive() || op.getAdaptive() || op.getPoolingType() != "avg")
    return factor;
  int64_t axis = 1;
  for (const WindowAxis &window : op.getWindow(b.getShapes())) {
    ++axis;
    if (window.padBefore == window.padAfter)
      continue;
    auto kernel = static_cast<double>(window.kernel),
         stride = static_cast<double>(window.stride);
    Expr size = result.wrap(op.getX()).size(axis),
         before = static_cast<double>(window.padBefore.getOffset()),
         after = static_cast<double>(window.padAfter.getOffset());
    if (!window.padBefore.isConstant() || !window.padAfter.isConstant()) {
      Expr total = max(kernel - 1 - remainder(size - 1, stride), Expr(0));
      before = floorDivide(total, 2);
      after = total - before;
    }
    Expr room = size + before - Expr::iota(b, result.size(axis)) * stride;
    Expr ratio = result.like(min(room + after, Expr(kernel))) /
                 result.like(min(room + before, Expr(kernel)));
    factor = ratio.alignAt(axis, result.rank()) * factor;
  }
  return factor;
}

Expr paddle::getPaddleAverageFactor(Operation *pool, const Expr &result) {
  return llvm::TypeSwitch<Operation *, Expr>(pool)
      .Case<Pool2dOp, Pool3dOp>([&](auto op) { return getFactor(op, result); })
      .Default(Expr(1));
}
