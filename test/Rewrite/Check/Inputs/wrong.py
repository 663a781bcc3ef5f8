"""Each of these is wrong for some graph and some finite input."""

import numpy as np

from paddle_mlir.patterns import Constant, Elementwise, Rule, define_op, either, onnx, ops

root_of_square = Rule(lambda x: (x * x) ** 0.5, lambda x: x)
relu_of_product = Rule(lambda x, c: ops.relu(x * c), lambda x, c: ops.relu(x) * c)
softmax_axis = Rule(
    lambda x, *, axis: ops.log(ops.softmax(x, axis=axis)), lambda x: ops.log_softmax(x)
)
naive_softplus = Rule(lambda x: onnx.Softplus(x), lambda x: onnx.Log(onnx.Exp(x) + 1))
wide_only = Rule(lambda x: ops.abs(x), lambda x: x, where=lambda x: x.shape[-1] > 100)
rank_five_only = Rule(
    lambda x: ops.relu(x), lambda x: ops.abs(x) if x.ndim == 5 else ops.maximum(x, 0)
)


def padded(f: Elementwise, x, *, p):
    return f(ops.pad(x, paddings=p))


any_op_through_pad = Rule(padded, lambda f, x, *, p: ops.pad(f(x), paddings=p))


def two_products(x, a: Constant, b: Constant):
    return x @ a, x @ b


def halves(x, a, b):
    y = x @ np.concatenate([b.numpy(), a.numpy()], axis=1)
    return y[..., : a.shape[1]], y[..., a.shape[1] :]


swapped_weights = Rule(two_products, halves, where=lambda a, b: a.ndim == b.ndim == 2)


def scaled_conv(x, w: Constant, c: Constant):
    return ops.conv2d(x, w) * c


along_inputs = Rule(
    scaled_conv,
    lambda x, w, c: ops.conv2d(x, w.numpy() * c.numpy()),
    where=lambda w, c: c.shape == (w.shape[0], 1, 1),
)


def shifted(x, c: Constant, w: Constant):
    return (x + c) @ w


nearly_zero = Rule(
    shifted, lambda x, w: x @ w, where=lambda c: np.allclose(c.numpy(), 0, atol=1e-2)
)


def times(x, c: Constant):
    return x * c


first_is_one = Rule(times, lambda x: x, where=lambda c: c.numpy().flat[0] == 1)
rounded_weights = Rule(times, lambda x, c: x * c.numpy().astype(np.float16).astype(c.dtype))
sorted_perm = Rule(
    lambda x, *, p, q: ops.transpose(ops.transpose(x, perm=p), perm=q),
    lambda x, *, p, q: ops.transpose(x, perm=[q[i] for i in p]),
)
sum_axis = Rule(
    lambda x, *, perm, axis: ops.sum(ops.transpose(x, perm=perm), axis=axis),
    lambda x, *, perm, axis: ops.sum(x, axis=[perm[i] for i in axis]),
)
negative_axis = Rule(
    lambda x, *, axis: ops.softmax(ops.unsqueeze(x, axis=[0]), axis=axis),
    lambda x, *, axis: ops.unsqueeze(ops.softmax(x, axis=axis - 1), axis=[0]),
)
either_gate = Rule(lambda x: x * either(ops.sigmoid(x), ops.tanh(x)), lambda x: ops.silu(x))


@define_op("acme.Gate")
def gate(x, y):
    return ops.sigmoid(x) * y


swapped_gate = Rule(lambda x, y: x * ops.sigmoid(y), lambda x, y: gate(x, y))
bias_gelu = Rule(
    lambda x, b: onnx.node("com.microsoft.BiasGelu", x, b), lambda x, b: ops.gelu(x) + b
)
gemm_beta = Rule(
    lambda a, b, c, *, beta: onnx.Gemm(a, b, c, beta=beta), lambda a, b, c: onnx.MatMul(a, b) + c
)


def looked_up(x, i: Constant, *, axis):
    return onnx.Gather(x, i, axis=axis)


gather_as_slice = Rule(
    looked_up,
    lambda x, i, *, axis: onnx.Slice(x, [i.numpy().min()], [i.numpy().max() + 1], [axis]),
    where=lambda i: i.ndim == 1,
)
