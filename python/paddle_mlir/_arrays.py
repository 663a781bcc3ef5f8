"""Inputs as the arrays that compiled code reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_mlir import _native


def _from_dlpack(name: str, value: Any, wanted: np.dtype[Any]) -> NDArray[Any]:
    if wanted.name == "bfloat16" and (bits := _native.view_bfloat16(value)) is not None:
        return bits.view(wanted)
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as refusal:
        reason = refusal
    # Paddle will not share a tensor that has a gradient or is on a GPU, but copies it this way.
    try:
        if hasattr(value, "__array__"):
            return np.asarray(value)
    except (RuntimeError, TypeError):
        pass
    raise _native.Error(f"error: input '{name}' cannot be read through DLPack: {reason}")


def to_row_major(name: str, value: Any, wanted: np.dtype[Any]) -> NDArray[Any]:
    """Shares the memory of `value` where it can, and never casts it to the `wanted` dtype."""
    is_foreign = not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__")
    array = _from_dlpack(name, value, wanted) if is_foreign else np.asarray(value)
    return np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])
