"""What paddle-mlir reports: JSON, graphs, op counts, checks and progress."""

import contextlib
import json
import os
import pty
import re
import subprocess
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from support import ROOT, normal, save_onnx, tool

X = {"x": normal(2, 8)}
GELU = ROOT / "docs/examples/gelu.mlir"
NAMES = ['a"]; n0 -> n0; x [label="', "<b>&amp;\\N\\", "输入 x"]


@pytest.fixture
def path(tmp_path):
    return save_onnx(tmp_path, "t=MatMul(x,w) y=Relu(t)", X, {"w": normal(8, 40)}, dynamic=(0,))


def save_with_names(folder, names):
    """A chain of ops through tensors of these names."""
    helper = onnx.helper
    nodes = [helper.make_node("Neg", [a], [b]) for a, b in pairwise(names)]
    first, last = (helper.make_tensor_value_info(name, 1, [2]) for name in (names[0], names[-1]))
    graph = helper.make_graph(nodes, "g", [first], [last])
    onnx.save(helper.make_model(graph), folder / "names.onnx")
    return folder / "names.onnx"


def draw(model, folder):
    """The lines of each box, and the edges."""
    done = tool("paddle-mlir", "info", model, "--graph", folder / "graph.svg")
    assert (done.returncode, done.stderr) == (0, "")
    svg = ElementTree.parse(folder / "graph.svg")
    boxes = {
        node.findtext("{*}title"): [line.text for line in node.findall("{*}text")]
        for node in svg.findall(".//{*}g[@class='node']")
    }
    edges = (edge.findtext("{*}title") for edge in svg.findall(".//{*}g[@class='edge']"))
    return list(boxes.values()), {
        tuple(boxes[end][0] for end in edge.split("->")) for edge in edges
    }


def test_json(path):
    assert json.loads(tool("paddle-mlir", "info", path, "--json").stdout) == {
        "inputs": [{"name": "x", "dtype": "float32", "shape": [None, 8]}],
        "outputs": [{"name": "y", "dtype": "float32", "shape": [None, 40]}],
        "ops": {"onnx.Constant": 1, "onnx.MatMul": 1, "onnx.Relu": 1},
        "unsupported": [],
        "weights_missing": False,
    }


def test_json_lists_what_is_unsupported(tmp_path):
    path = save_onnx(tmp_path, "t=custom.Odd(x) y=custom.Odd(t)", X)
    done = tool("paddle-mlir", "info", path, "--json")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert report["outputs"][0]["shape"] is None
    [odd] = [entry for entry in report["unsupported"] if "Odd" in entry["reason"]]
    assert odd["count"] == 2 and "node 0 (t)" in odd["first_at"]


def test_graph(path, tmp_path):
    boxes, edges = draw(path, tmp_path)
    assert boxes[0] == ["x", "float32 ?x8"]
    assert boxes[1][:3] == ["onnx.MatMul", "t", "with float32 8x40"]
    assert edges == {("x", "onnx.MatMul"), ("onnx.MatMul", "onnx.Relu"), ("onnx.Relu", "y")}


def test_graph_shows_branches(tmp_path):
    body = """y=If(c) <then_branch=a () => (float[2,8] p) { p=Neg(x) },
                       else_branch=b () => (float[2,8] q) { q=Abs(x) }>"""
    _, edges = draw(save_onnx(tmp_path, body, {**X, "c": np.array(True)}), tmp_path)
    assert {("x", "onnx.Neg"), ("x", "onnx.Abs"), ("c", "onnx.If"), ("onnx.If", "y")} <= edges
    assert {("region 0", "onnx.If"), ("region 1", "onnx.If")} <= edges


def save_chain(folder, ops):
    """Each op gives the next its input. An `Add` also takes an input of its own."""
    lines = [f"t{i + 1}={op}(t{i}{f',c{i}' * (op == 'Add')})" for i, op in enumerate(ops)]
    inputs = dict.fromkeys(["t0", *(f"c{i}" for i, op in enumerate(ops) if op == "Add")], X["x"])
    return save_onnx(folder, " ".join(lines), inputs, outputs=f"t{len(ops)}")


def test_a_large_graph_shows_a_repeated_block_once(tmp_path):
    path = save_chain(tmp_path, ["Abs", *["Add", *["Neg"] * 33, "Tanh"] * 200, "Exp"])
    boxes, edges = draw(path, tmp_path)
    chain = ["t0", "onnx.Abs", "onnx.Add", "onnx.Neg", "32 more like block 1", "onnx.Tanh"]
    chain += ["199 more like block 2", "onnx.Exp", "t7002"]
    assert edges == {*pairwise(chain), ("c1", "onnx.Add"), ("c36", chain[6])}
    assert len(boxes) == 11
    assert [chain[6], "6965 ops in all"] in boxes and ["c36", "and 198 more"] in boxes
    tool("paddle-mlir", "info", path, "--graph", tmp_path / "whole.dot", "--whole-graph")
    assert (tmp_path / "whole.dot").read_text().count("onnx.Neg") == 6600


