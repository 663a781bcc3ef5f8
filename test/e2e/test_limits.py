"""Each limit of docs/limits.md, from both sides, with 4 GB of address space."""

import resource

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from support import normal, save_onnx, tool

import paddle_mlir

FLOAT, BOOL = TensorProto.FLOAT, TensorProto.BOOL


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def succeed(*command):
    done = tool(*command, preexec_fn=limit_memory)
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout


def refusal(*command):
    done = tool(*command, preexec_fn=limit_memory)
    assert done.returncode == 1, done.stderr[:2000]
    return done.stderr


def info(path):
    return refusal("paddle-mlir", "info", path)


def run(path, *flags, **inputs):
    for name, array in inputs.items():
        np.save(path.with_name(f"{name}.npy"), array)
        flags += ("--input", f"{name}={path.with_name(name)}.npy")
    succeed("paddle-mlir", "run", path, *flags, "-o", path.parent)
    return np.load(path.with_name("y.npy"))


def encode(number, payload):
    """A length-delimited field of protobuf."""
    head, rest = bytearray([number << 3 | 2]), len(payload)
    while rest > 127:
        head.append(rest & 127 | 128)
        rest >>= 7
    return bytes([*head, rest]) + payload


def save_graph(path, nodes, shape, extra=b""):
    x, y = (helper.make_tensor_value_info(name, FLOAT, shape) for name in "xy")
    graph = helper.make_graph(nodes, "g", [x, helper.make_tensor_value_info("c", BOOL, [])], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    path.write_bytes(model.SerializeToString() + encode(7, extra))
    return path


def nest_branches(depth):
    """A node that gives -x if c, and else x. Python's protobuf cannot build it so deep."""
    node = helper.make_node("Neg", ["x"], [f"y{depth}"]).SerializeToString()
    for level in range(depth, 0, -1):
        name, kind = f"y{level}", onnx.AttributeProto.GRAPH
        outputs = [helper.make_tensor_value_info(name, FLOAT, [2])]
        otherwise = helper.make_graph(
            [helper.make_node("Identity", ["x"], [name])], "", [], outputs
        )
        then = encode(1, node) + encode(12, outputs[0].SerializeToString())
        head = helper.make_node("If", ["c"], [f"y{level - 1 or ''}"], else_branch=otherwise)
        attribute = onnx.AttributeProto(name="then_branch", type=kind).SerializeToString()
        node = head.SerializeToString() + encode(5, attribute + encode(6, then))
    return encode(1, node)


def nest_text(depth):
    opening = "paddle.if %c : (tensor<i1>) -> () {\n" * depth
    closing = "paddle.yield } else { paddle.yield }\n" * depth
    return f"func.func @main(%c: tensor<i1>) {{\n{opening}{closing}return }}"


def test_nesting_at_the_limit(tmp_path):
    source, x = save_graph(tmp_path / "m.onnx", [], [2], nest_branches(64)), normal(2)
    for name in ["out.onnx", "m.pdmodel", "out.json", "m.mlir", "m.mlirbc"]:
        succeed("paddle-mlir", "convert", source, "-o", tmp_path / name)
        np.testing.assert_array_equal(run(tmp_path / name, x=x, c=True), -x)


def test_nesting_past_the_limit(tmp_path):
    regions, brackets = "nest too deeply: the limit is 64", "nests too deeply: the limit is 512"
    for depth in (65, 2000):
        assert regions in info(save_graph(tmp_path / "m.onnx", [], [2], nest_branches(depth)))
    text, bytecode = tmp_path / "m.mlir", tmp_path / "m.mlirbc"
    text.write_text(nest_text(65))
    assert f"m.mlir:66:1: error: branches and loops {regions}" in info(text)
    succeed("paddle-opt", text, "--emit-bytecode", "-o", bytecode)
    assert regions in info(bytecode)
    for deep in [nest_text(100_000), "#a = " + "[" * 100_000, "!t = " + "tuple<" * 100_000]:
        text.write_text(deep)
        assert brackets in info(text)
        assert brackets in refusal("paddle-opt", text)
    (tmp_path / "m.json").write_text('{"a":' * 100_000)
    assert brackets in info(tmp_path / "m.json")


def test_brackets_in_strings_and_comments_do_not_nest(tmp_path):
    name = '\\"' + "[" * 600
    (tmp_path / "m.mlir").write_text(
        f"// {'(' * 600}\n"
        f'func.func @main(%x: tensor<f32> {{paddle.name = "{name}"}}) -> tensor<f32> {{'
        "return %x : tensor<f32> }"
    )
    succeed("paddle-mlir", "convert", tmp_path / "m.mlir", "-o", tmp_path / "m.json")
    assert "[" * 600 in succeed("paddle-mlir", "info", tmp_path / "m.json")


def test_rank_at_the_limit(tmp_path):
    x = normal(2, *[1] * 62, 3)
    path = save_onnx(tmp_path, "t=Transpose(x) y=Softmax(t)", {"x": x})
    for flags in [(), ("-O0",)]:
        np.testing.assert_allclose(run(path, *flags, x=x), (np.exp(x) / np.exp(x).sum(0)).T, 1e-5)
    path = save_onnx(tmp_path, "y=Unsqueeze(x,axes)", {"x": x}, {"axes": [0]})
    assert "would give a result of rank 65, and the limit is 64" in info(path)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ([1] * 65, "rank 65, and the limit is 64"),
        ([2**19, 2**19 + 1], "too large: the limit is 1 TiB"),
        ([0, 2**62, 2**62], "too large: the limit is 1 TiB"),
    ],
)
def test_a_shape_past_the_limits_in_each_format(tmp_path, paddle, shape, message):
    source = save_graph(tmp_path / "m.onnx", [helper.make_node("Neg", ["x"], ["y"])], [777])
    module, sizes = paddle_mlir.load(source), str(shape)[1:-1]
    for name, spelling in [("m.mlir", sizes.replace(", ", "x")), ("m.json", sizes)]:
        module.save(tmp_path / name)
        text = (tmp_path / name).read_text()
        (tmp_path / name).write_text(
            text.replace("<777", f"<{spelling}").replace("[777]", f"[{sizes}]")
        )
        assert message in info(tmp_path / name)

    module.save(tmp_path / "m.pdmodel")
    program = paddle.base.proto.framework_pb2.ProgramDesc()
    program.ParseFromString((tmp_path / "m.pdmodel").read_bytes())
    [variable] = [variable for variable in program.blocks[0].vars if variable.name == "x"]
    variable.type.dense_tensor.tensor.dims[:] = shape
    (tmp_path / "m.pdmodel").write_bytes(program.SerializeToString())
    assert message in info(tmp_path / "m.pdmodel")

    with (tmp_path / "x.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": True, "shape": tuple(shape)}
        np.lib.format.write_array_header_1_0(file, header)
    arguments = ["run", source, "--random-inputs", "--input", f"x={file.name}"]
    assert message in refusal("paddle-mlir", *arguments)
    assert message in info(save_graph(source, [helper.make_node("Neg", ["x"], ["y"])], shape))


