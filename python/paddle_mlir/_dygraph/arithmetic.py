"""Elementwise functions, operators, products and reductions."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import paddle

from paddle_mlir import _native
from paddle_mlir._dygraph.dispatch import handles, register
from paddle_mlir._dygraph.numbers import ARITHMETIC, BITWISE, BUILTINS, COMPARISONS
from paddle_mlir._dygraph.operators import operator as c_op
from paddle_mlir._dygraph.trace import Content, current, dtype_name, eagerly, refuse
from paddle_mlir._dygraph.values import (
    Symbolic,
    as_constant,
    as_integer,
    call,
    composite,
    content_of,
    count_of,
    is_number,
    is_scalar,
    is_tensor,
    items_of,
    op,
    reshaped,
)

Tensor = paddle.Tensor


def result_type(function: Callable[..., Any], *operands: Any) -> tuple[str, bool]:
    """The dtype, and whether there is an axis.

    Asks Paddle itself, whose promotion rules differ between functions and operators.
    """

    def stand_in(value: Any) -> Any:
        if is_number(value):
            return value.__class__(1)
        if is_tensor(value):
            return paddle.ones([1] * min(value.ndim, 1), value.dtype)
        # Paddle never finishes an integer power with a negative exponent.
        return abs(value) if is_power and is_scalar(value) and value < 0 else value

    is_power = "pow" in getattr(function, "__name__", "")
    try:
        with eagerly():
            example = function(*map(stand_in, operands))
    except Exception as error:
        reason = str(error).strip().splitlines()[0]
    else:
        return dtype_name(example.dtype), example.ndim > 0
    refuse(f"Paddle does not take operands of these types: {reason}")


def result_dtype(function: Callable[..., Any], *operands: Any) -> str:
    return result_type(function, *operands)[0]


def _elementwise(name: str, *operands: Any) -> Content:
    """An op that its entry in TableGen makes a function needs no pattern."""
    return (call if current().recorder.has_op(f"dygraph.fn.{name}") else op)(name, *operands)


def _operand(value: Any) -> Any:
    return Symbolic(current().literal(value)) if isinstance(value, np.ndarray) else value


def _binary(name: str, function: Callable[..., Any], x: Any, y: Any) -> Any:
    if not all(
        is_tensor(value) or is_scalar(value) or isinstance(value, np.ndarray) for value in (x, y)
    ):
        return NotImplemented
    dtype, has_axis = result_type(function, x, y)
    x, y = _operand(x), _operand(y)
    common = dtype
    if name in COMPARISONS.values():
        dtypes = {dtype_name(value.dtype) if is_tensor(value) else None for value in (x, y)}
        common = dtypes.pop() or "" if len(dtypes) == 1 else result_dtype(operator.add, x, y)
    elif dtype == "bool" and not name.startswith(("bitwise", "logical")):
        common = "int32"
    result = content_of(_elementwise(name, content_of(x, common), content_of(y, common)), dtype)
    # Some operators take a Python number as a vector of one.
    return reshaped(result, [1]) if has_axis and not result.shape else result


def _reflected(name: str, function: Callable[..., Any], y: Any, x: Any) -> Any:
    return _binary(name, function, x, y)


def _scaled_sum(name: str, function: Callable[..., Any], x: Any, y: Any, alpha: Any = 1) -> Any:
    is_scaled = is_tensor(alpha) or is_number(alpha) or alpha != 1
    return _binary(name, function, x, y * alpha if is_scaled else y)


def _divide(function: Callable[..., Any], x: Any, y: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode not in (None, "floor"):
        refuse(f"paddle.divide is not supported with rounding_mode={rounding_mode!r}")
    name = "floor_divide" if rounding_mode else "divide"
    return _binary(name, partial(function, rounding_mode=rounding_mode), x, y)


def _equal(x: Any, y: Any) -> Any:
    """Unlike `==`, this takes a number in the dtype of `x`."""
    if is_scalar(y):
        y = paddle.full([], y, x.dtype)
    return _binary("equal", paddle.equal, x, y)


def _register_binary() -> None:
    for method, name in {**ARITHMETIC, **BITWISE, **COMPARISONS}.items():
        function = getattr(operator, f"__{method}__")
        register(Tensor, f"__{method}__", partial(_binary, name, function))
        register(
            Tensor,
            f"__r{method}__",
            partial(_reflected, name, function),
        )
    names = {
        *ARITHMETIC.values(),
        *BITWISE.values(),
        *COMPARISONS.values(),
        "maximum",
        "minimum",
        "atan2",
    }
    names |= {"logical_and", "logical_or", "logical_xor"}
    names -= {"add", "subtract", "divide", "equal"}
    for alias, name in (
        {name: name for name in names} | {"mod": "remainder", "floor_mod": "remainder"}
    ).items():
        register(paddle, alias, partial(_binary, name, getattr(paddle, alias)))
    for name in ("add", "subtract"):
        register(paddle, name, partial(_scaled_sum, name, getattr(paddle, name)))
    register(paddle, "divide", partial(_divide, paddle.divide))
    register(paddle, "equal", _equal)


def _unary(name: str, function: Callable[..., Any], x: Any) -> Content:
    dtype = result_dtype(function, x)
    if (name, dtype) == ("neg", "uint8"):
        return call("subtract", content_of(0, dtype), x)
    if name in ("isnan", "isinf", "isfinite"):
        return call(name, content_of(x, None if "float" in content_of(x).dtype else "float32"))
    return _elementwise(name, content_of(x, dtype))


def _rounding(name: str, x: Any) -> Content:
    if "float" not in content_of(x).dtype:
        return call("clone", content_of(x, result_dtype(getattr(paddle, name), x)))
    return call(name, x)


def _register_functions() -> None:
    names = "abs neg square sign isnan isinf isfinite logical_not bitwise_not log2 log10"
    for name in names.split():
        register(paddle, name, partial(_unary, name, getattr(paddle, name)))
    for name, operands in _native.list_functions().items():
        handler = _unary if operands == 1 else _binary
        register(paddle, name, partial(handler, name, getattr(paddle, name)))
    for name in ("floor", "ceil", "round", "trunc"):
        register(paddle, name, partial(_rounding, name))
    register(Tensor, "__neg__", partial(_unary, "neg", operator.neg))
    register(Tensor, "__abs__", partial(call, "abs"))
    register(Tensor, "__invert__", partial(call, "bitwise_not"))
    register(Tensor, "__pos__", lambda x: x)
    register(paddle, "sigmoid", partial(_unary, "sigmoid", paddle.nn.functional.sigmoid))


@handles(paddle, "scale")
def _scale(
    x: Any, scale: Any = 1.0, bias: Any = 0.0, bias_after_scale: bool = True, act: str | None = None
) -> Any:
    dtype = content_of(x).dtype

    def as_element(value: Any) -> Any:
        """Paddle converts both numbers to the tensor's dtype first, so 2.5 times an int is 2."""
        if is_tensor(value):
            return Symbolic(reshaped(content_of(value, dtype), []))
        return value if "float" in dtype else Symbolic(content_of(value, dtype))

    scale, bias = as_element(scale), as_element(bias)
    scaled = content_of(x * scale + bias if bias_after_scale else (x + bias) * scale, dtype)
    if act is None:
        return scaled
    if act not in ("relu", "relu6", "sigmoid", "tanh", "silu", "swish", "hardswish", "softsign"):
        refuse(f"paddle.scale is not supported with act={act!r}; call that function on the result")
    return getattr(paddle.nn.functional, act)(Symbolic(scaled))


