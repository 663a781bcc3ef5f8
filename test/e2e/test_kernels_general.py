"""The kernels beyond products and 2-D windows, on seeded random shapes, against onnxruntime."""

import os
import random
import subprocess
import sys

import numpy as np
import peers
import pytest
from support import assert_matches, check_onnx, normal, save_onnx, tool
from test_kernels import CHANNELS, choose_options

import paddle_mlir


@pytest.fixture(params=range(16))
def rng(request):
    return random.Random(request.param)


def assert_kernels(folder, *wanted):
    """No op but those of `wanted` runs as plain loops."""
    profile = tool("paddle-mlir", "bench", folder / "model.onnx", "--profile", "--seconds=0").stdout
    kinds = {line.split()[4] for line in profile.partition("\n\n")[0].splitlines()[3:]}
    assert set(wanted) <= kinds and not any(k.startswith("linalg") for k in kinds - set(wanted))


def draw_attention(rng, is_decoding):
    """The text of the op, with its inputs and the NumPy function that it must match."""
    shared, group = rng.choice([1, 2]), rng.choice([1, 1, 3])
    queries, keys = rng.choice([1, 2, 5, 16, 50, 67, 130]), rng.choice([1, 7, 16, 64, 75, 200])
    if is_decoding:
        shared, group, queries = rng.choice([1, 3, 7]), rng.choice([1, 3, 5]), rng.choice([1, 1, 3])
    depth, width = rng.choice([1, 8, 24, 64]), rng.choice([3, 16, 40])
    feed = {
        "q": normal(2, shared * group, queries, depth) * 2,
        "k": normal(2, shared, keys, depth, seed=1),
        "v": normal(rng.choice([1, 2]), shared, keys, width, seed=2),
    }
    causal = np.tril(np.ones((queries, keys), bool), rng.choice([0, keys - queries, -1]))
    masks = {
        "causal": causal,
        "lowest": np.where(causal, 0, np.finfo(np.float32).min).astype(np.float32),
        "padding": np.where(normal(2, 1, 1, keys) < -0.5, -np.inf, 0).astype(np.float32),
        "bias": normal(shared * group, queries, keys),
    }
    feed |= {name: masks[name] for name in rng.sample(list(masks), rng.choice([0, 1, 1, 2]))}
    return feed, group, rng.choice([True, False])


def attend(feed, group, nan_to_zero):
    q, k, v, *masks = feed.values()
    scores = q @ np.repeat(k, group, 1).swapaxes(2, 3) * np.float32(0.25)
    for mask in masks:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    with np.errstate(invalid="ignore"):
        weights = np.exp(scores.astype(float) - scores.max(-1, keepdims=True))
        weights /= weights.sum(-1, keepdims=True)
    return ((np.nan_to_num(weights) if nan_to_zero else weights) @ np.repeat(v, group, 1)).astype(
        "f4"
    )


@pytest.mark.parametrize("part", range(3))
@pytest.mark.parametrize("is_decoding", [False, True])
@pytest.mark.sampled(2)
def test_attention(tmp_path, rng, part, is_decoding):
    rng = random.Random(rng.random() + part)
    feed, group, nan_to_zero = draw_attention(rng, is_decoding)
    options, want = choose_options(rng, (0, 2)), attend(feed, group, nan_to_zero)

    def spell(array, is_mask=False):
        open_axes = range(array.ndim) if is_mask and options["dynamic"] else options["dynamic"]
        sizes = ("?" if axis in open_axes else size for axis, size in enumerate(array.shape))
        element = "i1" if array.dtype == bool else "f32"
        return f"tensor<{''.join(f'{size}x' for size in sizes)}{element}>"

    types = [spell(array, i > 2) for i, array in enumerate(feed.values())]
    leading = "?x?x?" if options["dynamic"] else "x".join(map(str, want.shape[:3]))
    result = f"tensor<{leading}x{want.shape[3]}xf32>"
    ports = (f'%{n}: {t} {{paddle.name = "{n}"}}' for n, t in zip(feed, types, strict=True))
    (tmp_path / "m.mlir").write_text(
        f"""func.func @main({", ".join(ports)}) -> {result} {{
          %y = paddle.attention {", ".join(f"%{name}" for name in feed)} {{scale = 0.25,
            group_size = {group}, masked_score = 0xFFF0000000000000 : f64,
            nan_to_zero = {str(nan_to_zero).lower()}}} : ({", ".join(types)}) -> {result}
          return %y : {result} }}"""
    )
    model = paddle_mlir.compile(tmp_path / "m.mlir", rng.choice([1, 2]), cpu=options["cpu"])
    assert_matches(model.run(feed), {"output0": want}, 1e-5)