def test_a_size_that_is_only_claimed_is_not_allocated(tmp_path):
    shape = [2**19, 2**19]
    weight = TensorProto(name="w", data_type=FLOAT, dims=shape, raw_data=bytes(8))
    nodes = [helper.make_node("Add", ["x", "w"], ["y"])]
    path = save_graph(tmp_path / "m.onnx", nodes, shape, encode(5, weight.SerializeToString()))
    assert "it has 8 bytes, but its shape 524288x524288 needs" in info(path)

    body = "w=ConstantOfShape<value=float[1]{2}>(shape) t=Exp(w) u=Transpose(t) y=Add(x,u)"
    path = save_onnx(tmp_path, body, {"x": normal(1)}, {"shape": shape})
    for name in ["out.onnx", "m.pdmodel", "out.json", "m.py", "m.mlir", "m.mlirbc"]:
        succeed("paddle-mlir", "convert", path, "-o", tmp_path / name)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 100_000
    assert "not enough memory" in refusal("paddle-mlir", "run", path, "--random-inputs")
    path = save_graph(path, [helper.make_node("Neg", ["x"], ["y"])], shape)
    assert "not enough memory" in refusal("paddle-mlir", "run", path, "--random-inputs")


def test_too_many_ops(tmp_path):
    message = "more than 1,000,000 ops"
    assert message in info(save_graph(tmp_path / "m.onnx", [], [2], encode(1, b"") * 30_000_000))
    (tmp_path / "m.pdmodel").write_bytes(encode(1, encode(4, b"") * 30_000_000))
    assert message in info(tmp_path / "m.pdmodel")
    ops = ",".join(["{}"] * 1_000_001)
    (tmp_path / "m.json").write_text(
        '{"base_code":{"magic":"pir","version":1},"program":{"regions":[{"blocks":[{"ops":['
        f"{ops}]}}]}}]}}}}"
    )
    assert message in info(tmp_path / "m.json")


