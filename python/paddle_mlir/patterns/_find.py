"""Finds the places where a function matches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paddle_mlir import _native
from paddle_mlir.patterns._match import MatchText
from paddle_mlir.patterns._rule import read_match
from paddle_mlir.patterns._tensor import Op, Tensor
from paddle_mlir.patterns._trace import Kind, Trace, call_with


@dataclass(frozen=True)
class Match:
    """A result of `Module.find`. `match.x` and `match["x"]` give what parameter `x` matched."""

    tensors: dict[str, Any]
    """By parameter. One that is a list has a list, and one that did not match has None."""
    attributes: dict[str, Any]
    ops: dict[str, Op]
    outputs: list[Tensor]
    """The roots."""
    place: str
    """The file, op and tensor of the first root."""

    def __getitem__(self, parameter: str) -> Any:
        return (self.tensors | self.attributes | self.ops)[parameter]

    def __getattr__(self, parameter: str) -> Any:
        if parameter.startswith("_") or parameter not in self.tensors | self.attributes | self.ops:
            raise AttributeError(f"the function has no parameter {parameter!r}")
        return self[parameter]


def find(
    model: _native.Model,
    graph: _native.Graph,
    trace: Trace,
    where: Callable[..., Any] | None,
) -> list[Match]:
    # Several roots match in each of their orders.
    matches: dict[frozenset[Tensor], Match] = {}

    def collect(graph: _native.Graph, arguments: list[Any]) -> str:
        values, roots = read_match(trace, graph, arguments)
        if frozenset(roots) in matches or (where is not None and not call_with(where, values)):
            return "it is not wanted"

        def select(*kinds: Kind) -> dict[str, Any]:
            return {v.name: value for v, value in values.items() if v.kind in kinds}

        place = roots[0].op.place if roots[0].op else ""
        tensors = select(Kind.TENSOR, Kind.TENSORS)
        match = Match(tensors, select(Kind.ATTRIBUTE), select(Kind.OP), roots, place)
        matches[frozenset(roots)] = match
        return "there may be more"

    text = MatchText(trace)
    text.call("collect", *text.arguments)
    text.call("ReplaceValue", text.roots[0], text.roots[0], in_rewrite=True)
    rewrite = text.lines.pop()
    _native.find(model, graph, [(text.pattern("find", 0, [rewrite]), True)], {"collect": collect})
    return list(matches.values())
