// The decompositions of the ops that a kernel or a file format may also take
// whole. Composite.td has those that none does.

#include "paddle-mlir/Dialect/Paddle/Expr.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Recurrent.h"

using namespace mlir;
using namespace mlir::paddle;

using Results = SmallVector<Value>;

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

Results LayerNormOp::decompose(GraphBuilder &b) {
  return {getResidual() ? splitResidual(*this, b)
                        : b.create<AddOp>({normalize(*this, b, /*center=*/true),
                                           getBias()})};
}

Results RmsNormOp::decompose(GraphBuilder &b) {
  return {getResidual() ? splitResidual(*this, b)
                        : normalize(*this, b, /*center=*/false)};
}

Results BatchNormOp::decompose(GraphBuilder &b) {
  auto perChannel = [&](Value vector) {
    return b.alignAt(vector, 1, getRank(getX()));
  };
  Value factor = b.create<DivideOp>(
      {getScale(), getDeviation(b, getVariance(), getEpsilon())});
  Value centered = b.create<SubtractOp>({getX(), perChannel(getMean())});
  return {b.create<AddOp>({b.create<MultiplyOp>({centered, perChannel(factor)}),
                           perChannel(getBias())})};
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

Results GroupNormOp::decompose(GraphBuilder &b) {
  return {normalizeGroups(*this, b, b.integers({getGroups()}))};
}

Results InstanceNormOp::decompose(GraphBuilder &b) {
  return {normalizeGroups(*this, b, b.size(getX(), 1))};
}

Results SoftmaxOp::decompose(GraphBuilder &b) {
  Value x = getX();
  Value powers = b.create<ExpOp>(
      {b.create<SubtractOp>({x, reduce<MaxOp>(b, x, {getAxis()})})});
  return {b.create<DivideOp>({powers, reduce<SumOp>(b, powers, {getAxis()})})};
}

Results LogSoftmaxOp::decompose(GraphBuilder &b) {
  Expr x(b, getX());
  Expr shifted = x - x.reduce<MaxOp>({getAxis()}, /*keepdim=*/true);
  return {
      shifted -
      shifted.apply<ExpOp>().sum({getAxis()}, /*keepdim=*/true).apply<LogOp>()};
}

Results LinearOp::decompose(GraphBuilder &b) {
  return {
      b.create<AddOp>({b.create<MatmulOp>({getX(), getWeight()}), getBias()})};
}

/// The product of [..., heads, rows, k] with a `shared` that has one head for
/// each `group` of them. A group's heads become more rows of one matrix, so
/// `shared` is neither repeated nor read twice.
static Value multiplyHeads(const Expr &x, Value shared, int64_t group,
                           bool transposesShared) {
  Setting transpose = {"transpose_y", transposesShared};
  if (group == 1)
    return transposesShared ? x.apply<MatmulOp>({shared}, {transpose})
                            : x.apply<MatmulOp>({shared});
  Expr heads = x.size(-3), rows = x.size(-2),
       count = static_cast<double>(group);
  Expr product =
      x.reshape(join({x.sizes(0, x.rank() - 3),
                      {floorDivide(heads, count), rows * count, x.size(-1)}}))
          .apply<MatmulOp>({shared}, {transpose});
  return product.reshape(join(
      {product.sizes(0, product.rank() - 3), {heads, rows, product.size(-1)}}));
}

Results AttentionOp::decompose(GraphBuilder &b) {
  Value scores = multiplyHeads({b, getQuery()}, getKey(), getGroupSize(),
                               /*transposesShared=*/true);
  scores = b.create<ScaleOp>({scores}, {{"scale", getScale()}});
  for (Value mask : getMasks())
    scores = getElementTypeOrSelf(mask).isInteger(1)
                 ? b.create<WhereOp>(
                       {mask, scores, b.scalar(getMaskedScore(), scores)})
                 : b.create<AddOp>({scores, mask});
  Value weights = b.create<SoftmaxOp>({scores});
  if (getNanToZero())
    weights = b.create<WhereOp>(
        {b.create<IsNanOp>({weights}), b.scalar(0, weights), weights});
  return {multiplyHeads({b, weights}, getValue(), getGroupSize(),
                        /*transposesShared=*/false)};
}

Results RnnOp::decompose(GraphBuilder &b) { return {expandRnn(b, *this)}; }

/// A bias becomes an ordinary add, which fuses into the kernel like any other.
template <typename OpType>
static Results splitBias(OpType op, GraphBuilder &b) {
  return {b.create<AddOp>({b.rebuild(op, {op.getX(), op.getFilter()}),
                           b.alignAt(op.getBias(), 1, getRank(op))})};
}

bool Conv2dOp::isComposite() { return getBias() != nullptr; }
Results Conv2dOp::decompose(GraphBuilder &b) { return splitBias(*this, b); }
bool Conv3dOp::isComposite() { return getBias() != nullptr; }
Results Conv3dOp::decompose(GraphBuilder &b) { return splitBias(*this, b); }
bool Conv2dTransposeOp::isComposite() { return getBias() != nullptr; }
Results Conv2dTransposeOp::decompose(GraphBuilder &b) {
  return splitBias(*this, b);
}
bool Conv3dTransposeOp::isComposite() { return getBias() != nullptr; }
Results Conv3dTransposeOp::decompose(GraphBuilder &b) {
  return splitBias(*this, b);
}

/// A pool over the whole image is a reduction.
bool Pool2dOp::isComposite() {
  return getAdaptive() && getKernelSize() == SmallVector<int64_t>{1, 1};
}

Results Pool2dOp::decompose(GraphBuilder &b) {
  return {getPoolingType() == "max" ? reduce<MaxOp>(b, getX(), {2, 3})
                                    : reduce<MeanOp>(b, getX(), {2, 3})};
}
