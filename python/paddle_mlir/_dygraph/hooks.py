"""Everything that rewritten code calls."""

import contextlib
import functools
import inspect
import math
import random
import sys
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FunctionType, MethodType, MethodWrapperType
from typing import Any

import numpy as np
import paddle

from paddle_mlir._dygraph import (
    arrays,
    binding,
    checks,
    control,
    dispatch,
    layers,
    lists,
    recurrence,
    source,
)
from paddle_mlir._dygraph.checks import catching, exception
from paddle_mlir._dygraph.errors import is_standard
from paddle_mlir._dygraph.expressions import (
    BRANCHING,
    add,
    and_,
    compare,
    each,
    equal,
    generated,
    holds,
    is_in,
    is_none,
    is_not_in,
    is_not_none,
    listed,
    or_,
    unequal,
)
from paddle_mlir._dygraph.journal import OPAQUE, holders_of_attributes
from paddle_mlir._dygraph.numbers import BUILTINS, negate, truth
from paddle_mlir._dygraph.sequences import ITERATORS, as_indexed, check_iterator, fresh, unpacked
from paddle_mlir._dygraph.statements import Frame, choose
from paddle_mlir._dygraph.trace import current, eagerly, refuse
from paddle_mlir._dygraph.values import has_run, is_shape, is_symbolic, is_tensor, refuse_run

__all__ = [
    "Frame", "add", "and_", "catching", "choose", "compare", "each", "equal", "exception", "fresh",
    "generated", "holds", "is_in", "is_none", "is_not_in", "is_not_none",
    "listed", "negate", "or_", "truth", "unequal",
    "unpacked",
]  # fmt: skip

KEY = np.s_
_CONTAINERS = (list, dict, *OPAQUE)
_READERS = {"copy", "count", "get", "index", "items", "keys", "values"}
# Paddle's own code that is traced like the user's. All else in it is an op or a utility.
_TRACED = (
    "paddle.distribution.",
    "paddle.nn.layer.",
    "paddle.nn.utils.",
    "paddle.vision.models.",
    "paddle.utils.decorator_utils",
)
# Functions of Paddle's that are traced in another spelling.
_STAND_INS: dict[Any, Any] = {
    paddle.nn.layer.rnn.rnn: recurrence.rnn,
    **{getattr(paddle.static.nn, name): getattr(control, name) for name in control.__all__},
}


def _check_unsealed(value: Any) -> None:
    if id(value) in current().heap.sealed:
        refuse(
            f"this changes a {type(value).__name__} that a branch or loop on a tensor may have "
            "given a second name; change a copy"
        )


def touch(value: Any) -> Any:
    if isinstance(value, _CONTAINERS):
        _check_unsealed(value)
        if not isinstance(value, np.ndarray) or value.flags.writeable:
            current().heap.touch(value)
    return value


def peek(owner: Any, key: Any) -> Any:
    if type(owner) is lists.Edited:
        return owner[key]
    return (
        owner[key]
        if type(owner) in (list, tuple) or (isinstance(owner, dict) and key in owner)
        else None
    )


def with_item_changed(owner: Any) -> Any:
    if type(owner) is list:
        return lists.Edited(touch(owner))
    return touch(owner) if isinstance(owner, _CONTAINERS) else with_attribute_changed(owner)


def with_attribute_changed(owner: Any) -> Any:
    _check_unsealed(owner)
    heap = current().heap
    for holder in holders_of_attributes(owner):
        heap.touch(holder, owner)
    return owner


def subscripted(owner: Any) -> Any:
    return lists.Edited(owner) if type(owner) in (list, tuple) else owner


def iterable(items: Any) -> Any:
    if has_run(items):
        refuse_run()
    if isinstance(items, Iterator):
        check_iterator(items)
    return items


def _map(function: Any, *sources: Any) -> Any:
    if not any(map(as_indexed, sources)):
        return fresh(map(call(function), *map(iterable, sources)))
    rows = ITERATORS[zip](*sources)
    return lists.collect(rows.length, lambda position: call(function)(*rows.get(position)))


def _is_instance(value: Any, kinds: Any) -> Any:
    answer = isinstance(value, kinds)
    return choose(is_none(value), lambda: isinstance(None, kinds), lambda: answer)


def attribute(owner: Any, name: str) -> Any:
    """Only for `numel`, which a shape has and a list lacks."""
    if type(owner) is list and is_shape(owner):
        return lambda: math.prod(owner)
    return getattr(owner, name)


_REPLACED: dict[Any, Callable[..., Any]] = {
    **BUILTINS,
    **ITERATORS,
    **BRANCHING,
    contextlib.suppress: checks.suppress,
    type: lambda *parts: parts[0].__class__ if len(parts) == 1 else type(*parts),
    setattr: lambda owner, name, value: setattr(with_attribute_changed(owner), name, value),
    delattr: lambda owner, name: delattr(with_attribute_changed(owner), name),
    map: _map,
    isinstance: _is_instance,
    functools.reduce: lambda function, items, *first: functools.reduce(
        call(function), iterable(items), *first
    ),
}


