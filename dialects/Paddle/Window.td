// Ops that slide over the height and width of NCHW images.

#ifndef PADDLE_WINDOW_TD
#define PADDLE_WINDOW_TD

include "Paddle/Base.td"

// `paddings` is [top, bottom, left, right].
defvar Paddle_Steps = (ins DefaultInts<"1, 1">:$strides, DefaultInts<"0, 0, 0, 0">:$paddings);

// SAME and SAME_LOWER pad so that the output size is ceil(input / stride), and
// put an odd extra at the end or at the start.
defvar Paddle_Padding =
    (ins DefaultString<OneOf<["EXPLICIT", "SAME", "SAME_LOWER"]>, "EXPLICIT">:$padding_algorithm);

class Paddle_WindowOp<string mnemonic, string text>
    : Paddle_Op<mnemonic, text, [SameOperandsElementType]> {
  let familyDeclarations = "Window getWindow(ShapeAnalysis &shapes);";
}

class Paddle_ConvOp<string mnemonic, string text, dag more> : Paddle_WindowOp<mnemonic, text> {
  let arguments = !con(
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$filter, Optional<Paddle_FloatTensor>:$bias),
    Paddle_Steps, (ins DefaultInts<"1, 1">:$dilations, Default<Int, "1">:$groups), more);
}

def Paddle_Conv2dOp : Paddle_ConvOp<"conv2d", "2-D convolution", Paddle_Padding> {
  let description = "The filter is [output channels, input channels / groups, height, width].";
}

def Paddle_Conv2dTransposeOp : Paddle_ConvOp<"conv2d_transpose", "Transposed 2-D convolution",
    (ins DefaultInts<"0, 0">:$output_padding)> {
  let description = "The filter is [input channels, output channels / groups, height, width].";
}

def Paddle_Pool2dOp : Paddle_WindowOp<"pool2d", "2-D max or average pooling"> {
  let description = [{
    With `adaptive`, `kernel_size` is the output size. An `exclusive` average
    does not count padding. `trim_last_window` drops a window that `ceil_mode`
    would start in the padding, as ONNX does and Paddle does not.
  }];
  let arguments = !con(
    (ins Paddle_FloatTensor:$x, OneOf<["max", "avg"]>:$pooling_type, Ints:$kernel_size),
    Paddle_Steps, Paddle_Padding,
    (ins Default<BoolAttr, "false">:$ceil_mode, Default<BoolAttr, "true">:$exclusive,
         Default<BoolAttr, "false">:$adaptive, Default<BoolAttr, "false">:$trim_last_window));
}

class Paddle_InterpOp<string mnemonic, string text, dag more = (ins)> : Paddle_Op<mnemonic, text> {
  let description = [{
    The output's height and width are `size`, or else the input's times `scale`,
    rounded down. Paddle finds a source coordinate by multiplying with
    input / output, and ONNX by dividing by output / input (`divide_by_scale`);
    the two round differently in f32.
  }];
  let arguments = !con(
    (ins Paddle_FloatTensor:$x, Optional<Paddle_IndexTensor>:$size, OptionalAttr<Floats>:$scale,
         DefaultString<OneOf<["asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"]>,
                       "asymmetric">:$coordinate_mode,
         Default<BoolAttr, "false">:$divide_by_scale), more);
  let inferBody = "return inferInterp(op.getX(), op.getSize(), op.getScale(), in);";
}

def Paddle_NearestInterpOp : Paddle_InterpOp<"nearest_interp", "Nearest-neighbour resize",
    (ins DefaultString<OneOf<["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]>, "floor">:$rounding)>;
def Paddle_BilinearInterpOp : Paddle_InterpOp<"bilinear_interp", "Bilinear resize">;

#endif // PADDLE_WINDOW_TD
