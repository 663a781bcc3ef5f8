"""onnxruntime's com.microsoft ops, with drawn inputs and attributes, against its own kernels."""

import numpy as np
import onnx
import pytest
from graphs import Graph

import paddle_mlir

SEEDS = range(12)
BATCH, HEADS, WIDTH = 2, 4, 16
HIDDEN = HEADS * WIDTH


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def floats(self, *shape, scale=1.0):
        return (self.random.normal(size=shape) * scale).astype(np.float32)

    def ints(self, low, high, *shape, dtype=np.int32):
        return self.random.integers(low, high, shape).astype(dtype)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def maybe(self, value):
        return self.pick(value, None)


def check(folder, name, inputs, outputs=(1,), **attributes):
    """None leaves an input or attribute out, and 0 an output. A first axis of BATCH is dynamic."""
    feed = {f"x{i}": array for i, array in enumerate(inputs) if array is not None}
    results = [f"y{i}" if wanted else "" for i, wanted in enumerate(outputs)]
    domain, _, kind = name.rpartition(".")
    node = onnx.helper.make_node(
        kind,
        [f"x{i}" if array is not None else "" for i, array in enumerate(inputs)],
        results,
        domain=domain,
        **{key: value for key, value in attributes.items() if value is not None},
    )
    ports = [
        onnx.helper.make_tensor_value_info(
            key,
            onnx.helper.np_dtype_to_tensor_dtype(array.dtype),
            ["B" if axis == 0 and key == "x0" else size for axis, size in enumerate(array.shape)],
        )
        for key, array in feed.items()
    ]
    untyped = [onnx.ValueInfoProto(name=result) for result in results if result]
    sets = [onnx.helper.make_opsetid("", 18), onnx.helper.make_opsetid("com.microsoft", 1)]
    body = onnx.helper.make_graph([node], "g", ports, untyped)
    graph = Graph(folder, "() => () {}", **feed)
    onnx.save(onnx.helper.make_model(body, opset_imports=sets, ir_version=10), graph.path)
    # The file that is written keeps the node.
    assert graph.check(graph.load().optimize())[kind] == 1


@pytest.fixture(params=SEEDS)
def draw(request):
    return Draw(request.param)


def test_activations(tmp_path, draw):
    x, bias = draw.floats(2, 3, 8, scale=3), draw.floats(8)
    name, inputs, attributes = draw.pick(
        ("Gelu", [x], {}),
        ("BiasGelu", [x, bias], {}),
        ("FastGelu", [x, draw.maybe(bias)], {}),
        ("QuickGelu", [x], {"alpha": draw.pick(None, 1.0, 0.7)}),
    )
    check(tmp_path, f"com.microsoft.{name}", inputs, **attributes)


def test_fused_matmul(tmp_path, draw):
    flags = {key: draw.pick(0, 1) for key in ("transA", "transB", "transBatchA", "transBatchB")}
    inputs = [draw.floats(3, 3, 3, 3), draw.floats(3, 3, 3, 3)]
    check(tmp_path, "com.microsoft.FusedMatMul", inputs, alpha=draw.maybe(0.3), **flags)


def test_fused_conv(tmp_path, draw):
    activation, parameters = draw.pick(
        ("Relu", None),
        ("Tanh", None),
        ("Sigmoid", None),
        ("LeakyRelu", [0.2]),
        ("Clip", [-1.0, 2.0]),
        ("HardSigmoid", [0.3, 0.4]),
    )
    inputs = [draw.floats(2, 4, 5, 5), draw.floats(6, 2, 3, 3), draw.maybe(draw.floats(6))]
    inputs.append(draw.maybe(draw.floats(2, 6, 5, 5)))
    window = {"group": 2, "pads": [1, 1, 1, 1], "activation_params": parameters}
    check(tmp_path, "com.microsoft.FusedConv", inputs, activation=activation, **window)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [(name, {}) for name in ("Relu", "Tanh", "Sigmoid", "Softplus", "Softsign")]
    + [(name, {"alpha": 0.3}) for name in ("Elu", "LeakyRelu", "ThresholdedRelu")]
    + [("HardSigmoid", {"alpha": 0.3, "beta": 0.4}), ("Selu", {"alpha": 1.3, "gamma": 0.8})],
)
def test_fused_gemm(tmp_path, activation, parameters):
    draw = Draw(len(activation))
    inputs = [draw.floats(4, 4), draw.floats(4, 4), draw.maybe(draw.floats(4))]
    attributes = {f"activation_{key}": value for key, value in parameters.items()}
    attributes |= {"alpha": draw.maybe(0.5), "beta": draw.maybe(2.0), "transB": draw.maybe(1)}
    check(tmp_path, "com.microsoft.FusedGemm", inputs, activation=activation, **attributes)


