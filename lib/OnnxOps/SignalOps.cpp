// Adapters for ONNX's Fourier transforms and windows. A transform is a product
// with a matrix. A long one is cut into shorter ones, by Cooley and Tukey's
// method, if its length is static and has small factors.

#include "Node.h"

#include <numbers>

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

constexpr double twoPi = 2 * std::numbers::pi;

static Expr toF64(Node &n, const Expr &x) {
  Type f64 = n.b.getBuilder().getF64Type();
  return x.getLiteral() ? n.full(*x.getLiteral(), f64) : x.cast(f64);
}

/// A short transform can afford f64, in which the terms that should cancel do.
static Expr widenIfShort(Node &n, const Expr &x, const Expr &length) {
  constexpr double longest = 64;
  bool isShort = length.getLiteral().value_or(HUGE_VAL) <= longest;
  return isShort || !x.type().isF32() ? toF64(n, x) : x;
}

static Expr getSize(Node &n, unsigned input) {
  Exprs sizes = n.getSizes(input);
  return sizes.size() == 1
             ? sizes.front()
             : n.fail("its input " + Twine(input) + " must be one number");
}

namespace {
/// `imaginary` may be null.
struct Complex {
  Expr real, imaginary;

  Complex map(function_ref<Expr(const Expr &)> function) const {
    return {function(real), imaginary ? function(imaginary) : Expr()};
  }
  /// With `times` as the product of two real parts.
  Complex multiply(const Complex &other,
                   function_ref<Expr(const Expr &, const Expr &)> times) const {
    Complex result =
        other.map([&](const Expr &part) { return times(real, part); });
    if (!imaginary)
      return result;
    return {result.real - times(imaginary, other.imaginary),
            result.imaginary + times(imaginary, other.real)};
  }
};
} // namespace

/// Up to this length one product is as fast as several.
constexpr int64_t longestDirect = 512;

/// The matrix of exp(-2 pi i * row * column / length), or if `inverse` of +.
static Complex getRoots(Node &n, Type type, const Expr &rows,
                        const Expr &columns, const Expr &length, bool inverse) {
  constexpr double mostStored = 1 << 22;
  double turn = inverse ? twoPi : -twoPi;
  if (!length.getLiteral() ||
      (rows * columns).getLiteral().value_or(HUGE_VAL) > mostStored) {
    Expr phase =
             remainder(n.iota(rows).unsqueeze({1}) * n.iota(columns), length),
         angle = toF64(n, n.iota(length)) * turn / toF64(n, length);
    return {angle.apply<CosOp>().cast(type).gather(phase),
            angle.apply<SinOp>().cast(type).gather(phase)};
  }
  // Folding would not store a result that is so much larger than its operands.
  int64_t period = std::max<int64_t>(n.getStatic(length, ""), 1),
          height = std::max<int64_t>(n.getStatic(rows, ""), 0),
          width = std::max<int64_t>(n.getStatic(columns, ""), 0);
  auto tabulate = [&](double (*function)(double)) {
    HostTensor table(RankedTensorType::get({height, width}, type));
    for (int64_t i = 0; i < table.size(); ++i) {
      auto phase = static_cast<double>(i / width * (i % width) % period);
      table.set(
          i, Number::get(function(phase * turn / static_cast<double>(period)),
                         type));
    }
    return Expr(n.b, n.b.constant(table));
  };
  return {tabulate(std::cos), tabulate(std::sin)};
}

/// The largest factor that is at most the root, and short.
static int64_t findRadix(int64_t length) {
  constexpr int64_t largest = 64;
  int64_t radix = 1;
  for (int64_t factor = 2; factor <= largest && factor * factor <= length;
       ++factor)
    if (length % factor == 0)
      radix = factor;
  return radix;
}

/// The first `count` frequencies of the last axis, which zeros fill to
/// `length`.
static Complex transformLastAxis(Node &n, Complex x, const Expr &length,
                                 const Expr &count, bool inverse) {
  Type type = x.real.type();
  auto whole = static_cast<int64_t>(length.getLiteral().value_or(0));
  int64_t radix = whole > longestDirect ? findRadix(whole) : 1,
          last = x.real.rank() - 1;
  auto product = [](const Expr &a, const Expr &b) { return matmul(a, b); };
  if (radix == 1)
    return x.multiply(
        getRoots(n, type, x.real.size(-1), count, length, inverse), product);
  // Sample a * rest + b is at [b, a]. Frequency d * radix + c ends up at [c,
  // d].
  Expr first = toExpr(radix), rest = toExpr(whole / radix);
  x = x.map([&](Expr part) {
    if (Expr missing = length - part.size(-1); missing.getLiteral() != 0.0)
      part = concat(
          {part, n.full(0, type, join({part.sizes(0, last), {missing}}))},
          last);
    return part.unflatten(last, {first, rest}).moveAxis(last, last + 1);
  });
  x = x.multiply(getRoots(n, type, first, first, first, inverse), product)
          .multiply(getRoots(n, type, rest, first, length, inverse),
                    [](const Expr &a, const Expr &b) { return a * b; })
          .map([&](const Expr &part) { return part.moveAxis(last, last + 1); });
  return transformLastAxis(n, x, rest, floorDivide(count + first - 1, first),
                           inverse)
      .map([&](const Expr &part) {
        return part.moveAxis(last, last + 1)
            .flatten(last)
            .slice(last, 0, count);
      });
}

