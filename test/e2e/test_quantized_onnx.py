"""Each form of quantization in ONNX files, against onnxruntime.

The numbers that are multiplied have 7 bits, since onnxruntime's kernels saturate without VNNI.
"""

import re
from collections import Counter

import numpy as np
import onnx
import peers
import pytest
from quantized import Builder, nibbles, pack
from support import tool

import paddle_mlir

MS = "com.microsoft."


@pytest.fixture(params=range(8))
def b(request):
    return Builder(request.param)


def check(b, folder, *outputs, step=0.0, tolerance=1e-5):
    """On both routes. Rounding may move a few elements by a `step`. Counts the kernels."""
    path = b.save(folder, *outputs)
    want = peers.onnxruntime_runner(path)(b.inputs)
    module = paddle_mlir.load(path)
    for optimize in (False, True):
        got = paddle_mlir.compile(module, optimize=optimize).run(b.inputs)
        for name, array in want.items():
            assert (got[name].dtype, got[name].shape) == (array.dtype, array.shape)
            error = np.abs(got[name].astype(float) - array)
            slack = tolerance * np.abs(array.astype(float)).max()
            assert error.max() <= step + slack and np.sum(error > slack) <= 1 + error.size / 50
    # A written file keeps the nodes.
    module.optimize().save(folder / "written.onnx")
    for name, array in peers.onnxruntime_runner(folder / "written.onnx")(b.inputs).items():
        np.testing.assert_allclose(array, want[name], 1e-5, 1e-5)
    profile = tool("paddle-mlir", "bench", path, "--profile", "--seconds=0.001")
    assert profile.returncode == 0, profile.stderr
    return profile.stdout


def weights(b, *shape):
    return b.numbers(np.int8, *shape) // 2


def parameters(b, dtype=np.uint8, size=0.02):
    return b.scales(size=size), b.numbers(dtype) // 2


def fake_quantize(b, x, dtype, size=0.02):
    given = parameters(b, dtype, size)
    return b.node("DequantizeLinear", b.node("QuantizeLinear", x, *given), *given), given


def dequantized(b, *shape, axis):
    channels = b.pick((), (shape[axis],))
    zeros = np.zeros(channels, np.int8)
    return b.node("DequantizeLinear", weights(b, *shape), b.scales(*channels), zeros, axis=axis)


def lowered_ops(folder):
    module = paddle_mlir.load(folder / "model.onnx")
    module.run_passes("convert-onnx-to-paddle,paddle-fold-constants,fuse-quantized")
    return Counter(module.count_ops())


def test_qdq_convolution(tmp_path, b):
    dtype, axes = b.pick(np.uint8, np.int8), b.pick(1, 2, 2)
    groups, inputs = b.pick((1, 16), (16, 1), (2, 8))
    x, _ = fake_quantize(b, b.feed(b.floats(2, 16, *[9] * axes), (0,)), dtype)
    w = dequantized(b, 16, inputs, *[3] * axes, axis=0)
    y = b.node("Conv", x, w, b.pick(None, b.floats(16)), group=groups, pads=[1] * 2 * axes)
    y = b.pick(y, b.node("Relu", y))
    check(b, tmp_path, b.node("QuantizeLinear", y, *parameters(b, dtype, 0.2)), step=1)
    ops = lowered_ops(tmp_path)
    assert ops["paddle.conv2d_integer"] == 1 and not ops["paddle.conv2d"]


def test_qdq_product(tmp_path, b):
    x, _ = fake_quantize(b, b.feed(b.floats(5, 2, 24)), b.pick(np.uint8, np.int8))
    x = b.node("Flatten", x)
    y = b.pick(
        lambda: b.node("MatMul", x, dequantized(b, 48, 20, axis=1)),
        lambda: b.node("MatMul", x, b.node("Transpose", dequantized(b, 20, 48, axis=0))),
        lambda: b.node("Gemm", x, dequantized(b, 20, 48, axis=0), b.floats(20), transB=1),
    )()
    check(b, tmp_path, y)
    assert lowered_ops(tmp_path)["paddle.matmul_integer"] == 1


