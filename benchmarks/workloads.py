"""The models and inputs of the inference benchmark."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import peers
from peers import Arrays
from seeding import seed_weights

Workload = tuple[Path, Arrays]


def list_workloads(
    models: Path, transformers: Path, scratch: Path
) -> dict[str, Callable[[], Workload]]:
    def vision(name: str) -> Workload:
        image = np.random.default_rng(0).normal(size=(1, 3, 224, 224)).astype(np.float32)
        return peers.save_vision_model(name, scratch), {"x": image}

    def sample(name: str, shape: tuple[int, ...], gain: float = 0) -> Workload:
        """With a `gain`, the program has no weights and gets seeded ones."""
        path = models / name / ("model.json" if name.startswith("pir_") else "model.pdmodel")
        if gain and path.exists():
            path = Path(shutil.copyfile(path, scratch / f"{name}{path.suffix}"))
            seed_weights(path, path.with_suffix(".pdiparams"), gain)
        return path, {"x": peers.make_page(shape)}

    return {
        **{
            name: partial(vision, name)
            for name in ("resnet18", "resnet50", "mobilenet_v2", "mobilenet_v3_small")
        },
        "ppocr_v3_det": partial(sample, "ppocr_v3_det", (1, 3, 640, 640)),
        "pir_ppocr_v5_det": partial(sample, "pir_ppocr_v5_det", (1, 3, 640, 640), 1.4),
        "ppocr_v4_rec": partial(sample, "ppocr_v4_rec", (1, 3, 48, 320), 1.61),
        "ppocr_v2_cls": partial(sample, "ppocr_v2_cls", (6, 3, 32, 100)),
        "minilm": lambda: (peers.download_minilm(), peers.make_tokens(1, 128)),
        "minilm_batch": lambda: (peers.download_minilm(), peers.make_tokens(8, 32)),
        "bert": lambda: (transformers / "bert-torchscript/model.onnx", peers.make_tokens(1, 128)),
    }