# What Paddle takes for a bound that is left out.
_CLIP_BOUNDS: dict[str, tuple[float, float]] = {
    "int32": (-(2**31), 2**31 - 1 - 2**7),
    "int64": (-(2**63), 2**63 - 1 - 2**39),
    **{
        name: (float(np.finfo(name).min), float(np.finfo(name).max))
        for name in ("float16", "float32", "float64")
    },
}


@handles(paddle, "clip clamp")
def _clip(x: Any, min: Any = None, max: Any = None) -> Content:
    result = content_of(x)
    lowest, highest = _CLIP_BOUNDS.get(result.dtype, _CLIP_BOUNDS["float32"])
    low, high = lowest if min is None else min, highest if max is None else max
    if "float" in result.dtype and not any(is_tensor(b) or is_number(b) for b in (low, high)):
        return call("clip", x, min=float(low), max=float(high))
    dtype = result_dtype(paddle.clip, x, min, max)
    # A bound is one number, whatever the rank of the tensor that holds it.
    low, high = (reshaped(content_of(bound, dtype), []) for bound in (low, high))
    return call("minimum", call("maximum", content_of(result, dtype), low), high)


@handles(paddle, "where")
def _where(condition: Any, x: Any = None, y: Any = None) -> Any:
    if x is None and y is None:
        return paddle.nonzero(condition, as_tuple=True)
    dtype = result_dtype(paddle.where, condition, x, y)
    return call("where", content_of(condition, "bool"), content_of(x, dtype), content_of(y, dtype))


@handles(paddle, "masked_fill")
def masked_fill(x: Any, mask: Any, value: Any) -> Content:
    return call("masked_fill", x, content_of(mask, "bool"), content_of(value, content_of(x).dtype))


@handles(paddle, "matmul")
def _matmul(x: Any, y: Any, transpose_x: bool = False, transpose_y: bool = False) -> Content:
    return call("matmul", x, y, transpose_x=bool(transpose_x), transpose_y=bool(transpose_y))


register(Tensor, "__matmul__", lambda x, y: call("matmul", x, _operand(y)))
register(Tensor, "__rmatmul__", lambda y, x: call("matmul", _operand(x), y))
register(paddle, "mm bmm mv", lambda x, y: call("matmul", x, y))
register(paddle, "dot", lambda x, y: (x * y).sum(-1, x.dtype))
register(paddle, "outer", lambda x, y: call("outer", x, content_of(y, content_of(x).dtype)))


