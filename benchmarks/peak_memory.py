"""Runs a compiled library or an .onnx file three times, and prints this process's peak MB.

The library is called through its C interface, so that the compiler is not loaded.
"""

import ctypes
import sys
from pathlib import Path
from typing import Any

import numpy as np

RUNS = 3


class Tensor(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("dtype", ctypes.c_char_p),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_void_p),
        ("data", ctypes.c_void_p),
    )


def run_library(path: str, inputs: dict[str, Any]) -> None:
    library, context = ctypes.CDLL(path), ctypes.c_void_p()
    shapes = [np.array(x.shape, np.int64) for x in inputs.values()]
    tensors = [
        Tensor(None, x.dtype.name.encode(), x.ndim, shape.ctypes.data, x.ctypes.data)
        for x, shape in zip(inputs.values(), shapes, strict=True)
    ]
    given, outputs = (
        (Tensor * len(tensors))(*tensors),
        (Tensor * library.paddle_mlir_output_count())(),
    )
    library.paddle_mlir_create(1, ctypes.byref(context))
    if any(library.paddle_mlir_run(context, given, outputs) for _ in range(RUNS)):
        raise SystemExit("the library failed")


def main() -> None:
    model, inputs = sys.argv[1], dict(np.load(sys.argv[2]))
    if model.endswith(".so"):
        run_library(model, inputs)
    else:
        import peers

        run = peers.onnxruntime_runner(Path(model), tuned=True)
        for _ in range(RUNS):
            run(inputs)
    status = Path("/proc/self/status").read_text()
    print(int(status.partition("VmHWM:")[2].split()[0]) // 1024)


if __name__ == "__main__":
    main()
