"""Sends Paddle's functions and tensor methods to the handlers that record them.

A call on constants alone is left to Paddle itself, so it works whether or not it has a handler.
Any other call that no handler takes is traced through Paddle's own source, down to its C++ ops,
which `operators` records.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeVar

import numpy as np
import paddle

from paddle_mlir._dygraph import binding, missing, operators
from paddle_mlir._dygraph.binding import leaves_of, map_leaves
from paddle_mlir._dygraph.errors import Missing, Refusal, here
from paddle_mlir._dygraph.trace import ACTIVE, DTYPES, Content, current, eagerly, refuse
from paddle_mlir._dygraph.values import (
    Run,
    Storage,
    Symbolic,
    content_of,
    is_number,
    is_symbolic,
    is_tensor,
    storages_of,
)
from paddle_mlir._dygraph.writes import ignores_out, write_in_place, write_out

F = paddle.nn.functional
Handler = TypeVar("Handler", bound=Callable[..., Any])
_OP_MODULES = (
    "paddle.tensor.",
    "paddle.nn.functional.",
    "paddle.base.dygraph.generated",
    "paddle.fft",
    "paddle.signal",
    "paddle.vision.ops",
    "paddle.base.libpaddle",
    "paddle.compat",
    "paddle.incubate.nn.functional.",
    "paddle.text.viterbi_decode",
)
# Gives a function's copy whose calls and control flow are traced.
_rewrite: Callable[[Any], Any]


def set_rewriter(rewrite: Callable[[Any], Any]) -> None:
    global _rewrite
    _rewrite = rewrite


@dataclass(frozen=True)
class Entry:
    name: str
    original: Callable[..., Any]
    handler: Callable[..., Any]
    # Whether a call on constants is left to Paddle.
    folds: bool

    @property
    def signature(self) -> inspect.Signature:
        return binding.signature_of(self.original) or inspect.signature(self.handler)


# By the name in `paddle`, in `paddle.nn.functional`, and as a method of tensors.
TABLES: dict[Any, dict[str, Entry]] = {paddle: {}, F: {}, paddle.Tensor: {}}
# Paddle's source of these would only ask for the data, or hide what the handler has found.
_ONLY_HANDLED = {"assign", "numpy", "set_value", "squeeze", "to_tensor", "tolist", "view"}
_ORIGINALS: dict[tuple[Any, str], Any] = {}


def register(owner: Any, names: str, handler: Callable[..., Any], folds: bool = True) -> None:
    for name in names.split():
        # Tensors have a `concat` and a `stack` too, which no call can satisfy.
        has_method = owner is paddle and name not in ("concat", "stack")
        owners = [owner, paddle.Tensor] if has_method else [owner]
        for place in (place for place in owners if callable(getattr(place, name, None))):
            if place is owner or name not in TABLES[place]:
                TABLES[place][name] = Entry(name, getattr(place, name), handler, folds)
                _ORIGINALS[place, name] = getattr(place, name)


def handles(owner: Any, names: str, folds: bool = True) -> Callable[[Handler], Handler]:
    """A handler of a function in `paddle` also handles the method of that name."""

    def decorate(handler: Handler) -> Handler:
        register(owner, names, handler, folds)
        return handler

    return decorate


def handles_layer(names: str) -> Callable[[Handler], Handler]:
    """For functions of `paddle.nn.functional` that are recorded even on constants."""
    return handles(F, names, folds=False)


def _is_dynamic(value: Any) -> bool:
    return (
        value.content.constant is None
        if is_symbolic(value)
        else is_number(value) or type(value) is Run
    )


def _draws(function: Any) -> bool:
    """Such a call is recorded even on constants, and made anew on every run."""
    module = str(getattr(function, "__module__", ""))
    is_native = module.endswith(".ops") or _is_generated(function)
    return module == "paddle.tensor.random" or (
        is_native and function.__name__.strip("_") in operators.RANDOM
    )


def refuse_random() -> NoReturn:
    refuse(
        "this draws random numbers, which the converted program would repeat on every call; draw "
        "them with a function such as paddle.rand, or pass them in as an input"
    )


def _run_eagerly(function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    sources = [value for value in leaves_of((arguments, keywords)) if is_tensor(value)]
    real = {
        id(value): content_of(value).constant if is_symbolic(value) else value for value in sources
    }
    arguments, keywords = map_leaves(
        lambda value: real.get(id(value), value), (arguments, keywords)
    )
    with eagerly():
        result = function(*arguments, **keywords)

    def wrap(value: Any) -> Any:
        dtype = str(getattr(value, "dtype", "")).removeprefix("paddle.")
        if not is_tensor(value) or dtype not in DTYPES:
            return value
        storages: set[Storage] = set()
        for source in sources:
            if value is real[id(source)] or value._is_shared_buffer_with(real[id(source)]):
                storages |= storages_of(source)
        return Symbolic(Content(dtype, tuple(value.shape), constant=value), storages)

    return map_leaves(wrap, result)


@contextmanager
def _refusing_errors(label: str) -> Iterator[None]:
    """Eager Paddle may take the call, so no `except` of the user's must see what we raise."""
    try:
        yield
    except Exception as error:
        refuse(f"{label} is not supported with these arguments ({error})")


