"""Carries on past a function that cannot be converted, so that one refusal lists them all."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable
from typing import Any

import paddle

from paddle_mlir._dygraph.binding import map_leaves
from paddle_mlir._dygraph.errors import Missing, Refusal, here
from paddle_mlir._dygraph.trace import DTYPES, Content, current, eagerly, refuse
from paddle_mlir._dygraph.values import Symbolic, content_of, is_number, is_tensor


def _infer(function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    """The results of the call in a static program, which infers their types and runs nothing."""
    trace, names = current(), (f"x{i}" for i in itertools.count())

    def describe(value: Any) -> Any:
        return content_of(value) if is_tensor(value) or is_number(value) else value

    def declare(value: Any) -> Any:
        if type(value) is not Content:
            return value
        shape = [-1 if size is None else size for size in value.shape]
        return paddle.static.data(next(names), shape, value.dtype)

    def stand_in(value: Any) -> Any:
        if not isinstance(value, paddle.pir.Value):
            return value
        dtype = paddle.base.data_feeder.convert_dtype(value.dtype)
        shape = tuple(None if size < 0 else size for size in value.shape)
        # The model is never finished, so a further input serves, and any dtype for one we lack.
        return trace.add_input("missing", dtype if dtype in DTYPES else "float32", shape)

    described = map_leaves(describe, (arguments, keywords))
    with (
        eagerly(),
        warnings.catch_warnings(action="ignore"),
        paddle.base.framework._dygraph_guard(None),
        paddle.static.program_guard(paddle.static.Program()),
    ):
        arguments, keywords = map_leaves(declare, described)
        results = map_leaves(stand_in, function(*arguments, **keywords))
    return map_leaves(lambda v: Symbolic(v) if type(v) is Content else v, results)


def carry_on(
    label: str, missing: Missing, function: Callable[..., Any], arguments: Any, keywords: Any
) -> Any:
    """Notes the refusal, and gives tensors of the types that the call would."""
    needs = "" if label.endswith(f".{missing.op}") else f", as it needs the op '{missing.op}'"
    message = (
        f"{label} is not supported on a tensor that depends on the inputs{needs}; spell it with "
        "the functions that are"
    )
    try:
        results = _infer(function, arguments, keywords)
    except Exception:
        refuse(message)
    current().missing.append(Refusal(message, here()))
    return results
