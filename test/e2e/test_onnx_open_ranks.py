"""ONNX models whose ranks depend on sizes or on inputs, against onnxruntime."""

import itertools
import pickle
import random

import numpy as np
import onnx
import peers
import pytest
from support import assert_matches, normal, save_graph, tool
from test_every_route import check_routes

import paddle_mlir

NUMBERS = {f"i{k}": np.array([k]) for k in range(4)} | {"last": np.array([-1])}


def torch_squeeze(result, x, axis="last"):
    """What PyTorch exports for `x.squeeze(axis)` if that size is open."""
    return f"""{result}_shape = Shape({x})
        {result}_size = Gather({result}_shape, {axis})
        {result}_is_one = Equal({result}_size, i1)
        {result} = If({result}_is_one) <
          then_branch = a () => ({result}_a) {{ {result}_a = Squeeze({x}, {axis}) }},
          else_branch = b () => ({result}_b) {{ {result}_b = Identity({x}) }}>
    """


def check(path, model, feeds):
    reference = peers.onnxruntime_runner(path)
    for feed in feeds:
        assert_matches(model.run(feed), reference(feed))


def as_library(path):
    """Python would compile again for a shape that the code does not take, and this does not."""
    done = tool("paddle-mlir", "compile", path, "-o", path.with_suffix(".so"))
    assert done.returncode == 0, done.stderr
    return paddle_mlir.compile(path.with_suffix(".so"))


def shapes(*sizes):
    return [{"x": normal(*shape)} for shape in itertools.product(*sizes)]


STEPS = [
    lambda y, x: torch_squeeze(y, x),
    lambda y, x: torch_squeeze(y, x, "i0"),
    lambda y, x: f"{y} = Tanh({x})",
    lambda y, x: f"{y} = Softmax<axis=0>({x})",
    lambda y, x: f"{y} = Transpose({x})",
    lambda y, x: f"{y} = CumSum({x}, zero)",
    lambda y, x: (
        f"{y}_s = Shape({x}) {y}_r = Size({y}_s) {y}_f = Cast<to=1>({y}_r) {y} = Mul({x}, {y}_f)"
    ),
    lambda y, x: f"{y}_s = Squeeze({x}) {y}_t = Sin({y}_s) {y} = Unsqueeze({y}_t, i0)",
]


@pytest.mark.parametrize("seed", range(12))
def test_ranks_that_meet_again_are_compiled_for_every_size(tmp_path, seed):
    draw = random.Random(seed)
    steps = [draw.choice(STEPS[:2]), *draw.choices(STEPS, k=3)]
    body = "\n".join(step(f"t{i + 1}", f"t{i}") for i, step in enumerate(steps))
    graph = f"(float[N,3,T] x) => (float[K] y) {{ t0 = Relu(x) {body} y = Reshape(t4, last) }}"
    path = save_graph(tmp_path, graph, NUMBERS | {"zero": np.array(0)})
    check(path, as_library(path), shapes([1, 2], [3], [1, 4]))


def test_squeezes_side_by_side(tmp_path):
    body = torch_squeeze("a", "x") + torch_squeeze("b", "x", "i0")
    graph = f"""(float[N,3,T] x) => (float[K] y) {{ {body}
        s = Shape(a) t = Shape(b) both = Concat<axis=0>(s, t) y = Cast<to=1>(both) }}"""
    path = save_graph(tmp_path, graph, NUMBERS)
    check(path, as_library(path), shapes([1, 2], [3], [1, 4]))


def test_a_later_op_decides_the_rank(tmp_path):
    graph = f"(float[N,4,T] x) => (y) {{ {torch_squeeze('f', 'x')} y = Gemm(f, w) }}"
    path = save_graph(tmp_path, graph, NUMBERS | {"w": normal(4, 3)})
    library = as_library(path)
    check(path, library, shapes([1, 2], [4], [1]))
    for model in library, paddle_mlir.compile(path):
        with pytest.raises(paddle_mlir.Error, match=r"node \d+ \(\w+\)"):
            model.run({"x": normal(2, 4, 2)})
    feed = {"x": normal(2, 4, 1)}
    check_routes(tmp_path, path, feed, peers.onnxruntime_runner(path)(feed).values())


