"""A 1x1 convolution folds into the filter of the one before."""

import numpy as np

from paddle_mlir.patterns import Constant, Rule, ops


def two(x, a: Constant, b: Constant, *, strides, paddings):
    return ops.conv2d(ops.conv2d(x, a, strides=strides, paddings=paddings), b)


def one(x, a, b, *, strides, paddings):
    merged = np.einsum("om,mihw->oihw", b.numpy()[:, :, 0, 0], a.numpy())
    return ops.conv2d(x, merged, strides=strides, paddings=paddings)


pointwise_conv = Rule(two, one, where=lambda b: b.shape[2:] == (1, 1))
