"""Programs that were written for commit adbe961, and files that it wrote. See their recipe.sh.

Its C++ program and its plugin are built in test/install.
"""

import os
import platform
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import peers
import pytest
from support import ROOT, assert_matches, normal, tool

import paddle_mlir

STORED = ROOT / "test/e2e/stored/adbe961"
X = {"x": normal(2, 4, 6, 6)}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the library is for x86-64")


@pytest.fixture(scope="module")
def reference():
    return peers.onnxruntime_runner(STORED / "model.onnx")


@pytest.fixture
def folder(tmp_path):
    np.save(tmp_path / "x.npy", X["x"])
    return shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


def run(*command, cwd):
    environment = {**os.environ, "PATH": f"{ROOT}/build/bin:{os.environ['PATH']}"}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ["imported.mlir", "imported.mlirbc", "fused.mlir", "fused.mlirbc"])
def test_its_ir_runs_and_converts(name, reference, tmp_path):
    module = paddle_mlir.load(STORED / name)
    assert_matches(paddle_mlir.compile(module).run(X), reference(X))
    assert_matches(peers.onnxruntime_runner(module.to_bytes())(X), reference(X))
    assert tool("paddle-opt", STORED / name, "-o", tmp_path / "m.mlir").returncode == 0


@on_x86
def test_its_library_runs(folder, reference):
    model = paddle_mlir.compile(STORED / "libmodel.so", threads=2)
    assert [(port.name, port.shape) for port in model.inputs] == [("x", (None, 4, None, None))]
    assert_matches(model.run(X), reference(X))
    assert_matches(model.session().run(X), reference(X))
    run("paddle-mlir", "run", "libmodel.so", "--input", "x=x.npy", "-o", ".", cwd=folder)
    assert_matches({"y": np.load(folder / "y.npy")}, reference(X))


@on_x86
def test_its_c_program_takes_a_new_library_with_or_without_a_rebuild(folder, reference):
    y = reference({"x": np.ones((2, 4, 2, 2), np.float32)})["y"]
    build = ["cc", "-Wall", "-Werror", "c/main.c", "-I.", "-L.", "-lmodel", "-Wl,-rpath,."]
    for step in [build, ["paddle-mlir", "compile", "model.onnx", "-o", "libmodel.so"], build]:
        run(*step, cwd=folder)
        assert run("./a.out", cwd=folder) == f"y[0] = {y[0, 0]:.4f}\n"


def test_its_python_program_runs(folder, reference):
    run(sys.executable, "program.py", cwd=folder)
    assert_matches({"y": np.load(folder / "outputs.npy")}, {"y": np.stack([reference(X)["y"]] * 3)})


def test_its_commands_run(folder, reference):
    run("bash", "commands.sh", cwd=folder)
    outputs = [np.load(path) for path in folder.glob("out-*/y.npy")]
    assert_matches({"y": np.stack(outputs)}, {"y": np.stack([reference(X)["y"]] * 7)})


def test_its_patterns_load_and_apply(reference, tmp_path):
    with tarfile.open(STORED / "patterns.tar.gz") as archive:
        for member in archive:
            path = tmp_path / os.path.basename(member.name)
            path.write_bytes(archive.extractfile(member).read())
    module = paddle_mlir.load(STORED / "model.onnx").run_passes("convert-onnx-to-paddle")
    for path in sorted(tmp_path.iterdir()):
        module.run_passes(f"apply-patterns{{file={path}}}")
    counts = module.count_ops()
    assert {"paddle.silu", "paddle.linear"} <= counts.keys() and "paddle.sigmoid" not in counts
    assert_matches(paddle_mlir.compile(module, optimize=False).run(X), reference(X))


def test_its_headers_are_still_there():
    headers = (STORED / "headers.txt").read_text().split()
    assert headers and [name for name in headers if not (ROOT / "include" / name).exists()] == []
