"""Each layer and schedule against eager Paddle, and the dialect against Paddle's signatures."""

import inspect

import generate_docs
import numpy as np
import pytest
from eager import check, paddle, seeded, specs
from support import ROOT, normal

import paddle_mlir

nn, F, lr = paddle.nn, paddle.nn.functional, paddle.optimizer.lr
VECTOR, SIGNAL, IMAGE, VOLUME = (4,), (4, 9), (4, 9, 8), (4, 3, 5, 4)

# The constructor op, Paddle's own spelling, and the input's shape after the batch.
LAYERS = [
    ("linear", "Linear(4, 3)", VECTOR),
    ("linear", "Linear(9, 3, bias_attr=False)", SIGNAL),
    ("conv1d", "Conv1D(4, 6, 3, stride=2, padding=[1, 2], groups=2)", SIGNAL),
    ("conv1d", "Conv1D(9, 2, 2, padding='same', data_format='NLC')", SIGNAL),
    ("conv1d", "Conv1D(4, 2, 3, padding=2, padding_mode='circular')", SIGNAL),
    ("conv2d", "Conv2D(4, 6, [3, 2], stride=[2, 1], padding=[1, 0], dilation=[1, 2])", IMAGE),
    ("conv2d", "Conv2D(4, 4, 3, padding=[0, 1, 2, 3], groups=4, bias_attr=False)", IMAGE),
    ("conv2d", "Conv2D(4, 2, 3, stride=2, padding='SAME', dilation=2)", IMAGE),
    ("conv2d", "Conv2D(4, 2, 3, padding='valid')", IMAGE),
    ("conv2d", "Conv2D(4, 2, 3, padding=2, padding_mode='reflect')", IMAGE),
    (
        "conv2d",
        "Conv2D(8, 2, 3, padding=[[0, 0], [1, 2], [0, 1], [0, 0]], data_format='NHWC')",
        IMAGE,
    ),
    ("conv1d_transpose", "Conv1DTranspose(4, 2, 3, stride=2, padding=1, output_padding=1)", SIGNAL),
    (
        "conv2d_transpose",
        "Conv2DTranspose(4, 6, 3, stride=[2, 3], padding=1, output_padding=[1, 2], groups=2)",
        IMAGE,
    ),
    ("conv2d_transpose", "Conv2DTranspose(8, 2, 2, dilation=2, data_format='NHWC')", IMAGE),
    ("batch_norm1d", "BatchNorm1D(4)", VECTOR),
    ("batch_norm1d", "BatchNorm1D(9, data_format='NLC')", SIGNAL),
    ("batch_norm2d", "BatchNorm2D(4, epsilon=0.1, weight_attr=False, bias_attr=False)", IMAGE),
    ("batch_norm2d", "BatchNorm(4, act='relu')", IMAGE),
    ("batch_norm3d", "BatchNorm3D(4)", VOLUME),
    ("instance_norm1d", "InstanceNorm1D(4)", SIGNAL),
    (
        "instance_norm2d",
        "InstanceNorm2D(4, epsilon=0.1, weight_attr=False, bias_attr=False)",
        IMAGE,
    ),
    ("instance_norm3d", "InstanceNorm3D(4)", VOLUME),
    ("group_norm", "GroupNorm(2, 4)", IMAGE),
    ("group_norm", "GroupNorm(4, 8, epsilon=0.1, data_format='NHWC')", IMAGE),
    ("layer_norm", "LayerNorm(8)", IMAGE),
    ("layer_norm", "LayerNorm([9, 8], epsilon=1e-3, bias_attr=False)", IMAGE),
    ("max_pool1d", "MaxPool1D(2, ceil_mode=True)", SIGNAL),
    ("max_pool2d", "MaxPool2D(3, 2, 1)", IMAGE),
    ("max_pool2d", "MaxPool2D([2, 3], 2, 'SAME', data_format='NHWC')", IMAGE),
    ("avg_pool1d", "AvgPool1D(3, 2, 1, exclusive=False)", SIGNAL),
    ("avg_pool2d", "AvgPool2D(3, 2, [1, 0], ceil_mode=True)", IMAGE),
    ("avg_pool2d", "AvgPool2D(3, 2, 'SAME')", IMAGE),
    ("avg_pool2d", "AvgPool2D(2, divisor_override=3)", IMAGE),
    ("adaptive_max_pool1d", "AdaptiveMaxPool1D(4)", SIGNAL),
    ("adaptive_max_pool2d", "AdaptiveMaxPool2D([2, 3])", IMAGE),
    ("adaptive_avg_pool1d", "AdaptiveAvgPool1D(1)", SIGNAL),
    ("adaptive_avg_pool2d", "AdaptiveAvgPool2D([None, 3])", IMAGE),
    ("conv3d", "Conv3D(4, 2, [2, 3, 1], stride=[1, 2, 1], padding=[0, 1, 1], groups=2)", VOLUME),
    ("max_pool3d", "MaxPool3D(2, 1, [1, 0, 1])", VOLUME),
    ("avg_pool3d", "AvgPool3D(2, ceil_mode=True, data_format='NDHWC')", VOLUME),
    ("adaptive_max_pool3d", "AdaptiveMaxPool3D(2)", VOLUME),
    ("adaptive_avg_pool3d", "AdaptiveAvgPool3D([1, 3, 2])", VOLUME),
    ("upsample", "Upsample(scale_factor=2, mode='bicubic')", IMAGE),
    ("upsample", "Upsample([5, 11], mode='bicubic', align_corners=True)", IMAGE),
    ("upsample", "Upsample([4, 3, 7], mode='trilinear')", VOLUME),
    ("upsample", "Upsample(scale_factor=1.5)", VOLUME),
    ("flatten", "Flatten()", IMAGE),
    ("flatten", "Flatten(0, 2)", IMAGE),
    ("upsample", "Upsample(scale_factor=2)", IMAGE),
    ("upsample", "Upsample(scale_factor=[1.5, 2 / 3], mode='bilinear')", IMAGE),
    ("upsample", "Upsample([5, 11], mode='bilinear', align_mode=1, data_format='NHWC')", IMAGE),
    ("upsample", "UpsamplingBilinear2D([5, 11])", IMAGE),
    ("upsample", "Upsample([14], mode='linear')", SIGNAL),
    ("pad1d", "Pad1D([1, 2], mode='replicate')", SIGNAL),
    ("pad2d", "Pad2D([1, 2, 0, 3], value=1.5)", IMAGE),
    ("pad2d", "Pad2D([1, 2, 0, 3], mode='reflect', data_format='NHWC')", IMAGE),
    ("pad2d", "ZeroPad2D(1)", IMAGE),
    ("pad3d", "Pad3D([1, 2, 0, 1, 2, 0], mode='circular')", VOLUME),
    ("dropout", "Dropout(0.3)", SIGNAL),
    ("dropout", "Dropout(0.3, mode='downscale_in_infer')", SIGNAL),
    ("dropout", "Dropout2D(0.3)", IMAGE),
    ("prelu", "PReLU()", IMAGE),
    ("prelu", "PReLU(4)", IMAGE),
    ("prelu", "PReLU(8, data_format='NHWC')", IMAGE),
    ("gelu", "GELU()", SIGNAL),
    ("gelu", "GELU(True)", SIGNAL),
    ("leaky_relu", "LeakyReLU(0.2)", SIGNAL),
    ("elu", "ELU(0.5)", SIGNAL),
    ("hardtanh", "Hardtanh(-0.5, 2)", SIGNAL),
    ("softplus", "Softplus(2, 3)", SIGNAL),
    ("softmax", "Softmax(1)", SIGNAL),
    ("log_softmax", "LogSoftmax()", SIGNAL),
    ("silu", "Swish()", SIGNAL),
    *(
        (name.lower(), f"{name}()", SIGNAL)
        for name in ["ReLU", "ReLU6", "Sigmoid", "Tanh", "Silu", "Mish", "Hardswish", "Hardsigmoid"]
    ),
    ("lstm", "LSTM(9, 5, num_layers=2, direction='bidirect')", SIGNAL),
    ("gru", "GRU(9, 5, num_layers=2, time_major=True)", SIGNAL),
    ("simple_rnn", "SimpleRNN(9, 5, direction='bidirectional')", SIGNAL),
    ("simple_rnn", "SimpleRNN(9, 5, activation='relu')", SIGNAL),
    ("multi_head_attention", "MultiHeadAttention(9, 3)", SIGNAL),
    ("multi_head_attention", "MultiHeadAttention(9, 3, bias_attr=False)", SIGNAL),
    # These have no constructor op, and are traced through.
    (None, "MultiHeadAttention(9, 3, need_weights=True)", SIGNAL),
    (None, "LSTMCell(4, 3)", VECTOR),
    (None, "GRUCell(4, 3)", VECTOR),
    (None, "RNN(SimpleRNNCell(9, 3), is_reverse=True)", SIGNAL),
    (None, "LSTM(9, 5, proj_size=3)", SIGNAL),
    (None, "PixelShuffle(2)", IMAGE),
    (None, "ChannelShuffle(2)", IMAGE),
    (None, "GLU()", IMAGE),
    (None, "LocalResponseNorm(4, 0.5)", IMAGE),
    (None, "utils.weight_norm(Linear(4, 3))", VECTOR),
    *(
        (None, f"{name}()", SIGNAL)
        for name in [
            "Identity",
            "CELU",
            "SELU",
            "Softsign",
            "Softshrink",
            "Hardshrink",
            "Tanhshrink",
            "LogSigmoid",
            "ThresholdedReLU",
        ]
    ),
]


