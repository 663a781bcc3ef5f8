"""The activations of `paddle.nn.functional`."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import paddle

from paddle_mlir._dygraph.dispatch import F, handles, handles_layer, register
from paddle_mlir._dygraph.layers import (
    apply_one,
)
from paddle_mlir._dygraph.trace import Content, refuse
from paddle_mlir._dygraph.values import (
    composite,
    op,
    overwrite,
)


def _activation(kind: str, x: Any, inplace: bool = False) -> Any:
    result = apply_one(kind, x)
    return overwrite(x, result) if inplace else result


for _name in ("relu", "relu6", "sigmoid", "tanh", "silu", "mish", "hardswish"):
    register(F, _name, partial(_activation, _name), False)
register(F, "swish", partial(_activation, "silu"), False)
register(
    F,
    "leaky_relu",
    lambda x, negative_slope=0.01: apply_one("leaky_relu", x, negative_slope=float(negative_slope)),
    False,
)
register(F, "elu", lambda x, alpha=1.0: apply_one("elu", x, alpha=float(alpha)), False)
register(
    F,
    "hardtanh",
    lambda x, min=-1.0, max=1.0: apply_one("hardtanh", x, min=float(min), max=float(max)),
    False,
)
register(
    F,
    "softplus",
    lambda x, beta=1, threshold=20: apply_one(
        "softplus", x, beta=float(beta), threshold=float(threshold)
    ),
    False,
)
register(F, "celu", lambda x, alpha=1.0: op("celu", x, alpha=float(alpha)))
register(
    F,
    "selu",
    lambda x, scale=1.0507009873554805, alpha=1.6732632423543772: op(
        "selu", x, scale=float(scale), alpha=float(alpha)
    ),
)
register(F, "softsign", lambda x: op("softsign", x))
register(F, "hardshrink", lambda x, threshold=0.5: op("hardshrink", x, threshold=float(threshold)))
register(F, "softshrink", lambda x, threshold=0.5: op("softshrink", x, threshold=float(threshold)))
register(
    F,
    "thresholded_relu",
    lambda x, threshold=1.0, value=0.0: op(
        "thresholded_relu", x, threshold=float(threshold), value=float(value)
    ),
)
register(F, "tanhshrink", partial(composite, "tanh_shrink"))
register(F, "log_sigmoid", partial(composite, "logsigmoid"))


@handles_layer("gelu")
def _gelu(x: Any, approximate: bool | str = False) -> Content:
    if approximate not in (False, True, "none", "tanh"):
        refuse(f"gelu is not supported with approximate={approximate!r}")
    return apply_one("gelu", x, approximate=approximate in (True, "tanh"))


@handles_layer("hardsigmoid")
def _hardsigmoid(x: Any, slope: float = 0.1666667, offset: float = 0.5) -> Content:
    if (slope, offset) == (0.1666667, 0.5):
        return apply_one("hardsigmoid", x)
    return op("hardsigmoid", x, slope=float(slope), offset=float(offset))


def _softmax(kind: str, x: Any, axis: int = -1, dtype: Any = None) -> Content:
    return apply_one(kind, x.astype(dtype) if dtype else x, axis=int(axis))


for _name in ("softmax", "log_softmax"):
    register(F, _name, partial(_softmax, _name), False)


@handles(paddle, "softmax")
def _softmax_as_in_pytorch(x: Any, dim: int | None = None, dtype: Any = None) -> Content:
    if dim is None:
        dim = 0 if x.ndim in (0, 1, 3) else 1
    return _softmax("softmax", x, dim, dtype)


@handles_layer("prelu")
def _prelu(x: Any, weight: Any, data_format: str = "NCHW") -> Content:
    layout = "NCHW" if data_format.startswith("NC") else "NHWC"
    return apply_one("prelu", x, weight, num_parameters=math.prod(weight.shape), data_format=layout)


@handles(F, "glu")
def _glu(x: Any, axis: int = -1) -> Any:
    value, gate = x.chunk(2, axis)
    return value * F.sigmoid(gate)
