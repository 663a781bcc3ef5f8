"""Rules in Python: what they match, what their functions see, and how they fail."""

import numpy as np
import onnx as onnx_package
import pytest
from graphs import Graph, count_hits, remarks
from support import tool

import paddle_mlir
from paddle_mlir.patterns import Constant, Rule, Size, define_op, either, maybe, onnx, ops

MISH = "(float[N,8] x) => (float[N,8] y) { s = Softplus(x)  t = Tanh(s)  y = Mul(t, x) }"
RELU = "(float[N,8] x) => (float[N,8] y) { r = Relu(x)  y = Exp(r) }"
SILUS = """(float[N,8] x) => (float[N,8] y) <float two={2}, float three={3}> {
  s = Sigmoid(x)  a = Mul(x, s)  b = Mul(a, two)  t = Sigmoid(b)  c = Mul(b, t)
  y = Mul(three, c) }"""

mish = Rule(lambda x: x * ops.tanh(ops.softplus(x)), lambda x: ops.mish(x), name="Mish")


@define_op("acme.ScaledSilu")
def scaled_silu(x, *, factor):
    return ops.silu(x) * factor


wrap_silu = Rule(lambda x, *, factor: x * ops.sigmoid(x) * factor, scaled_silu, name="Wrap")


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def apply(graph, *rules):
    """The rewritten module, once it has passed every check, and its hits."""
    module = graph.load()
    log = remarks(module.apply_patterns, *rules, count_hits=True, verify_rewrites=True)
    assert "unchecked: 0" in log, log
    graph.check(module)
    return module, count_hits(log)


def test_rules_and_files_mix(tmp_path):
    (tmp_path / "more.pdll").write_text(
        "Pattern Twice => replace op<paddle.mish>(x: Value)"
        " with op<paddle.multiply>(op<paddle.tanh>(op<paddle.log1p>(op<paddle.exp>(x))), x);"
    )
    assert apply(Graph(tmp_path, MISH), mish, "more.pdll")[1] == {"Mish": 1, "Twice": 1}


def test_a_module_is_not_fused_for_nothing(tmp_path):
    module = Graph(tmp_path, SILUS).load().apply_patterns(mish)
    assert "paddle.silu" not in module.count_ops()


def test_a_hundred_siblings_merge_two_at_a_time(tmp_path):
    def one_product(x, a, b):
        y = x @ np.concatenate([a.numpy(), b.numpy()], axis=1)
        return y[..., : a.shape[1]], y[..., a.shape[1] :]

    def two_products(x, a: Constant, b: Constant):
        return x @ a, x @ b

    weights = "".join(f", float[4,{1 + i % 3}] W{i}" for i in range(100))
    body = "".join(f"m{i} = MatMul(x, W{i})  r{i} = Relu(m{i})\n" for i in range(100))
    parts = ", ".join(f"r{i}" for i in range(100))
    text = f"(float[N,4] x{weights}) => (float[N,?] y) {{ {body} y = Concat<axis=1>({parts}) }}"
    graph = Graph(tmp_path, text)
    assert graph.check(graph.load().apply_patterns(Rule(two_products, one_product)))["MatMul"] == 1


def test_roots_that_depend_on_each_other_make_no_cycle(tmp_path):
    text = """(float[4,4] x, float[4,4] a) => (float[4,4] y) {
      p = MatMul(x, a)  b = Relu(p)  y = MatMul(x, b) }"""

    def merged(x, a, b):
        y = x @ ops.concat(a, b, axis=1)
        return y[:, :4], y[:, 4:]

    module = Graph(tmp_path, text).load()
    rule = Rule(lambda x, a, b: (x @ a, x @ b), merged)
    assert "would be a cycle" in remarks(module.apply_patterns, rule, explain_misses=True)
    assert module.count_ops()["paddle.matmul"] == 2


def test_what_the_functions_see(tmp_path):
    text = """(float[N,6] x, float[N,6] z, float[M,6] other, float[6,2] Ww) => (float[?,2] y) {
      c = Concat<axis=0>(x, z, other)  l = LeakyRelu<alpha=0.1>(c)  y = MatMul(l, Ww) }"""
    seen = []

    def match(x, z, other, w, *, slope, axis):
        return ops.leaky_relu(ops.concat(x, z, other, axis=axis), negative_slope=slope) @ w

    def look(x, z, other, w, *, slope, axis):
        rows = x.shape[0]
        assert isinstance(rows, Size) and rows == z.shape[0] and rows != other.shape[0]
        assert 2 * rows - rows == rows and rows * 4 % 2 == 0 and rows >= 0 and not rows > 1
        seen.append((x.ndim, x.dtype, x.shape[1], w.numpy().shape, slope, axis, x.is_constant))

    Graph(tmp_path, text).load().apply_patterns(Rule(match, look))
    assert seen[0] == (2, np.float32, 6, (6, 2), 0.1, 0, False)


