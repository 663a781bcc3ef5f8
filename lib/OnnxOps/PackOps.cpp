// Adapters for ONNX's Pack and Unpack.

#include "Node.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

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

void from_onnx::addPackAdapters(Adapters &adapters) {
  adapters.addExpansion("Pack", convertPack);
  adapters.addExpansion("Unpack", convertUnpack);
}
