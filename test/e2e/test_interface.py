"""The command-line tools and the Python package."""

import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import peers
import pytest
from support import ROOT, assert_matches, normal, save_onnx, save_paddle, tool

import paddle_mlir

X = {"x": normal(2, 8)}
W = normal(8, 40)


@pytest.fixture
def path(tmp_path):
    return save_onnx(tmp_path, "t=MatMul(x,w) y=Relu(t)", X, {"w": W}, outputs="y t", dynamic=(0,))


def succeed(*arguments):
    done = tool(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_module_methods_work_in_place(path):
    module = paddle_mlir.load(str(path))
    assert module.count_ops() == {"onnx.Constant": 1, "onnx.MatMul": 1, "onnx.Relu": 1}
    with pytest.warns(UserWarning, match="run --convert-onnx-to-paddle first"):
        assert module.run_passes("fuse-gelu,cse") is module
    assert module.optimize() is module
    assert module.count_ops() == {"paddle.constant": 1, "paddle.matmul": 1, "paddle.relu": 1}
    before = str(module)
    assert "paddle.relu" in before
    with pytest.raises(paddle_mlir.Error, match="no-such-pass"):
        module.run_passes("no-such-pass")
    paddle_mlir.compile(module, shapes={"x": (2, 8)})
    assert str(module) == before


def test_compiled_model_describes_itself(path):
    model = paddle_mlir.compile(path)
    assert model.inputs == [paddle_mlir.TensorSpec("x", np.dtype("float32"), (None, 8))]
    assert [(spec.name, spec.shape) for spec in model.outputs] == [
        ("y", (None, 40)),
        ("t", (None, 40)),
    ]
    assert paddle_mlir.compile(path, shapes={"x": (5, None)}).outputs[0].shape == (5, 40)
    with pytest.raises(paddle_mlir.Error, match="input 'x' is missing"):
        model.run({})


def test_any_memory_layout_gives_the_same_result(path):
    model = paddle_mlir.compile(path)
    for x in [np.asfortranarray(X["x"]), X["x"].astype(">f4"), np.repeat(X["x"], 2, 1)[:, ::2]]:
        assert_matches(model.run({"x": x}), model.run(X), 0)


def test_outputs_never_share_memory(tmp_path):
    path = save_onnx(tmp_path, "y=Identity(x) a=Neg(x) b=Identity(a)", X, outputs="y a b")
    model = paddle_mlir.compile(path)
    arrays = [X["x"], *model.run(X).values(), *model.run(X).values()]
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations(arrays, 2))
    np.testing.assert_array_equal(arrays[3], -X["x"])


def test_one_name_for_two_tensors_is_refused(tmp_path):
    kind, path = "tensor<2xf32>", tmp_path / "m.mlir"
    text = f"""func.func @main(%a: {kind} {{paddle.name = "a"}}, %b: {kind})
        -> ({kind} {{paddle.name = "output1"}}, {kind}) {{ return %a, %a : {kind}, {kind} }}"""
    path.write_text(text)
    outputs = paddle_mlir.compile(path).run({"a": normal(2), "input1": -normal(2)})
    assert_matches(outputs, {"output1": normal(2)}, 0)
    for old, new, message in [
        ("%a, %a", "%a, %b", "two different outputs have the name 'output1'"),
        ('"a"', '"input1"', "two inputs have the name 'input1'"),
    ]:
        path.write_text(text.replace(old, new))
        with pytest.raises(paddle_mlir.Error, match=message):
            paddle_mlir.compile(path)


def test_threads_share_one_compiled_model(path):
    model = paddle_mlir.compile(path, threads=2)

    def check(rows):
        x = normal(rows, 8)
        np.testing.assert_allclose(model.run({"x": x})["t"], x @ W, atol=1e-5)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(1, 1500, 3)))


def test_dimensions_of_one_name_must_agree(tmp_path):
    text = "g (float[n] a, float[n] b) => (float[n] y) { y=Add(a,b) }"
    onnx.save(onnx.parser.parse_model(f'<opset_import: ["" : 17]> {text}'), tmp_path / "m.onnx")
    assert paddle_mlir.compile(tmp_path / "m.onnx", shapes={"a": [3]}).inputs[1].shape == (3,)
    with pytest.raises(paddle_mlir.Error, match="its dimension 'n' is 3 in input 'a'"):
        paddle_mlir.compile(tmp_path / "m.onnx").run({"a": normal(3), "b": normal(4)})


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
def test_saved_ir_is_the_whole_model(path, suffix):
    for module in (paddle_mlir.load(path), paddle_mlir.load(path).optimize()):
        module.save(path.with_suffix(suffix))
        model = paddle_mlir.compile(path.with_suffix(suffix))
        assert_matches(model.run(X), peers.onnxruntime_runner(path)(X))


def test_translate_opt_and_run(paddle, tmp_path):
    def gelu(x):
        h = paddle.nn.Linear(8, 40)(x)
        full = [paddle.full([1], value) for value in (1.4142135381698608, 1.0, 0.5)]
        return h * (paddle.erf(h / full[0]) + full[1]) * full[2]

    program = save_paddle(paddle, tmp_path, gelu, X, (0,))
    succeed("paddle-translate", "--import-paddle", program, "-o", tmp_path / "a.mlir")
    assert '"erf_0.tmp_0"' in (tmp_path / "a.mlir").read_text()
    succeed("paddle-opt", "--fuse-gelu", tmp_path / "a.mlir", "-o", tmp_path / "b.mlir")
    counts = paddle_mlir.load(tmp_path / "b.mlir").count_ops()
    assert counts["paddle.gelu"] == 1
    assert not {"paddle.erf", "paddle.full", "paddle.multiply"} & set(counts)

    np.save(tmp_path / "x.npy", np.asfortranarray(X["x"]))
    out = tmp_path / "out"
    succeed("paddle-mlir", "run", tmp_path / "b.mlir", f"--input=x={tmp_path}/x.npy", "-o", out)
    [(name, want)] = peers.paddle_runner(program)(X).items()
    assert peers.relative_error(np.load(out / f"{name.replace('/', '_')}.npy"), want) < 1e-5


def test_info(path):
    report = succeed("paddle-mlir", "info", path)
    for line in ["x: float32 ?x8", "y: float32 ?x40", "1  onnx.MatMul"]:
        assert line in report


def test_bench_profiles_each_kernel(path):
    report = succeed("paddle-mlir", "bench", path, "--shape=x=3x8", "--profile", "--seconds=0")
    assert "matmul t" in report
    assert "5 runs: best" in report


@pytest.mark.parametrize(
    "modules", ["paddle_mlir, paddle, onnx, onnxruntime", "onnxruntime, onnx, paddle, paddle_mlir"]
)
def test_coexists_with_the_other_protobufs(paddle, path, tmp_path, modules):
    program = save_paddle(paddle, tmp_path, lambda x: x * x, X)
    script = f"""import sys, numpy, {modules}
onnx.load(sys.argv[1]), onnxruntime.InferenceSession(sys.argv[1]), paddle.ones([2]).exp()
for path in sys.argv[1:]:
    print(len(paddle_mlir.compile(path).run({{"x": numpy.ones((2, 8), "f")}})))"""
    output = subprocess.check_output([sys.executable, "-c", script, path, program], text=True)
    assert output.split() == ["2", "1"]


def test_needs_no_framework():
    script = f"""import sys, paddle_mlir
paddle_mlir.compile({str(ROOT / "docs/examples/gelu.mlir")!r})
print(sorted({{"paddle", "onnx", "onnxruntime"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
