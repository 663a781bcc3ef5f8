"""What is read from an ONNX file, and what is written to one."""

import numpy as np
import onnx
import peers
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import assert_matches, normal, save_onnx, tool
from test_onnx_ops import BODIES, INPUTS, WEIGHTS, used

import paddle_mlir

X = {"x": normal(2, 3, 8, 8)}


def save_text(folder, text, opset=17, ir_version=9):
    domains = f'"" : {opset}, "local" : 1, "custom" : 3'
    model = onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{domains}]> {text}")
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def rewrite(path, inputs=None, **options):
    """Optimizes and exports. With `inputs`, also compares the two files in onnxruntime."""
    result = path.with_name("out.onnx")
    paddle_mlir.load(path).optimize().save(result, **options)
    onnx.checker.check_model(result, full_check=True)
    if inputs is not None:
        want = peers.onnxruntime_runner(path)(inputs)
        assert_matches(peers.onnxruntime_runner(result)(inputs), want, 1e-5)
    return onnx.load(result, load_external_data=False)


def list_ops(graph):
    return [node.op_type for node in graph.node]


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.sampled(2)
def test_op_moves_between_opsets(tmp_path, body):
    inputs = used(body, INPUTS)
    dynamic = (2,) if "Slice(s" in body else (0, 2)
    path = save_onnx(tmp_path, body, inputs, used(body, WEIGHTS), dynamic=dynamic)
    for opset in (12, 23):
        assert rewrite(path, inputs, opset=opset).opset_import[0].version == opset


FUSED = {
    "Gelu": (20, "a=Div(x,r) e=Erf(a) p=Add(e,one) h=Mul(x,half) y=Mul(h,p)"),
    "LayerNormalization": (17, "y=LayerNormalization(x,g,g)"),
    "RMSNormalization": (
        23,
        "s=Mul(x,x) m=ReduceMean<axes=[-1]>(s) a=Add(m,half) d=Sqrt(a) n=Div(x,d) y=Mul(n,g)",
    ),
    "Attention": (
        23,
        "k=Transpose<perm=[0,1,3,2]>(x) s=MatMul(x,k) t=Mul(s,half) m=Add(t,g) w=Softmax(m)"
        " y=MatMul(w,x)",
    ),
}


@pytest.mark.parametrize("op", FUSED)
@pytest.mark.parametrize("dynamic", [(), (0,)], ids=["static", "dynamic"])
def test_fused_op_is_one_node_where_the_opset_has_it(tmp_path, op, dynamic):
    first, body = FUSED[op]
    numbers = {"r": np.float32(2**0.5), "one": np.float32(1), "half": np.float32(0.5)}
    path = save_onnx(tmp_path, body, X, used(body, numbers | {"g": normal(8)}), dynamic=dynamic)
    assert list_ops(rewrite(path, X, opset=first).graph) == [op]
    for opset in (9, first - 1):
        assert op not in list_ops(rewrite(path, X, opset=opset).graph)


@pytest.mark.parametrize(
    ("op", "opset", "ir_version"),
    [("paddle.relu", 7, 4), ("paddle.gelu", 9, 4), ("paddle.cumsum", 11, 6)],
)
def test_default_opset_is_the_lowest_that_serves(tmp_path, op, opset, ir_version):
    kind = "tensor<?x4xf32>"
    text = f"func.func @main(%x: {kind}) -> {kind} {{ %y = {op} %x : {kind}\nreturn %y : {kind} }}"
    (tmp_path / "m.mlir").write_text(text)
    done = tool("paddle-translate", "--export-onnx", tmp_path / "m.mlir", "-o", tmp_path / "m.onnx")
    assert done.returncode == 0, done.stderr
    model = onnx.load(tmp_path / "m.onnx")
    assert (model.opset_import[0].version, model.ir_version) == (opset, ir_version)
    onnx.checker.check_model(model, full_check=True)


