"""Makes the ops of a replacement, for one match."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from paddle_mlir import _native
from paddle_mlir._native import Error
from paddle_mlir.patterns import _pdl
from paddle_mlir.patterns._builder import VARIADIC, Attributes, Builder
from paddle_mlir.patterns._tensor import Op, Size, Tensor, size_key

if TYPE_CHECKING:
    from paddle_mlir.patterns._define import DefinedOp

_FIRST, _LAST = -(2**63) + 1, 2**63 - 1

_ONNX_ELEMENTWISE = {
    f"onnx.{name}"
    for name in [
        "Add",
        "Clip",
        "Div",
        "Equal",
        "Greater",
        "GreaterOrEqual",
        "Less",
        "LessOrEqual",
        "Mod",
        "Mul",
        "Pow",
        "PRelu",
        "Sub",
        "Where",
    ]
}
# The operands that are numbers of the first one's type, of ops whose others are indices.
_DATA_OPERANDS = {
    "paddle.set_value": 1,
    "paddle.put_along_axis": 2,
    "paddle.scatter_nd": 2,
    "onnx.Pad": 2,
}
# Unlike shapes that do not fit, these faults would be the same for every match.
_MISTAKE = re.compile(
    "requires attribute|operands, but found|requires a single operand|attribute '.*' failed to"
)


class Declined(BaseException):
    """An op does not fit this match. `except Exception` in a user's function lets it pass."""


def takes_data(name: str, position: int) -> bool:
    """Whether integers in this place are to have the type of the other operands."""
    return (
        name in _ONNX_ELEMENTWISE
        or name in VARIADIC
        or name in ("paddle.matmul", "paddle.layer_norm", "paddle.rms_norm")
        or _DATA_OPERANDS.get(name) == position
        or _native.is_elementwise(name)
    )


def _is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "biu"


def _holds(items: Any, kind: type) -> bool:
    return isinstance(items, kind) or (
        isinstance(items, list | tuple) and any(isinstance(item, kind) for item in items)
    )


