"""Where Paddle or onnxruntime is itself wrong, NumPy is the reference.

Each case bears the name of a function in test/sweep/reference_faults.py, which keeps such draws
out of the sweep.
"""

import numpy as np
import peers
import pytest
from paddle_programs import INPUTS, save_program, translate_to_pir
from reference_faults import FAULTS
from routes import ROUTES, find_difference
from support import save_onnx
from test_every_route import check_routes

X, V = INPUTS["x"], INPUTS["v"]
CHANNELS = np.arange(1, X.shape[1] + 1, dtype=np.float32)
WIDE = 2**24 + 1

# Each is an expression of paddle_programs.py and its right values.
PADDLE = {
    "paddle_scales_by_the_bias_of_a_batch_norm_without_scale": (
        f"op('batch_norm', x, None, (b := c({CHANNELS.tolist()})), b * 0, b * 0 + 1,"
        " is_test=True, epsilon=0.0)",
        [X + CHANNELS[:, None, None]],
    ),
    "paddle_knows_only_the_layouts_of_images_in_a_group_norm": (
        "op('group_norm', v, groups=1, data_layout='NDHWC', epsilon=0.0)",
        [(V - V.mean((1, 2, 3, 4), keepdims=True)) / V.std((1, 2, 3, 4), keepdims=True)],
    ),
    "paddle_ignores_adaptive_in_a_max_pool": (
        "op('pool2d', x, pooling_type='max', adaptive=True, ksize=[2, 1])",
        [X.reshape(*X.shape[:2], 2, 1, -1).max(-1)],
    ),
    "paddle_mishandles_a_scalar": (
        "op('cumsum', x[0, 0, 0, 0], exclusive=True)",
        [np.float32(0)],
    ),
    "paddle_mishandles_an_empty_input": (
        "op('bmm', x[0, :, :, :0], x[0, :, :0])",
        [np.zeros(X.shape[1:], np.float32)],
    ),
    "paddle_misplaces_the_parts_beside_an_empty_one": (
        "op('split', x, axis=3, sections=[4, 3, 0], count=3)",
        np.split(X, [4, 7], 3),
    ),
    "paddle_compares_integers_as_f32": (
        f"op('elementwise_fmax', c([{WIDE}], 'int32'), i32(n))",
        [np.int32([WIDE])],
    ),
    "paddle_shuffles_half_of_each_f64": (
        "op('shuffle_channel', x.astype('float64'), group=2)",
        [X.astype(float).reshape(len(X), 2, -1, *X.shape[2:]).swapaxes(1, 2).reshape(X.shape)],
    ),
    "paddle_quantizes_where_pir_says_dequantize": (
        "op('dequantize_linear', x, c([2.0]), c([0.0]), quant_axis=-1)",
        [X * 2 / 127],
    ),
}
ONNX = {
    "onnxruntime_saturates_products_of_mixed_bytes": (
        "y = MatMulInteger(x, w)",
        np.full((2, 4), 255, np.uint8),
        {"w": np.full((4, 2), 127, np.int8)},
        np.full((2, 2), 4 * 255 * 127, np.int32),
    ),
    "onnxruntime_truncates_each_exponential_of_an_integer": (
        "y = ReduceLogSumExp(x)",
        np.array([5] + [4] * 20, np.int32),
        {},
        np.log([np.exp(5) + 20 * np.exp(4)]).astype(np.int32),
    ),
}
# The first reads memory that nothing wrote, and the second is right on a processor with VNNI.
NOT_ALWAYS_SEEN = [
    "paddle_mishandles_an_empty_input",
    "onnxruntime_saturates_products_of_mixed_bytes",
]


def check_still_wrong(name, run, inputs, wanted):
    """When this fails the reference has been mended, and the sweep can trust it again."""
    if name not in NOT_ALWAYS_SEEN:
        pairs = zip(run(inputs).values(), wanted, strict=False)
        assert any(find_difference(got, np.asarray(want), "") for got, want in pairs)


def test_every_fault_is_pinned():
    names = {function.__name__ for functions in FAULTS.values() for function in functions}
    assert names == {*PADDLE, *ONNX}


@pytest.mark.parametrize("name", PADDLE)
def test_paddle(tmp_path, name):
    expression, wanted = PADDLE[name]
    path = save_program(tmp_path, [expression + ", w(1)"])[0]
    path = translate_to_pir(path) if "_pir_" in name else path
    run = peers.paddle_runner(path)
    check_still_wrong(name, run, INPUTS, wanted)
    others = list(run(INPUTS).values())[len(wanted) :]
    check_routes(tmp_path, path, INPUTS, [*wanted, *others])


@pytest.mark.parametrize("name", ONNX)
def test_onnx(tmp_path, name):
    body, x, weights, want = ONNX[name]
    path = save_onnx(tmp_path, body, {"x": x}, weights)
    check_still_wrong(name, peers.onnxruntime_runner(path), {"x": x}, [want])
    # A written .onnx holds the same op, and meets the same fault.
    check_routes(tmp_path, path, {"x": x}, [want], [route for route in ROUTES if route != "onnx"])
