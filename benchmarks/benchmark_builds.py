"""Times this build against another, such as that of the last release.

Each build compiles every model to a library, and the two libraries take turns in one process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmark import HERE, measure, print_line
from peers import Arrays, Runner
from workloads import list_workloads

import paddle_mlir

COMPILES = 9


def time_compile(program: Path, path: Path, inputs: Arrays, library: Path) -> float:
    shapes = [f"--shape={name}={'x'.join(map(str, x.shape))}" for name, x in inputs.items()]
    start = time.perf_counter()
    subprocess.run([program, "compile", path, "-o", library, *shapes], check=True)
    return time.perf_counter() - start


def compare(path: Path, inputs: Arrays, options: argparse.Namespace, scratch: Path) -> list[float]:
    """This build's run time and compile time, over the other's."""
    programs = {"this": HERE.parent / "build/bin/paddle-mlir", "other": options.other}
    libraries = {name: scratch / f"lib{name}.so" for name in programs}
    compiles = [
        [time_compile(programs[name], path, inputs, libraries[name]) for name in programs]
        for _ in range(COMPILES)
    ]
    runners: dict[str, Runner] = {
        name: paddle_mlir.compile(library, threads=options.threads).run
        for name, library in libraries.items()
    }
    times = measure(runners, inputs, options.rounds)
    this, other = np.min(compiles, axis=0)
    return [float(np.median(np.divide(times["this"], times["other"]))), float(this / other)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's paddle-mlir program")
    parser.add_argument("names", nargs="*", help="the models to time; by default all")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=31)
    options = parser.parse_args()
    models = Path(os.environ.get("PADDLE_MLIR_MODELS", "models"))
    print_line("Model", "Run time", "Compile time")
    print("|---" * 3 + "|")
    with tempfile.TemporaryDirectory() as folder:
        workloads = list_workloads(models, Path("build/transformers"), Path(folder))
        for name in options.names or workloads:
            path, inputs = workloads[name]()
            if path.exists():
                print_line(
                    name, *(f"{x:.3f}" for x in compare(path, inputs, options, Path(folder)))
                )
            else:
                print(f"{name}: skipped, since {path} is missing", file=sys.stderr)


if __name__ == "__main__":
    main()
