"""Each spelling of a call that Paddle takes, and the meaning of arguments at their edges."""

import math
import runpy

import numpy as np
import pytest
from eager import check, paddle, seeded, specs
from support import normal

import paddle_mlir

nn, F = paddle.nn, paddle.nn.functional

# A paragraph is one model. x and y are [batch, 4, 6], i is [batch, 4] with values below 4, and s is
# a tensor of rank 0.
SPELLINGS = """
x.gather(dim=1, index=i[..., None]), paddle.gather(x, 1, i[..., None]), x.index_select(1, i[0]),
x.scatter(2, i[..., None], y), x.scatter(dim=2, index=i[..., None], value=3.0, reduce='add'),

x.sum(1, True), x.sum(1, True, 'float64'), x.argmax(dim=1, keepdims=True), x.roll(1, dims=2),
x.transpose(dim0=0, dim1=2), x.tile(dims=[1, 2, 1]), x.flatten(start_dim=1, end_dim=2),
paddle.bmm(input=x, mat2=y.mT), paddle.norm(A=x, ord=1, dim=1), F.hardshrink(input=x, lambd=0.7),

F.group_norm(x, 2, y[0, :, 0], y[0, :, 1], 0.1),
F.interpolate(x, None, 0.7, 'linear', False, True),
paddle.softmax(x), paddle.softmax(x[0]), paddle.meshgrid(x[0, 0], y[0, :, 0], indexing='xy'),

paddle.scale(x, 2.0, 1.0, True, 'relu'), paddle.prod(x, 1, False, 'float64'), F.relu(x, 'a'),
F.sigmoid(x, 'a'), F.swish(x, 'a'), x.add(y, alpha=0.7), i.divide(i + 1, rounding_mode='floor'), x,

x + x.size(1), x.size(0), x.size(), x.size + 1, x[0].size(1), x[0].size * 2, x.topk(2).indices,
"""

MEANINGS = """
F.cosine_similarity(x, x[:, :1]), F.cosine_similarity(x[:1], y, 0),

paddle.scale(i - 2, 2.5, 0.7), paddle.scale(i, -1.5, 2.9, False), -i.astype('uint8'), i.var(),
(i > 2).mean(1), x.var(1, correction=5), x[:, :0].norm(math.inf, 1),

x[:, -7::-1], x[:, -4::-1], x[-3::-1], x[:, i[0, 0] - 6 :: -2],
paddle.strided_slice(x, [1], [-7], [-9], [-1]),

paddle.clip(s, max=x[0, 0, :1]), paddle.scale(s, x[0, 0, :1]), s // 0.7, 2 // s,

x[:, :2].put_along_axis(i[:1, :3, None] % 2, 2.0, 1, 'add'),
F.pad(x, [5, -2], 'reflect'), F.pad(x, [-2, 3], 'circular'),

F.scaled_dot_product_attention(x[None], y[None], y[None], paddle.to_tensor(False), training=False),

x.round(1), paddle.bitwise_right_shift(i - 2, i, False), divmod(x.shape[0], 2),
x.put_along_axis(i[..., None], 1.0, 2, 'add', False), x.repeat_interleave(i[0], 1),
"""

WRITES = """
out = paddle.zeros([1], 'int32'); paddle.add(x, y, out=out); return out
out = paddle.zeros([1]); paddle.prod(x, 1, False, None, out); return out
out = paddle.zeros([1]); return paddle.sqrt(i, out=out), out
out = i + 1; return paddle.bitwise_or(i, i, out), out
out = x.clone(), i.clone(); paddle.topk(x, 2, out=out); return out
paddle.where_(x > 0, x, y); return x
x.add_(s.astype('float64')); return x
x.cast_('int32'); y.unsqueeze_(1); return x, y
return x.scale_(2.0, act='relu'), i.astype('int16').cumsum_(1)
return (i + 2**26).clip_(None, 2.0**27)
count = i.sum(); before = count.item(); count.add_(count); return before, count
return x.set_value(y), x
"""


def inputs(batch):
    indices = np.random.default_rng(batch).integers(0, 4, (batch, 4))
    return normal(batch, 4, 6), normal(batch, 4, 6, seed=1), indices, np.float32(0.9)


def define(body, folder):
    path = folder / "case.py"
    path.write_text(f"def case(x, y, i, s):\n    {body}\n")
    return runpy.run_path(str(path), {"paddle": paddle, "F": F, "math": math})["case"]


BODIES = [
    *(f"return ({expressions})" for expressions in f"{SPELLINGS}{MEANINGS}".strip().split("\n\n")),
    *WRITES.strip().splitlines(),
]


