// The adapter for DequantizePacked, which decodes the block formats of GGUF.
//
// A block is a fixed number of bytes: a few scales, and small integers that are
// packed in bit planes. Each decoder below works on all blocks at once, as a
// matrix with a row for each.

#include "Node.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

namespace {
struct Blocks {
  /// `count` bytes of each block, as i32.
  Expr bytes(int start, int count) const {
    return all.slice(1, start, start + count);
  }
  Expr signedBytes(int start, int count) const {
    return bytes(start, count).cast(n.b.getBuilder().getI8Type());
  }
  /// The f16 at an offset, as a column of f32.
  Expr half(int start) const {
    return real(start, n.b.getBuilder().getF16Type());
  }
  Expr real(int start, Type type) const;
  /// The numbers of `width` bits in some bytes. Each `run` of bytes gives its
  /// lowest bits first, and then the next higher ones.
  Expr fields(int start, int count, int width, int run) const;
  /// Gives each of `scales` an equal part of the row of `values`.
  static Expr scaled(const Expr &values, const Expr &scales);
  static Expr spread(const Expr &scales, const Expr &like);
  Expr lookUp(ArrayRef<double> table, const Expr &codes) const {
    return Expr::vector(n.b, table, n.getF32()).gather(codes);
  }

  Node &n;
  Expr all;
};

struct Format {
  StringRef name;
  int64_t elements, bytes;
  Expr (*decode)(const Blocks &);
};
} // namespace

static Expr getBits(const Expr &x, const Expr &lowest, int width) {
  return x.apply<BitwiseRightShiftOp>({x.like(lowest)})
      .apply<BitwiseAndOp>({x.like((1 << width) - 1)});
}

Expr Blocks::real(int start, Type type) const {
  int width = static_cast<int>(type.getIntOrFloatBitWidth());
  return bytes(start, width / 8)
      .apply<BitwiseLeftShiftOp>({all.like(n.iota(width >> 3) * 8)})
      .sum(1, /*keepdim=*/true)
      .cast(n.b.getBuilder().getIntegerType(width))
      .apply<BitcastOp>({}, {{"dtype", type}})
      .cast(n.getF32());
}

Expr Blocks::fields(int start, int count, int width, int run) const {
  Expr runs =
      bytes(start, count).unflatten(1, {toExpr(count / run), 1, toExpr(run)});
  return getBits(runs, (n.iota(toExpr(8 / width)) * width).unsqueeze(1), width)
      .flatten(1);
}

Expr Blocks::spread(const Expr &scales, const Expr &like) {
  return scales.unsqueeze(2)
      .expand({scales.size(0), scales.size(1),
               floorDivide(like.size(1), scales.size(1))})
      .flatten(1);
}

Expr Blocks::scaled(const Expr &values, const Expr &scales) {
  return spread(scales, values) * values;
}