@pytest.mark.parametrize(
    ("body", "flags", "message"),
    [
        (
            "y=Erf(x)",
            ["--opset=8"],
            "node 0 (y): error: erf cannot be written as ONNX: opset 8 has",
        ),
        ("y=Relu(x)", ["--opset=6"], "the opset must be from 7 to"),
        ("y=ImageDecoder(x)", ["--opset=13"], "in opset 13, and this one has no conversion"),
    ],
)
def test_opset_that_cannot_serve_is_refused(tmp_path, body, flags, message):
    path = save_onnx(tmp_path, body, X)
    done = tool("paddle-mlir", "convert", path, "-o", tmp_path / "out.onnx", *flags)
    assert done.returncode == 1
    assert message in done.stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("pieces", "constant"), [("rest,width", False), ("zero,rest", True)])
def test_reshape_keeps_the_axis_that_it_infers(tmp_path, pieces, constant):
    """An inferred size fails beside a copied 0, so the -1 may not move to another axis."""
    body = f"""width=Shape<start=2>(x) s=Concat<axis=0>({pieces})
        t=ReduceMax<axes=[1],keepdims=1>(x) y=Reshape(t,s)"""
    weights = {"rest": [-1]} | ({"zero": [0]} if constant else {})
    source = save_onnx(tmp_path, body, {"x": normal(2, 3, 5)}, weights, dynamic=(0, 2))
    paddle_mlir.load(source).optimize().save(written := tmp_path / "written.onnx")
    assert ("Shape" not in {node.op_type for node in onnx.load(written).graph.node}) == constant
    for batch in (2,) if constant else (2, 0):
        inputs = {"x": normal(batch, 3, 5)}
        got, want = (peers.onnxruntime_runner(path)(inputs) for path in (written, source))
        assert_matches(got, want)


def test_computed_size_of_zero_copies_when_written_and_is_refused_when_compiled(tmp_path):
    body = "width=Shape<start=1>(x) s=Concat<axis=0>(width,rest) y=Reshape(x,s)"
    source = save_onnx(tmp_path, body, {"x": normal(3, 5)}, {"rest": [-1]}, dynamic=(1,))
    paddle_mlir.load(source).optimize().save(written := tmp_path / "written.onnx")
    empty = {"x": normal(3, 0)}
    assert_matches(*(peers.onnxruntime_runner(path)(empty) for path in (written, source)))
    with pytest.raises(paddle_mlir.Error, match="a size of 0 for an axis of size 3"):
        paddle_mlir.compile(source).run(empty)


def test_names_order_and_metadata_are_kept(tmp_path):
    text = """net (float[n,4] b, float[n,4] a, float[2] unused) => (float[n,4] z, float[n,4] y,
        float[n,4] same, float[n,4] a) <float[4] w = {1,2,3,4}> {
        [first] hidden = Mul(a, w) y = Sub(hidden, b) z = Tanh(y) same = Identity(y) }"""
    path = save_text(tmp_path, text)
    source = onnx.load(path)
    helper.set_model_props(source, {"classes": "é\n\"'", "a": ""})
    source.doc_string, source.producer_name, source.model_version = "About", "maker", 3
    source.graph.doc_string = source.graph.input[0].doc_string = "More"
    onnx.save(source, path)
    # Through text, as the tools hand a model to each other.
    paddle_mlir.load(path).optimize().save(tmp_path / "m.mlir")
    inputs = {"a": normal(3, 4), "b": normal(3, 4, seed=1), "unused": normal(2)}
    for result in (rewrite(path, inputs), rewrite(tmp_path / "m.mlir")):
        for field in ("doc_string", "producer_name", "model_version", "metadata_props"):
            assert getattr(result, field) == getattr(source, field)
        for field in ("name", "doc_string", "input", "output"):
            assert getattr(result.graph, field) == getattr(source.graph, field)
        first = result.graph.node[0]
        assert (first.name, first.input, first.output) == ("first", ["a", "w"], ["hidden"])
        assert result.ir_version == 8


