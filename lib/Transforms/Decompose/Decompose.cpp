#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/Transforms/Decompose.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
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
  return !isa<ShapeOpInterface>(op) || (!isComposite(op) && !needsWidening(op));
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
          return keepTuned && hasOwnKernel(op);
        })))
      signalPassFailure();
  }
};
} // namespace
