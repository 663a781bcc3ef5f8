// Ops that are defined by their decomposition alone. One entry gives an op its
// verifier, its shapes, compiled code and a form in every written file.

#ifndef PADDLE_COMPOSITE_TD
#define PADDLE_COMPOSITE_TD

include "Paddle/Base.td"

// `body` is C++ that returns the results. It sees each operand as an `Expr` of
// its name, each attribute as a plain value of its name, and the builder as `b`.
class Paddle_CompositeOp<string mnemonic, string text, dag args, code body, list<Trait> traits = []>
    : Paddle_Op<mnemonic, text, traits # [Decomposable, OnlyDecomposed]> {
  let arguments = args;
  // Set if Paddle has the op under this name, in its files and as a function,
  // with attributes of these names: its input slots and then its output slot in
  // a .pdmodel. Both front ends then read it with no more code.
  string slots = "";
  let familyDeclarations = [{
    static Exprs expand(Adaptor op, GraphBuilder &b);
    static constexpr ::llvm::StringLiteral slots = "}] # slots # "\";";
  let inferBody = "return inferComposite(op.getOperands(), in, [&](GraphBuilder &b) { return expand(op, b); });";


  list<int> operandPositions = !filter(i, !range(!size(args)), !not(!initialized(!getdagarg<Attr>(args, i))));
  list<int> attributePositions = !filter(i, !range(!size(args)), !initialized(!getdagarg<Attr>(args, i)));
  let opDefinitions = [{
    ::llvm::SmallVector<::mlir::Value> $cppClass::decompose(GraphBuilder &b) {
      return ::llvm::to_vector_of<::mlir::Value>(expand(Adaptor(*this), b));
    }
    Exprs $cppClass::expand(Adaptor op, GraphBuilder &b) {
  }] # !interleave(!foreach(i, !range(operandPositions),
    "Expr " # !getdagname(args, operandPositions[i]) # " = operandOrNull(b, op.getOperands(), " # i # ");"), "\n") #
  !interleave(!foreach(i, attributePositions,
    "auto " # !getdagname(args, i) # " = " # !subst("$_self",
      "storedOr(op.getProperties()." # !getdagname(args, i) #
        ", getDefaultAttr(b.getBuilder(), \"" # !getdagname(args, i) # "\"))",
      !getdagarg<Attr>(args, i).convertFromStorage) # ";"), "\n") #
  "return asResults([&] {" # body # "}());}";
}

def Paddle_TanhShrinkOp : Paddle_CompositeOp<"tanh_shrink", "x - tanh(x)", (ins Paddle_FloatTensor:$x),
    "return x - x.apply<TanhOp>();">;

def Paddle_LogSigmoidOp : Paddle_CompositeOp<"logsigmoid", "log(sigmoid(x)), without underflow",
    (ins Paddle_FloatTensor:$x), "return x.apply<NegOp>().apply<SoftplusOp>().apply<NegOp>();">;

let slots = "X Y Weight Out" in
def Paddle_LerpOp : Paddle_CompositeOp<"lerp", "x + (y - x) * weight",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$y, Paddle_FloatTensor:$weight),
    "return x + (y - x) * weight;">;

let slots = "Predicted Labels Loss" in
def Paddle_LogLossOp : Paddle_CompositeOp<"log_loss", "The negative log likelihood of a label between 0 and 1",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$label, Default<Double, "1e-4">:$epsilon),
    "return (label - 1) * (1 - x + epsilon).apply<LogOp>() - label * (x + epsilon).apply<LogOp>();">;

def Paddle_AddmmOp : Paddle_CompositeOp<"addmm", "beta * input + alpha * matmul(x, y)",
    (ins Paddle_NumberTensor:$input, Paddle_NumberTensor:$x, Paddle_NumberTensor:$y,
         Default<Double, "1.0">:$beta, Default<Double, "1.0">:$alpha), [{
  Expr product = matmul(x, y) * alpha;
  return beta == 0 ? product : product + input * beta;
}]> {
  let description = "As in BLAS, a `beta` of 0 ignores the input, NaN and all.";
}

def Paddle_LogSumExpOp : Paddle_CompositeOp<"logsumexp", "log(sum(exp(x))), without overflow",
    (ins Paddle_FloatTensor:$x, DefaultInts<"">:$axis, Default<BoolAttr, "false">:$keepdim), [{
  Expr peak = x.apply<MaxOp>({}, {{"axis", axis}, {"keepdim", true}});
  peak = where(peak.apply<IsInfOp>(), 0, peak);
  Expr sum = (x - peak).apply<ExpOp>().apply<SumOp>({}, {{"axis", axis}, {"keepdim", true}});
  Expr result = sum.apply<LogOp>() + peak;
  return keepdim || x.rank() == 0 ? result
                                  : result.squeeze(axis.empty() ? ::llvm::to_vector(::llvm::seq(x.rank())) : axis);
}]> {
  let description = "An empty `axis` reduces every axis.";
}

def Paddle_LrnOp : Paddle_CompositeOp<"lrn", "x / (k + alpha * mean(x * x)) ^ beta, over a window of channels",
    (ins Paddle_FloatTensor:$x, Default<Int, "2">:$before, Default<Int, "2">:$after,
         Default<Double, "1e-4">:$alpha, Default<Double, "0.75">:$beta, Default<Double, "1.0">:$k), [{
  if (before < 0 || after < 0 || x.rank() < 3)
    return x.wrap(b.fail("needs a window of one channel or more, and an input of rank 3 or more"));
  // The channels are the rows of one image.
  Expr mean = (x * x).flatten(2).unsqueeze({1}).apply<Pool2dOp>(
      {}, {{"pooling_type", StringRef("avg")}, {"kernel_size", Integers{before + 1 + after, 1}},
           {"paddings", Integers{before, after, 0, 0}}, {"exclusive", false}});
  return x / (mean.reshape(x.sizes()) * alpha + k).apply<PowOp>({x.like(beta)});
}]> {
  let description = "The window reaches `before` and `after` each channel of axis 1, with zeros past the ends.";
}

def Paddle_RotaryEmbeddingOp : Paddle_CompositeOp<"rotary_embedding", "x * cos + rotated(x) * sin",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$cos, Paddle_FloatTensor:$sin,
         Default<BoolAttr, "false">:$interleaved), [{
  std::optional<double> width = x.rank() > 0 ? x.size(-1).getLiteral() : std::nullopt;
  if (!width || std::fmod(*width, 2) != 0)
    return x.wrap(b.fail("needs a last axis of a static, even size"));
  Expr rotated = interleaved
      ? stack({x.slice(-1, 1, *width, 2).apply<NegOp>(), x.slice(-1, 0, *width, 2)}, x.rank()).flatten(-2, -1)
      : concat({x.slice(-1, *width / 2, *width).apply<NegOp>(), x.slice(-1, 0, *width / 2)}, -1);
  return x * cos + rotated * sin;
}]> {
  let description = [{
    `rotated` turns each pair of features (a, b) into (-b, a). A pair is one feature from each half
    of the last axis, or with `interleaved` two neighbours.
  }];
}

