"""A failure leaves every earlier file whole, and the same input gives the same bytes."""

import os
import resource
import runpy
import signal
import subprocess

import numpy as np
import onnx
import pytest
from support import ROOT, normal, save_onnx, tool

import paddle_mlir

X = {"x": normal(64, 128)}
# Large enough to be mapped.
WEIGHTS = {"w": normal(128, 128), "s": normal(128)}
WANT = X["x"] @ WEIGHTS["w"] * WEIGHTS["s"]
CONVERT = ["paddle-mlir", "convert", "../model.onnx", "-o"]
COMMANDS = {
    **{
        kind: [*CONVERT, f"m.{kind}"]
        for kind in ["onnx", "pdmodel", "json", "py", "mlir", "mlirbc"]
    },
    "data": [*CONVERT, "m.onnx", "--external-data"],
    "npy": ["paddle-mlir", "run", "../model.onnx", "--random-inputs", "-o", "."],
    "translate": ["paddle-translate", "--import-onnx", "../model.onnx", "-o", "m.mlir"],
    "opt": ["paddle-opt", "../model.mlir", "-o", "m.mlir"],
    "so": ["paddle-mlir", "compile", "../model.onnx", "-o", "libm.so"],
}


@pytest.fixture
def folder(tmp_path):
    source = save_onnx(tmp_path, "t=MatMul(x,w) y=Mul(t,s)", X, WEIGHTS)
    paddle_mlir.load(source).save(tmp_path / "model.mlir")
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def read_all(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def write(command, folder):
    done = tool(*command, cwd=folder)
    assert done.returncode == 0, done.stderr
    return read_all(folder)


def check(path):
    got = paddle_mlir.compile(path, optimize=False).run(X)["y"]
    np.testing.assert_allclose(got, WANT, atol=1e-4)


def fill_the_disk():
    """A write past 4 KB then fails as one does on a full disk."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXFSZ])
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize("kind", COMMANDS)
def test_bytes_repeat_and_a_full_disk_leaves_the_earlier_files(folder, kind):
    first = write(COMMANDS[kind], folder)
    assert write(COMMANDS[kind], folder) == first
    for name in first:
        (folder / name).write_text("earlier")
    done = tool(*COMMANDS[kind], cwd=folder, preexec_fn=fill_the_disk)
    assert done.returncode == 1, done.stderr
    assert "cannot write" in done.stderr and "File too large" in done.stderr
    assert read_all(folder) == dict.fromkeys(first, b"earlier")


@pytest.mark.parametrize("kind", ["pdmodel", "json", "py", "data", "so"])
def test_of_two_files_neither_is_replaced_alone(folder, kind):
    names = write(COMMANDS[kind], folder)
    assert len(names) == 2
    for blocked, other in (names, reversed(names)):
        (folder / other).write_text("earlier")
        (folder / blocked).unlink()
        (folder / blocked).mkdir()
        done = tool(*COMMANDS[kind], cwd=folder)
        assert done.returncode == 1 and f"{blocked}': Is a directory" in done.stderr
        assert read_all(folder) == {other: b"earlier"}
        (folder / blocked).rmdir()


def test_ctrl_c_leaves_the_earlier_file_and_no_temporary(folder):
    (folder / "m.mlir").write_text("earlier")
    # The tool cannot finish before the pipe is read, and it has opened its output by then.
    command = [ROOT / "build/bin" / COMMANDS["opt"][0], *COMMANDS["opt"][1:]]
    with subprocess.Popen(
        [*command, "--cse", "--mlir-print-ir-after-all", "--mlir-print-ir-before-all"],
        cwd=folder, stderr=subprocess.PIPE, bufsize=0, pipesize=4096,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:  # fmt: skip
        process.stderr.read(1)
        assert len(read_all(folder)) == 2
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert read_all(folder) == {"m.mlir": b"earlier"}


def test_a_failed_pass_leaves_the_earlier_file(folder):
    (folder / "m.mlir").write_text("earlier")
    done = tool(*COMMANDS["opt"], "--apply-patterns=file=absent.pdll", cwd=folder)
    assert done.returncode == 1
    assert read_all(folder) == {"m.mlir": b"earlier"}


@pytest.mark.parametrize("kind", ["onnx", "data", "pdmodel", "json", "mlir", "mlirbc"])
def test_writing_over_the_input(folder, kind):
    write(COMMANDS[kind], folder)
    name, *flags = COMMANDS[kind][len(CONVERT) :]
    (folder / name).chmod(0o600)
    earlier = paddle_mlir.load(folder / name)
    write(["paddle-mlir", "convert", name, "-o", name, *flags], folder)
    if kind.startswith("mlir"):
        write(["paddle-opt", name, "-o", name, *["--emit-bytecode"] * (kind == "mlirbc")], folder)
    check(folder / name)
    check(earlier)
    assert (folder / name).stat().st_mode & 0o777 == 0o600


def test_the_weights_of_the_input_are_not_replaced_under_it(folder):
    write(["paddle-translate", "--export-paddle", "../model.onnx", "-o", "m.pdmodel"], folder)
    write(["paddle-translate", "--export-pir", "m.pdmodel", "-o", "m.json"], folder)
    before = read_all(folder)
    (folder.parent / "drop.pdll").write_text(
        "Pattern => replace op<paddle.multiply>(x: Value<t: Type>, _: Value) -> (t) with x;"
    )
    done = tool(
        "paddle-mlir",
        "convert",
        "m.pdmodel",
        "--patterns",
        "../drop.pdll",
        "-o",
        "m.json",
        cwd=folder,
    )
    assert done.returncode == 1
    assert "'m.pdmodel' needs the weights that are in it" in done.stderr
    assert read_all(folder) == before
    for name in ("m.pdmodel", "m.json"):
        check(folder / name)


@pytest.mark.parametrize("kind", ["opt", "translate"])
def test_a_pipe_or_device_is_written_directly(folder, kind):
    want = write(COMMANDS[kind], folder)["m.mlir"].decode()
    assert tool(*COMMANDS[kind][:-1], "/dev/stdout", cwd=folder).stdout == want
    done = tool(*COMMANDS[kind][:-1], "/dev/full", cwd=folder)
    assert done.returncode == 1 and "No space left on device" in done.stderr


NAMES = [
    "../up",
    "/root",
    "..",
    "a/b",
    "a_b",
    '*/ "); exit(3); /*\n\\',
    "{0}%s",
    "输出",
    "长" * 200,
]


def test_names_stay_text(folder, paddle):
    x = normal(2)
    body = " ".join(f"y{i}=Mul(x,w{i})" for i in range(len(NAMES)))
    weights = {f"w{i}": normal(2, seed=i) for i in range(len(NAMES))}
    outputs = " ".join(f"y{i}" for i in range(len(NAMES)))
    path = save_onnx(folder.parent, body, {"x": x}, weights, outputs=outputs)
    model = onnx.load(path)
    graph = model.graph
    for name, node, output, weight in zip(
        NAMES, graph.node, graph.output, graph.initializer, strict=True
    ):
        node.output[0] = output.name = name
        node.input[1] = weight.name = name + "/../w"
    onnx.save(model, path)
    np.save(folder.parent / "x.npy", x)
    want = dict(zip(NAMES, (x * weight for weight in weights.values()), strict=True))
    outside = set(os.listdir(folder.parent))

    arrays = write(["paddle-mlir", "run", path, "--input", "x=../x.npy", "-o", "."], folder)
    got = sorted(np.load(folder / name).tolist() for name in arrays)
    assert got == sorted(array.tolist() for array in want.values())
    for kind in ["onnx", "pdmodel", "json", "mlir", "mlirbc", "so"]:
        write(COMMANDS[kind], folder)
        results = paddle_mlir.compile(folder / COMMANDS[kind][-1]).run({"x": x})
        np.testing.assert_equal(results, want)
    assert "exit(3)" not in (folder / "libm.h").read_text()
    write(COMMANDS["py"], folder)
    assert runpy.run_path(str(folder / "m.py"))["OUTPUTS"] == NAMES
    assert set(os.listdir(folder.parent)) == outside
