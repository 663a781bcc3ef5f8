// Ops that pick, place, sort and rearrange elements.

#ifndef ONNX_INDEX_TD
#define ONNX_INDEX_TD

include "Onnx/Base.td"

def Onnx_SizeOp : Onnx_UnaryOp<"Size", "The number of elements">;
def Onnx_ArgMaxOp : Onnx_UnaryOp<"ArgMax", "Position of the largest",
    (ins Default<Int, "0">:$axis, Default<Int, "1">:$keepdims, Default<Int, "0">:$select_last_index)>;
def Onnx_ArgMinOp : Onnx_UnaryOp<"ArgMin", "Position of the smallest",
    (ins Default<Int, "0">:$axis, Default<Int, "1">:$keepdims, Default<Int, "0">:$select_last_index)>;
def Onnx_TopKOp : Onnx_MultiResultOp<"TopK", "The k largest or smallest",
    (ins Onnx_Value:$x, Onnx_Value:$k_input, Default<Int, "-1">:$axis, OptionalAttr<Int>:$k,
         Default<Int, "1">:$largest, Default<Int, "1">:$sorted)>;
def Onnx_CumSumOp : Onnx_Op<"CumSum", "Running sum",
    (ins Onnx_Value:$x, Onnx_Value:$axis, Default<Int, "0">:$exclusive, Default<Int, "0">:$reverse)>;
def Onnx_CumProdOp : Onnx_Op<"CumProd", "Running product",
    (ins Onnx_Value:$x, Onnx_Value:$axis, Default<Int, "0">:$exclusive, Default<Int, "0">:$reverse)>;
def Onnx_LogCumSumExpOp : Onnx_UnaryOp<"LogCumSumExp", "Running log of summed exponentials",
    (ins Default<Int, "0">:$axis)>;
def Onnx_NonZeroOp : Onnx_UnaryOp<"NonZero", "Positions of the non-zero elements">;
def Onnx_CompressOp : Onnx_Op<"Compress", "Picks slices by a mask",
    (ins Onnx_Value:$input, Onnx_Value:$condition, OptionalAttr<Int>:$axis)>;
def Onnx_UniqueOp : Onnx_MultiResultOp<"Unique", "The distinct elements or slices",
    (ins Onnx_Value:$x, OptionalAttr<Int>:$axis, Default<Int, "1">:$sorted)>;
def Onnx_GatherElementsOp : Onnx_Op<"GatherElements", "Picks elements along an axis",
    (ins Onnx_Value:$data, Onnx_Value:$indices, Default<Int, "0">:$axis)>;
def Onnx_GatherNDOp : Onnx_Op<"GatherND", "Picks slices by coordinates",
    (ins Onnx_Value:$data, Onnx_Value:$indices, Default<Int, "0">:$batch_dims)>;
def Onnx_ScatterOp : Onnx_Op<"Scatter", "ScatterElements before opset 11",
    (ins Onnx_Value:$data, Onnx_Value:$indices, Onnx_Value:$updates, Default<Int, "0">:$axis)>;
def Onnx_ScatterElementsOp : Onnx_Op<"ScatterElements", "Places elements along an axis",
    (ins Onnx_Value:$data, Onnx_Value:$indices, Onnx_Value:$updates, Default<Int, "0">:$axis,
         DefaultString<StrAttr, "none">:$reduction)>;
def Onnx_ScatterNDOp : Onnx_Op<"ScatterND", "Places slices by coordinates",
    (ins Onnx_Value:$data, Onnx_Value:$indices, Onnx_Value:$updates,
         DefaultString<StrAttr, "none">:$reduction)>;
def Onnx_TensorScatterOp : Onnx_Op<"TensorScatter", "Writes into a cache",
    (ins Onnx_Value:$past_cache, Onnx_Value:$update, Onnx_Value:$write_indices, Default<Int, "-2">:$axis,
         DefaultString<StrAttr, "linear">:$mode)>;
def Onnx_OneHotOp : Onnx_Op<"OneHot", "Marks each index along a new axis",
    (ins Onnx_Value:$indices, Onnx_Value:$depth, Onnx_Value:$values, Default<Int, "-1">:$axis)>;
def Onnx_TileOp : Onnx_Op<"Tile", "Repeats a tensor", (ins Onnx_Value:$input, Onnx_Value:$repeats)>;
def Onnx_TriluOp : Onnx_Op<"Trilu", "Keeps a triangle of each matrix",
    (ins Onnx_Value:$input, Onnx_Value:$k, Default<Int, "1">:$upper)>;
def Onnx_EyeLikeOp : Onnx_UnaryOp<"EyeLike", "Ones on a diagonal",
    (ins OptionalAttr<Int>:$dtype, Default<Int, "0">:$k)>;
def Onnx_ReverseSequenceOp : Onnx_Op<"ReverseSequence", "Reverses a prefix of each row",
    (ins Onnx_Value:$input, Onnx_Value:$sequence_lens, Default<Int, "1">:$batch_axis,
         Default<Int, "0">:$time_axis)>;
def Onnx_DepthToSpaceOp : Onnx_UnaryOp<"DepthToSpace", "Moves channels into pixels",
    (ins Int:$blocksize, DefaultString<StrAttr, "DCR">:$mode)>;
def Onnx_SpaceToDepthOp : Onnx_UnaryOp<"SpaceToDepth", "Moves pixels into channels",
    (ins Int:$blocksize, DefaultString<StrAttr, "DCR">:$mode)>;
def Onnx_CenterCropPadOp : Onnx_Op<"CenterCropPad", "Crops or pads about the centre",
    (ins Onnx_Value:$input_data, Onnx_Value:$shape, OptionalAttr<Ints>:$axes)>;

#endif // ONNX_INDEX_TD
