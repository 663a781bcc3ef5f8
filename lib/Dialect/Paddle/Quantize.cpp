// What the quantized ops mean. The integer products infer their shapes beside
// their float twins, in Network.cpp and Window.cpp.

#include "paddle-mlir/Dialect/Paddle/Quantize.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

using namespace mlir;
using namespace mlir::paddle;

using Ints = SmallVector<int64_t>;
using Results = SmallVector<Value>;

static std::pair<double, double> getLimits(Type integer) {
  auto limit = [&](double side) {
    return static_cast<double>(Number::get(side, integer).integer);
  };
  return {limit(-HUGE_VAL), limit(HUGE_VAL)};
}

static Formula quantize(const Formula &x, const Formula &scale,
                        const Formula &zero, bool halfAway) {
  auto round = [&](const Formula &steps) {
    return halfAway ? roundAway(steps) : roundEven(steps);
  };
  auto [low, high] = getLimits(zero->type);
  bool isUnit = scale->kind == Formula::Literal && scale->value.real == 1;
  Formula steps = isUnit ? x : x / scale;
  if (zero->kind != Formula::Literal)
    return convert(clamp(round(steps) + convert(zero, x->type), low, high),
                   zero->type);
  // In this order, one instruction both rounds and converts.
  auto shift = static_cast<double>(zero->value.integer);
  Formula whole = convert(round(clamp(steps, low - shift, high - shift)),
                          IntegerType::get(x->type.getContext(), 32));
  return convert(affine(whole, 1, shift), zero->type);
}