def test_an_attribute_that_is_left_out_has_its_default(tmp_path):
    text = """(float[2,3,4] x) => (float[2,3,4] y) {
      a = Softmax<axis=2>(x)  b = Softmax<axis=1>(a)  y = Softmax(b) }"""
    module = Graph(tmp_path, text).load()
    for function in (lambda x: ops.softmax(x), lambda x: onnx.Softmax(x)):
        assert [match.outputs[0].name for match in module.find(function)] == ["a", "y"]


def test_alternatives_and_optional_operands(tmp_path):
    text = """(float[1,2,4,4] x, float[2,2,1,1] Ww, float[2] Wb) => (float[1,2,4,4] y) {
      a = Conv(x, Ww, Wb)  r = Relu(a)  n = Neg(r)  b = Conv(n, Ww)  y = Tanh(b) }"""

    def match(x, w, bias=None, *, kind):
        conv = onnx.Conv(maybe(onnx.Neg, x), w, bias)
        return either(onnx.Relu(conv), onnx.Tanh(conv), which=kind)

    found = Graph(tmp_path, text).load().find(match)
    assert [(m.kind, m.bias is None, m.x.name) for m in found] == [(0, False, "x"), (1, True, "r")]


INDICES = [
    np.s_[1:],
    np.s_[..., ::2],
    np.s_[:, -1],
    np.s_[::-1, None, 1:-1],
    np.s_[0, ..., None],
    np.s_[:, 3:0:-2, 2],
]


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_slicing_is_numpys(tmp_path, index):
    graph = Graph(tmp_path, "(float[N,4,5] x) => (float y) { y = ReduceMax<keepdims=0>(x) }")

    def weighted(x):
        part = x[index]
        return ops.sum(ops.cumsum(ops.flatten(part), axis=0))

    module = graph.load().apply_patterns(Rule(lambda x: onnx.ReduceMax(x, keepdims=0), weighted))
    got = paddle_mlir.compile(module).run(graph.feed)["y"]
    np.testing.assert_allclose(got, graph.feed["x"][index].ravel().cumsum().sum(), rtol=1e-4)


@pytest.mark.parametrize(
    "replace",
    [
        lambda x: ops.maximum(x, 0),
        lambda x: ops.where(x > 0, x, 0),
        lambda x: onnx.Clip(x, 0),
        lambda x: onnx.Max([x, np.zeros(8)]),
        lambda x: (x + abs(x)) / 2,
        lambda x: ops.maximum(np.eye(8)[0, 0] * x @ np.eye(8), 0.0),
        lambda x: ops.reshape(ops.clip(ops.reshape(x, [x.shape[0] * 2, 4]), min=0), x.shape),
        lambda x: x * ops.cast(x > 0, dtype=x.dtype),
        lambda x: onnx.Cast(x > 0, to=np.float32) * x,
    ],
)
def test_numbers_arrays_and_sizes_become_tensors(tmp_path, replace):
    rule = Rule(lambda x: ops.relu(x), replace, name="Relu")
    assert apply(Graph(tmp_path, RELU), rule)[1]["Relu"] == 1


def test_a_number_stands_for_a_whole_root(tmp_path):
    graph = Graph(tmp_path, "(float[N,8] x) => (float[N,8] y) { z = Sub(x, x)  y = Add(z, x) }")
    rule = Rule(lambda x: ops.subtract(x, x), lambda x: 0, name="Zero")
    assert apply(graph, rule)[1]["Zero"] == 1


def test_a_new_node_means_the_same_in_an_old_opset(tmp_path):
    """In opset 11, a LogSoftmax would span the last two axes."""
    text = """(float[2,3,4] x) => (float[2,3,4] y) {
      e = Exp(x)  s = ReduceSum<axes=[1]>(e)  l = Log(s)  y = Sub(x, l) }"""
    rule = Rule(
        lambda x: x - ops.log(ops.sum(ops.exp(x), axis=[1], keepdim=True)),
        lambda x: onnx.LogSoftmax(x, axis=1),
        name="Old",
    )
    with pytest.warns(UserWarning, match="so the file has opset 13"):
        assert apply(Graph(tmp_path, text, opset=11), rule)[1]["Old"] == 1


