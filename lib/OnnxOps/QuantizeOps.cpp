// Adapters for ONNX's quantized ops, which here compute in wide types.

#include "Node.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

/// A scale or zero point, ready to broadcast against `x`.
static Expr align(Node &n, const Expr &parameter, const Expr &x) {
  if (parameter.rank() <= 1 && parameter.count().getLiteral() == 1.0)
    return parameter.reshape({});
  int64_t axis = x.axis(n.getInt("axis")), block = n.getInt("block_size");
  if (block <= 0)
    return parameter.alignAt(axis, x.rank());
  return parameter.gather(floorDivide(n.iota(x.size(axis)), toExpr(block)),
                          axis);
}

/// Rounds `x`, adds `zero` unless it is null, and clamps to an integer type.
static Expr saturate(Node &n, const Expr &x, const Expr &zero, Type type) {
  if (!isa<IntegerType>(type))
    return n.fail("it must give integers");
  auto bound = [&](double side) {
    return static_cast<double>(Number::get(side, type).integer);
  };
  Expr whole = x.apply<RoundOp>().cast(n.getF32());
  if (zero)
    whole = whole + zero.cast(n.getF32());
  return clamp(whole, bound(-HUGE_VAL), bound(HUGE_VAL)).cast(type);
}

static Expr convertQuantize(Node &n) {
  Type precision = n.getType(
      "precision", isa<FloatType>(n[1].type()) ? n[1].type() : n.getF32());
  Expr x = n[0].cast(precision);
  return saturate(n, x / align(n, n[1], x).cast(precision),
                  n.has(2) ? align(n, n[2], x) : Expr(),
                  n.getType("output_dtype",
                            n.has(2)
                                ? n[2].type()
                                : n.b.getBuilder().getIntegerType(8, false)));
}

/// `x - zero` in i32, where `zero` may be null.
static Expr center(Node &n, const Expr &x, const Expr &zero) {
  Type i32 = n.b.getBuilder().getI32Type();
  return zero ? x.cast(i32) - zero.cast(i32) : x.cast(i32);
}

static Expr convertDequantize(Node &n) {
  Expr x = center(n, n[0], n.has(2) ? align(n, n[2], n[0]) : Expr());
  return (x.cast(n.getF32()) * align(n, n[1], x).cast(n.getF32()))
      .cast(n.getType("output_dtype", n[1].type()));
}

static Exprs convertDynamicQuantize(Node &n) {
  Type byte = n.b.getBuilder().getIntegerType(8, /*isSigned=*/false);
  Ints all = range(0, n[0].rank());
  Expr high = max(n[0].reduce<MaxOp>(all), 0),
       low = min(n[0].reduce<MinOp>(all), 0);
  Expr scale = where(equal(high, low), 1, (high - low) / 255),
       zero = saturate(n, 0 - low / scale, {}, byte);
  return {saturate(n, n[0] / scale, zero, byte), scale, zero};
}

/// A vector for the rows of a matrix, as a column.
static Expr byRow(const Expr &parameter) {
  return parameter.rank() == 1 && parameter.count().getLiteral() != 1.0
             ? parameter.unsqueeze({1})
             : parameter;
}

static Expr convertQLinearMatMul(Node &n) {
  auto real = [&](unsigned input) { return n[input].cast(n.getF32()); };
  Expr sums = matmul(center(n, n[0], byRow(n[2])), center(n, n[3], n[5]));
  return saturate(
      n, sums.cast(n.getF32()) * (byRow(real(1)) * real(4) / byRow(real(6))),
      byRow(n[7]), n[7].type());
}

/// f64 holds every sum exactly.
static Expr convolveIntegers(Node &n, const Expr &x, const Expr &xZero,
                             const Expr &filter, const Expr &filterZero) {
  Builder &builder = n.b.getBuilder();
  Expr perChannel = filterZero ? filterZero.alignAt(0, filter.rank()) : Expr();
  return buildConv(n, center(n, x, xZero).cast(builder.getF64Type()),
                   center(n, filter, perChannel).cast(builder.getF64Type()), {})
      .cast(builder.getI32Type());
}

static Expr convertQLinearConv(Node &n) {
  Expr sums = convolveIntegers(n, n[0], n[2], n[3], n[5]);
  if (n.has(8))
    sums = sums + n[8].alignAt(1, sums.rank());
  return saturate(
      n, sums.cast(n.getF32()) * (n[1] * n[4] / n[6]).alignAt(1, sums.rank()),
      n[7], n[7].type());
}

