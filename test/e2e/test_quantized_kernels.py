"""The integer kernels against plain loops, bit for bit, on every instruction set that runs here.

The block and bf16 kernels sum floats, so they are held to a tolerance.
"""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import peers
import pytest
from quantized import Builder, pack
from support import ROOT, assert_matches, tool

import paddle_mlir

FLAGS = set(Path("/proc/cpuinfo").read_text().split())
NEEDS = {
    "x86-64": "sse2",
    "x86-64-v2": "sse4_2",
    "sandybridge": "avx",
    "x86-64-v3": "avx2",
    "alderlake": "avx_vnni",
    "x86-64-v4": "avx512bw",
}
CPUS = ["", *(cpu for cpu, flag in NEEDS.items() if flag in FLAGS)]
SIZES = [1, 2, 3, 4, 7, 16, 17, 33, 50, 67]
BYTES = [np.uint8, np.int8]
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")


def draw_zero(b, dtype, *shape):
    middle = np.zeros(shape, dtype) + (128 if dtype == np.uint8 else 0)
    return b.pick(np.zeros(shape, dtype), middle.astype(dtype), b.numbers(dtype, *shape))


def perhaps_fed(b, array, dynamic=()):
    return b.feed(array, dynamic) if b.random.random() < 0.2 else array


def add_product(b, is_static):
    rows, depth, columns = b.pick(*SIZES), b.pick(*SIZES, 1030), b.pick(*SIZES, 130)
    left, right, extreme = b.pick(*BYTES), b.pick(*BYTES), b.pick(False, True)
    shape = (*b.pick((), (2,)), rows, depth)
    x = b.feed(
        b.numbers(left, *shape, extreme=extreme), () if is_static else b.pick((), (0,), (0, 1))
    )
    w = perhaps_fed(b, b.numbers(right, depth, columns, extreme=extreme))
    x_zero = perhaps_fed(b, draw_zero(b, left, *b.pick((), (), (rows,))))
    by_column = b.pick((), (columns,))
    w_zero = draw_zero(b, right, *by_column)
    if b.pick(True, False):
        return b.node("MatMulInteger", x, w, x_zero, w_zero)
    scales = b.scales(), b.scales(*by_column), b.scales(size=0.05 * depth**0.5)
    y_zero = b.numbers(b.pick(*BYTES))
    return b.node("QLinearMatMul", x, scales[0], x_zero, w, scales[1], w_zero, scales[2], y_zero)


def add_convolution(b, is_static):
    axes = b.pick(1, 2, 2, 2)
    groups, inputs, outputs = b.pick(
        (1, b.pick(*SIZES), b.pick(*SIZES)),
        (1, b.pick(*SIZES), b.pick(*SIZES)),
        (b.pick(*SIZES), 1, 1),
        (b.pick(2, 3), b.pick(1, 4, 5, 18), b.pick(2, 17)),
    )
    kernel = [b.pick(1, 1, 2, 3, 3, 5) for _ in range(axes)]
    dilations = [b.pick(1, 1, 2) for _ in kernel]
    image = [(k - 1) * d + b.pick(1, 2, 9, 14) for k, d in zip(kernel, dilations, strict=True)]
    window = {
        "group": groups,
        "dilations": dilations,
        "strides": [b.pick(1, 1, 2, 3) for _ in kernel],
        "pads": [int(b.random.integers(size)) for size in kernel * 2],
    }
    left, right, extreme = b.pick(*BYTES), b.pick(*BYTES), b.pick(False, True)
    x = b.numbers(left, b.pick(1, 2), groups * inputs, *image, extreme=extreme)
    x = b.feed(x, () if is_static else b.pick((), (0, 2, 3)))
    w = perhaps_fed(b, b.numbers(right, groups * outputs, inputs, *kernel, extreme=extreme))
    by_channel = b.pick((), (groups * outputs,))
    x_zero, w_zero = perhaps_fed(b, draw_zero(b, left)), draw_zero(b, right, *by_channel)
    if b.pick(True, False):
        return b.node("ConvInteger", x, w, x_zero, w_zero, **window)
    y_scale = b.scales(size=0.05 * float(inputs * np.prod(kernel)) ** 0.5)
    y = b.node(
        "QLinearConv",
        *(x, b.scales(), x_zero, w, b.scales(*by_channel), w_zero, y_scale, b.numbers(left)),
        b.random.integers(-9999, 9999, groups * outputs).astype(np.int32),
        **window,
    )
    if b.pick(True, False):
        return y
    return b.node("MaxPool", y, kernel_shape=[3] * axes, pads=[1] * 2 * axes, strides=[2] * axes)


