"""The functions of `paddle.nn.functional`."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import paddle

from paddle_mlir._dygraph.arithmetic import norm
from paddle_mlir._dygraph.dispatch import F, handles, register
from paddle_mlir._dygraph.layers import (
    apply,
    apply_one,
    convolve,
    or_filled,
    refuse_training,
    window_padding,
)
from paddle_mlir._dygraph.trace import Content, current, refuse
from paddle_mlir._dygraph.values import (
    Symbolic,
    as_integer,
    content_of,
    integers,
    is_number,
    is_scalar,
    is_tensor,
    op,
    overwrite,
    view,
)

_FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}
_RESIZE_RANKS = {
    "nearest": (2, 3),
    "linear": (1,),
    "bilinear": (2,),
    "bicubic": (2,),
    "trilinear": (3,),
}
_PAD_MODES = ["constant", "reflect", "replicate", "circular"]


def _layer(names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A layer is recorded even on constants."""
    return handles(F, names, folds=False)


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
register(
    F,
    "gelu",
    lambda x, approximate=False: apply_one("gelu", x, approximate=approximate in (True, "tanh")),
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
register(F, "tanhshrink", lambda x: x - x.tanh())
register(F, "log_sigmoid", lambda x: x.clip(-math.inf, 0) - (-x.abs()).exp().log1p())


@_layer("hardsigmoid")
def _hardsigmoid(x: Any, slope: float = 0.1666667, offset: float = 0.5) -> Content:
    if (slope, offset) == (0.1666667, 0.5):
        return apply_one("hardsigmoid", x)
    return op("hardsigmoid", x, slope=float(slope), offset=float(offset))


def _softmax(kind: str, x: Any, axis: int = -1, dtype: Any = None) -> Content:
    return apply_one(kind, x.astype(dtype) if dtype else x, axis=axis)


for _name in ("softmax", "log_softmax"):
    register(F, _name, partial(_softmax, _name), False)
    register(
        paddle, _name, lambda x, axis, dtype=None, *, _name=_name: _softmax(_name, x, axis, dtype)
    )


@_layer("prelu")
def _prelu(x: Any, weight: Any, data_format: str = "NCHW") -> Content:
    layout = "NCHW" if data_format.startswith("NC") else "NHWC"
    return apply_one("prelu", x, weight, num_parameters=math.prod(weight.shape), data_format=layout)


@handles(F, "glu")
def _glu(x: Any, axis: int = -1) -> Any:
    value, gate = x.chunk(2, axis)
    return value * F.sigmoid(gate)


@_layer("dropout")
def _dropout(
    x: Any,
    p: Any = 0.5,
    axis: Any = None,
    training: bool = True,
    inplace: bool = False,
    mode: str = "upscale_in_train",
) -> Any:
    if training and p != 0:
        refuse_training("this dropout")
    result = apply_one("dropout", x, p=float(p), mode=mode)
    if mode == "upscale_in_train" or p == 0:
        return view(result, x)
    return overwrite(x, result) if inplace else result


register(
    F,
    "dropout2d dropout3d alpha_dropout feature_alpha_dropout",
    lambda x, p=0.5, training=True, data_format="": _dropout(x, p, training=training),
    False,
)


@_layer("linear")
def _linear(x: Any, weight: Any, bias: Any = None) -> Any:
    shape = content_of(weight).shape
    if (
        len(shape) != 2
        or None in shape
        or (bias is not None and content_of(bias).shape != shape[1:])
    ):
        return x @ weight if bias is None else x @ weight + bias
    return apply_one("linear", x, weight, bias, in_features=shape[0], out_features=shape[1])


@_layer("embedding")
def _embedding(
    x: Any,
    weight: Any,
    padding_idx: Any = None,
    max_norm: Any = None,
    norm_type: float = 2.0,
    sparse: bool = False,
    scale_grad_by_freq: bool = False,
) -> Content:
    if max_norm:
        refuse(
            "an embedding with a max_norm rewrites its weights on every call; normalize them once"
        )
    rows, width = weight.shape
    return apply_one(
        "embedding", x, weight, num_embeddings=rows, embedding_dim=width, padding_idx=padding_idx
    )


def _conv(
    rank: int,
    x: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    data_format: str = "",
) -> Content:
    return convolve(
        f"conv{rank}d",
        x,
        weight,
        bias,
        padding,
        groups,
        data_format or _FORMATS[rank][0],
        stride=stride,
        dilation=dilation,
    )


@_layer("conv2d_transpose")
def _conv_transpose(
    x: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    output_size: Any = None,
    data_format: str = "NCHW",
) -> Content:
    build = partial(
        convolve,
        f"conv{x.ndim - 2}d_transpose",
        x,
        weight,
        bias,
        padding,
        groups,
        data_format,
        stride=stride,
        dilation=dilation,
    )
    result = build(output_padding=output_padding)
    if output_size is None:
        return result
    sizes = result.shape[1:-1] if data_format.endswith("C") else result.shape[2:]
    if None in sizes:
        refuse("an output_size needs static sizes; give an output_padding")
    return build(output_padding=np.subtract(output_size, np.array(sizes)))


@_layer("conv1d_transpose")
def _conv1d_transpose(
    x: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
    output_size: Any = None,
    data_format: str = "NCL",
) -> Any:
    return _conv_transpose(
        x, weight, bias, stride, padding, output_padding, dilation, groups, output_size, data_format
    )


def _pool(kind: str, x: Any, return_mask: bool, **arguments: Any) -> Content:
    if return_mask:
        refuse("a pool with return_mask is not supported")
    if "padding" in arguments:
        arguments["padding"] = window_padding(
            arguments["padding"], arguments.get("data_format") or ""
        )
    return apply_one(kind, x, **arguments)


def _max_pool(
    rank: int,
    x: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str | None = None,
) -> Content:
    layout = {"data_format": data_format} if rank > 1 else {}
    return _pool(
        f"max_pool{rank}d",
        x,
        return_mask,
        kernel_size=kernel_size,
        stride=stride,
        padding=padding,
        ceil_mode=bool(ceil_mode),
        **layout,
    )


@_layer("avg_pool1d")
def _avg_pool1d(
    x: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
) -> Content:
    return _pool(
        "avg_pool1d",
        x,
        False,
        kernel_size=kernel_size,
        stride=stride,
        padding=padding,
        ceil_mode=bool(ceil_mode),
        exclusive=bool(exclusive),
    )


@_layer("avg_pool2d avg_pool3d")
def _avg_pool(
    x: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: Any = None,
    data_format: str | None = None,
) -> Content:
    result = _pool(
        f"avg_pool{x.ndim - 2}d",
        x,
        False,
        kernel_size=kernel_size,
        stride=stride,
        padding=padding,
        ceil_mode=bool(ceil_mode),
        exclusive=bool(exclusive),
        data_format=data_format,
    )
    if divisor_override is None:
        return result
    return op(
        "scale",
        result,
        scale=float(np.prod(np.broadcast_to(kernel_size, x.ndim - 2)) / divisor_override),
    )


def _adaptive(
    kind: str, x: Any, output_size: Any, return_mask: bool = False, data_format: str | None = None
) -> Content:
    if isinstance(output_size, (list, tuple)) and any(size is None for size in output_size):
        own = x.shape[1:-1] if data_format and data_format.endswith("C") else x.shape[2:]
        output_size = [
            mine if size is None else size for size, mine in zip(output_size, own, strict=True)
        ]
    return _pool(kind, x, return_mask, output_size=output_size, data_format=data_format)


def _adaptive_average(rank: int, x: Any, output_size: Any, data_format: str | None = None) -> Any:
    layout = data_format if rank > 1 else None
    return _adaptive(f"adaptive_avg_pool{rank}d", x, output_size, False, layout)


for _rank in _FORMATS:
    register(F, f"conv{_rank}d", partial(_conv, _rank), False)
    register(F, f"max_pool{_rank}d", partial(_max_pool, _rank), False)
    register(
        F, f"adaptive_max_pool{_rank}d", partial(_adaptive, f"adaptive_max_pool{_rank}d"), False
    )
    register(F, f"adaptive_avg_pool{_rank}d", partial(_adaptive_average, _rank), False)


def _affine(x: Any, weight: Any, bias: Any, size: Any) -> tuple[Any, Any]:
    return or_filled(weight, 1, size, x), or_filled(bias, 0, size, x)


@_layer("batch_norm")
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
    layout = _FORMATS[rank][not data_format.startswith("NC")]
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


@_layer("layer_norm")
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


@_layer("group_norm")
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
        data_format=_FORMATS[2][is_last],
    )