@pytest.mark.parametrize("stage", ["where", "replace"])
def test_an_exception_leaves_the_module_as_it_was(tmp_path, stage):
    module, calls = Graph(tmp_path, SILUS).load(), []

    def fail_later(x):
        calls.append(x)
        return ops.silu(x) if len(calls) == 1 and stage == "replace" else 1 / (2 - len(calls))

    functions = {"replace": lambda x: ops.silu(x), stage: fail_later}
    before = str(module)
    with pytest.raises(ZeroDivisionError) as raised:
        module.apply_patterns(Rule(lambda x: x * ops.sigmoid(x), name="Silu", **functions))
    assert "in the rule Silu, at" in raised.value.__notes__[0]
    assert str(module) == before
    with pytest.raises(paddle_mlir.Error, match="only be used during the call"):
        _ = calls[0].name


@pytest.mark.parametrize(
    ("match", "replace", "message"),
    [
        (lambda x: ops.sigmod(x), None, "the nearest is 'paddle.sigmoid'"),
        (lambda x: ops.gelu(x, aproximate=True), None, "the nearest is 'approximate'"),
        (lambda x, y: ops.relu(x), None, "does not use its parameter 'y'"),
        (lambda x: x, None, "must return the result of an op"),
        (lambda x: ops.reshape(x, x.shape), None, "only known once a rule has matched"),
        (lambda x: x[0], None, "use ops.slice"),
        (lambda x, y: (ops.relu(x), ops.exp(y)), lambda x, y: (x, y), "shares no tensor"),
        (lambda x: ops.relu(x), lambda x: x.numpy(), "'x' is not constant"),
        (lambda x: ops.relu(x), lambda x: (x, x), "2 values for 1 roots"),
        (lambda x: ops.relu(x), lambda x: ops.transpose(x), "requires attribute 'perm'"),
        (lambda x: ops.relu(x), lambda x: ops.relu(x), "reach no fixed point"),
    ],
)
def test_a_mistake_is_named(tmp_path, match, replace, message):
    module = Graph(tmp_path, RELU).load()
    with pytest.raises((paddle_mlir.Error, AttributeError), match=message):
        module.apply_patterns(Rule(match, replace))


def test_a_rule_cannot_use_its_module(tmp_path):
    module = Graph(tmp_path, RELU).load()
    with pytest.raises(paddle_mlir.Error, match="cannot use the module"):
        module.apply_patterns(Rule(lambda x: ops.relu(x), lambda x: module.count_ops()))


def test_a_miss_is_reported_at_the_python_line(tmp_path):
    module = Graph(tmp_path, MISH.replace("Tanh", "Sigmoid")).load()
    log = remarks(module.apply_patterns, mish, explain_misses=True)
    line = mish.match.__code__.co_firstlineno
    assert f"Mish ({__file__}:{line}:1) missed: an op is paddle.sigmoid, not paddle.tanh" in log


def test_a_wrong_rule_is_refuted_on_the_graph(tmp_path):
    rule = Rule(lambda x: onnx.Relu(x), lambda x: onnx.Abs(x), name="Wrong")
    with pytest.raises(paddle_mlir.Error, match=r"Wrong .* changes the result"):
        Graph(tmp_path, RELU).load().apply_patterns(rule, verify_rewrites=True)


def test_a_defined_op_is_one_op_in_every_format(tmp_path):
    graph = Graph(tmp_path, SILUS)
    module, hits = apply(graph, wrap_silu)
    assert hits["Wrap"] == 2
    assert module.optimize().count_ops() == {"acme.ScaledSilu": 2}
    written = onnx_package.load(tmp_path / "written.onnx")
    onnx_package.checker.check_model(written, full_check=True)
    assert [(f.domain, f.name) for f in written.functions] == [("acme", "ScaledSilu")]
    assert [node.attribute[0].f for node in written.graph.node] == [2, 3]
    for suffix in ("mlir", "mlirbc", "pdmodel", "json", "onnx"):
        module.save(tmp_path / f"again.{suffix}")
        graph.assert_matches(paddle_mlir.compile(tmp_path / f"again.{suffix}").run(graph.feed))
    found = module.find(lambda x, *, factor: scaled_silu(x, factor=factor))
    assert [match.factor for match in found] == [2, 3]


