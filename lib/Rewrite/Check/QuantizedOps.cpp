// Operands and attributes for ONNX's ops on quantized tensors.

#include "Generator.h"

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
          .Cases(
              {"MatMulInteger", "ConvInteger", "QLinearMatMul", "QLinearConv"},
              draftOnBytes)
          .Default(nullptr);
  if (recipe)
    recipe(draft);
  return recipe != nullptr;
}
