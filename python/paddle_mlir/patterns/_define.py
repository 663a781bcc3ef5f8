"""Ops of your own."""

import inspect
from collections.abc import Callable, Collection
from typing import Any

from paddle_mlir._native import Error
from paddle_mlir.patterns._builder import current, unpack
from paddle_mlir.patterns._ops import onnx
from paddle_mlir.patterns._rewrite import Rewriter, as_list
from paddle_mlir.patterns._rule import Rule
from paddle_mlir.patterns._tensor import Tensor

# By name. A later definition replaces an earlier one.
_definitions: dict[str, "DefinedOp"] = {}


class DefinedOp:
    """Called in a replacement, it makes the op. In a function to be matched, it matches it."""

    def __init__(self, name: str, body: Callable[..., Any], outputs: int) -> None:
        self.name, self.body, self.outputs = name, body, outputs
        self.__name__, self.__doc__ = name.rpartition(".")[2], body.__doc__
        self.__signature__ = inspect.signature(body)

    def __call__(self, *inputs: Any, **attributes: Any) -> Any:
        bound = self.__signature__.bind(*inputs, **attributes)
        bound.apply_defaults()
        return unpack(current().defined(self, bound.args, bound.kwargs))


class _NodeRule(Rule):
    """Gives the body of a defined op to a node of its name that came from a file."""

    def __init__(self, op: DefinedOp) -> None:
        def match(*inputs: Tensor) -> Any:
            return onnx.node(op.name, *inputs)

        super().__init__(match, op, name=op.name)
        self._op = op
        self._trace.nodes[0].takes_any_attributes = True

    def _call_replace(self, graph: Any, values: Any, roots: list[Tensor]) -> str:
        node = roots[0].op
        if node is None or not node._is_node:
            return "it has its body"
        rewriter = Rewriter(graph, node.outputs)
        with rewriter.active():
            results = as_list(self._op(*node.inputs, **node.attributes))
        rewriter.replace(node.outputs[: len(results)], results[: len(node.outputs)])
        return ""


def define_op(name: str, *, outputs: int = 1) -> Callable[[Callable[..., Any]], DefinedOp]:
    """Defines an op, such as "acme.ScaledSilu", by the function that it decorates.

    Positional parameters are its inputs, and keyword-only ones its attributes. The body runs for
    each use, as a replacement does. It also serves the nodes of that name in the models that this
    process loads. `outputs` is how many results it has where it is matched.
    """
    domain, _, kind = name.rpartition(".")
    if not domain or not kind or domain in ("paddle", "onnx"):
        raise Error(f"error: '{name}' is not a name such as 'acme.MyOp', in a domain of your own")

    def define(body: Callable[..., Any]) -> DefinedOp:
        _definitions[name] = DefinedOp(name, body, outputs)
        return _definitions[name]

    return define


def has_definitions() -> bool:
    return bool(_definitions)


def rules_giving_bodies(names: Collection[str]) -> list[Rule]:
    return [_NodeRule(op) for name, op in _definitions.items() if name in names]