def choose_volume_window(rng, dilates=True):
    kernel = [rng.choice([1, 2, 3]) for _ in range(3)]
    text = f"kernel_shape={kernel},strides={[rng.choice([1, 1, 2, 3]) for _ in kernel]}"
    text += f",pads={[rng.randrange(size) for size in kernel * 2]}"
    return kernel, text + f",dilations={[rng.choice([1, 2]) for _ in kernel]}" * dilates


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.sampled(4)
def test_convolution_of_volumes(tmp_path, rng, op):
    kernel, window = choose_volume_window(rng)
    groups, inputs, outputs = rng.choice([(1, 3, 17), (1, 16, 8), (2, 3, 2), (9, 1, 1)])
    first = (groups * outputs, inputs) if op == "Conv" else (groups * inputs, outputs)
    weights = {"w": normal(*first, *kernel), "b": normal(groups * outputs)}
    body = f"y={op}<{window},group={groups}>(x,w,b)"
    feed = {"x": normal(2, groups * inputs, 7, 6, 9)}
    check_onnx(tmp_path, body, feed, weights, **choose_options(rng, (0, 2, 3, 4)))
    assert_kernels(tmp_path)


@pytest.mark.sampled(2)
def test_pool_of_volumes(tmp_path, rng):
    op = rng.choice(["MaxPool", "AveragePool", "AveragePool"])
    _, window = choose_volume_window(rng, dilates=op == "MaxPool")
    window += f",count_include_pad={rng.randrange(2)}" * (op == "AveragePool")
    feed = {"x": normal(2, rng.choice(CHANNELS), 7, 6, 9)}
    check_onnx(tmp_path, f"y={op}<{window}>(x)", feed, **choose_options(rng, (0, 2, 3, 4)))
    assert_kernels(tmp_path, "pool")


