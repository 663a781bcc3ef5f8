// Ops on sequences, optionals and text, and random ops. They are read and
// written back, and do not compile.

#ifndef ONNX_OTHER_TD
#define ONNX_OTHER_TD

include "Onnx/Base.td"

def Onnx_SequenceEmptyOp : Onnx_Op<"SequenceEmpty", "A sequence of no tensors",
    (ins OptionalAttr<Int>:$dtype)>;
def Onnx_SequenceConstructOp : Onnx_Op<"SequenceConstruct", "A sequence of tensors",
    (ins Variadic<Onnx_Value>:$inputs)>;
def Onnx_SequenceAtOp : Onnx_Op<"SequenceAt", "One tensor of a sequence",
    (ins Onnx_Value:$input_sequence, Onnx_Value:$position)>;
def Onnx_SequenceInsertOp : Onnx_Op<"SequenceInsert", "Adds a tensor to a sequence",
    (ins Onnx_Value:$input_sequence, Onnx_Value:$tensor, Onnx_Value:$position)>;
def Onnx_SequenceEraseOp : Onnx_Op<"SequenceErase", "Drops a tensor from a sequence",
    (ins Onnx_Value:$input_sequence, Onnx_Value:$position)>;
def Onnx_SequenceLengthOp : Onnx_UnaryOp<"SequenceLength", "The length of a sequence">;
def Onnx_SplitToSequenceOp : Onnx_Op<"SplitToSequence", "Cuts a tensor into a sequence",
    (ins Onnx_Value:$input, Onnx_Value:$split, Default<Int, "0">:$axis, Default<Int, "1">:$keepdims)>;
def Onnx_ConcatFromSequenceOp : Onnx_UnaryOp<"ConcatFromSequence", "Joins a sequence",
    (ins Int:$axis, Default<Int, "0">:$new_axis)>;
def Onnx_OptionalOp : Onnx_UnaryOp<"Optional", "Wraps a value">;
def Onnx_OptionalHasElementOp : Onnx_UnaryOp<"OptionalHasElement", "Whether a value is present">;
def Onnx_OptionalGetElementOp : Onnx_UnaryOp<"OptionalGetElement", "Unwraps a value">;
def Onnx_StringConcatOp : Onnx_Op<"StringConcat", "Joins strings", (ins Onnx_Value:$x, Onnx_Value:$y)>;
def Onnx_StringSplitOp : Onnx_MultiResultOp<"StringSplit", "Cuts strings",
    (ins Onnx_Value:$x, OptionalAttr<StrAttr>:$delimiter, OptionalAttr<Int>:$maxsplit)>;
def Onnx_StringNormalizerOp : Onnx_UnaryOp<"StringNormalizer", "Changes case and drops stop words",
    (ins DefaultString<StrAttr, "NONE">:$case_change_action, Default<Int, "0">:$is_case_sensitive,
         OptionalAttr<StrAttr>:$locale, OptionalAttr<StrArrayAttr>:$stopwords)>;
def Onnx_RegexFullMatchOp : Onnx_UnaryOp<"RegexFullMatch", "Tests strings against a pattern",
    (ins OptionalAttr<StrAttr>:$pattern)>;
def Onnx_TfIdfVectorizerOp : Onnx_UnaryOp<"TfIdfVectorizer", "Counts n-grams",
    (ins Int:$max_gram_length, Int:$max_skip_count, Int:$min_gram_length, StrAttr:$mode, Ints:$ngram_counts,
         Ints:$ngram_indexes, OptionalAttr<Ints>:$pool_int64s, OptionalAttr<StrArrayAttr>:$pool_strings,
         OptionalAttr<Floats>:$weights)>;
def Onnx_ImageDecoderOp : Onnx_UnaryOp<"ImageDecoder", "Decodes an image file",
    (ins DefaultString<StrAttr, "RGB">:$pixel_format)>;
def Onnx_RandomNormalOp : Onnx_RandomOp<"RandomNormal", "Normal samples",
    (ins Default<Int, "1">:$dtype, Default<Float, "0.0">:$mean, Default<Float, "1.0">:$scale,
         OptionalAttr<Float>:$seed, Ints:$shape)>;
def Onnx_RandomNormalLikeOp : Onnx_RandomOp<"RandomNormalLike", "Normal samples in a tensor's shape",
    (ins Onnx_Value:$input, OptionalAttr<Int>:$dtype, Default<Float, "0.0">:$mean,
         Default<Float, "1.0">:$scale, OptionalAttr<Float>:$seed)>;
def Onnx_RandomUniformOp : Onnx_RandomOp<"RandomUniform", "Uniform samples",
    (ins Default<Int, "1">:$dtype, Default<Float, "1.0">:$high, Default<Float, "0.0">:$low,
         OptionalAttr<Float>:$seed, Ints:$shape)>;
def Onnx_RandomUniformLikeOp : Onnx_RandomOp<"RandomUniformLike", "Uniform samples in a tensor's shape",
    (ins Onnx_Value:$input, OptionalAttr<Int>:$dtype, Default<Float, "1.0">:$high,
         Default<Float, "0.0">:$low, OptionalAttr<Float>:$seed)>;
def Onnx_BernoulliOp : Onnx_RandomOp<"Bernoulli", "Coin flips",
    (ins Onnx_Value:$input, OptionalAttr<Int>:$dtype, OptionalAttr<Float>:$seed)>;
def Onnx_MultinomialOp : Onnx_RandomOp<"Multinomial", "Class samples",
    (ins Onnx_Value:$input, Default<Int, "6">:$dtype, Default<Int, "1">:$sample_size,
         OptionalAttr<Float>:$seed)>;

#endif // ONNX_OTHER_TD
