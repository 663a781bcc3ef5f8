// The arithmetic that Paddle lacks, or would round.

#include "Legalize.h"
#include "OpWriter.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = SmallVector<int64_t>;

static bool isReal(const Expr &x) { return isa<FloatType>(x.type()); }

static Expr legalize(ScaleOp op, const Expr &x) {
  if (fitsFloatAttr(op.getScale(), x.type()) &&
      fitsFloatAttr(op.getBias(), x.type()))
    return {};
  return x * x.like(op.getScale()) + x.like(op.getBias());
}

static Expr legalize(ClipOp op, Expr x) {
  if (op.getMin() <= op.getMax() && fitsFloatAttr(op.getMin(), x.type()) &&
      fitsFloatAttr(op.getMax(), x.type()))
    return {};
  if (op.getMin() != -HUGE_VAL)
    x = max(x, x.like(op.getMin()));
  return op.getMax() == HUGE_VAL ? x : min(x, x.like(op.getMax()));
}

static Expr legalize(RoundOp op, const Expr &x) {
  if (!op.getHalfAway())
    return {};
  Expr whole = x.apply<TruncOp>();
  return whole + ((x - whole) * 2).apply<TruncOp>();
}

static Expr legalize(DropoutOp op, const Expr &x) {
  return op.getMode() == "upscale_in_train"
             ? x
             : x.apply<ScaleOp>({}, {{"scale", 1 - op.getP()}});
}

static Expr legalize(QuickGeluOp op, const Expr &x) {
  return x * (x * op.getAlpha()).apply<SigmoidOp>();
}

static Expr legalize(ReluOp, const Expr &x) {
  return isReal(x) ? Expr() : max(x, Expr(0));
}

/// Paddle has one slope, or one for each channel.
static Expr legalize(PReluOp op, const Expr &x) {
  Expr slope = x.wrap(op.getY());
  auto type = cast<ShapedType>(op.getY().getType());
  int64_t channelAxis = slope.rank() - x.rank() + 1;
  bool fits = isReal(x) && type.hasStaticShape() &&
              x.rank() >= std::max<int64_t>(slope.rank(), 2);
  if (fits && type.getNumElements() != 1)
    fits = channelAxis >= 0 &&
           type.getDimSize(channelAxis) == type.getNumElements() &&
           op.getX().getType().getDimSize(1) == type.getNumElements();
  return fits ? Expr() : where(x < 0, x * slope, x);
}

static Expr legalize(FmodOp op, const Expr &x) {
  Expr y = x.wrap(op.getY());
  if (isReal(x))
    return x.apply<SignOp>() * remainder(x.apply<AbsOp>(), y.apply<AbsOp>());
  Expr rest = remainder(x, y);
  return where(equal(rest, 0) | equal(x < 0, y < 0), rest, rest - y);
}

static Expr legalize(MeanOp op, const Expr &x) {
  if (isReal(x))
    return {};
  Ints axes;
  Expr count = Expr::number(x.getBuilder(), 1);
  for (auto [axis, isReduced] : llvm::enumerate(op.getReducedAxes()))
    if (isReduced)
      count = count * x.size(axes.emplace_back(axis));
  return x.sum(axes, op.getKeepdim()).apply<DivideOp>({x.like(count)});
}

/// Paddle refuses or misjudges some reductions of no elements. So an axis that
/// may be empty gains one element that changes nothing.
static Value padEmptyAxes(ReduceOpInterface op, const Expr &x) {
  // The padded size is not always provably positive, so the op says so.
  constexpr StringLiteral paddedAttrName = "paddle.padded";
  if (op->hasAttr(paddedAttrName))
    return {};
  GraphBuilder &b = x.getBuilder();
  Ints paddings;
  for (auto [size, isReduced] :
       llvm::zip_equal(b.getShapes().getShape(x), op.getReducedAxes()))
    paddings.append({0, isReduced && (isa<AllOp, MaxOp, MinOp>(op)
                                          ? !(size - 1).isNonNegative()
                                          : size == 0)});
  if (!llvm::is_contained(paddings, 1))
    return {};
  Value result = b.rebuild(
      op,
      {x.apply<PadOp>({}, {{"paddings", paddings}, {"value", op.getStart()}})});
  if (result)
    result.getDefiningOp()->setAttr(paddedAttrName,
                                    b.getBuilder().getUnitAttr());
  return result;
}

/// Paddle multiplies matrices of integers in f32. So each is cut into digits of
/// 16 bits, whose products f64 sums exactly. A digit of the result that lies
/// beyond the type's width would wrap away, and is left out.
static Expr legalize(MatmulOp op, const Expr &x) {
  if (isReal(x))
    return {};
  constexpr int digitBits = 16;
  int digits = llvm::divideCeilSigned(
      static_cast<int>(x.type().getIntOrFloatBitWidth()), digitBits);
  auto split = [&](const Expr &matrix) {
    Expr wide = matrix.toI64();
    return llvm::map_to_vector(llvm::seq(digits), [&](int place) {
      return wide.apply<BitwiseRightShiftOp>({wide.like(place * digitBits)})
          .apply<BitwiseAndOp>({wide.like((1 << digitBits) - 1)})
          .cast(Float64Type::get(op.getContext()));
    });
  };
  SmallVector<Expr> left = split(x), right = split(x.wrap(op.getY()));
  Expr total = 0;
  for (int i = 0; i < digits; ++i)
    for (int j = 0; i + j < digits; ++j)
      total = x.wrap(x.getBuilder().rebuild(op, {left[i], right[j]})).toI64() *
                  std::exp2((i + j) * digitBits) +
              total;
  return x.like(total);
}

/// Paddle normalizes from axis 1 on, or later.
static Expr legalize(LayerNormOp op, const Expr &x) {
  if (x.axis(op.getBeginNormAxis()) != 0)
    return {};
  return x.unsqueeze(0)
      .apply<LayerNormOp>(
          {op.getScale(), op.getBias()},
          {{"epsilon", op.getEpsilon()}, {"begin_norm_axis", int64_t{1}}})
      .squeeze(0);
}

Value paddle::legalizeMathOp(Operation *op, GraphBuilder &b) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<AllOp, MaxOp, MinOp, ProdOp, SumOp>([&](auto reduce) {
        return padEmptyAxes(reduce, Expr(b, reduce.getX()));
      })
      .Case<ClipOp, DropoutOp, FmodOp, LayerNormOp, MatmulOp, MeanOp, PReluOp,
            QuickGeluOp, ReluOp, RoundOp, ScaleOp>([&](auto other) -> Value {
        return legalize(other, Expr(b, other.getX()));
      })
      .Default(Value());
}
