"""Matches the arguments of a call with the parameters of the Paddle function that is called.

Paddle takes most calls in several spellings. Each is brought into the form of the function's
documented signature in three steps, as here for `x.sum(1, True, dtype="int64")`:

1. An overload with another order of arguments becomes keywords: `(x, 1, keepdim=True, dtype=...)`.
2. PyTorch's names, such as `dim`, become Paddle's.
3. Python binds the result to Paddle's signature, which also supplies the defaults.

A handler then gets the required arguments by position and the optional ones by Paddle's names.
An optional argument that it has no parameter for must be at its default, or the call is refused.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Container
from inspect import Parameter
from typing import Any

import paddle

from paddle_mlir._dygraph.trace import refuse
from paddle_mlir._dygraph.values import Symbolic, is_array, is_number, is_scalar, is_tensor, number

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Call = tuple[Arguments, Keywords]

# PyTorch's names, and the parameters that each may stand for. No function has two of them.
_ALIASES = {
    "A": ("x",),
    "dim": ("axis",),
    "dims": ("axis", "repeat_times"),
    "dtype": ("shape_or_dtype",),
    "end_dim": ("stop_axis",),
    "eps": ("epsilon",),
    "exponent": ("y",),
    "input": ("x", "arr"),
    "keepdims": ("keepdim",),
    "lambd": ("threshold",),
    "m": ("num_columns",),
    "mat2": ("y",),
    "n": ("num_rows",),
    "obj": ("x",),
    "ord": ("p",),
    "other": ("y",),
    "return_indices": ("return_mask",),
    "size": ("shape", "shape_or_dtype"),
    "sizes": ("shape",),
    "start_dim": ("start_axis",),
    "tensor": ("y",),
    "tensors": ("x",),
    "vec2": ("y",),
}
# These change no value of a result.
_WITHOUT_EFFECT = ("name", "device", "requires_grad", "pin_memory")


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if type(value) is slice:
        return slice(*map_leaves(function, (value.start, value.stop, value.step)))
    if type(value) is dict:
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)) and type(value) is not paddle.Size:
        items = [map_leaves(function, item) for item in value]
        return getattr(type(value), "_make", list if isinstance(value, list) else tuple)(items)
    return function(value)


def leaves_of(value: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, value)
    return found


def without_arrays(value: Any, keeps_dtype: bool) -> Any:
    """To Paddle's functions, the result of `numpy()` is a tensor, or at rank 0 a number."""

    def convert(leaf: Any) -> Any:
        if not is_array(leaf):
            return leaf
        return Symbolic(leaf.content) if leaf.ndim or keeps_dtype else number(leaf.content)

    return map_leaves(convert, value) if any(map(is_array, leaves_of(value))) else value


def _is_integer(value: Any) -> bool:
    return isinstance(value, int)


def _named(start: int, names: str, arguments: Arguments, keywords: Keywords) -> Call:
    """The call with its arguments from `start` on passed by these names."""
    if len(arguments) > start + len(names.split()):
        raise TypeError("too many positional arguments")
    return arguments[:start], dict(zip(names.split(), arguments[start:], strict=False), **keywords)


def _list_by_items(start: int, arguments: Arguments, keywords: Keywords) -> Call:
    """`x.reshape(2, 3)`"""
    items = arguments[start:]
    if items and all(is_scalar(item) or (is_tensor(item) and not item.ndim) for item in items):
        return (*arguments[:start], list(items)), keywords
    return arguments, keywords


def _transpose(arguments: Arguments, keywords: Keywords) -> Call:
    """`x.transpose(dim0, dim1)`"""
    if len(arguments) > 1 and _is_integer(arguments[1]):
        arguments, keywords = _named(1, "dim0 dim1", arguments, keywords)
    first = keywords.pop("dim0", keywords.pop("axis0", None))
    second = keywords.pop("dim1", keywords.pop("axis1", None))
    if first is not None and second is not None:
        x: Any = arguments[0] if arguments else keywords.get("x", keywords.get("input"))
        order = keywords["perm"] = list(range(x.ndim))
        order[first], order[second] = order[second], order[first]
    return arguments, keywords


def _sum(arguments: Arguments, keywords: Keywords) -> Call:
    """`x.sum(dim, keepdim, dtype)`"""
    if len(arguments) > 2 and isinstance(arguments[2], bool):
        return _named(2, "keepdim dtype", arguments, keywords)
    return arguments, keywords


