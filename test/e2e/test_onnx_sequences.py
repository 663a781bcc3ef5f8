"""Sequences and optionals between tensors, against onnxruntime."""

import random

import numpy as np
import onnx
import peers
import pytest
from support import assert_matches, normal, save_graph
from test_every_route import check_routes

import paddle_mlir

NUMBERS = {f"i{k}": np.array(k) for k in range(5)} | {"m1": np.array(-1), "yes": np.array(True)}


def check(folder, graph, feeds, weights=None):
    path = save_graph(folder, graph, NUMBERS | (weights or {}), opset=18)
    model, reference = paddle_mlir.compile(path), peers.onnxruntime_runner(path)
    paddle_mlir.load(path).optimize().save(folder / "written.onnx")
    written = peers.onnxruntime_runner(folder / "written.onnx")
    for feed in feeds:
        assert_matches(model.run(feed), reference(feed))
        assert_matches(written(feed), reference(feed))
    return path, {node.op_type for node in onnx.load(folder / "written.onnx").graph.node}


# Each gives at least three items of rank 2, whose other axis has 4 elements.
MAKERS = [
    ("SplitToSequence<axis={axis}>(x)", False),
    ("SplitToSequence<axis={axis}>(x, i2)", False),
    ("SplitToSequence<axis={axis}>(x, parts)", True),
    ("SequenceConstruct(x, n, x)", True),
]
EDITS = [
    "SequenceInsert({s}, n)",
    "SequenceInsert({s}, n, {position})",
    "SequenceErase({s})",
    "SequenceErase({s}, {position})",
    "Identity({s})",
    "SequenceMap({s}, i2) <body = m (float[] item, int64 k) => (float[] out) "
    "{{ f = Cast<to=1>(k) out = Mul(item, f) }}>",
]


@pytest.mark.parametrize("seed", range(32))
def test_random_programs(tmp_path, seed):
    draw = random.Random(seed)
    axis, is_open, at_run_time = (draw.randrange(2) for _ in range(3))
    positions = ["p"] if at_run_time else ["i0", "i1", "m1"]
    maker, _ = draw.choice(MAKERS)
    lines = [f"n = Neg(x) s0 = {maker.format(axis=axis)}"]
    edits = draw.choices(EDITS, k=2)
    if all("Erase" in edit for edit in edits):
        edits[1] = EDITS[0]
    for i, edit in enumerate(edits):
        lines.append(f"s{i + 1} = " + edit.format(s=f"s{i}", position=draw.choice(positions)))
    shape = ["N" if is_open else "5", "4"][:: 1 - 2 * axis]
    graph = f"""(float[{",".join(shape)}] x, int64 p) => (item, joined, length) {{
        {" ".join(lines)}
        item = SequenceAt(s2, {draw.choice(positions)})
        joined = ConcatFromSequence<axis={axis}>(s2)
        length = SequenceLength(s2) }}"""
    x = normal(*[5, 4][:: 1 - 2 * axis])
    feeds = [{"x": x, "p": np.array(p)} for p in (0, 1, -2)]
    path, written = check(tmp_path, graph, feeds, {"parts": np.array([2, 0, 3])})
    if not is_open and not at_run_time:
        assert not any("Sequence" in op for op in written)
        check_routes(tmp_path, path, feeds[0], peers.onnxruntime_runner(path)(feeds[0]).values())


def test_attention_fuses_after_a_split(tmp_path):
    graph = """(float[N,T,12] x) => (y) {
        s = SplitToSequence<axis=2>(x, i4)
        q = SequenceAt(s, i0) k = SequenceAt(s, i1) v = SequenceAt(s, i2)
        t = Transpose<perm=[0,2,1]>(k) p = MatMul(q, t) a = Softmax(p) y = MatMul(a, v) }"""
    path, _ = check(tmp_path, graph, [{"x": normal(2, 3, 12)}])
    assert paddle_mlir.load(path).optimize().count_ops()["paddle.attention"] == 1


