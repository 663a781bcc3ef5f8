"""Times the conversion of ResNet-50 against `paddle.jit.to_static` building its program.

Each conversion is the first of a new process, with both packages imported and the layer made.
"""

import statistics
import subprocess
import sys
import time

ROUNDS = 5


def convert(tool: str) -> float:
    import paddle

    import paddle_mlir

    layer = paddle.vision.models.resnet50()
    layer.eval()
    spec = [paddle.static.InputSpec([None, 3, 224, 224], "float32")]
    start = time.perf_counter()
    if tool == "ours":
        convolutions = paddle_mlir.to_static(layer, spec).count_ops()["paddle.conv2d"]
    else:
        program = paddle.jit.to_static(layer, spec, full_graph=True).forward.main_program
        convolutions = sum(op.name() == "pd_op.conv2d" for op in program.global_block().ops)
    seconds = time.perf_counter() - start
    if convolutions != 53:
        raise SystemExit(f"{tool} gave {convolutions} convolutions")
    return seconds


def main() -> None:
    if sys.argv[1:]:
        print(convert(sys.argv[1]))
        return
    times: dict[str, list[float]] = {"ours": [], "paddle": []}
    for _ in range(ROUNDS):
        for tool, seconds in times.items():
            command = [sys.executable, __file__, tool]
            seconds.append(float(subprocess.check_output(command, stderr=subprocess.DEVNULL)))
    ours, theirs = map(statistics.median, times.values())
    print(f"ours {ours:.2f} s, paddle.jit.to_static {theirs:.2f} s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
