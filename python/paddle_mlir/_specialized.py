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
        self._next_seed: int | None = None

    def __reduce__(self) -> tuple[type[CompiledModel], tuple[Any, ...]]:
        arguments = self._general, self._specialize, self.inputs, self.outputs, self.overridable
        return SpecializingModel, arguments

    def run(self, inputs: Mapping[str, ArrayLike]) -> Arrays:
        if self._general and not self._compiled and (results := self._try_general(inputs)):
            return results
        dtypes = {spec.name: spec.dtype for spec in self.inputs}
        self._check_names(inputs, ())
        arrays = {name: to_row_major(name, x, dtypes.get(name)) for name, x in inputs.items()}
        variant = next((known for known in [*self._compiled] if known.takes(arrays)), None)
        if not variant:
            if self._general and self._compiled and (results := self._try_general(inputs)):
                return results
            variant = _Variant({k: v.shape for k, v in arrays.items()}, *self._specialize(arrays))
            self._compiled.append(variant)
            self._pass_seed(variant.model)
        return variant.model.run({k: v for k, v in arrays.items() if k not in variant.constants})

    def _try_general(self, inputs: Mapping[str, ArrayLike]) -> Arrays | None:
        """None if a check inside the model fails, which another rank may cause."""
        try:
            return self._general.run(inputs) if self._general else None
        except _native.Error as error:
            if "with these inputs" not in str(error):
                raise
            return None

    def seed(self, seed: int) -> None:
        self._next_seed = seed
        # The series of each variant begins when it is compiled.
        self._compiled.clear()
        if self._general:
            self._pass_seed(self._general)

    def session(self) -> Session:
        if not self._general:
            raise _native.Error("error: a session needs tensors of known rank: give `shapes`")
        return self._general.session()
