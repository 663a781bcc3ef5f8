"""From a module to native code."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from paddle_mlir import _native
from paddle_mlir._arrays import to_row_major
from paddle_mlir._compiled import CompiledModel, TensorSpec, numpy_dtype
from paddle_mlir._module import Module, Source, StrPath, _from_bytecode, load
from paddle_mlir._specialized import Arrays, SpecializingModel, only_needs_shapes

Shapes = Mapping[str, Sequence[int | None]]
"""The shape of each input by name. None leaves a size dynamic."""

# A larger input is data, for each value of which nothing should be compiled.
_MAX_SETTING_SIZE = 8


def _spell_shapes(shapes: Shapes | None) -> list[str]:
    return [
        f"{name}={'x'.join('?' if size is None else str(size) for size in shape)}"
        for name, shape in (shapes or {}).items()
    ]


def _spell_pairs(pairs: Mapping[str, object] | None) -> list[str]:
    return [f"{key}={value}" for key, value in (pairs or {}).items()]


def _copy(module: Module) -> Module:
    with module._use() as native:
        return _from_bytecode(native.to_bytecode())


def _set_constants(module: Module, constants: Mapping[str, ArrayLike]) -> None:
    with module._use() as native:
        dtypes = {name: dtype for name, dtype, *_ in _native.describe_inputs(native)}
        for name, value in constants.items():
            array = to_row_major(name, value, numpy_dtype(name, dtypes.get(name) or "object"))
            native.set_constant(name, array.dtype.name, array.shape, array.tobytes())


def _prepare(
    model: Module | Source,
    dims: Mapping[str, int] | None,
    constants: Mapping[str, ArrayLike] | None,
) -> Module:
    """The caller's own module is not changed."""
    module = model if isinstance(model, Module) else load(model)
    module._give_bodies()
    if dims or constants:
        module = _copy(module) if module is model else module
        with module._use() as native:
            native.set_dims(_spell_pairs(dims))
        _set_constants(module, constants or {})
    return module


def _list_settings(module: Module) -> list[str]:
    """The inputs that are no floats, and on whose values the conversion of some op depends."""
    with _copy(module).run_passes("convert-onnx-to-paddle")._use() as native:
        wanted = native.find_inputs("onnx.wanted_constant")
        return [
            name
            for name, dtype, shape, *_ in _native.describe_inputs(native)
            if name in wanted and "float" not in dtype and shape is not None
            if min(shape, default=0) >= 0 and np.prod(shape) <= _MAX_SETTING_SIZE
        ]


def _describe(ports: "list[_native._Port]") -> list[TensorSpec]:
    """As the file declares them."""
    return [
        TensorSpec(
            name,
            numpy_dtype(name, dtype or "object"),
            None if shape is None else tuple(None if size < 0 else size for size in shape),
        )
        for name, dtype, shape, *_ in ports
    ]


@dataclass(frozen=True)
class _Options:
    shapes: list[str]
    threads: int
    cpu: str
    optimize: bool
    winograd: bool
    precision: str
    state: list[str]

    def build(self, module: Module, overridden: Sequence[str] = ()) -> _native.Executable:
        with module._use(stacklevel=6) as native:
            return native.compile(
                self.shapes,
                self.threads,
                self.cpu,
                self.optimize,
                list(overridden),
                self.winograd,
                self.precision,
                self.state,
            )


@dataclass(frozen=True)
class _Recompile:
    """Holds the model as bytes, so it depends on neither the module nor its files."""

    bytecode: bytes
    options: _Options

    def with_overridden(self, overridden: Sequence[str]) -> _native.Executable:
        """With some of its defaults as inputs."""
        return self.options.build(_from_bytecode(self.bytecode), overridden)

    def for_inputs(self, arrays: Arrays) -> tuple[CompiledModel, Arrays]:
        """For their shapes, and for the values of those that it also returns."""
        module = _from_bytecode(self.bytecode)
        constants: Arrays = {}
        with module._use() as native:
            native.set_shapes(self.options.shapes)
            native.set_shapes(_spell_shapes({name: x.shape for name, x in arrays.items()}))
        while settings := {k: arrays[k].copy() for k in _list_settings(module) if k in arrays}:
            _set_constants(module, settings)
            constants |= settings
        return CompiledModel(replace(self.options, shapes=[]).build(module, [*arrays])), constants


