// Matrix products, norms and attention.

#ifndef PADDLE_NETWORK_TD
#define PADDLE_NETWORK_TD

include "Paddle/Base.td"

class Paddle_NetworkOp<string mnemonic, string text, dag args>
    : Paddle_Op<mnemonic, text, [SameOperandsElementType]> {
  let arguments = args;
}

def Paddle_MatmulOp : Paddle_NetworkOp<"matmul", "Matrix product, as NumPy's",
    (ins Paddle_NumberTensor:$x, Paddle_NumberTensor:$y,
         Default<BoolAttr, "false">:$transpose_x, Default<BoolAttr, "false">:$transpose_y)>;

def Paddle_LinearOp : Paddle_NetworkOp<"linear", "matmul(x, weight) + bias",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$weight, Paddle_FloatTensor:$bias)> {
  let description = "`weight` is a matrix, and `bias` has one value per column.";
}

def Paddle_SoftmaxOp : Paddle_NetworkOp<"softmax", "Normalized exponentials along an axis",
    (ins Paddle_FloatTensor:$x, Default<Int, "-1">:$axis)>;

def Paddle_BatchNormOp : Paddle_NetworkOp<"batch_norm", "Normalizes axis 1 with stored statistics",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$mean, Paddle_FloatTensor:$variance,
         Paddle_FloatTensor:$scale, Paddle_FloatTensor:$bias, Default<Float, "1e-5">:$epsilon)>;

class Paddle_TrailingNormOp<string mnemonic, string text, dag operands>
    : Paddle_NetworkOp<mnemonic, text,
        !con(operands, (ins Default<Float, "1e-5">:$epsilon, Default<Int, "-1">:$begin_norm_axis))> {
  let description = [{
    Statistics are taken over the axes from `begin_norm_axis` on. The other
    operands broadcast to those axes.
  }];
  let inferBody = "return inferTrailingNorm(op.getOperands(), op.getBeginNormAxis(), in);";
}

def Paddle_LayerNormOp : Paddle_TrailingNormOp<"layer_norm",
    "(x - mean) / sqrt(variance + epsilon) * scale + bias",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$scale, Paddle_FloatTensor:$bias)>;

def Paddle_RmsNormOp : Paddle_TrailingNormOp<"rms_norm", "x / sqrt(mean(x * x) + epsilon) * scale",
    (ins Paddle_FloatTensor:$x, Paddle_FloatTensor:$scale)>;

def Paddle_AttentionOp : Paddle_NetworkOp<"attention", "softmax(scale * query key' + mask) value",
    (ins Paddle_FloatTensor:$query, Paddle_FloatTensor:$key, Paddle_FloatTensor:$value,
         Optional<Paddle_FloatTensor>:$mask, Default<Float, "1.0">:$scale,
         Default<BoolAttr, "false">:$nan_to_zero)> {
  let description = [{
    The last two axes of each operand are positions and features, and all others
    broadcast. `mask` is added. `nan_to_zero` replaces the NaN weights of a row
    that is masked with -inf throughout.
  }];
}

#endif // PADDLE_NETWORK_TD
