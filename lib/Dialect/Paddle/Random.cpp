// Compiled code has no generator whose state goes from element to element. An
// element is a hash of its position and of one key for each draw, so the
// numbers depend on neither the threads nor the vector width.

#include "paddle-mlir/Dialect/Paddle/Random.h"
#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include <numbers>

using namespace mlir;
using namespace mlir::paddle;

static LogicalResult inferDraw(Value shape, Type type, Inference &in) {
  FailureOr<Shape> sizes = in.getElements(shape, "shape");
  if (failed(sizes))
    return failure();
  for (Dim size : *sizes)
    in.requireAtLeast(size, 0, "was given a size of {0}");
  return in.setResult(*sizes, type);
}

namespace {
/// SplitMix64, at any position of its series.
class Generator {
public:
  template <typename OpType>
  Generator(OpType op, GraphBuilder &b)
      : b(b), shape(b, op.getShape()),
        word(b.getBuilder().getIntegerType(64, /*isSigned=*/false)) {
    if (op.getRepeats()) {
      key = scramble(number(op.getSeed().value_or(0)));
      return;
    }
    auto drawn =
        RandomKeyOp::create(b.getBuilder(), b.getLoc(),
                            RankedTensorType::get({}, word), op.getSeedAttr());
    (void)b.adopt(drawn);
    key = {b, drawn};
  }

  /// In [0, 1), with as many bits as `type` holds. Each `stream` is another.
  Expr uniform(Type type, uint64_t stream) const {
    constexpr uint64_t increment = 0x9e3779b97f4a7c15;
    Expr zeros = Expr(b, b.full({}, word, {})).expand({shape});
    Expr position =
        Expr::iota(b, zeros.count()).reshape(zeros.sizes()).cast(word);
    Expr bits = scramble(key + number(stream * increment) +
                         position * number(2 * increment));
    int width = static_cast<int>(cast<FloatType>(type).getFPMantissaWidth());
    Type real = type.isF64() ? type : b.getBuilder().getF32Type();
    return (shift(bits, 64 - width).toI64().cast(real) *
            std::ldexp(1.0, -width))
        .cast(type);
  }

private:
  Expr number(uint64_t value) const {
    return {b, b.full({}, word, {.integer = static_cast<int64_t>(value)})};
  }
  Expr shift(const Expr &x, uint64_t count) const {
    return x.apply<BitwiseRightShiftOp>({number(count)});
  }
  Expr scramble(const Expr &x) const {
    auto fold = [&](const Expr &y, uint64_t count) {
      return y.apply<BitwiseXorOp>({shift(y, count)});
    };
    return fold(fold(fold(x, 30) * number(0xbf58476d1ce4e5b9), 27) *
                    number(0x94d049bb133111eb),
                31);
  }

  GraphBuilder &b;
  Expr shape, key;
  Type word;
};
} // namespace

SmallVector<Value> UniformOp::decompose(GraphBuilder &b) {
  return {Generator(*this, b).uniform(getDtype(), 0)};
}

/// Box and Muller's method.
SmallVector<Value> GaussianOp::decompose(GraphBuilder &b) {
  Generator generator(*this, b);
  Type real = getDtype().isF64() ? getDtype() : b.getBuilder().getF32Type();
  Expr radius = ((1 - generator.uniform(real, 0)).apply<LogOp>() * -2)
                    .apply<SqrtOp>(),
       angle = generator.uniform(real, 1) * (2 * std::numbers::pi);
  return {(radius * angle.apply<CosOp>()).cast(getDtype())};
}

template <typename OpType>
static Expr draw(const Sampler &sampler, const Expr &shape, Type type) {
  SmallVector<Setting> settings = {{"dtype", type}};
  if (sampler.seed)
    settings.push_back({"seed", *sampler.seed});
  if (sampler.repeats)
    settings.push_back({"repeats", true});
  return shape.apply<OpType>({}, settings);
}

Expr Sampler::uniform(const Expr &shape, Type type) const {
  return draw<UniformOp>(*this, shape, type);
}

Expr Sampler::gaussian(const Expr &shape, Type type) const {
  return draw<GaussianOp>(*this, shape, type);
}

/// Every runtime draws in these.
static Expr atLeastF32(const Expr &x) {
  return x.type().isF64() ? x
                          : x.cast(x.getBuilder().getBuilder().getF32Type());
}

Expr Sampler::bernoulli(const Expr &probability) const {
  Expr real = atLeastF32(probability);
  return uniform(real.apply<ShapeOp>(), real.type()) < real;
}

Expr Sampler::choose(const Expr &weights, const Expr &count,
                     bool replaces) const {
  GraphBuilder &b = weights.getBuilder();
  Expr real = weights.cast(b.getBuilder().getF64Type());
  if (!replaces) {
    // Each position waits an exponential time at the rate of its weight.
    Expr waits =
        (1 - uniform(real.apply<ShapeOp>(), real.type())).apply<LogOp>() * -1;
    return buildTopK(where(0 < real, waits / real, HUGE_VAL), count, -1,
                     /*largest=*/false)
        .second;
  }
  Expr sums = real.apply<CumSumOp>({}, {{"axis", real.rank() - 1}});
  Expr points =
      uniform(Expr::list(b, join({real.sizes(0, real.rank() - 1), {count}})),
              real.type()) *
      sums.slice(-1, -1, INT32_MAX);
  return (sums.slice(-1, 0, -1).unsqueeze({-2}) <= points.unsqueeze({-1}))
      .toI64()
      .sum({-1});
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Random.cpp.inc"

template <typename... OpTypes>
static void insertOps(Dialect &dialect) {
  (RegisteredOperationName::insert<OpTypes>(dialect), ...);
}

void paddle::addRandomOps(Dialect &dialect) {
  insertOps<
#define GET_OP_LIST
#include "Dialect/Paddle/Random.cpp.inc"
      >(dialect);
}
