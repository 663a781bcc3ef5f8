"""Random ops. No two generators agree, so distributions are compared with the references'."""

import pickle

import numpy as np
import peers
import pytest
from routes import RUNNERS
from support import save_graph, tool

import paddle_mlir

COUNT = 20000


def assert_same_distribution(got, want):
    """Kolmogorov and Smirnov's test, which equal distributions fail once in 10^8."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    a, b = np.sort(got.astype(float), None), np.sort(want.astype(float), None)
    points = np.concatenate([a, b])
    gaps = np.searchsorted(a, points, "right") - np.searchsorted(b, points, "right")
    assert np.abs(gaps).max() / a.size < 3.1 * np.sqrt(2 / a.size)


def check_routes(folder, module, feed, want):
    runners = [paddle_mlir.compile(module, optimize=tuned).run for tuned in (False, True)]
    module.optimize()
    for route, runner in RUNNERS.items():
        module.save(folder / f"written_{route}.{route}")
        runners.append(runner(folder / f"written_{route}.{route}"))
    for run in runners:
        (first,), (second,) = run(feed).values(), run(feed).values()
        assert_same_distribution(first, want)
        assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    "body",
    [
        "y = RandomNormalLike<mean=2.0, scale=3.0>(x)",
        "y = RandomUniformLike<low=-1.0, high=4.0, dtype=11>(x)",
        f"r = RandomNormal<shape=[{COUNT}]>() y = Add(r, x)",
        f"r = RandomUniform<shape=[{COUNT}], seed=3.0>() y = Add(r, x)",
        "a = RandomNormalLike(x) b = RandomNormalLike(x) y = Sub(a, b)",
        "y = Bernoulli(x)",
        "y = Dropout(x, ratio, yes)",
        f"l = Slice(x, begin, end) m = Mul(l, logits) y = Multinomial<sample_size={COUNT}>(m)",
    ],
)
def test_onnx(tmp_path, body):
    weights = {"ratio": np.float32(0.2), "yes": True, "begin": [0], "end": [1]}
    weights["logits"] = np.float32([[1, -4, 5, 0]])
    path = save_graph(tmp_path, f"(float[N] x) => (y) {{ {body} }}", weights)
    feed = {"x": np.full(COUNT, 0.3, np.float32)}
    check_routes(tmp_path, paddle_mlir.load(path), feed, peers.onnxruntime_runner(path)(feed)["y"])


FUNCTIONS = {
    "randn": lambda P, x: x + P.randn(P.shape(x)),
    "two draws": lambda P, x: P.randn([COUNT]) - P.randn([COUNT]) + x,
    "rand": lambda P, x: x * P.rand([COUNT]),
    "uniform": lambda P, x: x + P.uniform(P.shape(x), min=-2.0, max=5.0),
    "normal": lambda P, x: P.normal(x, 2.0),
    "randn_like": lambda P, x: P.randn_like(x),
    "randint": lambda P, x: P.randint(-3, 4, P.shape(x)),
    "randperm": lambda P, x: x + P.randperm(COUNT).astype("float32"),
    "bernoulli": lambda P, x: P.bernoulli(x),
    "multinomial": lambda P, x: P.multinomial(x[:4] * P.arange(4.0), COUNT, True),
    "without replacement": lambda P, x: P.multinomial(x.unsqueeze(1) * P.arange(4.0), 2)[:, 1],
    "in place": lambda P, x: (x * 1).uniform_(1.0, 2.0) + (x * 1).normal_(),
}


# Paddle itself cannot save a function that draws in place.
SOURCES = [(name, "dygraph") for name in FUNCTIONS]
SOURCES += [(name, "file") for name in FUNCTIONS if name != "in place"]


@pytest.mark.parametrize(("name", "source"), SOURCES)
def test_paddle(paddle, tmp_path, name, source):
    def forward(x):
        return FUNCTIONS[name](paddle, x)

    feed = {"x": np.full(COUNT, 0.3, np.float32)}
    want = forward(paddle.to_tensor(feed["x"])).numpy()
    spec = [paddle.static.InputSpec([None], name="x")]
    if source == "dygraph":
        module = paddle_mlir.import_dygraph(forward, spec).run_passes("cse,dygraph-to-static")
    else:
        paddle.jit.save(paddle.jit.to_static(forward, spec, full_graph=True), str(tmp_path / "m"))
        module = paddle_mlir.load(tmp_path / "m.json")
    check_routes(tmp_path, module, feed, want)


def test_a_paddle_op_with_a_seed_repeats(paddle):
    def forward(x):
        return x + paddle.uniform([4], seed=5)

    x = np.zeros(4, np.float32)
    assert forward(paddle.to_tensor(x)).tolist() == forward(paddle.to_tensor(x)).tolist()
    model = paddle_mlir.compile(paddle_mlir.to_static(forward, [paddle.to_tensor(x)]))
    (first,), (second,) = model.run({"x": x}).values(), model.run({"x": x}).values()
    assert first.tolist() == second.tolist()
    assert len(set(first)) == 4


NOISE = """(float[N] x) => (y) { y = Loop(three, yes) <body = b (int64 i, bool c) => (d, r) {
    d = Identity(c) r = RandomNormalLike(x) }> }"""


def test_a_seed_fixes_the_series_on_every_route(tmp_path):
    path = save_graph(tmp_path, NOISE, {"three": 3, "yes": True})
    feed = {"x": np.zeros(COUNT, np.float32)}
    np.save(tmp_path / "x.npy", feed["x"])
    assert tool("paddle-mlir", "compile", path, "-o", tmp_path / "m.so").returncode == 0

    def series(model):
        return np.stack([model.run(feed)["y"] for _ in range(2)])

    model = paddle_mlir.compile(path, seed=7)
    want = series(model)
    # Each run and each turn of the loop draws anew.
    correlations = np.corrcoef(want.reshape(6, COUNT)) - np.eye(6)
    assert np.abs(correlations).max() < 0.04
    model.seed(7)
    np.testing.assert_array_equal(series(model), want)
    for other in (
        paddle_mlir.compile(path, 2, seed=7),
        paddle_mlir.compile(path, optimize=False, seed=7),
        paddle_mlir.compile(tmp_path / "m.so", seed=7),
    ):
        np.testing.assert_allclose(series(other), want, atol=1e-4)
    arguments = "--input", f"x={tmp_path / 'x.npy'}", "--seed", 7, "-o", tmp_path / "out"
    assert tool("paddle-mlir", "run", path, *arguments).returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), want[0])
    for other in paddle_mlir.compile(path, seed=8), pickle.loads(pickle.dumps(model)):
        assert not np.array_equal(series(other), want)
    assert not np.array_equal(*(series(paddle_mlir.compile(path)) for _ in range(2)))
    with pytest.raises(paddle_mlir.Error, match="seed must be"):
        model.seed(-1)


def test_a_conversion_with_random_ops_can_be_checked(tmp_path):
    path = save_graph(tmp_path, "(float[8] x) => (y) { r = RandomNormalLike(x) y = Add(x, r) }")
    done = tool("paddle-mlir", "convert", path, "-o", tmp_path / "out.onnx", "--check")
    assert done.returncode == 0, done.stderr
