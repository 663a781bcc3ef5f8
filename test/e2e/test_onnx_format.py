"""The rules of ONNX's IR and external-data specifications that no op test reaches."""

import hashlib

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support import normal, save_onnx

import paddle_mlir

X = {"x": normal(2, 3, 4)}
W = normal(4)


def load(folder, change, body="y=Mul(x,w)"):
    path = save_onnx(folder, body, X, {"w": W})
    model = onnx.load(path)
    change(model)
    path.write_bytes(model.SerializeToString())
    return paddle_mlir.load(path)


def run(module):
    return paddle_mlir.compile(module, optimize=False).run(X)["y"]


def store_outside(**entries):
    def change(model):
        [tensor] = model.graph.initializer
        tensor.data_location, tensor.raw_data = onnx.TensorProto.EXTERNAL, b"stale"
        for key, value in entries.items():
            tensor.external_data.add(key=key, value=str(value))

    return change


DATA = b"pad" + W.tobytes() + b"more"


@pytest.mark.parametrize(
    "entries",
    [
        {},
        {"length": 16, "basepath": "/elsewhere"},
        {"checksum": hashlib.sha1(DATA).hexdigest().upper()},
    ],
)
def test_external_data_in_a_subfolder_at_any_offset(tmp_path, entries):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w").write_bytes(DATA)
    module = load(tmp_path, store_outside(location="./data/w", offset=3, **entries))
    np.testing.assert_array_equal(run(module), X["x"] * W)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"offset": 3}, "its external data has no location"),
        ({"location": "w", "offset": -1}, "offset '-1' is no number"),
        ({"location": "w", "offset": 2**63}, "'w' is truncated"),
        ({"location": "w", "length": 20}, "it has 20 bytes, but its shape 4 needs 16"),
        ({"location": "w", "checksum": "0" * 40}, "'w' has another checksum"),
    ],
)
def test_wrong_external_data(tmp_path, entries, message):
    (tmp_path / "w").write_bytes(DATA)
    with pytest.raises(paddle_mlir.Error, match=message):
        load(tmp_path, store_outside(**entries))


def test_the_highest_version_of_a_domain_counts(tmp_path):
    with pytest.warns(UserWarning, match="version 17 counts, .* but onnxruntime takes 11"):
        module = load(
            tmp_path, lambda m: m.opset_import.add(domain="ai.onnx", version=11), "y=Softmax(x)"
        )
    # Opset 11 would normalize over the last two axes.
    np.testing.assert_allclose(run(module).sum(-1), 1, atol=1e-6)


def test_ir_version_2_implies_the_first_opset(tmp_path):
    def change(model):
        model.ir_version = 2
        del model.opset_import[:]

    np.testing.assert_array_equal(run(load(tmp_path, change, "y=Identity(x)")), X["x"])
    np.testing.assert_array_equal(run(load(tmp_path, change)), X["x"] * W)
    with pytest.raises(paddle_mlir.Error, match="opset 1 is not supported for Tile"):
        load(tmp_path, change, "y=Tile(x,w)")


def repeat_weight(values):
    return lambda model: model.graph.initializer.append(numpy_helper.from_array(values, "w"))


def test_a_weight_may_be_repeated_exactly(tmp_path):
    np.testing.assert_array_equal(run(load(tmp_path, repeat_weight(W))), X["x"] * W)


def repeat_large_weight(model):
    """onnxruntime says that it takes the last of these, but takes the first."""
    model.graph.initializer.extend(numpy_helper.from_array(normal(32) * k, "v") for k in (1, 2))


def define_twice(model):
    for op in ("Neg", "Abs"):
        nodes = [helper.make_node(op, ["a"], ["b"])]
        model.functions.append(helper.make_function("custom", "F", ["a"], ["b"], nodes, []))


def refer_to_attribute(model):
    model.graph.node[0].attribute.add(name="axis", ref_attr_name="k", type=onnx.AttributeProto.INT)


@pytest.mark.parametrize(
    ("change", "body", "message"),
    [
        (repeat_weight(W[:2]), "y=Mul(x,w)", "'w' is defined twice, with different values"),
        (repeat_large_weight, "y=Mul(x,w)", "'v' is defined twice, with different values"),
        (lambda _: None, "w=Neg(x) y=Mul(x,w)", "'w' is defined twice"),
        (define_twice, "y=custom.F(x)", "the function 'F' is defined twice"),
        (refer_to_attribute, "y=Softmax(x)", "'axis' refers to a function's, outside any"),
    ],
)
def test_an_ambiguous_model_is_refused(tmp_path, change, body, message):
    with pytest.raises(paddle_mlir.Error, match=message):
        load(tmp_path, change, body)


LOOP_BODY = """body = b (int64 i, bool c, float[2,3,4] s) => (bool d, float[2,3,4] t) {
    d=Identity(c) t=Neg(s) }"""
SCAN_BODY = "body = b (float[3,4] s, float[3,4] e) => (float[3,4] t) { t=Add(s,e) }"


@pytest.mark.parametrize(
    ("body", "position"),
    [
        (f"n=Constant<value_int=2>() y=Loop<{LOOP_BODY}>(n,,x)", 2),
        (f"y=Scan<num_scan_inputs=1, {SCAN_BODY}>(x,x)", 0),
        (f"y=Scan<num_scan_inputs=1, {SCAN_BODY}>(x,x)", 1),
        ("y=Concat<axis=0>(x,x)", 1),
        ("y=Sum(x,x,x)", 1),
        ("y=Max(x,x)", 0),
        ('y=Einsum<equation="abc,c->ab">(x,w)', 1),
    ],
)
def test_no_entry_of_a_variadic_input_may_be_left_out(tmp_path, body, position):
    def change(model):
        model.graph.node[-1].input[position] = ""

    with pytest.raises(paddle_mlir.Error, match=f"its input {position} is missing"):
        run(load(tmp_path, change, body))