def add_requantization(b, is_static):
    """The scales are exact, so that many values lie just between two steps."""
    dtype = b.pick(*BYTES, np.int16, np.uint16)
    x = np.round(b.floats(b.pick(*SIZES), b.pick(*SIZES)) * 400) / 8
    x.flat[0] = b.pick(np.inf, -np.inf, 3e38, -1e10)
    x = b.feed(x, () if is_static else b.pick((), (0, 1)))
    zero = perhaps_fed(b, b.numbers(dtype))
    y = b.node(
        "DequantizeLinear", b.node("QuantizeLinear", x, np.float32(0.25), zero), b.scales(), zero
    )
    return b.node("DynamicQuantizeLinear", y, outputs=3)[0]


def add_block_product(b, is_static):
    bits, block = b.pick(2, 4, 4, 8), b.pick(16, 32, 128)
    depth, columns = b.pick(5, 32, 100, 600), b.pick(*SIZES, 100)
    blocks = -(-depth // block)
    weights = pack(b.random.integers(0, 2**bits, (columns, blocks, block)), bits)
    zeros = b.random.integers(0, 2**bits, (columns, blocks))
    x = b.floats(*b.pick((), (1,), (2, 3), (13,), (55,), (200,)), depth)
    return b.node(
        "com.microsoft.MatMulNBits",
        b.feed(x, () if is_static or x.ndim == 1 else b.pick((), (0,))),
        weights,
        b.scales(columns, blocks),
        b.pick(None, pack(zeros, bits), (zeros + 0.25).astype(np.float32)),
        None,
        b.pick(None, b.floats(columns)),
        **{"K": depth, "N": columns, "bits": bits, "block_size": block},
        accuracy_level=b.pick(0, 4),
    )


EXACT = [add_product, add_convolution, add_requantization]


def assert_equal(got, want):
    for name, array in want.items():
        if array.dtype.kind == "f":
            assert peers.relative_error(got[name], array) < 1e-5, name
        else:
            np.testing.assert_array_equal(got[name], array, name, strict=True)


@pytest.mark.parametrize("add", [*EXACT, add_block_product])
@pytest.mark.parametrize("seed", range(24))
@pytest.mark.sampled(4)
def test_kernel(tmp_path, add, seed):
    b = Builder(seed)
    module = paddle_mlir.load(b.save(tmp_path, *(add(b, is_static=False) for _ in range(3))))
    want = paddle_mlir.compile(module, optimize=False).run(b.inputs)
    for cpu in {"", CPUS[seed % len(CPUS)]}:
        assert_equal(paddle_mlir.compile(module, 2, cpu=cpu).run(b.inputs), want)


@pytest.mark.parametrize("side", ["before", "after"])
def test_no_kernel_leaves_its_buffers(side):
    seeds = range(8) if side == "before" else range(8, 16)
    cases = " or ".join(f"test_kernel[{seed}-" for seed in seeds)
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", __file__, "-k", cases]
    environment = {**os.environ, "PADDLE_MLIR_GUARD": side}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]


