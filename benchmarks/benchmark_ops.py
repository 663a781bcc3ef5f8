"""Times single ops against onnxruntime, to find those that leave the tuned kernels."""

import argparse
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import peers
from benchmark import print_line
from op_cases import Case, Constant, list_cases, save_case
from peers import Arrays, Runner

import paddle_mlir

#: A case counts if we take longer than this, and it should then stay within the ratio.
LEAST_SECONDS, WORST_RATIO = 50e-6, 2


def describe(case: Case) -> str:
    arrays = [value.array if isinstance(value, Constant) else value for value in case.inputs]
    shapes = [
        str(array.tolist()) if array.size <= 4 else "x".join(map(str, array.shape))
        for array in arrays[:3]
        if array is not None
    ]
    settings = (f"{key}={value}" for key, value in case.attributes.items() if key != "pads")
    return " ".join([case.op, arrays[0].dtype.name, *shapes, *settings])


def find_best_seconds(runners: list[Runner], inputs: Arrays) -> list[float]:
    best = [float("inf")] * len(runners)
    for _ in range(3):
        for i, run in enumerate(runners):
            end = time.perf_counter() + 0.01
            while (start := time.perf_counter()) < end:
                run(inputs)
                best[i] = min(best[i], time.perf_counter() - start)
    return best


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the cases")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    print_line("Case", "Ours, µs", "/ onnxruntime", "Error")
    print("|---" * 4 + "|")
    ratios, errors = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        for case in (case for case in list_cases() if re.search(options.only, describe(case))):
            inputs = save_case(case, path)
            ours = paddle_mlir.compile(path, options.threads).run
            theirs = peers.onnxruntime_runner(path, tuned=True, threads=options.threads)
            got, want = ours(inputs)["y0"], peers.onnxruntime_runner(path)(inputs)["y0"]
            errors.append(peers.relative_error(got, want) / (50 if want.dtype == "float16" else 1))
            seconds, reference = find_best_seconds([ours, theirs], inputs)
            print_line(
                describe(case), round(seconds * 1e6), seconds / reference, f"{errors[-1]:.0e}"
            )
            if seconds > LEAST_SECONDS:
                ratios.append(seconds / reference)
    slow = sum(ratio > WORST_RATIO for ratio in ratios)
    print(
        f"\n{len(ratios)} cases over {LEAST_SECONDS * 1e6:.0f} µs: a geometric mean of "
        f"{statistics.geometric_mean(ratios or [1]):.2f}, and {slow} above {WORST_RATIO}"
    )
    return max(errors, default=0) <= peers.TOLERANCE


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