def test_same_input_gives_the_same_bytes_even_in_place(tmp_path):
    path = save_onnx(tmp_path, "t=MatMul(x,w) y=Erf(t)", X, {"w": normal(8, 4096)})
    for target in (tmp_path / "copy.onnx", path):
        assert tool("paddle-mlir", "convert", path, "-o", target).returncode == 0
    assert path.read_bytes() == (tmp_path / "copy.onnx").read_bytes()


def test_names_are_unique_across_subgraphs(tmp_path):
    text = """g (float[4] x, bool c) => (float[4] y) {
        u = If<then_branch = a() => (float[4] t) { s = Neg(x) t = Exp(s) },
               else_branch = a() => (float[4] t) { t = Identity(x) }>(c)
        y = If<then_branch = a() => (float[4] t) { s = Sin(u) t = Exp(s) },
               else_branch = a() => (float[4] t) { t = Constant<value = float[4] {1,2,3,4}>() }>(c)
        }"""

    def list_names(graph):
        yield from (tensor.name for tensor in graph.initializer)
        for node in graph.node:
            yield from node.output
            for attribute in node.attribute:
                yield from list_names(attribute.g)

    for condition in (True, False):
        result = rewrite(save_text(tmp_path, text), {"x": normal(4), "c": np.array(condition)})
    names = list(list_names(result.graph))
    assert len(set(names)) == len(names) > 6


def test_unknown_ops_pass_through_and_the_rest_is_optimized(tmp_path):
    text = """g (float[2,4] x) => (float[2,4] y) <float[2,4] t> {
        t, , extra = custom.Magic<s = "text", f = 0.5, l = [1, 2]>(x, , x)
        a = Identity(t) y = Relu(a) }"""
    path = save_text(tmp_path, text)
    source = onnx.load(path)
    source.graph.node[0].attribute.extend(
        [
            helper.make_attribute("none", [], attr_type=onnx.AttributeProto.FLOATS),
            helper.make_attribute("kind", helper.make_tensor_type_proto(1, [2])),
            helper.make_attribute("many", [numpy_helper.from_array(normal(2))]),
        ]
    )
    onnx.save(source, path)
    result = rewrite(path)
    assert list_ops(result.graph) == ["Magic", "Relu"]
    for model in (source, result):
        model.graph.node[0].attribute.sort(key=lambda attribute: attribute.name)
    assert result.graph.node[0] == source.graph.node[0]
    assert [(s.domain, s.version) for s in result.opset_import] == [("", 17), ("custom", 3)]


def test_quantized_model_keeps_its_nodes_and_narrow_weights(tmp_path):
    body = """q=QuantizeLinear(x,s,z) d=DequantizeLinear(q,s,z) w=DequantizeLinear(bytes,s)
        v=DequantizeLinear(nibbles,s) t=MatMul(d,w) y=MatMul(t,v)"""
    weights = {"s": np.float32(0.05), "z": np.uint8(128), "bytes": (normal(8, 8) * 9).astype("i1")}
    int4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)
    weights["nibbles"] = (normal(8, 600) * 2).astype("i1").clip(-8, 7).astype(int4)
    path = save_onnx(tmp_path, body, X, weights, opset=21)
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(path)), path)
    result = rewrite(path, X, external_data=True)
    assert list_ops(result.graph) == list_ops(onnx.load(path).graph)
    assert (tmp_path / "out.onnx.data").stat().st_size == 8 * 600 // 2
    assert_matches(
        paddle_mlir.compile(tmp_path / "out.onnx").run(X), peers.onnxruntime_runner(path)(X)
    )


