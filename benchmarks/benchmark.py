"""Times paddle-mlir and its peers in f32 at equal threads, taking turns in one process.

Each time runs from the caller's arrays to the caller's arrays. Every runtime's outputs are
checked against the unoptimized reference first. A peer that cannot read a model's own file is
given the one that paddle-mlir writes.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
from peers import Arrays, Runner
from published_models import list_published
from workloads import list_workloads

import paddle_mlir

HERE = Path(__file__).resolve().parent
TURN_SECONDS = 0.15
# Lets the threads of the last runtime stop spinning.
PAUSE_SECONDS = 0.05
PEERS = ["onnxruntime", "OpenVINO", "Paddle"]


class Row(NamedTuple):
    times: dict[str, list[float]]
    error: float
    compile_seconds: float

    def ratio(self, *others: str) -> float:
        """Over the fastest of `others`. Dividing within each round cancels the machine's drift."""
        ours = np.array(self.times["ours"])
        return max(float(np.median(ours / self.times.get(other, np.inf))) for other in others)


def measure(runners: dict[str, Runner], inputs: Arrays, rounds: int) -> dict[str, list[float]]:
    """Each runtime's best time in each of its turns."""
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
    return turns


def in_format(path: Path, suffix: str, scratch: Path) -> Path:
    if path.suffix == suffix:
        return path
    written = scratch / f"written{suffix}"
    paddle_mlir.load(path).optimize().save(written)
    return written


def compare(
    path: Path, inputs: Arrays, threads: int, options: argparse.Namespace, scratch: Path
) -> Row:
    shapes = {key: array.shape for key, array in inputs.items()}
    start = time.perf_counter()
    ours = paddle_mlir.compile(path, threads, None if options.dynamic else shapes)
    compile_seconds = time.perf_counter() - start
    runners: dict[str, Runner] = {
        "ours": ours.run,
        "dynamic": paddle_mlir.compile(path, threads).run,
    }
    is_onnx, as_onnx = path.suffix == ".onnx", in_format(path, ".onnx", scratch)
    program = in_format(path, ".pdmodel", scratch) if is_onnx else path
    makers: dict[str, Callable[[], Runner]] = {
        "onnxruntime": lambda: peers.onnxruntime_runner(as_onnx, tuned=True, threads=threads),
        "OpenVINO": lambda: peers.openvino_runner(
            as_onnx if path.suffix == ".json" else path, shapes, threads
        ),
        "Paddle": lambda: peers.paddle_runner(program, tuned=True, threads=threads),
        "IREE": lambda: peers.iree_runner(as_onnx, shapes, threads),
    }
    expected = (peers.onnxruntime_runner if is_onnx else peers.paddle_runner)(path)(inputs).values()

    def find_error(run: Runner) -> float:
        return max(map(peers.relative_error, run(inputs).values(), expected))

    error = max(map(find_error, runners.values()))
    for name in options.peers:
        try:
            theirs = find_error(runner := makers[name]())
        except (RuntimeError, ValueError) as failure:
            print(f"{name} cannot run {path.name}: {str(failure).strip()[:160]!r}", file=sys.stderr)
            continue
        if theirs > peers.TOLERANCE:
            print(f"{name} is off by {theirs:.1e} on {path.name}", file=sys.stderr)
        runners[name] = runner
    return Row(measure(runners, inputs, options.rounds), error, compile_seconds)


def measure_memory(path: Path, inputs: Arrays, scratch: Path) -> list[int]:
    """The peak MB of a Python process that runs the compiled library, and onnxruntime."""
    shapes = [f"--shape={name}={'x'.join(map(str, x.shape))}" for name, x in inputs.items()]
    library = scratch / "libmodel.so"
    subprocess.run(
        [HERE.parent / "build/bin/paddle-mlir", "compile", path, "-o", library, *shapes],
        check=True,
    )
    # The C interface takes them by position.
    ordered = {spec.name: inputs[spec.name] for spec in paddle_mlir.compile(library).inputs}
    np.savez(scratch / "inputs.npz", allow_pickle=False, **ordered)
    return [
        int(
            subprocess.check_output(
                [sys.executable, HERE / "peak_memory.py", model, scratch / "inputs.npz"]
            )
        )
        for model in (library, in_format(path, ".onnx", scratch))
    ]


def print_line(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(text if text != '0.00' else '' for text in texts)} |", flush=True)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the models to time; by default all")
    parser.add_argument("--threads", type=int, nargs="+", default=[1])
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=[*PEERS, "IREE"],
        default=PEERS,
        help="onnxruntime is always one",
    )
    parser.add_argument("--dynamic", action="store_true", help="compile without the shapes")
    parser.add_argument("--memory", action="store_true", help="compare peak memory, not time")
    parser.add_argument(
        "--models",
        type=Path,
        default=os.environ.get("PADDLE_MLIR_MODELS", "models"),
        help="a folder with a subfolder for each PP-OCR model",
    )
    parser.add_argument(
        "--transformers",
        type=Path,
        default="build/transformers",
        help="what `make transformers` wrote",
    )
    parser.add_argument(
        "--published", type=Path, help="time the models that `make models` wrote there instead"
    )
    options = parser.parse_args()
    options.peers = list(dict.fromkeys(["onnxruntime", *options.peers]))
    rows: dict[int, list[Row]] = {threads: [] for threads in options.threads}
    columns = [
        "Threads",
        "Ours, ms",
        *(f"/ {peer}" for peer in options.peers),
        "Dynamic / static",
        "Compile, s",
        "Error",
    ]
    columns = ["Model", *(["Ours, MB", "onnxruntime, MB"] if options.memory else columns)]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        workloads = list_workloads(options.models, options.transformers, scratch)
        if options.published:
            workloads = list_published(options.published)
        if unknown := set(options.names) - set(workloads):
            parser.error(f"unknown model '{min(unknown)}'; choose from {', '.join(workloads)}")
        print_line(*columns)
        print("|---" * len(columns) + "|")
        for name in options.names or workloads:
            path, inputs = workloads[name]()
            if not path.exists():
                print(f"{name}: skipped, since {path} is missing", file=sys.stderr)
                continue
            label = f"{name} {'x'.join(map(str, next(iter(inputs.values())).shape))}"
            if options.memory:
                print_line(label, *measure_memory(path, inputs, scratch))
                continue
            for threads, measured in rows.items():
                measured.append(row := compare(path, inputs, threads, options, scratch))
                print_line(
                    label,
                    threads,
                    statistics.median(row.times["ours"]) * 1e3,
                    *map(row.ratio, options.peers),
                    1 / row.ratio("dynamic"),
                    f"{row.compile_seconds:.1f}",
                    f"{row.error:.0e}",
                )
    for threads, measured in rows.items():
        if measured:
            best = [row.ratio(*options.peers) for row in measured]
            against = statistics.geometric_mean(row.ratio("onnxruntime") for row in measured)
            print(
                f"\n{threads} thread(s), geometric means: {against:.2f} of onnxruntime's time, "
                f"{statistics.geometric_mean(best):.2f} of the fastest peer's; "
                f"at worst {max(best):.2f}"
            )
    return all(row.error <= peers.TOLERANCE for measured in rows.values() for row in measured)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
