"""Traces a replacement too, so that a rule runs without Python."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from paddle_mlir._native import Error
from paddle_mlir.patterns import _pdl
from paddle_mlir.patterns._builder import Attributes, Builder
from paddle_mlir.patterns._match import MatchText
from paddle_mlir.patterns._rewrite import as_list, takes_data
from paddle_mlir.patterns._tensor import Op, Tensor
from paddle_mlir.patterns._trace import (
    Kind,
    Node,
    Placeholder,
    Trace,
    Tracer,
    Variable,
    call_with,
    is_attribute,
    placeholder_for,
)

if TYPE_CHECKING:
    from paddle_mlir.patterns._define import DefinedOp


def _refuse(what: str) -> NoReturn:
    raise Error(f"error: {what}")


class _ReplacementTracer(Tracer):
    """Operators are plain ops here, and a defined op is its body with a node that wraps that."""

    operator = Builder.operator
    either = Builder.either

    def defined(
        self, op: "DefinedOp", operands: Sequence[Any], attributes: Attributes
    ) -> list[Tensor]:
        if len(attributes) > 1:
            _refuse(f"{op.name} has more than one attribute")
        results = as_list(op.body(*operands, **attributes))
        return self.add(Node("wrap " + op.name, [*results, *operands], attributes, len(results)))

    def rebuild(self, op: Op, operands: Sequence[Any]) -> list[Tensor]:
        if any(not isinstance(operand, Placeholder) for operand in operands):
            _refuse("it passes a literal to a matched op")
        return super().rebuild(op, operands)


class _Steps:
    def __init__(self, text: MatchText) -> None:
        self._text = text
        self._results: dict[Node, list[str]] = {}

    def _call(self, name: str, *arguments: str, gives: str = _pdl.VALUE) -> str:
        return self._text.call(name, *arguments, gives=gives, in_rewrite=True)

    def _attribute(self, value: Any) -> str:
        if is_attribute(value):
            return self._text.names[value.source]
        if isinstance(value, Placeholder):
            _refuse("it computes with an attribute")
        return self._text.attribute(value)

    def value(self, operand: Any, like: str, is_data: bool = True) -> str:
        if operand is None:
            return self._text.result(self._text.operation("onnx.none"))
        if isinstance(operand, Placeholder) and not is_attribute(operand):
            if isinstance(operand.source, Variable):
                return self._text.names[operand.source]
            if operand.source not in self._results:
                self._results[operand.source] = self._op(operand.source)
            return self._results[operand.source][operand.position]
        if isinstance(operand, float) or (
            is_data and (is_attribute(operand) or isinstance(operand, int | np.number))
        ):
            return self._call("ScalarLike", like, self._attribute(operand))
        if is_data or not (is_attribute(operand) or np.asarray(operand).dtype.kind == "i"):
            _refuse("it makes a constant of an array")
        return self._call("AsTensor", self._attribute(operand))

    def _op(self, node: Node) -> list[str]:
        text, name = self._text, node.name or ""
        tensors = [x for x in node.operands if isinstance(x, Placeholder) and not is_attribute(x)]
        like = self.value(tensors[-1 if name.endswith("here") else 0], "") if tensors else ""
        operands = [
            self.value(operand, like or text.roots[0], takes_data(name, position))
            for position, operand in enumerate(node.operands)
        ]
        attributes = {key: self._attribute(value) for key, value in node.attributes.items()}
        if node.variable is not None:
            return [self._call("Rebuild", text.names[node.variable], text.range(operands))]
        if name.startswith("wrap "):
            op = self._call(
                "WrapWith" if attributes else "Wrap",
                text.attribute(name.removeprefix("wrap ")),
                text.range(operands[: node.results]),
                text.range(operands[node.results :]),
                *(
                    part
                    for key, value in attributes.items()
                    for part in (text.attribute(key), value)
                ),
                gives=_pdl.OPERATION,
            )
        else:
            marks = ["paddle.foreign"] * node.foreign
            op = text.operation(name, operands, attributes, None, marks, node.place)
        return [text.result(op, position) for position in range(node.results)]


def trace_replacement(trace: Trace, text: MatchText, replace: Callable[..., Any]) -> None:
    """Appends the steps of the rewrite to `text`."""
    for variable in trace.variables:
        if variable.kind is Kind.TENSORS or variable.parameter.default is None:
            _refuse(f"its parameter '{variable.name}' is a list or may be None")
    if any(node.name == "term.either" for node in trace.nodes):
        _refuse("it has alternatives")
    with _ReplacementTracer().active():
        returned = as_list(call_with(replace, {v: placeholder_for(v) for v in trace.variables}))
    if len(returned) != len(text.roots):
        _refuse(f"it returns {len(returned)} values for {len(text.roots)} roots")
    steps = _Steps(text)
    for root, value in zip(text.roots, returned, strict=True):
        text.call("ReplaceValue", root, steps.value(value, root), in_rewrite=True)