namespace {
/// Groups of digits make numbers of `width` bits, which fill words from their
/// lowest bit on.
struct Packing {
  explicit Packing(Node &n);
  Expr getPowers() const { return {n.b, n.b.integers(powers)}; }
  /// Cuts the last axis into groups of `size`, after zeros fill the last.
  Expr group(const Expr &x, const Expr &size) const;
  /// Replaces each number on the last axis with its lowest `count` bits.
  Expr toBits(const Expr &x, int64_t count) const;
  Expr fromBits(const Expr &bits, int64_t count) const;

  Node &n;
  int64_t radix, width = 1;
  Ints powers;
};
} // namespace

Packing::Packing(Node &n) : n(n), radix(n.getInt("radix")) {
  int64_t bits = n.getInt("bits"), digits = n.getInt("group_size", 1);
  if (bits >= 1 && bits <= 8 && !n.has("radix") && !n.has("group_size"))
    radix = 1 << bits;
  else if (n.has("bits") || !n.has("group_size"))
    radix = 0;
  std::optional<int64_t> power = 1;
  while (radix >= 2 && power && std::ssize(powers) < digits) {
    powers.push_back(*power);
    power = llvm::checkedMul(*power, radix);
  }
  if (!power || powers.empty() || radix > 256)
    n.fail("it needs bits from 1 to 8, or a radix and group_size that fit 63 "
           "bits");
  else
    width = llvm::Log2_64_Ceil(*power);
}

Expr Packing::group(const Expr &x, const Expr &size) const {
  Expr groups = floorDivide(x.size(-1) + size - 1, size);
  Exprs leading = x.sizes(0, x.rank() - 1);
  return concat({x, n.full(0, x.type(),
                           join({leading, {groups * size - x.size(-1)}}))},
                -1)
      .reshape(join({leading, {groups, size}}));
}

Expr Packing::toBits(const Expr &x, int64_t count) const {
  return x.unsqueeze({-1})
      .apply<BitwiseRightShiftOp>({n.iota(toExpr(count))})
      .apply<BitwiseAndOp>({x.like(1)})
      .flatten(-2, -1);
}

Expr Packing::fromBits(const Expr &bits, int64_t count) const {
  return group(bits, toExpr(count))
      .apply<BitwiseLeftShiftOp>({n.iota(toExpr(count))})
      .sum({-1});
}

static Expr convertPack(Node &n) {
  Packing packing(n);
  Type word = n.getType("output_type", {});
  int64_t axis = n[0].axis(n.getInt("axis"));
  if (n.b.hasFailed())
    return n[0];
  Expr numbers = (packing.group(n[0].toI64().moveAxis(axis, -1),
                                toExpr(std::ssize(packing.powers))) *
                  packing.getPowers())
                     .sum({-1});
  return packing
      .fromBits(packing.toBits(numbers, packing.width),
                word.getIntOrFloatBitWidth())
      .moveAxis(-1, axis)
      .cast(word);
}

static Expr convertUnpack(Node &n) {
  Packing packing(n);
  int64_t axis = n[0].axis(n.getInt("axis"));
  Expr numbers =
      packing.fromBits(packing.toBits(n[0].toI64().moveAxis(axis, -1),
                                      n[0].type().getIntOrFloatBitWidth()),
                       packing.width);
  return remainder(floorDivide(numbers.unsqueeze({-1}), packing.getPowers()),
                   toExpr(packing.radix))
      .flatten(-2, -1)
      .gather(n.iota(n.scalar(1)), -1)
      .moveAxis(-1, axis)
      .cast(n.b.getBuilder().getIntegerType(8, /*isSigned=*/false));
}

void from_onnx::addQuantizeAdapters(Adapters &adapters) {
  adapters.addExpansion("ConvInteger", [](Node &n) {
    return convolveIntegers(n, n[0], n[2], n[1], n[3]);
  });
  adapters.addExpansion("DequantizeLinear", convertDequantize);
  adapters.addExpansion("DynamicQuantizeLinear", convertDynamicQuantize);
  adapters.addExpansion("MatMulInteger", [](Node &n) {
    return matmul(center(n, n[0], byRow(n[2])), center(n, n[1], n[3]));
  });
  adapters.addExpansion("Pack", convertPack);
  adapters.addExpansion("QLinearConv", convertQLinearConv);
  adapters.addExpansion("QLinearMatMul", convertQLinearMatMul);
  adapters.addExpansion("QuantizeLinear", convertQuantize);
  adapters.addExpansion("Unpack", convertUnpack);
}
