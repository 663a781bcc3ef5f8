"""Writes PDL, the IR of patterns, as text."""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from paddle_mlir._native import Error

VALUE, ATTRIBUTE, OPERATION = "!pdl.value", "!pdl.attribute", "!pdl.operation"
RANGE = "!pdl.range<value>"

_PACKAGE = os.path.dirname(__file__)


def quote(text: str) -> str:
    """Every byte but the plainest is escaped, so any text stays text."""
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in os.fsencode(text)
    )
    return '"' + "".join(escaped) + '"'


def location(file: str, line: int, column: int = 1) -> str:
    return f"loc({quote(file)}:{line}:{column})"


def callers_location() -> str:
    """The line of the user's function that is running."""
    frame = inspect.currentframe()
    while frame is not None and os.path.dirname(frame.f_code.co_filename) == _PACKAGE:
        frame = frame.f_back
    return location(frame.f_code.co_filename, frame.f_lineno) if frame else "loc(unknown)"


def as_dtype(value: Any) -> np.dtype[Any] | None:
    """`np.float32` and `np.dtype("float32")` name an element type."""
    is_type = isinstance(value, type) and issubclass(value, np.generic)
    return np.dtype(value) if is_type or isinstance(value, np.dtype) else None


def with_dtypes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that are None. The attribute `dtype` may also be a name."""
    return {
        name: np.dtype(value) if name == "dtype" and isinstance(value, str) else value
        for name, value in attributes.items()
        if value is not None
    }


def element_type(dtype: np.dtype[Any]) -> str:
    if dtype.name in ("bool", "bfloat16"):
        return "i1" if dtype.name == "bool" else "bf16"
    return {"u": "ui"}.get(dtype.kind, dtype.kind) + str(8 * dtype.itemsize)


def literal(value: Any) -> str:
    """The MLIR attribute for a plain Python value."""
    if (dtype := as_dtype(value)) is not None:
        return element_type(dtype)
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return f"{value} : i64"
    if isinstance(value, float):
        return f"0x{np.float64(value).view(np.uint64):016X} : f64"
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(literal, value)) + "]"
    raise Error(f"error: {value!r} cannot be an attribute")


class Text:
    """The lines of a pattern. A name is a PDL value, whose type is remembered."""

    def __init__(self, place: str) -> None:
        self.lines: list[str] = []
        self.place = place
        self._types: dict[str, str] = {}

    def define(self, kind: str, text: str, place: str = "") -> str:
        name = f"%{len(self._types)}"
        self._types[name] = kind
        self.lines.append(f"{name} = {text} {place or self.place}")
        return name

    def _typed(self, names: Iterable[str]) -> str:
        names = list(names)
        types = ", ".join(self._types[name] for name in names)
        return f"({', '.join(names)} : {types})" if names else ""

    def attribute(self, value: Any) -> str:
        return self.define(ATTRIBUTE, f"pdl.attribute = {literal(value)}")

    def operation(
        self,
        name: str | None,
        operands: Iterable[str] = (),
        attributes: Mapping[str, str] | None = None,
        results: int | None = None,
        marks: Iterable[str] = (),
        place: str = "",
    ) -> str:
        """With no number of `results`, the op may have any."""
        if results is None:
            types = [self.define("!pdl.range<type>", "pdl.types")]
        else:
            types = [self.define("!pdl.type", "pdl.type") for _ in range(results)]
        settings = ", ".join(f"{quote(key)} = {value}" for key, value in (attributes or {}).items())
        parts = [
            "pdl.operation",
            quote(name) if name else "",
            self._typed(operands),
            f"{{{settings}}}" if settings else "",
            f"-> {self._typed(types)}",
            "{" + ", ".join(marks) + "}",
        ]
        return self.define(OPERATION, " ".join(parts), place)

    def result(self, op: str, position: int = 0) -> str:
        return self.define(VALUE, f"pdl.result {position} of {op}")

    def call(self, name: str, *arguments: str, gives: str = "", in_rewrite: bool = False) -> str:
        """Calls a native, and returns its result if it `gives` one."""
        kind = "rewrite" if in_rewrite else "constraint"
        text = f"pdl.apply_native_{kind} {quote(name)}{self._typed(arguments)}"
        if gives:
            return self.define(gives, f"{text} : {gives}")
        self.lines.append(f"{text} {self.place}")
        return ""

    def range(self, values: Iterable[str]) -> str:
        return self.define(RANGE, f"pdl.range {self._typed(values)[1:-1]}")