def test_unbind_of_an_open_axis(tmp_path):
    graph = """(float[N,3] x, int64 p) => (y, z) { s = SplitToSequence<keepdims=0>(x)
        y = SequenceAt(s, p) z = ConcatFromSequence<axis=1, new_axis=1>(s) }"""
    path, _ = check(tmp_path, graph, [{"x": normal(n, 3), "p": np.array(-1)} for n in (1, 4)])
    with pytest.raises(paddle_mlir.Error, match=r"\(y\).*outside the sequence"):
        paddle_mlir.compile(path).run({"x": normal(2, 3), "p": np.array(2)})


LOOP_BODIES = {
    "appends": "l2 = SequenceInsert(l, row)",
    "appends items that grow": "e = Unsqueeze(i, axes) g = Slice(row, axes, e) "
    "l2 = SequenceInsert(l, g)",
    "prepends": "l2 = SequenceInsert(l, row, i0)",
    "appends at times": """odd = Mod(i, i2) even = Equal(odd, i0) l2 = If(even) <
        then_branch = a () => (p) { p = SequenceInsert(l, row) },
        else_branch = b () => (q) { q = Identity(l) }>""",
    "reads its last": "a = SequenceInsert(l, row) z = SequenceAt(a, i0) b = Add(z, row) "
    "l2 = SequenceInsert(a, b)",
    "nests": """l2 = Loop(i2, yes, l) <body = inner (int64 j, bool d, seq(float) m) =>
        (bool d2, seq(float) m2) { d2 = Identity(d) m2 = SequenceInsert(m, row) }>""",
}


@pytest.mark.parametrize("start", ["SequenceEmpty()", "SequenceConstruct(first)"])
@pytest.mark.parametrize("name", LOOP_BODIES)
def test_a_sequence_grows_in_a_loop(tmp_path, name, start):
    graph = f"""(float[T,3] x) => (y, total, rows) {{
        s = Shape(x) n = Gather(s, i0) first = Gather(x, i0) empty = {start}
        list, total, rows = Loop(n, yes, empty, first) <body = b
          (int64 i, bool c, seq(float) l, float[3] sum) =>
          (bool c2, seq(float) l2, float[3] sum2, float[3] row) {{
            row = Gather(x, i) c2 = Identity(c) sum2 = Add(sum, row) {LOOP_BODIES[name]} }}>
        y = ConcatFromSequence<axis=0>(list) }}"""
    check(tmp_path, graph, [{"x": normal(t, 3)} for t in (1, 2, 5)], {"axes": np.array([0])})


def test_branches_give_sequences_and_optionals(tmp_path):
    graph = """(float[2] x, bool c) => (y, has) {
        s, o = If(c) <
          then_branch = a () => (p, u) { p = SequenceConstruct(x, x) u = Optional(x) },
          else_branch = b () => (q, v) { q = SequenceConstruct(x) v = Optional<type=float[2]>() }>
        has = OptionalHasElement(o)
        joined = ConcatFromSequence<axis=0>(s)
        y = If(has) <
          then_branch = d () => (r) { e = OptionalGetElement(o) r = Concat<axis=0>(joined, e) },
          else_branch = f () => (t) { t = Neg(joined) }> }"""
    check(tmp_path, graph, [{"x": normal(2), "c": np.array(c)} for c in (True, False)])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = SplitToSequence(x)", "can give only tensors"),
        ("s = SplitToSequence(x) y = SequenceAt(s, i4)", "outside its sequence"),
        ("s = SequenceEmpty() y = ConcatFromSequence<axis=0>(s)", "its sequence is empty"),
    ],
)
def test_refusals(tmp_path, body, message):
    path = save_graph(tmp_path, f"(float[2] x) => (y) {{ {body} }}", NUMBERS)
    with pytest.raises(paddle_mlir.Error, match=rf"\(y\).*{message}"):
        paddle_mlir.compile(path)
