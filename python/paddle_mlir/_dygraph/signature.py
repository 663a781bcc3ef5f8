"""The model's inputs and outputs, from Python's arguments and results."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import paddle

from paddle_mlir._dygraph.checks import after_checks
from paddle_mlir._dygraph.trace import current, dtype_name, refuse
from paddle_mlir._dygraph.values import (
    Symbolic,
    content_of,
    has_run,
    is_array,
    is_scalar,
    is_tensor,
)


def _unique(name: str, taken: list[str]) -> str:
    candidates = itertools.chain([name], (f"{name}_{i}" for i in itertools.count(1)))
    taken.append(next(candidate for candidate in candidates if candidate not in taken))
    return taken[-1]


def make_arguments(target: Any, input_spec: Sequence[Any]) -> list[Any]:
    """A spec or an example tensor becomes an input. Anything else is passed as it is."""
    taken: list[str] = []

    def make(spec: Any, name: str) -> Any:
        if isinstance(spec, paddle.static.InputSpec):
            if spec.name in taken:
                refuse(f"two inputs are called '{spec.name}'")
            name = spec.name or name
        elif isinstance(spec, Mapping):
            return {key: make(item, str(key)) for key, item in spec.items()}
        elif type(spec) in (list, tuple):
            return type(spec)(make(item, f"{name}_{i}") for i, item in enumerate(spec))
        elif not is_tensor(spec) and not isinstance(spec, np.ndarray):
            return spec
        shape = tuple(None if size is None or size < 0 else size for size in spec.shape)
        return Symbolic(current().add_input(_unique(name, taken), dtype_name(spec.dtype), shape))

    is_schedule = isinstance(target, paddle.optimizer.lr.LRScheduler)
    names = ["step"] if is_schedule else _parameter_names(getattr(target, "forward", target))
    names += [f"input{i}" for i in range(len(names), len(input_spec))]
    return [make(spec, name) for spec, name in zip(input_spec, names, strict=False)]


def _parameter_names(function: Any) -> list[str]:
    function = getattr(function, "dygraph_function", function)
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def _named_parts(result: Any, name: str) -> Iterator[tuple[str, Any]]:
    if has_run(result):
        refuse(
            "the result holds a list whose length is known only at run time; return paddle.stack "
            "of it"
        )
    if isinstance(result, Mapping) or hasattr(type(result), "_asdict"):
        for key, item in (result if isinstance(result, Mapping) else result._asdict()).items():
            yield from _named_parts(item, f"{name}.{key}" if name else str(key))
    elif isinstance(result, (list, tuple)):
        for position, item in enumerate(result):
            yield from _named_parts(item, f"{name}.{position}" if name else "")
    elif is_tensor(result) or is_scalar(result) or is_array(result):
        yield name, result
    elif result is not None:
        refuse(
            f"the result holds a {type(result).__name__}; return tensors and numbers, in tuples, "
            "lists or dicts"
        )


def read_outputs(result: Any) -> tuple[list[int], list[str]]:
    """Containers are flattened in order, and None is left out."""
    parts, taken = list(_named_parts(result, "")), list[str]()
    if not parts:
        refuse("the model returns no tensor")
    values = [*map(current().read, after_checks([content_of(value) for _, value in parts]))]
    return values, [_unique(name or f"output{i}", taken) for i, (name, _) in enumerate(parts)]
