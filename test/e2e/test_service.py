"""What a long-lived process does to a model: forks, signals, exits, reloads and pickles.

A scenario that could hang or crash runs as a script, in an interpreter of its own.
"""

import copy
import multiprocessing
import pickle
import platform
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, assert_matches, normal, save_onnx, tool

import paddle_mlir

X, W, B = normal(96, 128), normal(128, 128) / 11, normal(128)
WANT = {"y": np.tanh(X @ W + B)}
COMPILED = ["model.onnx", "libmodel.so"]

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import paddle_mlir

X, WANT = np.load("x.npy"), np.load("y.npy")
PATH = sys.argv[1]

def check(model):
    np.testing.assert_allclose(model.run({"x": X})["y"], WANT, atol=1e-5)

def count_threads():
    return len(os.listdir("/proc/self/task"))

def megabytes(column):
    return int(open("/proc/self/statm").read().split()[column]) * os.sysconf("SC_PAGESIZE") >> 20

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(120)
        work()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0

def keep_doing(work):
    started = threading.Event()
    def loop():
        while True:
            work()
            started.set()
    threading.Thread(target=loop, daemon=True).start()
    started.wait()
"""


def compile_library(source, name, *flags):
    done = tool("paddle-mlir", "compile", source, "-o", source.with_name(name), *flags)
    assert done.returncode == 0, done.stderr
    return source.with_name(name)


def save_dense(folder, *, default=False):
    """With `default`, a run may give b."""
    inputs = {"x": X} | ({"b": B} if default else {})
    return save_onnx(folder, "t=MatMul(x,w) u=Add(t,b) y=Tanh(u)", inputs, {"w": W, "b": B})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    body = """y=Loop<body=b(int64 i, bool c, float[1] s) => (bool d, float[1] t) {
        d=Identity(c) t=Neg(s) }>(n,,x)"""
    loop = save_onnx(folder, body, {"x": normal(1), "n": np.array(0)}).rename(folder / "loop.onnx")
    compile_library(loop, "libloop.so")
    compile_library(save_dense(folder), "libmodel.so")
    np.save(folder / "x.npy", X)
    np.save(folder / "y.npy", WANT["y"])
    return folder


def script(folder, path, text):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(text), path]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("path", COMPILED)
def test_a_child_gets_threads_of_its_own_and_drops_its_parents(folder, path):
    text = """
    module = paddle_mlir.load("model.onnx")
    paddle_mlir.compile(module)
    models = [paddle_mlir.compile(PATH, threads=3) for _ in range(2)]
    for model in models:
        check(model)
    del model

    def work():
        before = count_threads()
        check(models[0])
        assert count_threads() == before + 2
        models[1] = paddle_mlir.compile(module, threads=3)
        check(models[1])

    in_child(lambda: (work(), in_child(work)))
    check(models[1])
    """
    script(folder, path, text)


@pytest.mark.parametrize("path", COMPILED)
def test_fork_while_other_threads_run_and_compile(folder, path):
    text = """
    model, module = paddle_mlir.compile(PATH, threads=2), paddle_mlir.load("model.onnx")
    keep_doing(lambda: model.run({"x": X}))
    keep_doing(lambda: paddle_mlir.compile(module))
    for _ in range(4):
        in_child(lambda: (check(model), check(paddle_mlir.compile(module))))
    """
    script(folder, path, text)


@pytest.mark.parametrize("path", COMPILED)
def test_exit_while_daemon_threads_run_and_compile(folder, path):
    text = """
    model = paddle_mlir.compile(PATH, threads=2)
    loop = paddle_mlir.compile("loop.onnx")
    endless = {"x": np.float32([1]), "n": np.array(2**62)}
    threading.Thread(target=loop.run, args=[endless], daemon=True).start()
    keep_doing(lambda: model.run({"x": X}))
    keep_doing(lambda: paddle_mlir.compile("model.onnx"))
    """
    script(folder, path, text)


@pytest.mark.parametrize("path", ["loop.onnx", "libloop.so"])
def test_a_signal_handler_runs_during_a_loop_and_may_stop_it(folder, path):
    text = """
    model, calls = paddle_mlir.compile(PATH), []

    def handle(*_):
        calls.append(model.run({"x": np.float32([2]), "n": np.array(1)})["y"][0])
        if len(calls) == 2:
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 0.1)

    signal.signal(signal.SIGALRM, handle)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        model.run({"x": np.float32([1]), "n": np.array(2**62)})
    except KeyboardInterrupt:
        calls.append(model.run({"x": np.float32([1]), "n": np.array(3)})["y"][0])
    assert calls == [-2, -2, -1]
    """
    script(folder, path, text)


def test_saving_leaves_the_signal_handlers_alone(folder):
    text = """
    seen = []
    signal.signal(signal.SIGUSR1, lambda *_: seen.append("reopen the logs"))
    paddle_mlir.load(PATH).save("saved.onnx")
    signal.raise_signal(signal.SIGUSR1)
    assert seen
    """
    script(folder, "model.onnx", text)


@pytest.mark.parametrize("path", COMPILED)
def test_threads_that_cannot_start_are_an_error_that_passes(folder, path):
    text = """
    import resource
    model = paddle_mlir.compile(PATH, threads=200)
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (megabytes(0) + 40 << 20, hard))
    try:
        check(model)
        sys.exit("200 threads started in 40 MB")
    except paddle_mlir.Error as error:
        assert "refused to start the model's threads" in str(error)
    resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
    check(model)
    """
    script(folder, path, text)


def test_compiling_needs_no_thread(folder):
    """No thread can start with a stack larger than the address space."""
    limits = "ulimit -s 16000000 && ulimit -v 8000000"
    run = f"{ROOT}/build/bin/paddle-mlir run model.onnx --input x=x.npy -o alone"
    subprocess.run(["sh", "-c", f"{limits} && {run}"], cwd=folder, check=True)
    assert_matches({"y": np.load(folder / "alone/y.npy")}, WANT)


def test_c_contexts_survive_forks_interrupts_and_exit(folder):
    source = Path(__file__).with_name("service.c")
    flags = ["-pthread", "-I.", "-L.", "-lmodel", "-lloop", "-Wl,-rpath,."]
    subprocess.run(["cc", "-Wall", "-Werror", source, *flags], cwd=folder, check=True)
    printed = subprocess.check_output(["./a.out"], cwd=folder, text=True, timeout=600)
    assert printed == f"{np.tanh(B[0]):.4f} in 20 children; the run was interrupted\n"


def test_steps_and_reloads_leave_memory_and_descriptors_flat(folder, tmp_path):
    """Each step folds the factor into a new 16 MB of weights."""
    weights = {"w": normal(2048, 2048), "k": np.float32(3)}
    path = save_onnx(tmp_path, "t=Mul(w,k) y=MatMul(x,t)", {"x": normal(1, 2048)}, weights)
    compile_library(path, "libwide.so")
    text = """
    module, sizes = paddle_mlir.load(PATH + "/model.onnx"), []
    for _ in range(12):
        paddle_mlir.compile(module)
        module.save(PATH + "/out.json")
        paddle_mlir.compile(PATH + "/libwide.so").run({"x": np.ones((1, 2048), "f")})
        sizes.append((megabytes(1), len(os.listdir("/proc/self/fd"))))
    assert sizes[-1][0] - sizes[3][0] < 64 and sizes[-1][1] == sizes[0][1], sizes
    assert "paddle-mlir-model" not in open("/proc/self/maps").read()
    """
    script(folder, tmp_path, text)


def test_each_load_gives_the_library_that_is_at_the_path(tmp_path):
    x = {"x": np.float32([1, -2])}
    results = {"Neg": [-1, 2], "Abs": [1, 2], "Relu": [1, 0]}
    for op in results:
        compile_library(save_onnx(tmp_path, f"y={op}(x)", x), f"lib{op}.so")
    kept = []
    for op in [*results, *results]:
        # In place, as `cp` does it.
        shutil.copyfile(tmp_path / f"lib{op}.so", tmp_path / "libcurrent.so")
        for name in (f"lib{op}.so", "libcurrent.so"):
            kept.append((paddle_mlir.compile(tmp_path / name), results[op]))
            paddle_mlir.compile(tmp_path / name, threads=2)
    (tmp_path / "libcurrent.so").write_bytes(b"")
    for model, want in kept:
        assert model.run(x)["y"].tolist() == want


@pytest.mark.parametrize("suffix", [".onnx", ".mlirbc", ".pdiparams"])
@pytest.mark.parametrize("kept", [0, 1])
def test_a_file_that_changes_stops_its_module_but_not_a_compiled_model(tmp_path, suffix, kept):
    file = tmp_path / f"saved{suffix}"
    path = file.with_suffix(".json") if suffix == ".pdiparams" else file
    paddle_mlir.load(save_dense(tmp_path, default=True)).save(path)
    module = paddle_mlir.load(path)
    model = paddle_mlir.compile(module)
    file.write_bytes(bytes(file.stat().st_size * kept))
    assert_matches(model.run({"x": X}), WANT)
    if suffix != ".pdiparams":
        assert_matches(model.run({"x": X, "b": -B}), {"y": np.tanh(X @ W - B)})
    steps = [module.optimize, lambda: paddle_mlir.compile(module), lambda: pickle.dumps(module)]
    steps += [lambda s=s: module.save(tmp_path / f"out.{s}") for s in ("onnx", "mlir", "mlirbc")]
    for step in steps:
        with pytest.raises(paddle_mlir.Error, match=f"saved{suffix}' .* has changed since"):
            step()


def test_a_module_outlives_a_file_that_is_replaced(tmp_path):
    path = save_dense(tmp_path)
    module = paddle_mlir.load(path)
    module.save(path)
    assert_matches(paddle_mlir.compile(module).run({"x": X}), WANT)


@pytest.mark.parametrize("name", COMPILED)
def test_a_pickle_needs_no_file(folder, tmp_path, name):
    path = Path(shutil.copy(folder / name, tmp_path))
    model = paddle_mlir.compile(path, threads=2)
    path.unlink()
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(copy.deepcopy(model))):
        assert (twin.inputs, twin.outputs) == (model.inputs, model.outputs)
        assert_matches(twin.run({"x": X}), WANT)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_matches(pool.submit(model.run, {"x": X}).result(), WANT)
        with pytest.raises(paddle_mlir.Error, match="input 'x' has shape 128"):
            pool.submit(model.run, {"x": B}).result()


def test_a_pickle_keeps_the_inputs_with_a_default(tmp_path):
    module = pickle.loads(pickle.dumps(paddle_mlir.load(save_dense(tmp_path, default=True))))
    model = pickle.loads(pickle.dumps(paddle_mlir.compile(module)))
    assert model.overridable == ["b"]
    assert_matches(model.run({"x": X, "b": -B}), {"y": np.tanh(X @ W - B)})


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")
def test_a_pickle_for_another_machine_is_refused(folder):
    whole = pickle.dumps(paddle_mlir.compile(folder / "model.onnx", cpu="x86-64-v2"))
    with pytest.raises(paddle_mlir.Error, match=r"not compiled by paddle-mlir .* for x86_64"):
        pickle.loads(whole.replace(b" for x86_64", b" for mips64"))
    lacking = "gfni" if "fma4" in Path("/proc/cpuinfo").read_text() else "fma4"
    with pytest.raises(paddle_mlir.Error, match=f"needs {lacking}, which this processor lacks"):
        pickle.loads(whole.replace(b"sse3", lacking.encode(), 1))
