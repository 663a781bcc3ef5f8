"""The tuned kernels on seeded random shapes, against onnxruntime."""

import math
import os
import platform
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import peers
import pytest
from support import assert_matches, check_onnx, normal, save_onnx, tool

import paddle_mlir

SEEDS = range(60)
CHANNELS = [1, 2, 3, 7, 8, 9, 16, 17, 24, 40, 57]
EPILOGUES = ["y=Identity(t)", "y=Relu(t)", "s=Sigmoid(t) y=Mul(t,s)", "e=Erf(t) y=Add(e,t)"]
HAS_AVX512 = "avx512f" in Path("/proc/cpuinfo").read_text()


def choose_options(rng, axes):
    """Every fourth case uses 4 lanes and no FMA. With AVX-512, another fourth use AVX2."""
    draw, cpu = rng.random(), ""
    if platform.machine() == "x86_64" and draw < 0.25:
        cpu = "x86-64"
    elif HAS_AVX512 and draw < 0.5:
        cpu = "x86-64-v3"
    return {"dynamic": rng.choice([(), axes]), "cpu": cpu}


def choose_window(rng, dilate=True):
    kernel = [rng.choice([1, 2, 3, 3, 5]) for _ in range(2)]
    dilations = [rng.choice([1, 1, 2]) if dilate else 1 for _ in range(2)]
    strides = [rng.choice([1, 1, 2, 3]) for _ in range(2)]
    pads = [rng.randrange(size) for size in kernel * 2]
    image = [
        (k - 1) * d + rng.choice([1, 2, 6, 13, 30, 61])
        for k, d in zip(kernel, dilations, strict=True)
    ]
    text = f"kernel_shape={kernel},strides={strides},pads={pads}"
    return kernel, image, text + (f",dilations={dilations}" if dilate else "")


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("seed", SEEDS)
def test_convolution(tmp_path, op, seed):
    rng = random.Random(seed)
    kernel, image, window = choose_window(rng)
    groups, inputs, outputs = rng.choice([1, 1, 2]), rng.choice(CHANNELS), rng.choice(CHANNELS)
    if rng.random() < 0.35:
        groups, inputs, outputs = inputs, 1, 1
    filters = (groups * outputs, inputs) if op == "Conv" else (groups * inputs, outputs)
    if op == "ConvTranspose":
        image = [min(size, 9) + 4 for size in image]
    feed = {"x": normal(rng.choice([1, 3]), groups * inputs, *image)}
    weights = {"w": normal(*filters, *kernel), "b": normal(groups * outputs)}
    options = choose_options(rng, (0, 2, 3))
    if not options["dynamic"] and rng.random() < 0.3:
        feed["w"] = weights.pop("w")
    body = f"t={op}<{window},group={groups}>(x,w,b) {rng.choice(EPILOGUES)}"
    check_onnx(tmp_path, body, feed, weights, **options)