def test_scales_along_the_depth_stay_floats(tmp_path):
    b = Builder(0)
    x, _ = fake_quantize(b, b.feed(b.floats(5, 20)), np.uint8)
    w = b.node("DequantizeLinear", weights(b, 20, 20), b.scales(20), axis=0)
    check(b, tmp_path, b.node("MatMul", x, w))
    assert lowered_ops(tmp_path)["paddle.matmul"] == 1


def test_pools_and_concats_stay_in_integers(tmp_path, b):
    x, given = fake_quantize(b, b.feed(b.floats(1, 5, 8, 8)), b.pick(np.uint8, np.int8))
    pooled = b.node("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4)
    joined = b.node("Concat", b.node("Transpose", x, perm=[0, 1, 3, 2]), pooled, axis=1)
    check(b, tmp_path, b.node("QuantizeLinear", joined, *given))
    ops = lowered_ops(tmp_path)
    assert (ops["paddle.quantize"], ops["paddle.dequantize"]) == (1, 0)


def test_weights_by_block(tmp_path, b):
    signed, axis, block, depth = b.pick(0, 1), b.pick(0, 1), b.pick(16, 32), b.pick(64, 96, 70)
    numbers = b.random.integers(0, 16, (depth, 21)) - 8 * signed
    scales = b.scales(-(-depth // block), 21)
    zeros = b.random.integers(0, 16, scales.shape) - 8 * signed
    if axis == 1:
        numbers, scales, zeros = numbers.T, scales.T.copy(), zeros.T
    given = nibbles(numbers, signed), scales, b.pick(None, nibbles(zeros, signed))
    w = b.node("DequantizeLinear", *given, axis=axis, block_size=block)
    check(b, tmp_path, b.node("Gemm", b.feed(b.floats(7, depth)), w, transB=axis))
    assert lowered_ops(tmp_path)["paddle.matmul_blocks"] == (depth % block == 0)


def test_weights_by_channel(tmp_path, b):
    dtype, channels = b.pick(np.uint8, np.int8), b.pick((), (35,))
    given = b.numbers(dtype, 50, 35), b.scales(*channels), b.numbers(dtype, *channels)
    w = b.node("DequantizeLinear", *given, axis=1)
    check(b, tmp_path, b.node("MatMul", b.feed(b.floats(2, 3, 50), (0, 1)), w))
    assert lowered_ops(tmp_path)["paddle.matmul_blocks"] == 1


def test_table_stays_in_bytes(tmp_path, b):
    table = dequantized(b, 4000, 64, axis=b.pick(0, 1))
    check(b, tmp_path, b.node("Gather", table, b.feed(b.random.integers(0, 40, (2, 3)))))
    built = tool("paddle-mlir", "compile", tmp_path / "model.onnx", "-o", tmp_path / "model.o")
    assert built.returncode == 0 and (tmp_path / "model.o").stat().st_size < 4000 * 64 * 1.3


@pytest.mark.parametrize("bits", [4, 8])
def test_matmul_nbits(tmp_path, b, bits):
    block, depth, columns = b.pick(16, 32, 64), b.pick(64, 128, 80), 19
    blocks, level = -(-depth // block), b.pick(0, 4)
    dtype = b.pick(np.float32, np.float16) if level == 0 else np.float32
    y = b.node(
        MS + "MatMulNBits",
        b.feed(b.floats(2, b.pick(1, 9), depth, dtype=dtype), (1,)),
        pack(b.random.integers(0, 2**bits, (columns, blocks, block)), bits),
        b.scales(*b.pick((columns, blocks), (columns * blocks,))).astype(dtype),
        b.pick(None, pack(b.random.integers(0, 2**bits, (columns, blocks)), bits)),
        None,
        b.pick(None, b.floats(columns, dtype=dtype)),
        **{"K": depth, "N": columns, "bits": bits, "block_size": block, "accuracy_level": level},
    )
    # onnxruntime does not round the input in all its kernels.
    tolerance = 1e-2 if level == 4 else 2e-3 if dtype == np.float16 else 1e-5
    assert "matmul_blocks" in check(b, tmp_path, y, tolerance=tolerance)


@pytest.mark.parametrize("kind", ["int4", "uint4", "pairs", "bytes"])
@pytest.mark.sampled(3)
def test_gather_block_quantized(tmp_path, b, kind):
    bits, signed = 8 if kind == "bytes" else 4, kind == "int4"
    is_typed = kind.endswith("int4")
    gathered, along = b.pick((0, 1), (0, 0), (1, 0), (1, 1)) if is_typed else (0, 1)
    numbers = b.random.integers(0, 2**bits, (40, 48)) - 8 * signed
    scales = b.scales(*((3, 48) if along == 0 else (40, 3)))
    zeros = b.random.integers(0, 2**bits, scales.shape) - 8 * signed
    data, zeros = (nibbles(x, signed) if is_typed else pack(x, bits) for x in (numbers, zeros))
    index = b.feed(b.random.integers(-40, 40, (2, 5)))
    settings = {"bits": bits, "block_size": 16, "gather_axis": gathered, "quantize_axis": along}
    y = b.node(MS + "GatherBlockQuantized", data, index, scales, b.pick(None, zeros), **settings)
    check(b, tmp_path, y)


QLINEAR = {
    "Add": lambda x, y, out: ([*x(2, 8, 5, 5), *y(8, 1, 1), *out], {}),
    "Mul": lambda x, y, out: ([*x(2, 8, 5, 5), *y(5), *out], {}),
    "Sigmoid": lambda x, y, out: ([*x(9, 40), *out], {}),
    "LeakyRelu": lambda x, y, out: ([*x(9, 40), *out], {"alpha": 0.3}),
    "Concat": lambda x, y, out: ([*out, *x(4, 30), *y(4, 7)], {"axis": 1}),
    "Where": lambda x, y, out: ([np.arange(30) % 3 == 0, *x(4, 30), *y(4, 30), *out], {}),
    "GlobalAveragePool": lambda x, y, out: ([*x(2, 3, 3, 70), *out], {"channels_last": 1}),
    "AveragePool": lambda x, y, out: (
        [*x(2, 8, 7, 7), *out],
        {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1], "strides": [2, 2]},
    ),
}


@pytest.mark.parametrize("name", QLINEAR)
@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_qlinear(tmp_path, name, dtype):
    b = Builder(0)

    def operand(*shape):
        return b.feed(b.numbers(dtype, *shape)), *parameters(b, dtype)

    inputs, attributes = QLINEAR[name](operand, operand, parameters(b, dtype))
    check(b, tmp_path, b.node(f"{MS}QLinear{name}", *inputs, **attributes), step=1)


@pytest.mark.parametrize("opset", [11, 13])
def test_qlinear_softmax(tmp_path, opset):
    b = Builder(0)
    x = b.feed(b.numbers(np.uint8, 20, 3, 4))
    given = *parameters(b), np.float32(1 / 256), np.uint8(0)
    check(b, tmp_path, b.node(MS + "QLinearSoftmax", x, *given, axis=1, opset=opset), step=1)


def test_qgemm(tmp_path, b):
    first, second, columns = b.pick(0, 1), b.pick(0, 1), b.pick((), (21,))
    y = b.node(
        MS + "QGemm",
        b.feed(b.numbers(np.uint8, *(9, 30)[:: 1 - 2 * first])),
        *parameters(b),
        weights(b, *(30, 21)[:: 1 - 2 * second]),
        *(b.scales(*columns), np.zeros(columns, np.int8)),
        b.pick(None, b.random.integers(-999, 999, 21).astype(np.int32)),
        *b.pick((), parameters(b, size=0.2)),
        transA=first,
        transB=second,
        alpha=b.pick(None, 0.5),
    )
    check(b, tmp_path, y, step=1 if len(b.graph.node[0].input) > 7 else 0)


@pytest.mark.sampled(2)
def test_dynamic_products(tmp_path, b):
    x, columns = b.feed(b.floats(2, 5, 30), (0, 1)), b.pick((), (21,))
    w, scale, bias = weights(b, 30, 21), b.scales(*columns), b.pick(None, b.floats(21))
    zero = b.pick(None, b.numbers(np.int8, *columns) // 8)
    numbers, step, shift = b.node("DynamicQuantizeLinear", x, outputs=3)
    check(
        b,
        tmp_path,
        b.node(MS + "DynamicQuantizeMatMul", x, w, scale, zero, bias),
        b.node(MS + "MatMulIntegerToFloat", numbers, w, step, scale, shift, zero, bias),
        b.node("MatMulInteger", numbers, w, shift, zero),
    )


def test_quantized_attention(tmp_path, b):
    x, (scale, zero) = b.feed(b.numbers(np.uint8, 2, 5, 16)), parameters(b)
    mask = b.pick(None, b.feed(np.array([5, 3], np.int32)))
    given = weights(b, 16, 48), b.floats(48), scale, b.scales(size=0.003), mask, zero, np.int8(0)
    check(b, tmp_path, b.node(MS + "QAttention", x, *given, num_heads=2), tolerance=1e-4)


@pytest.mark.sampled(2)
def test_dynamic_lstm(tmp_path, b):
    direction = b.pick("forward", "reverse", "bidirectional")
    count, channels = 1 + (direction == "bidirectional"), b.pick((), (32,))
    zeros = np.zeros((count, *channels), np.int8)
    results = b.node(
        MS + "DynamicQuantizeLSTM",
        b.feed(b.floats(5, 1, 12), (0,)),
        *(weights(b, count, 12, 32), weights(b, count, 8, 32), b.floats(count, 64), None),
        *(b.pick(None, b.floats(count, 1, 8)), b.pick(None, b.floats(count, 1, 8)), None),
        *(b.scales(*zeros.shape, size=0.005), zeros, b.scales(*zeros.shape, size=0.005), zeros),
        outputs=3,
        direction=direction,
        hidden_size=8,
    )
    check(b, tmp_path, *results, tolerance=2e-3)


def nbits(b, scales=(8, 2), **changes):
    given = b.feed(b.floats(3, 64)), b.numbers(np.uint8, 8, 2, 16), b.scales(*scales)
    return b.node(MS + "MatMulNBits", *given, **{"K": 64, "N": 8, "block_size": 32} | changes)


def linear(b, scale, zero=None, **attributes):
    return b.node("DequantizeLinear", b.feed(b.numbers(np.int8, 4, 64)), scale, zero, **attributes)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda b: linear(b, b.scales(5), axis=0), "scale has 5 values along axis 0.* needs 4"),
        (lambda b: linear(b, b.scales(4), b.numbers(np.int8, 3), axis=0), "zero point has 3"),
        (lambda b: linear(b, b.scales(), np.uint8(3)), "zero point is not of the type"),
        (lambda b: linear(b, b.scales(4, 3), block_size=32), "3 values .* block_size need 2"),
        (lambda b: linear(b, b.scales(4, 2)), "scale has rank 2"),
        (lambda b: linear(b, b.scales(4, 2), block_size=-32), "block_size is -32"),
        (lambda b: nbits(b, block_size=24), "block_size must be a power of 2"),
        (lambda b: nbits(b, bits=3), "bits must be 2, 4 or 8"),
        (lambda b: nbits(b, N=9), "weights have 256 elements"),
        (lambda b: nbits(b, scales=(8, 3)), "scales have 24 elements"),
    ],
)
def test_bad_parameters_name_the_node(tmp_path, build, message):
    b = Builder(0)
    path = b.save(tmp_path, build(b))
    with pytest.raises(paddle_mlir.Error) as caught:
        paddle_mlir.compile(path)
    assert re.search(message, str(caught.value))
    assert onnx.load(path).graph.node[0].name in str(caught.value)
