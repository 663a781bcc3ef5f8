"""MiniLM through --convert-paddle-to-linalg and stock MLIR, which carries its weights as text."""

import peers
import stock_mlir
from support import assert_matches

import paddle_mlir


def test_minilm_matches_onnxruntime(tmp_path):
    minilm = peers.download_minilm()
    program = stock_mlir.build(paddle_mlir.load(minilm).optimize(), tmp_path)
    for size in [(1, 5), (2, 7)]:
        feed = peers.make_tokens(*size)
        assert_matches(program.run(feed), peers.onnxruntime_runner(minilm)(feed))
