"""Python's arithmetic on numbers that are known only at run time."""

import math
from collections.abc import Callable
from typing import Any

from paddle_mlir._dygraph.trace import current, refuse
from paddle_mlir._dygraph.values import (
    Number,
    Run,
    content_of,
    has_run,
    integers,
    is_array,
    is_number,
    is_scalar,
    is_tensor,
    number,
    op,
    refuse_run,
    scalar_dtype,
    sizes_of,
    view,
)

# Python's name of each operator, and the op that computes it.
ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
}
BITWISE = {
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less_than",
    "le": "less_equal",
    "gt": "greater_than",
    "ge": "greater_equal",
}


def _repeated(items: Any, count: Any) -> list[Any]:
    """`[x] * count`"""
    if type(items) is not list or len(items) != 1 or not is_tensor(items[0]):
        refuse(
            "this repeats a sequence by a number that is known only at run time; use paddle.tile"
        )
    sizes = integers([combine("maximum", count, 0), *sizes_of(items[0])])
    result = [Run(view(op("expand", items[0], sizes), items[0]), holds_numbers=False)]
    current().heap.note_birth(result)
    return result


def combine(name: str, a: Any, b: Any) -> Any:
    if isinstance(a, (list, tuple, str)) or isinstance(b, (list, tuple, str)):
        if name == "multiply":
            return _repeated(*((b, a) if is_number(a) else (a, b)))
        return NotImplemented
    if not is_scalar(a) or not is_scalar(b):
        return NotImplemented
    dtypes = {scalar_dtype(a), scalar_dtype(b)}
    is_real = (
        name == "divide" or "float64" in dtypes or (name == "pow" and not is_number(b) and b < 0)
    )
    keeps_bool = dtypes == {"bool"} and name in ("bitwise_and", "bitwise_or", "bitwise_xor")
    dtype = "float64" if is_real else "bool" if keeps_bool else "int64"
    # The shape analysis can decide `<`, and so that a size is never negative.
    if dtype == "int64" and name in ("less_equal", "greater_equal"):
        return negate(combine("greater_than" if name == "less_equal" else "less_than", a, b))
    return number(op(name, content_of(a, dtype), content_of(b, dtype)))


def truth(value: Any) -> Any:
    """`bool(value)`, as a Number where it depends on a tensor."""
    if has_run(value):
        return length(value) != 0
    if not is_tensor(value) and not is_number(value) and not is_array(value):
        return bool(value)
    content = content_of(value)
    if any(size not in (1, None) for size in content.shape):
        refuse(f"a tensor of shape {list(content.shape)} has no truth value; use any() or all()")
    if content.constant is not None:
        return bool(number(content) > 0)
    if content.dtype == "bool":
        return value if is_number(value) else number(content)
    # Unlike a negative number, a negative tensor is false in Paddle.
    relation = "greater_than" if is_tensor(value) else "not_equal"
    return number(op(relation, content, content_of(0, content.dtype)))


def negate(value: Any) -> Any:
    condition = truth(value)
    return number(op("logical_not", condition)) if is_number(condition) else not condition


def length(value: Any) -> Any:
    if has_run(value):
        return sum(item.length if type(item) is Run else 1 for item in value)
    return (
        sizes_of(value)[0] if (is_tensor(value) or is_array(value)) and value.ndim else len(value)
    )


def _converter(kind: type, dtype: str) -> Callable[..., Any]:
    def convert(*arguments: Any, **keywords: Any) -> Any:
        if len(arguments) != 1 or not any(
            test(arguments[0]) for test in (is_tensor, is_number, is_array)
        ):
            return kind(*arguments, **keywords)
        value = number(content_of(arguments[0]))
        return number(content_of(value, dtype)) if is_number(value) else kind(value)

    return convert


def _of_floats(
    function: Callable[..., Any], name: str, dtype: str = "float64"
) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        if len(arguments) != 1 or not (is_number(arguments[0]) or is_array(arguments[0])):
            return function(*arguments)
        return number(content_of(op(name, content_of(arguments[0], "float64")), dtype))

    return apply


def _power(a: Any, b: Any) -> Any:
    return (a * 1.0) ** b if is_number(a) or is_number(b) else math.pow(a, b)


def _extreme(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    def apply(*arguments: Any, **keywords: Any) -> Any:
        items = arguments[0] if len(arguments) == 1 else arguments
        if has_run(items):
            refuse_run()
        if keywords or not isinstance(items, (list, tuple)) or not any(map(is_number, items)):
            return function(*arguments, **keywords)
        result = items[0]
        for item in items[1:]:
            is_traced = (
                is_scalar(result) and is_scalar(item) and (is_number(result) or is_number(item))
            )
            result = combine(name, result, item) if is_traced else function(result, item)
        return result

    return apply


# What to call in place of a function that would ask for a plain number.
BUILTINS: dict[Any, Callable[..., Any]] = {
    bool: lambda *value: truth(*value) if value else False,
    int: _converter(int, "int64"),
    float: _converter(float, "float64"),
    len: length,
    min: _extreme(min, "minimum"),
    max: _extreme(max, "maximum"),
    round: _of_floats(round, "round", "int64"),
    math.ceil: _of_floats(math.ceil, "ceil", "int64"),
    math.pow: _power,
    math.floor: _of_floats(math.floor, "floor", "int64"),
    **{
        getattr(math, name): _of_floats(getattr(math, name), name)
        for name in ("sqrt", "exp", "log", "sin", "cos")
    },
}


def _install() -> None:
    for method, name in {**ARITHMETIC, **BITWISE, **COMPARISONS}.items():
        setattr(Number, f"__{method}__", lambda a, b, name=name: combine(name, a, b))
        if method not in COMPARISONS:
            setattr(Number, f"__r{method}__", lambda b, a, name=name: combine(name, a, b))
    others: dict[str, Callable[..., Any]] = {
        "neg": lambda a: 0 - a,
        "pos": lambda a: a + 0,
        "abs": lambda a: combine("maximum", a, 0 - a),
        "invert": lambda a: -1 - a,
        "divmod": lambda a, b: (a // b, a % b),
        "rdivmod": lambda b, a: (a // b, a % b),
    }
    for method, function in others.items():
        setattr(Number, f"__{method}__", function)


_install()
