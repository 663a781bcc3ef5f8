"""Ops that read the bytes of one type as another."""

import itertools

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from support import save_onnx

import paddle_mlir

WIDTHS = [
    [np.float16, ml_dtypes.bfloat16, np.int16, np.uint16],
    [np.float32, np.int32, np.uint32],
    [np.float64, np.int64, np.uint64],
]
# By format: the elements and the bytes of a block.
BLOCKS = {"q1_0": (128, 18), "q2_0": (64, 18), "q4_0": (32, 18), "q4_1": (32, 20), "q5_0": (32, 22)}
BLOCKS |= {"q5_1": (32, 24), "q8_0": (32, 34), "q8_1": (32, 36), "q2_k": (256, 84)}
BLOCKS |= {"q3_k": (256, 110), "q4_k": (256, 144), "q5_k": (256, 176), "q6_k": (256, 210)}
BLOCKS |= {"q8_k": (256, 292), "iq4_nl": (32, 18), "iq4_xs": (256, 136), "tq1_0": (256, 54)}
BLOCKS |= {"tq2_0": (256, 66), "mxfp4": (32, 17), "nvfp4": (64, 36)}


def random_bytes(count):
    return np.random.default_rng(count).integers(0, 256, count, np.uint8)


@pytest.mark.parametrize("types", WIDTHS, ids=["16", "32", "64"])
@pytest.mark.parametrize("route", ["tuned", "plain", "folded"])
def test_bitcast_keeps_every_bit(tmp_path, types, route):
    arrays = {f"x{i}": random_bytes(8008).view(type) for i, type in enumerate(types)}
    pairs = list(itertools.permutations(range(len(types)), 2))
    codes = [onnx.helper.np_dtype_to_tensor_dtype(np.dtype(type)) for type in types]
    body = " ".join(f"y{i}{j} = BitCast<to={codes[j]}>(x{i})" for i, j in pairs)
    inputs, weights = ({}, arrays) if route == "folded" else (arrays, {})
    outputs = " ".join(f"y{i}{j}" for i, j in pairs)
    path = save_onnx(tmp_path, body, inputs, weights, outputs=outputs, opset=26)
    results = paddle_mlir.compile(path, optimize=route != "plain").run(inputs)
    for (_, j), got in zip(pairs, results.values(), strict=True):
        assert got.dtype == types[j]
        assert got.tobytes() == arrays["x0"].tobytes()


def save_packed(folder, name, count, size):
    body = f'y = DequantizePacked<format="gguf:{name}", shape=[20, {2 * count}]>(x)'
    inputs = {"x": random_bytes(40 * size)}
    return save_onnx(folder, body, inputs, opset=onnx.defs.onnx_opset_version()), inputs


@pytest.mark.parametrize("name", BLOCKS)
def test_gguf_blocks(tmp_path, name):
    """onnxruntime lacks the op, so the reference is the `onnx` package's."""
    path, inputs = save_packed(tmp_path, name, *BLOCKS[name])
    with np.errstate(all="ignore"):
        (want,) = ReferenceEvaluator(str(path)).run(None, inputs)
    got = paddle_mlir.compile(path).run(inputs)["y"]
    # A fused multiply-add rounds once, which shows where a block's minimum cancels.
    for a, b in zip(got.reshape(40, -1), want.reshape(40, -1), strict=True):
        np.testing.assert_allclose(a, b, 0, 1e-6 * np.abs(b[np.isfinite(b)]).max(initial=0))


def test_a_format_with_a_codebook_is_refused(tmp_path):
    with pytest.raises(paddle_mlir.Error, match="needs a codebook"):
        paddle_mlir.compile(save_packed(tmp_path, "iq2_xs", 256, 74)[0])
