"""x * tanh(softplus(x)), in two spellings, is Mish."""

from paddle_mlir.patterns import Rule, either, ops


def spelled_out(x):
    return x * ops.tanh(either(ops.softplus(x), ops.log(1 + ops.exp(x))))


mish = Rule(spelled_out, lambda x: ops.mish(x))
