"""Programs from PyPI that run on onnxruntime, with a session class of our choice in its place."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import peers  # noqa: F401
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parents[1]
# Where `make clients` installs them.
sys.path.append(os.environ.get("PADDLE_MLIR_CLIENTS", str(ROOT / "build/clients")))

LINES = [
    "Delivery note 20481, issued on 14 March",
    "Forty crates of green apples were loaded at the north gate",
    "The driver signed for them at half past six",
    "Gross weight: 1,275 kg",
    "Two pallets came back with broken boards",
    "Please return the blue straps with the next truck",
    "Payment is due within thirty days",
    "Questions go to the warehouse office, room 12",
]

#: Does a client's work, and gives each answer with its score.
Job = Callable[[], list[tuple[str, float]]]


def start_rapidocr(session_class: type[Any]) -> Job:
    """Reads a page that holds `LINES`."""
    import rapidocr
    from rapidocr.inference_engine.onnxruntime import main

    page = Image.new("RGB", (960, 736), "white")
    for i, line in enumerate(LINES):
        ImageDraw.Draw(page).text((40, 40 + 84 * i), line, "black", ImageFont.load_default(30))
    pixels = np.array(page)
    with mock.patch.object(main, "InferenceSession", session_class):
        reader = rapidocr.RapidOCR(params={"Global.log_level": "error"})

    def read() -> list[tuple[str, float]]:
        # It may open a model at its first use.
        with mock.patch.object(main, "InferenceSession", session_class):
            result = reader(pixels)
        return list(zip(result.txts, result.scores, strict=True))

    return read


def start_magika(session_class: type[Any]) -> Job:
    """Labels a hundred of this project's files by their contents."""
    import magika

    files = (path for name in ("cmake", "docs", "tools") for path in (ROOT / name).rglob("*.*"))
    paths = sorted(path for path in files if path.suffix != ".pyc")[:100]
    with mock.patch("onnxruntime.InferenceSession", session_class):
        labeller = magika.Magika()
    return lambda: [(str(one.output.label), one.score) for one in labeller.identify_paths(paths)]


CLIENTS = {"RapidOCR": start_rapidocr, "Magika": start_magika}
