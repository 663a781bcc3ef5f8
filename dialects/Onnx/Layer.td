// Norms, losses, attention and recurrent layers.

#ifndef ONNX_LAYER_TD
#define ONNX_LAYER_TD

include "Onnx/Base.td"

def Onnx_ReduceL1Op : Onnx_ReduceOp<"ReduceL1", "Sum of magnitudes">;
def Onnx_ReduceL2Op : Onnx_ReduceOp<"ReduceL2", "Euclidean norm">;
def Onnx_ReduceSumSquareOp : Onnx_ReduceOp<"ReduceSumSquare", "Sum of squares">;
def Onnx_ReduceLogSumOp : Onnx_ReduceOp<"ReduceLogSum", "Log of the sum">;
def Onnx_ReduceLogSumExpOp : Onnx_ReduceOp<"ReduceLogSumExp", "Log of the summed exponentials">;
def Onnx_LogSoftmaxOp : Onnx_UnaryOp<"LogSoftmax", "Log of the softmax", (ins OptionalAttr<Int>:$axis)>;
def Onnx_HardmaxOp : Onnx_UnaryOp<"Hardmax", "1 at the first maximum", (ins OptionalAttr<Int>:$axis)>;
def Onnx_InstanceNormalizationOp : Onnx_Op<"InstanceNormalization", "Normalizes each channel of each sample",
    (ins Onnx_Value:$input, Onnx_Value:$scale, Onnx_Value:$b, Default<Float, "1e-05">:$epsilon)>;
def Onnx_GroupNormalizationOp : Onnx_Op<"GroupNormalization", "Normalizes groups of channels",
    (ins Onnx_Value:$x, Onnx_Value:$scale, Onnx_Value:$bias, Default<Float, "1e-05">:$epsilon,
         Int:$num_groups, Default<Int, "1">:$stash_type)>;
def Onnx_RMSNormalizationOp : Onnx_Op<"RMSNormalization", "RMS normalization",
    (ins Onnx_Value:$x, Onnx_Value:$scale, Default<Int, "-1">:$axis, Default<Float, "1e-05">:$epsilon,
         Default<Int, "1">:$stash_type)>;
def Onnx_LpNormalizationOp : Onnx_UnaryOp<"LpNormalization", "Divides by a norm along an axis",
    (ins Default<Int, "-1">:$axis, Default<Int, "2">:$p)>;
def Onnx_MeanVarianceNormalizationOp : Onnx_UnaryOp<"MeanVarianceNormalization", "Standardizes over axes",
    (ins DefaultInts<"0, 2, 3">:$axes, Default<Float, "1e-09">:$epsilon)>;
def Onnx_LRNOp : Onnx_UnaryOp<"LRN", "Normalizes by neighbouring channels",
    (ins Default<Float, "1e-04">:$alpha, Default<Float, "0.75">:$beta, Default<Float, "1.0">:$bias,
         Int:$size)>;
def Onnx_NegativeLogLikelihoodLossOp : Onnx_Op<"NegativeLogLikelihoodLoss", "Loss from log-probabilities",
    (ins Onnx_Value:$input, Onnx_Value:$target, Onnx_Value:$weight, OptionalAttr<Int>:$ignore_index,
         DefaultString<StrAttr, "mean">:$reduction)>;
def Onnx_SoftmaxCrossEntropyLossOp : Onnx_MultiResultOp<"SoftmaxCrossEntropyLoss", "Loss from scores",
    (ins Onnx_Value:$scores, Onnx_Value:$labels, Onnx_Value:$weights, OptionalAttr<Int>:$ignore_index,
         DefaultString<StrAttr, "mean">:$reduction)>;
def Onnx_EinsumOp : Onnx_Op<"Einsum", "Einstein summation",
    (ins Variadic<Onnx_Value>:$inputs, StrAttr:$equation)>;
def Onnx_GroupedMatMulOp : Onnx_Op<"GroupedMatMul", "Products with selected matrices",
    (ins Onnx_Value:$input, Onnx_Value:$weights, Onnx_Value:$group_indices, Onnx_Value:$bias,
         Default<Int, "0">:$transB)>;
