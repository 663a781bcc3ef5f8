"""Opsets before 7. onnxruntime lacks most of their ops, so it runs the same model in opset 9."""

import onnx
import peers
import pytest
from support import assert_matches, normal, save_onnx

import paddle_mlir

INPUTS = {"x": normal(2, 3, 4, 4)}
WEIGHTS = {"c": abs(normal(3)) + 1, "m": normal(3, 4), "row": normal(4), "w": normal(48, 4)}
CHANNELS = "k = Unsqueeze<axes=[1,2]>(c)"
CASES = [
    (6, "y = Add<broadcast=1, axis=1>(x, c)", f"{CHANNELS} y = Add(x, k)"),
    (6, "y = Mul<broadcast=1, axis=1>(x, m)", "k = Unsqueeze<axes=[2]>(m) y = Mul(x, k)"),
    (6, "y = Sub<broadcast=1, axis=-1>(x, row)", "y = Sub(x, row)"),
    (6, "y = Div<broadcast=1>(x, row)", "y = Div(x, row)"),
    (6, "y = Greater<broadcast=1, axis=1>(x, c)", f"{CHANNELS} y = Greater(x, k)"),
    (6, "y = PRelu(x, c)", f"{CHANNELS} y = PRelu(x, k)"),
    (6, "f = Flatten(x) y = Gemm<broadcast=1>(f, w, row)", "f = Flatten(x) y = Gemm(f, w, row)"),
    (
        6,
        "y = BatchNormalization<is_test=1>(x, c, c, c, c)",
        "y = BatchNormalization(x, c, c, c, c)",
    ),
    (6, "y = Dropout<is_test=1>(x)", "y = Dropout(x)"),
    (6, *["y = AveragePool<kernel_shape=[2,2], pads=[1,1,0,0]>(x)"] * 2),
    (
        6,
        'y = Upsample<height_scale=2.0, width_scale=3.0, mode="bilinear">(x)',
        's = Constant<value=float[4] {1,1,2,3}>() y = Upsample<mode="linear">(x, s)',
    ),
    (
        3,
        "r = Relu<consumed_inputs=[0]>(x) y = Concat(r, x)",
        "r = Relu(x) y = Concat<axis=1>(r, x)",
    ),
    (3, "y = Reshape<shape=[0,-1]>(x)", "y = Flatten(x)"),
]


@pytest.mark.parametrize(("opset", "old", "new"), CASES)
def test_upgrade(tmp_path, opset, old, new):
    want = peers.onnxruntime_runner(save_onnx(tmp_path, new, INPUTS, WEIGHTS, opset=9))(INPUTS)
    module = paddle_mlir.load(save_onnx(tmp_path, old, INPUTS, WEIGHTS, opset=opset, dynamic=[0]))
    assert_matches(paddle_mlir.compile(module).run(INPUTS), want)
    module.optimize().save(written := tmp_path / "out.onnx")
    assert_matches(peers.onnxruntime_runner(written)(INPUTS), want)
    assert len(onnx.load(written).graph.node) <= 3


def test_training_mode_is_refused(tmp_path):
    with pytest.raises(paddle_mlir.Error, match=r"Dropout \(node 0\), since it is in training"):
        paddle_mlir.load(save_onnx(tmp_path, "y = Dropout<is_test=0>(x)", INPUTS, opset=6))