static Formula dequantize(const Formula &x, const Formula &scale,
                          const Formula &zero) {
  Type i32 = IntegerType::get(x->type.getContext(), 32);
  return convert(convert(x, i32) - convert(zero, i32), scale->type) * scale;
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Quantize.cpp.inc"

template <typename... Ops>
static void insertOps(Dialect &dialect) {
  (RegisteredOperationName::insert<Ops>(dialect), ...);
}

void paddle::addQuantizeOps(Dialect &dialect) {
  insertOps<
#define GET_OP_LIST
#include "Dialect/Paddle/Quantize.cpp.inc"
      >(dialect);
}

/// x - zero, in i32.
static Expr center(GraphBuilder &b, Value x, Value zero) {
  Type i32 = b.getBuilder().getI32Type();
  std::optional<HostTensor> constant = HostTensor::get(zero);
  bool isZero = constant && getRank(zero) == 0 && (*constant)[0].integer == 0;
  Expr wide = Expr(b, x).cast(i32);
  return isZero ? wide : wide - Expr(b, zero).cast(i32);
}

Results QuantizeOp::decompose(GraphBuilder &b) {
  Expr x(b, getX()), zero(b, getZero());
  auto [low, high] = getLimits(zero.type());
  Expr steps = (x / Expr(b, getScale()))
                   .apply<RoundOp>({}, {{"half_away", getHalfAway()}});
  return {clamp(steps + x.like(zero), low, high).cast(zero.type())};
}

Results DequantizeOp::decompose(GraphBuilder &b) {
  Expr scale(b, getScale());
  return {scale.like(center(b, getX(), getZero())) * scale};
}

LogicalResult DynamicQuantizeOp::infer(Adaptor op, Inference &in) {
  Type real = getElementTypeOrSelf(op.getX()),
       byte = IntegerType::get(real.getContext(), 8, IntegerType::Unsigned);
  in.addResult(in.getShape(op.getX()), byte);
  in.addResult({}, real);
  in.addResult({}, byte);
  return success();
}

/// Row by row first, since threads can share that.
template <typename Reduction>
static Expr reduceAll(Expr x) {
  if (x.rank() > 1 && x.count(0, x.rank() - 1).getLiteral() != 1.0)
    x = x.reduce<Reduction>({x.rank() - 1});
  return x.reduce<Reduction>(llvm::to_vector(llvm::seq(x.rank())));
}

Results DynamicQuantizeOp::decompose(GraphBuilder &b) {
  Expr x(b, getX()), high = max(reduceAll<MaxOp>(x), 0),
                     low = min(reduceAll<MinOp>(x), 0);
  Expr scale = where(equal(high, low), 1, (high - low) / 255),
       zero = (0 - low).apply<QuantizeOp>(
           {scale, b.full({}, getElementTypeOrSelf(getZero()), {})});
  return {x.apply<QuantizeOp>({scale, zero}), scale, zero};
}

Results MatmulIntegerOp::decompose(GraphBuilder &b) {
  return {center(b, getX(), getXZero())
              .apply<MatmulOp>({center(b, getY(), getYZero())},
                               {{"transpose_y", getTransposeY()}})};
}

/// f64 holds every sum exactly.
static Expr convolveInDoubles(GraphBuilder &b, ArrayRef<Value> operands,
                              ArrayRef<Setting> settings) {
  Type f64 = b.getBuilder().getF64Type();
  return Expr(b, buildWindowOp(b, WindowKind::Conv,
                               {center(b, operands[0], operands[2]).cast(f64),
                                center(b, operands[1], operands[3]).cast(f64)},
                               settings))
      .cast(b.getBuilder().getI32Type());
}

Results Conv2dIntegerOp::decompose(GraphBuilder &b) {
  return {convolveInDoubles(b, llvm::to_vector(getOperands()),
                            {{"strides", getStrides()},
                             {"paddings", getPaddings()},
                             {"dilations", getDilations()},
                             {"groups", getGroups()},
                             {"padding_algorithm", getPaddingAlgorithm()}})};
}

Expr paddle::buildIntegerConv(const Expr &x, const Expr &filter,
                              const Expr &xZero, const Expr &filterZero,
                              ArrayRef<Setting> settings) {
  if (x.rank() == 4)
    return x.apply<Conv2dIntegerOp>({filter, xZero, filterZero}, settings);
  if (x.rank() != 3)
    return convolveInDoubles(x.getBuilder(), {x, filter, xZero, filterZero},
                             settings);
  SmallVector<Setting> widened(settings);
  addRowAxis(widened);
  return buildIntegerConv(x.unsqueeze({2}), filter.unsqueeze({2}), xZero,
                          filterZero.rank() == 3 ? filterZero.unsqueeze({2})
                                                 : filterZero,
                          widened)
      .squeeze({2});
}

LogicalResult MatmulBlocksOp::infer(Adaptor op, Inference &in) {
  Shape x = in.getShape(op.getX());
  auto weight = cast<ShapedType>(op.getWeight().getType());
  int64_t bits = op.getBits(), depth = op.getDepth();
  if (bits != 2 && bits != 4 && bits != 8)
    return in.fail("takes weights of 2, 4 or 8 bits, not " + Twine(bits));
  if (x.empty() || weight.getRank() != 3 || !weight.hasStaticShape())
    return in.fail("needs an input of rank 1 or more, and weights of three "
                   "static sizes");
  int64_t block = weight.getDimSize(2) * 8 / bits;
  if (block == 0 || block % 16 != 0)
    return in.fail("needs a block size that is a multiple of 16, not " +
                   Twine(block));
  if (depth < 1 || llvm::divideCeilSigned(depth, block) != weight.getDimSize(1))
    return in.fail("has " + Twine(weight.getDimSize(1)) + " blocks of " +
                   Twine(block) + " for a depth of " + Twine(depth));
  Shape perBlock(weight.getShape().drop_back());
  if (in.getShape(op.getScale()) != perBlock ||
      in.getShape(op.getZero()) != perBlock)
    return in.fail("needs a scale and a zero point for each column and block");
  in.requireEqual(x.back(), depth, "multiplies {0} columns with {1} rows");
  x.back() = perBlock[0];
  return in.setResult(x, op.getX());
}

int64_t MatmulBlocksOp::getBlockSize() {
  return getWeight().getType().getDimSize(2) * 8 / getBits();
}

Expr paddle::unpackBits(const Expr &bytes, int64_t bits) {
  if (bits == 8)
    return bytes;
  SmallVector<double> shifts;
  for (int64_t shift = 0; shift < 8; shift += bits)
    shifts.push_back(static_cast<double>(shift));
  GraphBuilder &b = bytes.getBuilder();
  Type i32 = b.getBuilder().getI32Type();
  return bytes.cast(i32)
      .unsqueeze({-1})
      .apply<BitwiseRightShiftOp>({Expr::vector(b, shifts, i32)})
      .apply<BitwiseAndOp>({b.full({}, i32, {.integer = (1 << bits) - 1})})
      .flatten(-2, -1)
      .cast(bytes.type());
}

Results MatmulBlocksOp::decompose(GraphBuilder &b) {
  Expr x(b, getX());
  auto depth = static_cast<double>(getDepth()),
       block = static_cast<double>(getBlockSize());
  if (getRoundInput()) {
    double blocks = std::ceil(depth / block);
    Ints paddings(2 * x.rank());
    paddings.back() = std::llround(blocks * block - depth);
    x = x.apply<PadOp>({}, {{"paddings", paddings}})
            .unflatten(-1, {blocks, block});
    Expr largest = x.apply<AbsOp>().reduce<MaxOp>({-1}, /*keepdim=*/true);
    x = (x * where(equal(largest, 0), 0, 127 / largest)).apply<RoundOp>() *
        (largest / 127);
    x = x.flatten(-2, -1).slice(-1, 0, depth);
  }
  Expr weights = (x.like(unpackBits({b, getWeight()}, getBits())) -
                  Expr(b, getZero()).unsqueeze({-1})) *
                 Expr(b, getScale()).unsqueeze({-1});
  return {x.apply<MatmulOp>({weights.flatten(1, 2).slice(1, 0, depth)},
                            {{"transpose_y", true}})};
}

bool paddle::dequantizesWeights(Operation *op) {
  return isa<DequantizeOp>(op) && getRank(op->getOperand(0)) > 0 &&
         HostTensor::get(op->getOperand(0));
}

bool paddle::fillsEveryWindow(Operation *op) {
  auto pool = dyn_cast<Pool2dOp>(op);
  if (!pool || pool.getAdaptive() ||
      (pool.getCeilMode() && !pool.getTrimLastWindow()) ||
      pool.getDilations() != Ints{1, 1})
    return false;
  Ints kernel = pool.getKernelSize(), paddings = pool.getPaddings();
  return llvm::all_of(llvm::seq(4),
                      [&](int i) { return paddings[i] < kernel[i / 2]; });
}
