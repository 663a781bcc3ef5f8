// Ops on images and signals, and quantization.

#ifndef ONNX_SIGNAL_TD
#define ONNX_SIGNAL_TD

include "Onnx/Base.td"

def Onnx_LpPoolOp : Onnx_UnaryOp<"LpPool", "Norm pooling",
    (ins DefaultString<StrAttr, "NOTSET">:$auto_pad, Default<Int, "0">:$ceil_mode,
         OptionalAttr<Ints>:$dilations, Ints:$kernel_shape, Default<Int, "2">:$p, OptionalAttr<Ints>:$pads,
         OptionalAttr<Ints>:$strides)>;
def Onnx_GlobalLpPoolOp : Onnx_UnaryOp<"GlobalLpPool", "Norm of each channel",
    (ins Default<Int, "2">:$p)>;
def Onnx_MaxUnpoolOp : Onnx_Op<"MaxUnpool", "Places pooled values back",
    (ins Onnx_Value:$x, Onnx_Value:$i, Onnx_Value:$output_shape, Ints:$kernel_shape,
         OptionalAttr<Ints>:$pads, OptionalAttr<Ints>:$strides)>;
def Onnx_UpsampleOp : Onnx_Op<"Upsample", "Resize before opset 10",
    (ins Onnx_Value:$x, Onnx_Value:$scales_input, DefaultString<StrAttr, "nearest">:$mode,
         OptionalAttr<Floats>:$scales)>;
def Onnx_Col2ImOp : Onnx_Op<"Col2Im", "Sums patches into an image",
    (ins Onnx_Value:$input, Onnx_Value:$image_shape, Onnx_Value:$block_shape, OptionalAttr<Ints>:$dilations,
         OptionalAttr<Ints>:$pads, OptionalAttr<Ints>:$strides)>;
def Onnx_DeformConvOp : Onnx_Op<"DeformConv", "Convolution with learned offsets",
    (ins Onnx_Value:$x, Onnx_Value:$w, Onnx_Value:$offset, Onnx_Value:$b, Onnx_Value:$mask,
         OptionalAttr<Ints>:$dilations, Default<Int, "1">:$group, OptionalAttr<Ints>:$kernel_shape,
         Default<Int, "1">:$offset_group, OptionalAttr<Ints>:$pads, OptionalAttr<Ints>:$strides)>;
def Onnx_AffineGridOp : Onnx_Op<"AffineGrid", "Sampling positions from affine maps",
    (ins Onnx_Value:$theta, Onnx_Value:$size, Default<Int, "0">:$align_corners)>;
def Onnx_GridSampleOp : Onnx_Op<"GridSample", "Samples an image at given positions",
    (ins Onnx_Value:$x, Onnx_Value:$grid, Default<Int, "0">:$align_corners, OptionalAttr<StrAttr>:$mode,
         DefaultString<StrAttr, "zeros">:$padding_mode)>;
def Onnx_RoiAlignOp : Onnx_Op<"RoiAlign", "Pools regions by interpolation",
    (ins Onnx_Value:$x, Onnx_Value:$rois, Onnx_Value:$batch_indices,
         OptionalAttr<StrAttr>:$coordinate_transformation_mode, DefaultString<StrAttr, "avg">:$mode,
         Default<Int, "1">:$output_height, Default<Int, "1">:$output_width,
         Default<Int, "0">:$sampling_ratio, Default<Float, "1.0">:$spatial_scale)>;
def Onnx_MaxRoiPoolOp : Onnx_Op<"MaxRoiPool", "Max pooling of regions",
    (ins Onnx_Value:$x, Onnx_Value:$rois, Ints:$pooled_shape, Default<Float, "1.0">:$spatial_scale)>;
def Onnx_NonMaxSuppressionOp : Onnx_Op<"NonMaxSuppression", "Drops overlapping boxes",
    (ins Onnx_Value:$boxes, Onnx_Value:$scores, Onnx_Value:$max_output_boxes_per_class,
         Onnx_Value:$iou_threshold, Onnx_Value:$score_threshold, Default<Int, "0">:$center_point_box)>;
def Onnx_DFTOp : Onnx_Op<"DFT", "Discrete Fourier transform",
    (ins Onnx_Value:$input, Onnx_Value:$dft_length, Onnx_Value:$axis_input, Default<Int, "1">:$axis,
         Default<Int, "0">:$inverse, Default<Int, "0">:$onesided)>;
def Onnx_STFTOp : Onnx_Op<"STFT", "Short-time Fourier transform",
    (ins Onnx_Value:$signal, Onnx_Value:$frame_step, Onnx_Value:$window, Onnx_Value:$frame_length,
         Default<Int, "1">:$onesided)>;
def Onnx_HannWindowOp : Onnx_UnaryOp<"HannWindow", "Hann window",
    (ins Default<Int, "1">:$output_datatype, Default<Int, "1">:$periodic)>;
