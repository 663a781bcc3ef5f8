"""Functions that make tensors, move their elements or look at them."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Any

import numpy as np
import paddle

from paddle_mlir._dygraph.arithmetic import axes_of
from paddle_mlir._dygraph.dispatch import PROPERTIES, handles, register
from paddle_mlir._dygraph.operators import operator
from paddle_mlir._dygraph.sequences import fresh, joined, stacked
from paddle_mlir._dygraph.trace import Content, current, dtype_name, eagerly, refuse, type_code
from paddle_mlir._dygraph.values import (
    Number,
    Run,
    Symbolic,
    as_integer,
    as_shape,
    call,
    composite,
    content_of,
    count_of,
    has_run,
    integers,
    is_number,
    is_scalar,
    is_tensor,
    items_of,
    op,
    overwrite,
    reshaped,
    scalar_dtype,
    view,
)

Tensor = paddle.Tensor


def _default_dtype(value: Any) -> str:
    dtype = scalar_dtype(value)
    return str(paddle.get_default_dtype()) if dtype == "float64" else dtype


def _holds_symbols(data: Any) -> bool:
    if isinstance(data, (list, tuple)):
        return any(map(_holds_symbols, data))
    return is_tensor(data) or is_number(data) or type(data) is Run


def _gathered(data: Any) -> Any:
    """Nested lists of tensors and numbers as one tensor."""
    if is_tensor(data):
        return data
    if is_scalar(data):
        return Symbolic(content_of(data, _default_dtype(data)))
    items = [item if is_scalar(item) or type(item) is Run else _gathered(item) for item in data]
    stack, item = stacked(items)
    is_python_float = item.kind is not Symbolic and item.dtype == "float64"
    return Symbolic(content_of(stack, _default_dtype(0.0) if is_python_float else None))


@handles(paddle, "to_tensor", folds=False)
def _to_tensor(
    data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True
) -> Content:
    options = {"dtype": type_code(dtype_name(dtype))} if dtype else {}
    options |= {"place": str(place)} if place else {}  # type: ignore[dict-item]
    if is_tensor(data) and content_of(data).constant is not None:
        data = content_of(data).constant
    elif _holds_symbols(data):
        return current().dygraph(
            "to_tensor", [current().read(content_of(_gathered(data)))], 1, **options
        )[0]
    with eagerly():
        tensor = paddle.to_tensor(data, dtype)
    return Content(
        dtype_name(tensor.dtype), tuple(tensor.shape), constant=tensor, to_tensor=options
    )


@handles(paddle, "assign", folds=False)
def _assign(x: Any, output: Any = None) -> Any:
    copy = _to_tensor([x] if is_scalar(x) else x)
    return copy if output is None else overwrite(output, copy)


@handles(paddle, "increment", folds=False)
def _increment(x: Any, value: float = 1.0) -> Any:
    return overwrite(x, content_of(x + (value if "float" in content_of(x).dtype else int(value))))


register(paddle, "clone", lambda x: call("clone", x))
register(Tensor, "detach cpu contiguous", lambda x: view(content_of(x), x))
register(
    Tensor, "fill_", lambda x, value: overwrite(x, content_of(paddle.full_like(x, value))), False
)
register(Tensor, "zero_", lambda x: overwrite(x, content_of(paddle.zeros_like(x))), False)
register(Tensor, "copy_", lambda x, y, blocking=True: overwrite(x, _to_tensor(y, x.dtype)), False)
register(Tensor, "dim ndimension", lambda x: x.ndim)
register(paddle, "is_floating_point", lambda x: "float" in content_of(x).dtype)
register(paddle, "is_tensor", is_tensor, False)
register(paddle, "shape", lambda x: op("shape", x))
register(paddle, "numel", lambda x: content_of(count_of(x), "int64"))


@handles(Tensor, "set_value", folds=False)
def _set_value(x: Any, value: Any) -> None:
    overwrite(x, _to_tensor(value, x.dtype))


@handles(paddle, "cast")
def _cast(x: Any, dtype: Any) -> Content:
    return call("cast", x, dtype=type_code(dtype_name(dtype)))


@handles(Tensor, "astype")
def _astype(x: Any, dtype: Any) -> Any:
    return x if content_of(x).dtype == dtype_name(dtype) else _cast(x, dtype)


for _method, _dtype in {
    "float": "float32",
    "double": "float64",
    "int": "int32",
    "long": "int64",
    "bool": "bool",
}.items():
    register(Tensor, _method, partial(_astype, dtype=_dtype))
register(Tensor, "type_as", lambda x, y: _astype(x, y.dtype))


@handles(paddle, "full")
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Content:
    if dtype is None:
        with eagerly():
            example = (
                fill_value.__class__(1)
                if is_number(fill_value)
                else 1.0
                if is_tensor(fill_value)
                else fill_value
            )
            dtype = paddle.full([], example).dtype
    value = reshaped(content_of(fill_value, dtype_name(dtype)), [])
    return call("full", integers(shape), value)


def _filled(value: float, shape: Any, dtype: Any = None) -> Content:
    return _full(shape, value, dtype or paddle.get_default_dtype())


@handles(paddle, "full_like")
def _full_like(x: Any, fill_value: Any, dtype: Any = None) -> Content:
    return _full(x.shape, fill_value, dtype or x.dtype)


for _names, _value in (("zeros empty", 0.0), ("ones", 1.0)):
    register(paddle, _names, partial(_filled, _value))
    register(
        paddle,
        " ".join(f"{name}_like" for name in _names.split()),
        lambda x, dtype=None, *, _value=_value: _full_like(x, _value, dtype),
    )


@handles(paddle, "arange")
def _arange(start: Any = 0, end: Any = None, step: Any = 1, dtype: Any = None) -> Content:
    bounds = (0, start, step) if end is None else (start, end, step)
    is_real = any(
        "float" in (content_of(b).dtype if is_tensor(b) else scalar_dtype(b)) for b in bounds
    )
    dtype = dtype_name(dtype or (paddle.get_default_dtype() if is_real else "int64"))
    operands = [reshaped(content_of(bound, dtype if is_real else "int64"), []) for bound in bounds]
    return content_of(current().compose("arange", operands)[0], dtype)


@handles(paddle, "eye")
def _eye(num_rows: Any, num_columns: Any = None, dtype: Any = None) -> Any:
    columns = paddle.arange(num_rows if num_columns is None else num_columns)
    return (paddle.arange(num_rows).unsqueeze(1) == columns).astype(
        dtype or paddle.get_default_dtype()
    )


@handles(paddle, "meshgrid")
def _meshgrid(*vectors: Any, indexing: str | None = None) -> list[Any]:
    if len(vectors) == 1 and isinstance(vectors[0], (list, tuple)):
        vectors = tuple(vectors[0])
    if indexing == "xy" and len(vectors) > 1:
        first, second, *others = _meshgrid(vectors[1], vectors[0], *vectors[2:])
        return [second, first, *others]
    sizes = [count_of(vector) for vector in vectors]
    return [
        call("expand", reshaped(vector, [-1] + [1] * (len(sizes) - 1 - i)), integers(sizes))
        for i, vector in enumerate(vectors)
    ]


@handles(paddle, "reshape")
def _reshape(x: Any, shape: Any) -> Any:
    return view(call("reshape", x, integers(shape)), x)


@handles(paddle, "view")
def _view(x: Any, shape_or_dtype: Any) -> Any:
    if isinstance(shape_or_dtype, (list, tuple)):
        return _reshape(x, shape_or_dtype)
    if dtype_name(shape_or_dtype) != content_of(x).dtype:
        refuse("a view with another dtype is not supported; use astype")
    return x


@handles(paddle, "flatten")
def _flatten(x: Any, start_axis: int = 0, stop_axis: int = -1) -> Any:
    return view(call("flatten", x, start_axis=int(start_axis), stop_axis=int(stop_axis)), x)


@handles(paddle, "unflatten")
def _unflatten(x: Any, axis: int, shape: Any) -> Any:
    axis %= x.ndim
    return _reshape(x, [*x.shape[:axis], *shape, *x.shape[axis + 1 :]])


@handles(paddle, "transpose permute")
def _transpose(x: Any, perm: Any) -> Any:
    return view(call("transpose", x, perm=axes_of(perm)), x)


class Size(int):
    """`x.size` is the number of elements, and is also called as in PyTorch: `x.size(0)`."""

    sizes: list[Any]

    def __call__(self, dim: int | None = None) -> Any:
        return as_shape(list(self.sizes)) if dim is None else self.sizes[dim]


class RunTimeSize(Number):
    sizes: list[Any]
    __call__ = Size.__call__


def _size(x: Any) -> Any:
    count = count_of(x)
    size = RunTimeSize(count.content) if is_number(count) else Size(count)
    size.sizes = x.shape
    return size


register(paddle, "t", lambda x: _transpose(x, [*reversed(range(x.ndim))]))
PROPERTIES.update(
    T=lambda x: x.transpose([*reversed(range(x.ndim))]),
    mT=lambda x: x.transpose(-1, -2),
    size=_size,
    data=lambda x: x.detach(),
)


@handles(paddle, "moveaxis")
def _moveaxis(x: Any, source: Any, destination: Any) -> Any:
    order = np.moveaxis(np.empty(range(x.ndim)), source, destination).shape
    return _transpose(x, list(order))


@handles(paddle, "squeeze")
def _squeeze(x: Any, axis: Any = None) -> Any:
    shape = content_of(x).shape
    axes = sorted({i % len(shape) for i in axes_of(axis)} or range(len(shape))) if shape else []
    if not axes_of(axis) and None in shape:
        refuse("squeeze() would drop a dynamic axis only when its size is 1; name the axes to drop")
    axes = [i for i in axes if shape[i] in (1, None)]
    if 0 in shape and any(shape[i] is None for i in axes):
        refuse("squeeze cannot check a dynamic axis of an empty tensor; give the axis a size")
    return view(call("squeeze", x, axis=axes) if axes else content_of(x), x)


@handles(paddle, "unsqueeze")
def _unsqueeze(x: Any, axis: Any) -> Any:
    content = content_of(x)
    for position in axes_of(axis):
        content = call("unsqueeze", content, axis=[position])
    return view(content, x)


@handles(paddle, "expand broadcast_to")
def _expand(x: Any, shape: Any) -> Any:
    return view(call("expand", x, integers(shape)), x)


register(paddle, "view_as", lambda x, other: _reshape(x, other.shape))
register(paddle, "expand_as", lambda x, y: _expand(x, y.shape))


@handles(paddle, "tile repeat")
def _tile(x: Any, repeat_times: Any) -> Any:
    return operator("tile", x, repeat_times)


@handles(paddle, "repeat_interleave")
def _repeat_interleave(x: Any, repeats: Any, axis: Any = None, output_size: Any = None) -> Any:
    """`output_size` only tells Paddle what it would compute."""
    if is_tensor(repeats):
        refuse("repeat_interleave is supported with one count for all elements")
    x, axis = (x.flatten(), 0) if axis is None else (x, axis % x.ndim)
    sizes = [repeats if i == axis + 1 else -1 for i in range(x.ndim + 1)]
    return x.unsqueeze(axis + 1).expand(sizes).flatten(axis, axis + 1).clone()


def _moved(content: Content, source: int, destination: int) -> Content:
    return content_of(_moveaxis(Symbolic(content), source, destination))


@handles(paddle, "concat cat concatenate")
def _concat(x: Any, axis: Any = 0) -> Content:
    plain = [item for item in x if type(item) is not Run]

    def as_one(run: Run) -> Any:
        position = int(axis) % (run.tensor.ndim - 1)
        part: Any
        if run.ragged and content_of(run.tensor).shape[position + 1] is None:
            part = Symbolic(joined(run, position))
        else:
            part = _moveaxis(run.tensor, 0, position).flatten(position, position + 1)
        if not plain:
            return part
        # A run that stayed empty does not know its items' sizes.
        is_empty = run.length == 0
        sizes = [
            own + is_empty * (other - own) if is_number(own) and i != position else own
            for i, (own, other) in enumerate(zip(part.shape, plain[0].shape, strict=True))
        ]
        return op("reshape", part, integers(sizes), allow_zero=True)

    return call(
        "concat", *(as_one(item) if type(item) is Run else item for item in x), axis=int(axis)
    )


@handles(paddle, "stack")
def _stack(x: Any, axis: int = 0) -> Content:
    if has_run(x):
        return _moved(stacked(x)[0], 0, axis)
    return call("concat", *(call("unsqueeze", item, axis=[axis]) for item in x), axis=axis)


def sliced(x: Any, axes: Any, starts: Any, ends: Any, strides: Any = ()) -> Symbolic:
    steps = axes_of(strides)
    if any(step < 0 for step in steps):
        # The op clamps a start that lies before the axis to 0, where Paddle and Python give
        # nothing. An end of 0 then leaves the range empty.
        ends = [as_integer(end) for end in items_of(ends)]
        for i, (axis, start) in enumerate(zip(axes_of(axes), items_of(starts), strict=True)):
            start = as_integer(start)
            # Only an empty axis, which gives nothing anyway, has -1 before it.
            if steps[i] < 0 and (is_number(start) or start < -1):
                ends[i] = ends[i] * (start >= -x.shape[axis])
    bounds = integers(starts), integers(ends)
    if any(step != 1 for step in steps):
        return view(call("strided_slice", x, *bounds, axes=axes_of(axes), strides=steps), x)
    return view(call("slice", x, *bounds, axes=axes_of(axes)), x)


register(paddle, "slice strided_slice", sliced)
register(
    paddle,
    "narrow",
    lambda x, axis, start, length: sliced(x, [axis], [start], [start % x.shape[axis] + length]),
)


@handles(paddle, "split")
def _split(x: Any, num_or_sections: Any, axis: Any = 0) -> list[Any]:
    total = x.shape[int(axis)]
    if isinstance(num_or_sections, (list, tuple)):
        sizes = [as_integer(size) for size in num_or_sections]
        rest = total - sum(sizes) - 1
        sizes = [rest if not is_number(size) and size == -1 else size for size in sizes]
    else:
        sizes = [total // int(num_or_sections)] * int(num_or_sections)
    ends = list(itertools.accumulate(sizes))
    # Checks that the parts add up.
    whole = x.shape
    whole[int(axis)] = ends[-1]
    if is_number(total) or ends[-1] != total:
        x = view(op("reshape", x, integers(whole), allow_zero=True), x)
    return [sliced(x, [axis], [start], [end]) for start, end in zip([0, *ends], ends, strict=False)]


register(paddle, "chunk", lambda x, chunks, axis=0: _split(x, chunks, axis))


@handles(paddle, "unbind unstack")
def _unbind(x: Any, axis: int = 0, num: Any = None) -> list[Any]:
    count = content_of(x).shape[axis] or num
    if count is None:
        items: list[Any] = fresh([Run(_moveaxis(x, axis, 0), holds_numbers=False)])
        return items
    return [part.squeeze(axis) for part in _split(x, count, axis)]


@handles(paddle, "flip")
def _flip(x: Any, axis: Any) -> Any:
    return operator("flip", x, axes_of(axis))


@handles(paddle, "roll")
def _roll(x: Any, shifts: Any, axis: Any = None) -> Any:
    if axis is None:
        return _roll(x.flatten(), shifts, 0).reshape(x.shape)
    for position, shift in zip(axes_of(axis), items_of(shifts), strict=True):
        x = composite("roll", x, as_integer(shift), axis=position)
    return x


def _triangle(upper: bool, x: Any, diagonal: Any = 0) -> Content:
    return current().compose("triangle", [content_of(x), content_of(diagonal)], [upper])[0]


register(paddle, "tril", partial(_triangle, False))
register(paddle, "triu", partial(_triangle, True))
