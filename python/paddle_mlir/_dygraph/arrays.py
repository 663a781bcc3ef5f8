"""The part of NumPy that steers control flow, on the result of `x.numpy()`.

Dtypes follow NumPy's rules, and unlike a tensor, an array is true if its element is not zero.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import paddle

from paddle_mlir._dygraph.dispatch import handles
from paddle_mlir._dygraph.numbers import ARITHMETIC, BITWISE, COMPARISONS, truth
from paddle_mlir._dygraph.sequences import fresh, stacked
from paddle_mlir._dygraph.trace import current, dtype_name, refuse
from paddle_mlir._dygraph.values import (
    Array,
    Run,
    Symbolic,
    as_integer,
    content_of,
    count_of,
    is_array,
    is_number,
    is_scalar,
    number,
    op,
    reshaped,
    sizes_of,
)


def _tensor(array: Any) -> Any:
    return Symbolic(content_of(array))


def _example(value: Any) -> Any:
    """A stand-in to which NumPy gives the same dtypes."""
    if is_array(value):
        return np.ones(1, value.content.dtype)
    if isinstance(value, (list, tuple, np.ndarray)):
        return np.ones(1, np.asarray(value).dtype)
    return value.__class__(1) if is_number(value) else value


def _binary(method: str, name: str, a: Any, b: Any) -> Any:
    kinds = (Array, list, tuple, np.ndarray)
    if not all(isinstance(value, kinds) or is_scalar(value) for value in (a, b)):
        return NotImplemented
    with np.errstate(all="ignore"):
        dtype = getattr(operator, f"__{method}__")(_example(a), _example(b)).dtype
    common = np.result_type(_example(a), _example(b)) if method in COMPARISONS else dtype
    working = "int32" if common.kind == "b" and method not in BITWISE else dtype_name(common.name)
    operands = [
        content_of(
            value if is_array(value) or is_scalar(value) else current().literal(value), working
        )
        for value in (a, b)
    ]
    return Array(content_of(op(name, *operands), dtype.name))


def _reduce(name: str, array: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    dtype = getattr(_example(array), name)().dtype.name.replace("uint64", "int64")
    source = _tensor(array) if name.startswith("arg") else _tensor(array).astype(dtype)
    return Array(content_of(getattr(source, name)(axis, keepdim=keepdims), dtype))


def _getitem(array: Any, key: Any) -> Array:
    return Array(content_of(_tensor(array)[key]))


def _iterate(array: Any) -> Iterator[Array]:
    return (Array(item.content) for item in _tensor(array))


@handles(paddle.Tensor, "item")
def _item(x: Any, *position: Any) -> Any:
    """One position counts through all elements, and several name one on each axis."""
    if len(position) == 1 and isinstance(position[0], tuple):
        position = position[0]
    if not position:
        return number(content_of(x))
    source = Symbolic(reshaped(x, [-1])) if len(position) == 1 else _tensor(x)
    return number(content_of(_getitem(source, tuple(map(as_integer, position)))))


@handles(paddle.Tensor, "tolist")
def _to_list(x: Any) -> Any:
    shape = content_of(x).shape
    if not shape:
        return number(content_of(x))
    if shape[0] is not None:
        return fresh([_to_list(item) for item in _tensor(x)])
    if len(shape) > 1:
        refuse("tolist() of a dynamic axis gives only a list of numbers; use `for` on the tensor")
    dtype = {"b": "bool", "f": "float64"}.get(np.dtype(content_of(x).dtype).kind, "int64")
    return fresh([Run(Symbolic(content_of(x, dtype)), holds_numbers=True)])


@handles(paddle.Tensor, "numpy")
def _numpy(x: Any) -> Array:
    return Array(content_of(x))


def _through_tensor(name: str, array: Any, *arguments: Any) -> Array:
    return Array(content_of(getattr(_tensor(array), name)(*arguments)))


_REDUCTIONS = ("sum", "mean", "prod", "max", "min", "any", "all", "argmax", "argmin")
_METHODS: dict[str, Callable[..., Any]] = {
    "__abs__": partial(_through_tensor, "abs"),
    "__bool__": lambda array: bool(truth(array)),
    "__getitem__": _getitem,
    "__index__": lambda array: int(as_integer(array)),
    "__invert__": partial(_through_tensor, "__invert__"),
    "__iter__": _iterate,
    "__len__": lambda array: len(_tensor(array)),
    "__neg__": partial(_through_tensor, "neg"),
    "astype": lambda array, dtype: Array(content_of(array, dtype_name(np.dtype(dtype).name))),
    "copy": lambda array: array,
    "item": _item,
    "ravel": partial(_through_tensor, "flatten"),
    "tolist": _to_list,
    **{name: partial(_through_tensor, name) for name in ("flatten", "reshape", "squeeze")},
    **{name: partial(_reduce, name) for name in _REDUCTIONS},
}


def _function(name: str, original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    first = arguments[0] if arguments else None
    if is_array(first):
        return _METHODS[name](*arguments, **keywords)
    # `np.prod(x.shape)`
    if name == "prod" and len(arguments) == 1 and not keywords and isinstance(first, (list, tuple)):
        return math.prod(first) if any(map(is_number, first)) else original(first)
    return original(*arguments, **keywords)


def _of_floats(name: str, *arguments: Any, **keywords: Any) -> Any:
    """`np.sqrt(x.shape[0])`"""
    if keywords or len(arguments) != 1 or not (is_number(arguments[0]) or is_array(arguments[0])):
        return getattr(np, name)(*arguments, **keywords)
    dtype = getattr(np, name)(_example(arguments[0])).dtype
    working = dtype.name if dtype.kind == "f" else "float64"
    return Array(content_of(op(name, content_of(arguments[0], working)), dtype.name))


def _as_array(original: Callable[..., Any], /, data: Any, *others: Any, **keywords: Any) -> Any:
    """`np.array(x.shape)`"""
    is_listed = isinstance(data, (list, tuple)) and any(map(is_number, data))
    if not is_listed and not is_array(data):
        return original(data, *others, **keywords)
    array: Any = Array(stacked(data)[0]) if is_listed else data
    dtype = others[0] if others else keywords.get("dtype")
    return array.astype(dtype) if dtype else array


# What to call in place of NumPy's functions, by their id.
FUNCTIONS: dict[int, Callable[..., Any]] = {
    id(np.abs): partial(_function, "__abs__", np.abs),
    **{id(function): partial(_as_array, function) for function in (np.array, np.asarray)},
    **{id(getattr(np, name)): partial(_function, name, getattr(np, name)) for name in _REDUCTIONS},
    **{
        id(getattr(np, name)): partial(_of_floats, name)
        for name in ("sqrt", "exp", "log", "ceil", "floor")
    },
}


def _install() -> None:
    def method(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments, **keywords: function(*arguments, **keywords)

    for name, function in _METHODS.items():
        setattr(Array, name, method(function))
    for name, kind in {**ARITHMETIC, **BITWISE, **COMPARISONS}.items():
        apply = partial(_binary, name, kind)
        setattr(Array, f"__{name}__", method(apply))
        if name not in COMPARISONS:
            setattr(Array, f"__r{name}__", lambda b, a, apply=apply: apply(a, b))
    properties: dict[str, Callable[[Any], Any]] = {
        "dtype": lambda array: np.dtype(array.content.dtype),
        "ndim": lambda array: len(array.content.shape),
        "shape": lambda array: tuple(sizes_of(array)),
        "size": count_of,
    }
    for name, getter in properties.items():
        setattr(Array, name, property(getter))


_install()
