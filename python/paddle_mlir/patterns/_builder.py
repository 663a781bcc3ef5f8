"""What a call such as `ops.relu(x)` does depends on whose function makes it.

While a rule's first function is traced, the call describes an op to be matched. In its
replacement, it makes one. The builder of the moment decides.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from paddle_mlir._native import Error

if TYPE_CHECKING:
    from paddle_mlir.patterns._define import DefinedOp
    from paddle_mlir.patterns._tensor import Op, Tensor

Attributes = Mapping[str, Any]

# The ops that Python's operators make. In a match, most of them are terms.
OPERATORS = {
    "+": "paddle.add",
    "-": "paddle.subtract",
    "*": "paddle.multiply",
    "/": "paddle.divide",
    "**": "paddle.pow",
    "@": "paddle.matmul",
    "//": "paddle.floor_divide",
    "%": "paddle.remainder",
    "<": "paddle.less_than",
    "<=": "paddle.less_equal",
    ">": "paddle.greater_than",
    ">=": "paddle.greater_equal",
    "&": "paddle.bitwise_and",
    "|": "paddle.bitwise_or",
    "neg": "paddle.neg",
    "abs": "paddle.abs",
    "~": "paddle.logical_not",
}

# The ops that take any number of operands, which may thus come as one list.
VARIADIC = {"paddle.concat"} | {
    f"onnx.{name}" for name in ["Concat", "Einsum", "Max", "Mean", "Min", "Sum"]
}


class Builder(ABC):
    @abstractmethod
    def op(
        self,
        name: str,
        operands: Sequence[Any],
        attributes: Attributes,
        outputs: "int | Sequence[Tensor] | None" = None,
        foreign: bool = False,
    ) -> "list[Tensor]":
        """The results of an op. `outputs` is their number, or a tensor that each is like."""

    @abstractmethod
    def defined(
        self, op: "DefinedOp", operands: Sequence[Any], attributes: Attributes
    ) -> "list[Tensor]": ...

    @abstractmethod
    def rebuild(self, op: "Op", operands: Sequence[Any]) -> "list[Tensor]": ...

    def operator(self, symbol: str, operands: Sequence[Any]) -> "Tensor":
        return self.op(OPERATORS[symbol], operands, {})[0]

    def index(self, x: "Tensor", index: Any) -> "Tensor":
        raise Error("error: a tensor can only be sliced once it is matched; here, use ops.slice")

    def either(self, alternatives: Sequence[Any], which: Any) -> "Tensor":
        raise Error("error: only the first function of a rule can have alternatives")

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Builder | None] = ContextVar("builder", default=None)


def current() -> Builder:
    builder = _current.get()
    if builder is None:
        raise Error("error: ops can only be called in the two functions of a rule")
    return builder


def unpack(results: "list[Tensor]") -> Any:
    return results[0] if len(results) == 1 else tuple(results)
