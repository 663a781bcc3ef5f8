"""Runs the first function of a rule on placeholders, and writes what it did as PDL."""

import enum
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from paddle_mlir._native import Error
from paddle_mlir.patterns import _pdl
from paddle_mlir.patterns._builder import OPERATORS, VARIADIC, Attributes, Builder
from paddle_mlir.patterns._tensor import Op, Tensor

if TYPE_CHECKING:
    from paddle_mlir.patterns._define import DefinedOp

_TERMS = {"+": "term.add", "-": "term.sub", "*": "term.mul", "/": "term.div"}
_RESULT_COUNTS = {
    "paddle.topk": 2,
    "paddle.skip_layer_norm": 2,
    "paddle.skip_rms_norm": 2,
    "onnx.TopK": 2,
    "onnx.DynamicQuantizeLinear": 3,
}


class Kind(enum.Enum):
    TENSOR = enum.auto()
    TENSORS = enum.auto()
    ATTRIBUTE = enum.auto()
    OP = enum.auto()


@dataclass(eq=False)
class Variable:
    """A parameter of the function."""

    parameter: inspect.Parameter
    kind: Kind
    is_constant: bool = False

    @staticmethod
    def of(parameter: inspect.Parameter) -> "Variable":
        # As text, an annotation reads the same whether or not it has been evaluated.
        words = set(re.findall(r"\w+", str(parameter.annotation)))
        if parameter.kind is parameter.VAR_KEYWORD:
            raise Error(f"error: name each attribute, in place of **{parameter.name}")
        if parameter.kind is parameter.KEYWORD_ONLY:
            return Variable(parameter, Kind.ATTRIBUTE)
        if "Elementwise" in words:
            return Variable(parameter, Kind.OP)
        is_list = parameter.kind is parameter.VAR_POSITIONAL or words & {"list", "Sequence"}
        return Variable(parameter, Kind.TENSORS if is_list else Kind.TENSOR, "Constant" in words)

    @property
    def name(self) -> str:
        return self.parameter.name


@dataclass(eq=False)
class Node:
    """An op or a term. An operand is a Placeholder, None, a number or an array."""

    name: str | None
    operands: Sequence[Any] = ()
    attributes: Attributes = field(default_factory=dict)
    results: int = 1
    foreign: bool = False
    takes_any_attributes: bool = False
    # For an op that is a parameter.
    variable: Variable | None = None
    place: str = field(default_factory=_pdl.callers_location)

    @property
    def takes_list(self) -> bool:
        return self.name in VARIADIC or self.foreign or self.name is None


