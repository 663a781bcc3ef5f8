"""Hugging Face models from both of PyTorch's exporters. `make test-slow` exports them."""

import os
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import peers
import pytest

import paddle_mlir

# How many GELUs, layer norms and attention blocks each has.
BLOCKS = {"bert": [12, 25, 12], "gpt2": [12, 25, 12], "vit": [12, 25, 12], "whisper": [6, 9, 4]}


def make_feed(name, batch, seed):
    if name in ("vit", "whisper"):
        key, shape = (
            ("pixel_values", (3, 224, 224)) if name == "vit" else ("input_features", (80, 3000))
        )
        return {key: np.random.default_rng(seed).normal(size=(batch, *shape)).astype(np.float32)}
    feed = peers.make_tokens(batch, 16 * batch + 5, seed)
    return {k: v for k, v in feed.items() if name == "bert" or k != "token_type_ids"}


@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
@pytest.mark.parametrize("name", BLOCKS)
def test_every_block_fuses_and_matches(tmp_path, name, exporter):
    path = Path(os.environ["PADDLE_MLIR_TRANSFORMERS"], f"{name}-{exporter}", "model.onnx")
    module = paddle_mlir.load(path).optimize()
    counts = module.count_ops()
    assert [counts[f"paddle.{op}"] for op in ("gelu", "layer_norm", "attention")] == BLOCKS[name]
    assert not {"paddle.erf", "paddle.tanh", "paddle.softmax", "paddle.mean"} & set(counts)
    assert not any(op.startswith("onnx.") for op in counts)

    reference = peers.onnxruntime_runner(path, threads=2)
    feeds = [make_feed(name, 1, 0), make_feed(name, 2, 0)]
    wanted = [reference(feed)["hidden"] for feed in feeds]
    other = reference(make_feed(name, 1, 1))["hidden"]
    assert peers.relative_error(other, wanted[0]) > 100 * peers.TOLERANCE

    def check(run):
        for feed, want in zip(feeds, wanted, strict=True):
            assert peers.relative_error(run(feed)["hidden"], want) <= peers.TOLERANCE

    check(paddle_mlir.compile(module, threads=2).run)
    for opset in (None, 23):
        module.save(tmp_path / "out.onnx", opset=opset, external_data=True)
        onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
        check(peers.onnxruntime_runner(tmp_path / "out.onnx", threads=2))
    graph = onnx.load(tmp_path / "out.onnx", load_external_data=False).graph
    nodes = Counter(node.op_type for node in graph.node)
    assert [nodes[op] for op in ("Gelu", "LayerNormalization", "Attention")] == BLOCKS[name]
    (tmp_path / "out.onnx.data").unlink()