class Paddle_SkipNormOp<string mnemonic, string text, dag weights, string norm, string operands>
    : Paddle_CompositeOp<mnemonic, text,
        !con((ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$residual), weights,
             (ins Default<Float, "1e-5">:$epsilon, Default<Int, "-1">:$begin_norm_axis)),
        "Expr sum = x + residual; return Exprs{sum.apply<" # norm # ">({" # operands #
        "}, {{\"epsilon\", epsilon}, {\"begin_norm_axis\", begin_norm_axis}}), sum};"> {
  let results = (outs Paddle_Tensor:$normalized, Paddle_Tensor:$sum);
}

def Paddle_SkipLayerNormOp : Paddle_SkipNormOp<"skip_layer_norm", "The layer norm of a sum, and that sum",
    (ins Paddle_FloatTensor:$scale, Paddle_FloatTensor:$bias), "LayerNormOp", "scale, bias">;
def Paddle_SkipRmsNormOp : Paddle_SkipNormOp<"skip_rms_norm", "The RMS norm of a sum, and that sum",
    (ins Paddle_FloatTensor:$scale), "RmsNormOp", "scale">;

def Paddle_PixelShuffleOp : Paddle_CompositeOp<"pixel_shuffle", "Spreads channels over squares of pixels",
    (ins Paddle_Tensor:$x, Default<Int, "1">:$factor, Default<BoolAttr, "false">:$pixels_first), [{
  if (x.rank() != 4 || factor < 1)
    return x.wrap(b.fail("needs an input of rank 4 and a positive factor"));
  Expr side = static_cast<double>(factor), channels = floorDivide(x.size(1), side * side);
  Expr squares = pixels_first ? x.unflatten(1, {side, side, channels}).transpose({0, 3, 4, 1, 5, 2})
                              : x.unflatten(1, {channels, side, side}).transpose({0, 1, 4, 2, 5, 3});
  return squares.flatten(4, 5).flatten(2, 3);
}], [MovesElements]> {
  let description = "Axis 1 is [channel, row, column], or with `pixels_first` [row, column, channel].";
}