class Placeholder(Tensor):
    """A parameter, or a result of a node. Nothing is known of it yet."""

    def __init__(self, source: Variable | Node, position: int = 0) -> None:
        self.source, self.position = source, position
        # Whether it stands for each of several operands.
        self.is_repeated: bool = (
            source.kind is Kind.TENSORS
            if isinstance(source, Variable)
            else not source.takes_list and any(map(is_repeated, source.operands))
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("_graph", "_address"):
            raise Error(
                "error: shapes and values are only known once a rule has matched:"
                " ask for them in `where` or in the replacement"
            )
        raise AttributeError(f"a tensor has no attribute {name!r}")

    def __eq__(self, other: object) -> NoReturn:
        raise Error("error: == cannot be traced: use ops.equal, or compare in `where`")

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<placeholder for {self.source.name}>"


class _OpPlaceholder(Op):
    def __init__(self, variable: Variable) -> None:
        self.variable = variable


def is_repeated(operand: Any) -> bool:
    return isinstance(operand, Placeholder) and operand.is_repeated


def is_attribute(operand: Any) -> bool:
    source = operand.source if isinstance(operand, Placeholder) else None
    return isinstance(source, Variable) and source.kind is Kind.ATTRIBUTE


def count_results(name: str, operands: Sequence[Any], attributes: Attributes) -> int:
    if name != "onnx.Split":
        return _RESULT_COUNTS.get(name, 1)
    sizes = attributes.get("split", operands[1] if len(operands) > 1 else None)
    if isinstance(sizes, list | tuple | np.ndarray):
        return len(sizes)
    count = attributes.get("num_outputs")
    return count if isinstance(count, int) else 2


class Tracer(Builder):
    """Makes nodes. Operators are terms, so that they match any spelling."""

    def add(self, node: Node) -> list[Tensor]:
        return [Placeholder(node, position) for position in range(node.results)]

    def op(
        self,
        name: str,
        operands: Sequence[Any],
        attributes: Attributes,
        outputs: int | Sequence[Tensor] | None = None,
        foreign: bool = False,
    ) -> list[Tensor]:
        if outputs is None:
            outputs = count_results(name, operands, attributes)
        results = outputs if isinstance(outputs, int) else len(outputs)
        return self.add(Node(name, operands, _pdl.with_dtypes(attributes), results, foreign))

    def defined(
        self, op: "DefinedOp", operands: Sequence[Any], attributes: Attributes
    ) -> list[Tensor]:
        return self.op(op.name, operands, attributes, op.outputs, foreign=True)

    def rebuild(self, op: Op, operands: Sequence[Any]) -> list[Tensor]:
        assert isinstance(op, _OpPlaceholder)
        return self.add(Node(None, operands, variable=op.variable))

    def operator(self, symbol: str, operands: Sequence[Any]) -> Tensor:
        if symbol == "neg":
            node = Node("term.mul", [-1.0, *operands])
        elif symbol == "**" and isinstance(operands[1], int | float | np.number):
            node = Node("term.pow", operands[:1], {"value": float(operands[1])})
        else:
            node = Node("@" if symbol == "@" else _TERMS.get(symbol, OPERATORS[symbol]), operands)
        return self.add(node)[0]

    def either(self, alternatives: Sequence[Any], which: Any) -> Tensor:
        if not alternatives:
            raise Error("error: either() needs an alternative")
        attributes = {} if which is None else {"which": which}
        return self.add(Node("term.either", alternatives, attributes))[0]


def placeholder_for(variable: Variable) -> Any:
    if variable.kind is Kind.OP:
        return _OpPlaceholder(variable)
    # One item stands for all of a list.
    return [Placeholder(variable)] if variable.kind is Kind.TENSORS else Placeholder(variable)


def caller(
    function: Callable[..., Any], variables: Sequence[Variable]
) -> Callable[[dict[Variable, Any]], Any]:
    """For a function that has the parameters of the first: in their order, or some by name."""
    by_name = {variable.name: variable for variable in variables}
    own = inspect.signature(function).parameters.values()
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in own)
    named = [parameter for parameter in own if parameter.kind is not parameter.VAR_KEYWORD]
    if all(parameter.name in by_name for parameter in named):
        order = [p for p in named if p.kind is not p.KEYWORD_ONLY]
    else:
        order = [v.parameter for v in variables if v.kind is not Kind.ATTRIBUTE]
    positional = [(by_name.pop(p.name), p.kind is p.VAR_POSITIONAL) for p in order]
    names = {parameter.name for parameter in named}
    keywords = {name: v for name, v in by_name.items() if takes_any or name in names}

    def call(values: dict[Variable, Any]) -> Any:
        arguments: list[Any] = []
        for variable, is_starred in positional:
            arguments += values[variable] if is_starred else [values[variable]]
        return function(*arguments, **{name: values[v] for name, v in keywords.items()})

    return call


def call_with(function: Callable[..., Any], values: dict[Variable, Any]) -> Any:
    return caller(function, list(values))(values)


def walk(values: Sequence[Any]) -> Iterator[Variable | Node]:
    """All that the values are computed from, each once."""
    seen: set[Variable | Node] = set()
    pending = list(values)
    while pending:
        value = pending.pop()
        if not isinstance(value, Placeholder) or value.source in seen:
            continue
        seen.add(value.source)
        yield value.source
        if isinstance(value.source, Node):
            pending += [*value.source.operands, *value.source.attributes.values()]


class Trace:
    """What a function matches."""

    def __init__(self, function: Callable[..., Any]) -> None:
        code = getattr(inspect.unwrap(function), "__code__", None)
        self.file: str = code.co_filename if code else ""
        self.line: int = code.co_firstlineno if code else 0
        self.variables = [Variable.of(p) for p in inspect.signature(function).parameters.values()]
        with Tracer().active():
            returned = call_with(function, {v: placeholder_for(v) for v in self.variables})
        self.roots = list(returned) if isinstance(returned, list | tuple) else [returned]
        if not self.roots or not all(
            isinstance(root, Placeholder) and isinstance(root.source, Node) and not root.is_repeated
            for root in self.roots
        ):
            self.refuse("must return the result of an op, or a tuple of those")
        self.nodes = [source for source in walk(self.roots) if isinstance(source, Node)]
        used = [*walk(self.roots), *(node.variable for node in self.nodes)]
        for variable in self.variables:
            if (count := used.count(variable)) == 0:
                self.refuse(f"does not use its parameter '{variable.name}'")
            if count > 1:
                self.refuse(f"calls '{variable.name}' more than once")

    def refuse(self, problem: str) -> NoReturn:
        raise Error(f"{self.file}:{self.line}: error: the function to be matched {problem}")