FUNCTIONS = """g (float[2,4] x) => (float[2,4] y) {
    t = local.Outer<k = 1.5>(x) u = local.Outer(t) y = local.Inner<slope = 0.1>(u) }
    <domain: "local", opset_import: ["" : 17, "local" : 1]>
    Outer <k: float = 3.0> (a) => (b) { t = local.Inner<slope: float = @k>(a) b = Sub(t, a) }
    <domain: "local", opset_import: ["" : 17, "local" : 1]>
    Inner <slope> (a, low) => (b) { t = LeakyRelu<alpha: float = @slope>(a) b = Clip(t, low) }"""


def test_local_functions_are_expanded(tmp_path):
    path, x = save_text(tmp_path, FUNCTIONS), normal(2, 4)

    def leak(a, slope):
        return np.where(a < 0, a * np.float32(slope), a)

    t = leak(x, 1.5) - x
    want = {"y": leak(leak(t, 3) - t, 0.1)}
    assert want["y"].any()
    assert_matches(paddle_mlir.compile(path).run({"x": x}), want, 1e-6)
    assert not rewrite(path).functions
    assert_matches(peers.onnxruntime_runner(tmp_path / "out.onnx")({"x": x}), want, 1e-6)


def test_function_that_calls_itself_is_refused(tmp_path):
    path = save_text(tmp_path, FUNCTIONS.replace("Clip(t, low)", "local.Outer(t)"))
    with pytest.raises(paddle_mlir.Error, match=r"in Inner, node 1.*'Outer' calls itself"):
        paddle_mlir.load(path)


DEFAULTS = """g (float[2,2] x, float[2] w, int64[1] axes) => (float[?] y)
    <float[2] w = {1, 2}, int64[1] axes = {0}> {
    t = Mul(x, w) y = ReduceSum<keepdims = 0>(t, axes) }"""


def test_initializer_that_is_an_input_can_be_overridden(tmp_path):
    path = save_text(tmp_path, DEFAULTS)
    plain = {"x": normal(2, 2)}
    given = plain | {"w": normal(2)}
    model = paddle_mlir.compile(paddle_mlir.load(path).optimize())
    assert ([spec.name for spec in model.inputs], model.overridable) == (["x"], ["w", "axes"])
    prepared = paddle_mlir.backend.prepare(onnx.load(path))
    for inputs in (plain, given, plain, given | {"axes": np.array([1])}):
        want = peers.onnxruntime_runner(path)(inputs)
        assert_matches({"y": prepared.run(inputs)["y"]}, want)
        assert rewrite(path, inputs).graph.input == onnx.load(path).graph.input
        if "axes" not in inputs:
            assert_matches(model.run(inputs), want)
    for name, array in given.items():
        np.save(tmp_path / f"{name}.npy", array)
    flags = [f"--input={name}={tmp_path / name}.npy" for name in given]
    assert tool("paddle-mlir", "run", path, *flags, "-o", tmp_path).returncode == 0
    assert_matches({"y": np.load(tmp_path / "y.npy")}, model.run(given))


def test_before_ir_version_4_it_is_a_constant(tmp_path):
    path = save_text(tmp_path, DEFAULTS, ir_version=3)
    assert [port.name for port in rewrite(path, {"x": normal(2, 2)}).graph.input] == ["x"]
    with pytest.raises(paddle_mlir.Error, match="no input 'w'"):
        paddle_mlir.compile(path).run({"x": normal(2, 2), "w": normal(2)})


def test_backend_compiles_again_for_other_axes():
    text = (
        "g (float[?,3] x, int64[1] axes) => (float[?] y) { y = ReduceSum<keepdims = 0>(x, axes) }"
    )
    prepared = paddle_mlir.backend.prepare(
        onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 17]> {text}')
    )
    for rows, axis in [(2, 0), (2, 1), (4, 1), (2, 0)]:
        x = normal(rows, 3)
        assert_matches({"y": prepared.run([x, np.array([axis])])["y"]}, {"y": x.sum(axis)})