def Paddle_PixelUnshuffleOp : Paddle_CompositeOp<"pixel_unshuffle", "The inverse of `pixel_shuffle`",
    (ins Paddle_Tensor:$x, Default<Int, "1">:$factor, Default<BoolAttr, "false">:$pixels_first), [{
  if (x.rank() != 4 || factor < 1)
    return x.wrap(b.fail("needs an input of rank 4 and a positive factor"));
  Expr side = static_cast<double>(factor);
  return x.reshape({x.size(0), x.size(1), floorDivide(x.size(2), side), side, floorDivide(x.size(3), side), side})
      .transpose(pixels_first ? Integers{0, 3, 5, 1, 2, 4} : Integers{0, 1, 3, 5, 2, 4})
      .flatten(1, 3);
}], [MovesElements]>;

def Paddle_ChannelShuffleOp : Paddle_CompositeOp<"channel_shuffle", "Interleaves equal groups of channels",
    (ins Paddle_Tensor:$x, Default<Int, "1">:$groups), [{
  Expr count = static_cast<double>(groups);
  return x.unflatten(1, {count, floorDivide(x.size(1), count)}).moveAxis(1, 2).flatten(1, 2);
}], [MovesElements]>;

def Paddle_RollOp : Paddle_CompositeOp<"roll", "Shifts along an axis, and wraps around",
    (ins Paddle_Tensor:$x, Paddle_IndexTensor:$shift, Default<Int, "0">:$axis), [{
  Expr size = x.size(axis), cut = size - remainder(shift.reshape({}).toI64(), max(size, Expr(1)));
  return concat({x.slice(axis, cut, size), x.slice(axis, 0, cut)}, axis).unflatten(axis, size);
}], [MovesElements]>;

def Paddle_SequenceMaskOp : Paddle_CompositeOp<"sequence_mask", "For each length, that many trues and then falses",
    (ins Paddle_NumberTensor:$lengths, Optional<Paddle_IndexTensor>:$width), [{
  return Expr::iota(b, width ? width.reshape({}) : lengths.apply<MaxOp>()) < lengths.unsqueeze(-1);
}]> {
  let description = "The new last axis has the size `width`, or else the largest length.";
}

def Paddle_TopKOp : Paddle_CompositeOp<"topk", "The k largest or smallest elements along an axis, and their positions",
    (ins Paddle_NumberTensor:$x, Paddle_IndexTensor:$k, Default<Int, "-1">:$axis,
         Default<BoolAttr, "true">:$largest), [{
  auto [values, indices] = buildTopK(x, k, axis, largest);
  return Exprs{values, indices};
}]> {
  let results = (outs Paddle_Tensor:$values, Paddle_Tensor:$indices);
}

// Compiled code takes this one whole, as a view whose shape has a condition.
def Paddle_CheckOp : Paddle_Op<"check", "Gives x, or fails at run time unless the condition holds",
    [Decomposable, OnlyDecomposed, MovesElements, DeclareOpInterfaceMethods<ViewOpInterface>]> {
  let description = [{
    The error of compiled code has the `message`. In a written file the check is an index
    that is out of range.
  }];
  let arguments = (ins Paddle_Tensor:$x, 0DTensorOf<[I1]>:$condition, StrAttr:$message);
  let dataOperands = 1;
  let familyDeclarations = "static constexpr ::llvm::StringLiteral slots = \"\";";
}

#endif // PADDLE_COMPOSITE_TD
