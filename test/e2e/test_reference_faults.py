"""Where Paddle or onnxruntime is itself wrong, NumPy is the reference.

Each case bears the name of a function in test/sweep/reference_faults.py, which keeps such draws
out of the sweep.
"""

import sys

import numpy as np
import peers
import pytest
from paddle_programs import INPUTS, save_program, translate_to_pir
from reference_faults import FAULTS
from routes import ROUTES, find_difference
from support import save_onnx
from test_every_route import check_routes

import paddle_mlir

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
    "paddle_misreads_a_negative_axis_of_split": (
        "op('split', x, axis=-2, sections=[4, 2], count=2)",
        np.split(X, [4], 2),
    ),
    "paddle_starts_an_f64_max_pool_at_the_lowest_f32": (
        "op('pool2d', d, pooling_type='max', ksize=[1, 1], paddings=[1, 0])",
        [np.insert(INPUTS["d"], [0, 6], -sys.float_info.max, 2)],
    ),
    "paddle_in_pir_zeroes_a_flat_exclusive_cumsum": (
        "op('cumsum', x[0, 0], flatten=True, exclusive=True)",
        [X[0, 0].cumsum() - X[0, 0].ravel()],
    ),
    "paddle_ignores_reduce_all_in_amax_and_amin": (
        "op('reduce_amax', x, dim=[0, 2], reduce_all=True)",
        [X.max()],
    ),
    "paddle_reads_f32_variances_as_f64": (
        "op('box_coder', c([[0.0, 0, 2, 2]], 'float64'), None, d[:1, :1, 0, :4] * 0 + 1,"
        " code_type='decode_center_size', variance=[0.5, 0.5, 0.0, 0.0])",
        [np.float64([[[1, 1, 3, 3]]])],
    ),
    "paddle_compares_integers_as_f32": (
        f"op('elementwise_fmax', c([{WIDE}], 'int32'), i32(n))",
        [np.int32([WIDE])],
    ),
    "paddle_multiplies_integer_matrices_as_floats": (
        f"op('matmul_v2', c([{WIDE}, 1], 'int64') * n, c([[{WIDE}], [1]], 'int64'))",
        [np.int64([2 * WIDE * WIDE + 2])],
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
    "onnxruntime_masks_everything_in_an_old_dropout": (
        "t, y = Dropout(x)",
        np.float32([1, 2]),
        {},
        np.ones(2, np.float32),
    ),
    "onnxruntime_takes_the_mean_of_nothing_for_zero": (
        "y = ReduceMean(x)",
        np.zeros((3, 0), np.float32),
        {},
        np.full((1, 1), np.nan, np.float32),
    ),
    "onnxruntime_divides_by_a_deviation_of_zero": (
        "y = MeanVarianceNormalization<axes=[0]>(x)",
        np.float32([2]),
        {},
        np.float32([0]),
    ),
    "onnxruntime_pads_a_pool_as_if_it_had_no_dilations": (
        'y = MaxPool<kernel_shape=[2], dilations=[2], auto_pad="SAME_UPPER">(x)',
        np.float32([[[1, 2, 3, 4]]]),
        {},
        np.float32([[[2, 3, 4, 3]]]),
    ),
    "onnxruntime_does_not_crop_an_axis_that_keeps_its_size": (
        'y = Resize<mode="linear", coordinate_transformation_mode="tf_crop_and_resize">(x, r, , s)',
        np.float32([[[[0, 2, 4], [0, 2, 4]]]]),
        {"r": np.float32([0, 0, 0, 0, 1, 1, 1, 0.5]), "s": np.int64([1, 1, 1, 3])},
        np.float32([[[[0, 1, 2]]]]),
    ),
    "onnxruntime_wraps_a_negative_index_before_opset_11": (
        "y = OneHot(x, depth, values)",
        np.int64([1, -1]),
        {"depth": np.int64([2]), "values": np.float32([0, 1])},
        np.float32([[0, 1], [0, 0]]),
    ),
    "onnxruntime_mishandles_same_padding_under_a_long_stride": (
        'y = ConvTranspose<strides=[2], auto_pad="SAME_UPPER">(x, w)',
        np.float32([[[1, 2]]]),
        {"w": np.float32([[[3]]])},
        np.float32([[[3, 0, 6, 0]]]),
    ),
    "onnxruntime_misreads_half_a_spectrum_of_another_length": (
        "y = DFT<axis=1, inverse=1, onesided=1>(x, n)",
        np.float32([[[1, 0], [2, 3], [4, 5]]]),
        {"n": np.array(8)},
        np.fft.irfft([1, 2 + 3j, 4 + 5j], 8).astype(np.float32).reshape(1, 8, 1),
    ),
    "onnxruntime_leaves_a_product_of_nothing_unwritten": (
        "y = QLinearMatMul(x, s, z, w, s, z, s, z)",
        np.zeros((2, 0), np.uint8),
        {"w": np.zeros((0, 2), np.uint8), "s": np.array(1, np.float32), "z": np.array(7, np.uint8)},
        np.full((2, 2), 7, np.uint8),
    ),
}
OPSETS = {
    "onnxruntime_wraps_a_negative_index_before_opset_11": 10,
    "onnxruntime_masks_everything_in_an_old_dropout": 9,
    "onnxruntime_divides_by_a_deviation_of_zero": 12,
}
# The last is right on a processor with VNNI. The others read memory that nothing wrote.
NOT_ALWAYS_SEEN = [
    "paddle_mishandles_an_empty_input",
    "onnxruntime_leaves_a_product_of_nothing_unwritten",
    "onnxruntime_saturates_products_of_mixed_bytes",
]