@pytest.mark.parametrize("body", BODIES, ids=lambda text: text[:40])
def test_call_matches_paddle(body, tmp_path):
    check(define(body, tmp_path), inputs(3), inputs(2), optimize=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("F.interpolate(x[None], [2, 2], mode='bilinear', antialias=True)", "with antialias=True"),
        ("paddle.scale(x, 2.0, 1.0, True, 'gelu')", "with act='gelu'"),
        ("x.norm(axis=[1, 2])", "only p='fro' is supported, not p=None"),
        ("paddle.cat([x, y], i[0, 0] % 2)", "the argument 'axis' of paddle.cat is known only at"),
        ("F.interpolate(x[None], scale_factor=s + 1)", "the argument 'scale_factor' of"),
        ("x[None, :, i[0] * 0]", "misplaces a list or tensor index that comes after None"),
        ("complex(s).real", "complex64 are not supported"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(call, message, tmp_path):
    function = define(f"return {call}", tmp_path)
    function(*map(paddle.to_tensor, inputs(3)))
    with pytest.raises(paddle_mlir.Error, match=message):
        paddle_mlir.to_static(function, specs(inputs(3)))


def test_an_except_does_not_hide_what_a_handler_cannot_take():
    def with_fallback(x):
        try:
            return F.grid_sample(x, x, mode="bicubic")
        except Exception:
            return x

    with pytest.raises(paddle_mlir.Error, match="grid_sample with mode 'bicubic' is not"):
        paddle_mlir.to_static(with_fallback, specs([normal(1, 2, 2, 2)]))


@pytest.mark.parametrize("kind", ["ReLU", "ReLU6", "Sigmoid", "Tanh", "Hardswish", "Mish", "Swish"])
def test_a_named_activation_leaves_its_input_alone(kind):
    layer = getattr(nn, kind)(name="activation")
    check(lambda x: (layer(x), x), normal(2, 6))


def test_a_layer_takes_its_input_by_alias():
    layer = seeded(lambda: nn.Conv2D(2, 3, 1))
    check(lambda x: layer(input=x), normal(2, 2, 3, 3))


@pytest.mark.parametrize("dynamic", [(), (0, 2, 3)])
@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_resizing_by_factors_that_f32_rounds(mode, dynamic):
    def resize(x):
        by_factor = [F.interpolate(x, scale_factor=f, mode=mode) for f in (1 / 3, 2 / 3, 0.7, 1.1)]
        return by_factor, F.interpolate(x, [1, 7], mode=mode)

    check(resize, normal(1, 2, 10, 7), dynamic=dynamic)
    check(resize, normal(1, 1, 12, 30), dynamic=dynamic)


def test_average_pools_divide_as_paddle_does():
    def pool(x):
        return (
            F.avg_pool2d(x, 5, padding=[2, 3], ceil_mode=True),
            F.avg_pool2d(x, [3, 4], 1, [1, 2, 0, 2], exclusive=False),
            F.avg_pool2d(x, 1, 1, 2),
            F.avg_pool3d(x[None], 1, 1, 2),
            F.avg_pool2d(x, 4, 3, "SAME", exclusive=False),
        )

    check(pool, normal(1, 1, 17, 19))
    check(pool, normal(1, 2, 5, 6), dynamic=(0, 2, 3))


def test_equal_takes_a_number_in_the_dtype_of_its_tensor():
    check(lambda i: (paddle.equal(i, 2.5), i.equal(-0.7), i == 2.5), (np.array([2, 0, 3]),))


@pytest.mark.parametrize("dynamic", [(), (0, 1)])
def test_take_along_axis_broadcasts_the_tensor_too(dynamic):
    index = np.array([[2, 0, 1], [1, 1, 0]])
    check(lambda x, i: x.take_along_axis(i, 1), (normal(1, 3), index), dynamic=dynamic)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.squeeze([]), "would drop a dynamic axis"),
        (lambda x: x[:, :0].squeeze(0), "dynamic axis of an empty tensor"),
        (lambda x: F.max_pool1d(x, 1, 3, "SAME", ceil_mode=True), "window that lies outside"),
    ],
)
def test_shape_that_cannot_be_known_is_refused(function, message):
    with pytest.raises(paddle_mlir.Error, match=message):
        paddle_mlir.to_static(function, specs([normal(2, 4, 8)]))


def test_squeeze_of_an_open_axis_is_announced_in_onnx(tmp_path):
    module = paddle_mlir.to_static(lambda x: x.squeeze(0), specs([normal(1, 4)]))
    with pytest.warns(UserWarning, match="unless this squeeze finds size 1"):
        module.save(tmp_path / "m.onnx")
