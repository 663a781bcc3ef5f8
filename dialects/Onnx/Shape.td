// Ops that move elements or deal in sizes. Where a later opset turned an
// attribute into an input, the input's name ends in `_input`.

#ifndef ONNX_SHAPE_TD
#define ONNX_SHAPE_TD

include "Onnx/Base.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Onnx_ShapeOp : Onnx_Op<"Shape", "The sizes of a tensor",
    (ins Onnx_Value:$x, Default<Int, "0">:$start, OptionalAttr<Int>:$end)>;
def Onnx_ReshapeOp : Onnx_Op<"Reshape", "The same elements in another shape",
    (ins Onnx_Value:$x, Onnx_Value:$shape, Default<Int, "0">:$allowzero)>;
def Onnx_FlattenOp : Onnx_Op<"Flatten", "Reshapes to a matrix",
    (ins Onnx_Value:$x, Default<Int, "1">:$axis)>;
def Onnx_SqueezeOp : Onnx_Op<"Squeeze", "Drops axes of size 1",
    (ins Onnx_Value:$x, Onnx_Value:$axes_input, OptionalAttr<Ints>:$axes)>;
def Onnx_UnsqueezeOp : Onnx_Op<"Unsqueeze", "Adds axes of size 1",
    (ins Onnx_Value:$x, Onnx_Value:$axes_input, OptionalAttr<Ints>:$axes)>;
def Onnx_TransposeOp : Onnx_Op<"Transpose", "Permutes axes",
    (ins Onnx_Value:$x, OptionalAttr<Ints>:$perm)>;
def Onnx_ExpandOp : Onnx_Op<"Expand", "Broadcasts against a shape",
    (ins Onnx_Value:$x, Onnx_Value:$shape)>;
def Onnx_ConstantOfShapeOp : Onnx_Op<"ConstantOfShape", "Tensor filled with one value",
    (ins Onnx_Value:$shape, OptionalAttr<ElementsAttr>:$value)>;
def Onnx_RangeOp : Onnx_Op<"Range", "Evenly spaced numbers",
    (ins Onnx_Value:$start, Onnx_Value:$limit, Onnx_Value:$delta, Default<Int, "1">:$stash_type)>;
def Onnx_ConcatOp : Onnx_Op<"Concat", "Joins tensors along an axis",
    (ins Variadic<Onnx_Value>:$inputs, Int:$axis)>;
def Onnx_GatherOp : Onnx_Op<"Gather", "Picks slices by index",
    (ins Onnx_Value:$x, Onnx_Value:$indices, Default<Int, "0">:$axis)>;
def Onnx_SliceOp : Onnx_Op<"Slice", "A strided range along axes",
    (ins Onnx_Value:$x, Onnx_Value:$starts_input, Onnx_Value:$ends_input, Onnx_Value:$axes_input,
         Onnx_Value:$steps, OptionalAttr<Ints>:$starts, OptionalAttr<Ints>:$ends, OptionalAttr<Ints>:$axes)>;
def Onnx_SplitOp : Onnx_MultiResultOp<"Split", "Cuts a tensor along an axis",
    (ins Onnx_Value:$x, Onnx_Value:$split_input, Default<Int, "0">:$axis, OptionalAttr<Ints>:$split,
         OptionalAttr<Int>:$num_outputs)>;
def Onnx_PadOp : Onnx_Op<"Pad", "Surrounds a tensor",
    (ins Onnx_Value:$x, Onnx_Value:$pads_input, Onnx_Value:$value_input, Onnx_Value:$axes,
         DefaultString<StrAttr, "constant">:$mode, OptionalAttr<Ints>:$pads, Default<Float, "0.0">:$value)>;

#endif // ONNX_SHAPE_TD