def test_a_large_graph_without_repeats_is_cut_short(tmp_path):
    kinds = ["Abs", "Cos", "Elu", "Erf", "Exp", "Log", "Neg", "Relu", "Sin", "Sqrt", "Tanh"]
    steps = np.random.default_rng(0).integers(1, len(kinds), 2000).cumsum()
    boxes, _ = draw(save_chain(tmp_path, [kinds[step % len(kinds)] for step in steps]), tmp_path)
    assert boxes[-2][1] == "--from and --to draw a part" and len(boxes) < 620
    folded = [line for box in boxes for line in box if re.search("ops in all|more ops", line)]
    drawn = [box for box in boxes if box[0].startswith("onnx.")]
    assert len(drawn) + sum(int(line.split()[0]) for line in folded) == 2000


@pytest.mark.parametrize("command", ["info", "convert -o m.onnx", "run --random-inputs"])
def test_remarks_and_warnings_come_in_order_before_the_table(tmp_path, command):
    body = "a=Identity(x) b=Identity(a) c=Sigmoid(b) d=Mul(b,c) y=MatMul(d,d)"
    path = save_onnx(tmp_path, body, {"x": normal(512, 512, dtype=np.float64)})
    line = [ROOT / "build/bin/paddle-mlir", *command.split(), path, "--count-hits"]
    line += ["--patterns", ROOT / "docs/gallery/mish.pdll"]
    printed = subprocess.check_output(line, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    messages, table = printed.split("\n\n")
    kinds = [re.search("(remark|warning): ", text)[1] for text in messages.splitlines()]
    assert kinds == sorted(kinds) and "remark" in kinds
    assert "warning" in kinds or command.startswith("convert")
    assert table and not re.search("remark|warning", table)


def test_hits_are_listed_by_count(tmp_path):
    body = "a=Sigmoid(x) b=Mul(x,a) c=Softplus(b) d=Tanh(c) e=Mul(b,d) f=Sigmoid(e) y=Mul(e,f)"
    path = save_onnx(tmp_path, body, X)
    done = tool("paddle-mlir", "convert", path, "-o", tmp_path / "m.mlir", "--count-hits")
    assert re.findall(r"remark: (.*) hit", done.stderr) == ["FuseSilu: 2", "FuseMish: 1"]


def test_names_stay_text(tmp_path):
    path = save_with_names(tmp_path, NAMES)
    boxes, edges = draw(path, tmp_path)
    assert [boxes[0][0], boxes[1][1], boxes[-1][0]] == NAMES
    assert len(boxes) == 4 and len(edges) == 3
    report = json.loads(tool("paddle-mlir", "info", path, "--json").stdout)
    assert [report["inputs"][0]["name"], report["outputs"][0]["name"]] == [NAMES[0], NAMES[-1]]


def test_names_that_are_no_text_spoil_nothing(tmp_path):
    path = save_with_names(tmp_path, ["a\x01\nb", "c??d", "e" * 20000 + "f"])
    path.write_bytes(path.read_bytes().replace(b"??", b"\xff\xfe"))
    boxes, _ = draw(path, tmp_path)
    assert [boxes[0][0], boxes[1][1]] == ["a\ufffd\ufffdb", "c\ufffd\ufffdd"]
    assert re.fullmatch("…e+f", boxes[-1][0])
    report = json.loads(tool("paddle-mlir", "info", path, "--json").stdout)
    assert report["inputs"][0]["name"] == "a\x01\nb"


def test_only_svg_needs_graphviz(path, tmp_path):
    def attempt(name):
        return tool("paddle-mlir", "info", path, "--graph", tmp_path / name, env={"PATH": "/none"})

    for name, message in [("g.svg", "package graphviz"), ("g.png", "an .svg or a .dot")]:
        assert attempt(name).returncode == 1 and message in attempt(name).stderr
        assert not (tmp_path / name).exists()
    assert attempt("g.dot").returncode == 0
    assert (tmp_path / "g.dot").read_text().startswith("digraph")


@pytest.mark.parametrize(
    ("name", "fused"),
    [("m.mlir", "paddle.gelu"), ("m.json", "paddle.gelu"), ("m.onnx", "onnx.Gelu")],
)
def test_convert_counts_what_the_file_holds(tmp_path, name, fused):
    flags = ["--opset=20"] * name.endswith(".onnx")
    done = tool("paddle-mlir", "convert", GELU, "-o", tmp_path / name, *flags)
    header, *lines = map(str.split, done.stdout.splitlines())
    rows = {op: (int(before), int(after)) for before, after, op in lines}
    assert header == ["before", "after", "op"]
    assert (rows["paddle.multiply"], rows[fused], rows["total"]) == ((2, 0), (0, 1), (8, 1))


def test_convert_warns_of_other_weights_beside_the_output(path, tmp_path):
    assert tool("paddle-mlir", "convert", path, "-o", tmp_path / "a.pdmodel").returncode == 0
    (tmp_path / "a.pdiparams").unlink()
    (tmp_path / "b.pdiparams").write_bytes(bytes(64))
    done = tool("paddle-mlir", "convert", tmp_path / "a.pdmodel", "-o", tmp_path / "b.pdmodel")
    assert done.returncode == 0 and "cannot be read back" in done.stderr


def check(model, output, *flags):
    return tool("paddle-mlir", "convert", model, "-o", output, "--check", *flags)


@pytest.mark.parametrize("name", ["model.onnx", "m.pdmodel", "m.json", "m.mlir", "m.mlirbc"])
def test_check_passes_in_every_format_and_over_the_source(path, name):
    done = check(path, path.parent / name)
    assert done.returncode == 0, done.stderr
    assert "output 'y' matches" in done.stdout


def save_pattern(folder, replacement):
    text = f"Pattern Wrong => replace op<paddle.relu>(x: Value) with {replacement};"
    (folder / "p.pdll").write_text(text)
    return f"--patterns={folder / 'p.pdll'}"


@pytest.mark.parametrize(("slope", "status"), [(1e-5, 0), (1e-3, 1)])
def test_check_holds_a_rewrite_to_the_tolerance(path, tmp_path, slope, status):
    leaky = f'op<paddle.leaky_relu>(x) {{negative_slope = attr<"{slope:.1e} : f32">}}'
    done = check(path, tmp_path / "m.onnx", save_pattern(tmp_path, leaky))
    assert done.returncode == status, done.stderr
    assert ("does not match its source: output 'y' differs by" in done.stderr) == bool(status)


@pytest.mark.parametrize("huge", [-1e4, -3.4e38])
@pytest.mark.parametrize(("slope", "status"), [(1e-6, 0), (1e-2, 1)])
def test_a_mask_does_not_hide_the_other_elements(tmp_path, huge, slope, status):
    weights = {"ten": np.float32(10), "mask": np.array([0] * 7 + [huge], np.float32)}
    path = save_onnx(tmp_path, "r=Relu(x) s=Mul(r,ten) y=Add(s,mask)", X, weights)
    leaky = f'op<paddle.leaky_relu>(x) {{negative_slope = attr<"{slope:.1e} : f32">}}'
    checked = check(path, tmp_path / "m.onnx", save_pattern(tmp_path, leaky))
    for done in (checked, tool("paddle-mlir", "compare", path, tmp_path / "m.onnx")):
        assert done.returncode == status, done.stderr
        assert ("differs by" in done.stderr) == bool(status)


def test_check_sees_nan_and_uses_given_inputs(tmp_path):
    path = save_onnx(tmp_path, "y=Relu(x)", X)
    wrong = save_pattern(tmp_path, "op<paddle.sqrt>(op<paddle.multiply>(x, op<paddle.abs>(x)))")
    done = check(path, tmp_path / "m.onnx", wrong)
    assert done.returncode == 1 and "a NaN" in done.stderr
    np.save(tmp_path / "x.npy", np.abs(X["x"]))
    assert check(path, tmp_path / "m.onnx", wrong, f"--input=x={tmp_path}/x.npy").returncode == 0


@pytest.mark.parametrize(
    ("body", "name", "message"),
    [
        ("y=custom.Odd(x)", "m.onnx", "the source does not compile"),
        ("y=Sub(x,x)", "m.onnx", "no output varies"),
        ("s=Constant<value_ints=[7,8]>() y=Reshape(x,s)", "m.onnx", "the source fails"),
        ("y=Relu(x)", "m.py", "cannot run a .py file"),
    ],
)
def test_check_says_why_it_cannot(tmp_path, body, name, message):
    done = check(save_onnx(tmp_path, body, X, dynamic=(0,)), tmp_path / name)
    assert done.returncode == 1 and message in done.stderr
    assert (tmp_path / name).exists() == ("was written" in done.stderr)


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        (
            "paddle-mlir convert {} -o m.onnx --check",
            "Reading Optimizing Writing Compiling Running",
        ),
        ("paddle-mlir bench {} --seconds=0 --shape=x=1x8", "Compiling Measuring"),
        ("paddle-translate --export-onnx {} -o m.onnx", "Reading Writing"),
    ],
)
def test_progress_is_only_for_a_terminal(tmp_path, command, steps):
    name, *arguments = (word.format(GELU) for word in command.split())
    assert (
        "\r"
        not in subprocess.check_output(
            [ROOT / "build/bin" / name, *arguments], cwd=tmp_path, stderr=subprocess.STDOUT
        ).decode()
    )

    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [ROOT / "build/bin" / name, *arguments],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # How Linux ends a terminal's output.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert set(steps.split()) <= set(re.findall(r"\r(\w+)[^\r]* s\)", shown.decode()))
    assert re.search(rb"\r +\r$", shown)
