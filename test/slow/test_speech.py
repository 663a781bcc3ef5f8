"""Speech models as their makers publish them, with every size open."""

import numpy as np
import onnx
import peers
import pytest
from published_models import list_published
from support import ROOT, assert_matches, normal

import paddle_mlir

PUBLISHED = list_published(ROOT / "build/models")


@pytest.mark.parametrize(("rate", "samples", "batch"), [(16000, 576, 1), (8000, 288, 3)])
def test_silero_vad(rate, samples, batch):
    path, _ = PUBLISHED["silero_vad"]()
    # A voice, since onnxruntime's sigmoid has few correct digits near 0.
    phase = np.arange(samples, dtype=np.float32) * (2 * np.pi * 150 / rate)
    voice = sum(np.sin(k * phase) / k for k in range(1, 10)) / 5 + normal(batch, samples) / 100
    feed = {"input": voice, "state": normal(2, batch, 128) / 10, "sr": np.array(rate)}
    want = peers.onnxruntime_runner(path)(feed)
    assert_matches(paddle_mlir.compile(path).run(feed), want)
    shapes = {name: array.shape for name, array in feed.items()}
    assert_matches(paddle_mlir.compile(path, shapes=shapes).run(feed), want)


def test_piper():
    path, feed = PUBLISHED["piper"]()
    assert_matches(paddle_mlir.compile(path).run(feed), peers.onnxruntime_runner(path)(feed))


def test_kokoro_matches_after_its_stft():
    """It takes the phase of bins that are nearly 0, so no two runtimes give the same wave."""
    path = peers.download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    proto, module = onnx.load(path), paddle_mlir.load(path)
    (spectrum,) = (node.output[0] for node in proto.graph.node if node.op_type == "STFT")
    proto.graph.output.add().name = spectrum
    feed = {"input_ids": np.arange(43, 67)[None], "style": normal(1, 256) / 10}
    feed["speed"] = np.ones(1, np.float32)
    want = peers.onnxruntime_runner(proto.SerializeToString())(feed)
    assert paddle_mlir.compile(module).run(feed)["waveform"].shape == want["waveform"].shape
    feed[spectrum] = want.pop(spectrum)
    assert_matches(paddle_mlir.compile(module.cut(inputs=list(feed))).run(feed), want)
