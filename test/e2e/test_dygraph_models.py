"""Whole imperative models, and how their Python is found and left."""

import ast
import runpy
import subprocess
import sys

import numpy as np
import peers
import pytest
from eager import assert_same, check, paddle, run_eagerly, seeded, specs
from support import ROOT, normal

import paddle_mlir

nn, F = paddle.nn, paddle.nn.functional
VISION = (
    "LeNet resnet18 mobilenet_v2 mobilenet_v3_small shufflenet_v2_x0_5 densenet121 squeezenet1_1"
)


def calibrate(model, images):
    """With their first statistics, deep stacks of batch norms forget the input."""
    for layer in model.sublayers():
        if hasattr(layer, "_variance"):
            layer._momentum = 0.0
    model.train()
    with paddle.no_grad():
        model(paddle.to_tensor(images))
    model.eval()


@pytest.mark.parametrize("name", VISION.split())
@pytest.mark.sampled(2)
def test_vision_model(name):
    model = seeded(lambda: getattr(paddle.vision.models, name)(num_classes=10))
    shape = (1, 28, 28) if name == "LeNet" else (3, 64, 64)
    calibrate(model, normal(8, *shape))
    check(model, normal(1, *shape), normal(3, *shape))
    (scores,) = run_eagerly(model, [normal(3, *shape)])
    assert np.ptp(scores, axis=0).max() > 0.01 * np.abs(scores).max()


@pytest.mark.parametrize("normalize_before", [False, True])
def test_transformer_encoder(normalize_before):
    def make():
        layer = nn.TransformerEncoderLayer(
            16, 4, 32, activation="gelu", normalize_before=normalize_before
        )
        return nn.TransformerEncoder(layer, 2, nn.LayerNorm(16))

    encoder = seeded(make)
    cases = [
        (normal(batch, length, 16), normal(batch, length) > -1)
        for batch, length in [(2, 5), (3, 9)]
    ]
    module = check(lambda x, keep: encoder(x, keep[:, None, None]), *cases, dynamic=(0, 1))
    assert module.count_ops()["paddle.attention"] == 2


def test_transformer_decoder_with_a_growing_cache():
    decoder = seeded(lambda: nn.TransformerDecoder(nn.TransformerDecoderLayer(8, 2, 16), 2))

    def generate(memory, steps):
        x, cache = memory[:, :1], decoder.gen_cache(memory)
        for _ in range(steps):
            x, cache = decoder(x, memory, cache=cache)
        return x

    check(
        generate,
        *((normal(batch, 4, 8), np.array(steps)) for batch, steps in [(2, 0), (1, 1), (3, 4)]),
    )


class Tagger(nn.Layer):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 8, padding_idx=0)
        self.lstm = nn.LSTM(8, 12, num_layers=2, direction="bidirect", dropout=0.2)
        self.head = nn.Linear(24, 5)

    def forward(self, words, lengths):
        states, _ = self.lstm(self.embedding(words), sequence_length=lengths)
        return F.log_softmax(self.head(states))


def test_lstm_tagger():
    rng = np.random.default_rng(0)
    cases = [
        (rng.integers(0, 20, (batch, length)), rng.integers(1, length + 1, batch))
        for batch, length in [(2, 7), (1, 1), (5, 30)]
    ]
    check(seeded(Tagger), *cases, dynamic=(0, 1))


def gate(x):
    return x if x.mean() > 0 else -x


class Base(nn.Linear):
    def forward(self, x):
        return self.__twice(super().forward(x))

    def __twice(self, x):
        return x * 2 if x.sum() > 0 else x


class Mixed(nn.Layer):
    """Containers, shared layers, tied weights, buffers, hooks and helpers."""

    def __init__(self):
        super().__init__()
        self.shared = Base(4, 4)
        self.stack = nn.Sequential(self.shared, nn.Tanh(), self.shared)
        self.others = nn.LayerList([nn.Linear(4, 4)])
        self.by_name = nn.LayerDict({"tied": nn.Linear(4, 4)})
        self.by_name["tied"].weight = self.shared.weight
        self.factors = nn.ParameterList([self.create_parameter([4])])
        self.register_buffer("offset", paddle.arange(4.0))
        self.others[0].register_forward_post_hook(lambda layer, inputs, output: gate(output))
        self.activation = F.relu

    @paddle.no_grad()
    def forward(self, x, extras, flag=True):
        for layer in [self.stack, *self.others, *self.by_name.values()]:
            x = layer(x)
        y = self.factors[0] * self.activation(x) + self.offset
        return {"y": y @ self.shared.weight.T, "both": (gate(extras["z"]), None, flag)}


