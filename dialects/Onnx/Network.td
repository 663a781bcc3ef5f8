// Reductions, windows, matrix products and norms.

#ifndef ONNX_NETWORK_TD
#define ONNX_NETWORK_TD

include "Onnx/Base.td"

def Onnx_ReduceSumOp : Onnx_ReduceOp<"ReduceSum", "Sum of elements">;
def Onnx_ReduceMeanOp : Onnx_ReduceOp<"ReduceMean", "Mean of elements">;
def Onnx_ReduceProdOp : Onnx_ReduceOp<"ReduceProd", "Product of elements">;
def Onnx_ReduceMaxOp : Onnx_ReduceOp<"ReduceMax", "Largest element">;
def Onnx_ReduceMinOp : Onnx_ReduceOp<"ReduceMin", "Smallest element">;

defvar Onnx_Window = (ins
    DefaultString<OneOf<["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]>, "NOTSET">:$auto_pad,
    OptionalAttr<Ints>:$kernel_shape, OptionalAttr<Ints>:$strides, OptionalAttr<Ints>:$pads,
    OptionalAttr<Ints>:$dilations);
defvar Onnx_Conv = !con((ins Onnx_Value:$x, Onnx_Value:$w, Onnx_Value:$b), Onnx_Window,
    (ins Default<Int, "1">:$group));
defvar Onnx_Pool = !con((ins Onnx_Value:$x), Onnx_Window, (ins Default<Int, "0">:$ceil_mode));

def Onnx_ConvOp : Onnx_Op<"Conv", "Convolution", Onnx_Conv>;
def Onnx_ConvTransposeOp : Onnx_Op<"ConvTranspose", "Transposed convolution",
    !con(Onnx_Conv, (ins OptionalAttr<Ints>:$output_padding, OptionalAttr<Ints>:$output_shape))>;

// `storage_order` concerns only the second output.
def Onnx_MaxPoolOp : Onnx_MultiResultOp<"MaxPool", "Max pooling",
    !con(Onnx_Pool, (ins Default<Int, "0">:$storage_order))>;
def Onnx_AveragePoolOp : Onnx_Op<"AveragePool", "Average pooling",
    !con(Onnx_Pool, (ins Default<Int, "0">:$count_include_pad))>;
def Onnx_GlobalAveragePoolOp : Onnx_Op<"GlobalAveragePool", "Mean of each channel", (ins Onnx_Value:$x)>;
def Onnx_GlobalMaxPoolOp : Onnx_Op<"GlobalMaxPool", "Maximum of each channel", (ins Onnx_Value:$x)>;

def Onnx_ResizeOp : Onnx_Op<"Resize", "Resizes an image",
    (ins Onnx_Value:$x, Onnx_Value:$roi, Onnx_Value:$scales, Onnx_Value:$sizes,
         DefaultString<StrAttr, "nearest">:$mode,
         DefaultString<StrAttr, "half_pixel">:$coordinate_transformation_mode,
         DefaultString<StrAttr, "round_prefer_floor">:$nearest_mode,
         DefaultString<StrAttr, "stretch">:$keep_aspect_ratio_policy,
         Default<Int, "0">:$antialias, OptionalAttr<Ints>:$axes, Default<Float, "-0.75">:$cubic_coeff_a,
         Default<Int, "0">:$exclude_outside, Default<Float, "0.0">:$extrapolation_value)>;

def Onnx_MatMulOp : Onnx_Op<"MatMul", "Matrix product", (ins Onnx_Value:$a, Onnx_Value:$b)>;
def Onnx_GemmOp : Onnx_Op<"Gemm", "alpha * a b + beta * c",
    (ins Onnx_Value:$a, Onnx_Value:$b, Onnx_Value:$c, Default<Float, "1.0">:$alpha,
         Default<Float, "1.0">:$beta, Default<Int, "0">:$transA, Default<Int, "0">:$transB)>;

// The default axis is 1 before opset 13, and -1 from then on.
def Onnx_SoftmaxOp : Onnx_Op<"Softmax", "Normalized exponentials", (ins Onnx_Value:$x, OptionalAttr<Int>:$axis)>;

// `momentum` concerns only training.
def Onnx_BatchNormalizationOp : Onnx_MultiResultOp<"BatchNormalization", "Batch normalization",
    (ins Onnx_Value:$x, Onnx_Value:$scale, Onnx_Value:$b, Onnx_Value:$mean, Onnx_Value:$var,
         Default<Float, "1e-5">:$epsilon, Default<Float, "0.9">:$momentum, Default<Int, "1">:$spatial,
         Default<Int, "0">:$training_mode)>;

// `stash_type` asks for statistics in f32, which is the least that they get.
def Onnx_LayerNormalizationOp : Onnx_MultiResultOp<"LayerNormalization", "Layer normalization",
    (ins Onnx_Value:$x, Onnx_Value:$scale, Onnx_Value:$b, Default<Int, "-1">:$axis,
         Default<Float, "1e-5">:$epsilon, Default<Int, "1">:$stash_type)>;

#endif // ONNX_NETWORK_TD
