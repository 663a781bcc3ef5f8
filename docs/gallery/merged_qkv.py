"""Three products of one input are one product and a split."""

import numpy as np

from paddle_mlir.patterns import Constant, Rule, onnx


def three(x, q: Constant, k: Constant, v: Constant):
    return x @ q, x @ k, x @ v


def one(x, q, k, v):
    y = x @ np.concatenate([q.numpy(), k.numpy(), v.numpy()], axis=1)
    return onnx.Split(y, [w.shape[1] for w in (q, k, v)], axis=-1)


merged_qkv = Rule(three, one, where=lambda q, k, v: q.ndim == k.ndim == v.ndim == 2)
