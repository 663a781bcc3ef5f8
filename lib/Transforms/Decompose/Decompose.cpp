#include "paddle-mlir/Transforms/Decompose.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/Dialect/Paddle/RewriteOps.h"
#include "paddle-mlir/Transforms/Passes.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_DECOMPOSE
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// Sums of 16-bit floats need a wider accumulator, and code holds a bf16 only
/// as bits.
static bool needsWidening(Operation *op) {
  Type type = getElementTypeOrSelf(op->getOperand(0));
  return (type.isF16() || type.isBF16()) && !isa<ElementwiseOpInterface>(op) &&
         !op->hasTrait<MovesElements>();
}

static SmallVector<Value> widen(Operation *op, GraphBuilder &b) {
  Type type = getElementTypeOrSelf(op->getOperand(0));
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return getElementTypeOrSelf(operand) == type
               ? b.cast(operand, b.getBuilder().getF32Type())
               : operand;
  });
  SmallVector<Value> results = b.rebuildAll(op, operands);
  for (auto [result, old] : llvm::zip_equal(results, op->getResults()))
    result = b.cast(result, getElementTypeOrSelf(old));
  return results;
}

/// Only the ranked part of an output is computed, so elementwise ops move in
/// front of a squeeze that leaves the rank open.
static SmallVector<Value> hoistOverSqueeze(Operation *op, GraphBuilder &b) {
  auto squeeze = op->getOperand(0).getDefiningOp<SqueezeOp>();
  if (!squeeze || squeeze.getType().hasRank() || op->getNumOperands() != 1 ||
      !isa<ElementwiseOpInterface>(op))
    return {};
  return {b.rebuild(squeeze, {b.rebuild(op, {squeeze.getX()})})};
}

bool paddle::isPrimitive(Operation *op) {
  return !isa<ShapeOpInterface>(op) || isa<ViewOpInterface>(op) ||
         (!isComposite(op) && !needsWidening(op));
}

/// A task holds some rows of features on the stack. And a mask may not enlarge
/// the rows or the columns of the scores.
static bool fitsAttentionKernel(AttentionOp op) {
  constexpr int64_t maxFeatures = 512;
  auto size = [](Value tensor, int64_t axis) {
    ArrayRef<int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
    return std::ssize(shape) < -axis ? 1 : shape.end()[axis];
  };
  auto enlarges = [&](Value mask) {
    return (size(op.getQuery(), -2) == 1 && size(mask, -2) > 1) ||
           (size(op.getKey(), -2) == 1 && size(mask, -1) > 1);
  };
  return op.getType().getElementType().isF32() &&
         llvm::none_of(op.getMasks(), enlarges) &&
         llvm::all_of(op->getOperands().take_front(3), [&](Value operand) {
           return size(operand, -1) >= 1 && size(operand, -1) <= maxFeatures;
         });
}

bool paddle::hasOwnKernel(Operation *op) {
  auto isF32 = [](Value value) { return getElementTypeOrSelf(value).isF32(); };
  if (auto blocks = dyn_cast<MatmulBlocksOp>(op))
    return isF32(blocks) &&
           llvm::all_of(op->getOperands().drop_front(), [](Value operand) {
             return HostTensor::get(operand).has_value();
           });
  if (auto attention = dyn_cast<AttentionOp>(op))
    return fitsAttentionKernel(attention);
  return isa<QuantizeOp, DequantizeOp, MatmulIntegerOp, Conv2dIntegerOp>(op) ||
         normalizesRows(op);
}

LogicalResult paddle::decomposeInPlace(Operation *root,
                                       function_ref<bool(Operation *)> keep) {
  return rewriteAllResults(root, [&](Operation *op, GraphBuilder &b) {
    if (keep(op))
      return SmallVector<Value>();
    if (needsWidening(op))
      return widen(op, b);
    return isComposite(op) ? cast<DecomposableOpInterface>(op).decompose(b)
                           : hoistOverSqueeze(op, b);
  });
}

LogicalResult paddle::decomposeOps(Operation *root,
                                   function_ref<bool(Operation *)> keep) {
  inlineAllFused(root);
  return decomposeInPlace(root, keep);
}

namespace {
struct DecomposePass : paddle::impl::DecomposeBase<DecomposePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(decomposeInPlace(getOperation(), [&](Operation *op) {
          return isa<ViewOpInterface>(op) || (keepTuned && hasOwnKernel(op));
        })))
      signalPassFailure();
  }
};
} // namespace