def test_bodies_of_other_nodes_get_functions_of_their_own(tmp_path):
    @define_op("acme.Power")
    def power(x, *, count):
        return x * (power(x, count=count - 1) if count > 2 else x)

    text = """(float[N,4] x) => (float[N,4] y) <float two={2}, float three={3}> {
      a = Pow(x, two)  b = Sin(a)  y = Pow(b, three) }"""
    rule = Rule(lambda x, *, n: ops.pow(x, n), lambda x, *, n: power(x, count=int(n)))
    graph = Graph(tmp_path, text)
    assert set(graph.check(apply(graph, rule)[0])) == {"Power", "Power_2", "Sin"}


def test_a_defined_op_may_have_several_results_and_nodes_in_its_body(tmp_path):
    @define_op("acme.Halves", outputs=2)
    def halves(x):
        a, b = onnx.Split(x, [4, 4], axis=1)
        return onnx.Relu(a), ops.reshape(b, [x.shape[0], 2, 2])

    text = """(float[N,8] x) => (float[N,4] y, float[N,2,2] z) <int64[3] s={0,2,2}> {
      a, b = Split<axis=1, num_outputs=2>(x)  y = Relu(a)  z = Reshape(b, s) }"""

    def match(x, shape):
        a, b = onnx.Split(x, axis=1, num_outputs=2)
        return onnx.Relu(a), onnx.Reshape(b, shape)

    module, _ = apply(Graph(tmp_path, text), Rule(match, lambda x: halves(x)))
    assert module.count_ops() == {"acme.Halves": 1}


def test_a_definition_serves_the_nodes_of_a_file(tmp_path):
    text = "(float[N,8] x) => (float[N,8] y) { a = acme.ScaledSilu<factor=2.0>(x)  y = Relu(a) }"
    graph = Graph(tmp_path, text)
    x = graph.feed["x"]
    got = paddle_mlir.compile(graph.path).run(graph.feed)["y"]
    np.testing.assert_allclose(got, np.maximum(2 * x / (1 + np.exp(-x)), 0), rtol=1e-5)


def test_a_node_that_nothing_defines_can_be_made_and_taken_apart(tmp_path):
    graph = Graph(tmp_path, RELU)
    make = Rule(lambda x: ops.relu(x), lambda x: onnx.node("other.Floor", x, low=0.0, mode="a"))
    graph.load().apply_patterns(make).save("made.onnx")
    made = onnx_package.load("made.onnx")
    assert "other" in [entry.domain for entry in made.opset_import]
    lower = Rule(
        lambda x, *, low: onnx.node("other.Floor", x, low=low, mode="a"),
        lambda x, *, low: ops.clip(x, min=low),
    )
    assert "Floor" not in graph.check(paddle_mlir.load("made.onnx").apply_patterns(lower))


@pytest.mark.parametrize(
    ("rule", "text", "op"), [(mish, MISH, "paddle.mish"), (wrap_silu, SILUS, "acme.ScaledSilu")]
)
def test_a_saved_rule_runs_without_python(tmp_path, rule, text, op):
    graph = Graph(tmp_path, text)
    graph.load().save("model.mlir")
    rule.save("rule.pdl")
    flags = ["--convert-onnx-to-paddle", "--apply-patterns=file=rule.pdl", "-o", "out.mlir"]
    done = tool("paddle-opt", "model.mlir", *flags)
    assert done.returncode == 0, done.stderr
    module = paddle_mlir.load("out.mlir")
    assert op in module.count_ops()
    graph.check(module)


def test_a_rule_that_needs_python_cannot_be_saved():
    with pytest.raises(paddle_mlir.Error, match="needs Python to rewrite"):
        Rule(lambda x: ops.relu(x), lambda x: x * x.shape[0]).save("rule.pdl")


def test_the_tool_takes_a_file_of_rules(tmp_path):
    graph = Graph(tmp_path, MISH)
    (tmp_path / "rules.py").write_text(
        "from paddle_mlir.patterns import Rule, ops\n"
        "mine = Rule(lambda x: x * ops.tanh(ops.softplus(x)), lambda x: ops.mish(x))\n"
        "broken = Rule(lambda x: ops.mish(x), lambda x: 1 / 0)\n"
    )
    command = ["paddle-mlir", "convert", graph.path, "-o", "out.onnx", "--patterns", "rules.py"]
    done = tool(*command, "--count-hits", "--check", "--disable-pattern=broken")
    assert done.returncode == 0 and "mine: 1 hit" in done.stderr, done.stderr
    graph.assert_matches(graph.run("out.onnx"))
    done = tool(*command)
    assert done.returncode == 1 and 'rules.py", line 3' in done.stderr, done.stderr
    assert "ZeroDivisionError" in done.stderr and "_rule.py" not in done.stderr
