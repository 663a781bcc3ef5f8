"""Models compiled ahead of time, used from C, from the tools and from Python."""

import os
import platform
import re
import shutil
import subprocess

import numpy as np
import peers
import pytest
from support import ROOT, assert_matches, normal, save_onnx, tool

import paddle_mlir

BODY = "c=Conv<pads=[1,1,1,1]>(x,w) r=Relu(c) p=ReduceMean<axes=[2,3],keepdims=0>(r)"
BODY += " e=Erf(p) y=Softmax(e)"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")


@pytest.fixture
def source(tmp_path):
    return save_onnx(
        tmp_path,
        BODY,
        {"x": normal(2, 16, 9, 9)},
        {"w": normal(24, 16, 3, 3) / 12},
        dynamic=(0, 2, 3),
    )


def build(source, name, *flags):
    result = tool("paddle-mlir", "compile", source, "-o", source.parent / name, *flags)
    assert result.returncode == 0, result.stderr
    return source.parent / name


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


def what_the_example_prints(source):
    (y,) = peers.onnxruntime_runner(source)({"x": np.ones((2, 16, 2, 2), np.float32)}).values()
    return f"y[0] = {y[0, 0]:.4f}\n"


def test_c_example_needs_nothing_of_the_compiler(source, tmp_path):
    want = what_the_example_prints(source)
    build(source, "libmodel.so")
    source.unlink()
    run(
        "cc",
        "-std=c99",
        "-Wall",
        "-Werror",
        ROOT / "docs/examples/c/main.c",
        "-I.",
        "-L.",
        "-lmodel",
        "-Wl,-rpath,.",
        cwd=tmp_path,
    )
    assert run("./a.out", cwd=tmp_path) == want
    needed = {
        line.split("[")[1].partition(".so")[0]
        for line in run("readelf", "-d", "libmodel.so", cwd=tmp_path).splitlines()
        if "NEEDED" in line
    }
    assert {name for name in needed if not name.startswith("ld-")} <= {"libm", "libc"}


def test_it_exports_the_functions_of_the_runtime_and_nothing_else(source, tmp_path):
    defined = (ROOT / "lib/Runtime/Library/CApi.cpp").read_text()
    names = set(re.findall(r"^\w[^(\n]*paddle_mlir_(\w+)\(", defined, re.MULTILINE))
    assert {"run", "cpu"} <= names
    want = {f"{prefix}_{name}" for prefix in ("paddle_mlir", "model") for name in names}
    symbols = run("nm", "-D", "--defined-only", "-j", build(source, "libmodel.so"), cwd=tmp_path)
    assert set(symbols.split()) == want


def test_python_and_the_tools_load_it(source, tmp_path):
    library = build(source, "odd 名-1.so")
    model = paddle_mlir.compile(library, threads=2)
    assert [(port.name, port.shape) for port in model.inputs] == [("x", (None, 16, None, None))]
    inputs = {"x": normal(3, 16, 21, 30)}
    want = peers.onnxruntime_runner(source)(inputs)
    assert_matches(model.run(inputs), want)
    with pytest.raises(paddle_mlir.Error, match="input 'x' has shape 1x3x4x4"):
        model.run({"x": normal(1, 3, 4, 4)})
    np.save(tmp_path / "x.npy", inputs["x"])
    assert (
        tool(
            "paddle-mlir", "run", library, "--input", f"x={tmp_path}/x.npy", "-o", tmp_path
        ).returncode
        == 0
    )
    assert_matches({"y": np.load(tmp_path / "y.npy")}, want)
    assert "median" in tool("paddle-mlir", "bench", library, "--seconds", 0).stdout
    assert "compiled already" in tool("paddle-mlir", "info", library).stderr


def test_a_library_that_is_compiled_anew_is_loaded_anew(source):
    first = paddle_mlir.compile(build(source, "libm.so"))
    second = paddle_mlir.compile(build(source, "libm.so", "--shape", "x=1x16x5x5"))
    assert (first.inputs[0].shape[0], second.inputs[0].shape[0]) == (None, 1)


def test_the_same_model_gives_the_same_bytes(source):
    assert build(source, "libm.so").read_bytes() == build(source, "libm.so").read_bytes()


def test_four_threads_leave_memory_flat_and_two_models_share_a_program(source, tmp_path):
    build(source, "libfirst.so")
    build(save_onnx(tmp_path, "y=Neg(x)", {"x": normal(1)}), "libsecond.so")
    run(
        "cc",
        "-pthread",
        ROOT / "test/e2e/many_calls.c",
        "-I.",
        "-L.",
        "-lfirst",
        "-lsecond",
        "-Wl,-rpath,.",
        cwd=tmp_path,
    )
    calls, warm_kb, final_kb = map(int, run("./a.out", cwd=tmp_path).split())
    assert calls == 10_000 and final_kb - warm_kb < 512


