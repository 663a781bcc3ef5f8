"""The normalizations of `paddle.nn.functional`."""

from __future__ import annotations

import math
from typing import Any

from paddle_mlir._dygraph.arithmetic import norm
from paddle_mlir._dygraph.dispatch import F, handles, handles_layer
from paddle_mlir._dygraph.layers import (
    apply_one,
    or_filled,
    refuse_training,
)
from paddle_mlir._dygraph.trace import Content, refuse
from paddle_mlir._dygraph.values import (
    composite,
    is_number,
    is_scalar,
)
from paddle_mlir._dygraph.windows import FORMATS


def _affine(x: Any, weight: Any, bias: Any, size: Any) -> tuple[Any, Any]:
    return or_filled(weight, 1, size, x), or_filled(bias, 0, size, x)


@handles_layer("batch_norm")
def _batch_norm(
    x: Any,
    running_mean: Any,
    running_var: Any,
    weight: Any = None,
    bias: Any = None,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    use_global_stats: bool | None = None,
) -> Content:
    if use_global_stats is False:
        refuse(
            "with use_global_stats=False this batch norm uses each batch's statistics; set it to "
            "None"
        )
    if training and not use_global_stats:
        refuse_training("this batch norm")
    rank, (size,) = max(x.ndim - 2, 1), running_mean.shape
    layout = FORMATS[rank][not data_format.startswith("NC")]
    return apply_one(
        f"batch_norm{rank}d",
        x,
        running_mean,
        running_var,
        *_affine(x, weight, bias, size),
        num_features=size,
        epsilon=float(epsilon),
        data_format=layout,
    )


@handles_layer("layer_norm")
def _layer_norm(
    x: Any, normalized_shape: Any, weight: Any = None, bias: Any = None, epsilon: float = 1e-5
) -> Content:
    shape = [
        int(size)
        for size in ([normalized_shape] if is_scalar(normalized_shape) else normalized_shape)
    ]
    return apply_one(
        "layer_norm",
        x,
        *_affine(x, weight, bias, math.prod(shape)),
        normalized_shape=shape,
        epsilon=float(epsilon),
    )


@handles_layer("group_norm")
def _group_norm(
    x: Any,
    num_groups: int,
    epsilon: float = 1e-5,
    weight: Any = None,
    bias: Any = None,
    data_format: str = "NCHW",
) -> Content:
    is_last = not data_format.startswith("NC")
    size = weight.shape[0] if weight is not None else x.shape[-1 if is_last else 1]
    return apply_one(
        "group_norm",
        x,
        *_affine(x, weight, bias, size),
        num_groups=num_groups,
        num_channels=size,
        epsilon=float(epsilon),
        data_format=FORMATS[2][is_last],
    )


@handles_layer("instance_norm")
def _instance_norm(
    x: Any,
    running_mean: Any = None,
    running_var: Any = None,
    weight: Any = None,
    bias: Any = None,
    use_input_stats: bool = True,
    momentum: float = 0.9,
    eps: float = 1e-5,
    data_format: str = "NCHW",
) -> Content:
    """Paddle ignores the running statistics and the format."""
    size = weight.shape[0] if weight is not None else x.shape[1]
    return apply_one(
        f"instance_norm{max(x.ndim - 2, 1)}d",
        x,
        *_affine(x, weight, bias, size),
        num_features=size,
        epsilon=float(eps),
    )


@handles(F, "normalize")
def _normalize(x: Any, p: float = 2, axis: int = 1, epsilon: float = 1e-12) -> Any:
    if not x.ndim:
        refuse("normalize is not supported on a tensor of rank 0; reshape it to [1]")
    return x / norm(x, p, axis if x.ndim > 1 else 0, True).clip(epsilon)


@handles(F, "local_response_norm")
def _local_response_norm(
    x: Any,
    size: int,
    alpha: float = 1e-4,
    beta: float = 0.75,
    k: float = 1.0,
    data_format: str = "NCHW",
) -> Any:
    axis = 1 if data_format.startswith("NC") else -1
    window = {"before": size // 2, "after": (size - 1) // 2}
    numbers = {"alpha": float(alpha), "beta": float(beta), "k": float(k)}
    return composite("lrn", x.moveaxis(axis, 1), **window, **numbers).moveaxis(1, axis)


@handles(F, "cosine_similarity")
def _cosine_similarity(x1: Any, x2: Any, axis: int = 1, eps: float = 1e-8) -> Any:
    products = x1 * x2

    def squared_length(x: Any) -> Any:
        """An axis of size 1 counts as often as it is broadcast."""
        squares, own = (x * x).sum(axis), x.shape[axis]
        other = x2.shape[axis] if x is x1 else x1.shape[axis]
        repeats = 1 + (own == 1) * (other - 1)
        return squares * repeats if is_number(repeats) or repeats != 1 else squares

    return products.sum(axis) / (squared_length(x1) * squared_length(x2)).clip(eps * eps).sqrt()
