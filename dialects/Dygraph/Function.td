// Calls of Paddle's tensor functions.

#ifndef DYGRAPH_FUNCTION_TD
#define DYGRAPH_FUNCTION_TD

include "Dygraph/Base.td"

// The arguments have Paddle's names. Those that may be known only at run time
// are operands. Paddle's type promotion is spelt out before the call, with `cast`.
class Dygraph_FunctionOp<string name, dag args, string package = "paddle">
    : Common_Op<Dygraph_Dialect, "fn." # name, package # "." # name, [Pure]> {
  let arguments = args;
  let results = (outs AnyTensor:$result);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::Type":$type), [{ $_state.addTypes(type); }]>];
}

defvar X = (ins AnyRankedTensor:$x);
defvar XY = (ins AnyRankedTensor:$x, AnyRankedTensor:$y);
defvar XIndex = (ins AnyRankedTensor:$x, AnyRankedTensor:$index);

foreach name = ["abs", "neg", "square", "sign", "exp", "log", "log2", "log10", "sqrt", "rsqrt", "reciprocal",
                "erf", "tanh", "sigmoid", "sin", "cos", "floor", "ceil", "round", "trunc", "isnan", "isinf",
                "isfinite", "logical_not", "bitwise_not", "clone"] in
  def Dygraph_Fn_#name : Dygraph_FunctionOp<name, X>;

foreach name = ["add", "subtract", "multiply", "divide", "floor_divide", "remainder", "pow", "maximum",
                "minimum", "atan2", "equal", "not_equal", "less_than", "less_equal", "greater_than",
                "greater_equal", "logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or",
                "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift", "outer"] in
  def Dygraph_Fn_#name : Dygraph_FunctionOp<name, XY>;

foreach name = ["sum", "mean", "prod", "max", "min", "any", "all"] in
  def Dygraph_Fn_#name : Dygraph_FunctionOp<name, !con(X, (ins DefaultInts<"">:$axis, DefaultFlag<"false">:$keepdim))>;

foreach name = ["argmax", "argmin"] in
  def Dygraph_Fn_#name : Dygraph_FunctionOp<name, !con(X, (ins Int:$axis, DefaultFlag<"false">:$keepdim))>;

foreach name = ["argsort", "sort"] in
  def Dygraph_Fn_#name
      : Dygraph_FunctionOp<name, !con(X, (ins Default<Int, "-1">:$axis, DefaultFlag<"false">:$descending))>;

def Dygraph_Fn_cast : Dygraph_FunctionOp<"cast", !con(X, (ins TypeAttr:$dtype))>;
def Dygraph_Fn_clip : Dygraph_FunctionOp<"clip", !con(X, (ins Double:$min, Double:$max))>;
def Dygraph_Fn_where : Dygraph_FunctionOp<"where", !con((ins AnyRankedTensor:$condition), XY)>;
def Dygraph_Fn_masked_fill
    : Dygraph_FunctionOp<"masked_fill", !con(X, (ins AnyRankedTensor:$mask, AnyRankedTensor:$value))>;
def Dygraph_Fn_matmul : Dygraph_FunctionOp<"matmul",
    !con(XY, (ins DefaultFlag<"false">:$transpose_x, DefaultFlag<"false">:$transpose_y))>;

def Dygraph_Fn_full : Dygraph_FunctionOp<"full", (ins AnyRankedTensor:$shape, AnyRankedTensor:$fill_value)>;
def Dygraph_Fn_reshape : Dygraph_FunctionOp<"reshape", !con(X, (ins AnyRankedTensor:$shape))>;
def Dygraph_Fn_expand : Dygraph_FunctionOp<"expand", !con(X, (ins AnyRankedTensor:$shape))>;
def Dygraph_Fn_flatten
    : Dygraph_FunctionOp<"flatten", !con(X, (ins Default<Int, "0">:$start_axis, Default<Int, "-1">:$stop_axis))>;
def Dygraph_Fn_transpose : Dygraph_FunctionOp<"transpose", !con(X, (ins Ints:$perm))>;
def Dygraph_Fn_squeeze : Dygraph_FunctionOp<"squeeze", !con(X, (ins Ints:$axis))>;
def Dygraph_Fn_unsqueeze : Dygraph_FunctionOp<"unsqueeze", !con(X, (ins Ints:$axis))>;
def Dygraph_Fn_concat : Dygraph_FunctionOp<"concat", (ins Variadic<AnyRankedTensor>:$x, Default<Int, "0">:$axis)>;
def Dygraph_Fn_slice
    : Dygraph_FunctionOp<"slice", !con(X, (ins AnyRankedTensor:$starts, AnyRankedTensor:$ends, Ints:$axes))>;
def Dygraph_Fn_strided_slice : Dygraph_FunctionOp<"strided_slice",
    !con(X, (ins AnyRankedTensor:$starts, AnyRankedTensor:$ends, Ints:$axes, Ints:$strides))>;

def Dygraph_Fn_gather : Dygraph_FunctionOp<"gather", !con(XIndex, (ins Default<Int, "0">:$axis))>;
def Dygraph_Fn_gather_nd : Dygraph_FunctionOp<"gather_nd", XIndex>;
def Dygraph_Fn_take_along_axis : Dygraph_FunctionOp<"take_along_axis", !con(XIndex, (ins Int:$axis))>;
def Dygraph_Fn_scatter
    : Dygraph_FunctionOp<"scatter", !con(XIndex, (ins AnyRankedTensor:$updates, DefaultFlag<"true">:$overwrite))>;
def Dygraph_Fn_scatter_nd_add : Dygraph_FunctionOp<"scatter_nd_add", !con(XIndex, (ins AnyRankedTensor:$updates))>;

def Dygraph_Fn_scaled_dot_product_attention : Dygraph_FunctionOp<"scaled_dot_product_attention",
    (ins AnyRankedTensor:$query, AnyRankedTensor:$key, AnyRankedTensor:$value, Optional<AnyRankedTensor>:$attn_mask,
         Double:$scale), "paddle.nn.functional">;

#endif // DYGRAPH_FUNCTION_TD
