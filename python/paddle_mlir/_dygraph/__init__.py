"""The front end for imperative Paddle: runs a layer or function on symbolic tensors."""

from __future__ import annotations

import math
import pickle
import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import paddle

from paddle_mlir import _native
from paddle_mlir._dygraph import (
    activations,
    arithmetic,
    arrays,
    composites,
    dispatch,
    forms,
    functional,
    hooks,
    indexing,
    norms,
    schedules,
    shapes,
    windows,
)
from paddle_mlir._dygraph.errors import Refusal, choose_place, frames_of, package_of
from paddle_mlir._dygraph.journal import Heap, read_state
from paddle_mlir._dygraph.regions import explain_error
from paddle_mlir._dygraph.signature import make_arguments, read_outputs
from paddle_mlir._dygraph.trace import ACTIVE, Trace, eagerly, refuse
from paddle_mlir._dygraph.values import is_symbolic

# Importing these registers their handlers.
_HANDLERS = (
    activations,
    arithmetic,
    arrays,
    composites,
    functional,
    indexing,
    norms,
    schedules,
    shapes,
    windows,
)
dispatch.install_methods()

# Paddle is patched for one conversion at a time. Other threads pass through the patches.
_LOCK = threading.RLock()
_layer_call, _layer_setattr = paddle.nn.Layer.__call__, paddle.nn.Layer.__setattr__


def _call(layer: Any, *inputs: Any, **keywords: Any) -> Any:
    return (hooks.call_layer if ACTIVE.get() else _layer_call)(layer, *inputs, **keywords)


def _setattr(layer: Any, name: str, value: Any) -> None:
    _layer_setattr(hooks.with_attribute_changed(layer) if ACTIVE.get() else layer, name, value)


# Paddle's `isinstance(x, Variable)` asks for the true type, which a stand-in cannot fake.
_VariableType: Any = type(paddle.static.Variable)
_instancecheck = _VariableType.__instancecheck__


def _is_variable(kind: type, value: Any) -> bool:
    return is_symbolic(value) or _instancecheck(value)


@contextmanager
def _patched() -> Iterator[None]:
    patches = [
        *dispatch.replacements(),
        (paddle.nn.Layer, "__call__", _call),
        (paddle.nn.Layer, "__setattr__", _setattr),
        (_VariableType, "__instancecheck__", _is_variable),
    ]
    originals = [(owner, name, vars(owner).get(name)) for owner, name, _ in patches]
    try:
        for patch in patches:
            setattr(*patch)
        yield
    finally:
        for owner, name, original in originals:
            if original is not None:
                setattr(owner, name, original)
            elif name in vars(owner):
                delattr(owner, name)


@contextmanager
def _without_randomness() -> Iterator[None]:
    """Catches the draws that no call announced, and puts the generators back."""
    states = paddle.get_rng_state(), np.random.get_state(), random.getstate()

    def peek_and_restore() -> bytes:
        with eagerly():
            seen = pickle.dumps((paddle.rand([4]).tolist(), np.random.random(), random.random()))
        paddle.set_rng_state(states[0])
        np.random.set_state(states[1])
        random.setstate(states[2])
        return seen

    before = peek_and_restore()
    try:
        yield
    finally:
        after = peek_and_restore()
    if after != before:
        dispatch.refuse_random()


def _error(trace: Trace, last: Refusal | None) -> _native.Error:
    refusals = [*trace.missing, *([last] if last else [])]
    return _native.Error("\n".join(dict.fromkeys(map(str, refusals))))


def _run(target: Any, input_spec: Sequence[Any], heap: Heap) -> tuple[_native.Model, bytes]:
    layer = getattr(target, "__self__", target)
    tensors = (
        [*layer.named_parameters(), *layer.named_buffers()]
        if isinstance(layer, paddle.nn.Layer)
        else []
    )
    trace = Trace(heap, {id(tensor): name for name, tensor in reversed(tensors)})
    # A hook such as weight_norm's leaves a symbolic buffer behind for the second trace.
    weights = [tensor for _, tensor in tensors if not is_symbolic(tensor)]
    trace.recorder.reserve(sum(math.prod(w.shape) * w.element_size() for w in weights))
    token = ACTIVE.set(trace)
    try:
        with _without_randomness():
            try:
                arguments = make_arguments(target, input_spec)
                outputs = read_outputs(hooks.call(target)(*arguments))
            except Exception as error:
                frames = frames_of(error)
                reason = explain_error(error)
                # The user's own errors stay what they are.
                if (
                    not reason
                    and not trace.refusal
                    and not trace.missing
                    and not package_of(frames[0][0]).startswith("paddle")
                ):
                    raise
                # It may be the work of a stand-in for something that is missing.
                if trace.missing:
                    raise trace.missing[0] from None
                refuse(reason or f"{type(error).__name__}: {error}", choose_place(frames))
    except Refusal as refusal:
        raise _error(trace, trace.refusal or refusal) from refusal.__context__
    finally:
        ACTIVE.reset(token)
    if trace.refusal or trace.missing:
        raise _error(trace, trace.refusal)
    return trace.recorder.finish(*outputs), trace.digest.digest()


def import_dygraph(target: Any, input_spec: Sequence[Any]) -> _native.Model:
    if not paddle.in_dynamic_mode():
        raise _native.Error("error: Paddle is in static mode; call paddle.disable_static() first")
    with _LOCK, _patched():
        heap = Heap()
        journal = heap.open(is_region=False)
        try:
            model, digest = _run(target, input_spec, heap)
            changes = [
                journal.places[key]
                for key, (holder, before) in journal.before.items()
                if not forms.is_same(tuple(before.items()), tuple(read_state(holder).items()))
            ]
            if changes:
                # The call has changed some object. That is harmless if the next call is the same.
                again, next_digest = _run(target, input_spec, heap)
                if (again.text(), next_digest) != (model.text(), digest):
                    message = (
                        "the model keeps state between calls, so a second call would give other "
                        "results than the first; pass the state in as an input and return the "
                        "new state"
                    )
                    raise _native.Error(str(Refusal(message, changes[0])))
            return model
        finally:
            heap.close()
