// Matrix products, norms, attention and recurrence.

#ifndef PADDLE_NETWORK_TD
#define PADDLE_NETWORK_TD

include "Paddle/Base.td"

class Paddle_NetworkOp<string mnemonic, string text, dag args, list<Trait> traits = [Decomposable]>
    : Paddle_Op<mnemonic, text, [SameOperandsElementType] # traits> {
  let arguments = args;
}

def Paddle_MatmulOp : Paddle_NetworkOp<"matmul", "Matrix product, as NumPy's",
    (ins Paddle_NumberTensor:$x, Paddle_NumberTensor:$y,
         Default<BoolAttr, "false">:$transpose_x, Default<BoolAttr, "false">:$transpose_y), []>;

def Paddle_LinearOp : Paddle_NetworkOp<"linear", "matmul(x, weight) + bias",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$weight, Paddle_FloatTensor:$bias)> {
  let description = "`weight` is a matrix, and `bias` has one value per column.";
}

def Paddle_SoftmaxOp : Paddle_NetworkOp<"softmax", "Normalized exponentials along an axis",
    (ins Paddle_FloatTensor:$x, Default<Int, "-1">:$axis)>;

def Paddle_LogSoftmaxOp : Paddle_NetworkOp<"log_softmax", "log(softmax(x)), without underflow",
    (ins Paddle_FloatTensor:$x, Default<Int, "-1">:$axis)>;

def Paddle_BatchNormOp : Paddle_NetworkOp<"batch_norm", "Normalizes axis 1 with stored statistics",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$mean, Paddle_FloatTensor:$variance,
         Paddle_FloatTensor:$scale, Paddle_FloatTensor:$bias, Default<Float, "1e-5">:$epsilon)>;

def Paddle_GroupNormOp : Paddle_NetworkOp<"group_norm", "Normalizes each sample in groups of channels",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$scale, Paddle_FloatTensor:$bias, Int:$groups,
         Default<Float, "1e-5">:$epsilon)> {
  let description = "Axis 1 holds the channels, and `scale` and `bias` have a value for each.";
}

def Paddle_InstanceNormOp : Paddle_NetworkOp<"instance_norm", "Normalizes each channel of each sample",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$scale, Paddle_FloatTensor:$bias,
         Default<Float, "1e-5">:$epsilon)>;

class Paddle_TrailingNormOp<string mnemonic, string text, dag operands>
    : Paddle_NetworkOp<mnemonic, text, !con(operands,
        (ins Optional<Paddle_FloatTensor>:$residual, Default<Float, "1e-5">:$epsilon,
             Default<Int, "-1">:$begin_norm_axis))> {
  let description = [{
    Statistics are taken over the axes from `begin_norm_axis` on, to which the
    weights broadcast. A `residual` of the same shape is first added to `x`.
  }];
  let inferBody = "return inferTrailingNorm(op.getOperands(), op.getResidual(), op.getBeginNormAxis(), in);";
}

def Paddle_LayerNormOp : Paddle_TrailingNormOp<"layer_norm",
    "(x - mean) / sqrt(variance + epsilon) * scale + bias",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$scale, Paddle_FloatTensor:$bias)>;

def Paddle_RmsNormOp : Paddle_TrailingNormOp<"rms_norm", "x / sqrt(mean(x * x) + epsilon) * scale",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$scale)>;

def Paddle_AttentionOp : Paddle_Op<"attention", "softmax(scale * query key' + mask) value",
    [AllElementTypesMatch<["query", "key", "value"]>, Decomposable]> {
  let description = [{
    The last two axes of each operand are positions and features, and all others
    broadcast. The `masks` apply in turn. One of floats is added, and where one
    of bools is false, the score is replaced with `masked_score`. `nan_to_zero`
    replaces the NaN weights of a row that is -inf throughout. With `group_size`,
    axis -3 holds the heads, and that many neighbouring heads of the query share
    one of the key and the value.
  }];
  let arguments = (ins Paddle_FloatTensor:$query, Paddle_FloatTensor:$key, Paddle_FloatTensor:$value,
      Variadic<Paddle_Tensor>:$masks, Default<Double, "1.0">:$scale, Default<Double, "0.0">:$masked_score,
      Default<BoolAttr, "false">:$nan_to_zero, Default<Int, "1">:$group_size);
  let familyDeclarations = [{
    /// The first mask, or null.
    ::mlir::TypedValue<::mlir::TensorType> getMask() {
      return getMasks().empty() ? nullptr : ::llvm::cast<::mlir::TypedValue<::mlir::TensorType>>(getMasks().front());
    }
  }];
}

def Paddle_RnnOp : Paddle_Op<"rnn", "One layer of a recurrent network, in one direction",
    [AllElementTypesMatch<["x", "weight_ih", "weight_hh", "bias_ih", "bias_hh", "state"]>, Decomposable]> {
  let description = [{
    `x` is [time, batch, features], and `state` is [1, batch, hidden], or for an
    LSTM [2, batch, hidden] with the cell second. The result is the output of
    each step, followed on axis 0 by the last `state`. Each weight is [gates *
    hidden, inputs]. An LSTM's gates are input, forget, cell and output. A GRU's
    are reset, update and candidate, and it resets after `bias_hh` is added.
    Past its entry in `lengths`, a sequence keeps its state and gives zeros.
  }];
  let arguments = (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$weight_ih, Paddle_FloatTensor:$weight_hh,
      Paddle_FloatTensor:$bias_ih, Paddle_FloatTensor:$bias_hh, Paddle_FloatTensor:$state,
      Optional<Paddle_IndexTensor>:$lengths, OneOf<["LSTM", "GRU", "RNN_TANH", "RNN_RELU"]>:$mode,
      Default<BoolAttr, "false">:$reverse);
}

#endif // PADDLE_NETWORK_TD
