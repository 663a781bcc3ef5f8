// Layers with parameters, windows or shapes.

#ifndef DYGRAPH_LAYER_TD
#define DYGRAPH_LAYER_TD

include "Dygraph/Base.td"

defvar Weight = AnyRankedTensor;
defvar Affine = (ins Weight:$weight, Optional<Weight>:$bias);
defvar Format1D = (ins DefaultFormat<"NCL", "NLC">:$data_format);
defvar Format2D = (ins DefaultFormat<"NCHW", "NHWC">:$data_format);
defvar Format3D = (ins DefaultFormat<"NCDHW", "NDHWC">:$data_format);

def Dygraph_LinearOp : Dygraph_ConstructorOp<"linear", "Linear",
    !con(Affine, (ins Int:$in_features, Int:$out_features))>;
def Dygraph_EmbeddingOp : Dygraph_ConstructorOp<"embedding", "Embedding",
    (ins Weight:$weight, Int:$num_embeddings, Int:$embedding_dim, DefaultNone<I64Attr>:$padding_idx)>;

defvar Convolution = !con(Affine, (ins Int:$in_channels, Int:$out_channels, Sizes:$kernel_size,
    Default<Sizes, "1">:$stride, Default<Padding, "0">:$padding, Default<Sizes, "1">:$dilation,
    Default<Int, "1">:$groups));
defvar Forward = !con(Convolution,
    (ins DefaultString<OneOf<["zeros", "reflect", "replicate", "circular"]>, "zeros">:$padding_mode));
defvar Transposed = !con(Convolution, (ins Default<Sizes, "0">:$output_padding));
def Dygraph_Conv1DOp : Dygraph_ConstructorOp<"conv1d", "Conv1D", !con(Forward, Format1D)>;
def Dygraph_Conv2DOp : Dygraph_ConstructorOp<"conv2d", "Conv2D", !con(Forward, Format2D)>;
def Dygraph_Conv3DOp : Dygraph_ConstructorOp<"conv3d", "Conv3D", !con(Forward, Format3D)>;
def Dygraph_Conv1DTransposeOp : Dygraph_ConstructorOp<"conv1d_transpose", "Conv1DTranspose",
    !con(Transposed, Format1D)>;
def Dygraph_Conv2DTransposeOp : Dygraph_ConstructorOp<"conv2d_transpose", "Conv2DTranspose",
    !con(Transposed, Format2D)>;

defvar Epsilon = (ins Default<Double, "1e-5">:$epsilon);
defvar BatchNorm = !con(
    (ins Weight:$_mean, Weight:$_variance, Weight:$weight, Weight:$bias, Int:$num_features), Epsilon);
def Dygraph_BatchNorm1DOp : Dygraph_ConstructorOp<"batch_norm1d", "BatchNorm1D", !con(BatchNorm, Format1D)>;
def Dygraph_BatchNorm2DOp : Dygraph_ConstructorOp<"batch_norm2d", "BatchNorm2D", !con(BatchNorm, Format2D)>;
def Dygraph_BatchNorm3DOp : Dygraph_ConstructorOp<"batch_norm3d", "BatchNorm3D", !con(BatchNorm, Format3D)>;
defvar InstanceNorm = !con((ins Weight:$scale, Weight:$bias, Int:$num_features), Epsilon);
def Dygraph_InstanceNorm1DOp : Dygraph_ConstructorOp<"instance_norm1d", "InstanceNorm1D", InstanceNorm>;
def Dygraph_InstanceNorm2DOp : Dygraph_ConstructorOp<"instance_norm2d", "InstanceNorm2D", InstanceNorm>;
def Dygraph_InstanceNorm3DOp : Dygraph_ConstructorOp<"instance_norm3d", "InstanceNorm3D", InstanceNorm>;
def Dygraph_GroupNormOp : Dygraph_ConstructorOp<"group_norm", "GroupNorm",
    !con((ins Weight:$weight, Weight:$bias, Int:$num_groups, Int:$num_channels), Epsilon, Format2D)>;
def Dygraph_LayerNormOp : Dygraph_ConstructorOp<"layer_norm", "LayerNorm",
    !con((ins Weight:$weight, Weight:$bias, Sizes:$normalized_shape), Epsilon)>;

defvar Pool = (ins Sizes:$kernel_size, DefaultNone<Sizes>:$stride, Default<Padding, "0">:$padding,
    DefaultFlag<"false">:$ceil_mode);
