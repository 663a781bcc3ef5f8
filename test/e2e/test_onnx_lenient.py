"""Files that break ONNX's rules, and that onnxruntime runs all the same."""

import warnings

import numpy as np
import onnx
import peers
import pytest
from onnx import AttributeProto, helper, numpy_helper
from support import assert_matches, normal, save_onnx, tool

import paddle_mlir

X = {"x": normal(1, 2, 4)}
WEIGHTS = {"w": normal(2, 2, 3), "g": normal(4), "yes": np.array(True), "n": np.array(3)}
IF = """y=If<then_branch=a() => (float[1,2,4] t) {{ {} }},
    else_branch=b() => (float[1,2,4] e) {{ e=Neg(x) }}>(yes)"""


def save(folder, body, change=None, **options):
    path = save_onnx(folder, body, X, WEIGHTS, **options)
    model = onnx.load(path)
    if change:
        change(model)
    path.write_bytes(model.SerializeToString())
    return path


def check(path, warning=None, *, compiles=True):
    """Compiles and rewrites the model, compares both with onnxruntime, and returns the file."""
    want = peers.onnxruntime_runner(path)(X)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        module = paddle_mlir.load(path)
    assert [warning in str(entry.message) for entry in caught] == ([True] if warning else [])
    if compiles:
        assert_matches(paddle_mlir.compile(module).run(X), want)
    module.optimize().save(written := path.with_name("out.onnx"))
    assert_matches(peers.onnxruntime_runner(written)(X), want)
    return onnx.load(written)


def list_opsets(model):
    return {entry.domain: entry.version for entry in model.opset_import}


@pytest.mark.parametrize(
    "body",
    [
        "y=Sub(b,a) b=Exp(a) a=Abs(x)",
        "y=Mul(x,c) c=Constant<value_float=3.0>()",
        IF.format("t=Sin(late)") + " late=Abs(x)",
        IF.format("own=Exp(x) t=Sin(own)") + " own=Abs(y)",
    ],
)
def test_nodes_in_any_order(tmp_path, body):
    check(save(tmp_path, body))


def test_subgraphs_and_functions_in_any_order(tmp_path):
    def add_function(model):
        header = '<domain: "custom", opset_import: ["" : 17]>'
        text = f"{header} F (a) => (b) {{ b=Exp(t) t=Neg(a) }}"
        model.functions.append(onnx.parser.parse_function(text))

    path = save(tmp_path, IF.format("t=Sin(u) u=custom.F(x)"), add_function)
    assert_matches(paddle_mlir.compile(path).run(X), {"y": np.sin(np.exp(-X["x"]))})


def test_a_long_chain_in_reverse(tmp_path):
    chain = " ".join(f"v{i}=Neg(v{i + 1})" for i in range(50_000))
    path = save(tmp_path, f"y=Neg(v0) {chain} v50000=Neg(x)")
    assert paddle_mlir.load(path).count_ops() == {"onnx.Neg": 50_002}


@pytest.mark.parametrize(
    "body", ["y=Add(x,y)", "a=Neg(y) y=Add(x,a)", IF.format("t=Neg(a)") + " a=Neg(y)"]
)
def test_a_cycle_is_refused(tmp_path, body):
    with pytest.raises(paddle_mlir.Error, match=r"node \d \(\w\): error: the graph has a cycle"):
        paddle_mlir.load(save(tmp_path, body))


def repeat(name, *arrays):
    return lambda m: m.graph.initializer.extend(numpy_helper.from_array(a, name) for a in arrays)


TWO, THREE = "c=Constant<value=float {2}>()", "c=Constant<value_float=3.0>()"


@pytest.mark.parametrize(
    ("body", "change", "warning"),
    [
        (f"{TWO} {TWO} y=Mul(x,c)", None, None),
        (f"{TWO} y=Mul(x,c)", repeat("c", np.float32(2)), None),
        (f"{TWO} a=Mul(x,c) {THREE} y=Add(a,c)", None, "the last counts"),
        (f"{THREE} y=Mul(x,c)", repeat("c", np.float32(2)), "the last counts"),
        ("y=Mul(x,g)", repeat("g", -WEIGHTS["g"]), "the last counts"),
        ("s=ReduceMax(c) y=Mul(x,s)", repeat("c", normal(31), -normal(31)), "the last counts"),
        ("s=ReduceMax(c) y=Mul(x,s)", repeat("c", normal(500), normal(500)), None),
    ],
)
def test_a_constant_that_is_defined_twice(tmp_path, body, change, warning):
    check(save(tmp_path, body, change), warning)


def declare(name, shape):
    def change(model):
        info = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        (model.graph.output[0] if name == "y" else model.graph.value_info.add()).CopyFrom(info)

    return change


@pytest.mark.parametrize("name", ["a", "y", "g", "gone"])
@pytest.mark.parametrize("shape", [[8, 2, 4], [5], [2**40, 2**40], [1] * 70])
def test_stale_declared_shapes(tmp_path, name, shape):
    check(save(tmp_path, "a=Add(x,g) s=Shape(a) y=Expand(g,s)", declare(name, shape)))


