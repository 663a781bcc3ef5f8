// Ops that find, order and follow indices. A negative index counts from the
// end, and one out of range is an error at run time.

#ifndef PADDLE_INDEX_TD
#define PADDLE_INDEX_TD

include "Paddle/Base.td"

class Paddle_ArgOp<string mnemonic, string text> : Paddle_Op<mnemonic, text> {
  let description = "The first NaN wins. Of equal elements the first wins, or with `select_last_index` the last.";
  let arguments = (ins Paddle_NumberTensor:$x, Default<Int, "-1">:$axis, Default<BoolAttr, "false">:$keepdim,
      Default<BoolAttr, "false">:$select_last_index);
  let inferBody = "return inferArg(op.getX(), op.getAxis(), op.getKeepdim(), in);";
}

def Paddle_ArgMaxOp : Paddle_ArgOp<"argmax", "Position of the largest element along an axis">;
def Paddle_ArgMinOp : Paddle_ArgOp<"argmin", "Position of the smallest element along an axis">;

def Paddle_ArgSortOp : Paddle_Op<"argsort", "The positions that sort an axis"> {
  let description = "Equal elements keep their order, and NaN is the largest.";
  let arguments = (ins Paddle_NumberTensor:$x, Default<Int, "-1">:$axis, Default<BoolAttr, "false">:$descending);
}

def Paddle_CumSumOp : Paddle_Op<"cumsum", "Running sum along an axis"> {
  let arguments = (ins Paddle_NumberTensor:$x, Default<Int, "-1">:$axis, Default<BoolAttr, "false">:$exclusive,
      Default<BoolAttr, "false">:$reverse);
}

def Paddle_NonZeroOp : Paddle_Op<"nonzero", "The indices of the true elements, one to a row"> {
  let description = "`count` must be the number of true elements. It gives the result its size.";
  let arguments = (ins Paddle_BoolTensor:$x, Paddle_IndexTensor:$count);
  let dataOperands = 1;
}

def Paddle_TakeAlongAxisOp : Paddle_Op<"take_along_axis", "Picks elements by their index on one axis",
    [TakesIndices]> {
  let description = "The result has the shape of `index`, whose other axes may be shorter than those of `x`.";
  let arguments = (ins Paddle_Tensor:$x, Paddle_IndexTensor:$index, Default<Int, "0">:$axis);
}

def Paddle_GatherNdOp : Paddle_Op<"gather_nd", "Picks slices by their indices on the leading axes",
    [TakesIndices]> {
  let description = "The last axis of `index` lists one slice's indices.";
  let arguments = (ins Paddle_Tensor:$x, Paddle_IndexTensor:$index);
}

class Paddle_ScatterOp<string mnemonic, string text, dag more = (ins)>
    : Paddle_Op<mnemonic, text, [AllElementTypesMatch<["x", "updates"]>, TakesIndices]> {
  let description = "The updates are applied in order to a copy of `x`, combined as `reduce` says.";
  let arguments = !con((ins Paddle_Tensor:$x, Paddle_IndexTensor:$index, Paddle_Tensor:$updates,
      DefaultString<OneOf<["assign", "add", "mul", "max", "min"]>, "assign">:$reduce), more);
}

def Paddle_PutAlongAxisOp : Paddle_ScatterOp<"put_along_axis", "Writes where take_along_axis reads",
    (ins Default<Int, "0">:$axis)>;
def Paddle_ScatterNdOp : Paddle_ScatterOp<"scatter_nd", "Writes where gather_nd reads">;

def Paddle_NmsOp : Paddle_Op<"nms", "Marks the boxes that non-maximum suppression keeps",
    [AllElementTypesMatch<["boxes", "scores", "score_threshold", "iou_threshold"]>]> {
  let description = [{
    `boxes` is [images, boxes, (x1, y1, x2, y2)], and `scores` and the i32 result
    are [images, classes, boxes]. Of each class, the best `top_k` boxes above
    `score_threshold` are visited from the best on, until `limit` are kept. One
    is dropped if it overlaps a kept one by more than `iou_threshold`, which
    each kept box multiplies by `eta` while it is above 0.5. With
    `pixel_offset`, sides are 1 longer. The overlap of two boxes that touch and
    have no area, or an infinite one, is NaN. `drop_undefined` counts that as
    too much, as Paddle's detection ops do and ONNX does not.
  }];
  let arguments = (ins Paddle_FloatTensor:$boxes, Paddle_FloatTensor:$scores,
      Paddle_FloatTensor:$score_threshold, Paddle_FloatTensor:$iou_threshold, Paddle_IndexTensor:$limit,
      Default<Int, "-1">:$top_k, Default<Float, "1.0">:$eta, Default<BoolAttr, "false">:$pixel_offset,
      Default<BoolAttr, "false">:$drop_undefined);
}

#endif // PADDLE_INDEX_TD