@handles(paddle, "addmm")
def _addmm(input: Any, x: Any, y: Any, beta: float = 1.0, alpha: float = 1.0) -> Any:
    return composite("addmm", input, x, y, beta=float(beta), alpha=float(alpha))


@handles(paddle, "einsum")
def _einsum(equation: str, *operands: Any) -> Any:
    return c_op("einsum", operands, equation)[0]


def axes_of(axis: Any) -> list[int]:
    if axis is None:
        return []
    return [as_constant(item) for item in items_of(axis)]


def _reduce(
    name: str, x: Any, axis: Any = None, keepdim: bool = False, dtype: Any = None
) -> Content:
    content = content_of(x, dtype and dtype_name(dtype))
    target = content.dtype if dtype else result_dtype(getattr(paddle, name), x)
    if (name, target) == ("mean", "bool"):
        name = "any"
    common = "int32" if target == "bool" and name not in ("any", "all") else target
    if not content.shape:
        return call("clone", content_of(content, target))
    return content_of(
        call(name, content_of(content, common), axis=axes_of(axis), keepdim=bool(keepdim)), target
    )


@handles(paddle, "var")
def _var(
    x: Any,
    axis: Any = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float = 1,
) -> Any:
    dtype = content_of(x).dtype
    centered = x - x.mean(axis, True)
    total = (centered * centered).sum(axis, "float32" if dtype == "float16" else dtype, keepdim)
    axes = axes_of(axis) if x.ndim else []
    count = math.prod(x.shape[i] for i in axes) if axes else count_of(x)
    freedom = BUILTINS[max](count - (correction if unbiased is None else int(unbiased)), 0)
    return (total / freedom).astype(dtype)


@handles(paddle, "std")
def _std(x: Any, axis: Any = None, unbiased: bool = True, keepdim: bool = False) -> Any:
    return _var(x, axis, unbiased, keepdim).sqrt()


@handles(paddle, "logsumexp")
def _logsumexp(x: Any, axis: Any = None, keepdim: bool = False) -> Any:
    axes = axes_of(axis) if x.ndim else []
    return composite("logsumexp", x, axis=axes, keepdim=bool(keepdim))


@handles(paddle, "norm")
def norm(x: Any, p: Any = None, axis: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    # On two axes Paddle takes even the default for a matrix norm: the largest singular value.
    if (len(axes_of(axis)) == 2 and p != "fro") or p == "nuc":
        refuse(f"of the matrix norms only p='fro' is supported, not p={p!r}")
    x = x.astype(dtype) if dtype else x
    if p in (None, "fro", 2):
        return (x * x).sum(axis, keepdim=keepdim).sqrt()
    if p == 0:
        return (x != 0).astype(x.dtype).sum(axis, keepdim=keepdim)
    if abs(p) == math.inf:
        result = x.abs().max(axis, keepdim) if p > 0 else x.abs().min(axis, keepdim)
    else:
        result = (x.abs() ** p).sum(axis, keepdim=keepdim) ** (1 / p)
    # Every norm of no elements is 0.
    is_empty = False if 0 < p < math.inf else count_of(x) == 0
    return result if is_empty is False else Symbolic(masked_fill(result, is_empty, 0))


def _arg(
    name: str, x: Any, axis: Any = None, keepdim: bool = False, dtype: Any = "int64"
) -> Content:
    if axis is None:
        found = reshaped(call(name, reshaped(x, [-1]), axis=-1), [1] * x.ndim * bool(keepdim))
    else:
        found = call(name, x, axis=int(axis), keepdim=bool(keepdim))
    return content_of(found, dtype_name(dtype))


@handles(paddle, "cumsum")
def _cumsum(x: Any, axis: Any = None, dtype: Any = None) -> Any:
    content = content_of(x, dtype_name(dtype) if dtype else result_dtype(paddle.cumsum, x))
    return c_op("cumsum", content, 0 if axis is None else int(axis), axis is None)


@handles(paddle, "argsort")
def _argsort(x: Any, axis: int = -1, descending: bool = False, stable: bool = False) -> Content:
    return call("argsort", x, axis=int(axis), descending=bool(descending))


@handles(paddle, "sort")
def _sort(x: Any, axis: int = -1, descending: bool = False, stable: bool = False) -> Content:
    return call("sort", x, axis=int(axis), descending=bool(descending))


class TopK(NamedTuple):
    values: Any
    indices: Any


@handles(paddle, "topk")
def _topk(x: Any, k: Any, axis: Any = None, largest: bool = True, sorted: bool = True) -> TopK:
    return TopK(*c_op("topk", x, as_integer(k), -1 if axis is None else int(axis), largest))


_register_binary()
_register_functions()
for _name in ("sum", "mean", "prod", "max", "min", "any", "all"):
    register(paddle, _name, partial(_reduce, _name))
for _name in ("max", "min"):
    register(paddle, f"a{_name}", partial(_reduce, _name))
    register(paddle, f"arg{_name}", partial(_arg, f"arg{_name}"))