def test_skip_norms(tmp_path, draw):
    x, skip = draw.floats(2, 3, 8), draw.floats(*draw.pick((2, 3, 8), (1, 3, 8), (3, 8)))
    name = draw.pick("SkipLayerNormalization", "SkipSimplifiedLayerNormalization")
    optional = [draw.maybe(draw.floats(8)) for _ in range(1 if "Simplified" in name else 2)]
    outputs = draw.pick((1,), (1, 0, 0, 1))
    inputs = [x, skip, draw.floats(8), *optional]
    check(tmp_path, f"com.microsoft.{name}", inputs, outputs, epsilon=draw.maybe(0.1))


def test_simplified_norm(tmp_path):
    inputs = [Draw(0).floats(2, 3, 8), Draw(1).floats(3, 8)]
    check(tmp_path, "SimplifiedLayerNormalization", inputs, axis=1, epsilon=0.1)


def test_embedding_norm(tmp_path, draw):
    segments = draw.maybe(draw.ints(0, 2, 2, 5))
    tables = [draw.floats(9, 8), draw.floats(7, 8), None if segments is None else draw.floats(2, 8)]
    mask = draw.maybe((np.arange(5) < draw.ints(1, 6, 2, 1)).astype(np.int32))
    positions = draw.maybe(draw.ints(0, 7, draw.pick(1, 2), 5))
    inputs = [draw.ints(0, 9, 2, 5), segments, *tables, draw.floats(8), draw.floats(8)]
    name, outputs = "com.microsoft.EmbedLayerNormalization", draw.pick((1, 1), (1, 1, 1))
    check(tmp_path, name, [*inputs, mask, positions], outputs, epsilon=draw.maybe(0.1))


def draw_mask(draw, length, total, starts=True):
    ends = draw.ints(2, total + 1, BATCH)
    return draw.pick(
        None,
        ends,
        np.concatenate([ends, draw.ints(0, 2, BATCH)]) if starts else ends,
        np.maximum(draw.ints(0, 2, BATCH, total), np.arange(total) == 0).astype(np.int32),
        np.maximum(draw.ints(0, 2, BATCH, length, total), np.arange(total) == 0).astype(np.int32),
    )


@pytest.mark.parametrize("is_causal", [0, 1])
def test_attention(tmp_path, draw, is_causal):
    length, past = draw.pick((1, 3), (3, 0), (3, 2))
    value_size = HIDDEN if past else draw.pick(HIDDEN, 32)
    columns, total = 2 * HIDDEN + value_size, length + past
    inputs = [
        draw.floats(BATCH, length, 12),
        draw.floats(12, columns, scale=0.3),
        draw.floats(columns),
        # With starts, a causal query might see no key, and rounding would decide.
        draw_mask(draw, length, total, starts=not is_causal),
        draw.floats(2, BATCH, HEADS, past, WIDTH) if past else None,
        None if past else draw.maybe(draw.floats(draw.pick(1, BATCH), HEADS, length, total)),
    ]
    attributes = {
        "num_heads": HEADS,
        "unidirectional": is_causal,
        "scale": draw.maybe(0.1),
        "mask_filter_value": draw.maybe(-2.0),
        "qkv_hidden_sizes": None if value_size == HIDDEN else [HIDDEN, HIDDEN, value_size],
    }
    check(tmp_path, "com.microsoft.Attention", inputs, (1, 1) if past else (1,), **attributes)


