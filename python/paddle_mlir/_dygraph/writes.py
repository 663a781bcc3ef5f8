"""Calls that write their result to a tensor: those with an `out`, and those such as `add_`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import paddle

from paddle_mlir._dygraph.binding import Keywords, map_leaves, signature_of
from paddle_mlir._dygraph.trace import eagerly
from paddle_mlir._dygraph.values import (
    content_of,
    is_number,
    is_tensor,
    may_have_same_shape,
    overwrite,
    rearrange,
)

_REARRANGING = ("flatten_", "reshape_", "squeeze_", "unsqueeze_")


def write_out(target: Any, result: Any) -> Any:
    """The target takes the dtype and the shape of the result."""
    if is_tensor(result):
        return overwrite(target, content_of(result), may_change_type=True)
    parts = [write_out(*pair) for pair in zip(target, result, strict=True)]
    return getattr(type(result), "_make", type(result))(parts)


def _try_on_ones(function: Callable[..., Any], values: Keywords, **more: Any) -> Any:
    """What Paddle gives for tensors of one element, or None if those may not suit the function."""
    signature = signature_of(function)
    parameters = signature.parameters.values() if signature else ()
    required = {p.name for p in parameters if p.default is p.empty}
    if not required or not required <= {"x", "y", "condition", "weight"}:
        return None

    def stand_in(value: Any) -> Any:
        if is_tensor(value):
            return paddle.ones([1] * value.ndim, value.dtype)
        return value.__class__(1) if is_number(value) else value

    with eagerly(), suppress(Exception):
        return function(**map_leaves(stand_in, values), **more)
    return None


def ignores_out(function: Callable[..., Any], values: Keywords) -> bool:
    """Paddle leaves `out` alone in bitwise functions and after an implicit cast."""
    with eagerly():
        out = paddle.zeros([0, 0])
    return _try_on_ones(function, values, out=out) is not None and out.shape == [0, 0]


def _converted(value: Any, dtype: Any) -> Any:
    if is_tensor(value):
        return value.astype(dtype)
    return int(value) if type(value) is float and "int" in str(dtype) else value


def write_in_place(
    name: str, original: Callable[..., Any], plain: Callable[..., Any], values: Keywords
) -> Any:
    """Records the in-place function `original` through its `plain` twin."""
    # Paddle's in-place functions take these and do nothing with them.
    values = {key: value for key, value in values.items() if key not in ("name", "out", "act")}
    # The first argument is written, except that `where_` has its condition first.
    target = values["x"] if name == "where_" else next(iter(values.values()))
    result = plain(**values)
    if name in _REARRANGING:
        return rearrange(target, content_of(result))
    # These write to a converted or broadcast copy.
    if name == "softmax_" and values["dtype"] is not None:
        return result
    if name == "where_" and not may_have_same_shape(content_of(result), content_of(target)):
        return result
    # The type may differ from the plain function's. An operand of rank 0 promotes, for one.
    example = _try_on_ones(original, values)
    if example is not None and example.dtype != result.dtype:
        converted = {key: _converted(value, example.dtype) for key, value in values.items()}
        result = plain(**converted).astype(example.dtype)
    if example is not None and example.ndim and not result.ndim:
        result = result.reshape([1])
    return write_out(target, result)
