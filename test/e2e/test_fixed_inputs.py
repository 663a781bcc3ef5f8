"""`--dim` and `--constant`, and their keywords in Python."""

import numpy as np
import onnx
import peers
import pytest
from support import assert_matches, normal, save_graph, tool

import paddle_mlir

GRAPH = """(float[batch,T] x, float[batch] b, int64 rate) => (y)
    <int64 wanted = {16}, int64[1] one = {1}> {
    is_wanted = Equal(rate, wanted)
    y = If(is_wanted) <
      then_branch = t () => (p) { c = Unsqueeze(b, one) p = Add(x, c) },
      else_branch = e () => (q) { s = Cast<to=8>(x) q = Cast<to=1>(s) }> }"""
FEED = {"x": normal(2, 3), "b": normal(2), "rate": np.array(16)}


def test_python(tmp_path):
    path = save_graph(tmp_path, GRAPH)
    module = paddle_mlir.load(path)
    with pytest.raises(paddle_mlir.Error, match="cannot be compiled"):
        paddle_mlir.compile(module)
    before = str(module)
    model = paddle_mlir.compile(module, dims={"batch": 2}, constants={"rate": FEED["rate"]})
    assert [(spec.name, spec.shape) for spec in model.inputs] == [("x", (2, None)), ("b", (2,))]
    got = model.run({"x": FEED["x"], "b": FEED["b"]})
    assert_matches(got, peers.onnxruntime_runner(path)(FEED))
    assert str(module) == before


def test_a_constant_fixes_the_sizes_that_it_shares(tmp_path):
    model = paddle_mlir.compile(save_graph(tmp_path, GRAPH), constants={"rate": 16, "b": FEED["b"]})
    assert [(spec.name, spec.shape) for spec in model.inputs] == [("x", (2, None))]


def test_command_line(tmp_path):
    path, written = save_graph(tmp_path, GRAPH), tmp_path / "out.onnx"
    np.save(tmp_path / "rate.npy", FEED["rate"])
    flags = "--dim", "batch=2", "--constant", f"rate={tmp_path / 'rate.npy'}"
    done = tool("paddle-mlir", "convert", path, "-o", written, *flags)
    assert done.returncode == 0, done.stderr
    assert "If" not in [node.op_type for node in onnx.load(written).graph.node]
    got = peers.onnxruntime_runner(written)({"x": FEED["x"], "b": FEED["b"]})
    assert_matches(got, peers.onnxruntime_runner(path)(FEED))
    assert tool("paddle-mlir", "run", path, "--random-inputs", *flags).returncode == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dims": {"N": 1}}, "no input has a dimension 'N'; their names are: batch, T"),
        ({"dims": {"T": -1}}, "not a size such as"),
        ({"dims": {"batch": 1}, "shapes": {"b": [2]}}, "has shape 2, but the model takes 1"),
        ({"constants": {"sr": 1}}, "no input 'sr'; its inputs are: x, b, rate"),
        ({"constants": {"rate": np.int32(1)}}, "is int32, but the model takes int64"),
        ({"constants": {"rate": [1]}}, "has shape 1, but the model takes scalar"),
        ({"constants": {"rate": "text"}}, "which no model takes"),
    ],
)
def test_errors(tmp_path, options, message):
    with pytest.raises(paddle_mlir.Error, match=message):
        paddle_mlir.compile(save_graph(tmp_path, GRAPH), **options)