/// What the 4 bits of an "iq4" format stand for.
constexpr std::array<double, 16> unevenSteps = {
    -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
/// Twice each float of 4 bits.
constexpr std::array<double, 16> doubledFloats = {
    0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

/// 32 numbers of 5 bits: four bytes of fifth bits, and then the others.
static Expr readFiveBits(const Blocks &b, int start) {
  return b.fields(start, 4, 1, 1) * 16 + b.fields(start + 4, 16, 4, 16);
}

/// The formats q4_k and q5_k have eight scales and eight minima of 6 bits.
static Expr decodeWithMinima(const Blocks &b, const Expr &values) {
  auto sixBits = [&](int start, int nibble) {
    return concat({getBits(b.bytes(start, 4), 0, 6),
                   getBits(b.bytes(start, 4), 6, 2) * 16 +
                       getBits(b.bytes(12, 4), nibble, 4)},
                  1);
  };
  return Blocks::scaled(values, b.half(0) * sixBits(4, 0)) -
         Blocks::spread(b.half(2) * sixBits(8, 4), values);
}

/// A byte holds up to five digits of base 3, as a fraction of 256.
static Expr readTernary(const Blocks &b, int start, int count, size_t digits) {
  constexpr std::array<double, 5> powers = {1, 3, 9, 27, 81};
  Expr shifts =
      Expr::vector(b.n.b, ArrayRef(powers).take_front(digits), b.all.type());
  return getBits(
             getBits(b.bytes(start, count).unsqueeze(1) * shifts.unsqueeze(1),
                     0, 8) *
                 3,
             8, 2)
             .flatten(1) -
         1;
}

/// Half of what each byte stands for as a scale, given by `decode`.
static Expr lookUpScales(const Blocks &b, int count, double (*decode)(int)) {
  return b.lookUp(
      llvm::map_to_vector(llvm::seq(256),
                          [&](int byte) { return decode(byte) / 2; }),
      b.bytes(0, count));
}

/// Without its sign. The code of NaN is 0.
static double decodeE4M3(int byte) {
  int exponent = (byte >> 3) & 15, fraction = byte & 7;
  if (byte == 127)
    return 0;
  return exponent == 0 ? std::ldexp(fraction, -9)
                       : std::ldexp(8 + fraction, exponent - 10);
}

using B = const Blocks &;
constexpr std::array<Format, 20> formats = {{
    {"q1_0", 128, 18,
     [](B b) { return b.half(0) * (b.fields(2, 16, 1, 1) * 2 - 1); }},
    {"q2_0", 64, 18,
     [](B b) { return b.half(0) * (b.fields(2, 16, 2, 1) - 1); }},
    {"q4_0", 32, 18,
     [](B b) { return b.half(0) * (b.fields(2, 16, 4, 16) - 8); }},
    {"q4_1", 32, 20,
     [](B b) { return b.half(0) * b.fields(4, 16, 4, 16) + b.half(2); }},
    {"q5_0", 32, 22, [](B b) { return b.half(0) * (readFiveBits(b, 2) - 16); }},
    {"q5_1", 32, 24,
     [](B b) { return b.half(0) * readFiveBits(b, 4) + b.half(2); }},
    {"q8_0", 32, 34, [](B b) { return b.half(0) * b.signedBytes(2, 32); }},
    {"q8_1", 32, 36, [](B b) { return b.half(0) * b.signedBytes(4, 32); }},
    {"q2_k", 256, 84,
     [](B b) {
       Expr values = b.fields(16, 64, 2, 32), pairs = b.bytes(0, 16);
       return Blocks::scaled(values, b.half(80) * getBits(pairs, 0, 4)) -
              Blocks::spread(b.half(82) * getBits(pairs, 4, 4), values);
     }},
    {"q3_k", 256, 110,
     [](B b) {
       return Blocks::scaled(
           b.fields(0, 32, 1, 32) * 4 + b.fields(32, 64, 2, 32) - 4,
           b.half(108) *
               (b.fields(104, 4, 2, 4) * 16 + b.fields(96, 8, 4, 8) - 32));
     }},
    {"q4_k", 256, 144,
     [](B b) { return decodeWithMinima(b, b.fields(16, 128, 4, 32)); }},
    {"q5_k", 256, 176,
     [](B b) {
       return decodeWithMinima(b, b.fields(16, 32, 1, 32) * 16 +
                                      b.fields(48, 128, 4, 32));
     }},
    {"q6_k", 256, 210,
     [](B b) {
       return Blocks::scaled(b.fields(128, 64, 2, 32) * 16 +
                                 b.fields(0, 128, 4, 64) - 32,
                             b.half(208) * b.signedBytes(192, 16));
     }},
    {"q8_k", 256, 292,
     [](B b) { return b.real(0, b.n.getF32()) * b.signedBytes(4, 256); }},
    {"iq4_nl", 32, 18,
     [](B b) {
       return b.half(0) * b.lookUp(unevenSteps, b.fields(2, 16, 4, 16));
     }},
    {"iq4_xs", 256, 136,
     [](B b) {
       return Blocks::scaled(
           b.lookUp(unevenSteps, b.fields(8, 128, 4, 16)),
           b.half(0) * (b.fields(2, 2, 2, 1) * 16 + b.fields(4, 4, 4, 1) - 32));
     }},
    {"tq1_0", 256, 54,
     [](B b) {
       return b.half(52) *
              concat({readTernary(b, 0, 32, 5), readTernary(b, 32, 16, 5),
                      readTernary(b, 48, 4, 4)},
                     1);
     }},
    {"tq2_0", 256, 66,
     [](B b) { return b.half(64) * (b.fields(0, 64, 2, 32) - 1); }},
    {"mxfp4", 32, 17,
     [](B b) {
       return lookUpScales(
                  b, 1, [](int byte) { return std::ldexp(1.0, byte - 127); }) *
              b.lookUp(doubledFloats, b.fields(1, 16, 4, 16));
     }},
    {"nvfp4", 64, 36,
     [](B b) {
       return Blocks::scaled(b.lookUp(doubledFloats, b.fields(4, 32, 4, 8)),
                             lookUpScales(b, 4, decodeE4M3));
     }},
}};

static Expr convertDequantizePacked(Node &n) {
  StringRef name = n.getString("format");
  const auto *format = llvm::find_if(formats, [&](const Format &known) {
    return name == ("gguf:" + known.name).str();
  });
  if (format == formats.end())
    return n.fail("its format '" + name + "' is unknown, or needs a codebook");
  Ints shape = n.getInts("shape");
  std::optional<int64_t> count =
      getByteSize(shape, n.b.getBuilder().getI8Type());
  if (!count || shape.empty() || shape.back() % format->elements != 0)
    return n.fail("its shape must end in a multiple of " +
                  Twine(format->elements));
  if (!n.requireRank(0, {1}) || !n[0].type().isUnsignedInteger(8))
    return n.fail("it takes a vector of bytes");
  Expr rows =
      n[0].reshape({toExpr(*count / format->elements), toExpr(format->bytes)});
  return format->decode({n, rows.cast(n.b.getBuilder().getI32Type())})
      .reshape(llvm::map_to_vector<4>(shape, toExpr))
      .cast(n.getType("output_dtype", n.getF32()));
}

void from_onnx::addGgufAdapters(Adapters &adapters) {
  adapters.addExpansion("DequantizePacked", convertDequantizePacked);
}
