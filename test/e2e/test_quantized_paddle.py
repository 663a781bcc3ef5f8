"""PaddleSlim's trained and calibrated models, against Paddle."""

from collections import Counter

import numpy as np
import onnx
import peers
import pytest
from paddle_programs import Builder, P, editing
from support import normal, save_paddle

import paddle_mlir

STORED = "X, c([2.5]), is_test=True"
WHOLE = "c(np.round(normal({}) * 30).clip(-127, 127))"
# With the integer op that each must come to, if any.
CASES = {
    "trained": (
        f"F.conv2d(op('fake_quantize_dequantize_moving_average_abs_max', {STORED}),"
        " op('fake_channel_wise_quantize_dequantize_abs_max', w(8, 4, 3, 3)))",
        "conv2d_integer",
    ),
    "trained_product": (
        f"op('matmul_v2', op('fake_quantize_dequantize_moving_average_abs_max', {STORED},"
        " round_type=0),"
        " op('fake_channel_wise_quantize_dequantize_abs_max', w(7, 9), quant_axis=1))",
        "matmul_integer",
    ),
    "trained_by_tensor": (
        "F.conv2d(op('fake_quantize_dequantize_abs_max', X),"
        " op('fake_quantize_dequantize_abs_max', w(8, 4, 1, 1)))",
        "conv2d_integer",
    ),
    "calibrated": (
        "op('fake_channel_wise_dequantize_max_abs',"
        f" F.conv2d(op('fake_quantize_range_abs_max', {STORED}), {WHOLE.format('3, 4, 3, 3')}),"
        " [c([0.5, 1, 2]), c([2.5])], quant_bits=[8, 8])",
        "conv2d_integer",
    ),
    "calibrated_product": (
        "op('fake_channel_wise_dequantize_max_abs',"
        f" op('matmul_v2', op('fake_quantize_moving_average_abs_max', {STORED}),"
        f" {WHOLE.format('7, 3')}),"
        " [c([0.5, 1, 2]), c([2.5])], quant_bits=[8, 8], x_num_col_dims=3)",
        "matmul_integer",
    ),
    "calibrated_by_tensor": (
        f"op('fake_dequantize_max_abs', op('mul', op('fake_quantize_range_abs_max', {STORED}),"
        f" {WHOLE.format('42, 5')}, x_num_col_dims=2), c([2.5]), max_range=9000.0)",
        "matmul_integer",
    ),
    "onnx_format": (
        "F.conv2d(op('dequantize_linear',"
        " op('quantize_linear', X, c([2.5]), c([0]), quant_axis=-1),"
        f" c([2.5]), c([0]), quant_axis=-1), op('dequantize_linear', {WHOLE.format('3, 4, 3, 3')},"
        " c([0.5, 1, 2]), c([0, 0, 0]), quant_axis=0))",
        "conv2d_integer",
    ),
    "weights_only": (
        f"op('matmul_v2', X, op('fake_channel_wise_dequantize_max_abs', {WHOLE.format('7, 3')},"
        " [c([0.5, 1, 2])], quant_bits=[8], quant_axis=1))",
        "matmul_blocks",
    ),
    "scales": ("op('fake_quantize_abs_max', X, out='Out OutScale')", None),
    "four_bits": ("op('fake_quantize_dequantize_abs_max', X, bit_length=4)", None),
    "observer": ("op('moving_average_abs_max_scale', X * 2, out='Out', is_test=True)", None),
}


def assert_close(got, want):
    """Rounding may flip a step."""
    for array, truth in zip(got.values(), want.values(), strict=True):
        assert array.shape == truth.shape
        assert np.sqrt(np.mean((array - truth) ** 2)) <= 1e-3 * np.sqrt(np.mean(truth**2))


@pytest.mark.parametrize("name", CASES)
def test_every_route(tmp_path, name):
    expression, integer_op = CASES[name]
    inputs = {"X": normal(2, 4, 6, 7)}

    def build(x):
        return Builder({"X": x, "np": np, "normal": normal}).evaluate(expression)

    path = save_paddle(P, tmp_path, build, inputs, dynamic=(0,))
    want = peers.paddle_runner(path)(inputs)
    module = paddle_mlir.load(path)
    for optimize in (False, True):
        assert_close(paddle_mlir.compile(module, optimize=optimize).run(inputs), want)
    module.optimize()
    for suffix, runner in [(".pdmodel", peers.paddle_runner), (".onnx", peers.onnxruntime_runner)]:
        module.save(written := tmp_path / f"written{suffix}")
        assert_close(runner(written)(inputs), want)
    if integer_op:
        nodes = Counter(node.op_type for node in onnx.load(written).graph.node)
        assert nodes["DequantizeLinear"] == 1 + nodes["QuantizeLinear"] and not nodes["Round"]
        assert module.run_passes("fuse-quantized").count_ops()[f"paddle.{integer_op}"] == 1


def test_whole_numbers_by_channel(tmp_path):
    """Paddle's inference cannot run this op, but it runs the one that also scales them back."""
    inputs = {"X": normal(2, 4, 6, 7)}

    def save(kind):
        def build(x):
            return Builder({"X": x}).evaluate(f"op('fake_channel_wise_{kind}_abs_max', X)")

        (tmp_path / kind).mkdir()
        return save_paddle(P, tmp_path / kind, build, inputs)

    [want] = peers.paddle_runner(save("quantize_dequantize"))(inputs).values()
    with editing(path := save("quantize")) as program:
        for attribute in (a for op in program.blocks[0].ops for a in op.attrs):
            if attribute.name == "is_test":
                attribute.b = False
    [numbers] = paddle_mlir.compile(path).run(inputs).values()
    step = np.abs(inputs["X"]).max((1, 2, 3), keepdims=True) / 127
    np.testing.assert_array_equal(numbers, np.round(want / step))
