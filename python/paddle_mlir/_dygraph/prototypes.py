"""The signatures of Paddle's C++ ops, from the headers that are installed with it.

A function of `paddle._C_ops` has no signature that Python can see, but takes the same arguments as
the C++ function of its name:

    PADDLE_API Tensor flip(const Tensor& x, const std::vector<int>& axis, ...);
"""

from __future__ import annotations

import ast
import functools
import re
from dataclasses import dataclass
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import paddle

_DECLARATION = re.compile(r"^PADDLE_API (.*?) (\w+)\((.*)\);$", re.MULTILINE)
_PARAMETER = re.compile(r"(?:const )?(\S+?)&? (\w+)(?: = (.*))?")
# A comma that is followed by a type and a name, and so is not inside a default or a type.
_SEPARATOR = re.compile(r", (?=(?:const )?[\w:<>]+&? \w+(?:,| =|$))")


@dataclass(frozen=True)
class Prototype:
    signature: Signature
    # By parameter, without namespaces: "Tensor", "optional<Tensor>", "vector<int>", "Scalar".
    types: dict[str, str]
    # For each result, whether it is a list of tensors.
    lists: tuple[bool, ...]


def _default(text: str | None, kind: str) -> Any:
    """None stands for what only C++ can spell, such as a place."""
    if text is None:
        return None if kind in ("Place", "DataType") else Parameter.empty
    if text.startswith("DataType::"):
        return getattr(paddle, text.removeprefix("DataType::").lower(), None)
    try:
        spelling = {"true": "True", "false": "False"}.get(text, text)
        return ast.literal_eval(spelling.replace("{", "[").replace("}", "]").removesuffix("f"))
    except (SyntaxError, ValueError):
        return None


@functools.cache
def _declarations() -> dict[str, tuple[str, str]]:
    folder = Path(paddle.sysconfig.get_include(), "paddle/phi/api/include")
    headers = [path for name in ("api.h", "fused_api.h") if (path := folder / name).exists()]
    found = _DECLARATION.findall("".join(path.read_text() for path in headers))
    return {name: (results, parameters) for results, name, parameters in found}


@functools.cache
def prototype_of(name: str) -> Prototype | None:
    if name not in _declarations():
        return None
    results, text = (re.sub(r"\b(std|paddle|phi)::", "", part) for part in _declarations()[name])
    parameters, types = [], {}
    for part in _SEPARATOR.split(re.sub(r", optional<[^=]*> predefined_out = none$", "", text)):
        match = _PARAMETER.fullmatch(part)
        if match is None:
            return None
        kind, key, default = match.groups()
        # `lambda` is no name in Python.
        key = "lambda_" if key == "lambda" else key
        types[key] = kind
        value = _default(default, kind)
        parameters.append(Parameter(key, Parameter.POSITIONAL_OR_KEYWORD, default=value))
    # A parameter without a default may follow one with, which a Signature would refuse.
    for position in reversed(range(len(parameters) - 1)):
        if parameters[position + 1].default is Parameter.empty:
            parameters[position] = parameters[position].replace(default=Parameter.empty)
    lists = tuple("vector" in result for result in results.split(","))
    return Prototype(Signature(parameters), types, lists)
