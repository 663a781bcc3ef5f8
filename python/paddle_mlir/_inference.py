"""onnxruntime's interface, for programs that were written against it.

The names, the argument order and the shapes of the results are onnxruntime's. Options are read by
attribute, so its own `SessionOptions` and `RunOptions` serve as well as those here.
"""

import enum
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_mlir import _native
from paddle_mlir._compile import compile
from paddle_mlir._compiled import TensorSpec
from paddle_mlir._module import Module, Source, load
from paddle_mlir._native import Error

_PROVIDER = "CPUExecutionProvider"
_ONNX_DTYPES = {"float32": "float", "float64": "double"}
# What onnxruntime reports for a model that states no version.
_NO_VERSION = 2**63 - 1

Provider = str | tuple[str, Mapping[str, Any]]


class GraphOptimizationLevel(enum.IntEnum):
    """For `SessionOptions`, where it has no effect."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    """For `SessionOptions`, where it has no effect."""

    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    """For `SessionOptions`, where it has no effect."""

    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True)
class SessionOptions:
    """The first two settings have an effect. The others tune parts of onnxruntime that we lack."""

    intra_op_num_threads: int = 0
    """The threads of a run. 0 stands for one on each physical core."""
    optimized_model_filepath: str = ""
    """If set, the optimized model is written there, in the format of its extension."""
    inter_op_num_threads: int = 0
    graph_optimization_level: Any = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: Any = ExecutionMode.ORT_SEQUENTIAL
    execution_order: Any = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    _entries: dict[str, str] = field(default_factory=dict, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise Error(f"error: the session options have no entry '{key}'")
        return self._entries[key]


@dataclass(slots=True)
class RunOptions:
    """Options for one run. Only `terminate` has an effect."""

    terminate: bool = False
    """Refuses the runs that start while it is set."""
    only_execute_path_to_fetches: bool = False
    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    _entries: dict[str, str] = field(default_factory=dict, repr=False)

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise Error(f"error: the run options have no entry '{key}'")
        return self._entries[key]


@dataclass(frozen=True)
class NodeArg:
    """An input or output. `type` is as "tensor(float)", and an open size is its name or None."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    """What an ONNX file says about itself."""

    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def _describe(port: "_native._Port", compiled: TensorSpec | None) -> NodeArg:
    """As the file declares it, with what inference adds."""
    name, dtype, declared, size_names, _ = port
    shape: list[int | str | None] = [
        size if size >= 0 else size_name or None
        for size, size_name in zip(declared or [], size_names, strict=True)
    ]
    if compiled and compiled.shape is not None:
        dtype = compiled.dtype.name
        known = shape if len(shape) == len(compiled.shape) else [None] * len(compiled.shape)
        shape = [a if b is None else b for a, b in zip(known, compiled.shape, strict=True)]
    return NodeArg(name, f"tensor({_ONNX_DTYPES.get(dtype, dtype)})", shape)


def _warn_of_providers(providers: Sequence[Provider] | None) -> None:
    for provider in [providers] if isinstance(providers, str) else providers or ():
        name = provider if isinstance(provider, str) else provider[0]
        if name != _PROVIDER:
            warnings.warn(f"'{name}' is not available, so {_PROVIDER} is used", stacklevel=3)


class InferenceSession:
    """A compiled model behind onnxruntime's calls. Any number of threads may run it at once."""

    def __init__(
        self,
        path_or_bytes: Source | Module,
        sess_options: Any = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        *,
        disabled_optimizers: Any = None,
        enable_fallback: bool = True,
        read_config_from_model: bool = False,
    ) -> None:
        """Takes whatever `load` does, or a module. The last four arguments have no effect."""
        self._options = sess_options or SessionOptions()
        _warn_of_providers(providers)
        if self._options.enable_profiling:
            warnings.warn("no profile is written: use 'paddle-mlir bench --trace'", stacklevel=2)
        module = path_or_bytes if isinstance(path_or_bytes, Module) else load(path_or_bytes)
        with module._use() as native:
            inputs, outputs = _native.describe_inputs(native), _native.describe_outputs(native)
            stated = _native.describe_metadata(native)
        version = _NO_VERSION if stated[5] is None else stated[5]
        self._metadata = ModelMetadata(*stated[:5], version, stated[6])
        self._model = compile(module, self._options.intra_op_num_threads or _native.count_cores())
        if path := self._options.optimized_model_filepath:
            module.cut().optimize().save(path)

        self._dtypes = {name: dtype for name, dtype, *_ in inputs}
        self._inputs = [_describe(port, None) for port in inputs if not port[-1]]
        self._defaults = [_describe(port, None) for port in inputs if port[-1]]
        inferred = {spec.name: spec for spec in self._model.outputs}
        self._outputs = [_describe(port, inferred.get(port[0])) for port in outputs]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: Any = None,
    ) -> list[NDArray[Any]]:
        """Runs the model, and returns the named outputs, or all of them if none is named.

        A list takes its input's dtype. An array or another library's tensor must have it.
        """
        if run_options and run_options.terminate:
            raise Error("error: the run options ask to terminate")
        known = [port.name for port in self._outputs]
        for name in output_names or ():
            if name not in known:
                raise Error(
                    f"error: the model has no output '{name}'; its outputs are: {', '.join(known)}"
                )
        results = self._model.run({k: self._convert(k, v) for k, v in input_feed.items()})
        return [results[name] for name in output_names or known]

    def _convert(self, name: str, value: Any) -> Any:
        if not isinstance(value, list) or not self._dtypes.get(name):
            return value
        try:
            return np.array(value, self._dtypes[name])
        except (OverflowError, TypeError, ValueError) as error:
            raise Error(
                f"error: input '{name}' is no tensor of {self._dtypes[name]}: {error}"
            ) from None

    def get_inputs(self) -> list[NodeArg]:
        """The inputs that a run must give."""
        return list(self._inputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The inputs that have a default."""
        return list(self._defaults)

    def get_outputs(self) -> list[NodeArg]:
        return list(self._outputs)

    def get_modelmeta(self) -> ModelMetadata:
        return self._metadata

    def get_session_options(self) -> Any:
        return self._options

    def get_providers(self) -> list[str]:
        return [_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {_PROVIDER: {}}

    def set_providers(
        self,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        _warn_of_providers(providers)

    def enable_fallback(self) -> None:
        """Does nothing, since there is one provider."""

    def disable_fallback(self) -> None:
        """Does nothing, since there is one provider."""


def get_available_providers() -> list[str]:
    """Always `["CPUExecutionProvider"]`."""
    return [_PROVIDER]


def get_device() -> str:
    """Always "CPU"."""
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Does nothing: there is no log, and warnings go through Python's `warnings`."""


def disable_telemetry_events() -> None:
    """Does nothing, since nothing is ever sent."""
