// Ops that slide over NCHW images and NCDHW volumes.

#ifndef PADDLE_WINDOW_TD
#define PADDLE_WINDOW_TD

include "Paddle/Base.td"

// SAME and SAME_LOWER pad so that the output size is ceil(input / stride), and
// put an odd extra at the end or at the start.
defvar Paddle_Padding =
    (ins DefaultString<OneOf<["EXPLICIT", "SAME", "SAME_LOWER"]>, "EXPLICIT">:$padding_algorithm);

class Paddle_Repeated<int count, string value> : DefaultInts<!interleave(!listsplat(value, count), ", ")>;

// `paddings` holds the amounts before and after each axis in turn.
class Paddle_WindowOp<string mnemonic, string text, int axes, dag leading, dag more,
                      list<Trait> traits = [SometimesDecomposable]>
    : Paddle_Op<mnemonic, text, [SameOperandsElementType] # traits> {
  let arguments = !con(leading,
    (ins Paddle_Repeated<axes, "1">:$strides, Paddle_Repeated<!mul(axes, 2), "0">:$paddings,
         Paddle_Repeated<axes, "1">:$dilations), more);
  let familyDeclarations = "::std::array<WindowAxis, " # axes # "> getWindow(ShapeAnalysis &shapes);";
  // Names the functions of Window.cpp that serve the op.
  string kind;
  let inferBody = "return infer" # kind # "<" # axes # ">(op, in);";
  let opDefinitions = "::std::array<WindowAxis, " # axes # "> $cppClass::getWindow(ShapeAnalysis &shapes) {" #
    "return get" # kind # "Window<" # axes # ">(Adaptor(*this), shapes.getShape(getX()));}";
}

defvar Paddle_ConvOperands =
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$filter, Optional<Paddle_FloatTensor>:$bias);

class Paddle_ConvOp<int axes> : Paddle_WindowOp<"conv" # axes # "d", axes # "-D convolution", axes,
    Paddle_ConvOperands, !con((ins Default<Int, "1">:$groups), Paddle_Padding)> {
  let description = "The filter is [output channels, input channels / groups, kernel sizes...].";
  let kind = "Conv";
}

class Paddle_ConvTransposeOp<int axes> : Paddle_WindowOp<"conv" # axes # "d_transpose",
    "Transposed " # axes # "-D convolution", axes, Paddle_ConvOperands,
    (ins Default<Int, "1">:$groups, Paddle_Repeated<axes, "0">:$output_padding)> {
  let description = "The filter is [input channels, output channels / groups, kernel sizes...].";
  let kind = "Transposed";
}

class Paddle_PoolOp<int axes, list<Trait> traits>
    : Paddle_WindowOp<"pool" # axes # "d", axes # "-D max or average pooling", axes,
    (ins Paddle_FloatTensor:$x, OneOf<["max", "avg"]>:$pooling_type, Ints:$kernel_size),
    !con(Paddle_Padding,
         (ins Default<BoolAttr, "false">:$ceil_mode, Default<BoolAttr, "true">:$exclusive,
              Default<BoolAttr, "false">:$adaptive, Default<BoolAttr, "false">:$trim_last_window)), traits> {
  let description = [{
    With `adaptive`, `kernel_size` is the output size. An `exclusive` average
    does not count padding. `trim_last_window` drops a window that `ceil_mode`
    would start in the padding, as ONNX does and Paddle does not.
  }];
  let kind = "Pool";
}

def Paddle_Conv2dOp : Paddle_ConvOp<2>;
def Paddle_Conv3dOp : Paddle_ConvOp<3>;
def Paddle_Conv2dTransposeOp : Paddle_ConvTransposeOp<2>;
def Paddle_Conv3dTransposeOp : Paddle_ConvTransposeOp<3>;
def Paddle_Pool2dOp : Paddle_PoolOp<2, [SometimesDecomposable]>;
def Paddle_Pool3dOp : Paddle_PoolOp<3, []>;

class Paddle_InterpOp<string mnemonic, string text, dag more = (ins)> : Paddle_Op<mnemonic, text> {
  let description = [{
    The output's height and width are `size`, or else the input's times `scale`,
    rounded down. Paddle finds a source coordinate by multiplying with
    input / output, and ONNX by dividing by output / input (`divide_by_scale`);
    the two round differently in f32. A `scale` takes the place of output /
    input there, even beside a `size`.
  }];
  let arguments = !con(
    (ins Paddle_FloatTensor:$x, Optional<Paddle_IndexTensor>:$size, OptionalAttr<Floats>:$scale,
         DefaultString<OneOf<["asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"]>,
                       "asymmetric">:$coordinate_mode,
         Default<BoolAttr, "false">:$divide_by_scale), more);
  let dataOperands = 1;
  let inferBody = "return inferInterp(op.getX(), op.getSize(), op.getScale(), in);";
}

def Paddle_NearestInterpOp : Paddle_InterpOp<"nearest_interp", "Nearest-neighbour resize",
    (ins DefaultString<OneOf<["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]>, "floor">:$rounding)>;
def Paddle_BilinearInterpOp : Paddle_InterpOp<"bilinear_interp", "Bilinear resize">;

#endif // PADDLE_WINDOW_TD
