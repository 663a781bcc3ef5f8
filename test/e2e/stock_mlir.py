"""Runs a model through --convert-paddle-to-linalg and then through stock LLVM tools alone."""

import ctypes
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import paddle_mlir

PADDLE_OPT = Path(__file__).resolve().parents[2] / "build/bin/paddle-opt"
LLVM = Path("/usr/lib/llvm-22")
# As in docs/linalg.md.
LOWERING = [
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map",
    "--buffer-deallocation-pipeline",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--arith-expand",
    "--convert-scf-to-cf",
    "--llvm-request-c-wrappers",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
DTYPES = {"i1": "bool", "f16": "float16", "f32": "float32", "f64": "float64"}
DTYPES |= {f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}
# NumPy has no bf16, so its bits stand for it.
DTYPES["bf16"] = "uint16"


def call(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{Path(command[0]).name}: {done.stderr[:2000]}")


def convert(source, target):
    """Raises paddle_mlir.Error if the pass refuses the model."""
    command = [PADDLE_OPT, source, "--convert-paddle-to-linalg", "-o", target]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        is_refusal = done.returncode == 1 and "cannot convert" in done.stderr
        raise (paddle_mlir.Error if is_refusal else RuntimeError)(done.stderr[:2000])


def make_descriptor_type(rank):
    """A memref as MLIR's C interface passes it."""
    axes = ctypes.c_int64 * rank
    fields = [("allocated", ctypes.c_void_p), ("aligned", ctypes.c_void_p)]
    fields += [("offset", ctypes.c_int64), ("sizes", axes), ("strides", axes)]
    return type("MemRef", (ctypes.Structure,), {"_fields_": fields})


def describe(array):
    strides = tuple(stride // array.itemsize for stride in array.strides)
    address = array.ctypes.data
    return make_descriptor_type(array.ndim)(address, address, 0, array.shape, strides)


def read_array(descriptor, dtype):
    shape = tuple(descriptor.sizes)
    if 0 in shape:
        return np.empty(shape, dtype)
    start = descriptor.aligned + descriptor.offset * dtype.itemsize
    first = np.frombuffer((ctypes.c_char * dtype.itemsize).from_address(start), dtype)
    strides = [stride * dtype.itemsize for stride in descriptor.strides]
    return np.lib.stride_tricks.as_strided(first, shape, strides).copy()


def read_ports(text):
    """The name, rank and dtype of each tensor in a part of a function's signature."""
    ports = []
    for shape, attributes in re.findall(r'tensor<([^>]*)>( \{(?:"[^"]*"|[^"}])*\})?', text):
        *sizes, element = shape.split("x")
        dtype = ("u" if "paddle.unsigned" in attributes else "") + DTYPES[element]
        name = re.search(r'paddle\.name = "([^"]*)"', attributes)
        ports.append((name[1] if name else len(ports), len(sizes), np.dtype(dtype)))
    return ports


class Program:
    """A model's function as a shared library. A failed cf.assert ends the process."""

    def __init__(self, source, folder, *, passes=(), level="-O0"):
        """`source` is a file of MLIR. Stock `passes` run on the tensors before they are lowered."""
        # The loader knows a library by its path, so each needs a folder of its own.
        folder = Path(tempfile.mkdtemp(dir=folder))
        linalg, lowered = folder / "linalg.mlir", folder / "llvm.mlirbc"
        code, library = folder / "model.ll", folder / "model.so"
        convert(source, linalg)
        call(LLVM / "bin/mlir-opt", linalg, *passes, *LOWERING, "--emit-bytecode", "-o", lowered)
        call(LLVM / "bin/mlir-translate", "--mlir-to-llvmir", lowered, "-o", code)
        # Without -Bsymbolic, the model's `main` would be the interpreter's.
        flags = ["-shared", "-fPIC", "-fuse-ld=lld", "-Wl,-Bsymbolic", f"-Wl,-rpath,{LLVM}/lib"]
        libraries = [f"-L{LLVM}/lib", "-lmlir_c_runner_utils", "-lm"]
        call(LLVM / "bin/clang", level, code, *flags, *libraries, "-o", library)

        with linalg.open() as lines:
            signature = next(line for line in lines if "func.func @" in line)
        self.inputs, self.outputs = map(read_ports, signature.split(") -> "))
        name = re.search(r"@(\w+)", signature)[1]
        self.function = ctypes.CDLL(str(library))[f"_mlir_ciface_{name}"]

    def run(self, feed):
        # Bufferization may write to an argument.
        arrays = [np.array(feed[name], order="C") for name, _, _ in self.inputs]
        types = [make_descriptor_type(rank) for _, rank, _ in self.outputs]
        fields = [(f"result{i}", kind) for i, kind in enumerate(types)]
        results = type("Results", (ctypes.Structure,), {"_fields_": fields})()
        self.function(ctypes.byref(results), *(ctypes.byref(describe(a)) for a in arrays))
        return {
            name: read_array(getattr(results, field), dtype)
            for (field, _), (name, _, dtype) in zip(fields, self.outputs, strict=True)
        }


def build(module, folder, **options):
    """The Program of a paddle_mlir.Module."""
    module.save(folder / "source.mlirbc")
    return Program(folder / "source.mlirbc", folder, **options)