def add_float_layers(b):
    """Returns the outputs of a product and a convolution."""
    depth, channels = b.pick(*SIZES[3:]), b.pick(8, 17, 32)
    product = b.node("MatMul", b.feed(b.floats(b.pick(*SIZES), depth)), b.floats(depth, 50))
    image, side = b.feed(b.floats(2, channels, 9, 11)), b.pick(1, 3)
    first = b.node("Conv", image, b.floats(20, channels, side, side), pads=[side // 2] * 4)
    return product, b.node("Conv", b.node("Relu", first), b.floats(24, 20, 3, 3), strides=[2, 2])


def find_rms_error(got, want):
    return max(np.std(got[name] - array) / np.std(array) for name, array in want.items())


@pytest.mark.parametrize("seed", range(6))
def test_bf16_is_close_and_only_on_request(tmp_path, seed):
    b = Builder(seed)
    path = b.save(tmp_path, *add_float_layers(b))
    want = peers.onnxruntime_runner(path)(b.inputs)
    assert_matches(paddle_mlir.compile(path).run(b.inputs), want)
    error = find_rms_error(paddle_mlir.compile(path, 2, precision="bf16").run(b.inputs), want)
    assert error < 0.01 and (error > 1e-4) == bool({"avx512_bf16", "bf16"} & FLAGS)


def test_unknown_precision(tmp_path):
    b = Builder(0)
    with pytest.raises(paddle_mlir.Error, match="must be f32 or bf16, not 'fp8'"):
        paddle_mlir.compile(b.save(tmp_path, *add_float_layers(b)), precision="fp8")


def compile_object(path, cpu):
    flags = ["-o", path.with_suffix(".o"), "--cpu", cpu, "--precision", "bf16"]
    result = tool("paddle-mlir", "compile", path, *flags)
    assert result.returncode == 0, result.stderr
    return path.with_suffix(".o")


@pytest.mark.parametrize(
    ("cpu", "instructions"),
    [
        ("znver4", ["vpdpbusd.*zmm", "vdpbf16ps"]),
        ("alderlake", ["{vex}\\s+vpdpbusd.*ymm"]),
        ("x86-64-v3", ["vpmaddwd"]),
        ("neoverse-v1", ["sdot", "bfdot"]),
    ],
)
def test_instructions(tmp_path, cpu, instructions):
    b = Builder(0)
    sums = b.node("MatMulInteger", b.feed(b.numbers(np.uint8, 9, 64)), b.numbers(np.int8, 64, 48))
    built = compile_object(b.save(tmp_path, sums, *add_float_layers(b)), cpu)
    code = subprocess.check_output(["llvm-objdump-22", "-d", built], text=True)
    assert all(re.search(instruction, code) for instruction in instructions)
    assert "pmaddubsw" not in code


@on_x86
@pytest.mark.exhaustive
def test_aarch64_under_qemu(tmp_path):
    """Without a dot product, with that of bytes, and with that of bf16 too."""
    b = Builder(0)
    outputs = [add(b, is_static=True) for add in [*EXACT, add_block_product] for _ in range(12)]
    floats = add_float_layers(b)
    path = b.save(tmp_path, *outputs, *floats)
    want = paddle_mlir.compile(path, optimize=False).run(b.inputs)
    sources = [ROOT / "test/e2e/pipe.c", *(ROOT / "lib/Runtime").rglob("*.cpp")]
    for source in sources:
        flags = ["-std=c++20"] if source.suffix == ".cpp" else []
        command = ["aarch64-linux-gnu-gcc", *flags, "-c", f"-I{ROOT}/include", source]
        subprocess.run(command, cwd=tmp_path, check=True)
    link = ["aarch64-linux-gnu-g++", "-static", "-pthread", *(f"{s.stem}.o" for s in sources)]
    sizes = [array.nbytes for array in [*b.inputs.values(), *want.values()]]
    for cpu in ["cortex-a72", "neoverse-n1", "neoverse-v1"]:
        subprocess.run([*link, compile_object(path, cpu)], cwd=tmp_path, check=True)
        data = subprocess.check_output(
            ["qemu-aarch64", "-cpu", "max", tmp_path / "a.out", *map(str, sizes)],
            input=b"".join(array.tobytes() for array in b.inputs.values()),
            env={**os.environ, "PADDLE_MLIR_GUARD": "after"},
        )
        got = {}
        for name, array in want.items():
            got[name] = np.frombuffer(data[: array.nbytes], array.dtype).reshape(array.shape)
            data = data[array.nbytes :]
        assert_equal(got, {name: want[name] for name in outputs})
        assert find_rms_error(got, {name: want[name] for name in floats}) < 0.01
