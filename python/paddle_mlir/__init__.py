"""Load, rewrite and compile Paddle and ONNX models."""

from paddle_mlir._compiled import CompiledModel, TensorSpec
from paddle_mlir._module import Module, compile, load
from paddle_mlir._native import Error

__all__ = ["CompiledModel", "Error", "Module", "TensorSpec", "compile", "load"]