@pytest.mark.parametrize(
    ("constructor", "spelling", "shape"), LAYERS, ids=[case[1] for case in LAYERS]
)
@pytest.mark.sampled(2)
def test_layer(constructor, spelling, shape):
    layer = seeded(lambda: eval(spelling, vars(nn).copy()))
    cases = 3 * normal(2, *shape), 3 * normal(3, *shape)
    if constructor:
        counts = paddle_mlir.import_dygraph(layer, specs(cases[:1])).count_ops()
        assert counts[f"dygraph.{constructor}"] == 1
    assert not any(name.startswith("dygraph.") for name in check(layer, *cases).count_ops())


@pytest.mark.parametrize("padding", [None, 2, -1])
def test_embedding(padding):
    layer = seeded(lambda: nn.Embedding(7, 3, padding_idx=padding))
    layer.weight.set_value(normal(7, 3))
    check(layer, np.array([[0, 2, 6], [5, 1, 2]]), np.array([[6, 3, 4]]))


@pytest.mark.parametrize("kind", ["LSTM", "GRU", "SimpleRNN"])
def test_recurrent_layer_with_states_and_lengths(kind):
    layer = seeded(lambda: getattr(nn, kind)(3, 4, num_layers=2, direction="bidirect"))

    def run(x, state, lengths):
        state = state.transpose([1, 0, 2])
        given = layer(x, (state, state * 2) if kind == "LSTM" else [state], lengths)
        return given, layer(x, sequence_length=lengths)

    check(
        run,
        (normal(3, 6, 3), normal(3, 4, 4), np.array([6, 1, 4])),
        (normal(1, 6, 3), normal(1, 4, 4), np.array([5])),
    )


