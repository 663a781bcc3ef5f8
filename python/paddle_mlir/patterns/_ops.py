"""`ops.NAME`, `onnx.NAME`, and alternatives."""

from collections.abc import Callable, Sequence
from typing import Any

from paddle_mlir import _native
from paddle_mlir.patterns._builder import VARIADIC, current, unpack
from paddle_mlir.patterns._tensor import Tensor


class _Dialect:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __getattr__(self, mnemonic: str) -> Callable[..., Any]:
        name = self._prefix + mnemonic
        if problem := _native.check_op(name, []):
            raise AttributeError(problem)

        def call(
            *operands: Any, outputs: int | Sequence[Tensor] | None = None, **attributes: Any
        ) -> Any:
            if problem := _native.check_op(name, list(attributes)):
                raise _native.Error(f"error: {problem}")
            if name in VARIADIC and len(operands) == 1 and isinstance(operands[0], list | tuple):
                operands = tuple(operands[0])
            return unpack(current().op(name, operands, attributes, outputs))

        setattr(self, mnemonic, call)
        return call


class _Onnx(_Dialect):
    def node(
        self, name: str, /, *inputs: Any, outputs: int | Sequence[Tensor] = 1, **attributes: Any
    ) -> Any:
        """A node of any domain, as in `onnx.node("com.microsoft.BiasGelu", x, bias)`.

        If nothing defines the op, a new node's results are taken to be like those that they
        replace. Where they go on into other new ops, `outputs` lists a tensor that each is like.
        """
        if "." not in name and not _native.check_op(f"onnx.{name}", []):
            return getattr(self, name)(*inputs, outputs=outputs, **attributes)
        name = name if "." in name else f"onnx.{name}"
        return unpack(current().op(name, inputs, attributes, outputs, foreign=True))


ops = _Dialect("paddle.")
"""Each op of the paddle dialect, and Paddle's own such as `fc`, with attributes by keyword."""
onnx = _Onnx("onnx.")
"""Each ONNX op. None leaves an input out, and `outputs` is the number of results.

`onnx.node("com.microsoft.BiasGelu", x, bias)` is a node of another domain.
"""


def either(*alternatives: Any, which: Any = None) -> Tensor:
    """Matches the first alternative that fits. The parameters of the others are None.

    A keyword-only parameter that is given as `which` gets that alternative's position.
    """
    return current().either(alternatives, which)


def maybe(function: Callable[[Tensor], Any], x: Tensor) -> Tensor:
    """Matches `function(x)`, or else `x` itself."""
    return either(function(x), x)
