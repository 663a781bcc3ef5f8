// Operands and attributes for ops on quantized tensors.

#include "Generator.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

using namespace mlir;
using namespace mlir::paddle;

static Type pickByte(Draft &d, unsigned index = 0) {
  return IntegerType::get(d.wish.type.getContext(), 8,
                          d.g.pick("signed", 2, index) ? IntegerType::Signless
                                                       : IntegerType::Unsigned);
}

static void draftQuantize(Draft &d) {
  d.takes(2, 3);
  Builder b(d.wish.type.getContext());
  Type real = isa<FloatType>(d.wish.type) ? d.wish.type : b.getF32Type(),
       stored = pickByte(d);
  bool isBack = d.type == "DequantizeLinear";
  Wish x = d.operand(0, d.wish.as(isBack ? stored : real));
  Sizes shape;
  if (!x.shape.empty() && d.g.pick("per axis", 3) == 2)
    shape = {x.shape[resolve(d.offer("axis", pickAxis(d, x.shape.size()), 1),
                             x.shape.size())]};
  for (StringRef key : {"axis", "block_size", "output_dtype", "precision"})
    d.omit(key);
  shape = d.operand(1, Wish{shape, real}.exactly(shape).positive()).shape;
  d.operand(2, Wish{shape, isBack ? x.type : stored}.exactly(shape));
}

/// The paddle dialect's scales and zero points broadcast.
static void draftPaddleQuantize(Draft &d) {
  d.takes(3, 3);
  Type real = isa<FloatType>(d.wish.type)
                  ? d.wish.type
                  : Float32Type::get(d.wish.type.getContext()),
       stored = pickByte(d);
  bool isBack = d.type == "dequantize";
  // A bias is stored in 32 bits.
  if (isBack && d.g.pick("wide", 4) == 3)
    stored = IntegerType::get(real.getContext(), 32);
  Wish x = d.operand(0, d.wish.as(isBack ? stored : real));
  auto pickShape = [&](unsigned operand) {
    Sizes shape;
    if (size_t kept = d.g.pick("per axis", x.shape.size() + 1, operand)) {
      shape.assign(x.shape.size(), 1);
      shape[kept - 1] = x.shape[kept - 1];
    }
    return d.g.pick("any shape", 4, operand) == 3
               ? d.g.pickBroadcast(x.shape, operand)
               : shape;
  };
  Wish scale = Wish{{}, isBack ? real : x.type}.exactly(pickShape(1));
  d.operand(1, d.g.pick("any sign", 4) == 3 ? scale : scale.positive());
  d.operand(2, Wish{{}, isBack ? x.type : stored}.exactly(pickShape(2)));
}

Value Generator::buildQuantizedMatrix(const Wish &wish) {
  constexpr int64_t blockSize = 16;
  if (wish.shape.size() != 2)
    return {};
  // The depth is either axis, since the product may transpose the matrix.
  unsigned depth = pick("depth axis", 2);
  Sizes stored = wish.shape, scales = wish.shape;
  scales[depth] = 1;
  if (stored[depth] % blockSize == 0) {
    scales.insert(scales.begin() + depth, stored[depth] / blockSize);
    stored = scales;
    stored[depth + 1] = blockSize;
  } else if (pick("one scale", 3) == 2) {
    scales.clear();
  }
  Type byte = builder.getIntegerType(8, /*isSigned=*/false);
  if (pick("signed", 2) == 1)
    byte = builder.getI8Type();
  Hint constant = {.isConstant = true};
  Value matrix = b.create<DequantizeOp>(
      {buildConstant(constant, {stored, byte, /*isPositive=*/true}),
       buildConstant(constant, Wish{scales, wish.type}.positive()),
       buildConstant(constant, {scales, byte})});
  if (matrix && stored.size() > 2)
    matrix = b.create<ReshapeOp>(
        {matrix,
         buildLeaf({}, {{2}, builder.getI64Type(), false, wish.shape})});
  return matrix;
}

/// A product or a convolution, with one scale and zero point for each tensor.
static void draftOnBytes(Draft &d) {
  bool isConv = d.type.contains("Conv"), hasScales = d.type.starts_with("Q");
  d.takes(hasScales ? 8 : 2, hasScales ? 8 + isConv : 4);
  Builder b(d.wish.type.getContext());
  Wish x =
      d.operand(0, {fitRank(d, d.wish.shape, isConv ? 4 : 2, 4), pickByte(d)});
  if (x.shape.size() < 2)
    return;
  int64_t outputs = d.g.pickSize("outputs"),
          kernel = d.g.oneOf("kernel", {1, 2});
  Wish w = d.operand(hasScales ? 3 : 1,
                     {isConv ? Sizes{outputs, x.shape[1], kernel, kernel}
                             : Sizes{x.shape.back(), outputs},
                      pickByte(d, 1)});
  if (isConv) {
    d.offer("pads", Sizes(4, d.g.pick("pads", 2)), Sizes(4, 0));
    d.offer("strides", Sizes(2, 1 + d.g.pick("strides", 2)), Sizes(2, 1));
    d.omit("group");
  }
  d.operand(2, x.exactly({}));
  d.operand(hasScales ? 5 : 3, w.exactly({}));
  if (!hasScales)
    return;
  for (unsigned scale : {1, 4, 6})
    d.operand(scale, x.as(b.getF32Type()).exactly({}).positive());
  d.operand(7, x.exactly({}));
  d.operand(8, x.as(b.getI32Type()).exactly({outputs}));
}

bool paddle::draftQuantizedOp(Draft &draft) {
  using Recipe = void (*)(Draft &);
  Recipe recipe =
      llvm::StringSwitch<Recipe>(draft.type)
          .Cases({"QuantizeLinear", "DequantizeLinear"}, draftQuantize)
          .Cases({"quantize", "dequantize"}, draftPaddleQuantize)
          .Cases(
              {"MatMulInteger", "ConvInteger", "QLinearMatMul", "QLinearConv"},
              draftOnBytes)
          .Default(nullptr);
  if (recipe)
    recipe(draft);
  return recipe != nullptr;
}
