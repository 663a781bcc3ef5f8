"""Bad input gets status 1 and a message that names the cause."""

import numpy as np
import onnx
import pytest
from support import append_op, normal, save_onnx, save_paddle, tool

import paddle_mlir

X = {"x": normal(2, 3, 8, 8)}


def refusal(*arguments):
    done = tool("paddle-mlir", *arguments)
    assert done.returncode == 1, done.stderr
    return done.stderr


def try_model(path, *more):
    return refusal("run", path, "--random-inputs", *more)


@pytest.fixture
def program(paddle, tmp_path):
    return save_paddle(paddle, tmp_path, lambda x: paddle.nn.Conv2D(3, 4, 3)(x), X, (0, 2))


def edit_conv(paddle, path, change):
    program = paddle.base.proto.framework_pb2.ProgramDesc.FromString(path.read_bytes())
    change(next(op for op in program.blocks[0].ops if op.type == "conv2d"))
    path.write_bytes(program.SerializeToString())


def test_missing_files(program, tmp_path):
    assert "absent.onnx': No such file" in try_model(tmp_path / "absent.onnx")
    program.with_suffix(".pdiparams").unlink()
    assert "model.pdiparams': No such file" in try_model(program)
    assert "the weights file is missing" in try_model(program)
    program.unlink()
    assert "holds no .pdmodel" in try_model(tmp_path)


@pytest.mark.parametrize("suffix", [".pdmodel", ".pdiparams", ".onnx"])
def test_a_file_cut_anywhere_is_refused(program, tmp_path, suffix):
    if suffix == ".onnx":
        program = save_onnx(tmp_path, "y=Conv(x,w)", X, {"w": normal(4, 3, 3, 3)})
    path = program.with_suffix(suffix)
    whole = path.read_bytes()
    for length in range(0, len(whole) * 9 // 10, len(whole) // 40):
        path.write_bytes(whole[:length])
        with pytest.raises(paddle_mlir.Error, match=f"(?=.*model{suffix}).*(truncated|empty)"):
            paddle_mlir.load(program)


def test_weights_of_another_model(paddle, program, tmp_path):
    (tmp_path / "other").mkdir()
    other = save_paddle(paddle, tmp_path / "other", lambda x: paddle.nn.Conv2D(3, 5, 3)(x), X)
    message = try_model(program, "--params", other.with_suffix(".pdiparams"))
    assert "'conv2d_0.b_0' is float32 5 in the file, but float32 4 in the program" in message
    weights = program.with_suffix(".pdiparams")
    weights.write_bytes(weights.read_bytes() + b"more")
    assert "4 bytes follow the last weight" in try_model(program)
    weights.write_text("<html>Sign in to download this file</html>")
    assert "is not a Paddle weights file" in try_model(program)


def test_unsupported_paddle_ops_are_all_named(paddle, tmp_path):
    def build(x):
        for name in ["lgamma", "relu", "lgamma", "erfinv"]:
            x = append_op(paddle, name, x)
        return x

    path = save_paddle(paddle, tmp_path, build, X)
    assert "op 1 (lgamma_0.tmp_0): error: the op 'lgamma' is not supported" in try_model(path)
    report = refusal("info", path)
    assert "2  the op 'lgamma' is not supported" in report
    assert "1  the op 'erfinv' is not supported" in report


@pytest.mark.parametrize(
    ("attribute", "message"),
    [
        ({"name": "novelty", "type": 0, "i": 1}, "conv2d with attribute 'novelty' is not"),
        ({"name": "fuse_relu", "type": 6, "b": True}, "conv2d with attribute 'fuse_relu' is not"),
        ({"name": "groups", "type": 0, "i": 3}, "3 groups, which do not divide"),
        ({"name": "strides", "type": 3, "ints": [0, 1]}, "needs 2 strides of at least 1"),
        ({"name": "strides", "type": 2, "s": "2"}, "attribute 'strides' of type STRING"),
    ],
)
def test_no_paddle_attribute_is_passed_over(paddle, program, attribute, message):
    def change(op):
        for old in [old for old in op.attrs if old.name == attribute["name"]]:
            op.attrs.remove(old)
        op.attrs.add(**attribute)

    edit_conv(paddle, program, change)
    assert message in try_model(program)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("t=custom.Magic(x) y=Relu(t)", "node 0 (t): error: the ONNX op 'custom.Magic' is not"),
        ("y=Relu<novelty=1>(x)", "Relu has the unknown attribute 'novelty'"),
        ("y=Softmax<axis=1.5>(x)", "attribute 'axis' failed to satisfy"),
        ("y=Softmax<axis=4>(x)", "softmax has axis 4, which is out of range for rank 4"),
        ("y=Add(x,ghost)", "'ghost' is no input, initializer or output"),
        ("t=Transpose(x) y=Add(x,t)", "cannot broadcast sizes 8 and 2 on axis 3"),
    ],
)
def test_bad_onnx_node(tmp_path, body, message):
    assert message in try_model(save_onnx(tmp_path, body, X))


def test_external_data_stays_inside_the_folder(tmp_path):
    w = normal(8, 64)
    path = save_onnx(tmp_path, "y=MatMul(x,w)", X, {"w": w})
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="w.bin")
    np.testing.assert_allclose(paddle_mlir.compile(path).run(X)["y"], X["x"] @ w, atol=1e-5)
    path.write_bytes(path.read_bytes().replace(b"w.bin", b"../wb"))
    assert "'../wb' is not a file inside the model's folder" in try_model(path)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (normal(1, 4, 8, 8), "input 'x' has shape 1x4x8x8, but the model takes ?x3x?x8"),
        (normal(3, 8, 8), "input 'x' has shape 3x8x8, but the model takes ?x3x?x8"),
        (np.zeros((1, 3, 8, 8)), "input 'x' is float64, but the model takes float32"),
        (normal(1, 3, 2, 8), "conv2d has an input of height 2, but needs at least 3"),
    ],
)
def test_wrong_input(program, tmp_path, array, message):
    np.save(tmp_path / "x.npy", array)
    assert message in refusal("run", program, "--input", f"x={tmp_path}/x.npy")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shape", "x=1x4x8x8"], "input 'x' has shape 1x4x8x8, but the model takes ?x3x?x8"),
        (["--shape", "q=1"], "no input 'q'; its inputs are: x"),
        (["--shape", "x=1,3"], "is not a shape such as"),
        (["--threads", "0"], "threads must be from 1"),
        (["--cpu", "abacus"], "'abacus' is not a processor"),
        (["--input", f"x={__file__}"], "is not a .npy file"),
        ([], "input 'x' is missing"),
    ],
)
def test_wrong_argument(program, arguments, message):
    assert message in refusal("run", program, *arguments)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(
    ("body", "bad", "message"),
    [
        ("y=Gather(w,i)", [0, 6], "gather has an index that is out of range"),
        ("y=Div(i,i)", [1, 0], "an integer is divided by zero"),
        ("y=Reshape(w,i)", [4, 2], "reshape cannot turn 6 elements into 8"),
        ("y=ConstantOfShape(i)", [2**40, 2**40], "not enough memory"),
    ],
)
def test_bad_values_are_caught_at_run_time(tmp_path, body, bad, message, optimize):
    good = {"i": np.array([2, 3])}
    model = paddle_mlir.compile(
        save_onnx(tmp_path, body, good, {"w": normal(6)}), optimize=optimize
    )
    before = model.run(good)["y"]
    with pytest.raises(paddle_mlir.Error, match=message):
        model.run({"i": np.array(bad)})
    np.testing.assert_array_equal(model.run(good)["y"], before)
