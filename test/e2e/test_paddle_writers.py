"""Forms of the dialect's ops that only ONNX gives, written for Paddle and run there."""

import numpy as np
import peers
import pytest
from support import normal, save_onnx

import paddle_mlir

RANDOM = np.random.default_rng(0)
INPUTS = {"x": normal(2, 4, 7, 6), "i": RANDOM.integers(-6, 6, (2, 4, 7, 6))}
WEIGHTS = {
    "w": normal(3, 4, 2, 3),
    "gain": normal(6),
    "slope": normal(7, 1),
    "divisor": np.array([-4, 3, 5, -2, 7, 1]),
    "rows": np.array([[1, -1], [0, 2]]),
    "patch": normal(2, 7, 6),
    "scales": np.float32([1, 1, 1.7, 0.6]),
    "pads": np.array([0, 0, 1, 2, 0, 0, 0, 1]),
    "lowest": np.float32(-np.inf),
    "two": np.array(2),
    "half": np.float32(0.5),
    "sizes": np.array([3, 1, 1, 1, 1]),
}
BODIES = [
    "Mod<fmod=1>(x, gain)",
    "Mod<fmod=1>(i, divisor)",
    "Div(i, divisor)",
    "Neg(i)",
    "PRelu(x, slope)",
    "Clip(x, half)",
    "Where(positive, x, gain)",
    "Where(positive, positive8, small)",
    "Expand(x, sizes)",
    "ArgMax<axis=2, select_last_index=1>(i)",
    "CumSum<exclusive=1, reverse=1>(x, two)",
    "Gather<axis=2>(x, rows)",
    "GatherElements<axis=3>(x, i)",
    'ScatterND<reduction="mul">(x, rows, patch)',
    "ScatterND(x, rows, patch)",
    "Pad(x, pads, lowest)",
    "LayerNormalization<epsilon=0.1>(x, gain)",
    'Conv<auto_pad="SAME_LOWER", strides=[2, 2]>(x, w)',
    "MaxPool<kernel_shape=[2, 2], dilations=[2, 1]>(x)",
    "MaxPool<kernel_shape=[2, 2], strides=[2, 2], pads=[1, 1, 1, 1], ceil_mode=1>(x)",
    "AveragePool<kernel_shape=[3, 3], pads=[0, 2, 1, 0], count_include_pad=1>(x)",
    "GlobalMaxPool(x)",
    "Resize(x, , scales)",
    'Resize<mode="linear">(x, , scales)',
]


@pytest.mark.parametrize("dynamic", [(), (0, 2)], ids=["static", "dynamic"])
def test_onnx_forms_run_in_paddle(tmp_path, dynamic):
    body = "positive=Greater(x, half) positive8=Cast<to=2>(positive) size=Abs(i) "
    body += "small=Cast<to=2>(size) " + " ".join(f"y{i}={text}" for i, text in enumerate(BODIES))
    outputs = " ".join(f"y{i}" for i in range(len(BODIES)))
    source = save_onnx(tmp_path, body, INPUTS, WEIGHTS, outputs=outputs, opset=19, dynamic=dynamic)
    want = peers.onnxruntime_runner(source)(INPUTS)
    module = paddle_mlir.load(source).optimize()
    for name in ("written.pdmodel", "written.json"):
        module.save(tmp_path / name)
        got = peers.paddle_runner(tmp_path / name)(INPUTS)
        for text, output in zip(BODIES, want, strict=True):
            assert peers.relative_error(got[output], want[output]) <= 1e-5, (name, text)
