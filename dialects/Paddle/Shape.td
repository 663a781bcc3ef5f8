// Ops that move elements or deal in sizes. Whatever may be known only at run
// time is an operand; whatever decides the rank is an attribute.

#ifndef PADDLE_SHAPE_TD
#define PADDLE_SHAPE_TD

include "Paddle/Base.td"

class Paddle_ViewOp<string mnemonic, string text, dag more>
    : Paddle_Op<mnemonic, text, [DeclareOpInterfaceMethods<ViewOpInterface>, MovesElements]> {
  let arguments = !con((ins Paddle_Tensor:$x), more);
  let dataOperands = 1;
}

// A view that keeps the elements in order.
class Paddle_ReshapeLikeOp<string mnemonic, string text, dag more>
    : Paddle_ViewOp<mnemonic, text, more> {
  let opDefinitions = [{
    ::std::optional<Layout> $cppClass::getView(const Layout &source, ShapeAnalysis &shapes) {
      return source.reshape(shapes.getShape(getResult()));
    }
  }];
}

def Paddle_ReshapeOp : Paddle_ReshapeLikeOp<"reshape", "The same elements in another shape",
    (ins Paddle_IndexTensor:$shape, Default<BoolAttr, "false">:$allow_zero)> {
  let description = [{
    One size may be -1, and is inferred. A 0 copies the operand's size on that
    axis, unless `allow_zero` is set.
  }];
}

def Paddle_FlattenOp : Paddle_ReshapeLikeOp<"flatten", "Merges a range of axes",
    (ins Default<Int, "0">:$start_axis, Default<Int, "-1">:$stop_axis)>;

def Paddle_SqueezeOp : Paddle_ReshapeLikeOp<"squeeze", "Drops axes of size 1",
    (ins Ints:$axis, Default<BoolAttr, "false">:$if_one)> {
  let description = [{
    Each listed axis must have size 1. With `if_one`, an axis of another size
    stays, so a dynamic size makes the result unranked.
  }];
}

def Paddle_UnsqueezeOp : Paddle_ReshapeLikeOp<"unsqueeze", "Adds axes of size 1", (ins Ints:$axis)> {
  let description = "`axis` lists positions in the result.";
}

def Paddle_TransposeOp : Paddle_ViewOp<"transpose", "Permutes axes", (ins Ints:$perm)>;

def Paddle_ExpandOp : Paddle_ViewOp<"expand", "Broadcasts against a shape", (ins Paddle_IndexTensor:$shape)> {
  let description = "A size of 1 or -1 keeps the operand's.";
}

def Paddle_SliceOp : Paddle_ViewOp<"slice", "A strided range along axes",
    (ins Paddle_IndexTensor:$starts, Paddle_IndexTensor:$ends, Ints:$axes, DefaultInts<"">:$steps)> {
  let description = [{
    Negative bounds count from the end, and all bounds are clamped. An empty
    `steps` means 1 on every axis.
  }];
}

def Paddle_SetValueOp : Paddle_Op<"set_value", "A copy with a strided range replaced",
    [AllElementTypesMatch<["x", "value"]>]> {
  let description = "The range is that of `slice`, and `value` broadcasts to it.";
  let arguments = (ins Paddle_Tensor:$x, Paddle_Tensor:$value, Paddle_IndexTensor:$starts,
      Paddle_IndexTensor:$ends, Ints:$axes, DefaultInts<"">:$steps);
  let dataOperands = 2;
  let familyDeclarations = "Layout getRange(const Layout &source, ShapeAnalysis &shapes);";
}

def Paddle_ShapeOp : Paddle_Op<"shape", "The sizes of a tensor", [MovesElements]> {
  let arguments = (ins Paddle_Tensor:$x);
  let dataOperands = 0;
}

def Paddle_ConcatOp : Paddle_Op<"concat", "Joins tensors along an axis", [SameOperandsElementType, MovesElements]> {
  let arguments = (ins Variadic<Paddle_Tensor>:$inputs, Default<Int, "0">:$axis);
}

def Paddle_GatherOp : Paddle_Op<"gather", "Picks slices by index", [MovesElements, TakesIndices]> {
  let description = "The axes of `index` replace `axis`. Negative indices count from the end.";
  let arguments = (ins Paddle_Tensor:$x, Paddle_IndexTensor:$index, Default<Int, "0">:$axis);
}

def Paddle_ArangeOp : Paddle_Op<"arange", "Evenly spaced integers", [SameOperandsElementType]> {
  let arguments = (ins Paddle_IndexTensor:$start, Paddle_IndexTensor:$end, Paddle_IndexTensor:$step);
  let dataOperands = 0;
}

def Paddle_PadOp : Paddle_Op<"pad", "Surrounds a tensor with a constant", [MovesElements]> {
  let description = "`paddings` holds the amounts before and after each axis in turn.";
  let arguments = (ins Paddle_Tensor:$x, Ints:$paddings, Default<Double, "0.0">:$value);
}

#endif // PADDLE_SHAPE_TD