@pytest.mark.parametrize(
    "body",
    [
        "t=ConstantOfShape<value=float[1] {2}>(big) y=Add(x,t)",
        "t=Tile(row,counts) y=Add(x,t)",
        "t=Expand(row,big) y=Add(x,t)",
        "t=Cast<to=1>(narrow) y=MatMul(x,t)",
        "t=Transpose(shared) u=MatMul(x,shared) y=MatMul(u,t)",
        "t=Range(zero,many,one) c=Cast<to=1>(t) y=Mul(c,half)",
    ],
)
def test_folding_never_inflates_a_model(tmp_path, body):
    weights = {"big": [4096, 8], "counts": [4096, 1], "row": normal(1, 8), "half": np.float32(0.5)}
    weights |= {"narrow": normal(8, 4096, dtype="f2"), "shared": normal(8, 4096)}
    weights |= {"zero": 0, "one": 1, "many": 1 << 16}
    inputs = used(body, {"x": normal(1, 8)})
    path = save_onnx(tmp_path, body, inputs, used(body, weights))
    rewrite(path, inputs)
    assert (tmp_path / "out.onnx").stat().st_size < path.stat().st_size + 200


def test_external_data_is_written_and_read(tmp_path):
    weights = {"w": normal(8, 300), "v": normal(300, 5), "b": normal(5)}
    path = save_onnx(tmp_path, "t=MatMul(x,w) u=MatMul(t,v) y=Add(u,b)", X, weights)
    result = rewrite(path, X, external_data=True)
    assert [bool(t.external_data) for t in result.graph.initializer] == [True, True, False]
    want = peers.onnxruntime_runner(path)(X)
    assert_matches(paddle_mlir.compile(tmp_path / "out.onnx").run(X), want)


def save_with_data_at(folder, offset):
    w = normal(8, 4)
    path = save_onnx(folder, "y=MatMul(x,w)", X, {"w": w})
    model = onnx.load(path)
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "w.bin", offset, 128)
    model.graph.initializer[0].ClearField("raw_data")
    path.write_bytes(model.SerializeToString())
    with open(folder / "w.bin", "wb") as file:
        file.seek(offset)
        file.write(w.tobytes())
    return path, {"y": X["x"] @ w}


def test_offsets_have_64_bits(tmp_path):
    path, want = save_with_data_at(tmp_path, (1 << 32) + 3)
    assert_matches(paddle_mlir.compile(path).run(X), want)


def test_link_may_not_lead_out_of_the_folder(tmp_path):
    for name in ("blobs", "model"):
        (tmp_path / name).mkdir()
    path, want = save_with_data_at(tmp_path / "blobs", 0)
    (tmp_path / "model/w.bin").symlink_to(tmp_path / "blobs/w.bin")
    (tmp_path / "model/copy.onnx").write_bytes(path.read_bytes())
    with pytest.raises(paddle_mlir.Error, match=r"'w\.bin' is a link to outside"):
        paddle_mlir.load(tmp_path / "model/copy.onnx")
    # As in a download cache, where the model is a link to the same place.
    (tmp_path / "model/linked.onnx").symlink_to(path)
    assert_matches(paddle_mlir.compile(tmp_path / "model/linked.onnx").run(X), want)


def test_minilm_is_rewritten_with_fewer_nodes(minilm, tmp_path):
    feed = peers.make_tokens(3, 17)
    want, before = peers.onnxruntime_runner(minilm)(feed), list_ops(onnx.load(minilm).graph)
    module = paddle_mlir.load(minilm).optimize()
    for opset in (None, 23):
        module.save(tmp_path / "out.onnx", opset=opset)
        onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
        assert_matches(peers.onnxruntime_runner(tmp_path / "out.onnx")(feed), want)
        ops = list_ops(onnx.load(tmp_path / "out.onnx").graph)
        assert len(ops) < len(before) - before.count("Constant")
    assert [ops.count(op) for op in ("Attention", "Gelu", "LayerNormalization")] == [6, 6, 13]