defvar Average = !con(Pool, (ins DefaultFlag<"true">:$exclusive));
defvar Adaptive = (ins Sizes:$output_size);
def Dygraph_MaxPool1DOp : Dygraph_ConstructorOp<"max_pool1d", "MaxPool1D", Pool>;
def Dygraph_MaxPool2DOp : Dygraph_ConstructorOp<"max_pool2d", "MaxPool2D", !con(Pool, Format2D)>;
def Dygraph_MaxPool3DOp : Dygraph_ConstructorOp<"max_pool3d", "MaxPool3D", !con(Pool, Format3D)>;
def Dygraph_AvgPool1DOp : Dygraph_ConstructorOp<"avg_pool1d", "AvgPool1D", Average>;
def Dygraph_AvgPool2DOp : Dygraph_ConstructorOp<"avg_pool2d", "AvgPool2D", !con(Average, Format2D)>;
def Dygraph_AvgPool3DOp : Dygraph_ConstructorOp<"avg_pool3d", "AvgPool3D", !con(Average, Format3D)>;
def Dygraph_AdaptiveMaxPool1DOp : Dygraph_ConstructorOp<"adaptive_max_pool1d", "AdaptiveMaxPool1D", Adaptive>;
def Dygraph_AdaptiveMaxPool2DOp : Dygraph_ConstructorOp<"adaptive_max_pool2d", "AdaptiveMaxPool2D", Adaptive>;
def Dygraph_AdaptiveMaxPool3DOp : Dygraph_ConstructorOp<"adaptive_max_pool3d", "AdaptiveMaxPool3D", Adaptive>;
def Dygraph_AdaptiveAvgPool1DOp : Dygraph_ConstructorOp<"adaptive_avg_pool1d", "AdaptiveAvgPool1D", Adaptive>;
def Dygraph_AdaptiveAvgPool2DOp : Dygraph_ConstructorOp<"adaptive_avg_pool2d", "AdaptiveAvgPool2D",
    !con(Adaptive, Format2D)>;
def Dygraph_AdaptiveAvgPool3DOp : Dygraph_ConstructorOp<"adaptive_avg_pool3d", "AdaptiveAvgPool3D",
    !con(Adaptive, Format3D)>;

def Dygraph_FlattenOp : Dygraph_ConstructorOp<"flatten", "Flatten",
    (ins Default<Int, "1">:$start_axis, Default<Int, "-1">:$stop_axis)>;
def Dygraph_UpsampleOp : Dygraph_ConstructorOp<"upsample", "Upsample",
    (ins DefaultNone<Sizes>:$size, DefaultNone<AnyAttrOf<[F64Attr, Doubles]>>:$scale_factor,
         DefaultString<OneOf<["nearest", "linear", "bilinear", "trilinear", "bicubic"]>, "nearest">:$mode,
         DefaultFlag<"false">:$align_corners, Default<Int, "0">:$align_mode,
         DefaultNone<OneOf<["NCW", "NWC", "NCHW", "NHWC", "NCDHW", "NDHWC"]>>:$data_format)> {
  let description = "A call may pass a `size` that is known only at run time.";
}

defvar Pad = (ins Sizes:$padding,
    DefaultString<OneOf<["constant", "reflect", "replicate", "circular"]>, "constant">:$mode,
    Default<Double, "0.0">:$value);
def Dygraph_Pad1DOp : Dygraph_ConstructorOp<"pad1d", "Pad1D", !con(Pad, Format1D)>;
def Dygraph_Pad2DOp : Dygraph_ConstructorOp<"pad2d", "Pad2D", !con(Pad, Format2D)>;
def Dygraph_Pad3DOp : Dygraph_ConstructorOp<"pad3d", "Pad3D", !con(Pad, Format3D)>;

class Dygraph_RecurrentOp<string mnemonic, string className, dag more = (ins)>
    : Dygraph_ConstructorOp<mnemonic, className, !con(
        (ins Variadic<Weight>:$weights, Int:$input_size, Int:$hidden_size, Default<Int, "1">:$num_layers,
             DefaultString<OneOf<["forward", "bidirect", "bidirectional"]>, "forward">:$direction,
             DefaultFlag<"false">:$time_major), more)> {
  let description = "`weights` holds weight_ih, weight_hh, bias_ih and bias_hh for each layer and direction.";
}
def Dygraph_LSTMOp : Dygraph_RecurrentOp<"lstm", "LSTM">;
def Dygraph_GRUOp : Dygraph_RecurrentOp<"gru", "GRU">;
def Dygraph_SimpleRNNOp : Dygraph_RecurrentOp<"simple_rnn", "SimpleRNN",
    (ins DefaultString<OneOf<["tanh", "relu"]>, "tanh">:$activation)>;

def Dygraph_MultiHeadAttentionOp : Dygraph_ConstructorOp<"multi_head_attention", "MultiHeadAttention",
    (ins Weight:$q_weight, Weight:$q_bias, Weight:$k_weight, Weight:$k_bias, Weight:$v_weight, Weight:$v_bias,
         Weight:$out_weight, Weight:$out_bias, Int:$embed_dim, Int:$num_heads)>;

#endif // DYGRAPH_LAYER_TD
