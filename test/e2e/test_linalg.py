"""Models go through --convert-paddle-to-linalg and then stock MLIR, and match their runtimes."""

import subprocess
import sys

import peers
import pytest
import stock_mlir
from support import ROOT, assert_matches, normal, save_onnx

import paddle_mlir


def test_classifier_matches_paddle(models, tmp_path):
    source = models / "ppocr_v2_cls/model.pdmodel"
    program = stock_mlir.build(paddle_mlir.load(source).optimize(), tmp_path)
    for batch in (1, 3):
        feed = {program.inputs[0][0]: peers.make_page((batch, 3, 32, 100), 0)}
        assert_matches(program.run(feed), peers.paddle_runner(source)(feed))


def test_stock_passes_fuse_and_tile(tmp_path):
    inputs = {"x": normal(13, 20)}
    body = "p = MatMul(x, w)\nt = Tanh(p)\ny = Mul(t, p)"
    source = save_onnx(tmp_path, body, inputs, {"w": normal(20, 9, seed=1)}, dynamic=[0])
    (tmp_path / "tile.mlir").write_text("""
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        %product = transform.structured.match ops{["linalg.matmul"]} in %root
          : (!transform.any_op) -> !transform.any_op
        %tiled, %loops:2 = transform.structured.tile_using_for %product tile_sizes [4, 8]
          : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
        transform.yield
      }
    }""")
    passes = [
        "--linalg-fuse-elementwise-ops",
        f"--transform-preload-library=transform-library-paths={tmp_path}/tile.mlir",
        "--transform-interpreter",
    ]
    program = stock_mlir.build(paddle_mlir.load(source), tmp_path, passes=passes)
    assert_matches(program.run(inputs), peers.onnxruntime_runner(source)(inputs))


@pytest.mark.exhaustive
def test_sample_of_the_sweep():
    ops = "Conv,ConvTranspose,AveragePool,MaxPool,MatMul,ReduceMean,Gather,Resize,Concat,Pad,Slice"
    flags = ["--family", "onnx", "--op", ops, "--routes", "linalg", "--rounds", "2"]
    command = [sys.executable, ROOT / "test/sweep/run.py", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
