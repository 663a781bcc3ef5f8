"""Float models as others publish them: encoders, decoders with a cache, speech and vision."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import peers
from op_cases import Case, save_case, w
from peers import Arrays
from workloads import Workload

PIPER = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def noise(*shape: int) -> np.typing.NDArray[np.float32]:
    return np.random.default_rng(0).normal(0, 0.5, shape).astype(np.float32)


def make_cache(layers: int, heads: int, encoded: int) -> Arrays:
    """The inputs of an encoder-decoder's seventeenth token."""
    return {"input_ids": np.array([[1000]])} | {
        f"past_key_values.{layer}.{side}.{part}": noise(1, heads, length, 64)
        for layer in range(layers)
        for side, length in [("decoder", 16), ("encoder", encoded)]
        for part in ("key", "value")
    }


def list_published(folder: Path) -> dict[str, Callable[[], Workload]]:
    """`folder` holds what `make models` wrote."""

    def minilm(batch: int, length: int) -> Workload:
        return peers.download_minilm(), peers.make_tokens(batch, length)

    def smollm2(new: int, past: int) -> Workload:
        return folder / "smollm2/model.onnx", peers.make_decoder_inputs(new, past)

    def given(file: str, **inputs: np.typing.NDArray[Any]) -> Callable[[], Workload]:
        return lambda: (folder / file, inputs)

    def vision(name: str, side: int) -> Callable[[], Workload]:
        return given(f"vision/{name}.onnx", x=np.clip(noise(1, 3, side, side) / 2 + 0.5, 0, 1))

    def piper() -> Workload:
        """Both noise scales are 0, so that the runtimes agree."""
        phonemes = np.random.default_rng(0).integers(14, 60, (1, 61))
        phonemes[:, ::2] = 0
        inputs: Arrays = {"input": phonemes, "input_lengths": np.array([61])}
        return peers.download(*PIPER), inputs | {"scales": np.array([0, 1, 0], np.float32)}

    def convolution(image: tuple[int, ...], side: int, padding: int) -> Workload:
        axes, channels = len(image) - 2, image[1]
        inputs = [noise(*image), w(channels, channels, *[side] * axes)]
        path = folder / f"conv{axes}d.onnx"
        return path, save_case(Case("Conv", inputs, {"pads": [padding] * 2 * axes}), path)

    silero = "wheels/silero_vad/data/silero_vad"
    return {
        "minilm_query": partial(minilm, 1, 9),
        "minilm_512": partial(minilm, 1, 512),
        "minilm_batch32": partial(minilm, 32, 128),
        "smollm2_prefill": partial(smollm2, 128, 0),
        "smollm2_decode": partial(smollm2, 1, 128),
        "smollm2_decode_2k": partial(smollm2, 1, 2048),
        "t5_decoder": given(
            "t5/decoder_model_merged.onnx",
            **make_cache(6, 8, 128),
            encoder_attention_mask=np.ones((1, 128), np.int64),
            encoder_hidden_states=noise(1, 128, 512),
            use_cache_branch=np.array([True]),
        ),
        "whisper_encoder": given("whisper/encoder_model.onnx", input_features=noise(1, 80, 3000)),
        "whisper_decoder": given("whisper/decoder_with_past_model.onnx", **make_cache(4, 6, 1500)),
        "wav2vec2": given("wav2vec2/model.onnx", input_values=noise(1, 80000)),
        "silero_vad": given(
            f"{silero}.onnx", input=noise(1, 576), state=noise(2, 1, 128), sr=np.array(16000)
        ),
        "silero_vad_sequence": given(
            f"{silero}_16k_sequence.onnx",
            input=noise(300, 576),
            h=noise(1, 1, 128),
            c=noise(1, 1, 128),
        ),
        "piper": piper,
        "timm_resnet50": vision("resnet50", 224),
        "torch_mobilenet_v2": vision("mobilenet_v2", 224),
        "convnext_tiny": vision("convnext_tiny", 224),
        "deeplabv3": vision("deeplabv3", 512),
        "mask_rcnn": vision("mask_rcnn", 320),
        "unet": vision("unet", 256),
        "detr": given("detr/model.onnx", pixel_values=noise(1, 3, 640, 480)),
        "ppocr_v6_det": lambda: (
            folder / "wheels/rapidocr/models/PP-OCRv6_det_small.onnx",
            {"x": peers.make_page((1, 3, 960, 736))},
        ),
        "conv1d_window33": partial(convolution, (1, 64, 1000), 33, 0),
        "conv3d": partial(convolution, (1, 32, 16, 24, 24), 3, 1),
    }
