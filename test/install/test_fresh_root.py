"""The wheel in a new Debian root that has only Python. `make test-fresh-root` runs this, as root.

The models and their reference outputs are made outside, by Paddle and onnxruntime.
"""

import shutil
import subprocess
import sys

import numpy as np
import peers
import pytest
from installs import PATTERN, attempt, find_wheel
from support import ROOT, assert_matches, normal, save_onnx, save_paddle

X = {"x": normal(2, 3, 12, 12)}
BODY = "c=Conv(x,w) s=Softplus(c) t=Tanh(s) m=Mul(c,t) n=Neg(m) y=Abs(n)"


class Root:
    def __init__(self, folder):
        self.folder, self.work = folder, folder / "work"

    def attempt(self, script):
        """With no network, and with a /proc that goes away with the command."""
        namespaces = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--wd=/work"]
        command = [*namespaces, f"--root={self.folder}", "/bin/sh", "-ec", script]
        return attempt(*command, PATH="/env/bin:/usr/bin:/bin", PADDLE_MLIR_CACHE="")

    def run(self, script):
        done = self.attempt(script)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def check(self, model, want, flags=""):
        shutil.rmtree(self.work / "out", ignore_errors=True)
        self.run(f"paddle-mlir run {model} --input x=x.npy -o out {flags}")
        [got] = (self.work / "out").iterdir()
        assert_matches({"y": np.load(got)}, {"y": want})


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("root"))
    bootstrap = ["debootstrap", "--variant=minbase", "--include=python3,python3-venv", "bookworm"]
    subprocess.run([*bootstrap, root.folder], check=True)
    download = [sys.executable, "-m", "pip", "download", "--dest", root.work, find_wheel()]
    subprocess.run(download, check=True)
    root.run("python3 -m venv /env; pip install --no-index --find-links . paddle-mlir")
    np.save(root.work / "x.npy", X["x"])
    (root.work / "mine.pdll").write_text(PATTERN)
    shutil.copy(ROOT / "docs/gallery/mish.py", root.work)
    yield root
    shutil.rmtree(root.folder)


@pytest.fixture(scope="module")
def want(root):
    path = save_onnx(root.work, BODY, X, {"w": normal(8, 3, 3, 3)})
    return peers.onnxruntime_runner(path)(X)["y"]


def test_the_root_has_no_toolchain(root):
    assert root.attempt("command -v cc || command -v c++ || command -v ld").returncode != 0
    packages = root.run("dpkg-query --show").lower()
    assert "python3" in packages
    assert not [name for name in ("llvm", "mlir", "protobuf", "z3", "-dev") if name in packages]


def test_an_onnx_model_converts_and_runs(root, want):
    root.check("model.onnx", want)
    root.run("paddle-mlir convert model.onnx -o converted.pdmodel --check")
    [got] = peers.paddle_runner(root.work / "converted.pdmodel")(X).values()
    assert_matches({"y": got}, {"y": want})
    assert list(root.folder.glob("root/.cache/paddle-mlir/compiled/*"))


def test_a_paddle_model_converts_and_runs(root):
    paddle = peers.import_paddle()
    layers = paddle.static.nn
    path = save_paddle(paddle, root.work, lambda x: layers.batch_norm(layers.conv2d(x, 8, 3)), X)
    [want] = peers.paddle_runner(path)(X).values()
    root.check("model.pdmodel", want)
    root.run("paddle-mlir convert model.pdmodel -o converted.onnx")
    [got] = peers.onnxruntime_runner(root.work / "converted.onnx")(X).values()
    assert_matches({"y": got}, {"y": want})


@pytest.mark.parametrize(("file", "name"), [("mine.pdll", "P"), ("mish.py", "mish")])
def test_a_pattern_is_checked_and_applied(root, want, file, name):
    verdict = root.run(f"paddle-mlir check-patterns --strict {file}")
    assert verdict.startswith((f"{name}: proved", f"{name}: tested"))
    assert f"{name}: 1 hit" in root.run(
        f"paddle-mlir info model.onnx --count-hits --patterns {file}"
    )
    root.check("model.onnx", want, f"--patterns {file}")


def test_the_tool_and_python_write_libraries(root, want):
    root.run("paddle-mlir compile model.onnx --cpu x86-64,x86-64-v3,x86-64-v4 -o libtool.so")
    root.run("""python -c 'import paddle_mlir as p; p.write_library("model.onnx", "libpy.so")'""")
    for library in ("libtool.so", "libpy.so"):
        root.check(library, want)
        needed = {line.split()[0] for line in root.run(f"ldd ./{library}").splitlines()}
        assert {name for name in needed if name.startswith("lib")} <= {"libc.so.6", "libm.so.6"}
