"""`x[...]`, `x[...] = v`, and the functions that gather and scatter."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import paddle

from paddle_mlir._dygraph.arithmetic import masked_fill
from paddle_mlir._dygraph.dispatch import handles, register
from paddle_mlir._dygraph.operators import operator
from paddle_mlir._dygraph.shapes import sliced
from paddle_mlir._dygraph.trace import Content, refuse
from paddle_mlir._dygraph.values import (
    Symbolic,
    as_integer,
    call,
    content_of,
    count_of,
    integers,
    is_number,
    is_scalar,
    is_symbolic,
    is_tensor,
    op,
    overwrite,
    reshaped,
    view,
)

END = 2**63 - 1


@dataclass
class Index:
    """Each by the axis of the tensor, but `added`, whose positions count in the basic result."""

    ranges: dict[int, tuple[Any, Any, int]] = field(default_factory=dict)
    picks: dict[int, Any] = field(default_factory=dict)
    added: list[int] = field(default_factory=list)
    added_at: list[int] = field(default_factory=list)
    # Tensors of indices, by the axis of the basic result.
    arrays: dict[int, Any] = field(default_factory=dict)


def _is_mask(item: Any) -> bool:
    return is_tensor(item) and content_of(item).dtype == "bool"


def _parse(x: Any, key: Any) -> Index:
    items = [
        paddle.to_tensor(list(item) if isinstance(item, range) else item)
        if isinstance(item, (list, tuple, range, np.ndarray))
        else item
        for item in (key if isinstance(key, tuple) else (key,))
    ]
    if any(
        isinstance(item, (bool, np.bool_)) or (_is_mask(item) and not item.ndim) for item in items
    ):
        refuse("a single bool as an index is not supported; use `if`")
    used = sum(
        item.ndim if _is_mask(item) else item is not None and item is not ... for item in items
    )
    if used > x.ndim:
        refuse(f"{used} indices are given for a tensor of rank {x.ndim}")
    index, axis, position = Index(), 0, 0
    for item in items:
        taken = kept = 1
        if item is ...:
            taken = kept = x.ndim - used
        elif item is None:
            index.added.append(position)
            index.added_at.append(axis)
            taken = 0
        elif isinstance(item, slice):
            step = 1 if item.step is None else int(item.step)
            if item.start is not None or item.stop is not None or step != 1:
                start = (0 if step > 0 else -1) if item.start is None else item.start
                index.ranges[axis] = (
                    start,
                    (END if step > 0 else -END) if item.stop is None else item.stop,
                    step,
                )
        elif _is_mask(item):
            taken = kept = item.ndim
            # Checks the mask's sizes.
            mask = op("reshape", item, integers(x.shape[axis : axis + taken]), allow_zero=True)
            index.arrays.update(enumerate(_nonzero(Symbolic(mask), as_tuple=True), position))
        elif is_tensor(item) and item.ndim:
            index.arrays[position] = item
        else:
            index.picks[axis], kept = as_integer(item), 0
        axis, position = axis + taken, position + kept
    places = [axis + count for count, axis in enumerate(index.added_at)]
    if index.added != [place - sum(axis < place for axis in index.picks) for place in places]:
        refuse("Paddle misplaces the second None before an integer index; use unsqueeze")
    return index


def _basic(x: Any, index: Index) -> Content:
    content = content_of(x)
    if index.ranges:
        content = sliced(x, list(index.ranges), *zip(*index.ranges.values(), strict=True)).content
    for axis, pick in reversed(index.picks.items()):
        size = content.shape[axis]
        if not is_number(pick) and size is not None and not -size <= pick < size:
            refuse(f"the index {pick} is out of range for an axis of size {size}")
        if is_number(pick) or len(content.shape) == 1:
            content = call("gather", content, pick, axis=axis)
        else:
            content = call(
                "squeeze", sliced(Symbolic(content), [axis], [pick], [pick + 1 or END]), axis=[axis]
            )
    return call("unsqueeze", content, axis=index.added) if index.added else content


def _advanced(x: Any, arrays: dict[int, Any]) -> Any:
    axes = list(arrays)
    if len(axes) == 1:
        return Symbolic(call("gather", x, arrays[axes[0]], axis=axes[0]))
    zeros = sum(array.astype("int64") for array in arrays.values()) * 0
    positions = paddle.stack([array.astype("int64") + zeros for array in arrays.values()], -1)
    front = list(range(len(axes)))
    picked = Symbolic(call("gather_nd", x.moveaxis(axes, front), positions))
    # As in NumPy, the new axes replace neighbours in place, and otherwise come first.
    new = list(range(positions.ndim - 1))
    are_neighbours = axes[-1] - axes[0] == len(axes) - 1
    return picked.moveaxis(new, [axes[0] + i for i in new]) if are_neighbours else picked  # type: ignore[attr-defined]


@handles(paddle.Tensor, "__getitem__")
def _getitem(x: Any, key: Any) -> Any:
    index = _parse(x, key)
    if index.arrays and index.added and index.added[0] < max(index.arrays):
        # Only a lone mask finds its axis, and only right after the new ones.
        first = min(index.arrays)
        is_lone_mask = len(index.arrays) == 1 and any(map(_is_mask, key))
        if not is_lone_mask or not {*range(index.added[0], first)} <= {*index.added}:
            refuse("Paddle misplaces a list or tensor index that comes after None; use unsqueeze")
    part = view(_basic(x, index), x)
    if index.arrays:
        return _advanced(part, index.arrays)
    if is_symbolic(x) and not index.added and all(r[2] > 0 for r in index.ranges.values()):
        part.write_through = _writer(x, index)
    return part


def _writer(x: Any, index: Index) -> Callable[[Content], bool]:
    """For `x[i][j] = v`."""
    # The contents of `x` that the view fits. One that is reshaped in place has another.
    fitting = [x.content]

    def write(value: Content) -> bool:
        if x.state["stale"] or x.content not in fitting:
            return False
        overwrite(x, _with_slice(x, index, value))
        fitting.append(x.content)
        return True

    return write


def _fitted(value: Content, rank: int) -> Content:
    """Without the leading axes of size 1 that the target lacks."""
    extra = len(value.shape) - rank
    return op("squeeze", value, axis=list(range(extra))) if extra > 0 else value


def _with_slice(x: Any, index: Index, value: Content) -> Content:
    rank = x.ndim - len(index.picks) + len(index.added)
    value = _fitted(value, rank)
    if value.shape and (index.picks or index.added):
        value = (
            op("unsqueeze", value, axis=list(range(rank - len(value.shape))))
            if len(value.shape) < rank
            else value
        )
        value = op("squeeze", value, axis=index.added) if index.added else value
        value = op("unsqueeze", value, axis=list(index.picks)) if index.picks else value
    ranges = dict(index.ranges)
    for axis, pick in index.picks.items():
        # Counts from the front, and checks the range.
        size = x.shape[axis]
        start = (
            range(size)[pick]
            if not is_number(size) and not is_number(pick)
            else as_integer(Symbolic(call("gather", paddle.arange(size), pick)))
        )
        ranges[axis] = start, start + 1, 1
    if not ranges:
        return op("expand", value, integers(x.shape))
    starts, ends, steps = zip(*ranges.values(), strict=True)
    return op(
        "set_value",
        x,
        value,
        integers(starts),
        integers(ends),
        axes=list(ranges),
        steps=list(steps),
    )


@handles(paddle.Tensor, "__setitem__", folds=False)
def _setitem(x: Any, key: Any, value: Any) -> None:
    dtype = content_of(x).dtype
    content = content_of(
        value if is_scalar(value) or is_tensor(value) else paddle.to_tensor(value), dtype
    )
    if _is_mask(key) and not content.shape:
        mask = op(
            "reshape",
            key,
            integers([*x.shape[: key.ndim], *[1] * (x.ndim - key.ndim)]),
            allow_zero=True,
        )
        overwrite(x, masked_fill(x, mask, content))
        return
    index = _parse(x, key)
    if not index.arrays:
        overwrite(x, _with_slice(x, index, content))
        return
    places = _advanced(
        Symbolic(_basic(paddle.arange(count_of(x)).reshape(x.shape), index)), index.arrays
    )
    updates = op("expand", _fitted(content, places.ndim), integers(places.shape))
    flat = op("scatter_nd", reshaped(x, [-1]), places.unsqueeze(-1), updates)
    overwrite(x, op("reshape", flat, integers(x.shape), allow_zero=True))


@handles(paddle, "nonzero")
def _nonzero(x: Any, as_tuple: bool = False) -> Any:
    rows: Any = operator("nonzero", x)
    return tuple(rows[:, axis] for axis in range(x.ndim)) if as_tuple else rows


@handles(paddle, "masked_select")
def _masked_select(x: Any, mask: Any) -> Any:
    spread: Any = Symbolic(op("where", mask, x, x))
    return _getitem(spread.flatten(), mask.expand(spread.shape).flatten())


@handles(paddle, "gather")
def _gather(x: Any, index: Any, axis: Any = None) -> Content:
    return call(
        "gather", x, reshaped(index, [-1]) if index.ndim == 2 else index, axis=int(axis or 0)
    )


def _spread_index(x: Any, indices: Any, axis: int) -> Any:
    return indices.expand([-1 if i == axis % x.ndim else size for i, size in enumerate(x.shape)])


@handles(paddle, "take_along_axis")
def _take_along_axis(arr: Any, indices: Any, axis: int, broadcast: bool = True) -> Content:
    if broadcast:
        pairs = enumerate(zip(content_of(arr).shape, content_of(indices).shape, strict=True))
        may_grow = [i for i, (own, given) in pairs if own in (1, None) and given != 1]
        indices = _spread_index(arr, indices, axis)
        if set(may_grow) - {axis % arr.ndim}:
            arr = _spread_index(indices, arr, axis)
    return call("take_along_axis", arr, indices, axis=int(axis))


@handles(paddle, "put_along_axis")
def _put_along_axis(
    arr: Any,
    indices: Any,
    values: Any,
    axis: int,
    reduce: str = "assign",
    include_self: bool = True,
    broadcast: bool = True,
) -> Any:
    if broadcast:
        # Paddle does not broadcast indices that are larger than the tensor on any axis.
        pairs = list(zip(arr.shape, indices.shape, strict=True))
        fits = math.prod(own >= given for own, given in pairs)
        sizes = [given + fits * (own - given) for own, given in pairs]
        sizes[axis] = -1
        indices = indices.expand(sizes)
    elif is_tensor(values):
        # The values may be larger than the indices, and the rest is not used.
        values = sliced(values, range(values.ndim), [0] * values.ndim, indices.shape)
    updates = op("expand", content_of(values, content_of(arr).dtype), integers(indices.shape))
    return operator("put_along_axis", arr, indices, updates, axis, reduce, include_self)


@handles(paddle, "unique")
def _unique(
    x: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Any = None,
    dtype: Any = "int64",
    sorted: bool = True,
) -> Any:
    """Paddle always sorts. Its source gives an empty tensor another rank, so it is not traced."""
    wanted = return_index, return_inverse, return_counts
    values, *others = operator("unique", x, *wanted, [] if axis is None else [axis], dtype)
    return (values, *itertools.compress(others, wanted)) if any(wanted) else values


@handles(paddle, "scatter")
def _scatter(x: Any, index: Any, updates: Any, overwrite: bool = True) -> Content:
    return call("scatter", x, index, updates, overwrite=bool(overwrite))


register(paddle, "gather_nd", lambda x, index: call("gather_nd", x, index))
register(paddle, "index_sample", lambda x, index: call("take_along_axis", x, index, axis=1))
register(
    paddle,
    "scatter_nd_add",
    lambda x, index, updates: call("scatter_nd_add", x, index, updates),
)
register(paddle, "index_select", lambda x, index, axis=0: call("gather", x, index, axis=int(axis)))