def _without_runs(function: Callable[..., Any]) -> Callable[..., Any]:
    """For code that would take a run for one item."""

    def checked(*arguments: Any, **keywords: Any) -> Any:
        if any(map(has_run, (*arguments, *keywords.values()))) and function not in (
            isinstance,
            print,
        ):
            refuse_run()
        result = function(*arguments, **keywords)
        return fresh(result) if isinstance(function, type) or function in (sorted, iter) else result

    return checked


def _builtin(function: Any) -> Any:
    owner, name = getattr(function, "__self__", None), function.__name__
    if type(owner) is list and name in ("pop", "insert", "reverse"):
        return getattr(lists.Edited(touch(owner)), name)
    if has_run(owner) and name not in ("append", "extend", "copy"):
        refuse_run()
    if isinstance(owner, _CONTAINERS):
        if name not in _READERS:
            touch(owner)
        return (lambda: fresh(function())) if name == "copy" else function
    if name in ("__setattr__", "__delattr__"):
        with_attribute_changed(owner)
    # These look at the frame that calls them.
    return (
        function
        if function in (locals, vars, eval, exec, dir, globals)
        else _without_runs(function)
    )


def _construct_layer(kind: type) -> Callable[..., Any]:
    def construct(*arguments: Any, **keywords: Any) -> Any:
        with eagerly():
            layer = kind(*arguments, **keywords)
            given = [value for value in arguments if isinstance(value, paddle.nn.Layer)]
            is_plain = len(layer.parameters()) <= sum(len(value.parameters()) for value in given)
        if is_plain:
            return fresh(layer)
        refuse(
            f"this makes a {kind.__name__} with new random parameters on every call; make it in "
            "__init__"
        )

    return construct


def _python_function(function: FunctionType) -> Any:
    if function in _STAND_INS:
        return rewritten(_STAND_INS[function])
    module = str(function.__globals__.get("__name__"))
    top = module.partition(".")[0]
    if top in ("paddle_mlir", "numpy") or is_standard(function.__code__.co_filename):
        return function if top == "paddle_mlir" else _without_runs(function)
    is_wrapper = not str(function.__module__).startswith("paddle.")
    if (
        top == "paddle"
        and not is_wrapper
        and (module == "paddle.nn.layer.layers" or not module.startswith(_TRACED))
    ):
        return dispatch.utility(function)
    return rewritten(function)


def rewritten(function: FunctionType) -> FunctionType:
    return source.convert(function, sys.modules[__name__])


dispatch.set_rewriter(rewritten)


def _with_handler(method: FunctionType) -> Callable[..., Any]:
    def run(*arguments: Any, **keywords: Any) -> Any:
        handler = layers.METHODS[method]
        parameters = inspect.signature(handler).parameters
        result = handler(*arguments, **binding.without_aliases(keywords, parameters))
        return (
            _python_function(method)(*arguments, **keywords) if result is NotImplemented else result
        )

    return run


def call_layer(layer: Any, *inputs: Any, **keywords: Any) -> Any:
    trace = current()
    outer, trace.layer = trace.layer, layer
    try:
        if (
            layer._forward_pre_hooks
            or layer._forward_post_hooks
            or type(layer)._build_once is not paddle.nn.Layer._build_once
        ):
            with_hooks = rewritten(paddle.nn.Layer._dygraph_call_func)
            return with_hooks(layer, *inputs, **keywords)
        return call(layer.forward)(*inputs, **keywords)
    finally:
        trace.layer = outer


def call(function: Any) -> Any:
    """What to call in place of `function`."""
    if isinstance(function, FunctionType) and source.is_rewritten(function):
        return function
    if known := dispatch.find(function) or arrays.FUNCTIONS.get(id(function)):
        return known
    owner = getattr(function, "__self__", None)
    if isinstance(owner, (random.Random, np.random.RandomState, np.random.Generator)):
        dispatch.refuse_random()
    if (
        isinstance(function, (BuiltinFunctionType, MethodWrapperType, type))
        and function in _REPLACED
    ):
        return _REPLACED[function]
    if isinstance(function, (BuiltinFunctionType, MethodWrapperType)):
        return _builtin(function)
    if isinstance(function, type):
        return (
            _construct_layer(function)
            if issubclass(function, paddle.nn.Layer)
            else _without_runs(function)
        )
    if isinstance(function, FunctionType):
        return _with_handler(function) if function in layers.METHODS else _python_function(function)
    if isinstance(function, MethodType):
        return function if is_symbolic(owner) else MethodType(call(function.__func__), owner)
    if isinstance(function, functools.partial):
        return functools.partial(call(function.func), *function.args, **function.keywords)
    if isinstance(function, paddle.jit.dy2static.program_translator.StaticFunction):
        return call(function.dygraph_function)
    method = getattr(type(function), "__call__", None)  # noqa: B004
    if isinstance(method, FunctionType) and not is_tensor(function):
        return MethodType(call(method), function)
    return function