@_layer("instance_norm")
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
    squares = (x * x).moveaxis(axis, -1)
    padded = F.pad(squares, [0, 0] * (x.ndim - 1) + [size // 2, (size - 1) // 2])
    mean: Any = sum(padded[..., i : i + x.shape[axis]] for i in range(size)) / size
    return x / (mean.moveaxis(-1, axis) * alpha + k) ** beta


@handles(F, "cosine_similarity")
def _cosine_similarity(x1: Any, x2: Any, axis: int = 1, eps: float = 1e-8) -> Any:
    return (x1 * x2).sum(axis) / ((x1 * x1).sum(axis) * (x2 * x2).sum(axis)).clip(eps * eps).sqrt()


@_layer("interpolate upsample")
def _interpolate(
    x: Any,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str | None = None,
    recompute_scale_factor: bool | None = None,
) -> Any:
    mode, rank = mode.lower(), x.ndim - 2
    if mode == "area":
        return _adaptive(f"adaptive_avg_pool{rank}d", x, size)
    if rank not in _RESIZE_RANKS.get(mode, ()):
        refuse(f"interpolation in mode {mode!r} on {rank} spatial axes is not supported")
    if (size is None) == (scale_factor is None):
        refuse("interpolation needs either a size or a scale_factor")
    if scale_factor is not None:
        scale_factor = np.broadcast_to(np.asarray(scale_factor, float), rank).tolist()
        sizes = x.shape[1:-1] if data_format and data_format.upper().endswith("C") else x.shape[2:]
        if recompute_scale_factor:
            scaled = [own * factor for own, factor in zip(x.shape[2:], scale_factor, strict=True)]
            size, scale_factor = (
                [Symbolic(content_of(s, "int64")) if is_number(s) else int(s) for s in scaled],
                None,
            )
        elif any(len(str(factor)) > 10 for factor in scale_factor):
            # Paddle fits a factor with many digits to the longest side.
            longest = max(map(int, sizes))
            scale_factor = [
                f if len(str(f)) <= 10 else int(f * longest) / longest for f in scale_factor
            ]
    is_dynamic = is_tensor(size) or (
        isinstance(size, (list, tuple)) and any(is_tensor(s) or is_number(s) for s in size)
    )
    return apply(
        "upsample",
        [],
        {"x": x, "size": integers(size) if is_dynamic else None},
        size=None if is_dynamic else size,
        scale_factor=scale_factor,
        mode=mode,
        align_corners=bool(align_corners),
        align_mode=int(align_mode),
        data_format=data_format and data_format.upper(),
    )[0]


@_layer("pad")
def _pad(
    x: Any,
    pad: Any,
    mode: str = "constant",
    value: Any = 0.0,
    data_format: str | None = None,
    pad_from_left_axis: bool = True,
) -> Content:
    rank = x.ndim - 2
    amounts = [as_integer(amount) for amount in pad]
    pairs = [amounts[i : i + 2] for i in range(0, len(amounts), 2)]
    if mode == "constant" and not is_tensor(pad) and len(pairs) != rank:
        if len(pairs) != x.ndim or not pad_from_left_axis:
            pairs = [[0, 0]] * (x.ndim - len(pairs)) + pairs[::-1]
    elif rank not in _FORMATS:
        refuse(f"this padding needs a tensor of rank 3, 4 or 5, not {x.ndim}")
    else:
        layout = (data_format or _FORMATS[rank][0]).upper()
        if not any(map(is_number, amounts)) and not is_tensor(value):
            return apply_one(
                f"pad{rank}d", x, padding=amounts, mode=mode, value=float(value), data_format=layout
            )
        pairs = (
            [[0, 0], *pairs[::-1], [0, 0]]
            if layout.endswith("C")
            else [[0, 0], [0, 0], *pairs[::-1]]
        )
    operands = [
        content_of(x),
        integers([a for pair in pairs for a in pair]),
        content_of(value, content_of(x).dtype),
    ]
    return op("assign", *current().compose("pad", operands, [_PAD_MODES.index(mode)]))


@handles(F, "one_hot")
def _one_hot(x: Any, num_classes: Any = -1) -> Content:
    count = as_integer(num_classes)
    depth = x.max() + 1 if not is_number(count) and count == -1 else count
    return content_of(
        current().compose("one_hot", [content_of(x), content_of(depth, "int64")])[0], "float32"
    )


@handles(F, "sequence_mask")
def _sequence_mask(x: Any, maxlen: Any = None, dtype: Any = "int64") -> Any:
    return (
        paddle.arange(x.max() if maxlen is None else maxlen, dtype=x.dtype) < x.unsqueeze(-1)
    ).astype(dtype)


@handles(F, "pixel_shuffle")
def _pixel_shuffle(x: Any, upscale_factor: int, data_format: str = "NCHW") -> Any:
    if data_format == "NHWC":
        return _pixel_shuffle(x.moveaxis(3, 1), upscale_factor).moveaxis(1, 3)
    parts = x.unflatten(1, [x.shape[1] // upscale_factor**2, upscale_factor, upscale_factor])
    return parts.transpose([0, 1, 4, 2, 5, 3]).flatten(4, 5).flatten(2, 3).clone()


@handles(F, "channel_shuffle")
def _channel_shuffle(x: Any, groups: int, data_format: str = "NCHW") -> Any:
    axis = 1 if data_format == "NCHW" else 3
    return (
        x.unflatten(axis, [groups, x.shape[axis] // groups])
        .transpose(axis, axis + 1)
        .flatten(axis, axis + 1)
        .clone()
    )


@handles(F, "grid_sample")
def _grid_sample(
    x: Any,
    grid: Any,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
) -> Content:
    options = [
        ["nearest", "bilinear"].index(mode),
        ["zeros", "border", "reflection"].index(padding_mode),
        align_corners,
    ]
    return current().compose("grid_sample", [content_of(x), content_of(grid)], options)[0]


@_layer("scaled_dot_product_attention")
def _attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    *,
    scale: float | None = None,
) -> Any:
    if training and dropout_p:
        refuse_training("the dropout of this attention")
    if is_causal and attn_mask is not None:
        refuse("attention with both is_causal and a mask is not supported; fold them into one mask")
    if is_causal:
        attn_mask = paddle.arange(query.shape[-3]).unsqueeze(1) >= paddle.arange(key.shape[-3])
    heads = [part.transpose(-3, -2) for part in (query, key, value)]
    factor = float(int(query.shape[-1]) ** -0.5 if scale is None else scale)
    mixed: Any = Symbolic(
        op(
            "attention",
            *heads,
            *([] if attn_mask is None else [attn_mask]),
            scale=factor,
            masked_score=-math.inf,
            nan_to_zero=True,
        )
    )
    return mixed.transpose(-3, -2)
