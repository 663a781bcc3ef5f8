"""The rules of a Python file."""

import os
import runpy
import sys
from collections.abc import Iterable

from paddle_mlir._native import Error
from paddle_mlir.patterns._define import DefinedOp
from paddle_mlir.patterns._rule import Rule

Patterns = Rule | str | os.PathLike[str]


def load_rules(path: str) -> list[Rule]:
    """Those at the top level. One without a name takes that of its variable."""
    if not os.path.isfile(path):
        raise Error(f"error: cannot read '{path}': there is no such file")
    # As for a script, the modules beside it can be imported.
    folder = os.path.dirname(os.path.abspath(path))
    sys.path.insert(0, folder)
    try:
        variables = runpy.run_path(path)
    finally:
        sys.path.remove(folder)
    rules: list[Rule] = []
    for name, value in variables.items():
        if isinstance(value, Rule) and value not in rules:
            value.name = value.name if value.is_named else name
            rules.append(value)
    if not rules and not any(isinstance(value, DefinedOp) for value in variables.values()):
        raise Error(f"error: '{path}' holds no Rule at its top level")
    return rules


def expand(patterns: Iterable[Patterns]) -> list[Patterns]:
    """With the rules of each Python file in its place."""
    expanded: list[Patterns] = []
    for pattern in patterns:
        if not isinstance(pattern, Rule | str | os.PathLike):
            raise TypeError(f"patterns are Rules and paths, not {type(pattern).__name__}")
        path = "" if isinstance(pattern, Rule) else os.fspath(pattern)
        expanded += load_rules(path) if path.lower().endswith(".py") else [pattern]
    return expanded