@on_x86
def test_missing_instructions_are_an_error(source, tmp_path):
    build(source, "libmodel.so", "--cpu", "x86-64-v4")
    run(
        "cc", ROOT / "docs/examples/c/main.c", "-I.", "-L.", "-lmodel", "-Wl,-rpath,.", cwd=tmp_path
    )
    result = subprocess.run(
        ["qemu-x86_64", "-cpu", "Nehalem", "./a.out"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 1 and "which this processor lacks" in result.stderr
    build(source, "libmodel.so", "--cpu", "x86-64")
    assert run(
        "qemu-x86_64", "-cpu", "core2duo", "./a.out", cwd=tmp_path
    ) == what_the_example_prints(source)


def test_python_writes_one_with_no_compiler_at_hand(source, tmp_path, monkeypatch):
    inputs = {"x": normal(1, 16, 12, 7)}
    monkeypatch.setenv("PATH", "/none")
    paddle_mlir.write_library(source, tmp_path / "libmine.so", {"x": (1, 16, None, 7)})
    model = paddle_mlir.compile(tmp_path / "libmine.so")
    assert model.inputs[0].shape == (1, 16, None, 7)
    assert_matches(model.run(inputs), peers.onnxruntime_runner(source)(inputs))
    assert "mine_create" in (tmp_path / "libmine.h").read_text()


@on_x86
@pytest.mark.parametrize("name", ["libmodel.so", "libmodel.o"])
def test_the_best_of_several_processors_is_taken(source, tmp_path, name):
    build(source, name, "--cpu", "x86-64-v3,x86-64-v4,x86-64-v2")
    example = (ROOT / "docs/examples/c/main.c").read_text()
    example = example.replace("int main(void) {", "int main(void) { puts(model_cpu());")
    is_object = name.endswith(".o")
    (tmp_path / "main.c").write_text(
        example.replace("model_", "paddle_mlir_") if is_object else example
    )
    runtime = [ROOT / "build/lib/libPaddleMLIRRuntime.a", "-lstdc++", "-lm"] * is_object
    run("cc", "main.c", name, *runtime, "-Wl,-rpath,.", cwd=tmp_path)

    def on(cpu):
        command = ["qemu-x86_64", "-cpu", cpu, "./a.out"] if cpu else ["./a.out"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    # The loader lists the levels that this machine has, the highest first.
    levels = run("/lib64/ld-linux-x86-64.so.2", "--help", cwd=tmp_path)
    here = re.findall(r"(x86-64-v\d) \(supported", levels)[0]
    want = what_the_example_prints(source)
    for cpu, chosen in [(None, here), ("Haswell", "x86-64-v3"), ("Nehalem", "x86-64-v2")]:
        assert on(cpu).stdout == f"{chosen}\n{want}"
    assert "which this processor lacks" in on("core2duo").stderr


@on_x86
def test_a_process_takes_the_best_that_it_can_run(source):
    """Few machines have Bulldozer's instructions, so the one with wider vectors is passed over."""
    inputs = {"x": normal(1, 16, 12, 7)}
    model = paddle_mlir.compile(source, cpu="bdver2,x86-64")
    assert_matches(model.run(inputs), peers.onnxruntime_runner(source)(inputs))


@on_x86
def test_code_uses_no_instructions_that_the_library_cannot_test_for(source, tmp_path):
    """Diamond Rapids has APX, whose 16 more registers LLVM would use at once, and AVX10."""
    build(source, "model.o", "--cpu", "diamondrapids")
    code = run("llvm-objdump-22", "-d", "--no-show-raw-insn", "model.o", cwd=tmp_path)
    assert "%zmm" in code
    assert not re.findall(r"%r(?:1[6-9]|[23]\d)|\{nf\}|\b(?:push2|pushp|ccmp|vminmax|vucomx)", code)


@on_x86
def test_aarch64_object_under_qemu(source, tmp_path):
    assert (
        "as an .o file"
        in tool(
            "paddle-mlir", "compile", source, "--cpu", "aarch64", "-o", tmp_path / "m.so"
        ).stderr
    )
    build(source, "libmodel.o", "--cpu", "cortex-a72")
    build(source, "libnewer.o", "--cpu", "neoverse-n1")
    example = (ROOT / "docs/examples/c/main.c").read_text()
    (tmp_path / "main.c").write_text(example.replace("model_", "paddle_mlir_"))
    run("aarch64-linux-gnu-gcc", "-c", "main.c", cwd=tmp_path)
    sources = list((ROOT / "lib/Runtime").rglob("*.cpp"))
    run("aarch64-linux-gnu-g++", "-std=c++20", "-c", f"-I{ROOT}/include", *sources, cwd=tmp_path)
    link = ["aarch64-linux-gnu-g++", "-static", "-pthread", "main.o"]
    link += [f"{path.stem}.o" for path in sources]
    want = what_the_example_prints(source)
    for name, cpu in [("libmodel.o", "cortex-a72"), ("libnewer.o", "neoverse-n1")]:
        run(*link, name, cwd=tmp_path)
        assert run("qemu-aarch64", "-cpu", cpu, "./a.out", cwd=tmp_path) == want
    result = subprocess.run(
        ["qemu-aarch64", "-cpu", "cortex-a72", "./a.out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "which this processor lacks" in result.stderr


def test_refusals(source, tmp_path):
    for cpus, message in [
        ("x86-64,aarch64", "are of two architectures"),
        ("x86-64,", "include an empty name"),
        ("x86-64,none", "'none' is not a processor"),
    ]:
        with pytest.raises(paddle_mlir.Error, match=message):
            paddle_mlir.write_library(source, tmp_path / "m.so", cpu=cpus)
    assert ".so or an .o" in tool("paddle-mlir", "compile", source, "-o", tmp_path / "m.dll").stderr
    assert [file.name for file in tmp_path.iterdir()] == ["model.onnx"]
    shutil.copy(source, tmp_path / "text.so")
    run("cc", "-shared", "-xc", os.devnull, "-o", "other.so", cwd=tmp_path)
    for name, message in [
        ("text.so", "not a library"),
        ("other.so", "not a compiled model"),
        ("absent.so", "No such file"),
    ]:
        with pytest.raises(paddle_mlir.Error, match=f"{name}: error: .*{message}"):
            paddle_mlir.compile(tmp_path / name)
