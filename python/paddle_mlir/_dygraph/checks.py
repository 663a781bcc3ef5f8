"""Errors that the converted program raises at run time, as `assert` and `raise` would."""

from __future__ import annotations

import contextlib
import dis
import linecache
from collections.abc import Callable, Iterator
from typing import Any

from paddle_mlir._dygraph.errors import Place, Refusal, frames_of, here, package_of
from paddle_mlir._dygraph.trace import Content, current, refuse
from paddle_mlir._dygraph.values import content_of, is_number, op


def require(condition: Any, error: BaseException, place: Place | None = None) -> None:
    """Where `condition`, a bool, is false, the program fails with the text of `error`."""
    trace, place = current(), place or here()
    if not is_number(condition):
        if not condition:
            raise error
        return
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    if any(isinstance(error, caught()) for caught in trace.catching):
        refuse(
            f"{text} depends on a tensor and is caught, but the converted program can only fail "
            "with it; test the condition with `if`",
            place,
        )
    operands = [trace.read(trace.checks["token"]), trace.read(content_of(condition))]
    attributes = {"message": text.encode(errors="replace").decode()}
    (token,) = trace.record(
        trace.recorder.add_op, "paddle.check", operands, attributes, place=place
    )
    trace.heap.touch(trace.checks)
    trace.checks["token"] = trace.wrap(token)


def after_checks(outputs: list[Content]) -> list[Content]:
    """Makes an output depend on the checks, which would otherwise be dead code."""
    token = current().checks["token"]
    if token.constant is not None:
        return outputs
    passed = op("equal", token, content_of(0, token.dtype))
    return [op("check", outputs[0], passed, message="an earlier check failed"), *outputs[1:]]


def is_deliberate(error: Exception) -> bool:
    """Whether a `raise` or an `assert` of the user's or of Paddle's is the source."""
    frame, instruction = frames_of(error)[0]
    package = package_of(frame)
    # One of Paddle's tests of types may have failed on a stand-in.
    if package not in ("", "paddle") or (package and isinstance(error, TypeError)):
        return False
    return dis.opname[frame.f_code.co_code[instruction]] == "RAISE_VARARGS"


def source_line() -> str:
    place = here()
    return linecache.getline(place.file, place.line).strip()


def exception(make: Callable[[], Any], kind: Callable[[], Any]) -> Any:
    """What a `raise` raises. If its text needs a run-time number, the statement is its text."""
    trace = current()
    refusal = trace.refusal
    try:
        return make()
    except Refusal:
        if not isinstance(kind(), type):
            raise
        trace.refusal = refusal
        return kind()(source_line())


@contextlib.contextmanager
def catching(kinds: Callable[[], Any]) -> Iterator[None]:
    """Surrounds the body of a `try`."""
    stack = current().catching
    stack.append(kinds)
    try:
        yield
    finally:
        stack.pop()


@contextlib.contextmanager
def suppress(*kinds: type[BaseException]) -> Iterator[None]:
    with contextlib.suppress(*kinds), catching(lambda: kinds):
        yield
