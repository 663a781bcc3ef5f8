"""Times the import of ResNet-50 from both Paddle formats, and measures its peak memory."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers

TOOL = Path(__file__).resolve().parent.parent / "build" / "bin" / "paddle-mlir"
# Linux reports a child's peak as at least its parent's size, so a small Python is the parent.
PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(*arguments: str | Path) -> tuple[float, int]:
    """The median seconds of a run of the tool, and its peak resident bytes."""
    command, seconds = [TOOL, *arguments], []
    for _ in range(9):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - start)
    peak = subprocess.check_output([sys.executable, "-S", "-c", PEAK, *command])
    return statistics.median(seconds), int(peak) * 1024


def main() -> None:
    _, idle = measure("--version")
    with tempfile.TemporaryDirectory() as folder:
        program = peers.save_vision_model("resnet50", Path(folder))
        pir = Path(folder) / "pir.json"
        subprocess.run([TOOL, "convert", "-O0", program, "-o", pir], check=True)
        print(
            "| Format | Import, s | Peak memory above idle, MB | Weights, MB |\n|---|---|---|---|"
        )
        for path in (program, pir):
            seconds, peak = measure("info", path)
            above, weights = peak - idle, path.with_suffix(".pdiparams").stat().st_size
            print(f"| `{path.suffix}` | {seconds:.2f} | {above / 1e6:.0f} | {weights / 1e6:.0f} |")


if __name__ == "__main__":
    main()
