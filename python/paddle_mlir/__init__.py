"""Load, rewrite and compile Paddle and ONNX models."""

import importlib
from types import ModuleType

try:
    from paddle_mlir._native import Error
except ImportError as error:
    from paddle_mlir._libraries import explain

    raise explain(error) from None

from paddle_mlir._compile import compile, write_library
from paddle_mlir._compiled import CompiledModel, Session, TensorSpec
from paddle_mlir._display import Drawing
from paddle_mlir._inference import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    InferenceSession,
    ModelMetadata,
    NodeArg,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from paddle_mlir._module import Module, import_dygraph, load, to_static
from paddle_mlir._native import version as __version__

__all__ = [
    "CompiledModel",
    "Drawing",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "InferenceSession",
    "ModelMetadata",
    "Module",
    "NodeArg",
    "RunOptions",
    "Session",
    "SessionOptions",
    "TensorSpec",
    "__version__",
    "compile",
    "disable_telemetry_events",
    "get_available_providers",
    "get_device",
    "import_dygraph",
    "load",
    "set_default_logger_severity",
    "to_static",
    "write_library",
]


def __getattr__(name: str) -> ModuleType:
    """`backend` is imported on first use, since it needs the onnx package."""
    if name != "backend":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module("paddle_mlir.backend")