def Onnx_HammingWindowOp : Onnx_UnaryOp<"HammingWindow", "Hamming window",
    (ins Default<Float, "0.54">:$alpha, Default<Float, "0.46">:$beta, Default<Int, "1">:$output_datatype,
         Default<Int, "1">:$periodic)>;
def Onnx_BlackmanWindowOp : Onnx_UnaryOp<"BlackmanWindow", "Blackman window",
    (ins Default<Int, "1">:$output_datatype, Default<Int, "1">:$periodic)>;
def Onnx_MelWeightMatrixOp : Onnx_Op<"MelWeightMatrix", "Mel filter bank",
    (ins Onnx_Value:$num_mel_bins, Onnx_Value:$dft_length, Onnx_Value:$sample_rate,
         Onnx_Value:$lower_edge_hertz, Onnx_Value:$upper_edge_hertz, Default<Int, "1">:$output_datatype)>;
def Onnx_QuantizeLinearOp : Onnx_Op<"QuantizeLinear", "Scales and rounds to integers",
    (ins Onnx_Value:$x, Onnx_Value:$y_scale, Onnx_Value:$y_zero_point, Default<Int, "1">:$axis,
         Default<Int, "0">:$block_size, Default<Int, "0">:$output_dtype, Default<Int, "0">:$precision,
         Default<Int, "1">:$saturate)>;
def Onnx_DequantizeLinearOp : Onnx_Op<"DequantizeLinear", "Integers back to floats",
    (ins Onnx_Value:$x, Onnx_Value:$x_scale, Onnx_Value:$x_zero_point, Default<Int, "1">:$axis,
         Default<Int, "0">:$block_size, Default<Int, "0">:$output_dtype)>;
def Onnx_DynamicQuantizeLinearOp : Onnx_MultiResultOp<"DynamicQuantizeLinear", "Quantizes by the input's own range",
    (ins Onnx_Value:$x)>;
def Onnx_MatMulIntegerOp : Onnx_Op<"MatMulInteger", "Matrix product of integers",
    (ins Onnx_Value:$a, Onnx_Value:$b, Onnx_Value:$a_zero_point, Onnx_Value:$b_zero_point)>;
def Onnx_ConvIntegerOp : Onnx_Op<"ConvInteger", "Convolution of integers",
    (ins Onnx_Value:$x, Onnx_Value:$w, Onnx_Value:$x_zero_point, Onnx_Value:$w_zero_point,
         DefaultString<StrAttr, "NOTSET">:$auto_pad, OptionalAttr<Ints>:$dilations,
         Default<Int, "1">:$group, OptionalAttr<Ints>:$kernel_shape, OptionalAttr<Ints>:$pads,
         OptionalAttr<Ints>:$strides)>;
def Onnx_QLinearMatMulOp : Onnx_Op<"QLinearMatMul", "Quantized matrix product",
    (ins Onnx_Value:$a, Onnx_Value:$a_scale, Onnx_Value:$a_zero_point, Onnx_Value:$b, Onnx_Value:$b_scale,
         Onnx_Value:$b_zero_point, Onnx_Value:$y_scale, Onnx_Value:$y_zero_point)>;
def Onnx_QLinearConvOp : Onnx_Op<"QLinearConv", "Quantized convolution",
    (ins Onnx_Value:$x, Onnx_Value:$x_scale, Onnx_Value:$x_zero_point, Onnx_Value:$w, Onnx_Value:$w_scale,
         Onnx_Value:$w_zero_point, Onnx_Value:$y_scale, Onnx_Value:$y_zero_point, Onnx_Value:$b,
         DefaultString<StrAttr, "NOTSET">:$auto_pad, OptionalAttr<Ints>:$dilations,
         Default<Int, "1">:$group, OptionalAttr<Ints>:$kernel_shape, OptionalAttr<Ints>:$pads,
         OptionalAttr<Ints>:$strides)>;
def Onnx_PackOp : Onnx_UnaryOp<"Pack", "Packs codes into words",
    (ins Default<Int, "-1">:$axis, OptionalAttr<Int>:$bits, OptionalAttr<Int>:$group_size,
         Default<Int, "2">:$output_type, OptionalAttr<Int>:$radix)>;
def Onnx_UnpackOp : Onnx_Op<"Unpack", "Codes from packed words",
    (ins Onnx_Value:$x, Onnx_Value:$count, Default<Int, "-1">:$axis, OptionalAttr<Int>:$bits,
         OptionalAttr<Int>:$group_size, OptionalAttr<Int>:$radix)>;
def Onnx_DequantizePackedOp : Onnx_UnaryOp<"DequantizePacked", "Decodes GGUF blocks",
    (ins StrAttr:$format, Default<Int, "1">:$output_dtype, Ints:$shape)>;

#endif // ONNX_SIGNAL_TD
