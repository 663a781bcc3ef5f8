// Adapters for ONNX's Fourier transforms and windows. A transform is a product
// with a matrix, so its cost is quadratic in the length.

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

/// The first `count` frequencies of a transform of length `length`. `x` ends in
/// [samples, 1 or 2], and so does the result, with 2.
static Expr transform(Node &n, const Expr &x, const Expr &length,
                      const Expr &count, bool inverse) {
  int64_t parts = n.getStatic(x.size(-1), "last axis");
  if (parts != 1 && parts != 2)
    return n.fail("its last axis must have size 1 or 2");
  Expr phase =
      remainder(n.iota(x.size(-2)).unsqueeze({1}) * n.iota(count), length);
  Expr angle =
      toF64(n, n.iota(length)) * (inverse ? twoPi : -twoPi) / toF64(n, length);
  Expr cos = x.like(angle.apply<CosOp>()).gather(phase),
       sin = x.like(angle.apply<SinOp>()).gather(phase), real = x.at(-1, 0);
  Exprs result = {matmul(real, cos), matmul(real, sin)};
  if (parts == 2)
    result = {result[0] - matmul(x.at(-1, 1), sin),
              result[1] + matmul(x.at(-1, 1), cos)};
  return stack(result, -1);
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
