"""The last resort for a model whose ranks depend on its inputs: compile it for those that come."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paddle_mlir import _native
from paddle_mlir._arrays import to_row_major
from paddle_mlir._compiled import CompiledModel, Session, TensorSpec

Arrays = dict[str, NDArray[Any]]
# Compiles for the shapes of the arrays, and says which of them it made constants.
Build = Callable[[Arrays], tuple[CompiledModel, Arrays]]

_MAX_VARIANTS = 16


def only_needs_shapes(error: _native.Error) -> bool:
    return all(_native.needs_shapes_hint in line for line in str(error).splitlines())


@dataclass(frozen=True)
class _Variant:
    shapes: dict[str, tuple[int, ...]]
    model: CompiledModel
    constants: Arrays

    def takes(self, arrays: Arrays) -> bool:
        return self.shapes == {name: array.shape for name, array in arrays.items()} and all(
            np.array_equal(arrays[name], value) for name, value in self.constants.items()
        )


class SpecializingModel(CompiledModel):
    """`general`, if there is one, takes the inputs that give the ranks it was compiled for."""

    def __init__(
        self,
        general: CompiledModel | None,
        build: Build,
        inputs: list[TensorSpec],
        outputs: list[TensorSpec],
        overridable: list[str],
    ) -> None:
        self._general, self._specialize = general, build
        self.inputs, self.outputs, self.overridable = inputs, outputs, overridable
        self.state = general.state if general else {}
        self._compiled: deque[_Variant] = deque(maxlen=_MAX_VARIANTS)
        self._next_seed = None

    def __reduce__(self) -> tuple[type[CompiledModel], tuple[Any, ...]]:
        arguments = self._general, self._specialize, self.inputs, self.outputs, self.overridable
        return SpecializingModel, arguments

    def run(self, inputs: Mapping[str, ArrayLike]) -> Arrays:
        if self._general:
            try:
                return self._general.run(inputs)
            except _native.Error as error:
                # That is how a check inside the model fails, which another rank may cause.
                if "with these inputs" not in str(error):
                    raise
        self._check_names(inputs, self.overridable)
        dtypes = {spec.name: spec.dtype for spec in self.inputs}
        arrays = {k: to_row_major(k, x, dtypes.get(k, np.dtype(object))) for k, x in inputs.items()}
        variant = next((known for known in [*self._compiled] if known.takes(arrays)), None)
        if not variant:
            variant = _Variant({k: x.shape for k, x in arrays.items()}, *self._specialize(arrays))
            self._compiled.append(variant)
            self._pass_seed(variant.model)
        return variant.model.run({k: x for k, x in arrays.items() if k not in variant.constants})

    def _restart_series(self) -> None:
        for model in (self._general, *(variant.model for variant in [*self._compiled])):
            if model:
                self._pass_seed(model)

    def session(self) -> Session:
        if not self._general:
            raise _native.Error("error: a session needs tensors of known rank: give `shapes`")
        return self._general.session()
