"""Each imported Paddle op against Paddle, on both routes, with static and dynamic sizes."""

from functools import partial

import numpy as np
import peers
import pytest
from support import append_op, assert_matches, normal, save_paddle

import paddle_mlir

# Expressions over x [2, 4, 6, 7] and z [4, 1, 7]. P is paddle, F its functional API, and
# op(name, ...) adds an op by its name in the file.
EXPRESSIONS = [
    *(f"op('{op}', x * 4)" for op in ["abs", "ceil", "cos", "exp", "floor", "sin", "tanh"]),
    *(f"op('{op}', x * x + 0.1)" for op in ["log", "reciprocal", "rsqrt", "sqrt"]),
    *(f"op('{op}', x * 4)" for op in ["assign", "erf", "gelu", "sigmoid", "square"]),
    *(f"F.{op}(x * 4)" for op in ["hardsigmoid", "hardswish", "leaky_relu", "relu", "relu6"]),
    *(f"F.{op}(x)" for op in ["silu", "swish", "softmax"]),
    *(f"op('{op}', x * 4)" for op in ["hard_sigmoid", "leaky_relu"]),
    *(f"x {op} z" for op in ["+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!="]),
    *(f"op('logical_{op}', x > 0, z > 0)" for op in ["and", "or", "xor"]),
    *(f"op('elementwise_{op}', x * x, z)" for op in ["max", "min", "pow"]),
    *(
        f"op('reduce_{op}', x, dim=[1, 3], keep_dim=True)"
        for op in ["sum", "mean", "max", "min", "prod"]
    ),
    "op('logical_not', x > 0)",
    "op('isnan_v2', op('log', x), dtype='bool')",
    "op('elementwise_add', x, z[:, 0, 0], axis=1)",
    "x**3",
    "P.where(x > 0, x, x * x)",
    "P.clip(x, -0.5, 0.25)",
    "P.scale(x, 2.0, 3.0, bias_after_scale=False)",
    "P.mean(x * x)",
    "op('reduce_sum', (x * 9).astype('int32'), dim=[0], dtype='int64')",
    "op('gelu', x, approximate=True)",
    "F.softmax(x, axis=1)",
    "F.dropout(x, 0.3, training=False, mode='downscale_in_infer')",
    "op('matmul_v2', x, z, trans_y=True)",
    "op('matmul', x, x, transpose_X=True, alpha=0.5)",
    "P.nn.Linear(7, 5)(x)",
    "P.nn.PReLU(4)(x)",
    "P.nn.PReLU()(x)",
    "P.nn.LayerNorm([6, 7])(x) if x.shape[2] > 0 else P.nn.LayerNorm(7, bias_attr=False)(x)",
    "P.nn.BatchNorm2D(4)(x)",
    "P.nn.BatchNorm2D(7, data_format='NHWC')(x)",
    "P.nn.Embedding(9, 5, padding_idx=1)(op('abs', x).astype('int64'))",
    "P.nn.BatchNorm2D(6)(P.nn.Conv2D(4, 6, 3, groups=2, bias_attr=False)(x))",
    "P.nn.BatchNorm2D(6)(P.nn.Conv2DTranspose(4, 6, 3, 2, groups=2, bias_attr=False)(x))",
    "P.nn.Conv2D(4, 5, 3, padding=[0, 1, 2, 3], dilation=2)(x)",
    "P.nn.Conv2D(4, 5, 3, 2, padding='SAME', dilation=2)(x)",
    "P.nn.Conv2D(4, 4, 2, padding='VALID', groups=4)(x)",
    "P.nn.Conv2D(7, 5, 3, padding=1, data_format='NHWC')(x)",
    "P.nn.Conv2DTranspose(4, 3, 3, 2, padding=1, output_padding=1)(x)",
    "F.max_pool2d(x, 3, 2, 1)",
    "F.max_pool2d(x, 2, 2, ceil_mode=True)",
    "F.max_pool2d(x, 7, 2)",
    "F.max_pool2d(x, 3, 2, 'SAME')",
    "F.avg_pool2d(x, 3, 2, 1, ceil_mode=True)",
    "F.avg_pool2d(x, 3, 2, 1, ceil_mode=True, exclusive=False)",
    "F.adaptive_avg_pool2d(x, [4, 3])",
    "F.adaptive_avg_pool2d(x, 1)",
    "F.interpolate(x, scale_factor=2)",
    "F.interpolate(x, scale_factor=[1.7, 3.0])",
    "F.interpolate(x, size=[11, 5])",
    "F.interpolate(x, size=P.shape(x)[2:] * 3)",
    "F.interpolate(x, size=[11, 5], mode='bilinear')",
    "F.interpolate(x, size=[11, 5], mode='bilinear', align_corners=True)",
    "F.interpolate(x, scale_factor=1.5, mode='bilinear', align_mode=1)",
    "P.shape(x)",
    "x.reshape([0, -1, 7])",
    "x.reshape([P.shape(x)[0], 7, -1])",
    "x.transpose([3, 0, 2, 1]).flatten(1, 2)",
    "x[:, 1:-1, 2]",
    "x[:, :, : P.shape(x)[0]]",
    "x.unsqueeze([0, 2, -1]).squeeze([0, 4])",
    "P.concat([x, x * 2], axis=2)",
    "P.stack([x, x * 2], axis=-1)",
    "P.split(x, [2, -1, 1], axis=3)",
    "P.expand(z, [3, -1, 5, -1])",
    "P.full(P.shape(x), 2.5) * x",
    "P.full([2], 2**53 + 1, 'int64') + x[0, 0, 0, :2].astype('int64')",
]


@pytest.mark.parametrize("dynamic", [(), (0, 2)], ids=["static", "dynamic"])
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_op(paddle, tmp_path, expression, dynamic):
    arrays = {"x": normal(2, 4, 6, 7), "z": normal(4, 1, 7)}
    names = compile(expression, "", "eval").co_names
    inputs = {name: array for name, array in arrays.items() if name in names}

    def build(*feeds):
        scope = dict(zip(inputs, feeds, strict=True))
        scope |= {"P": paddle, "F": paddle.nn.functional, "op": partial(append_op, paddle)}
        return eval(expression, scope)

    program = save_paddle(paddle, tmp_path, build, inputs, dynamic)
    want = peers.paddle_runner(program)(inputs)
    for optimize in (False, True):
        assert_matches(paddle_mlir.compile(program, optimize=optimize).run(inputs), want, 1e-5)


def test_inputs_follow_col_and_not_the_order_of_ops(paddle, tmp_path):
    inputs = {"a": normal(3), "b": normal(3, seed=1)}
    path = save_paddle(paddle, tmp_path, lambda a, b: a - b, inputs)
    program = paddle.base.proto.framework_pb2.ProgramDesc.FromString(path.read_bytes())
    feeds = [op.SerializeToString() for op in program.blocks[0].ops[:2]]
    for order in (feeds, feeds[::-1]):
        for op, saved in zip(program.blocks[0].ops, order, strict=False):
            op.ParseFromString(saved)
        path.write_bytes(program.SerializeToString())
        model = paddle_mlir.compile(path)
        assert [spec.name for spec in model.inputs] == ["a", "b"]
        np.testing.assert_array_equal(*model.run(inputs).values(), inputs["a"] - inputs["b"])