def test_stale_sizes_after_an_unknown_op_are_written_back_but_not_believed(tmp_path):
    body = "a=com.microsoft.Trilu(x) s=Shape(a) y=Expand(g,s)"
    path = save(tmp_path, body, declare("a", [8, 2, 4]))
    written = check(path, "does not import the domain 'com.microsoft'", compiles=False)
    assert written.graph.value_info == onnx.load(path).graph.value_info
    assert list_opsets(written) == {"": 17, "com.microsoft": 1}


def test_stale_sizes_after_an_op_without_a_conversion(tmp_path):
    body = """m=ReduceMax<axes=[1,2],keepdims=0>(x) z=Sub(m,m) axes=Cast<to=7>(z)
        a=ReduceSum(x,axes) s=Shape(a) y=Expand(g,s)"""
    check(save(tmp_path, body, declare("a", [8, 2, 4])), compiles=False)


def test_a_model_of_another_domain_gains_no_default_opset(tmp_path):
    def change(model):
        del model.opset_import[:]
        model.opset_import.add(domain="ai.onnx.ml", version=1)

    path = save(tmp_path, "y=ai.onnx.ml.Binarizer<threshold=0.5>(x)", change)
    assert list_opsets(check(path, compiles=False)) == {"ai.onnx.ml": 1}


def test_standard_ops_without_an_opset_have_their_newest_meaning(tmp_path):
    path = save(tmp_path, "y=Softmax(x)", lambda model: model.opset_import.pop(0))
    assert list_opsets(check(path, "imports no opset"))[""] <= 13


@pytest.mark.parametrize("source", [".onnx", ".json"])
def test_a_pattern_may_create_an_op_of_a_new_domain(tmp_path, source):
    (tmp_path / "p.pdll").write_text("""#include "paddle.pdll"
        Pattern => replace op<paddle.gelu>(x: Value) with op<onnx.node>(x)
            {op_type = attr<"\\"Gelu\\"">, domain = attr<"\\"com.microsoft\\"">};""")
    path = save(tmp_path, "t=Neg(x) y=Gelu(t)", opset=20)
    want = peers.onnxruntime_runner(path)(X)
    paddle_mlir.load(path).save(path := tmp_path / f"source{source}")
    paddle_mlir.load(path).apply_patterns(tmp_path / "p.pdll").save(out := tmp_path / "out.onnx")
    assert list_opsets(onnx.load(out))["com.microsoft"] == 1
    assert_matches(peers.onnxruntime_runner(out)(X), want)


def add_empty(name, kind):
    return lambda model: model.graph.node[0].attribute.add(name=name, type=kind)


def with_gru_weights(change):
    return lambda m: [
        f(m) for f in (change, repeat("k", normal(1, 3, 4)), repeat("r", normal(1, 3, 1)))
    ]


GRU = "y=GRU<hidden_size=1>(x,k,r)"


@pytest.mark.parametrize(
    ("body", "change", "warning"),
    [
        ("y=Neg<__note=1>(x)", None, None),
        ("y=LayerNormalization<eps=0.5>(x,g)", None, "'eps' of LayerNormalization is ignored"),
        ("c=Constant<value=float {2}, value_float=3.0>() y=Mul(x,c)", None, "'value_float' of"),
        ('y=Conv<auto_pad="">(x,w)', None, None),
        ('y=MaxPool<auto_pad="", kernel_shape=[2], pads=[1,0]>(x)', None, None),
        (GRU, with_gru_weights(add_empty("activations", AttributeProto.STRINGS)), None),
        (GRU, with_gru_weights(add_empty("activation_beta", AttributeProto.FLOATS)), None),
        (
            "c=Constant() t=Concat<axis=0>(g,c) y=Mul(x,t)",
            add_empty("value_floats", AttributeProto.FLOATS),
            None,
        ),
    ],
)
def test_attributes_that_say_nothing(tmp_path, body, change, warning):
    check(save(tmp_path, body, change), warning)


def make_sparse(indices, shape=(2, 4)):
    values = numpy_helper.from_array(np.float32([5, -7]), "s")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), shape)


@pytest.mark.parametrize("indices", [[1, 6], [[0, 1], [1, 2]]])
def test_sparse_constants(tmp_path, indices):
    sparse = make_sparse(indices)
    check(save(tmp_path, "y=Add(x,s)", lambda m: m.graph.sparse_initializer.append(sparse)))
    value = helper.make_attribute("sparse_value", sparse)
    check(
        save(tmp_path, "s=Constant() y=Add(x,s)", lambda m: m.graph.node[0].attribute.append(value))
    )


@pytest.mark.parametrize(
    ("sparse", "message"),
    [
        (make_sparse([1, 8]), "its index 8 is out of range"),
        (make_sparse([1]), "one index for each value"),
        (make_sparse([1, 6], [2**18, 2**18]), "more than 1 GiB"),
    ],
    ids=["range", "count", "size"],
)
def test_a_bad_sparse_constant_is_refused(tmp_path, sparse, message):
    path = save(tmp_path, "y=Add(x,s)", lambda m: m.graph.sparse_initializer.append(sparse))
    done = tool("paddle-mlir", "info", path)
    assert done.returncode == 1 and message in done.stderr
