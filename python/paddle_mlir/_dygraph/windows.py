"""The convolutions, pools, resizing and padding of `paddle.nn.functional`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from paddle_mlir._dygraph.checks import require
from paddle_mlir._dygraph.dispatch import F, handles_layer, register
from paddle_mlir._dygraph.layers import (
    apply,
    apply_one,
    convolve,
    window_padding,
)
from paddle_mlir._dygraph.trace import Content, current, refuse
from paddle_mlir._dygraph.values import (
    Symbolic,
    as_integer,
    call,
    content_of,
    integers,
    is_number,
    is_tensor,
    items_of,
    op,
    sizes_of,
)

FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}
_RESIZE_RANKS = {
    "nearest": (2, 3),
    "linear": (1,),
    "bilinear": (2,),
    "bicubic": (2,),
    "trilinear": (3,),
}
_PAD_MODES = ["constant", "reflect", "replicate", "circular"]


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
        data_format or FORMATS[rank][0],
        stride=stride,
        dilation=dilation,
    )


@handles_layer("conv2d_transpose")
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
    axes = range(1, x.ndim - 1) if data_format.endswith("C") else range(2, x.ndim)
    sizes = [result.shape[axis] for axis in axes]
    wanted = [*map(as_integer, items_of(output_size))]
    wanted *= len(axes) // len(wanted)
    if None not in sizes and not any(map(is_number, wanted)):
        return build(output_padding=np.subtract(wanted, np.array(sizes)))
    # The largest result that the stride allows, cut to the size.
    largest: Any = Symbolic(build(output_padding=np.subtract(stride, 1).tolist()))
    for axis, least, size in zip(axes, [sizes_of(result)[i] for i in axes], wanted, strict=True):
        fits = (least <= size) & (size <= largest.shape[axis])
        require(fits, ValueError("the output_size does not fit the input and the stride"))
    return call("slice", largest, integers([0] * len(axes)), integers(wanted), axes=list(axes))


@handles_layer("conv1d_transpose")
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
        # The layer has one result. Paddle's source leads to the op that has two.
        refuse("a pool with return_mask is not supported with these arguments")
    if arguments.get("ceil_mode") and str(arguments["padding"]).upper() == "SAME":
        kernel = arguments["kernel_size"]
        if np.any(np.greater(arguments["stride"] or kernel, kernel)):
            refuse(
                "with ceil_mode, SAME padding and a stride above the kernel size, Paddle may add "
                "a window that lies outside the input; leave out ceil_mode"
            )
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


@handles_layer("avg_pool1d")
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


@handles_layer("avg_pool2d avg_pool3d")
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


for _rank in FORMATS:
    register(F, f"conv{_rank}d", partial(_conv, _rank), False)
    register(F, f"max_pool{_rank}d", partial(_max_pool, _rank), False)
    register(
        F, f"adaptive_max_pool{_rank}d", partial(_adaptive, f"adaptive_max_pool{_rank}d"), False
    )
    register(F, f"adaptive_avg_pool{_rank}d", partial(_adaptive_average, _rank), False)


@handles_layer("interpolate upsample")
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
        scale_factor = np.broadcast_to([*map(float, items_of(scale_factor))], rank).tolist()
        if recompute_scale_factor:
            scaled = [own * factor for own, factor in zip(x.shape[2:], scale_factor, strict=True)]
            size, scale_factor = (
                [Symbolic(content_of(s, "int64")) if is_number(s) else int(s) for s in scaled],
                None,
            )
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


@handles_layer("pad")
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
    elif rank not in FORMATS:
        refuse(f"this padding needs a tensor of rank 3, 4 or 5, not {x.ndim}")
    else:
        layout = (data_format or FORMATS[rank][0]).upper()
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
