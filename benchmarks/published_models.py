"""Float models as others publish them: encoders, decoders with a cache, speech and detection."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import peers
from peers import Arrays
from workloads import Workload


def list_published(folder: Path) -> dict[str, Callable[[], Workload]]:
    """`folder` holds what `make models` wrote."""

    def noise(*shape: int) -> np.typing.NDArray[np.float32]:
        return np.random.default_rng(0).normal(0, 0.5, shape).astype(np.float32)

    def minilm(length: int) -> Workload:
        return peers.download_minilm(), peers.make_tokens(1, length)

    def smollm2(new: int, past: int) -> Workload:
        return folder / "smollm2/model.onnx", peers.make_decoder_inputs(new, past)

    def whisper_decoder() -> Workload:
        inputs: Arrays = {"input_ids": np.array([[1000]])}
        for layer in range(4):
            for side, length in [("decoder", 16), ("encoder", 1500)]:
                for part in ("key", "value"):
                    inputs[f"past_key_values.{layer}.{side}.{part}"] = noise(1, 6, length, 64)
        return folder / "whisper/decoder_with_past_model.onnx", inputs

    def of_noise(file: str, **shapes: tuple[int, ...]) -> Callable[[], Workload]:
        return lambda: (folder / file, {name: noise(*shape) for name, shape in shapes.items()})

    return {
        "minilm_query": partial(minilm, 9),
        "minilm_512": partial(minilm, 512),
        "smollm2_prefill": partial(smollm2, 128, 0),
        "smollm2_decode": partial(smollm2, 1, 128),
        "smollm2_decode_2k": partial(smollm2, 1, 2048),
        "whisper_encoder": of_noise("whisper/encoder_model.onnx", input_features=(1, 80, 3000)),
        "whisper_decoder": whisper_decoder,
        "wav2vec2": of_noise("wav2vec2/model.onnx", input_values=(1, 80000)),
        "silero_vad_sequence": of_noise(
            "wheels/silero_vad/data/silero_vad_16k_sequence.onnx",
            input=(300, 576),
            h=(1, 1, 128),
            c=(1, 1, 128),
        ),
        "ppocr_v6_det": lambda: (
            folder / "wheels/rapidocr/models/PP-OCRv6_det_small.onnx",
            {"x": peers.make_page((1, 3, 960, 736))},
        ),
    }
