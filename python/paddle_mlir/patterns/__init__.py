"""Patterns as Python functions.

    mish = Rule(lambda x: x * ops.tanh(ops.softplus(x)), lambda x: ops.mish(x), name="Mish")
    module.apply_patterns(mish)

The first function runs once, on placeholders, and is traced to PDL for the engine that also runs
PDLL. The second runs for each match, on the tensors that were matched.
"""

from paddle_mlir.patterns._check import Check
from paddle_mlir.patterns._define import DefinedOp, define_op
from paddle_mlir.patterns._find import Match
from paddle_mlir.patterns._ops import either, maybe, onnx, ops
from paddle_mlir.patterns._rule import Rule
from paddle_mlir.patterns._tensor import Constant, Elementwise, Op, Size, Tensor

__all__ = [
    "Check",
    "Constant",
    "DefinedOp",
    "Elementwise",
    "Match",
    "Op",
    "Rule",
    "Size",
    "Tensor",
    "define_op",
    "either",
    "maybe",
    "onnx",
    "ops",
]