def test_long_window(tmp_path, rng):
    side, stride = rng.choice([9, 33, 128, 400]), rng.choice([1, 5, 128])
    groups, inputs, outputs = rng.choice([(1, 1, 20), (1, 17, 20), (2, 16, 3), (20, 1, 1)])
    op = rng.choice(["Conv", "Conv", "ConvTranspose"])
    first = (groups * outputs, inputs) if op == "Conv" else (groups * inputs, outputs)
    pads = [rng.choice([0, side // 2]), rng.choice([0, 3])]
    body = f"y={op}<strides=[{stride}],pads={pads},group={groups}>(x,w)"
    feed = {"x": normal(2, groups * inputs, side + 300 if op == "Conv" else 9)}
    check_onnx(tmp_path, body, feed, {"w": normal(*first, side)}, **choose_options(rng, (0, 2)))
    assert_kernels(tmp_path)


def test_dilation_beyond_the_image(tmp_path, rng):
    step = rng.choice([2, 6, 20])
    body = f"y=Conv<dilations=[{step},{step}],pads={[step] * 4}>(x,w)"
    feed, weights = {"x": normal(1, 64, 9, rng.choice([5, 16]))}, {"w": normal(20, 64, 3, 3)}
    check_onnx(tmp_path, body, feed, weights, **choose_options(rng, (0, 2, 3)))


def test_transposing_map(tmp_path, rng):
    dtype = rng.choice(["f4", "f4", "f2", "f8", "u1", "i8", "?"])
    shape = [rng.choice([2, 3, 5, 16, 37, 70]) for _ in range(3)]
    perm = rng.choice([[0, 2, 1], [2, 1, 0], [1, 2, 0], [2, 0, 1]])
    feed = {"x": (np.abs(normal(*shape)) * 9).astype("i8").astype(dtype)}
    feed["z"] = np.transpose(feed["x"], perm)[::-1].copy()
    body = f"y=Transpose<perm={perm}>(x) s={'Xor' if dtype == '?' else 'Max'}(y,z)"
    check_onnx(tmp_path, body, feed, outputs="y s", **choose_options(rng, (0, 1, 2)))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "u1", "i4", "i8"])
@pytest.mark.parametrize("cast", ["Identity", "Cast<to=11>"])
def test_every_length_of_a_tail(tmp_path, dtype, cast):
    """The condition is the same for a whole row, which LLVM turns into masked moves."""
    feed, want, body = {"rows": np.array([[True], [False], [True]])}, [], ""
    for n in range(1, 20):
        a, b = (np.abs(normal(rows, n, seed=n) * 4).astype(dtype) for rows in (1, 3))
        feed |= {f"a{n}": a, f"b{n}": b}
        want.append(np.where(feed["rows"], a, np.maximum(a, b)))
        body += f"c{n}={cast}(a{n}) d{n}={cast}(b{n}) m{n}=Max(c{n},d{n}) "
        body += f"y{n}=Where(rows,c{n},m{n}) "
    path = save_onnx(tmp_path, body, feed, outputs=" ".join(f"y{n}" for n in range(1, 20)))
    for got, truth in zip(paddle_mlir.compile(path).run(feed).values(), want, strict=True):
        np.testing.assert_array_equal(got, truth)


def test_reduction_of_a_formula(tmp_path, rng):
    shape = [rng.choice([1, 3, 4, 20, 130]) for _ in range(3)]
    axes = rng.choice([[0], [1], [2], [0, 2], [1, 2], [0, 1, 2]])
    body = "d=Sub(x,z) s=Mul(d,d) y=ReduceSum<keepdims=0>(s,axes)"
    feed = {"x": normal(*shape), "z": normal(*(rng.choice([1, size]) for size in shape), seed=1)}
    check_onnx(tmp_path, body, feed, {"axes": np.array(axes)}, **choose_options(rng, (0, 1, 2)))


def test_group_norm_after_a_convolution(tmp_path, rng):
    body = f"c=Conv(x,w) y=GroupNormalization<num_groups={rng.choice([1, 4, 24])}>(c,s,b)"
    sizes = [rng.choice([2, 9, 30]) for _ in range(rng.choice([1, 2]))]
    weights = {"w": normal(24, 5, *[1] * len(sizes)), "s": normal(24), "b": normal(24, seed=1)}
    feed, options = {"x": normal(2, 5, *sizes) + 3}, choose_options(rng, (0, 2, 3))
    check_onnx(tmp_path, body, feed, weights, opset=21, tolerance=1e-4, **options)


def test_top_k(tmp_path, rng):
    """With ties, of which the first wins."""
    shape, axis = [rng.choice([1, 7, 300]) for _ in range(2)], rng.randrange(2)
    count = {"k": np.array([rng.choice([0, 1, shape[axis] // 2, shape[axis]])])}
    body = f"y,i=TopK<axis={axis},largest={rng.randrange(2)}>(x,k)"
    feed, weights = rng.choice([({}, count), (count, {})])
    check_onnx(tmp_path, body, {"x": np.round(normal(*shape) * 5)} | feed, weights, outputs="y i")


def test_position_of_the_extreme(tmp_path, rng):
    """With ties, infinities and NaNs. The first NaN wins, as in NumPy."""
    shape, axis = [rng.choice([1, 33, 300]) for _ in range(2)], rng.randrange(2)
    x, op, keeps = np.round(normal(*shape) * 2), rng.choice(["max", "min"]), rng.randrange(2)
    for special in rng.choices([np.nan, np.inf, -np.inf], k=20):
        x.flat[rng.randrange(x.size)] = special
    body = f"y=Arg{op.title()}<axis={axis},keepdims={keeps}>(x)"
    got = paddle_mlir.compile(save_onnx(tmp_path, body, {"x": x})).run({"x": x})["y"]
    np.testing.assert_array_equal(got, getattr(x, f"arg{op}")(axis, keepdims=keeps), strict=True)


@pytest.mark.parametrize("op", ["Pad", "Gather", "GatherND", "CumSum", "LogSoftmax"])
@pytest.mark.sampled(2)
def test_along_any_axis(tmp_path, rng, op):
    shape, axis = [rng.choice([3, 17, 40, 300]) for _ in range(2)], rng.randrange(2)
    picks = np.array(rng.choices(range(-shape[axis], shape[axis]), k=5))
    run = np.arange(shape[axis])[:: rng.choice([1, -1, 3, -2])]
    flags = f"exclusive={rng.randrange(2)},reverse={rng.randrange(2)}"
    attributes, operand = {
        "Pad": (f'mode="{rng.choice(["reflect", "edge", "wrap"])}"', rng.choices(range(3), k=4)),
        "Gather": (f"axis={axis}", rng.choice([picks, run, np.r_[run, run[:2]]])),
        "GatherND": ("batch_dims=0", picks[:, None] % shape[0]),
        "CumSum": (flags, axis),
        "LogSoftmax": (f"axis={axis}", None),
    }[op]
    weights = {} if operand is None else {"w": np.array(operand)}
    body = f"y={op}<{attributes}>({','.join(['x', *weights])})"
    options = choose_options(rng, (0, 1))
    check_onnx(tmp_path, body, {"x": normal(*shape) * 9}, weights, opset=19, **options)


def test_product_of_variables(tmp_path, rng):
    rows, depth, columns = rng.choice([1, 3, 9]), rng.choice([1, 7, 64]), rng.choice([1, 5, 70])
    dtype = rng.choice(["f4", "f8", "i4", "i8"])
    body, shape = "y=MatMul(a,b)", (2, depth, columns)
    if dtype == "f4":
        body, shape = "y=Gemm<transB=1>(a,b)", (columns, depth)
    feed = {"a": (normal(rows, depth) * 9).astype(dtype), "b": (normal(*shape) * 9).astype(dtype)}
    check_onnx(tmp_path, body, feed, **choose_options(rng, (0, 1)))


def test_long_fourier_transform(tmp_path, rng):
    kind = rng.choice(["onesided=1", "inverse=1", "inverse=0"])
    feed = {"x": normal(2, rng.choice([65, 128, 400]), 1 if kind == "onesided=1" else 2)}
    check_onnx(tmp_path, f"y=DFT<{kind},axis=1>(x)", feed, opset=17, tolerance=1e-4)


def test_parts_are_written_into_their_concat(tmp_path, rng):
    first, second = rng.choice(CHANNELS), rng.choice(CHANNELS)
    body = f"""a=Conv(x,u) r=Relu(a) b=Conv<pads=[1,1,1,1]>(r,w) s=Sigmoid(r)
        c=Concat<axis=1>({",".join(rng.sample(["r", "b", "s", "r", "x"], 4))}) y=Relu(c)"""
    weights = {"u": normal(first, 8, 1, 1), "w": normal(second, first, 3, 3)}
    outputs = rng.choice(["y", "c", "y b"])
    feed, options = {"x": normal(2, 8, 9, 11)}, choose_options(rng, (0, 2, 3))
    check_onnx(tmp_path, body, feed, weights, outputs=outputs, tolerance=3e-5, **options)


@pytest.mark.parametrize("cpu", ["", "x86-64"] if "x86" in os.uname().machine else [""])
@pytest.mark.parametrize("op", ["Log", "Sin", "Cos", "Atan", "Pow"])
def test_vector_functions(tmp_path, op, cpu):
    sizes = np.r_[
        np.geomspace(1e-44, 3e38, 4000), np.linspace(0, 20, 4000), np.arange(4000) * np.pi
    ]
    x = np.r_[sizes, -sizes, np.inf, -np.inf, np.nan].astype(np.float32)
    feed = {"x": x, "e": np.resize(np.float32([0.3, -2, 1.5, 3, 0]), x.size)}
    path = save_onnx(tmp_path, f"y={op}(x{',e' * (op == 'Pow')})", feed)
    functions = {"Log": np.log, "Sin": np.sin, "Cos": np.cos, "Atan": np.arctan}
    function = functions.get(op, lambda x: x ** feed["e"])
    with np.errstate(all="ignore"):
        want = function(x.astype(float)).astype(np.float32)
    got = paddle_mlir.compile(path, cpu=cpu).run(feed)["y"]
    np.testing.assert_allclose(got, want, 2e-6, 2e-7 if op in ("Sin", "Cos") else 1e-44)


@pytest.mark.parametrize("side", ["before", "after"])
def test_no_kernel_leaves_its_buffers(side):
    seeds = range(4) if side == "before" else range(4, 8)
    cases = " or ".join(f"[{seed}{end}" for seed in seeds for end in "]-")
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", __file__, "-k", cases]
    environment = {**os.environ, "PADDLE_MLIR_GUARD": side}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]


def test_a_shared_weight_is_packed_once(tmp_path):
    body = "a=MatMul(x,w) b=MatMul(a,w) c=MatMul(b,w) y=MatMul(c,w)"
    feed = {"x": normal(3, 256)}
    path = save_onnx(tmp_path, body, feed, {"w": normal(256, 256) / 16}, dynamic=(0,))
    assert tool("paddle-mlir", "compile", path, "-o", tmp_path / "m.o").returncode == 0
    assert (tmp_path / "m.o").stat().st_size < 1.3 * path.stat().st_size
    assert_matches(paddle_mlir.compile(path).run(feed), peers.onnxruntime_runner(path)(feed))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("command", ["info", "compile"])
def test_much_time_in_plain_loops_is_reported(tmp_path, command, dtype):
    path = save_onnx(tmp_path, "y=MatMul(x,x)", {"x": normal(300, 300).astype(dtype)})
    result = tool("paddle-mlir", command, path, *["-o", tmp_path / "m.o"] * (command == "compile"))
    assert result.returncode == 0
    assert ("100% of the estimated time is in plain loops" in result.stderr) == (dtype == "f8")