class Rewriter(Builder):
    def __init__(self, graph: _native.Graph, roots: Sequence[Tensor]) -> None:
        self._graph, self._roots = graph, roots
        # What sizes are read from inside the body of a defined op.
        self._sources: list[int] = []
        # The arrays whose addresses native code has been given.
        self._arrays: list[NDArray[Any]] = []

    def _made(self, addresses: Sequence[int | None] | None) -> list[Tensor]:
        if addresses is None or None in addresses:
            reason = self._graph.error()
            raise Error(f"error: {reason}") if _MISTAKE.search(reason) else Declined(reason)
        return [Tensor(self._graph, address) for address in addresses if address is not None]

    def _address(self, tensor: Tensor | None) -> int:
        if tensor is not None and tensor._graph is not self._graph:
            raise Error("error: a replacement can only use the tensors of its own match")
        return 0 if tensor is None else tensor._address

    def _array(self, array: NDArray[Any]) -> tuple[str, list[int], int]:
        dense = np.asarray(array, array.dtype.newbyteorder("="), order="C")
        self._arrays.append(dense)
        return dense.dtype.name, list(dense.shape), dense.ctypes.data

    def _attribute(self, value: Any) -> Any:
        if isinstance(value, Size):
            raise Declined("an attribute would be a size that is only known at run time")
        if (dtype := _pdl.as_dtype(value)) is not None:
            return dtype.name.encode()
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        if isinstance(value, list | tuple | range):
            return [self._attribute(item) for item in value]
        if not isinstance(value, bool | int | float | str):
            raise Error(f"error: {value!r} cannot be an attribute")
        return value

    def _attributes(self, attributes: Attributes) -> dict[str, Any]:
        return {
            name: self._array(value)
            if name == "value" and isinstance(value, np.ndarray)
            else self._attribute(value)
            for name, value in _pdl.with_dtypes(attributes).items()
        }

    def _sizes(self, items: Any) -> Tensor:
        """An i64 tensor of sizes, some of which are only known at run time."""
        if _holds(items, Tensor):
            parts = [self.op("paddle.reshape", [item, [-1]], {})[0] for item in items]
            return self.op("paddle.concat", parts, {})[0]
        keys = [size_key(size) for size in ([items] if isinstance(items, Size) else items)]
        (vector,) = self._made([self._graph.sizes(keys, self._sources)])
        return self.op("paddle.reshape", [vector, []], {})[0] if isinstance(items, Size) else vector

    def to_tensor(self, value: Any, like: np.dtype[Any], is_data: bool) -> Tensor:
        """Python's floats and NumPy's float64 take the type `like`, and so does any data."""
        if isinstance(value, Tensor):
            return value
        if _holds(value, Size) or _holds(value, Tensor):
            sizes = self._sizes(value)
            return self.op("paddle.cast", [sizes], {"dtype": like})[0] if is_data else sizes
        array = np.asarray(value)
        if array.dtype.kind in "OSUc":
            raise Error(f"error: {value!r} cannot be a tensor")
        if array.size == 0 and not isinstance(value, np.ndarray):
            array = array.astype(np.int64)
        if is_data and array.dtype != bool:
            converted = array.astype(like)
            if not _is_real(like) and not np.array_equal(converted, array):
                raise Declined(f"{like} does not hold the constant {array.ravel()[:4]}")
            array = converted
        elif array.dtype == np.float64:
            array = array.astype(like if _is_real(like) else np.float32)
        return self._made([self._graph.constant(self._array(array))])[0]

    def _operands(self, name: str, operands: Sequence[Any]) -> list[int]:
        tensors = [operand for operand in operands if isinstance(operand, Tensor)]
        like = np.dtype(np.float32)
        if len(tensors) < sum(operand is not None for operand in operands):
            typed = (x.dtype for x in [*tensors, *self._roots] if x._type[0] not in (None, "bool"))
            like = next(typed, like)
        return [
            self._address(
                None
                if x is None
                else self.to_tensor(x, like, bool(tensors) and takes_data(name, i))
            )
            for i, x in enumerate(operands)
        ]

    def op(
        self,
        name: str,
        operands: Sequence[Any],
        attributes: Attributes,
        outputs: int | Sequence[Tensor] | None = None,
        foreign: bool = False,
    ) -> list[Tensor]:
        likes = [] if outputs is None or isinstance(outputs, int) else outputs
        count = outputs if isinstance(outputs, int) else len(likes)
        results = self._graph.create(
            name,
            self._operands(name, operands),
            self._attributes(attributes),
            max(count, 1),
            [self._address(like) for like in likes],
        )
        return self._made(results)[: count or None]

    def rebuild(self, op: Op, operands: Sequence[Any]) -> list[Tensor]:
        if op._graph is not self._graph:
            raise Error("error: a replacement can only use the ops of its own match")
        return self._made(self._graph.rebuild(op._address, self._operands(op.name, operands)))

    def defined(
        self, op: "DefinedOp", operands: Sequence[Any], attributes: Attributes
    ) -> list[Tensor]:
        addresses = self._operands(op.name, operands)
        inputs = [Tensor(self._graph, address) if address else None for address in addresses]
        outer, self._sources = self._sources, [address for address in addresses if address]
        try:
            results = as_list(op.body(*inputs, **attributes))
            addresses = self._operands(op.name, results)
            return self._made(
                self._graph.wrap(op.name, self._sources, addresses, self._attributes(attributes))
            )
        finally:
            self._sources = outer

    def index(self, x: Tensor, index: Any) -> Tensor:
        items = list(index) if isinstance(index, tuple) else [index]
        taken = sum(item is not None and item is not ... for item in items)
        if taken > x.ndim:
            raise IndexError(f"{taken} indices for a tensor of {x.ndim} axes")
        gap = next((i for i, item in enumerate(items) if item is ...), len(items))
        items[gap : gap + 1] = [slice(None)] * (x.ndim - taken)
        ranges, dropped = [], []
        for axis, item in enumerate(item for item in items if item is not None):
            if isinstance(item, int | np.integer | Size):
                dropped.append(axis)
                item = slice(item, None if item == -1 else item + 1)
            if not isinstance(item, slice):
                raise Error(f"error: {item!r} is no slice or integer; ops.gather takes indices")
            step = 1 if item.step is None else item.step
            start = (0 if step > 0 else _LAST) if item.start is None else item.start
            stop = (_LAST if step > 0 else _FIRST) if item.stop is None else item.stop
            if item != slice(None):
                ranges.append((axis, start, stop, step))
        if ranges:
            axes, starts, stops, steps = zip(*ranges, strict=True)
            (x,) = self.op("paddle.slice", [x, starts, stops], {"axes": axes, "steps": steps})
        if dropped:
            (x,) = self.op("paddle.squeeze", [x], {"axis": dropped})
        kept = [item for item in items if item is None or isinstance(item, slice)]
        if added := [axis for axis, item in enumerate(kept) if item is None]:
            (x,) = self.op("paddle.unsqueeze", [x], {"axis": added})
        return x

    def replace(self, roots: Sequence[Tensor], values: Sequence[Any]) -> None:
        """A number stands for a whole tensor of it."""
        for root, value in zip(roots, values, strict=True):
            if not isinstance(value, Tensor):
                is_number = np.ndim(value) == 0
                value = self.to_tensor(value, root.dtype, is_data=True)
                if is_number and root.ndim > 0:
                    (value,) = self.op("paddle.expand", [value, root.shape], {})
            self._graph.replace(root._address, self._address(value))


def as_list(returned: Any) -> list[Any]:
    """A tuple, or a list of tensors, is several results."""
    is_several = isinstance(returned, tuple) or (
        isinstance(returned, list) and _holds(returned, Tensor)
    )
    return list(returned) if is_several else [returned]
