"""Times `paddle-mlir convert` against onnxslim and Paddle2ONNX, from file to file.

Our time is that of the whole command. Theirs is that of one call, with Python already started and
their packages imported.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import onnx

TOOL = Path(__file__).resolve().parent.parent / "build/bin/paddle-mlir"
PADDLE_SAMPLES = [
    "conv_bn_hardswish",
    "mtcnn_pnet",
    "ppocr_v2_cls",
    "ppocr_v2_rec_en",
    "ppocr_v3_det",
]


def measure(convert: Callable[[], object], output: Path, rounds: int) -> tuple[float, int]:
    """The best time, and the nodes of the result but for constants."""
    times = []
    for _ in range(rounds):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        convert()
        times.append(time.perf_counter() - start)
    graph = onnx.load(output, load_external_data=False).graph
    return min(times), sum(node.op_type != "Constant" for node in graph.node)


def compare(
    name: str, source: Path, peer: Callable[[], object], output: Path, rounds: int
) -> str | None:
    """A row of the table, at the opset that the peer writes. None if the peer fails."""
    try:
        # In a child, since Paddle2ONNX exits or aborts on some programs.
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            their_time, their_nodes = pool.submit(measure, peer, output, rounds).result()
    except (FileNotFoundError, RuntimeError, SystemExit, ValueError):
        return None
    sets = onnx.load(output, load_external_data=False).opset_import
    opset = next(entry.version for entry in sets if not entry.domain)
    command = [TOOL, "convert", source, "-o", output, f"--opset={opset}"]
    our_time, our_nodes = measure(partial(subprocess.run, command, check=True), output, 3)
    return (
        f"{name:24}{opset:6}{our_time:9.2f}{their_time:9.2f}{their_time / our_time:9.1f}"
        f"{our_nodes:9}{their_nodes:9}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transformers", type=Path, default="build/transformers")
    parser.add_argument(
        "--models", type=Path, default=os.environ.get("PADDLE_MLIR_MODELS", "models")
    )
    options = parser.parse_args()
    import onnxslim
    import paddle2onnx

    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out.onnx")
        for name in ("bert-torchscript", "bert-dynamo"):
            path = options.transformers / name / "model.onnx"
            slim = partial(onnxslim.slim, str(path), str(output))
            rows[name] = compare(name, path, slim, output, 1)
        for name in PADDLE_SAMPLES:
            path = options.models / name / "model.pdmodel"
            files = map(str, (path, path.with_suffix(".pdiparams"), output))
            export = partial(paddle2onnx.export, *files, opset_version=11, optimize_tool="None")
            rows[name] = compare(name, path, export, output, 3) if path.exists() else None

    print(f"\n{'':24}{'opset':>6}{'ours, s':>9}{'peer, s':>9}{'times':>9}{'nodes':>9}{'peer':>9}")
    for name, row in rows.items():
        print(row or f"{name:24}the model is missing, or the peer cannot convert it")


if __name__ == "__main__":
    main()