def _index_select(arguments: Arguments, keywords: Keywords) -> Call:
    """`x.index_select(dim, index)`"""
    if len(arguments) > 1 and _is_integer(arguments[1]):
        return _named(1, "axis index name", arguments, keywords)
    return arguments, keywords


def _interpolate(arguments: Arguments, keywords: Keywords) -> Call:
    """PyTorch has no `align_mode` or `data_format`."""
    if len(arguments) > 5 and type(arguments[5]) is not int:
        return _named(5, "recompute_scale_factor antialias", arguments, keywords)
    return arguments, keywords


def _group_norm(arguments: Arguments, keywords: Keywords) -> Call:
    """PyTorch has the epsilon last."""
    if len(arguments) > 2 and not isinstance(arguments[2], float):
        return _named(2, "weight bias epsilon", arguments, keywords)
    return arguments, keywords


_OVERLOADS: dict[str, Callable[[Arguments, Keywords], Call]] = {
    **dict.fromkeys(("zeros", "ones", "empty"), functools.partial(_list_by_items, 0)),
    **dict.fromkeys(
        ("reshape", "view", "expand", "permute", "repeat"), functools.partial(_list_by_items, 1)
    ),
    "group_norm": _group_norm,
    "index_select": _index_select,
    "interpolate": _interpolate,
    "sum": _sum,
    "transpose": _transpose,
}


def as_other_function(name: str, arguments: Arguments, keywords: Keywords) -> tuple[str, Call]:
    """With a `dim` second, `gather` and `scatter` are PyTorch's, which work along that axis."""
    has_dim = _is_integer(arguments[1]) if len(arguments) > 1 else "dim" in keywords
    if name not in ("gather", "scatter") or not has_dim:
        return name, (arguments, keywords)
    order = "input dim index out" if name == "gather" else "input dim index src reduce out value"
    _, keywords = _named(0, order, arguments, keywords)
    keywords |= {"arr": keywords.pop("input"), "axis": keywords.pop("dim"), "broadcast": False}
    keywords["indices"] = keywords.pop("index")
    if name == "gather":
        return "take_along_axis", ((), keywords)
    source, value = keywords.pop("src", None), keywords.pop("value", None)
    keywords["values"] = value if source is None else source
    keywords["reduce"] = keywords.get("reduce") or "assign"
    return "put_along_axis", ((), keywords)


@functools.cache
def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    """None for the few methods that are written in C++ and declare none."""
    try:
        return inspect.signature(function)
    except ValueError:
        return None


def without_aliases(keywords: Keywords, parameters: Container[str]) -> Keywords:
    renamed = {}
    for key, value in keywords.items():
        name = next((name for name in (key, *_ALIASES.get(key, ())) if name in parameters), key)
        if name in renamed:
            raise TypeError(f"multiple values for argument '{name}'")
        renamed[name] = value
    return renamed


def bind(
    name: str, signature: inspect.Signature, arguments: Arguments, keywords: Keywords
) -> Keywords:
    """The value of each parameter of the function `name`. Raises TypeError as Python would."""
    if name in _OVERLOADS:
        arguments, keywords = _OVERLOADS[name](arguments, dict(keywords))
    keywords = {key: value for key, value in keywords.items() if key not in _WITHOUT_EFFECT}
    bound = signature.bind(*arguments, **without_aliases(keywords, signature.parameters))
    bound.apply_defaults()
    values = dict(bound.arguments)
    for parameter in signature.parameters.values():
        if parameter.kind is Parameter.VAR_KEYWORD:
            values |= values.pop(parameter.name)
    return values


def _is_default(value: Any, default: Any) -> bool:
    is_plain = isinstance(value, str) or (is_scalar(value) and not is_number(value))
    return value is default or (is_plain and value == default)


def for_handler(
    label: str, signature: inspect.Signature, values: Keywords, handler: Callable[..., Any]
) -> Call:
    """What to call `handler` with, given the `values` that `bind` found."""
    own = signature_of(handler)
    assert own is not None
    arguments: list[Any] = []
    keywords = {}
    for name, value in values.items():
        # A name that is missing from the signature came through its `**kwargs`.
        parameter = signature.parameters.get(name) or Parameter(
            name, Parameter.KEYWORD_ONLY, default=None
        )
        if parameter.kind is Parameter.VAR_POSITIONAL:
            arguments += value
        elif parameter.default is Parameter.empty:
            arguments.append(value)
        elif name in own.parameters:
            keywords[name] = value
        elif name not in _WITHOUT_EFFECT and not _is_default(value, parameter.default):
            refuse(f"{label} is not supported with {name}={value!r}; leave '{name}' at its default")
    return tuple(arguments), keywords
