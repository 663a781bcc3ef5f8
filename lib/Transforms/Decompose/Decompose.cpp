#include "paddle-mlir/Transforms/Decompose.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Recurrent.h"
#include "paddle-mlir/Dialect/Paddle/RewriteOps.h"
#include "paddle-mlir/Transforms/Passes.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_DECOMPOSE
#include "Transforms/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

template <typename OpType>
static Value reduce(GraphBuilder &b, Value x,
                    const SmallVector<int64_t> &axes) {
  return b.create<OpType>({x}, {{"axis", axes}, {"keepdim", true}});
}

static Value getDeviation(GraphBuilder &b, Value variance, double epsilon) {
  return b.create<SqrtOp>({b.create<ScaleOp>({variance}, {{"bias", epsilon}})});
}

/// x / sqrt(mean(x * x) + epsilon) * scale, after centering x if asked.
template <typename OpType>
static Value normalize(OpType op, GraphBuilder &b, bool center) {
  Value x = op.getX();
  auto axes = llvm::to_vector(
      llvm::seq(resolveAxis(x, op.getBeginNormAxis()), getRank(x)));
  if (center)
    x = b.create<SubtractOp>({x, reduce<MeanOp>(b, x, axes)});
  Value deviation = getDeviation(
      b, reduce<MeanOp>(b, b.create<SquareOp>({x}), axes), op.getEpsilon());
  return b.create<MultiplyOp>(
      {b.create<DivideOp>({x, deviation}), op.getScale()});
}

/// The sum usually fuses into the kernel that computes one of its terms.
template <typename OpType>
static Value splitResidual(OpType op, GraphBuilder &b) {
  SmallVector<Value> operands(op->getOperands().drop_back());
  operands.front() = b.create<AddOp>({op.getX(), op.getResidual()});
  return b.rebuild(op, operands);
}

static Value decompose(LayerNormOp op, GraphBuilder &b) {
  return op.getResidual() ? splitResidual(op, b)
                          : b.create<AddOp>({normalize(op, b, /*center=*/true),
                                             op.getBias()});
}

static Value decompose(RmsNormOp op, GraphBuilder &b) {
  return op.getResidual() ? splitResidual(op, b)
                          : normalize(op, b, /*center=*/false);
}

static Value decompose(BatchNormOp op, GraphBuilder &b) {
  auto perChannel = [&](Value vector) {
    return b.alignAt(vector, 1, getRank(op.getX()));
  };
  Value factor = b.create<DivideOp>(
      {op.getScale(), getDeviation(b, op.getVariance(), op.getEpsilon())});
  Value centered = b.create<SubtractOp>({op.getX(), perChannel(op.getMean())});
  return b.create<AddOp>({b.create<MultiplyOp>({centered, perChannel(factor)}),
                          perChannel(op.getBias())});
}

/// A layer norm over each of the groups of a sample.
template <typename OpType>
static Value normalizeGroups(OpType op, GraphBuilder &b, Value groups) {
  Value x = op.getX(), shape = b.create<ShapeOp>({x});
  Value rows = b.create<ReshapeOp>(
      {x, b.create<ConcatOp>({b.integers({0}), groups, b.integers({-1})})});
  rows = b.create<LayerNormOp>({rows, b.scalar(1, x), b.scalar(0, x)},
                               {{"epsilon", op.getEpsilon()}});
  x = b.create<ReshapeOp>({rows, shape}, {{"allow_zero", true}});
  int64_t rank = getRank(op.getX());
  return b.create<AddOp>(
      {b.create<MultiplyOp>({x, b.alignAt(op.getScale(), 1, rank)}),
       b.alignAt(op.getBias(), 1, rank)});
}

static Value decompose(GroupNormOp op, GraphBuilder &b) {
  return normalizeGroups(op, b, b.integers({op.getGroups()}));
}

static Value decompose(InstanceNormOp op, GraphBuilder &b) {
  return normalizeGroups(op, b, b.size(op.getX(), 1));
}

static Value decompose(RnnOp op, GraphBuilder &b) { return expandRnn(b, op); }

static Value decompose(SoftmaxOp op, GraphBuilder &b) {
  Value x = op.getX();
  Value powers = b.create<ExpOp>(
      {b.create<SubtractOp>({x, reduce<MaxOp>(b, x, {op.getAxis()})})});
  return b.create<DivideOp>({powers, reduce<SumOp>(b, powers, {op.getAxis()})});
}

