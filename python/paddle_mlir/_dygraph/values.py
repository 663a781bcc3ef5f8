"""What stands in for tensors, and for Python numbers and lists that depend on them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import paddle

from paddle_mlir._dygraph.errors import here
from paddle_mlir._dygraph.journal import Tracked
from paddle_mlir._dygraph.trace import Content, current, eagerly, refuse, type_code

SCALARS = {bool: "bool", int: "int64", float: "float64"}


@dataclass(eq=False)
class Storage:
    """Memory that tensors may share in eager Paddle."""

    is_persistent: bool = False
    tensors: list[Symbolic] = field(default_factory=list)


class Symbolic(Tracked):
    """A tensor. `dispatch` adds its operators and methods."""

    __array_ufunc__ = None
    name = "symbolic"
    stop_gradient = True
    persistable = False

    def __init__(self, content: Content, storages: Iterable[Storage] = ()) -> None:
        trace = current()
        # `stale` is the place of a write to another tensor that may share its memory.
        self.state = {"content": content, "stale": None}
        self.storages = set(storages) or {Storage()}
        self.home = trace.block
        # For `base[key]`: writes new content of this view to the base, and says if it could.
        self.write_through: Callable[[Content], bool] | None = None
        trace.heap.note_birth(self)
        for storage in self.storages:
            storage.tensors.append(self)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return paddle.Tensor

    @property
    def content(self) -> Content:
        if place := self.state["stale"]:
            refuse(
                f"this reads a tensor that may share its memory with the one written at {place}, "
                "and a write cannot be seen through a view; clone() one of them, or write to the "
                "tensor that is read"
            )
        content: Content = self.state["content"]
        return content

    @property
    def shape(self) -> list[Any]:
        sizes: list[Any] = sizes_of(self.state["content"])
        return as_shape(sizes)

    @property
    def ndim(self) -> int:
        return len(self.state["content"].shape)

    @property
    def dtype(self) -> Any:
        return getattr(paddle, self.state["content"].dtype)

    @property
    def place(self) -> Any:
        return paddle.CPUPlace()

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        content = self.state["content"]
        return f"Tensor(shape={list(content.shape)}, dtype={content.dtype}, symbolic)"

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of a 0-D tensor")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        if self.ndim and self.state["content"].shape[0] is None:
            refuse("this unpacks an axis whose size is dynamic; use a `for` statement on it")
        return (self[i] for i in range(len(self)))  # type: ignore[index]

    def __bool__(self) -> bool:
        return bool(_concrete(self.content, "truth value") > 0)

    def __int__(self) -> int:
        return int(_concrete(self.content, "value"))

    def __index__(self) -> int:
        return int(self)

    def __float__(self) -> float:
        return float(_concrete(self.content, "value"))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if self.content.constant is None:
            _refuse_argument(self.content)
            refuse("NumPy cannot take a symbolic tensor; compute this with paddle functions")
        with eagerly():
            return np.array(self.state["content"].constant.numpy(), dtype)


class Number:
    """A Python bool, int or float that is known only at run time. `numbers` adds its operators."""

    __array_ufunc__ = None

    def __init__(self, content: Content) -> None:
        self.content = content
        current().heap.note_birth(self)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return {dtype: kind for kind, dtype in SCALARS.items()}[self.content.dtype]

    def __repr__(self) -> str:
        return f"<{self.__class__.__name__} known at run time>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __bool__(self) -> bool:
        return bool(_concrete(self.content, "truth value"))

    def __index__(self) -> int:
        return int(_concrete(self.content, "value"))

    def __hash__(self) -> int:
        return hash(_concrete(self.content, "value"))

    def __float__(self) -> float:
        return float(_concrete(self.content, "value"))


class Array:
    """What `numpy()` gives for a tensor that depends on the inputs. `arrays` adds its methods."""

    __array_ufunc__ = None

    def __init__(self, content: Content) -> None:
        self.content = content
        current().heap.note_birth(self)

    def __repr__(self) -> str:
        return "<array known at run time>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        refuse(
            "this array has no data to hand to NumPy, since it depends on the inputs; compute "
            "this with paddle functions, or do it after the converted program has run"
        )


class Run:
    """An item of a list that stands for any number of items, stacked in `tensor`.

    Items with a dynamic size may differ in it, and cannot then be stacked. So they are also kept
    in `ragged`: a vector of all their elements, and a matrix of their shapes. Whichever form the
    program does not read is dead code.
    """

    def __init__(
        self, tensor: Symbolic, holds_numbers: bool, ragged: tuple[Content, Content] | None = None
    ) -> None:
        self.tensor = tensor
        self.holds_numbers = holds_numbers
        self.ragged = ragged

    @property
    def length(self) -> Any:
        return sizes_of(self.ragged[1] if self.ragged else self.tensor)[0]


def refuse_run() -> NoReturn:
    refuse(
        "the length of this list is known only at run time; it supports append, pop, insert, "
        "len, indexing, `for`, paddle.stack, paddle.concat and paddle.to_tensor"
    )


def _refuse_argument(content: Content) -> None:
    """Names the argument, if it is a handler that needs its value."""
    if description := current().descriptions.get(content):
        refuse(f"{description} is known only at run time, and must be a constant")


def _concrete(content: Content, what: str) -> Any:
    if content.constant is not None:
        with eagerly():
            return content.constant.item()
    known = current().known(content)
    if known is None:
        _refuse_argument(content)
        hint = (
            "only `if`, `while`, `and`, `or` and `not` in a function whose source file is at hand "
            "can test it"
            if what == "truth value"
            else "pass it as it is to paddle functions or range(), or give the input a static size"
        )
        refuse(f"Python needs a {what} here that is known only at run time; {hint}")
    return known


def is_symbolic(value: Any) -> bool:
    return type(value) is Symbolic


def is_number(value: Any) -> bool:
    return issubclass(type(value), Number)


def is_array(value: Any) -> bool:
    return type(value) is Array


def as_shape(sizes: list[Any]) -> list[Any]:
    """Marks a new list as one that equals a tuple of its items, as a `paddle.Size` does."""
    current().heap.note_birth(sizes)
    current().shape_lists.add(id(sizes))
    return sizes


def is_shape(value: Any) -> bool:
    return type(value) is paddle.Size or id(value) in current().shape_lists


def is_tensor(value: Any) -> bool:
    return isinstance(value, paddle.Tensor)


def is_scalar(value: Any) -> bool:
    return isinstance(value, (bool, int, float, np.bool_, np.integer, np.floating))


def has_run(value: Any) -> bool:
    return isinstance(value, (list, tuple)) and any(type(item) is Run for item in value)


def scalar_dtype(value: Any) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "bool"
    return "int64" if isinstance(value, (int, np.integer)) else "float64"


def content_of(value: Any, dtype: str | None = None) -> Content:
    """A tensor or a number as a value of the IR, cast if `dtype` is given."""
    trace = current()
    if type(value) is Content:
        content = value
    elif is_symbolic(value) or is_number(value) or is_array(value):
        content = value.content
    elif is_tensor(value):
        content = trace.weight(value)
    elif is_scalar(value):
        with np.errstate(all="ignore"):
            return trace.literal(np.array(value).astype(dtype or scalar_dtype(value)))
    elif type(value) is Run:
        refuse_run()
    else:
        refuse(f"a tensor is needed here, not {type(value).__name__}")
    if dtype in (None, content.dtype):
        return content
    return (call if is_tensor(value) else op)("cast", content, dtype=type_code(dtype or ""))


def op(name: str, /, *operands: Any, **attributes: Any) -> Content:
    return current().op(name, [content_of(operand) for operand in operands], **attributes)


def call(name: str, /, *operands: Any, **attributes: Any) -> Content:
    """The call of a function of Function.td, which a pattern turns into ops."""
    trace = current()
    ids = [trace.read(content_of(operand)) for operand in operands]
    return trace.dygraph(f"fn.{name}", ids, 1, **attributes)[0]


def composite(name: str, /, *operands: Any, **attributes: Any) -> Any:
    """The result of an op of Composite.td, as a new tensor."""
    (result,) = current().expand(name, [*map(content_of, operands)], **attributes)
    return Symbolic(op("assign", result))


def reshaped(value: Any, shape: Sequence[int]) -> Content:
    content = content_of(value)
    return content if content.shape == tuple(shape) else op("reshape", content, integers(shape))


def number(content: Content) -> Any:
    """The one element of `content`: a plain number if it is known already."""
    kind = {"b": bool, "f": float}.get(np.dtype(content.dtype).kind, int)
    if content.constant is not None:
        return _concrete(content, "value")
    element = content_of(reshaped(content, []), SCALARS[kind])
    known = current().known(element)
    if known is not None:
        return kind(known)
    if description := current().descriptions.get(content):
        current().descriptions = {**current().descriptions, element: description}
    return Number(element)


def sizes_of(value: Any) -> list[Any]:
    content = content_of(value)
    if None not in content.shape:
        return list(content.shape)
    shape = op("shape", content)
    return [
        Number(op("gather", shape, axis)) if size is None else size
        for axis, size in enumerate(content.shape)
    ]


def count_of(value: Any) -> Any:
    return math.prod(sizes_of(value))


def as_integer(value: Any) -> Any:
    """An int or a Number, from either or from a tensor of one integer."""
    if is_tensor(value) or is_array(value):
        value = number(content_of(value))
    if scalar_dtype(value) == "float64":
        refuse(f"an integer is needed here, not {value!r}")
    return value if is_number(value) else int(value)


def as_constant(value: Any) -> int:
    """An integer that the op needs as an attribute."""
    return int(as_integer(value))


def items_of(values: Any) -> list[Any]:
    """The items of a list, an array or a vector. One number counts as a list of one."""
    if is_scalar(values) or getattr(values, "ndim", None) == 0:
        return [values]
    if is_symbolic(values) and (description := current().descriptions.get(values.content)):
        items = list(values)
        described = {item.content: description for item in items}
        current().descriptions = {**current().descriptions, **described}
        return items
    return list(values)


def integers(values: Any) -> Content:
    """A vector of int64, from a tensor or from a list of ints, Numbers and tensors."""
    if is_tensor(values) or is_number(values):
        return reshaped(content_of(values, "int64"), [-1])
    items = [as_integer(item) for item in ([values] if is_scalar(values) else values)]
    if not any(map(is_number, items)):
        return current().literal(items, "int64")
    parts = [
        reshaped(content_of(item, "int64"), [1]) if is_number(item) else integers([item])
        for item in items
    ]
    return op("concat", *parts) if len(parts) > 1 else parts[0]


def storages_of(value: Any) -> set[Storage]:
    if is_symbolic(value):
        return set(value.storages)
    return {Storage(is_persistent=True)} if is_tensor(value) else set()


def view(content: Content, source: Any) -> Symbolic:
    """A result that eager Paddle may give the memory of `source`."""
    return Symbolic(content, storages_of(source))


def may_have_same_shape(a: Content, b: Content) -> bool:
    pairs = zip(a.shape, b.shape, strict=False)
    return len(a.shape) == len(b.shape) and all(None in p or p[0] == p[1] for p in pairs)


def _check_writable(target: Any) -> None:
    if any(storage.is_persistent for storage in storages_of(target)):
        refuse(
            "this writes to a parameter, a buffer or another tensor that outlives the call; "
            "write to a clone(), or pass the state in as an input and return the new state"
        )


def rearrange(target: Any, value: Content) -> Any:
    """For `reshape_` and its like, which write no element and so leave other views alone."""
    if not is_symbolic(target):
        _check_writable(target)
    current().heap.touch(target)
    target.state, target.write_through = {"content": value, "stale": None}, None
    return target


def overwrite(target: Any, value: Content, may_change_type: bool = False) -> Any:
    trace = current()
    _check_writable(target)
    old = target.content
    if not may_change_type:
        if len(old.shape) != len(value.shape):
            refuse(
                "this changes a tensor's rank in place; use the function that returns a new tensor"
            )
        value = content_of(value, old.dtype)
    is_constant = old.constant is not None and value.constant is not None
    if may_have_same_shape(old, value) and old.dtype == value.dtype and not is_constant:
        # The op sends later readers of its target to the new value. A number or another tensor
        # that was made from the old one may hold the same value of the IR, so the target is a copy.
        operands = [trace.read(op("assign", old)), trace.read(value)]
        (value,) = trace.dygraph("in_place", operands, 1)
    is_same_type = (old.dtype, old.shape) == (value.dtype, value.shape)
    if is_same_type and target.write_through and target.write_through(value):
        # That has marked the views, which this one is among.
        trace.heap.touch(target)
        target.state = {"content": value, "stale": None}
        return target
    place = here()
    for other in [tensor for storage in target.storages for tensor in storage.tensors]:
        if not any(block.is_discarded for block in other.home.ancestors()):
            trace.heap.touch(other)
            other.state["stale"] = place
    target.state = {"content": value, "stale": None}
    return target
