"""Infinities, NaN, thresholds and the ends of each range, element by element."""

import eager
import numpy as np
import peers
import pytest
from eager import paddle
from support import save_onnx

import paddle_mlir

F = paddle.nn.functional
LARGEST = np.finfo(np.float32).max
FINITE = np.float32([0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 3, -7, 30, -30, 100, -100, 1e4])
FLOATS = np.float32([*FINITE, LARGEST, -LARGEST, np.inf, -np.inf, np.nan])
INTEGERS = np.int32([0, 1, -1, 2, -7, 2**31 - 1, -(2**31)])


def assert_each_close(got, want):
    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-6, strict=True)


def check_onnx(folder, body, inputs, weights=None):
    """At -O0, tuned, written back, and folded."""
    path = save_onnx(folder, body, inputs, weights, opset=21)
    want = peers.onnxruntime_runner(path)(inputs)["y"]
    for optimize in (False, True):
        assert_each_close(paddle_mlir.compile(path, optimize=optimize).run(inputs)["y"], want)
    paddle_mlir.load(path).optimize().save(folder / "written.onnx")
    assert_each_close(peers.onnxruntime_runner(folder / "written.onnx")(inputs)["y"], want)
    path = save_onnx(folder, body, {}, {**inputs, **(weights or {})}, opset=21)
    assert_each_close(paddle_mlir.compile(path).run({})["y"], want)


UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu
HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Mish Neg Reciprocal Relu Round Selu Shrink Sigmoid
Sign Sin Sinh Softplus Softsign Sqrt Tan Tanh ThresholdedRelu"""
BINARY = "Add Sub Mul Div Pow Max Min Mean Equal Less GreaterOrEqual PRelu Mod<fmod=1>"


@pytest.mark.parametrize("op", UNARY.split())
def test_onnx_functions(tmp_path, op):
    check_onnx(tmp_path, f"y={op}(x)", {"x": FLOATS})


@pytest.mark.parametrize("op", BINARY.split())
def test_onnx_functions_of_two(tmp_path, op):
    x, z = np.meshgrid(FLOATS, FLOATS)
    check_onnx(tmp_path, f"y={op}(x,z)", {"x": x, "z": z})


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("operands", ["x", "x,fixed", "x,,fixed", "x,n", "x,,n", "x,n,fixed"])
def test_onnx_clip_has_finite_default_bounds(tmp_path, operands, dtype):
    inputs = {"x": FLOATS.astype(dtype), "n": np.array(2, dtype)}
    check_onnx(tmp_path, f"y=Clip({operands})", inputs, {"fixed": np.array(1, dtype)})


@pytest.mark.parametrize("end", [-(2**63), -6, 0, 5, 2**31 - 2, 2**31 - 1, 2**63 - 1])
@pytest.mark.parametrize("step", [-2, 1])
def test_onnx_slice_to_an_extreme_end(tmp_path, end, step):
    bounds = {"start": [3], "end": [end], "axis": [0], "step": [step]}
    check_onnx(tmp_path, "y=Slice(x,start,end,axis,step)", {"x": FINITE[:5]}, bounds)


@pytest.mark.parametrize(
    ("body", "dtype", "opset"),
    [
        ("s=Mul(x,two) b=Less(x,zero) y=Where(b,s,x)", "float64", 13),
        ("t=Max(x,zero) y=Min(t,two)", "float64", 11),
        ("y=Max(x,zero)", "int64", 13),
    ],
)
def test_a_fused_op_is_written_as_onnxruntime_can_run_it(tmp_path, body, dtype, opset):
    inputs = {"x": FINITE.astype(dtype)}
    weights = {"zero": np.array(0, dtype), "two": np.array(2, dtype)}
    path = save_onnx(tmp_path, body, inputs, weights, opset=opset)
    want = peers.onnxruntime_runner(path)(inputs)["y"]
    paddle_mlir.load(path).optimize().save(path)
    assert_each_close(peers.onnxruntime_runner(path)(inputs)["y"], want)


PADDLE = {
    "clip": (FLOATS, lambda x: (x.clip(), x.clip(min=0), x.clip(max=0), x.clip(min=x[2]))),
    "clip of f64": (FLOATS.astype("f8"), lambda x: (x.clip(min=0), x.clip(max=0))),
    "clip of integers": (INTEGERS, lambda x: (x.clip(min=0) % 1000, x.clip(max=0) % 1000)),
    "tests of integers": (INTEGERS, lambda x: (x.isnan(), x.isinf(), x.isfinite(), x.sigmoid())),
    "rounding": (FLOATS, lambda x: (x.round(), x.floor(), x.ceil(), x.trunc(), x.sign())),
    # Without both zeros, since Paddle leaves the order of ties open.
    "sorting": (FLOATS[1:], lambda x: (x.sort(), x.argsort(descending=True), x.topk(3))),
    "thresholds": (
        FINITE,
        lambda x: (F.hardshrink(x), F.softshrink(x), F.thresholded_relu(x), F.softplus(x, 1, 3)),
    ),
    "softmax": (
        np.stack(np.meshgrid(FINITE, [*FINITE, -np.inf]), -1).astype("f4"),
        lambda x: (F.softmax(x), F.log_softmax(x)),
    ),
}


@pytest.mark.parametrize("name", PADDLE)
def test_paddle(name):
    x, function = PADDLE[name]
    model = paddle_mlir.compile(paddle_mlir.to_static(function, eager.specs([x])))
    got = model.run({"x": x}).values()
    for ours, theirs in zip(got, eager.run_eagerly(function, [x]), strict=True):
        assert_each_close(ours, theirs)


@pytest.mark.parametrize(
    ("op", "x", "function"),
    [
        ("Mish", np.float64([-46.9, -100]), lambda x: x * np.tanh(np.log1p(np.exp(x)))),
        ("Selu", np.float32([-5.5e-5, -1e-9]), lambda x: 1.050701 * 1.6732632 * np.expm1(x)),
    ],
)
def test_small_results_keep_their_digits(tmp_path, op, x, function):
    """NumPy is the reference, since onnxruntime underflows or cancels here."""
    got = paddle_mlir.compile(save_onnx(tmp_path, f"y={op}(x)", {"x": x}, opset=18)).run({"x": x})
    np.testing.assert_allclose(got["y"], function(x), rtol=1e-6)
