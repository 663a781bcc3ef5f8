"""Calls on which eager Paddle is wrong, so that NumPy is the reference.

test/sweep/dygraph_paddle_faults.py leaves these out of the sweep, and says what Paddle does.
"""

import numpy as np
import pytest
from eager import assert_same, paddle, specs

import paddle_mlir

F = paddle.nn.functional


def assert_gives(function, arrays, want):
    model = paddle_mlir.compile(paddle_mlir.to_static(function, specs(arrays)))
    got = model.run({spec.name: array for spec, array in zip(model.inputs, arrays, strict=True)})
    assert_same(list(got.values()), [np.asarray(want)])


def test_integer_products_are_exact():
    x, y = np.array([[2**30 + 1, 1]]), np.array([[2**20 + 1], [1]])
    assert_gives(lambda x, y: x @ y, [x, y], x @ y)


def test_integer_powers_wrap_and_truncate():
    x, y = np.int32([3, -5]), np.int32([25, 17])
    assert_gives(lambda x, y: x**y, [x, y], x**y)
    x = np.array([2, 1, -1, -3])
    assert_gives(lambda x: x**-1, [x], np.trunc(x**-1.0).astype(x.dtype))


def test_extremes_of_nothing_are_the_limits_of_the_dtype():
    x = np.zeros((0, 7), np.int32)
    assert_gives(lambda x: x.amax(), [x], x.max(initial=np.iinfo(x.dtype).min))


def test_zero_copies_a_size_of_an_empty_tensor_too():
    x = np.zeros((2, 0, 3), np.float32)
    assert_gives(lambda x: x.reshape([0, 0, 5]), [x], x.reshape(2, 0, 5))


def test_scatter_with_an_empty_index_keeps_the_shape():
    x, updates = np.float32([1, 2, 3]), np.float32([[1, 1, 1], [2, 4, 8]])
    index = np.zeros((2, 0), np.int64)
    assert_gives(paddle.scatter_nd_add, [x, index, updates], x + updates.sum(0))


def test_group_norm_of_nearly_equal_elements():
    x = np.float32([[[100, 100.25]]])
    exact = x.astype(np.float64)
    want = (exact - exact.mean()) / np.sqrt(exact.var() + 1e-5)
    assert_gives(lambda x: F.group_norm(x, 1), [x], want.astype(np.float32))


def test_max_pool_of_padding_alone_is_the_lowest_of_the_dtype():
    x = np.array([[[1.0, 2.0]]])
    want = np.pad(x, [(0, 0), (0, 0), (1, 1)], constant_values=np.finfo(x.dtype).min)
    assert_gives(lambda x: F.max_pool1d(x, 1, padding=1), [x], want)


def test_clip_of_integers_without_a_bound():
    x = np.array([-(2**30), 7, 2**30])
    assert_gives(lambda x: x.clone().clip_(0, None), [x], x.clip(0, None))


def test_empty_input_gives_an_empty_result():
    x = np.zeros((0, 2, 8, 2), np.float32)
    assert_gives(lambda x: F.interpolate(x, [3, 5], mode="bilinear"), [x], x.reshape(0, 2, 3, 5))


def test_integer_reductions_wrap():
    x = np.int32([2**20 + 1, 2**20 + 3, -5])
    assert_gives(lambda x: x.prod(), [x], x.prod(dtype=np.int32))


def test_mean_of_one_integer_is_itself():
    x = np.array(2**26 + 1)
    assert_gives(lambda x: x.mean(), [x], x)


def test_norm_of_a_scalar_is_its_magnitude():
    x = np.array(-2, np.float32)
    assert_gives(lambda x: paddle.norm(x, p=-1, axis=0), [x], np.abs(x))


def test_put_beyond_the_tensor_is_refused():
    x, index = np.zeros((2, 1), np.float32), np.zeros((2, 3), np.int64)
    with pytest.raises(paddle_mlir.Error, match="put_along_axis needs a size"):
        assert_gives(lambda x, index: paddle.put_along_axis(x, index, 1.0, 0), [x, index], x)


def test_window_may_overhang_by_less_than_a_stride():
    x, w = np.float32([[[3]]]), np.float32([[[2, 5]]])
    assert_gives(lambda x: F.conv1d(x, paddle.to_tensor(w), stride=3), [x], x * w[..., :1])
