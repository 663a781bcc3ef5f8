"""Fusions compute new weights. That must neither ruin them nor multiply them."""

import runpy

import numpy as np
import peers
import pytest
from support import assert_matches, normal, save_onnx

import paddle_mlir

NORM = "y=BatchNormalization<epsilon=0.0>(t,k,zero,zero,one)"
# Each multiplies w by k. `one` and `zero` have one element.
SCALED = {
    "conv, batch norm": "t=Conv(x,w) " + NORM,
    "transposed conv": "t=ConvTranspose(x,w) " + NORM,
    "conv, multiply": "t=Conv(x,w) y=Mul(t,k)",
    "conv, divide": "t=Conv(x,w) r=Reciprocal(k) y=Div(t,r)",
    "matmul, multiply": "t=MatMul(x,w) y=Mul(t,k)",
    "multiply, matmul": "t=Mul(x,k) y=MatMul(t,w)",
    "linear, multiply": "m=MatMul(x,w) t=Add(m,one) y=Mul(t,k)",
    "matmul, batch norm": "t=MatMul(x,w) " + NORM,
    "linear, batch norm": "m=MatMul(x,w) t=Add(m,one) " + NORM,
}
SCALINGS = {"paddle.batch_norm", "paddle.multiply", "paddle.divide", "paddle.scale"}


@pytest.mark.parametrize("name", SCALED)
@pytest.mark.parametrize(
    ("x", "w", "k", "folds"),
    [(2**-10, 400, 512, False), (2**14, 3e-4, 2**-13, False), (1, 3, 4, True)],
    ids=["overflow", "underflow", "in range"],
)
def test_f16_weights_are_scaled_only_within_range(tmp_path, name, x, w, k, folds):
    shape = (1, 1, 1, 1) if "conv" in name else (1, 1)
    inputs = {"x": np.full((3, *shape[1:]), x, "f2")}
    weights = {"w": np.full(shape, w, "f2")}
    weights |= {key: np.float16([value]) for key, value in {"k": k, "one": 1, "zero": 0}.items()}
    path = save_onnx(tmp_path, SCALED[name], inputs, weights)
    want = (inputs["x"].astype("f8") * weights["w"].item() + ("linear" in name)) * k
    module = paddle_mlir.load(path).optimize()
    assert SCALINGS.isdisjoint(module.count_ops()) == folds
    np.testing.assert_allclose(paddle_mlir.compile(module).run(inputs)["y"], want, rtol=2e-3)


def save_normalized_conv(folder, w, scale, variance):
    inputs = {"x": normal(1, 8, 5, 5, dtype="f2")}
    weights = {"w": w, "s": scale, "m": np.ones(4), "v": variance}
    body = "t=Conv(x,w) y=BatchNormalization(t,s,m,m,v)"
    return save_onnx(folder, body, inputs, {k: np.float16(v) for k, v in weights.items()})


def test_a_few_tiny_weights_do_not_stop_a_fusion_but_a_tiny_channel_does(tmp_path):
    w = normal(4, 8, 3, 3) / 20
    w[:, 0] = 3e-7
    path = save_normalized_conv(tmp_path, w, [0.3] * 4, [2] * 4)
    assert "paddle.batch_norm" not in paddle_mlir.load(path).optimize().count_ops()
    w[2] = 3e-7
    path = save_normalized_conv(tmp_path, w, [0.3] * 4, [2] * 4)
    with pytest.warns(UserWarning) as remarks:
        module = paddle_mlir.load(path).optimize(explain_misses=True)
    assert "paddle.batch_norm" in module.count_ops()
    assert any("outside the range of f16" in str(remark.message) for remark in remarks)


def run_written(path, inputs):
    if path.suffix == ".onnx":
        return peers.onnxruntime_runner(path)(inputs)
    if path.suffix != ".py":
        return paddle_mlir.compile(path).run(inputs)
    paddle = peers.import_paddle()
    layer = runpy.run_path(str(path))["Model"]()
    return {"y": layer(*map(paddle.to_tensor, inputs.values())).numpy()}


@pytest.mark.parametrize("suffix", [".onnx", ".json", ".pdmodel", ".py", ".mlirbc"])
@pytest.mark.parametrize(
    "branch",
    [
        "s=Mul(x,k) t=MatMul(s,w)",
        "s=MatMul(x,w) t=Div(s,k)",
        "v=Transpose(w) s=MatMul(x,v) t=Add(s,b)",
        "t=Gemm<transB=1>(x,w,b)",
    ],
)
def test_a_weight_that_branches_share_is_written_once(tmp_path, suffix, branch):
    graphs = [
        f"{name}_branch=g() => (float[2,200] t) {{ k=Constant<value_float={k}>() {branch} }}"
        for name, k in [("then", 2.0), ("else", 3.0)]
    ]
    inputs = {"x": normal(2, 200), "c": np.array(True)}
    weights = {"w": normal(200, 200), "b": normal(200)}
    path = save_onnx(tmp_path, f"y=If<{', '.join(graphs)}>(c)", inputs, weights)
    paddle_mlir.load(path).optimize().save(written := tmp_path / f"out{suffix}")
    assert sum(file.stat().st_size for file in tmp_path.glob("out.*")) < 1.2 * weights["w"].nbytes
    for taken in (inputs, inputs | {"c": np.array(False)}):
        assert_matches(run_written(written, taken), peers.onnxruntime_runner(path)(taken))