def test_cells_over_a_dynamic_number_of_steps():
    layer = seeded(lambda: nn.BiRNN(nn.LSTMCell(3, 4), nn.LSTMCell(3, 4)))
    cases = (normal(2, 5, 3), np.array([5, 2])), (normal(1, 1, 3), np.array([1]))
    module = check(lambda x, lengths: layer(x, sequence_length=lengths), *cases, dynamic=(0, 1))
    assert module.count_ops()["paddle.while"] == 2


@pytest.mark.parametrize("dtype", [bool, np.int64, np.float32])
def test_attention_with_other_keys_and_a_mask(dtype):
    layer = seeded(lambda: nn.MultiHeadAttention(8, 2, kdim=3, vdim=3))
    mask = (normal(2, 1, 4, 5) > -0.5).astype(dtype)
    module = check(
        lambda q, k, mask: layer(q, k, k, attn_mask=mask), (normal(2, 4, 8), normal(2, 5, 3), mask)
    )
    assert module.count_ops()["paddle.attention"] == 1


SCHEDULES = [
    "CosineAnnealingDecay(0.5, 15)",
    "CosineAnnealingDecay(0.5, 40, eta_min=0.01)",
    "ExponentialDecay(0.5, 0.9)",
    "InverseTimeDecay(0.5, 0.1)",
    "NaturalExpDecay(0.5, 0.1)",
    "NoamDecay(512, 20)",
    "NoamDecay(64, 7, learning_rate=2)",
    "PiecewiseDecay([3, 40, 41], [0.1, 0.2, 0.3, 0.05])",
    "PolynomialDecay(0.5, 30)",
    "PolynomialDecay(0.5, 30, end_lr=0.1, power=2.5, cycle=True)",
]


