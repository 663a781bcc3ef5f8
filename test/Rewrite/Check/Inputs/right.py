"""Each of these is right, though many round differently from their source."""

import numpy as np

from paddle_mlir.patterns import Constant, Elementwise, Rule, define_op, onnx, ops

mish = Rule(lambda x: x * ops.tanh(ops.softplus(x)), lambda x: ops.mish(x))
log_softmax = Rule(
    lambda x, *, axis: ops.log(ops.softmax(x, axis=axis)),
    lambda x, *, axis: onnx.LogSoftmax(x, axis=axis),
)
hard_swish = Rule(lambda x: x * ops.relu6(x + 3) / 6, lambda x: onnx.HardSwish(x))
horner = Rule(lambda x, a, b: a * x**2 + b * x, lambda x, a, b: (a * x + b) * x)


def times(x, c: Constant):
    return x * c


all_ones = Rule(times, lambda x: x, where=lambda c: (c.numpy() == 1).all())


def rectified(x, c: Constant):
    return ops.relu(x * c)


positive_factor = Rule(rectified, lambda x, c: ops.relu(x) * c, lambda c: (c.numpy() > 0).all())


def two_products(x, a: Constant, b: Constant):
    return x @ a, x @ b


def one_product(x, a, b):
    y = x @ np.concatenate([a.numpy(), b.numpy()], axis=1)
    return y[..., : a.shape[1]], y[..., a.shape[1] :]


merge = Rule(two_products, one_product, where=lambda x, a, b: a.ndim == b.ndim == 2)


def scaled_conv(x, w: Constant, c: Constant):
    return ops.conv2d(x, w) * c


along_outputs = Rule(
    scaled_conv,
    lambda x, w, c: ops.conv2d(x, w.numpy() * c.numpy()[..., None]),
    where=lambda w, c: c.shape == (w.shape[0], 1, 1),
)


def two_layers(x, a: Constant, c: Constant, b: Constant):
    return (x @ a + c) @ b


one_layer = Rule(
    two_layers,
    lambda x, a, c, b: x @ (a.numpy() @ b.numpy()) + c.numpy() @ b.numpy(),
    where=lambda a, c, b: a.ndim == b.ndim == 2 and c.shape == a.shape[1:],
)
compose = Rule(
    lambda x, *, p, q: ops.transpose(ops.transpose(x, perm=p), perm=q),
    lambda x, *, p, q: ops.transpose(x, perm=[p[i] for i in q]),
)


def gathered(f: Elementwise, x, i, *, axis):
    return ops.gather(f(x), i, axis=axis)


gather_first = Rule(gathered, lambda f, x, i, *, axis: f(ops.gather(x, i, axis=axis)))


@define_op("acme.ScaledSilu")
def scaled_silu(x, *, factor):
    return ops.silu(x) * factor


own_op = Rule(lambda x, *, k: ops.silu(x) * k, lambda x, *, k: scaled_silu(x, factor=k))
gemm = Rule(
    lambda a, b, c, *, alpha, beta: onnx.Gemm(a, b, c, alpha=alpha, beta=beta),
    lambda a, b, c, *, alpha, beta: onnx.MatMul(a, b) * alpha + c * beta,
)
bert_sized = Rule(
    lambda x: ops.relu(ops.relu(x)), lambda x: ops.relu(x), lambda x: x.shape[1:] == (12, 64)
)


def looked_up(x, i: Constant, *, axis):
    return onnx.Gather(x, i, axis=axis)


def is_a_run(i):
    return i.ndim == 1 and i.numpy()[0] >= 0 and (np.diff(i.numpy()) == 1).all()


gather_as_slice = Rule(
    looked_up,
    lambda x, i, *, axis: onnx.Slice(x, [i.numpy()[0]], [i.numpy()[-1] + 1], [axis]),
    where=is_a_run,
)
approximate = Rule(lambda x: ops.gelu(x), lambda x: ops.gelu(x, approximate=True), tolerance=1e-3)