def _bind(label: str, entry: Entry, arguments: Any, keywords: Any) -> tuple[Entry, dict[str, Any]]:
    """The function that the call means, and its arguments by Paddle's names."""
    with _refusing_errors(label):
        name, (arguments, keywords) = binding.as_other_function(entry.name, arguments, keywords)
        if name != entry.name:
            entry = TABLES[paddle][name]
        return entry, binding.bind(name, entry.signature, arguments, keywords)


def _record(label: str, entry: Entry, values: dict[str, Any]) -> Any:
    target = values.pop("out", None)
    arguments, keywords = binding.for_handler(label, entry.signature, values, entry.handler)
    # The argument that each tensor and run-time number came in.
    given = {
        leaf.content: f"the argument '{name}' of {label}"
        for name, value in values.items()
        for leaf in leaves_of(value)
        if is_number(leaf) or (is_symbolic(leaf) and not leaf.state["stale"])
    }
    with current().describing(given), _refusing_errors(label):
        result = entry.handler(*arguments, **keywords)
    result = map_leaves(lambda value: Symbolic(value) if type(value) is Content else value, result)
    return (
        result
        if target is None or ignores_out(entry.original, values)
        else write_out(target, result)
    )


def _has_positional_out(entry: Entry, arguments: Any) -> bool:
    # PyTorch's `gather` has its `out` in the place of Paddle's `name`.
    pairs = zip(entry.signature.parameters, arguments, strict=False)
    return any(name in ("out", "name") and is_tensor(value) for name, value in pairs)


def _is_generated(function: Any) -> bool:
    """Such a function only passes its arguments to the C++ op of its name."""
    return str(getattr(function, "__module__", "")).startswith("paddle.base.dygraph.generated")