def check_still_wrong(name, run, inputs, wanted):
    """When this fails the reference has been mended, and the sweep can trust it again."""
    if name not in NOT_ALWAYS_SEEN:
        pairs = zip(run(inputs).values(), wanted, strict=False)
        assert any(find_difference(got, np.asarray(want), "") for got, want in pairs)


def test_every_fault_is_pinned():
    names = {function.__name__ for functions in FAULTS.values() for function in functions}
    assert {name for name in names if f"test_{name}" not in globals()} == {*PADDLE, *ONNX}


@pytest.mark.parametrize("name", PADDLE)
def test_paddle(tmp_path, name):
    expression, wanted = PADDLE[name]
    path = save_program(tmp_path, [expression + ", w(1)"])[0]
    path = translate_to_pir(path) if "_pir_" in name else path
    run = peers.paddle_runner(path)
    check_still_wrong(name, run, INPUTS, wanted)
    others = list(run(INPUTS).values())[len(wanted) :]
    # A written pool is Paddle's own again, and meets the same fault.
    routes = ["compile", "onnx"] if "f64_max_pool" in name else ROUTES
    check_routes(tmp_path, path, INPUTS, [*wanted, *others], routes)


@pytest.mark.parametrize("name", ONNX)
def test_onnx(tmp_path, name):
    body, x, weights, want = ONNX[name]
    path = save_onnx(tmp_path, body, {"x": x}, weights, opset=OPSETS.get(name, 17))
    check_still_wrong(name, peers.onnxruntime_runner(path), {"x": x}, [want])
    # A written .onnx holds the same op, and meets the same fault.
    check_routes(tmp_path, path, {"x": x}, [want], [route for route in ROUTES if route != "onnx"])


def test_paddle_pools_nothing_where_no_window_fits(tmp_path):
    expression = "F.max_pool2d(x[:, :, : n - 1], [4, 1], 1, [1, 0], ceil_mode=True), w(1)"
    path = save_program(tmp_path, [expression])[0]
    assert next(iter(peers.paddle_runner(path)(INPUTS).values())).size == 0
    with pytest.raises(paddle_mlir.Error, match="but needs at least"):
        paddle_mlir.compile(path).run(INPUTS)


def test_paddle_rejects_an_instance_norm_of_no_pixels(tmp_path):
    x, weights = np.zeros((2, 2, 0, 0), np.float32), {"s": np.ones(2, np.float32)}
    body = "y = InstanceNormalization(x, s, s)"
    path = save_onnx(tmp_path, body, {"x": x}, weights, dynamic=[2, 3])
    check_routes(tmp_path, path, {"x": x}, [x], ["compile", "onnx"])
