"""Every element type through the tools and Python, and the ways to store one."""

import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from support import normal, save_onnx, tool

import paddle_mlir

FLOATS = {"bfloat16": "bf16", "float16": "f16", "float32": "f32", "float64": "f64"}
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def succeed(*arguments):
    done = tool("paddle-mlir", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
def test_each_command_takes_and_gives_it(tmp_path, dtype):
    x = (np.abs(normal(4, 9)) * 20).astype("u1").astype(dtype)
    path = save_onnx(tmp_path, "y=Transpose(x)", {"x": x})
    np.save(tmp_path / "x.npy", x)
    given = f"--input=x={tmp_path}/x.npy"
    succeed("run", path, given, "-o", tmp_path)
    written = np.load(tmp_path / "y.npy")
    if dtype == "bfloat16":
        written = written.view(ml_dtypes.bfloat16)
    np.testing.assert_array_equal(written, x.T, strict=True)
    assert f"y: {dtype} 9x4 = " in succeed("run", path, "--random-inputs")
    assert "median" in succeed("bench", path, "--seconds=0")
    assert "'y' matches" in succeed("convert", path, "-o", tmp_path / "out.onnx", "--check")
    np.testing.assert_array_equal(paddle_mlir.compile(path).run({"x": x})["y"], x.T, strict=True)


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_correct_fusion_passes_both_checks(tmp_path, dtype):
    body = "a=Div(x,r) e=Erf(a) p=Add(e,one) h=Mul(x,half) y=Mul(h,p)"
    numbers = {k: np.array(v, dtype) for k, v in {"r": 2**0.5, "one": 1, "half": 0.5}.items()}
    path = save_onnx(tmp_path, body, {"x": normal(8, 40).astype(dtype)}, numbers)
    printed = succeed("convert", path, "-o", tmp_path / "m.mlir", "--verify-rewrites", "--check")
    assert "paddle.gelu" in printed and "unchecked: 0" in printed and "'y' matches" in printed


def test_python_finds_bfloat16_or_names_its_package(tmp_path):
    path = save_onnx(tmp_path, "y=Neg(x)", {"x": normal(2).astype("bfloat16")})
    text = "import sys, paddle_mlir; {}; print(paddle_mlir.compile(sys.argv[1]).inputs[0].dtype)"
    found, lacking = (
        subprocess.run(
            [sys.executable, "-c", text.format(line), path], capture_output=True, text=True
        )
        for line in ("pass", "sys.modules['ml_dtypes'] = None")
    )
    assert found.stdout == "bfloat16\n"
    assert "'x' is bfloat16, which NumPy lacks: install the package ml_dtypes" in lacking.stderr


@pytest.mark.parametrize("element", ["tf32", "i7", "i128", "f80", "f8E5M2", "si32", "ui1"])
@pytest.mark.parametrize("as_input", [True, False])
def test_other_numbers_are_refused_by_name(tmp_path, element, as_input):
    kind, zero = f"tensor<2x{element}>", "0.0" if "f" in element else "0"
    argument, line = f"%x: {kind}", f"%x = onnx.Constant dense<{zero}> : {kind}\n"
    path = tmp_path / "m.mlir"
    path.write_text(
        f"func.func @main({argument if as_input else ''}) -> {kind} {{\n"
        f"{'' if as_input else line}return %x : {kind} }}"
    )
    with pytest.raises(paddle_mlir.Error, match=f"m.mlir:.* tensors of '{element}' are not supp"):
        paddle_mlir.compile(path)


@pytest.mark.parametrize("element", ["index", "complex<f32>", "vector<2xf32>"])
def test_what_is_no_number_is_refused(tmp_path, element):
    kind, path = f"tensor<2x{element}>", tmp_path / "m.mlir"
    path.write_text(f"func.func @main(%x: {kind}) -> {kind} {{ return %x : {kind} }}")
    with pytest.raises(paddle_mlir.Error, match="'input0' is not a tensor of a type that can be"):
        paddle_mlir.compile(path)
    for suffix in (".onnx", ".json", ".pdmodel", ".py"):
        with pytest.raises(paddle_mlir.Error, match=r"m\.mlir"):
            paddle_mlir.load(path).save(path.with_suffix(suffix))
    assert tool("paddle-mlir", "info", path).returncode == 1


BYTES = np.uint8([0, 1, 2, 255, 128, 0] * 4)
BOOLS = "n=Not(x) a=And(x,w) c=Cast<to=1>(x) e=Equal(x,w) y=Where(w,c,f)"


@pytest.mark.parametrize("route", ["tuned", "plain", "library", "stored"])
def test_any_byte_but_zero_is_true(tmp_path, route):
    x, w, f = BYTES.view(bool), np.roll(BYTES, 1).view(bool), normal(24)
    path = save_onnx(tmp_path, BOOLS, {"x": x}, {"w": w, "f": f}, outputs="n a c e y x")
    assert w.tobytes() in path.read_bytes()
    if route == "library":
        succeed("compile", path, "-o", path := tmp_path / "libm.so")
    if route == "stored":
        paddle_mlir.load(path).save(path := tmp_path / "m.mlir")
        stored = np.minimum(w.view("u1"), 1).tobytes().hex()
        assert stored in path.read_text()
        path.write_text(path.read_text().replace(stored, w.tobytes().hex().upper()))
    got = paddle_mlir.compile(path, optimize=route != "plain").run({"x": x})
    np.save(tmp_path / "given.npy", x)
    succeed("run", path, f"--input=x={tmp_path}/given.npy", "-o", tmp_path)
    x, w = BYTES != 0, np.roll(BYTES, 1) != 0
    want = {"n": ~x, "a": x & w, "c": x.astype("f"), "e": x == w, "x": x}
    for name, array in (want | {"y": np.where(w, want["c"], f)}).items():
        assert got[name].tobytes() == np.load(tmp_path / f"{name}.npy").tobytes() == array.tobytes()


def run_with_header(folder, header):
    x, text = normal(2, 3), header.encode().ljust(117) + b"\n"
    given = folder / "x.npy"
    given.write_bytes(b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text + x.tobytes())
    path = save_onnx(folder, "y=Neg(x)", {"x": x})
    return tool("paddle-mlir", "run", path, f"--input=x={given}", "-o", folder)


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize(
    "header",
    [
        "{'descr' : '<f4' , 'fortran_order' : True , 'shape' : ( 2 , 3 ) }",
        '{"shape":(2,3,),"fortran_order":True,"descr":"<f4",}',
        "{u'descr': u'f4',\n\t'fortran_order': False, 'shape': (2L, 3L)}",
        "{'descr': 'float32', 'fortran_order': False, # 'fortran_order': True\n 'shape': (2, 3)}",
    ],
)
def test_a_npy_header_is_read_as_numpy_reads_it(tmp_path, header):
    done = run_with_header(tmp_path, header)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), -np.load(tmp_path / "x.npy"))


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("{'descr': '<f4', 'shape': (2, 3)}", "damaged header"),
        ("{'descr': '<f4', 'fortran_order': 1, 'shape': (2, 3)}", "damaged header"),
        ("{'descr': '<f4', 'fortran_order': False, 'shape': (2 3)}", "damaged header"),
        ("{'descr': '<f48', 'fortran_order': False, 'shape': (2, 3)}", "does not hold"),
        ("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (2, 3)}", "does not hold"),
    ],
)
def test_any_other_npy_header_is_refused(tmp_path, header, message):
    done = run_with_header(tmp_path, header)
    assert done.returncode == 1 and message in done.stderr