POOLED = (
    "(float[N,4,3,3] x) => ({} y) {{ p = GlobalAveragePool(x) s = Squeeze(p) y = MatMul(s, w) }}"
)


def test_a_declared_output_decides_the_rank(tmp_path):
    path = save_graph(tmp_path, POOLED.format("float[N,2]"), {"w": normal(4, 2)})
    library = as_library(path)
    check(path, library, shapes([2, 3], [4], [3], [3]))
    with pytest.raises(paddle_mlir.Error, match=r"\(s\).*another rank.*give the input shapes"):
        library.run({"x": normal(1, 4, 3, 3)})
    model = paddle_mlir.compile(path)
    check(path, model, shapes([2, 1, 3, 1], [4], [3], [3]))
    with pytest.raises(paddle_mlir.Error, match="is float64"):
        model.run({"x": normal(1, 4, 3, 3, dtype=float)})


def test_python_compiles_for_the_shapes_that_come(tmp_path):
    path = save_graph(tmp_path, POOLED.format(""), {"w": normal(4, 2)})
    done = tool("paddle-mlir", "compile", path, "-o", tmp_path / "m.so")
    assert done.returncode == 1
    assert "give the input shapes" in done.stderr
    model = paddle_mlir.compile(path)
    assert [(spec.name, spec.shape) for spec in model.inputs] == [("x", (None, 4, 3, 3))]
    check(path, model, shapes(range(1, 20), [4], [3], [3]))
    assert len(model._compiled) == 16
    check(path, pickle.loads(pickle.dumps(model)), shapes([1], [4], [3], [3]))
    with pytest.raises(paddle_mlir.Error, match="input 'x' is missing"):
        model.run({})


def test_an_op_without_conversion_is_refused_at_once(tmp_path):
    graph = "(float[N,1] x) => (y, z) { s = Squeeze(x) y = Relu(s) z = other.Op(x) }"
    with pytest.warns(UserWarning), pytest.raises(paddle_mlir.Error, match=r"other\.Op"):
        paddle_mlir.compile(save_graph(tmp_path, graph))


def test_a_flag_decides_the_rank(tmp_path):
    graph = """(float[2,3] x, bool flat) => (y) { y = If(flat) <
        then_branch = a () => (p) { p = Reshape(x, last) },
        else_branch = b () => (q) { q = Neg(x) }> }"""
    path = save_graph(tmp_path, graph, NUMBERS)
    feeds = [{"x": normal(2, 3, seed=k), "flat": np.array(k % 2 == 0)} for k in range(4)]
    check(path, paddle_mlir.compile(path), feeds)


def test_a_squeezed_output_has_the_rank_of_each_run(tmp_path):
    path = save_graph(tmp_path, "(float[N,1,T] x) => (y) { r = Relu(x) y = Squeeze(r) }")
    check(path, as_library(path), shapes([1, 2], [1], [1, 3]))


def without_shape(path):
    model = onnx.load(path)
    model.graph.input[0].type.tensor_type.ClearField("shape")
    onnx.save(model, path)
    return path


def test_an_input_has_the_rank_that_its_users_take(tmp_path):
    graph = "(float[1] x) => (y) { r = Relu(x) y = Conv(r, w) }"
    path = without_shape(save_graph(tmp_path, graph, {"w": normal(3, 2, 2, 2)}))
    check(path, as_library(path), shapes([1, 2], [2], [4], [5]))


def test_an_input_of_any_rank(tmp_path):
    path = without_shape(save_graph(tmp_path, "(float[1] x) => (y) { y = Softmax(x) }"))
    model = paddle_mlir.compile(path)
    assert model.inputs[0].shape is None
    check(path, model, [{"x": normal(3)}, {"x": normal(2, 3, 4)}])


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("kernel", ["", "<kernel_shape=[2,3]>"])
def test_open_filter_sizes(tmp_path, op, kernel):
    graph = f"(float[1,C,5,5] x, float[A,B,H,W] w) => (y) {{ y = {op}{kernel}(x, w) }}"
    path = save_graph(tmp_path, graph)
    feeds = [{"x": normal(1, k, 5, 5), "w": normal(k, k, 2, 3)} for k in (2, 3)]
    check(path, paddle_mlir.compile(path), feeds)