def _trace_through(label: str, function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    """Records what a function of Paddle's does."""
    module, name = str(getattr(function, "__module__", "")), getattr(function, "__name__", label)
    with _refusing_errors(label):
        if _is_generated(function) and (signature := binding.signature_of(function)):
            keywords = binding.bind(name, signature, arguments, keywords)
            return operators.operator(name.lstrip("_"), *keywords.pop("args", ()), **keywords)
        if inspect.isfunction(function):
            return _rewrite(function)(*arguments, **keywords)
        if module.endswith(".ops.legacy"):
            return operators.legacy_operator(name, *arguments)
        entry = TABLES[paddle].get(name)
        if module.endswith(".ops") and entry and _is_generated(entry.original):
            # Such an op takes the arguments of the Python function.
            return _record(label, *_bind(label, entry, arguments, keywords))
        if module.endswith(".ops"):
            return operators.operator(name, *arguments, **keywords)
    raise Missing(name, here())


def _record_or_trace(label: str, entry: Entry, arguments: Any, keywords: dict[str, Any]) -> Any:
    """What a handler refuses may yet be traced. If not, the handler's reason is the better one."""
    trace = current()
    earlier = trace.refusal
    try:
        return _record(label, *_bind(label, entry, arguments, keywords))
    except Refusal as refusal:
        # Only a handler knows where Paddle leaves an `out` alone.
        has_out = keywords.get("out") is not None
        if has_out or not inspect.isfunction(entry.original) or entry.name in _ONLY_HANDLED:
            raise
        noted, trace.refusal = trace.refusal, earlier
        try:
            return _trace_through(label, entry.original, arguments, keywords)
        except Refusal:
            trace.refusal = noted
            raise refusal from None


def _route(
    name: str, original: Any, entry: Entry | None, arguments: Any, keywords: dict[str, Any]
) -> Any:
    target = keywords.get("out")
    others = {key: value for key, value in keywords.items() if key != "out"}
    is_dynamic = any(map(_is_dynamic, leaves_of((arguments, others))))
    if entry and (is_dynamic or not entry.folds or _has_positional_out(entry, arguments)):
        return _record_or_trace(name, entry, arguments, keywords)
    if target is not None:
        return write_out(target, _route(name, original, entry, arguments, others))
    if is_dynamic or _draws(original):
        return _trace_through(name, original, arguments, keywords)
    return _run_eagerly(original, arguments, keywords)


def _call(
    name: str, original: Any, entry: Entry | None, arguments: Any, keywords: dict[str, Any]
) -> Any:
    trace = current()
    keeps_dtype = name.endswith((".to_tensor", ".assign"))
    arguments, keywords = binding.without_arrays((arguments, keywords), keeps_dtype)
    is_outermost, trace.is_in_call = not trace.is_in_call, True
    try:
        return _route(name, original, entry, arguments, keywords)
    except Missing as reason:
        if not is_outermost:
            raise
        return missing.carry_on(name, reason, original, arguments, keywords)
    finally:
        trace.is_in_call = not is_outermost


def _in_place(owner: Any, name: str, label: str, original: Any) -> Callable[..., Any]:
    """`x.add_(y)` is a write of `x.add(y)`."""
    plain = dispatcher(owner, name[:-1]) if hasattr(owner, name[:-1]) else None
    entry = TABLES[owner].get(name[:-1])

    def write(*arguments: Any, **keywords: Any) -> Any:
        if _draws(original) and name != "bernoulli_":
            return _trace_through(label, original, arguments, keywords)
        if plain is None or name == "bernoulli_":
            refuse(f"{name} is not supported; compute the new value and assign it")
        # `scatter_` declares no signature, and takes what `scatter` does.
        if entry is None or name == "scatter_":
            target = arguments[0] if arguments else keywords.get("x", keywords.get("input"))
            return write_out(target, plain(*arguments, **keywords))
        _, values = _bind(label, replace(entry, name=name, original=original), arguments, keywords)
        return write_in_place(name, original, plain, values)

    return write


@functools.cache
def dispatcher(owner: Any, name: str) -> Callable[..., Any]:
    """Stands in for `owner.name`, and is that where no conversion is running."""
    original, entry = (
        _ORIGINALS.setdefault((owner, name), getattr(owner, name)),
        TABLES[owner].get(name),
    )
    label = f"{'Tensor' if owner is paddle.Tensor else owner.__name__}.{name}"
    writes = (
        _in_place(owner, name, label, original)
        if name.endswith("_") and not name.endswith("__") and not entry
        else None
    )

    def dispatch(*arguments: Any, **keywords: Any) -> Any:
        if ACTIVE.get() is None and not (arguments and is_symbolic(arguments[0])):
            return original(*arguments, **keywords)
        return (
            writes(*arguments, **keywords)
            if writes
            else _call(label, original, entry, arguments, keywords)
        )

    return dispatch


@functools.cache
def _places() -> dict[int, tuple[Any, str]]:
    """Paddle's functions by identity, whatever name the user has imported them under."""
    places = {}
    for owner in (F, paddle):
        for name, value in vars(owner).items():
            original = _ORIGINALS.get((owner, name), value)
            if name in TABLES[owner] or (_is_op(original) and id(original) not in places):
                places[id(original)] = owner, name
    for module in (paddle.tensor, paddle.linalg):
        for name in TABLES[paddle].keys() & vars(module).keys():
            places.setdefault(id(vars(module)[name]), (paddle, name))
    return places


def _is_op(function: Any) -> bool:
    is_function = inspect.isfunction(function) or inspect.isbuiltin(function)
    return is_function and str(function.__module__).startswith(_OP_MODULES)


def _label(function: Any) -> str:
    module = function.__module__
    if module.startswith("paddle.base.libpaddle.") and ".ops" in module:
        module = "paddle._legacy_C_ops" if module.endswith(".legacy") else "paddle._C_ops"
    return f"{module}.{function.__name__}"


@functools.cache
def _native_ops() -> list[tuple[Any, str, Any]]:
    """Stand-ins for the C++ ops, for the code of Paddle's that is not rewritten."""

    def stand_in(function: Any) -> Callable[..., Any]:
        def dispatch(*arguments: Any, **keywords: Any) -> Any:
            if ACTIVE.get() is None:
                return function(*arguments, **keywords)
            return _call(_label(function), function, None, arguments, keywords)

        return dispatch

    return [
        (module, name, stand_in(function))
        for module in (paddle._C_ops, paddle._legacy_C_ops)
        for name, function in vars(module).items()
        if inspect.isbuiltin(function) and _is_op(function)
    ]


def find(function: Any) -> Callable[..., Any] | None:
    owner = getattr(function, "__self__", None)
    if is_tensor(owner) and not is_symbolic(owner):
        name = getattr(function, "__name__", "")
        return (
            functools.partial(dispatcher(paddle.Tensor, name), owner)
            if hasattr(paddle.Tensor, name)
            else None
        )
    if place := _places().get(id(function)):
        return dispatcher(*place)
    if _is_op(function):
        name = _label(function)
        return lambda *arguments, **keywords: _call(name, function, None, arguments, keywords)
    return None


def utility(function: Callable[..., Any]) -> Callable[..., Any]:
    """For Paddle's other functions. Those that are given no symbolic tensor see Paddle as it is."""

    def run(*arguments: Any, **keywords: Any) -> Any:
        given = leaves_of((arguments, keywords))
        # A layer or a callback may hold one.
        if any(is_symbolic(value) or is_number(value) or callable(value) for value in given):
            return function(*arguments, **keywords)
        token = ACTIVE.set(None)
        try:
            return function(*arguments, **keywords)
        finally:
            ACTIVE.reset(token)

    return run


def replacements() -> Iterator[tuple[Any, str, Any]]:
    """What to set while a conversion runs, for operators and for code whose source is missing."""
    _places()
    yield from _native_ops()
    for owner, table in TABLES.items():
        for name in table:
            yield owner, name, dispatcher(owner, name)
            if hasattr(owner, f"{name}_") and f"{name}_" not in table:
                yield owner, f"{name}_", dispatcher(owner, f"{name}_")


# Methods that Paddle's source asks, and that a converted program has a plain answer to.
_FACTS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("_is_initialized", "is_dense"), lambda x: True),
    **dict.fromkeys(("is_dist", "is_selected_rows", "is_sparse"), lambda x: False),
    **dict.fromkeys(("is_sparse_coo", "is_sparse_csr"), lambda x: False),
    # There is one device.
    "_to": lambda x, device=None, dtype=None, *_, **__: x.astype(dtype or x.dtype),
    "_use_gpudnn": lambda x, _: x,
    "element_size": lambda x: np.dtype(content_of(x).dtype).itemsize,
}


def _get_method(tensor: Symbolic, name: str) -> Any:
    if name in _FACTS:
        return functools.partial(_FACTS[name], tensor)
    member = getattr(paddle.Tensor, name, None) if not name.startswith("_") else None
    if member is None:
        raise AttributeError(f"'Tensor' object has no attribute '{name}'")
    if name in PROPERTIES:
        return PROPERTIES[name](tensor)
    if not callable(member):
        refuse(f"Tensor.{name} is not supported on a symbolic tensor")
    return functools.partial(dispatcher(paddle.Tensor, name), tensor)


PROPERTIES: dict[str, Callable[[Any], Any]] = {}


def install_methods() -> None:
    """Comes once all handlers are registered."""
    Symbolic.__getattr__ = _get_method  # type: ignore[attr-defined]
    # Python looks operators up on the class. Those without a handler are refused by name.
    for name in (*TABLES[paddle.Tensor], "__complex__", "__dlpack__", "__dlpack_device__"):
        if name.startswith("__"):
            setattr(Symbolic, name, dispatcher(paddle.Tensor, name))