def _may_specialize(module: Module, shapes: list[str]) -> bool:
    """Whether the inputs of a run can tell more than is known."""
    module = _copy(module)
    with module._use() as native:
        native.set_shapes(shapes)
        declared = [shape for _, _, shape, *_ in _native.describe_inputs(native)]
    return any(shape is None or -1 in shape for shape in declared) or bool(_list_settings(module))


def _compile(module: Module, options: _Options, carried: Sequence[str]) -> CompiledModel:
    executable = None
    try:
        executable = options.build(module)
    except _native.Error as error:
        if carried or not only_needs_shapes(error) or not _may_specialize(module, options.shapes):
            raise
    with module._use() as native:
        overridable = [name for name in native.find_inputs("onnx.default") if name not in carried]
        if executable and not overridable and not executable.assumes_ranks():
            return CompiledModel(executable)
        again = _Recompile(native.to_bytecode(), options)
        if executable is None:
            inputs = _describe([port for port in _native.describe_inputs(native) if not port[-1]])
            outputs = _describe(_native.describe_outputs(native))
            return SpecializingModel(None, again.for_inputs, inputs, outputs, overridable)
    model = CompiledModel(executable, overridable, again.with_overridden)
    if not executable.assumes_ranks():
        return model
    return SpecializingModel(model, again.for_inputs, model.inputs, model.outputs, overridable)


def compile(
    model: Module | Source,
    threads: int = 1,
    shapes: Shapes | None = None,
    *,
    dims: Mapping[str, int] | None = None,
    constants: Mapping[str, ArrayLike] | None = None,
    cpu: str = "",
    optimize: bool = True,
    winograd: bool = True,
    precision: str = "f32",
    state: Mapping[str, str] | None = None,
    seed: int | None = None,
) -> CompiledModel:
    """Optimizes a copy of the model and compiles it for this process.

    `shapes` fixes sizes of inputs, where None leaves one dynamic. `dims` fixes named sizes on
    every input, and `constants` replaces inputs with arrays. `cpu` is an LLVM processor
    name. Without `optimize`, nothing is fused and every op runs as plain loops. Without
    `winograd`, convolutions are slower and more exact. With a `precision` of "bf16",
    products may round their operands to that. `state` maps an input to the output that feeds it
    on the next run of a session. `seed` is for random ops. The path of a library that
    `paddle-mlir compile` wrote is loaded as it is.

    If the rank of some tensor depends on the inputs, a run may compile the model for its shapes.
    """
    if isinstance(model, str | os.PathLike) and os.fspath(model).lower().endswith(".so"):
        if any(
            (shapes, dims, constants, cpu, not optimize, not winograd, precision != "f32", state)
        ):
            raise _native.Error(f"error: '{model}' is compiled already, so only threads can be set")
        compiled = CompiledModel(_native.Executable.load(os.fsencode(model), threads))
    else:
        options = _Options(
            _spell_shapes(shapes), threads, cpu, optimize, winograd, precision, _spell_pairs(state)
        )
        compiled = _compile(_prepare(model, dims, constants), options, list(state or ()))
    if seed is not None:
        compiled.seed(seed)
    return compiled


def write_library(
    model: Module | Source,
    path: StrPath,
    shapes: Shapes | None = None,
    *,
    dims: Mapping[str, int] | None = None,
    constants: Mapping[str, ArrayLike] | None = None,
    cpu: str = "",
    optimize: bool = True,
    winograd: bool = True,
    precision: str = "f32",
    state: Mapping[str, str] | None = None,
) -> None:
    """Compiles a copy of the model to a `.so` or an `.o` file, with a C header beside it.

    The options are those of `compile`. `cpu` may list several processors, as in
    "x86-64-v3,x86-64-v4", of which the library takes the best that it can when it is loaded.
    """
    requests, pairs = _spell_shapes(shapes), _spell_pairs(state)
    with _prepare(model, dims, constants)._use() as native:
        _native.write_library(
            native, os.fsencode(path), requests, cpu, optimize, winograd, precision, pairs
        )