def test_structure_inputs_and_outputs():
    layer = seeded(Mixed)
    check(
        lambda x, z: layer(x, {"z": z}),
        *((sign * normal(3, 4), sign * normal(3, 2)) for sign in (1, -1)),
    )
    spec = paddle.static.InputSpec
    module = paddle_mlir.import_dygraph(layer, [spec([None, 4]), {"z": paddle.ones([2])}, False])
    assert str(module).count("dense_resource<shared.weight") <= 1
    assert module.count_ops()["dygraph.linear"] == 3 and module.count_ops()["dygraph.call"] == 6
    model = paddle_mlir.compile(module)
    assert [(port.name, port.shape) for port in model.inputs] == [("x", (None, 4)), ("z", (2,))]
    assert [port.name for port in model.outputs] == ["y", "both.0", "both.2"]


def test_ops_are_located_at_the_users_lines(tmp_path):
    layer = nn.Sequential(nn.Linear(3, 3))

    def model(x):
        y = layer(x)
        return y.exp()

    paddle_mlir.import_dygraph(model, specs([normal(2, 3)])).save(tmp_path / "m.mlir")
    text = (tmp_path / "m.mlir").read_text()
    for op, offset in [("dygraph.call", 1), ("dygraph.fn.exp", 2)]:
        alias = (
            next(line for line in text.splitlines() if op in line).rpartition("loc(")[2].rstrip(")")
        )
        assert f'{alias} = loc("{__file__}":{model.__code__.co_firstlineno + offset}:' in text
    assert paddle_mlir.load(tmp_path / "m.mlir").optimize().count_ops()["paddle.linear"] == 1


@pytest.mark.parametrize("suffix", [".onnx", ".pdmodel", ".json", ".mlirbc"])
def test_a_recorded_model_is_written_in_every_format(tmp_path, suffix):
    layer, path = seeded(lambda: Base(3, 2)), tmp_path / f"model{suffix}"
    paddle_mlir.import_dygraph(layer, specs([normal(2, 3)])).save(path)
    runners = {".onnx": peers.onnxruntime_runner, ".mlirbc": lambda p: paddle_mlir.compile(p).run}
    run = runners.get(suffix, peers.paddle_runner)(path)
    for x in (normal(2, 3) * 9, normal(2, 3) * -9):
        assert_same(list(run({"x": x}).values()), run_eagerly(layer, [x]))


def test_paddles_own_decorator_is_looked_through():
    layer = seeded(lambda: Base(3, 2))
    want = run_eagerly(layer, [normal(2, 3)])
    module = paddle_mlir.to_static(
        paddle.jit.to_static(layer, full_graph=True), specs([normal(2, 3)])
    )
    np.testing.assert_allclose(
        paddle_mlir.compile(module).run({"x": normal(2, 3)})["output0"], want[0], 1e-5
    )


def test_code_without_source_converts_but_for_control_flow():
    scope = {"paddle": paddle, "F": F, "layer": seeded(lambda: nn.Linear(3, 2))}
    check(
        eval("lambda x: F.relu(layer(x.reshape([x.shape[0], -1]))) + paddle.ones([2])", scope),
        normal(2, 3),
    )
    with pytest.raises(paddle_mlir.Error, match="source file"):
        paddle_mlir.to_static(eval("lambda x: x if x.sum() else -x"), specs([normal(2)]))


def test_a_file_edited_since_it_was_loaded_is_not_believed(tmp_path):
    path = tmp_path / "edited.py"
    scope = {}
    exec(compile("def model(x):\n    return x + 1\n", path, "exec"), scope)
    path.write_text("def model(x):\n    return x - 1\n")
    check(scope["model"], normal(2))


def test_lambdas_on_one_line_are_told_apart():
    for function in (
        (lambda x: x if x.sum() > 0 else x * 2),
        (lambda x: x * 3 if x.sum() > 0 else x),
    ):
        check(function, np.float32([1, 2]), np.float32([-1, -2]))


def test_only_the_front_end_imports_paddle():
    script = "import sys, paddle_mlir; print(sorted({'paddle', 'onnx'} & set(sys.modules)))"
    assert (
        ast.literal_eval(subprocess.check_output([sys.executable, "-c", script], text=True)) == []
    )


def test_the_manuals_example_runs(tmp_path):
    example = (ROOT / "docs/dygraph.md").read_text().split("```python\n")[1].partition("```")[0]
    (tmp_path / "example.py").write_text(example)
    assert runpy.run_path(str(tmp_path / "example.py"))["module"].count_ops()["paddle.while"] == 1