def Onnx_DetOp : Onnx_UnaryOp<"Det", "Determinant">;
def Onnx_AttentionOp : Onnx_MultiResultOp<"Attention", "Scaled dot-product attention",
    (ins Onnx_Value:$q, Onnx_Value:$k, Onnx_Value:$v, Onnx_Value:$attn_mask, Onnx_Value:$past_key,
         Onnx_Value:$past_value, Onnx_Value:$nonpad_kv_seqlen, Default<Int, "0">:$is_causal,
         OptionalAttr<Int>:$kv_num_heads, Default<Int, "-1">:$left_window_size,
         OptionalAttr<Int>:$q_num_heads, Default<Int, "0">:$qk_matmul_output_mode,
         Default<Int, "-1">:$right_window_size, OptionalAttr<Float>:$scale, Default<Float, "0.0">:$softcap,
         OptionalAttr<Int>:$softmax_precision)>;
def Onnx_LinearAttentionOp : Onnx_MultiResultOp<"LinearAttention", "Attention as a recurrence",
    (ins Onnx_Value:$query, Onnx_Value:$key, Onnx_Value:$value, Onnx_Value:$past_state, Onnx_Value:$decay,
         Onnx_Value:$beta, Default<Int, "64">:$chunk_size, Int:$kv_num_heads, Int:$q_num_heads,
         Default<Float, "0.0">:$scale, DefaultString<StrAttr, "gated_delta">:$update_rule,
         Default<Int, "0">:$v_num_heads)>;
def Onnx_RotaryEmbeddingOp : Onnx_Op<"RotaryEmbedding", "Rotates pairs of features by position",
    (ins Onnx_Value:$x, Onnx_Value:$cos_cache, Onnx_Value:$sin_cache, Onnx_Value:$position_ids,
         Default<Int, "0">:$interleaved, OptionalAttr<Int>:$num_heads,
         Default<Int, "0">:$rotary_embedding_dim)>;
def Onnx_CausalConvWithStateOp : Onnx_MultiResultOp<"CausalConvWithState", "Depthwise convolution over a stream",
    (ins Onnx_Value:$input, Onnx_Value:$weight, Onnx_Value:$bias, Onnx_Value:$past_state,
         DefaultString<StrAttr, "none">:$activation, Default<Int, "1">:$dilation)>;
def Onnx_RNNOp : Onnx_MultiResultOp<"RNN", "Plain recurrent layer",
    (ins Onnx_Value:$x, Onnx_Value:$w, Onnx_Value:$r, Onnx_Value:$b, Onnx_Value:$sequence_lens,
         Onnx_Value:$initial_h, OptionalAttr<Floats>:$activation_alpha,
         OptionalAttr<Floats>:$activation_beta, OptionalAttr<StrArrayAttr>:$activations,
         OptionalAttr<Float>:$clip, DefaultString<StrAttr, "forward">:$direction,
         OptionalAttr<Int>:$hidden_size, Default<Int, "0">:$layout)>;
def Onnx_GRUOp : Onnx_MultiResultOp<"GRU", "Gated recurrent unit",
    (ins Onnx_Value:$x, Onnx_Value:$w, Onnx_Value:$r, Onnx_Value:$b, Onnx_Value:$sequence_lens,
         Onnx_Value:$initial_h, OptionalAttr<Floats>:$activation_alpha,
         OptionalAttr<Floats>:$activation_beta, OptionalAttr<StrArrayAttr>:$activations,
         OptionalAttr<Float>:$clip, DefaultString<StrAttr, "forward">:$direction,
         OptionalAttr<Int>:$hidden_size, Default<Int, "0">:$layout,
         Default<Int, "0">:$linear_before_reset)>;
def Onnx_LSTMOp : Onnx_MultiResultOp<"LSTM", "Long short-term memory",
    (ins Onnx_Value:$x, Onnx_Value:$w, Onnx_Value:$r, Onnx_Value:$b, Onnx_Value:$sequence_lens,
         Onnx_Value:$initial_h, Onnx_Value:$initial_c, Onnx_Value:$p,
         OptionalAttr<Floats>:$activation_alpha, OptionalAttr<Floats>:$activation_beta,
         OptionalAttr<StrArrayAttr>:$activations, OptionalAttr<Float>:$clip,
         DefaultString<StrAttr, "forward">:$direction, OptionalAttr<Int>:$hidden_size,
         Default<Int, "0">:$input_forget, Default<Int, "0">:$layout)>;

#endif // ONNX_LAYER_TD
