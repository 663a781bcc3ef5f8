"""Tensors, sizes and ops, as the functions of a rule and the readers of a module see them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_mlir import _native
from paddle_mlir._compiled import numpy_dtype
from paddle_mlir._native import Error
from paddle_mlir.patterns._builder import current, unpack


class Size:
    """A size that is only known at run time. A comparison is true if it provably holds."""

    __array_ufunc__ = None

    def __init__(self, graph: _native.Graph, key: bytes) -> None:
        self._graph, self._key = graph, key

    def _combine(self, kind: str, a: Any, b: Any) -> Any:
        if not all(isinstance(size, int | np.integer | Size) for size in (a, b)):
            return NotImplemented
        return to_size(self._graph, self._graph.calculate(kind, size_key(a), size_key(b)))

    def __add__(self, other: "int | Size") -> Any:
        return self._combine("+", self, other)

    def __mul__(self, other: "int | Size") -> Any:
        return self._combine("*", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: "int | Size") -> Any:
        return self + -other

    def __rsub__(self, other: int) -> Any:
        return -self + other

    def __floordiv__(self, other: "int | Size") -> Any:
        return self._combine("//", self, other)

    def __rfloordiv__(self, other: int) -> Any:
        return self._combine("//", other, self)

    def __mod__(self, other: "int | Size") -> Any:
        return self - self // other * other

    def __rmod__(self, other: int) -> Any:
        return other - other // self * self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Size) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __ge__(self, other: "int | Size") -> bool:
        return self._graph.is_non_negative(size_key(self - other))

    def __gt__(self, other: "int | Size") -> bool:
        return self >= other + 1

    def __le__(self, other: "int | Size") -> bool:
        return self._graph.is_non_negative(size_key(other - self))

    def __lt__(self, other: "int | Size") -> bool:
        return self <= other - 1

    def __index__(self) -> int:
        raise TypeError("this size is only known at run time: `where` can ask for an int")

    def __repr__(self) -> str:
        return "?"


def to_size(graph: _native.Graph, key: int | bytes) -> int | Size:
    return key if isinstance(key, int) else Size(graph, key)


def size_key(size: Any) -> int | bytes:
    return size._key if isinstance(size, Size) else int(size)


def to_array(tensor: tuple[str, list[int], bytearray]) -> NDArray[Any]:
    dtype, shape, data = tensor
    return np.frombuffer(data, numpy_dtype("a constant", dtype)).reshape(shape)


def to_attribute(native: Any) -> Any:
    """An attribute as a plain Python value."""
    if isinstance(native, bytes):
        return numpy_dtype("an attribute", native.decode())
    if isinstance(native, list):
        return [to_attribute(item) for item in native]
    return to_array(native) if isinstance(native, tuple) else native


def _operator(symbol: str, reflected: bool = False) -> Callable[..., "Tensor"]:
    def apply(self: "Tensor", *others: Any) -> "Tensor":
        return current().operator(symbol, [*others, self] if reflected else [self, *others])

    return apply


class Tensor:
    """A tensor of a model. Operators and slicing make ops, as `ops.NAME` does."""

    # So that `array @ tensor` comes to `__rmatmul__`.
    __array_ufunc__ = None

    def __init__(self, graph: _native.Graph, address: int) -> None:
        self._graph, self._address = graph, address

    @cached_property
    def _type(self) -> tuple[str | None, list[int | bytes] | None]:
        return self._graph.type_of(self._address)

    @property
    def name(self) -> str:
        """Its name in the model file, or ""."""
        return self._graph.name_of(self._address)

    @property
    def shape(self) -> tuple[Any, ...]:
        """An `int` or a `Size` for each axis."""
        if (sizes := self._type[1]) is None:
            raise UnknownType(f"error: the rank of '{self.name}' is not known")
        return tuple(to_size(self._graph, size) for size in sizes)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        if (dtype := self._type[0]) is None:
            raise UnknownType(f"error: the dtype of '{self.name}' is not known")
        return numpy_dtype("a tensor", dtype)

    @property
    def is_constant(self) -> bool:
        return self._graph.is_constant(self._address)

    def numpy(self) -> NDArray[Any]:
        """A copy of the elements of a constant."""
        if (tensor := self._graph.data_of(self._address)) is None:
            raise Error(
                f"error: '{self.name}' is not constant: a parameter that is annotated"
                " as Constant matches only constants"
            )
        return to_array(tensor)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    @property
    def op(self) -> "Op | None":
        """The op that computes it, or None for an input."""
        address = self._graph.producer_of(self._address)
        return None if address is None else Op(self._graph, address)

    @property
    def users(self) -> "list[Op]":
        """An op for each use."""
        return [Op(self._graph, address) for address in self._graph.users_of(self._address)]

    def __getitem__(self, index: Any) -> "Tensor":
        return current().index(self, index)

    def __iter__(self) -> Iterator["Tensor"]:
        raise TypeError("a tensor cannot be unpacked; an op of several results takes `outputs`")

    def __bool__(self) -> bool:
        raise TypeError("a tensor is neither true nor false; compare with None, or use numpy()")

    def __eq__(self, other: object) -> bool:
        """Whether it is the same tensor. `ops.equal` compares elements."""
        return isinstance(other, Tensor) and self._address == other._address

    def __hash__(self) -> int:
        return self._address

    def __repr__(self) -> str:
        dtype, sizes = self._type
        shape = "of unknown rank" if sizes is None else list(self.shape)
        return f"<Tensor '{self.name}': {dtype} {shape}>"

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", reflected=True)
    __matmul__, __rmatmul__ = _operator("@"), _operator("@", reflected=True)
    __floordiv__, __mod__ = _operator("//"), _operator("%")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    __and__, __or__ = _operator("&"), _operator("|")
    __neg__, __abs__, __invert__ = _operator("neg"), _operator("abs"), _operator("~")


class UnknownType(Error):
    """A tensor comes from an op that nothing defines. In a rule, that is no match."""


class Constant(Tensor):
    """As the annotation of a parameter: it matches only a constant."""


class Op:
    """An op of a model. In a replacement, calling it makes a copy on other operands."""

    def __init__(self, graph: _native.Graph, address: int) -> None:
        self._graph, self._address = graph, address
        name, place, inputs, outputs, self._is_node = graph.describe_op(address)
        self.name: str = name
        """Its name with the dialect, such as "paddle.relu"."""
        self.place: str = place
        """Where it is in the model's file."""
        self.inputs = [None if value is None else Tensor(graph, value) for value in inputs]
        """Its operands, with None for one that is left out."""
        self.outputs = [Tensor(graph, value) for value in outputs if value is not None]
        """Its results."""

    @property
    def attributes(self) -> dict[str, Any]:
        """Its attributes as Python values, with the defaults of those that it leaves out."""
        stored = self._graph.attributes_of(self._address)
        return {name: to_attribute(value) for name, value in stored.items()}

    def __call__(self, *operands: Any) -> Any:
        return unpack(current().rebuild(self, operands))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Op) and self._address == other._address

    def __hash__(self) -> int:
        return self._address

    def __repr__(self) -> str:
        return f"<Op {self.name} at {self.place}>"


class Elementwise(Op):
    """As the annotation of a parameter: calling it matches any elementwise op."""
