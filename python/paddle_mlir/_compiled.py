"""A model as native code."""

import importlib
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paddle_mlir import _native


@dataclass(frozen=True)
class TensorSpec:
    """An input or output. A dynamic size is None."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]


def numpy_dtype(port: str, name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            importlib.import_module("ml_dtypes")
        except ImportError:
            raise _native.Error(
                f"error: '{port}' is bfloat16, which NumPy lacks: install the package ml_dtypes"
            ) from None
    return np.dtype(name)


def _specs(ports: list[tuple[str, str, list[int]]]) -> list[TensorSpec]:
    return [
        TensorSpec(
            name, numpy_dtype(name, dtype), tuple(None if size < 0 else size for size in shape)
        )
        for name, dtype, shape in ports
    ]


def _row_major(value: ArrayLike) -> NDArray[Any]:
    array = np.asarray(value)
    return np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])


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
        self.outputs = _specs(native.outputs())
        self.overridable = list(overridable)
        self._build = build
        self._variants: dict[tuple[str, ...], CompiledModel] = {}

    def __reduce__(self) -> tuple[type["CompiledModel"], tuple[Any, ...]]:
        return CompiledModel, (self._native, self.overridable, self._build)

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
        """Returns new arrays by name, in the model's order. Inputs are never cast.

        The inputs named in `overridable` have a default. The first run that gives some of them
        compiles the model again.
        """
        given = tuple(name for name in self.overridable if name in inputs)
        if given and self._build:
            if given not in self._variants:
                self._variants[given] = CompiledModel(self._build(given))
            return self._variants[given].run(inputs)
        names = [spec.name for spec in self.inputs]
        for name in inputs:
            if name not in names:
                raise _native.Error(
                    f"error: the model has no input '{name}'; its inputs are: {', '.join(names)}"
                )
        for name in names:
            if name not in inputs:
                raise _native.Error(f"error: input '{name}' is missing")
        arrays = [_row_major(inputs[name]) for name in names]
        results = self._native.run(
            [(array.ctypes.data, array.dtype.name, array.shape) for array in arrays],
            [spec.dtype.itemsize for spec in self.outputs],
            threading.get_ident() == threading.main_thread().ident,
        )
        return {
            spec.name: data.view(spec.dtype).reshape(shape)
            for spec, (data, shape) in zip(self.outputs, results, strict=True)
        }
