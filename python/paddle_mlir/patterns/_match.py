"""The PDL that matches what a function was traced to."""

from typing import Any

import numpy as np

from paddle_mlir._native import Error
from paddle_mlir.patterns import _pdl
from paddle_mlir.patterns._trace import (
    Kind,
    Node,
    Placeholder,
    Trace,
    Variable,
    is_attribute,
    is_repeated,
    walk,
)


class MatchText(_pdl.Text):
    """The match half of a pattern. `arguments` has a name for each variable and then each root."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(_pdl.location(trace.file, trace.line))
        self._trace = trace
        self._ops: dict[Node, str] = {}
        self._names_onnx = any(
            node.foreign or (node.name or "").startswith("onnx.") for node in trace.nodes
        )
        # Constraints wait until all ops are written.
        self._checks: list[tuple[str, Any]] = []
        self.names = {v: self._declare(v) for v in trace.variables if v.kind is not Kind.OP}
        self.roots = [self._value(root) for root in trace.roots]
        for variable in trace.variables:
            self._constrain(variable)
        for name, expected in self._checks:
            elements = self.call("ElementsOf", name, gives=_pdl.ATTRIBUTE)
            self.call("IsEqual", elements, self.attribute(expected.ravel()))
            if expected.ndim > 1:
                self.call("HasShape", name, self.attribute(expected.shape))
        self.arguments = [*(self.names[variable] for variable in trace.variables), *self.roots]

    def pattern(self, name: str, benefit: int, rewrite: list[str]) -> str:
        """The engine starts from the last root that no other is computed from."""
        sources = [root.source for root in self._trace.roots]
        inner = {source for root in sources for source in walk(root.operands)}
        root = self._ops[next(source for source in reversed(sources) if source not in inner)]
        body = [*self.lines, f"pdl.rewrite {root} {{", *rewrite, f"}} {self.place}"]
        heading = f"pdl.pattern @{_pdl.quote(name)} : benefit({benefit}) {{"
        return "\n  ".join([heading, *body]) + f"\n}} {self.place}\n"

    def _is_range(self, variable: Variable) -> bool:
        """A list whose items go straight into a list of operands may also be empty."""
        return variable.kind is Kind.TENSORS and all(
            node.takes_list
            for node in self._trace.nodes
            for operand in node.operands
            if isinstance(operand, Placeholder) and operand.source is variable
        )

    def _declare(self, variable: Variable) -> str:
        if variable.kind is Kind.ATTRIBUTE:
            return self.define(_pdl.ATTRIBUTE, "pdl.attribute attributes {paddle.shared}")
        if self._is_range(variable):
            return self.define(_pdl.RANGE, "pdl.operands")
        is_shared = variable.kind is Kind.TENSOR
        return self.define(_pdl.VALUE, "pdl.operand" + " {paddle.shared}" * is_shared)

    def _constrain(self, variable: Variable) -> None:
        name = self.names[variable]
        if variable.kind is Kind.ATTRIBUTE:
            self.call("OptionalAttr", name)
        elif variable.kind is Kind.OP:
            self.call("IsElementwise", name)
            self.names[variable] = self.call("CommonOp", name, gives=_pdl.OPERATION)
        elif variable.parameter.default is None:
            self.call("Optional", name)
        elif not self._is_range(variable):
            self.call("IsGiven", name)
        if variable.is_constant:
            self.call("AreConstant" if self._is_range(variable) else "IsConstant", name)

    def _attribute(self, value: Any) -> str:
        if is_attribute(value):
            return self.names[value.source]
        if isinstance(value, Placeholder):
            raise Error(
                "error: an attribute must be a literal or a keyword-only parameter;"
                " `where` can compute with those"
            )
        return self.attribute(value)

    def _value(self, operand: Any, node: Node | None = None) -> str:
        place = node.place if node else ""
        if operand is None:
            return self.result(self.operation("onnx.none", place=place))
        if is_attribute(operand) or isinstance(operand, int | float | np.number):
            number = {"value": self._attribute(operand)}
            return self.result(self.operation("term.num", (), number, place=place))
        if not isinstance(operand, Placeholder):
            self._checks.append((self.define(_pdl.VALUE, "pdl.operand"), np.asarray(operand)))
            return self._checks[-1][0]
        if isinstance(operand.source, Variable):
            return self.names[operand.source]
        if operand.source not in self._ops:
            self._ops[operand.source] = self._op(operand.source)
        return self.result(self._ops[operand.source], operand.position)

    def _operands(self, node: Node) -> list[str]:
        operands = list(node.operands)
        while operands and operands[-1] is None:
            operands.pop()
        names = []
        for operand in operands:
            name = self._value(operand, node)
            if node.takes_list and is_repeated(operand):
                source = operand.source
                if isinstance(source, Node) or not self._is_range(source):
                    name = self.result(self.operation("term.each", [name], place=node.place))
            names.append(name)
        return names

    def _op(self, node: Node) -> str:
        operands = self._operands(node)
        attributes = {key: self._attribute(value) for key, value in node.attributes.items()}
        is_open = node.takes_any_attributes or (node.name or "term.").startswith("term.")
        marks = ["paddle.defaults"] * (not is_open) + ["paddle.foreign"] * node.foreign
        # Only a Split means something else if it has more results than are named.
        results = node.results if node.name == "onnx.Split" else None

        def write(name: str | None) -> str:
            return self.operation(name, operands, attributes, results, marks, node.place)

        if node.name == "@" and self._names_onnx:
            products = [self.result(write(name)) for name in ("onnx.MatMul", "paddle.matmul")]
            return self.operation("term.either", products, place=node.place)
        name = write("paddle.matmul" if node.name == "@" else node.name)
        if node.variable is not None:
            self.names[node.variable] = name
        return name
