"""Load, rewrite and compile Paddle and ONNX models."""

import importlib
from types import ModuleType

try:
    from paddle_mlir._native import Error
except ImportError as error:
    from paddle_mlir._libraries import explain

    raise explain(error) from None

from paddle_mlir._compiled import CompiledModel, Session, TensorSpec
from paddle_mlir._module import Module, compile, import_dygraph, load, to_static

__all__ = [
    "CompiledModel",
    "Error",
    "Module",
    "Session",
    "TensorSpec",
    "compile",
    "import_dygraph",
    "load",
    "to_static",
]


def __getattr__(name: str) -> ModuleType:
    """`backend` is imported on first use, since it needs the onnx package."""
    if name != "backend":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module("paddle_mlir.backend")
