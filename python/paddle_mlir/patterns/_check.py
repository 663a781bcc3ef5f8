"""Tries to refute rules on graphs that are generated from them."""

import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from paddle_mlir import _native
from paddle_mlir._fork import compiler_step

# Takes the arguments of a native, and returns why it declines, or "".
Callback = Callable[[_native.Graph, list[Any]], str]


@dataclass(frozen=True)
class Check:
    """What came of checking a rule. As a string, it is what `check-patterns` prints."""

    name: str
    verdict: Literal["proved", "tested", "refuted", "unchecked"]
    instances: int
    text: str
    has_warning: bool

    def __str__(self) -> str:
        return self.text

    def passes(self, strict: bool) -> bool:
        return self.verdict != "refuted" and not (strict and self.verdict == "unchecked")


def list_literals(function: Callable[..., Any] | None) -> Iterator[Any]:
    """The numbers and words in a function's code, which are likely to decide a match."""

    def visit(value: Any) -> Iterator[Any]:
        if isinstance(value, types.CodeType):
            for constant in value.co_consts:
                yield from visit(constant)
        elif isinstance(value, tuple | frozenset):
            for item in sorted(value, key=repr):
                yield from visit(item)
            if isinstance(value, tuple) and all(type(item) is int for item in value):
                yield value
        elif isinstance(value, float | str) or (type(value) is int and abs(value) < 2**63):
            yield value

    return visit(getattr(function, "__code__", None))


def run_check(source: str, callbacks: dict[str, Callback], *, strict: bool, seed: int) -> Check:
    """Checks the one pattern in the PDL `source`, and writes a reproducer if it is refuted."""
    raised: list[str] = []

    # A generated graph may have a rank or a type that the rule's author never thought of.
    def declining(callback: Callback) -> Callback:
        def call(graph: _native.Graph, arguments: list[Any]) -> str:
            try:
                return callback(graph, arguments)
            except Exception as error:
                reason = f"it raises {type(error).__name__}: {error}"
                raised[:] = raised or [reason]
                return reason

        return call

    # Some weights are infinite, and NumPy would warn of what a rule computes from them.
    with compiler_step(), np.errstate(all="ignore"):
        [(name, verdict, instances, text, warning, reproducer)] = _native.check_patterns(
            [(source, True)], {key: declining(one) for key, one in callbacks.items()}, strict, seed
        )
    if verdict == "refuted":
        text += f"\n  {_native.write_reproducer(name, reproducer)}"
    elif raised and verdict != "unchecked":
        text += f"\n  note: on some graphs {raised[0]}"
    return Check(name, verdict, instances, text, bool(warning) or verdict == "unchecked")
