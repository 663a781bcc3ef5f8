"""RepVGG's 3x3 and 1x1 branches, once their batch norms are folded, are one 3x3."""

import numpy as np

from paddle_mlir.patterns import Constant, Rule, ops


def branches(x, a: Constant, c: Constant, b: Constant, d: Constant, *, strides):
    large = ops.conv2d(x, a, c, strides=strides, paddings=[1, 1, 1, 1])
    return large + ops.conv2d(x, b, d, strides=strides)


def merged(x, a, c, b, d, *, strides):
    w = a.numpy() + np.pad(b.numpy(), [(0, 0), (0, 0), (1, 1), (1, 1)])
    return ops.conv2d(x, w, c.numpy() + d.numpy(), strides=strides, paddings=[1, 1, 1, 1])


repvgg = Rule(branches, merged, lambda a, b: a.shape[2:] == (3, 3) and b.shape[2:] == (1, 1))