@pytest.mark.parametrize("padding", ["SAME_UPPER", "SAME_LOWER", "VALID"])
@pytest.mark.parametrize(("channels", "groups"), [(3, 1), (8, 1), (9, 9)])
@pytest.mark.parametrize("dynamic", [(), (2, 3)])
def test_automatic_padding(tmp_path, padding, channels, groups, dynamic):
    body = f'y=Conv<auto_pad="{padding}",strides=[2,3],group={groups}>(x,w)'
    weights = {"w": normal(9, channels // groups, 4, 3)}
    check_onnx(tmp_path, body, {"x": normal(2, channels, 9, 14)}, weights, dynamic=dynamic)


@pytest.mark.parametrize("seed", SEEDS)
def test_pool(tmp_path, seed):
    rng = random.Random(seed)
    _, image, window = choose_window(rng, dilate=False)
    op = rng.choice(["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1,"])
    body = f"t={op}{window},ceil_mode={rng.randrange(2)}>(x) {rng.choice(EPILOGUES)}"
    feed = {"x": normal(2, rng.choice(CHANNELS), *image)}
    check_onnx(tmp_path, body, feed, opset=19, **choose_options(rng, (0, 2, 3)))


@pytest.mark.parametrize("seed", SEEDS)
def test_matmul(tmp_path, seed):
    rng = random.Random(seed)
    m, k, n = (rng.choice([*CHANNELS, 130, 300]) for _ in range(3))
    left, right = rng.choice([((), ()), ((3,), ()), ((), (2,)), ((2, 3), (2, 3)), ((2, 1), (1, 3))])
    feed = {"a": normal(*left, m, k), "r": normal(rng.choice([1, m]), rng.choice([1, n]))}
    weights = {}
    rng.choice([feed, weights])["b"] = normal(*right, k, n, seed=1)
    body = f"p=MatMul(a,b) t=Add(p,r) {rng.choice(EPILOGUES)}"
    check_onnx(tmp_path, body, feed, weights, **choose_options(rng, (0, 1, 2, 3)))


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_and_reductions_of_transposed_views(tmp_path, seed):
    rng = random.Random(seed)
    shape = [rng.choice([1, 3, 8, 21]) for _ in range(2)] + [rng.choice([1, 5, 40, 2500])]
    perm, axes = rng.sample(range(3), 3), rng.sample(range(3), rng.randint(1, 3))
    step = rng.choice(
        [
            f"ReduceMean<axes={axes}>(t)",
            f"ReduceMax<axes={axes},keepdims=0>(t)",
            "Softmax(t)",
            "Add(t,z)",
        ]
    )
    feed = {"x": normal(*shape) + 1, "z": normal(*(rng.choice([1, shape[i]]) for i in perm))}
    check_onnx(
        tmp_path, f"t=Transpose<perm={perm}>(x) y={step}", feed, **choose_options(rng, (0, 1, 2))
    )


def test_long_sum_keeps_its_precision(tmp_path):
    x = np.full((1, 8, 1500, 1500), 0.1, np.float32)
    path = save_onnx(
        tmp_path,
        "t=Conv(x,w) y=GlobalAveragePool(t)",
        {"x": x},
        {"w": np.eye(8, dtype="f")[..., None, None]},
    )
    np.testing.assert_allclose(paddle_mlir.compile(path).run({"x": x})["y"], 0.1, rtol=1e-4)


@pytest.mark.parametrize(
    ("op", "exact", "relative", "absolute"),
    [
        ("Exp", np.exp, 3e-7, 3e-38),
        ("Tanh", np.tanh, 5e-7, 1e-38),
        ("Erf", np.vectorize(math.erf), 5e-7, 1e-38),
        ("Sigmoid", lambda x: 1 / (1 + np.exp(-x)), 4e-7, 3e-38),
        ("Relu", lambda x: np.maximum(x, 0), 0, 0),
    ],
)
def test_vector_math_over_the_whole_range(tmp_path, op, exact, relative, absolute):
    sizes = np.r_[0, np.linspace(0, 100, 40001), np.logspace(-30, 38, 2000), np.inf, np.nan]
    x = np.r_[sizes, -sizes].astype(np.float32)
    got = paddle_mlir.compile(save_onnx(tmp_path, f"y={op}(x)", {"x": x})).run({"x": x})["y"]
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(got, exact(x.astype(float)).astype("f"), relative, absolute)


def count_kernels(path, kind, *flags):
    profile = tool("paddle-mlir", "bench", path, "--profile", "--seconds", 0, *flags).stdout
    return profile.partition("kernel and tensor")[2].count(f" {kind} ")


@pytest.mark.parametrize("seed", range(30))
def test_winograd(tmp_path, seed):
    rng = random.Random(seed)
    inputs, outputs = rng.choice([72, 80, 97, 128]), rng.choice([72, 80, 97, 128])
    pads = [rng.randrange(3) for _ in range(4)]
    feed = {
        "x": normal(rng.choice([1, 2]), inputs, rng.choice([10, 13, 22]), rng.choice([10, 15, 24]))
    }
    weights = {"w": normal(outputs, inputs, 3, 3) / math.sqrt(9 * inputs), "b": normal(outputs)}
    body = f"t=Conv<pads={pads}>(x,w,b) {rng.choice(EPILOGUES)}"
    check_onnx(tmp_path, body, feed, weights, tolerance=3e-5, **choose_options(rng, (0, 2, 3)))
    assert count_kernels(tmp_path / "model.onnx", "winograd") == 1


def test_winograd_can_be_turned_off_to_keep_an_infinity_in_its_window(tmp_path):
    feed = {"x": normal(1, 64, 16, 16)}
    feed["x"][0, 0, 5, 5] = np.inf
    path = save_onnx(tmp_path, "y=Conv(x,w)", feed, {"w": normal(64, 64, 3, 3)})
    assert_matches(
        paddle_mlir.compile(path, winograd=False).run(feed), peers.onnxruntime_runner(path)(feed)
    )
    assert (count_kernels(path, "winograd"), count_kernels(path, "winograd", "--no-winograd")) == (
        1,
        0,
    )


@pytest.mark.parametrize("side", ["before", "after"])
def test_no_kernel_leaves_its_buffers(side):
    """Runs some of the random cases again, with a page that faults beside every buffer."""
    digits = "0369" if side == "before" else "1478"
    cases = " or ".join(
        f"[{tens}{digit}{end}" for tens in ("", 1) for digit in digits for end in "]-"
    )
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", __file__, "-k", cases]
    environment = {**os.environ, "PADDLE_MLIR_GUARD": side}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
