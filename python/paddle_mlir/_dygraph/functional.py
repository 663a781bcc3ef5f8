"""The functions of `paddle.nn.functional` that are no activation, window or norm."""

from __future__ import annotations

from typing import Any

import paddle

from paddle_mlir._dygraph.dispatch import F, handles, handles_layer, register
from paddle_mlir._dygraph.layers import (
    apply_one,
    refuse_training,
)
from paddle_mlir._dygraph.operators import operator
from paddle_mlir._dygraph.trace import Content, refuse
from paddle_mlir._dygraph.values import (
    Symbolic,
    as_integer,
    call,
    composite,
    content_of,
    is_number,
    overwrite,
    view,
)


@handles_layer("dropout")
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
    return overwrite(x, result) if inplace and axis is None else result


register(
    F,
    "dropout2d dropout3d alpha_dropout feature_alpha_dropout",
    lambda x, p=0.5, training=True, data_format="": _dropout(x, p, training=training),
    False,
)


@handles_layer("linear")
def _linear(x: Any, weight: Any, bias: Any = None) -> Any:
    shape = content_of(weight).shape
    if (
        len(shape) != 2
        or None in shape
        or (bias is not None and content_of(bias).shape != shape[1:])
    ):
        return x @ weight if bias is None else x @ weight + bias
    return apply_one("linear", x, weight, bias, in_features=shape[0], out_features=shape[1])


@handles_layer("embedding")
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


@handles(F, "one_hot")
def _one_hot(x: Any, num_classes: Any = -1) -> Any:
    count = as_integer(num_classes)
    depth = x.max() + 1 if not is_number(count) and count == -1 else count
    return operator("one_hot", x, depth)


@handles(F, "sequence_mask")
def _sequence_mask(x: Any, maxlen: Any = None, dtype: Any = "int64") -> Any:
    width = [] if maxlen is None else [as_integer(maxlen)]
    return composite("sequence_mask", x, *width).astype(dtype)


def _on_image(name: str, x: Any, data_format: str, **attributes: int) -> Any:
    if data_format == "NHWC":
        return composite(name, x.moveaxis(3, 1), **attributes).moveaxis(1, 3)
    return composite(name, x, **attributes)


@handles(F, "pixel_shuffle")
def _pixel_shuffle(x: Any, upscale_factor: int, data_format: str = "NCHW") -> Any:
    return _on_image("pixel_shuffle", x, data_format, factor=upscale_factor)


@handles(F, "pixel_unshuffle")
def _pixel_unshuffle(x: Any, downscale_factor: int, data_format: str = "NCHW") -> Any:
    return _on_image("pixel_unshuffle", x, data_format, factor=downscale_factor)


@handles(F, "channel_shuffle")
def _channel_shuffle(x: Any, groups: int, data_format: str = "NCHW") -> Any:
    return _on_image("channel_shuffle", x, data_format, groups=groups)


@handles(F, "grid_sample")
def _grid_sample(
    x: Any,
    grid: Any,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
) -> Any:
    return operator("grid_sample", x, grid, mode, padding_mode, align_corners)


@handles_layer("scaled_dot_product_attention")
def _attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    training: bool = True,
    backend: str | None = None,
    scale: float | None = None,
    enable_gqa: bool = True,
) -> Any:
    """The backend only chooses among kernels, and without GQA the head counts must be equal."""
    if training and dropout_p:
        refuse_training("the dropout of this attention")
    if is_causal and attn_mask is not None:
        refuse("attention with both is_causal and a mask is not supported; fold them into one mask")
    if is_causal:
        attn_mask = paddle.arange(query.shape[-3]).unsqueeze(1) >= paddle.arange(key.shape[-3])
    is_batched = query.ndim == 4
    parts = [part if is_batched else part.unsqueeze(0) for part in (query, key, value)]
    factor = float(scale or max(int(query.shape[-1]), 1) ** -0.5)
    masks = [] if attn_mask is None else [attn_mask]
    mixed: Any = Symbolic(call("scaled_dot_product_attention", *parts, *masks, scale=factor))
    return mixed if is_batched else mixed.squeeze(0)
