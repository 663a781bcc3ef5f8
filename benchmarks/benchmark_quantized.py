"""Times quantized models, or with --bf16 float ones in bf16, as benchmark.py times those in f32.

A model matches if the root mean square of its error is at most 2% of its output's, or twice what
onnxruntime's own optimizations cause.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import peers
from benchmark import HERE, Row, in_format, measure, print_line
from peers import Arrays, Runner
from quantized_models import Quantized, list_quantized
from workloads import list_workloads

import paddle_mlir

RMS_TOLERANCE = 0.02
PEERS = ["onnxruntime", "OpenVINO"]


def find_rms_error(got: Arrays, want: Arrays) -> float:
    """Of the first output."""
    ours, truth = (next(iter(arrays.values())).astype(float) for arrays in (got, want))
    return float(np.sqrt(np.mean((ours - truth) ** 2) / np.mean(truth**2)))


def measure_bandwidth() -> float:
    """The bytes per second at which one thread reads an array that no cache holds."""
    array = np.ones(1 << 26, np.int64)
    times = measure({"read": lambda _: {"max": array.max()}}, {}, 3)["read"]
    return array.nbytes / min(times)


def measure_library(model: Quantized) -> float:
    """Its size over that of the model, with 1 MB to spare."""
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "libmodel.so")
        tool = HERE.parent / "build/bin/paddle-mlir"
        subprocess.run([tool, "compile", model.path, "-o", library], check=True)
        return (library.stat().st_size - 1e6) / model.path.stat().st_size


def compare(name: str, model: Quantized, threads: int, options: argparse.Namespace) -> Row:
    shapes = {key: array.shape for key, array in model.inputs.items()}
    precision = "bf16" if options.bf16 else "f32"
    runners: dict[str, Runner] = {}
    seconds = []
    for key, path, asked in [("ours", model.path, precision), ("f32", model.source, "f32")]:
        start = time.perf_counter()
        runners[key] = paddle_mlir.compile(
            path, threads, shapes, cpu=options.cpu, precision=asked
        ).run
        seconds.append(time.perf_counter() - start)
    runners["onnxruntime"] = peers.onnxruntime_runner(model.path, tuned=True, threads=threads)
    try:
        runners["OpenVINO"] = peers.openvino_runner(model.path, shapes, threads, precision)
        if "q4" in name and "level4" not in name:
            runners["exact"] = peers.openvino_runner(
                model.path, shapes, threads, rounds_inputs=False
            )
    except RuntimeError as failure:
        print(f"OpenVINO cannot run {name}: {str(failure).strip()[-160:]!r}", file=sys.stderr)
    want = peers.onnxruntime_runner(model.path)(model.inputs)
    error, theirs = (find_rms_error(runners[key](model.inputs), want) for key in ("ours", PEERS[0]))
    limit = max(RMS_TOLERANCE, 2 * theirs)
    row = Row(measure(runners, model.inputs, options.rounds), error / limit, seconds[0])
    print_line(
        name,
        threads,
        statistics.median(row.times["ours"]) * 1e3,
        *map(row.ratio, [*PEERS, "exact", "f32"]),
        seconds[0] / seconds[1],
        measure_library(model) if options.sizes else "",
        f"{error:.1%} of {limit:.1%}",
    )
    return row


def list_float_models(folder: Path, transformers: Path) -> dict[str, Callable[[], Quantized]]:
    def get(name: str) -> Quantized:
        path, inputs = list_workloads(folder, transformers, folder)[name]()
        path = in_format(path, ".onnx", folder)
        return Quantized(path, path, inputs)

    return {"resnet50": lambda: get("resnet50"), "bert": lambda: get("bert")}


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the models to time; by default all")
    parser.add_argument("--threads", type=int, nargs="+", default=[1])
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--cpu", default="", help="the processor that we compile for")
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--sizes", action="store_true", help="also write each library")
    parser.add_argument("--models", type=Path, default="build/models")
    parser.add_argument("--transformers", type=Path, default="build/transformers")
    options = parser.parse_args()
    options.models.mkdir(parents=True, exist_ok=True)
    models = list_quantized(options.models)
    if options.bf16:
        models = list_float_models(options.models, options.transformers)
    if unknown := set(options.names) - set(models):
        parser.error(f"unknown model '{min(unknown)}'; choose from {', '.join(models)}")
    print(f"One thread reads {measure_bandwidth() / 1e9:.1f} GB/s.\n")
    ratios = [f"/ {other}" for other in [*PEERS, "OpenVINO, not rounding", "our f32"]]
    columns = ["Model", "Threads", "Ours, ms", *ratios, "Compile / f32", "Library / model", "Error"]
    print_line(*columns)
    print("|---" * len(columns) + "|")
    rows: dict[int, list[Row]] = {threads: [] for threads in options.threads}
    for name in options.names or models:
        model = models[name]()
        for threads, measured in rows.items():
            measured.append(compare(name, model, threads, options))
    for threads, measured in rows.items():
        best = [row.ratio(*PEERS) for row in measured]
        print(
            f"\n{threads} thread(s): {statistics.geometric_mean(best):.2f} of the faster peer's "
            f"time as a geometric mean, and at worst {max(best):.2f}"
        )
    return all(row.error <= 1 for measured in rows.values() for row in measured)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
