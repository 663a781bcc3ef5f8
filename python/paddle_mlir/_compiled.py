"""A model as native code."""

import functools
import importlib
import threading
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paddle_mlir import _native
from paddle_mlir._arrays import to_row_major


@dataclass(frozen=True)
class TensorSpec:
    """An input or output. A dynamic size is None, and so is a shape of unknown rank."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None


def numpy_dtype(port: str, name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            importlib.import_module("ml_dtypes")
        except ImportError:
            raise _native.Error(
                f"error: '{port}' is bfloat16, which NumPy lacks: install the package ml_dtypes"
            ) from None
    return np.dtype(name)


@functools.cache
def _name_of(dtype: np.dtype[Any]) -> str:
    """NumPy takes microseconds for this, which a small model notices."""
    return dtype.name


def _specs(ports: list[tuple[str, str, list[int]]]) -> list[TensorSpec]:
    return [
        TensorSpec(
            name, numpy_dtype(name, dtype), tuple(None if size < 0 else size for size in shape)
        )
        for name, dtype, shape in ports
    ]


class CompiledModel:
    """The result of `compile`. Any number of threads may run it at once, and it can be pickled."""

    def __init__(
        self,
        native: _native.Executable,
        overridable: Sequence[str] = (),
        build: Callable[[Sequence[str]], _native.Executable] | None = None,
    ) -> None:
        self._native = native
        self.inputs = _specs(native.inputs())
        """A `TensorSpec` for each input, in the model's order."""
        self.outputs = _specs(native.outputs())
        """A `TensorSpec` for each output."""
        self.state = {self.inputs[i].name: self.outputs[o].name for i, o in native.states()}
        """For each input that carries a state, the output that feeds it."""
        self.overridable = list(overridable)
        """The names of the inputs that have a default, which a run may leave out."""
        self._build = build
        self._variants: dict[tuple[str, ...], CompiledModel] = {}
        self._next_seed: int | None = None

    def __reduce__(self) -> tuple[type["CompiledModel"], tuple[Any, ...]]:
        return CompiledModel, (self._native, self.overridable, self._build)

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
        """Runs the model, and returns its outputs as new arrays by name, in the model's order.

        An input is an array or any tensor with DLPack, and is never cast. The inputs named in
        `overridable` have a default. The first run that gives some of them compiles the model
        again.
        """
        given = tuple(name for name in self.overridable if name in inputs)
        if given and self._build:
            if given not in self._variants:
                self._variants[given] = CompiledModel(self._build(given))
                self._pass_seed(self._variants[given])
            return self._variants[given].run(inputs)
        return self._run(self._native, inputs)

    def seed(self, seed: int) -> None:
        """Seeds the random ops, so that the runs from now on can be repeated."""
        if not 0 <= seed < 2**64:
            raise _native.Error(f"error: a seed must be from 0 to 2**64 - 1, not {seed}")
        self._next_seed = seed
        self._restart_series()

    def _restart_series(self) -> None:
        self._pass_seed(self._native)
        for variant in self._variants.values():
            self._pass_seed(variant)

    def _pass_seed(self, code: "CompiledModel | _native.Executable") -> None:
        """Each compilation of the model has a series of its own."""
        if self._next_seed is not None:
            code.seed(self._next_seed)
            self._next_seed = (self._next_seed + 1) % 2**64

    def session(self) -> "Session":
        """A new session, which keeps a state of its own in place. Any number may exist."""
        return Session(self)

    def _check_names(self, inputs: Mapping[str, ArrayLike], optional: Container[str]) -> None:
        names = [spec.name for spec in self.inputs]
        for name in inputs:
            if name not in names and name not in optional:
                raise _native.Error(
                    f"error: the model has no input '{name}'; its inputs are: {', '.join(names)}"
                )
        for name in names:
            if name not in inputs and name not in optional:
                raise _native.Error(f"error: input '{name}' is missing")

    def _run(
        self, runner: _native.Executable | _native.Session, inputs: Mapping[str, ArrayLike]
    ) -> dict[str, NDArray[Any]]:
        names = {spec.name: spec.dtype for spec in self.inputs}
        if inputs.keys() != names.keys():
            self._check_names(inputs, self.state if isinstance(runner, _native.Session) else ())
        arrays = [
            to_row_major(name, inputs[name], dtype) if name in inputs else None
            for name, dtype in names.items()
        ]
        results = runner.run(
            [
                (0, "", ()) if x is None else (x.ctypes.data, _name_of(x.dtype), x.shape)
                for x in arrays
            ],
            [spec.dtype.itemsize for spec in self.outputs],
            threading.get_ident() == threading.main_thread().ident,
        )
        return {
            spec.name: result[0].view(spec.dtype).reshape(result[1])
            for spec, result in zip(self.outputs, results, strict=True)
            if result
        }


class Session:
    """The state of a model that was compiled with `state`. Its runs happen one at a time."""

    def __init__(self, model: CompiledModel) -> None:
        self._model = model
        self._native = model._native.session()
        self._lock = threading.Lock()

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
        """As the model's `run`, but the state outputs are kept and not returned.

        A state input that is given replaces the state. One that is left out carries on, at first
        from zeros or empty. A run that fails leaves the state as it was.
        """
        with self._lock:
            return self._model._run(self._native, inputs)

    def get_state(self) -> dict[str, NDArray[Any]]:
        """A copy of the state, by the name of each input. It is empty before the first run."""
        with self._lock:
            return {
                spec.name: held[0].view(spec.dtype).reshape(held[1])
                for position, spec in enumerate(self._model.inputs)
                if spec.name in self._model.state
                and (held := self._native.get_state(position, spec.dtype.itemsize))
            }
