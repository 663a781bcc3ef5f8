#include "paddle-mlir/Format/Paddle/Legalize.h"
#include "Kernels.h"
#include "Legalize.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Expr.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

Value paddle::legalizeForPaddle(Operation *op, GraphBuilder &b) {
  // A formula in a 16-bit float would round after each step, so casts go first.
  bool isReal = isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)));
  if (Value wide = isReal ? castToKernelType(op, b) : Value())
    return wide;
  for (auto legalize :
       {legalizeMathOp, legalizeIndexOp, legalizeWindowOp, castToKernelType})
    if (Value other = legalize(op, b); other || b.hasFailed())
      return other;
  return {};
}

/// The axes of a result that are empty in a branch, or that its data decide.
static SmallVector<int64_t> findEmptyAxes(IfOp op, unsigned position,
                                          ShapeAnalysis &shapes) {
  SmallVector<int64_t> axes;
  for (int64_t axis = 0; axis < getRank(op.getResult(position)); ++axis)
    if (llvm::any_of(op->getRegions(), [&](Region &region) {
          Dim size = shapes.getShape(getYielded(region)[position])[axis];
          return size == 0 || (size.readsData() && !(size - 1).isNonNegative());
        }))
      axes.push_back(axis);
  return axes;
}

LogicalResult paddle::padEmptyBranchResults(Operation *root) {
  ShapeAnalysis shapes;
  if (failed(shapes.addAll(root)))
    return failure();
  SmallVector<std::pair<OpResult, SmallVector<int64_t>>> found;
  root->walk([&](IfOp op) {
    for (OpResult result : op->getResults())
      if (auto axes = findEmptyAxes(op, result.getResultNumber(), shapes);
          !axes.empty())
        found.emplace_back(result, axes);
  });
  for (auto &[result, axes] : found) {
    Operation *op = result.getOwner();
    OpBuilder builder(op);
    // The analysis above knows the result by its old sizes.
    ShapeAnalysis local;
    GraphBuilder b(builder, local, op->getLoc());
    auto type = cast<RankedTensorType>(result.getType());
    SmallVector<int64_t> paddings(2 * type.getRank()), sizes(type.getShape());
    for (int64_t axis : axes) {
      paddings[2 * axis + 1] = 1;
      sizes[axis] += ShapedType::isStatic(sizes[axis]);
    }
    for (Region &region : op->getRegions()) {
      OpOperand &yielded =
          region.front().back().getOpOperand(result.getResultNumber());
      builder.setInsertionPoint(yielded.getOwner());
      yielded.set(b.create<PadOp>({yielded.get()}, {{"paddings", paddings}}));
    }
    auto users = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    result.setType(type.clone(sizes));
    builder.setInsertionPointAfter(op);
    Expr cut(b, result);
    for (int64_t axis : axes)
      cut = cut.slice(axis, 0, -1);
    if (b.hasFailed())
      return emitError(op->getLoc(), b.getError());
    for (OpOperand *use : users)
      use->set(cut);
  }
  return success();
}