static Value decompose(LinearOp op, GraphBuilder &b) {
  return b.create<AddOp>(
      {b.create<MatmulOp>({op.getX(), op.getWeight()}), op.getBias()});
}

static Value decompose(AttentionOp op, GraphBuilder &b) {
  Value scores =
      b.create<MatmulOp>({op.getQuery(), op.getKey()}, {{"transpose_y", true}});
  scores = b.create<ScaleOp>({scores}, {{"scale", op.getScale()}});
  if (Value mask = op.getMask())
    scores = getElementTypeOrSelf(mask).isInteger(1)
                 ? b.create<WhereOp>(
                       {mask, scores, b.scalar(op.getMaskedScore(), scores)})
                 : b.create<AddOp>({scores, mask});
  Value weights = b.create<SoftmaxOp>({scores});
  if (op.getNanToZero())
    weights = b.create<WhereOp>(
        {b.create<IsNanOp>({weights}), b.scalar(0, weights), weights});
  return b.create<MatmulOp>({weights, op.getValue()});
}

/// A bias becomes an ordinary add, which fuses into the kernel like any other.
template <typename OpType>
static Value splitBias(OpType op, GraphBuilder &b) {
  if (!op.getBias())
    return {};
  return b.create<AddOp>({b.rebuild(op, {op.getX(), op.getFilter()}),
                          b.alignAt(op.getBias(), 1, getRank(op))});
}

static Value decompose(Pool2dOp op, GraphBuilder &b) {
  if (!op.getAdaptive() || op.getKernelSize() != SmallVector<int64_t>{1, 1})
    return {};
  return op.getPoolingType() == "max" ? reduce<MaxOp>(b, op.getX(), {2, 3})
                                      : reduce<MeanOp>(b, op.getX(), {2, 3});
}

/// Sums of 16-bit floats need a wider accumulator, and code holds a bf16 only
/// as bits.
static Value widen(Operation *op, GraphBuilder &b) {
  Type type = getElementTypeOrSelf(op->getOperand(0));
  if ((!type.isF16() && !type.isBF16()) ||
      isa<ElementwiseOpInterface, ViewOpInterface, ConcatOp, GatherOp, PadOp,
          ShapeOp>(op))
    return {};
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return getElementTypeOrSelf(operand) == type
               ? b.cast(operand, b.getBuilder().getF32Type())
               : operand;
  });
  return b.cast(b.rebuild(op, operands),
                getElementTypeOrSelf(op->getResult(0)));
}

/// Only the ranked part of an output is computed, so elementwise ops move in
/// front of a squeeze that leaves the rank open.
static Value hoistOverSqueeze(Operation *op, GraphBuilder &b) {
  auto squeeze = op->getOperand(0).getDefiningOp<SqueezeOp>();
  if (!squeeze || squeeze.getType().hasRank() || op->getNumOperands() != 1 ||
      !isa<ElementwiseOpInterface>(op))
    return {};
  return b.rebuild(squeeze, {b.rebuild(op, {squeeze.getX()})});
}

/// Null if `op` is a primitive.
static Value decomposeOnce(Operation *op, GraphBuilder &b) {
  if (Value wide = widen(op, b))
    return wide;
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<LayerNormOp, RmsNormOp, BatchNormOp, SoftmaxOp, LinearOp,
            AttentionOp, Pool2dOp, GroupNormOp, InstanceNormOp, RnnOp>(
          [&](auto composite) { return decompose(composite, b); })
      .Case<Conv2dOp, Conv2dTransposeOp, Conv3dOp, Conv3dTransposeOp>(
          [&](auto conv) { return splitBias(conv, b); })
      .Default([&](Operation *) { return hoistOverSqueeze(op, b); });
}

LogicalResult paddle::decomposeOps(Operation *root,
                                   function_ref<bool(Operation *)> keep) {
  return rewriteOps(root, [&](Operation *op, GraphBuilder &b) {
    return keep(op) ? Value() : decomposeOnce(op, b);
  });
}

namespace {
struct DecomposePass : paddle::impl::DecomposeBase<DecomposePass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(decomposeOps(getOperation(), [&](Operation *op) {
          return keepTuned && normalizesRows(op);
        })))
      signalPassFailure();
  }
};
} // namespace