/// The same for `x` that ends in [samples, 1 or 2]. So does the result, with 2.
static Expr transform(Node &n, const Expr &x, const Expr &length,
                      const Expr &count, bool inverse) {
  int64_t parts = n.getStatic(x.size(-1), "last axis");
  if (parts != 1 && parts != 2)
    return n.fail("its last axis must have size 1 or 2");
  Complex result =
      transformLastAxis(n, {x.at(-1, 0), parts == 2 ? x.at(-1, 1) : Expr()},
                        length, count, inverse);
  return n.b.hasFailed() ? result.real
                         : stack({result.real, result.imaginary}, -1);
}

static Expr convertDft(Node &n) {
  Expr x = n[0];
  int64_t axis =
      x.axis(n.opset < 20 || n.has(2) ? n.getNumber(2, "axis", 1) : -2);
  if (axis >= x.rank() - 1)
    return n.fail("its axis cannot be the last");
  bool inverse = n.getInt("inverse") != 0, isHalf = n.getInt("onesided") != 0;
  Expr length = inverse && isHalf ? (x.size(axis) - 1) * 2 : x.size(axis);
  if (n.has(1))
    length = getSize(n, 1);
  Expr half = floorDivide(length, 2) + 1;
  x = widenIfShort(n, x, length);
  x = x.slice(axis, 0, inverse && isHalf ? half : length).moveAxis(axis, -2);
  if (inverse && isHalf) {
    // Each frequency also stands for its mirror image, unless it is its own.
    Expr k = n.iota(x.size(-2)).unsqueeze({1});
    x = where(equal(k, 0) | equal(k * 2, length), x, x * 2);
  }
  x = transform(n, x, length, isHalf && !inverse ? half : length, inverse);
  if (inverse)
    x = (isHalf ? x.slice(-1, 0, 1) : x) / x.like(length);
  return n.narrow(x.moveAxis(-2, axis));
}

static Expr convertStft(Node &n) {
  // onnxruntime also takes a real signal without its last axis.
  n.requireRank(0, {2, 3});
  Expr x = n[0].rank() == 2 ? n[0].unsqueeze({2}) : n[0], step = getSize(n, 1),
       length = x.size(1);
  if (n.has(2) || n.has(3))
    length = n.has(2) ? n[2].size(0) : getSize(n, 3);
  Expr starts = n.iota(floorDivide(x.size(1) - length, step) + 1) * step;
  x = widenIfShort(n, x, length)
          .gather(starts.unsqueeze({1}) + n.iota(length), 1);
  if (n.has(2))
    x = x * x.like(n[2]).unsqueeze({1});
  return n.narrow(transform(
      n, x, length, n.getInt("onesided") ? floorDivide(length, 2) + 1 : length,
      /*inverse=*/false));
}

/// a - b cos(angle) + c cos(2 angle)
static Expr buildWindow(Node &n, double a, double b, double c = 0) {
  Expr size = getSize(n, 0);
  Expr angle = toF64(n, n.iota(size)) * twoPi /
               toF64(n, n.getInt("periodic") ? size : size - 1);
  return (a - angle.apply<CosOp>() * b + (angle * 2).apply<CosOp>() * c)
      .cast(n.getType("output_datatype", {}));
}

static Expr convertMelWeights(Node &n) {
  Expr bands = getSize(n, 0), length = getSize(n, 1);
  auto toMel = [&](unsigned input) {
    return (toF64(n, n.scalar(input)) / 700).apply<Log1pOp>();
  };
  // The edges of the triangles, as bins of the spectrum.
  Expr hertz = (toMel(3) + toF64(n, n.iota(bands + 2)) * (toMel(4) - toMel(3)) /
                               toF64(n, bands + 2))
                   .apply<Expm1Op>() *
               700;
  Expr edges =
      (hertz * toF64(n, length + 1) / toF64(n, n.scalar(2))).apply<FloorOp>();
  auto from = [&](double first) { return edges.gather(n.iota(bands) + first); };
  Expr bin = toF64(n, n.iota(floorDivide(length, 2) + 1)).unsqueeze({1}),
       low = from(0), centre = from(1), high = from(2);
  Expr slope = where(bin < centre, (bin - low) / max(centre - low, 1),
                     (high - bin) / max(high - centre, 1));
  return where(equal(bin, centre), 1, max(slope, 0))
      .cast(n.getType("output_datatype", {}));
}

void from_onnx::addSignalAdapters(Adapters &adapters) {
  adapters.addExpansion("BlackmanWindow", [](Node &n) {
    return buildWindow(n, 0.42, 0.5, 0.08);
  });
  adapters.addExpansion("DFT", convertDft);
  adapters.addExpansion("HammingWindow", [](Node &n) {
    return n.opset < 29
               ? buildWindow(n, 25.0 / 46, 21.0 / 46)
               : buildWindow(n, n.getFloat("alpha"), n.getFloat("beta"));
  });
  adapters.addExpansion("HannWindow",
                        [](Node &n) { return buildWindow(n, 0.5, 0.5); });
  adapters.addExpansion("MelWeightMatrix", convertMelWeights);
  adapters.addExpansion("STFT", convertStft);
}