def test_functions_that_multiply_count_as_their_ops(tmp_path):
    path = save_graph(tmp_path / "m.onnx", [helper.make_node("F0", ["x"], ["y"], domain="f")], [2])
    model = onnx.load(path)
    for level in range(40):
        calls = [helper.make_node(f"F{level + 1}", [a], [b], domain="f") for a, b in ("at", "tb")]
        model.functions.append(helper.make_function("f", f"F{level}", ["a"], ["b"], calls, []))
    onnx.save(model, path)
    assert "more than 1,000,000 ops" in info(path)


def make_chain(path, count, *steps):
    names = ["x", *(f"t{i}" for i in range(1, count)), "y"]
    nodes = [steps[i % len(steps)](names[i], names[i + 1]) for i in range(count)]
    return save_graph(path, nodes, ["N"], b"")


@pytest.mark.exhaustive
def test_a_chain_of_100_000_ops(tmp_path):
    path = make_chain(
        tmp_path / "m.onnx",
        100_000,
        lambda a, b: helper.make_node("Neg", [a], [b]),
        lambda a, b: helper.make_node("Sub", ["x", a], [b]),
    )
    x = np.float32([1, -2, 0.5])
    succeed("paddle-mlir", "convert", path, "-o", tmp_path / "m.mlirbc")
    np.testing.assert_array_equal(run(tmp_path / "m.mlirbc", x=x, c=True), x * 50_001)


LONG = 2**31 + 1000


@pytest.mark.parametrize("size", [None, LONG], ids=["dynamic", "static"])
@pytest.mark.parametrize(
    ("start", "end", "step"),
    [
        (0, 2**31 + 10, 1),
        (2**31 - 1, 2**63 - 1, 1),
        (2**31 + 10, 2**32, 1),
        (-(2**31) - 10, -1, 1),
        (-1, -(2**31), -1),
        (2**31 + 10, -(2**63), -1),
        (0, 2**63 - 1, 2**31 + 1000),
    ],
)
def test_a_slice_of_an_axis_longer_than_32_bits(tmp_path, size, start, end, step):
    # Its pages are never touched, so it takes no memory.
    inputs = {"x": np.zeros(LONG, np.uint8)}
    bounds = {"b": [start], "e": [end], "a": [0], "s": [step]}
    body = "t=Slice(x,b,e,a,s) y=Shape(t)"
    path = save_onnx(tmp_path, body, inputs, bounds, dynamic=() if size else (0,))
    assert paddle_mlir.compile(path).run(inputs)["y"] == len(range(LONG)[start:end:step])


@pytest.mark.parametrize("suffix", [".json", ".pdmodel", ".py"])
def test_paddle_cannot_hold_such_a_bound(tmp_path, suffix):
    bounds = {"b": [0], "e": [2**31 + 10]}
    path = save_onnx(tmp_path, "y=Slice(x,b,e)", {"x": np.zeros(3, "f")}, bounds, dynamic=(0,))
    with pytest.warns(UserWarning, match="bounds are cut to 32 bits"):
        paddle_mlir.load(path).save(path.with_suffix(suffix))