@pytest.mark.parametrize("spelling", SCHEDULES)
def test_schedule_over_100_steps(spelling):
    schedule = eval(spelling, vars(lr).copy())

    def stepped(step):
        schedule.step(step)
        return schedule(), schedule.get_lr()

    step = [paddle.static.InputSpec([], "int64", "step")]
    models = [
        paddle_mlir.compile(paddle_mlir.to_static(target, step)) for target in (schedule, stepped)
    ]
    for at in range(100):
        got = [rate for model in models for rate in model.run({"step": np.array(at)}).values()]
        np.testing.assert_allclose(got, [schedule()] * 3, rtol=1e-6, atol=1e-12)
        schedule.step()


def read_constructors():
    for family in ("Layer", "Activation", "Schedule"):
        ops, records = generate_docs.read_records(ROOT / f"dialects/Dygraph/{family}.td", "Op")
        for op in ops:
            kinds = {name: records[kind["def"]] for kind, name in op["arguments"]["args"]}
            attributes = {
                name: kind for name, kind in kinds.items() if "Attr" in kind["!superclasses"]
            }
            yield (
                op["opName"],
                op["summary"],
                {name: kind["defaultValue"] for name, kind in attributes.items()},
            )


CONSTRUCTORS = list(read_constructors())


@pytest.mark.parametrize(
    ("name", "path", "defaults"), CONSTRUCTORS, ids=[op[0] for op in CONSTRUCTORS]
)
def test_constructor_has_the_signature_of_its_class(name, path, defaults):
    real = inspect.signature(eval(path, {"paddle": paddle})).parameters
    ours = {
        argument: inspect.Parameter.empty
        if text is None
        else eval(text, {"true": True, "false": False})
        for argument, text in defaults.items()
    }
    assert ours == {argument: real[argument].default for argument in ours}
    required = [
        argument for argument, parameter in real.items() if parameter.default is parameter.empty
    ]
    assert required == [argument for argument, text in defaults.items() if text is None]


def test_every_constructor_is_compared_with_paddle():
    tested = {case[0] for case in LAYERS} | {"embedding"}
    schedules = {spelling.partition("(")[0] for spelling in SCHEDULES}
    assert [
        name
        for name, path, _ in CONSTRUCTORS
        if name not in tested and path.split(".")[-1] not in schedules
    ] == []