@pytest.mark.parametrize("is_causal", [0, 1])
def test_multi_head_attention(tmp_path, draw, is_causal):
    length, keys, past = draw.pick((1, 1, 3), (3, 3, 0), (3, 3, 2), (2, 5, 0), (1, 4, 0))
    in_heads = not past and draw.pick(False, True)
    shape = (BATCH, HEADS, keys, WIDTH) if in_heads else (BATCH, keys, HIDDEN)
    caches = [draw.floats(BATCH, HEADS, past, WIDTH) for _ in range(2 if past else 0)]
    inputs = [
        *(draw.floats(BATCH, length, HIDDEN), draw.floats(*shape), draw.floats(*shape)),
        draw.maybe(draw.floats(3 * HIDDEN)),
        draw_mask(draw, length, keys + past, starts=False),
        draw.maybe(draw.floats(1, draw.pick(1, HEADS), length, keys + past)),
        *caches,
    ]
    attributes = {"num_heads": HEADS, "unidirectional": is_causal, "scale": draw.maybe(0.1)}
    outputs = (1, 1, 1) if past else (1,)
    check(tmp_path, "com.microsoft.MultiHeadAttention", inputs, outputs, **attributes)


def test_rotary_embedding(tmp_path, draw):
    rotated = draw.pick(None, 8)
    x = draw.floats(*draw.pick((BATCH, 3, HIDDEN), (BATCH, HEADS, 3, WIDTH)))
    positions = draw.ints(0, 5, *draw.pick((1,), (BATCH, 3)), dtype=np.int64)
    caches = [draw.floats(9, (rotated or WIDTH) // 2) for _ in range(2)]
    attributes = {
        "interleaved": draw.pick(None, 1),
        "rotary_embedding_dim": rotated,
        "num_heads": HEADS if rotated else draw.maybe(HEADS),
        "scale": draw.maybe(0.5),
    }
    check(tmp_path, "com.microsoft.RotaryEmbedding", [x, positions, *caches], **attributes)


@pytest.mark.parametrize("step", ["prompt", "padded prompt", "token", "token in a buffer", "chunk"])
@pytest.mark.sampled(3)
def test_group_query_attention(tmp_path, draw, step):
    shared, batch = draw.pick(1, 2, HEADS), 1 if step == "chunk" else BATCH
    length, past = (1, 4) if "token" in step else (3, 2 if step == "chunk" else 0)
    totals = np.full(batch, length + past, np.int32)
    if step in ("padded prompt", "token in a buffer"):
        totals[-1] -= 1
    parts = [draw.floats(batch, length, count * WIDTH) for count in (HEADS, shared, shared)]
    if draw.pick(False, True):
        parts = [np.concatenate(parts, 2), None, None]
    rows = past + 3 * ("buffer" in step)
    caches = [draw.floats(batch, shared, rows, WIDTH) if past else None for _ in range(2)]
    rotates = draw.pick(0, 1)
    angles = [draw.floats(9, WIDTH // 2) if rotates else None for _ in range(2)]
    positions = draw.maybe(draw.ints(0, 9, batch, length, dtype=np.int64)) if rotates else None
    bias = draw.maybe(draw.floats(1, HEADS, length, length + past))
    sink = draw.pick(None, None, draw.floats(HEADS))
    inputs = [*parts, *caches, totals - 1, np.array(length + past, np.int32), *angles]
    attributes = {
        "num_heads": HEADS,
        "kv_num_heads": shared,
        "do_rotary": rotates,
        "rotary_interleaved": draw.maybe(1),
        "scale": draw.maybe(0.1),
        "local_window_size": draw.maybe(2),
        "softcap": draw.pick(None, None, 2.0),
        "smooth_softmax": draw.pick(None, None, 1),
    }
    name = "com.microsoft.GroupQueryAttention"
    check(tmp_path, name, [*inputs, positions, bias, sink], (1, 1, 1), **attributes)


def test_an_attribute_that_the_body_would_ignore_is_refused(tmp_path):
    graph = Graph(
        tmp_path, "(float[2,4] x) => (float[2,4] y) { y = com.microsoft.Gelu<fast=1>(x) }"
    )
    with pytest.raises(paddle_mlir.Error, match="its attribute 'fast' is not supported"):
        paddle_mlir.compile(graph.path)
