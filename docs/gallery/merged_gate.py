"""silu(x G) * (x U) takes one product."""

import numpy as np

from paddle_mlir.patterns import Constant, Rule, ops


def two(x, gate: Constant, up: Constant):
    return ops.silu(x @ gate) * (x @ up)


def one(x, gate, up):
    y = x @ np.concatenate([gate.numpy(), up.numpy()], axis=1)
    return ops.silu(y[..., : gate.shape[1]]) * y[..., gate.shape[1] :]


merged_gate = Rule(two, one, where=lambda gate, up: gate.ndim == up.ndim == 2)