@pytest.mark.parametrize(
    ("opset", "node"),
    [
        (9, 'Upsample<mode="linear">(x, s)'),
        (9, "Upsample(x, s)"),
        (10, "Resize(x, s)"),
        (13, "Resize(x, , s)"),
        (13, 'Resize<mode="linear">(x, , s)'),
        (13, 'Resize<mode="cubic", coordinate_transformation_mode="align_corners">(x, , s)'),
        (18, 'Resize<mode="linear", antialias=1>(x, , s)'),
    ],
)
@pytest.mark.parametrize("given", ["float[2] k", "float[4] s"])
def test_computed_scales(tmp_path, opset, node, given):
    join = "s = Concat<axis=0>(ones, k)" * given.endswith("k")
    graph = f"(float[1,2,H,W] x, {given}) => (y) {{ {join} y = {node} }}"
    path = save_graph(tmp_path, graph, {"ones": np.float32([1, 1])}, opset)
    scales = [[2, 1.5], [1, 3.3], [1, 1]] + [[0.7, 2], [0.5, 0.6]] * (opset > 9)
    feeds = [
        {"x": normal(1, 2, 5, 6), given[-1]: np.float32([1, 1, *pair][-int(given[6]) :])}
        for pair in scales
    ]
    check(path, as_library(path), feeds)


@pytest.mark.parametrize(
    ("node", "count"),
    [
        ("ReduceSum<keepdims=0>(x, a)", 2),
        ("ReduceMax(x, a)", 1),
        ("ReduceLogSumExp<keepdims=0>(x, a)", 3),
        ("Unsqueeze(x, a)", 2),
        ("Squeeze(x, a)", 1),
        ("CumSum(x, a)", 1),
        ("Slice(x, starts, ends, a)", 2),
        ("Pad(x, pads, , a)", 2),
    ],
)
def test_run_time_axes(tmp_path, node, count):
    weights = {"starts": [0, 1], "ends": [1, 9], "pads": [1, 0, 2, 3]}
    graph = f"(float[2,1,T] x, int64[{count}] a) => (y) {{ y = {node} }}"
    path = save_graph(tmp_path, graph, weights, opset=18)
    library, x = as_library(path), normal(2, 1, 4)
    choices = [[1], [-2]] if "Squeeze" in node else itertools.permutations([0, -2, -1], count)
    check(path, library, [{"x": x, "a": np.array(axes)} for axes in choices])
    with pytest.raises(paddle_mlir.Error, match="the axes do not fit"):
        library.run({"x": x, "a": np.arange(count) + 7})


def test_a_branch_that_the_shapes_rule_out_fails_only_when_taken(tmp_path):
    graph = """(float[N,T] x, bool c) => (y) { y = If(c) <
        then_branch = a () => (p) { p = Neg(x) },
        else_branch = b () => (float[A,B] q) { s = Squeeze(x) q = Gemm<transB=1>(s, s) }> }"""
    path = save_graph(tmp_path, graph)
    model, feed = paddle_mlir.compile(path, shapes={"x": (1, 3)}), {"x": normal(1, 3)}
    np.testing.assert_array_equal(model.run(feed | {"c": np.array(True)})["y"], -feed["x"])
    with pytest.raises(paddle_mlir.Error, match=r"does not fit the shapes.*cannot have rank 1"):
        model.run(feed | {"c": np.array(False)})


def test_run_time_steps(tmp_path):
    graph = (
        "(float[N,5] x, int64[1] s, int64[1] e, int64[1] k) => (y) { y = Slice(x, s, e, i1, k) }"
    )
    path = save_graph(tmp_path, graph, NUMBERS)
    bounds = [-(2**63), -6, -2, 0, 3, 5, 2**63 - 1]
    feeds = [
        {"x": normal(2, 5), "s": np.array([s]), "e": np.array([e]), "k": np.array([k])}
        for s, e, k in itertools.product(bounds, bounds, [-2, -1, 1, 3])
    ]
    check(path, as_library(path), feeds)
