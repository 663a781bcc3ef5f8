"""Finding, cutting, reading and comparing models, and starting a pattern from one."""

import numpy as np
import pytest
from graphs import Graph, count_hits, remarks
from support import tool

import paddle_mlir
from paddle_mlir.patterns import Constant, Rule, ops

TEXT = """(float[N,8] x, float[N,4] z, float[8,4] Ww) => (float[N,4] y) <float half={0.5}> {
  r = Relu(x)  m = MatMul(r, Ww)  a = Add(m, z)  l = LeakyRelu<alpha=0.2>(a)  h = Mul(l, half)
  y = Exp(h) }"""

# A rotary embedding, with a product and a cast that no one would write into a pattern.
HIDDEN = """(float[N,8] x, float[8] c, float[8] s) => (float[N,8] y)
  <int64[1] i0={0}, int64[1] i1={1}, int64[1] i4={4}, int64[1] i8={8}, float two={2}> {
  a = Slice(x, i0, i4, i1)  b = Slice(x, i4, i8, i1)  n = Neg(b)  extra = Mul(n, two)
  r = Concat<axis=1>(extra, a)  narrow = Cast<to=10>(r)  wide = Cast<to=1>(narrow)
  p = Mul(x, c)  q = Mul(wide, s)  y = Add(p, q) }"""


@pytest.fixture
def graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Graph(tmp_path, TEXT)


def test_find_gives_tensors_and_places(graph):
    def product(x, w: Constant, residual):
        return x @ w + residual

    module = graph.load()
    before = str(module)
    (match,) = module.find(product)
    assert str(module) == before
    module.optimize()
    assert {key: tensor.name for key, tensor in match.tensors.items()} == {
        "x": "r",
        "w": "Ww",
        "residual": "z",
    }
    assert match.w.numpy().shape == (8, 4) and match["x"].shape[1] == 8
    assert match.place.endswith("node 2 (a)")
    assert module.find(product, where=lambda w: w.ndim == 3) == []


def test_ops_and_tensors_can_be_read(graph):
    module = graph.load()
    tensors = module.tensors()
    assert tensors["m"].shape == tensors["z"].shape and tensors["m"].dtype == np.float32
    assert [op.name for op in tensors["m"].users] == ["onnx.Add"]
    assert tensors["l"].op.attributes == {"alpha": 0.2} and tensors["x"].op is None
    assert [op.name for op in module.ops() if op.inputs][:2] == ["onnx.Relu", "onnx.MatMul"]


def test_the_parts_of_a_cut_compose(graph):
    module = graph.load()
    head = paddle_mlir.compile(module.cut(outputs=["m"]))
    assert [spec.name for spec in head.inputs] == ["x"]
    middle = head.run({"x": graph.feed["x"]})
    tail = module.cut(inputs=["m"])
    graph.assert_matches(paddle_mlir.compile(tail).run(middle | {"z": graph.feed["z"]}))
    tail.save("tail.onnx")
    graph.feed, want = middle | {"z": graph.feed["z"]}, graph.run()
    np.testing.assert_allclose(graph.run("tail.onnx")["y"], want["y"], rtol=1e-5)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"outputs": ["mm"]}, "no tensor is called 'mm'; the nearest is 'm'"),
        ({"inputs": ["h"], "outputs": ["a"]}, "no output depends on 'h'"),
    ],
)
def test_a_wrong_cut_is_refused(graph, names, message):
    with pytest.raises(paddle_mlir.Error, match=message):
        graph.load().cut(**names)


def test_the_tool_cuts(graph):
    cut = ["--from", "m", "--to", "l"]
    assert tool("paddle-mlir", "convert", graph.path, *cut, "-o", "part.onnx").returncode == 0
    assert set(paddle_mlir.load("part.onnx").count_ops()) == {"onnx.Add", "onnx.LeakyRelu"}
    assert tool("paddle-mlir", "info", graph.path, *cut, "--graph", "part.dot").returncode == 0
    drawing = (graph.folder / "part.dot").read_text()
    assert "LeakyRelu" in drawing and "MatMul" not in drawing


def test_compare_names_the_first_tensor_that_differs(graph, tmp_path):
    graph.load().optimize().save("same.pdmodel")
    done = tool("paddle-mlir", "compare", graph.path, "same.pdmodel")
    assert done.returncode == 0 and done.stdout.count(" ms") == 2, done.stderr
    (tmp_path / "other").mkdir()
    other = Graph(tmp_path / "other", TEXT.replace("0.2", "0.3"))
    done = tool("paddle-mlir", "compare", graph.path, other.path)
    assert done.returncode == 1 and "the first tensor that differs is 'l'" in done.stdout


@pytest.mark.parametrize("file", ["start.pdll", "start.py"])
@pytest.mark.parametrize("ends", [["h"], ["m", "l"]])
def test_a_starting_pattern_matches_where_it_came_from(graph, file, ends):
    flags = [f"--to={name}" for name in ends] + ["--python"] * file.endswith(".py")
    done = tool("paddle-mlir", "pattern", graph.path, "--from", "r", *flags)
    assert done.returncode == 0, done.stderr
    (graph.folder / file).write_text(done.stdout)
    module = graph.load()
    assert count_hits(remarks(module.apply_patterns, file, count_hits=True)) == {"Start": 1}
    assert graph.check(module)["Start"] == 1


def rotary(x, cos, sin, a, b, c, d):
    halves = ops.neg(ops.slice(x, a, b, axes=[1])), ops.slice(x, c, d, axes=[1])
    return x * cos + ops.concat(halves, axis=-1) * sin


def test_a_pattern_with_no_hit_is_shown_its_closest_place(tmp_path):
    module = Graph(tmp_path, HIDDEN).load()
    log = remarks(module.apply_patterns, Rule(rotary, lambda x: x), explain_misses=True)
    (miss,) = [line for line in log.splitlines() if "missed" in line]
    assert "(y)" in miss and "an extra paddle.cast follows the paddle.concat" in miss
    assert "an extra paddle.multiply follows the paddle.neg" in miss


def test_a_pattern_with_nothing_near_says_so(graph):
    rule = Rule(lambda x: ops.erf(x), lambda x: x)
    log = remarks(graph.load().apply_patterns, rule, explain_misses=True)
    assert "missed: the graph holds no paddle.erf" in log


def test_a_miss_at_a_named_tensor(graph):
    rule = Rule(lambda x, y: ops.leaky_relu(x - y), lambda x: x)
    log = remarks(graph.load().apply_patterns, rule, explain_at="l")
    assert (
        "(l): remark" in log and "negative_slope is 0.2, but the pattern leaves it at 0.01" in log
    )
    assert "no op gives a tensor called 'q'" in remarks(
        graph.load().apply_patterns, rule, explain_at="q"
    )
