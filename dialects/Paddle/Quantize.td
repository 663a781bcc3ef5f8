// Quantized tensors, and the products that work on their integers.

#ifndef PADDLE_QUANTIZE_TD
#define PADDLE_QUANTIZE_TD

include "Paddle/Base.td"

def Paddle_ByteTensor : TensorOf<[I8, UI8]>;

def Paddle_QuantizeOp : Paddle_ElementwiseOp<"quantize", "Floats to the nearest step of a scale",
    ["x", "scale", "zero"], "quantize(x, scale, zero, getHalfAway())", "Type()",
    [AllElementTypesMatch<["x", "scale"]>, Decomposable, OnlyDecomposed]> {
  let description = [{
    round(x / scale) + zero, clamped to the type of `zero`. Halves go to even, or
    away from zero. The operands broadcast, so a scale of rank 0 is by tensor and
    one of `[channels, 1, 1]` by channel. For scales by block, reshape the tensor
    so that the blocks are an axis.
  }];
  let arguments = (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$scale,
      TensorOf<[I8, UI8, I16, UI16]>:$zero, Default<BoolAttr, "false">:$half_away);
}

def Paddle_DequantizeOp : Paddle_ElementwiseOp<"dequantize", "(x - zero) * scale",
    ["x", "scale", "zero"], "dequantize(x, scale, zero)", "getElementTypeOrSelf(op.getScale())",
    [AllElementTypesMatch<["x", "zero"]>, Decomposable, OnlyDecomposed]> {
  let description = "The operands broadcast, as those of `paddle.quantize` do.";
  let arguments = (ins TensorOf<[I8, UI8, I16, UI16, I32]>:$x, Paddle_FloatTensor:$scale,
      TensorOf<[I8, UI8, I16, UI16, I32]>:$zero);
}

class Paddle_QuantizedOp<string mnemonic, string text, list<Trait> traits = []>
    : Paddle_Op<mnemonic, text, traits # [Decomposable, OnlyDecomposed]>;

def Paddle_DynamicQuantizeOp : Paddle_QuantizedOp<"dynamic_quantize",
    "Floats to bytes, with the scale that just holds them and 0"> {
  let arguments = (ins Paddle_FloatTensor:$x);
  let results = (outs Paddle_Tensor:$result, Paddle_Tensor:$scale, Paddle_Tensor:$zero);
}

def Paddle_MatmulIntegerOp : Paddle_QuantizedOp<"matmul_integer",
    "matmul(x - x_zero, y - y_zero), exactly, in i32",
    [AllElementTypesMatch<["x", "x_zero"]>, AllElementTypesMatch<["y", "y_zero"]>]> {
  let description = "Each zero point broadcasts to its operand.";
  let arguments = (ins Paddle_ByteTensor:$x, Paddle_ByteTensor:$y, Paddle_ByteTensor:$x_zero,
      Paddle_ByteTensor:$y_zero, Default<BoolAttr, "false">:$transpose_y);
}

def Paddle_Conv2dIntegerOp : Paddle_QuantizedOp<"conv2d_integer",
    "conv2d(x - x_zero, filter - filter_zero), exactly, in i32",
    [AllElementTypesMatch<["x", "x_zero"]>, AllElementTypesMatch<["filter", "filter_zero"]>]> {
  let description = [{
    `x_zero` has rank 0, and is what the padding holds. `filter_zero` broadcasts
    to the filter. The attributes are those of `paddle.conv2d`.
  }];
  let arguments = (ins Paddle_ByteTensor:$x, Paddle_ByteTensor:$filter, Paddle_ByteTensor:$x_zero,
      Paddle_ByteTensor:$filter_zero, DefaultInts<"1, 1">:$strides, DefaultInts<"0, 0, 0, 0">:$paddings,
      DefaultInts<"1, 1">:$dilations, Default<Int, "1">:$groups,
      DefaultString<OneOf<["EXPLICIT", "SAME", "SAME_LOWER"]>, "EXPLICIT">:$padding_algorithm);
  let familyDeclarations = "Window getWindow(ShapeAnalysis &shapes);";
}

def Paddle_MatmulBlocksOp : Paddle_QuantizedOp<"matmul_blocks",
    "A product of floats with weights that are stored in 2, 4 or 8 bits",
    [AllElementTypesMatch<["x", "scale", "zero"]>]> {
  let description = [{
    `x` is [..., depth]. `weight` is [columns, blocks, bytes]: each column in
    blocks along the depth, as unsigned numbers that fill each byte from its
    lowest bit. A block holds a multiple of 16 of them, and the last may reach
    past the depth. `scale` and `zero` are [columns, blocks], and a weight is
    (number - zero) * scale. With `round_input`, each block of `x` is first
    rounded to steps of its largest magnitude / 127.
  }];
  let arguments = (ins Paddle_FloatTensor:$x, TensorOf<[UI8]>:$weight, Paddle_FloatTensor:$scale,
      Paddle_FloatTensor:$zero, Int:$depth, Default<Int, "4">:$bits,
      Default<BoolAttr, "false">:$round_input);
  let familyDeclarations = "int64_t getBlockSize();";
}

#endif // PADDLE_QUANTIZE_TD
