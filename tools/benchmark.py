"""Times paddle-mlir and its peers in f32 at equal threads, taking turns in one process.

Each time runs from the caller's arrays to the caller's arrays. Every runtime's outputs are
checked against the unoptimized reference first.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import peers
from peers import Arrays, Runner

import paddle_mlir

TURN_SECONDS = 0.15
# Lets the threads of the last runtime stop spinning.
PAUSE_SECONDS = 0.05


def list_workloads(models: Path, scratch: Path) -> dict[str, Callable[[], tuple[Path, Arrays]]]:
    def sample(name: str, *shape: int) -> Callable[[], tuple[Path, Arrays]]:
        return lambda: (models / name / "model.pdmodel", {"x": peers.make_page(shape)})

    image = {"x": np.random.default_rng(0).normal(size=(1, 3, 224, 224)).astype(np.float32)}
    return {
        "ppocr_v3_det": sample("ppocr_v3_det", 1, 3, 640, 640),
        "ppocr_v2_cls": sample("ppocr_v2_cls", 6, 3, 32, 100),
        "resnet50": lambda: (peers.save_vision_model("resnet50", scratch), image),
        "minilm": lambda: (peers.download_minilm(), peers.make_tokens(1, 128)),
    }


def measure(runners: dict[str, Runner], inputs: Arrays, rounds: int) -> dict[str, float]:
    """The median over the rounds of each runtime's best time in its turn."""
    turns: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds):
        for name, run in runners.items():
            time.sleep(PAUSE_SECONDS)
            times: list[float] = []
            while sum(times) < TURN_SECONDS or len(times) < 3:
                start = time.perf_counter()
                run(inputs)
                times.append(time.perf_counter() - start)
            turns[name].append(min(times))
    return {name: statistics.median(times) for name, times in turns.items()}


def compare(name: str, path: Path, inputs: Arrays, options: argparse.Namespace) -> bool:
    """Prints one model's table, and returns whether our outputs match."""
    shapes = {key: array.shape for key, array in inputs.items()}
    start = time.perf_counter()
    ours = paddle_mlir.compile(path, options.threads, None if options.dynamic else shapes)
    compile_seconds = time.perf_counter() - start

    native, make_runner = (
        ("onnxruntime", peers.onnxruntime_runner)
        if path.suffix == ".onnx"
        else ("Paddle Inference", peers.paddle_runner)
    )
    runners: dict[str, Runner] = {
        "paddle-mlir": ours.run,
        native: make_runner(path, tuned=True, threads=options.threads),
        "OpenVINO": peers.openvino_runner(path, shapes, options.threads),
    }
    expected = make_runner(path)(inputs).values()
    errors = {
        runtime: max(map(peers.relative_error, run(inputs).values(), expected))
        for runtime, run in runners.items()
    }
    times = measure(runners, inputs, options.rounds)

    size = "x".join(map(str, next(iter(shapes.values()))))
    print(f"\n{name} {size}, {options.threads} thread(s), compiled in {compile_seconds:.1f} s")
    print(f"  {'':18}{'ms':>9}{'ours/it':>9}{'error':>10}")
    for runtime, seconds in times.items():
        ratio, error = times["paddle-mlir"] / seconds, errors[runtime]
        verdict = "" if error <= peers.TOLERANCE else "  DOES NOT MATCH"
        print(f"  {runtime:18}{seconds * 1e3:9.2f}{ratio:9.2f}{error:10.1e}{verdict}", flush=True)
    return errors["paddle-mlir"] <= peers.TOLERANCE


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the models to time; by default all")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--dynamic", action="store_true", help="compile without the shapes")
    parser.add_argument(
        "--models",
        type=Path,
        default=os.environ.get("PADDLE_MLIR_MODELS", "models"),
        help="a folder with a subfolder for each PP-OCR model",
    )
    options = parser.parse_args()
    matched = True
    with tempfile.TemporaryDirectory() as scratch:
        workloads = list_workloads(options.models, Path(scratch))
        for name in options.names or workloads:
            if name not in workloads:
                parser.error(f"unknown model '{name}'; choose from {', '.join(workloads)}")
            path, inputs = workloads[name]()
            if path.exists():
                matched &= compare(name, path, inputs, options)
            else:
                print(f"\n{name}: skipped, since {path} is missing (see --models)")
    return matched


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
