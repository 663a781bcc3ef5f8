"""ShuffleNet's reshape, swap and reshape is a gather of channels."""

import numpy as np

from paddle_mlir.patterns import Rule, ops


def shuffle(x, grouped, shape):
    return ops.reshape(ops.transpose(ops.reshape(x, grouped), perm=[0, 2, 1, 3, 4]), shape)


def gather(x, grouped):
    batch, groups, width, *image = ops.reshape(x, grouped).shape
    if x.shape != (batch, groups * width, *image) or not isinstance(x.shape[1], int):
        return None
    return ops.gather(x, np.arange(x.shape[1]).reshape(groups, width).T.ravel(), axis=1)


channel_shuffle = Rule(shuffle, gather)
