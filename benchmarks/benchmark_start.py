"""Times the making of a session in a new process: with an empty cache, with a full one, and with
onnxruntime. The package is imported before the clock starts, and the files are in the page cache.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import peers

import paddle_mlir

PROGRAM = """import sys, time, numpy
start = time.perf_counter()
import {package} as runtime
imported = time.perf_counter()
options = runtime.SessionOptions()
options.log_severity_level = 4
session = runtime.InferenceSession(sys.argv[1], options)
print(imported - start, time.perf_counter() - imported)"""


def start(package: str, model: Path, cache: str) -> list[float]:
    """The milliseconds of the import and of the session."""
    printed = subprocess.check_output(
        [sys.executable, "-W", "ignore", "-c", PROGRAM.format(package=package), model],
        env={**os.environ, "PADDLE_MLIR_CACHE": cache},
    )
    return [float(word) * 1e3 for word in printed.split()]


def save_as_onnx(name: str, folder: Path) -> Path:
    path = folder / f"{name}.onnx"
    paddle_mlir.load(peers.save_vision_model(name, folder)).save(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", help="ONNX files; by default three")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    imports: dict[str, list[float]] = {"paddle_mlir": [], "onnxruntime": []}
    print("| Model | First start | Second start | onnxruntime |\n" + "|---" * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        models = options.models or [
            *(save_as_onnx(name, Path(folder)) for name in ("resnet50", "mobilenet_v2")),
            peers.download_minilm(),
        ]
        for model in models:
            first = start("paddle_mlir", model, folder)[1]
            sessions: dict[str, list[float]] = {package: [] for package in imports}
            for package in [*imports] * options.rounds:
                imported, made = start(package, model, folder)
                imports[package].append(imported)
                sessions[package].append(made)
            cells = [f"{ms:.0f} ms" for ms in (first, *map(statistics.median, sessions.values()))]
            print(f"| {model.name} | {' | '.join(cells)} |", flush=True)
    for package, times in imports.items():
        print(f"import {package}: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
