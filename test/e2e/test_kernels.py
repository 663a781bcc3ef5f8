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
@pytest.mark.sampled(3)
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
@pytest.mark.sampled(2)
def test_pool(tmp_path, seed):
    rng = random.Random(seed)
    _, image, window = choose_window(rng, dilate=False)
    op = rng.choice(["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1,"])
    body = f"t={op}{window},ceil_mode={rng.randrange(2)}>(x) {rng.choice(EPILOGUES)}"
    feed = {"x": normal(2, rng.choice(CHANNELS), *image)}
    check_onnx(tmp_path, body, feed, opset=19, **choose_options(rng, (0, 2, 3)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.sampled(2)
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
@pytest.mark.sampled(2)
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


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("pad", [0, 1])
def test_a_dilated_average_counts_no_tap_beyond_the_padding(tmp_path, axes, pad):
    window = f"kernel_shape={[3] * axes},strides={[3] * axes},dilations={[2] * axes}"
    body = f"y=AveragePool<{window},pads={[pad] * 2 * axes},ceil_mode=1,count_include_pad=1>(x)"
    check_onnx(tmp_path, body, {"x": normal(1, 2, *[13, 9, 10][:axes])}, opset=19)


@pytest.mark.parametrize("seed", range(16))
def test_short_rows(tmp_path, seed):
    rng = random.Random(seed)
    x = np.round(normal(rng.choice([1, 3]), rng.choice([16, 37]), rng.choice([2, 5, 9, 32, 50])), 1)
    ops = ["ReduceMax<axes=[2]>", "ReduceMean<axes=[2]>", "ArgMax<axis=2>", "ArgMin<axis=-1>"]
    check_onnx(tmp_path, f"y={ops[seed % 4]}(x)", {"x": x}, **choose_options(rng, (0, 1)))


@pytest.mark.parametrize("rows", [1, 6, 7, 12])
def test_product_of_f64(tmp_path, rows):
    feed = {"a": normal(2, rows, 11).astype(float), "b": normal(11, 21).astype(float)}
    check_onnx(tmp_path, "y=MatMul(a,b)", feed)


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
@pytest.mark.sampled(4)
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


WINOGRAD_WINDOWS = [(1, k) for k in (3, 4, 5, 6, 7, 11, 33)]
WINOGRAD_WINDOWS += [(7, 1), (2, 3), (3, 3), (4, 4), (5, 5), (3, 5), (7, 7)]


@pytest.mark.parametrize("seed", range(28))
@pytest.mark.sampled(4)
def test_winograd_on_other_windows(tmp_path, seed):
    rng = random.Random(seed)
    kernel = WINOGRAD_WINDOWS[seed % len(WINOGRAD_WINDOWS)]
    dilations = [rng.choice([1, 1, 2, 3]) for _ in kernel]
    pads = [rng.randrange(size) for size in kernel * 2]
    # The long ones take several bands.
    length = rng.choice([150, 7000]) if 1 in kernel else 32
    image = [1 if size == 1 else length + 3 * size + rng.randrange(4) for size in kernel]
    inputs, outputs = rng.choice([150, 160]), rng.choice([144, 161])
    weights = {"w": normal(outputs, inputs, *kernel) / math.sqrt(inputs * math.prod(kernel))}
    body = f"t=Conv<{pads=},{dilations=}>(x,w) {rng.choice(EPILOGUES)}"
    options = choose_options(rng, (0, 2 + kernel.index(max(kernel))))
    check_onnx(tmp_path, body, {"x": normal(1, inputs, *image)}, weights, tolerance=3e-5, **options)
    assert count_kernels(tmp_path / "model.onnx", "winograd") == 1


@pytest.mark.parametrize("dynamic", [(), (0, 2, 3)])
def test_winograd_in_bands(tmp_path, dynamic):
    feed = {"x": normal(2, 64, 131, 127)}
    weights = {"w": normal(64, 64, 3, 3) / 24}
    body = "n=Neg(x) t=Conv<pads=[1,1,1,1]>(n,w) y=Add(t,n)"
    check_onnx(tmp_path, body, feed, weights, tolerance=3e-5, dynamic=dynamic)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.sampled(3)
def test_chain_in_row_bands(tmp_path, seed):
    rng = random.Random(seed)
    inputs, wide = rng.choice([3, 16, 24]), rng.choice([72, 96])
    first, _, outer = choose_window(rng)
    kernel, _, window = choose_window(rng, dilate=seed % 3 > 0)
    if rng.random() < 0.5:
        first, outer = [1, 1], "group=1"
    weights = {"e": normal(wide, inputs, *first), "d": normal(wide, 1, *kernel)}
    weights["p"] = normal(inputs, wide, 1, 1)
    pool = rng.choice(["MaxPool<", "AveragePool<", "AveragePool<count_include_pad=1,"])
    stencil = f"Conv<{window},group={wide}>(b,d)"
    if seed % 3 == 0:
        stencil = f"{pool}{window},ceil_mode={rng.randrange(2)}>(b)"
    last = rng.choice(["t=Identity(c)", "t=Conv(c,p)", "t=Conv<strides=[2,2]>(c,p)"])
    body = f"a=Conv<{outer}>(x,e) b=Relu(a) c={stencil} {last} {rng.choice(EPILOGUES[:3])}"
    feed = {"x": normal(rng.choice([1, 2]), inputs, rng.randrange(200, 300), 150)}
    check_onnx(tmp_path, body, feed, weights, opset=19, **choose_options(rng, (0, 2, 3)))


@pytest.mark.parametrize("dynamic", [(), (0, 2, 3)])
def test_residual_block_in_row_bands(tmp_path, dynamic):
    weights = {"e": normal(96, 16, 1, 1), "d": normal(96, 1, 3, 3), "p": normal(16, 96, 1, 1)}
    body = """n=Neg(x) a=Conv(n,e) b=Conv<group=96,pads=[1,1,1,1]>(a,d)
        m=Exp(n) s=Softmax(m) c=Conv(b,p) t=Add(c,s) y=Mul(t,n)"""
    check_onnx(tmp_path, body, {"x": normal(1, 16, 157, 150)}, weights, dynamic=dynamic)


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.sampled(2)
def test_results_take_the_place_of_dying_tensors(tmp_path, seed):
    """Random graphs of one shape, in which a tensor may be read again, viewed or given out."""
    rng = random.Random(seed)
    steps = ["Add({},{})", "Mul({},{})", "Transpose({})", "Softmax({})", "Tanh({})", "MatMul({},w)"]
    names, lines = ["x"], []
    for i in range(12):
        lines.append(f"v{i}=" + rng.choice(steps).format(names[-1], rng.choice(names[-4:])))
        names.append(f"v{i}")
    lines.append(f"y=Concat<axis=0>(v11,{rng.choice(names)})")
    weights = {"w": normal(21, 21) / 5}
    options = choose_options(rng, (0, 1))
    check_onnx(tmp_path, " ".join(lines), {"x": normal(21, 21)}, weights, **options)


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
