"""Edges of ops that a draw seldom hits. Each must match on all five routes of the sweep."""

import json
import warnings

import numpy as np
import onnx
import peers
import pytest
from cases import Case
from paddle_programs import INPUTS, P, editing, save_program
from routes import ROUTES, Trip
from support import normal, save_onnx

import paddle_mlir


def check_routes(folder, path, inputs, wanted, routes=ROUTES, opset=None):
    case = Case("", lambda: paddle_mlir.load(path), [list(inputs.values())], [list(wanted)])
    trip = Trip(case, folder, opset)
    assert {route: trip.take(route) for route in routes} == dict.fromkeys(routes, ("match", ""))


def check_onnx(folder, body, inputs, weights=None, *, written_opset=None, routes=ROUTES, **options):
    path = save_onnx(folder, body, inputs, weights, **options)
    wanted = peers.onnxruntime_runner(path)(inputs).values()
    check_routes(folder, path, inputs, wanted, routes, written_opset)


# The first two boxes are one point, and the last two are lines that touch.
FLAT_BOXES = [[1, 1, 1, 1], [1, 1, 1, 1], [0, 0, 2, 2], [3, 0, 3, 2], [3, 1, 3, 4]]
NMS = """op('multiclass_nms3', c([{}]) * f(n - 1), c([[[0.9, 0.8, 0.7, 0.6, 0.5]]]),
    out='Out Index NmsRoisNum',
    score_threshold=0.1, nms_top_k=-1, keep_top_k=-1, background_label=-1, {})[1]"""
PIR_EXPRESSIONS = {
    "average that overhangs": "F.avg_pool2d(x[..., :2], [1, 3], 2, exclusive=False)",
    "SAME pool, long stride": "F.avg_pool2d(x[:, :, :, n:], 2, 3, 'SAME')",
    "SAME convolution, long stride": "F.conv2d(x[:, :, :, n:], w(3, 4, 2, 2), None, 4, 'SAME')",
    "scale is a double": "F.interpolate(x.tile([1, 1, 15, 10]), scale_factor=0.7, mode='bilinear')",
    "step is the rounded reciprocal": "[F.interpolate(x.tile([1, 1, 5, 6]), scale_factor=s)"
    " for s in (1 / 3, 0.7, 1.1, 2.6)]",
    "one output": "[F.interpolate(x[0], [1], mode='linear'),"
    " F.interpolate(x, [1, 3], mode='bilinear'), F.interpolate(v, [1, 2, 1], mode='trilinear'),"
    " F.interpolate(x, scale_factor=0.2, mode='bicubic')]",
    "same size": "[F.interpolate(x, scale_factor=1.1, mode=m) for m in ('bicubic', 'nearest')]",
    "windows beyond the input": "F.avg_pool2d(x, 3, 3, [0, 3], ceil_mode=True)",
    "closed range": "[P.range(0, n[0] * 3, 2), P.range(f(n)[0], -1.0, -0.5)]",
    "bytes wrap": "255 - P.abs(i).astype('uint8')",
    "crop to the end": "P.crop(x[0, 0], ints([-1, 2]), [1, 1])",
    "pad before the cut": "[F.pad(x, [-1, 2, 2, -3], mode) for mode in ('circular', 'reflect')]",
    "integer mean floors": "P.put_along_axis(i, P.abs(i) % 7, i * 2 + 1, 3, 'mean')",
    "beta of 0 ignores NaN": "P.addmm(P.log(x[0, 0, :, :6]), x[0, 0], w(7, 6), 0.0)",
}
PDMODEL_EXPRESSIONS = {
    "open rest of a split": "P.split(x, [i32(n) - 3, 1, 4], 3)",
    "old scale is widened": "op('bilinear_interp', x[..., :5].tile([1, 1, 1, 2]), scale=0.7)",
    "floor near the limit": "op('elementwise_floordiv', c([1 - 2**31], 'int32'), i32(n) + 3)",
    "scale is an f32": "interp('bilinear', P.tile(x, [1, 1, 5, 10]), scale=[0.7, 0.7])",
    "any layout": "op('affine_channel', x, w(7), w(7), data_layout='AnyLayout')",
    "NDHWC is channels first": "op('conv3d_transpose', v, w(2, 1, 2, 2, 2), data_format='NDHWC')",
    "ones beyond the last axis": "op('elementwise_add', x, w(6, 1, 1), axis=2)",
    "a strided element keeps an axis": "op('strided_slice', x[0, 0, 0], axes=[0], starts=[2],"
    " ends=[3], strides=[1], infer_flags=[1], decrease_axis=[0])",
    "boxes without area": NMS.format(FLAT_BOXES, ""),
    "boxes without end": NMS.format("[[-1e30, -1e30, 1e30, 1e30]] * 2 + [[0, 0, 1, 1]] * 3", ""),
    "thin boxes less than a pixel apart": NMS.format(
        "[[k * 0.5, 0, k * 0.5, 9] for k in range(5)]", "normalized=False"
    ),
}


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", PIR_EXPRESSIONS | PDMODEL_EXPRESSIONS)
@pytest.mark.sampled(2)
def test_paddle(tmp_path, name, dynamic):
    expression = (PIR_EXPRESSIONS | PDMODEL_EXPRESSIONS)[name] + ", w(1) * 2"
    path = save_program(tmp_path, [expression], dynamic=dynamic, pir=name in PIR_EXPRESSIONS)[0]
    check_routes(tmp_path, path, INPUTS, peers.paddle_runner(path)(INPUTS).values())


def integers(dtype, low, high, *shape):
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


IMAGE, ONES = normal(1, 2, 10, 10), np.ones(2, np.float32)
BACKWARD = {"s": [-7], "e": [-100], "a": [0], "step": [-1]}
ONNX_NODES = {
    "range counts in f64": (
        "Range(x, end, step)", np.float32(0), {"end": np.float32(0.3), "step": np.float32(0.1)},
    ),
    "statistics stay f32": (
        "BatchNormalization(x, one, one, one, wide)",
        (IMAGE * 300).astype(np.float16), {"one": ONES, "wide": ONES * 9e4},
    ),
    "odd exponent stays odd": ("Pow(x, e)", -ONES, {"e": np.array(2**24 + 1)}),
    "bytes are blended": (
        'Resize<mode="linear">(x, , s)',
        integers("u1", 0, 256, 1, 1, 4, 5), {"s": np.float32([1, 1, 2, 4])},
    ),
    "size is scaled in f32": (
        'Resize<mode="linear">(x, , s)', IMAGE, {"s": np.float32([1, 1, 0.7, 0.9])},
    ),
    "sums of bytes are exact": (
        "MatMulInteger(x, w)",
        integers("u1", 200, 256, 1, 3000), {"w": integers("u1", 200, 256, 3000, 2)},
    ),
    "wide products wrap": (
        "MatMul(x, w)",
        integers("i8", -(2**40), 2**40, 2, 5), {"w": integers("i8", -(2**40), 2**40, 5, 3)},
    ),
    "backward start is clamped": ("Slice(x, s, e, a, step)", normal(6), BACKWARD),
    "padding counts at the end": (
        "AveragePool<count_include_pad=1, kernel_shape=[3, 3], pads=[1, 0, 2, 2]>(x)", IMAGE, {},
    ),
    "dilated pool": ("MaxPool<kernel_shape=[2, 2], dilations=[2, 3]>(x)", IMAGE, {}),
    "large epsilon": ("LayerNormalization<epsilon=0.01>(x, g, g)", IMAGE, {"g": normal(10)}),
    "f16 has no kernels": (
        "Conv(x, w)", IMAGE.astype(np.float16), {"w": normal(3, 2, 1, 1, dtype=np.float16)},
    ),
    "boxes without area stay": (
        "NonMaxSuppression(x, scores, most, overlap)", np.float32([FLAT_BOXES]),
        {"scores": np.float32([[[5, 4, 3, 2, 1]]]), "most": [9], "overlap": np.float32([0.3])},
    ),
}  # fmt: skip


@pytest.mark.parametrize("dynamic", [(), (0, 2)], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", ONNX_NODES)
def test_onnx(tmp_path, name, dynamic):
    node, x, weights = ONNX_NODES[name]
    check_onnx(tmp_path, f"y={node}", {"x": np.asarray(x)}, weights, opset=19, dynamic=dynamic)


@pytest.mark.parametrize("opset", [17, 20])
def test_dft_has_the_default_axis_of_its_opset(tmp_path, opset):
    check_onnx(tmp_path, "y=DFT(x)", {"x": normal(2, 5, 3, 2)}, opset=opset)


def test_maximum_over_an_axis_whose_size_is_known_only_at_run_time(tmp_path):
    """Paddle's writers pad such an axis, and must do so only once."""
    body = 'y=RoiAlign<mode="max", output_height=2, output_width=2>(x, boxes, images)'
    inputs = {"x": IMAGE, "boxes": np.float32([[1, 1, 7, 5]]), "images": np.int64([0])}
    check_onnx(tmp_path, body, inputs, dynamic=(0, 2, 3))


@pytest.mark.parametrize("taken", [False, True])
def test_branch_that_gives_no_rows(tmp_path, taken):
    body = """some=If(c)<then_branch=a () => (p) {p=Constant<value=float[0,3] {}>()},
        else_branch=b () => (q) {q=Neg(x)}> y=Concat<axis=0>(x, some)"""
    check_onnx(tmp_path, body, {"x": normal(2, 3), "c": np.array(taken)})


@pytest.mark.parametrize("number", ["ReduceSum<keepdims=0>(w)", "MatMul(w, w)"])
def test_branch_on_weights_alone(tmp_path, number):
    body = f"""s={number} c=Less(s, zero)
        y=If(c)<then_branch=a () => (p) {{p=Neg(x)}}, else_branch=b () => (q) {{q=Exp(x)}}>"""
    check_onnx(tmp_path, body, {"x": normal(2)}, {"w": ONES, "zero": np.float32(0)})


def test_input_that_is_also_an_output(tmp_path):
    inputs = {"x": normal(2), "state": normal(2, seed=1)}
    check_onnx(tmp_path, "y=Add(x, state)", inputs, outputs="y state")
    with pytest.warns(UserWarning, match="the output 'state' is written as 'state_out'"):
        paddle_mlir.load(tmp_path / "model.onnx").save(tmp_path / "renamed.json")


SCAN = """h, y=Scan<num_scan_inputs=1, body=b (s, row) => (next, o)
    {next=Add(s, row) o=Unsqueeze<axes=[0]>(next)}>(two, x)"""


@pytest.mark.parametrize(
    ("body", "source", "written"),
    [
        ("y=GroupNormalization<num_groups=2>(x, two, two)", 21, 13),
        ("y=Sum(x, two, two)", 13, 7),
        (SCAN, 11, 13),
    ],
)
def test_older_and_newer_opsets(tmp_path, body, source, written):
    weights = {"two": normal(2)}
    options = {"opset": source, "written_opset": written, "routes": ["onnx"]}
    check_onnx(
        tmp_path,
        body,
        {"x": normal(3, 2, 2)[..., 0] if body == SCAN else normal(3, 2, 2)},
        weights,
        **options,
    )


def test_quantized_gemm_keeps_its_bias(tmp_path):
    body = """a=DequantizeLinear(x, s) b=DequantizeLinear(w, s) c=DequantizeLinear(bias, s)
        y=Gemm<transB=1>(a, b, c)"""
    weights = {"w": integers("i1", -9, 9, 5, 8), "bias": integers("i4", -9, 9, 5), "s": ONES[0]}
    check_onnx(tmp_path, body, {"x": integers("u1", 0, 9, 2, 8)}, weights, routes=["onnx"])
    nodes = onnx.load(tmp_path / "written_onnx.onnx").graph.node
    assert [node.op_type for node in nodes] == ["DequantizeLinear"] * 3 + ["Gemm"]


@pytest.mark.parametrize(
    ("expression", "warning"),
    [
        ("P.tril(b)", None),
        ("F.avg_pool2d(d, 2)", None),
        ("P.maximum(i32(i), i32(k))", None),
        ("F.gelu(d)", "casts that lose precision, since onnxruntime has no kernel for f64"),
    ],
)
def test_types_that_onnxruntime_lacks(tmp_path, expression, warning):
    path = save_program(tmp_path, [expression, "w(1) * 2"], pir=True)[0]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        paddle_mlir.load(path).optimize().save(tmp_path / "out.onnx", opset=11)
    assert [warning in str(entry.message) for entry in caught] == [True] * bool(warning)
    check_routes(tmp_path, path, INPUTS, peers.paddle_runner(path)(INPUTS).values(), ["onnx"], 11)


def test_file_that_onnxruntime_cannot_run_is_announced(tmp_path):
    module = paddle_mlir.load(save_onnx(tmp_path, "y=Relu(x)", {"x": ONES}))
    with pytest.warns(UserWarning, match="valid, but onnxruntime cannot run it: its newest opset"):
        module.save(tmp_path / "new.onnx", opset=29)


@pytest.mark.parametrize("separate", [False, True])
@pytest.mark.parametrize("kind", ["LSTM", "GRU", "SimpleRNN"])
def test_recurrent_layer_that_paddle_3_saved(tmp_path, kind, separate):
    layer, x = getattr(P.nn, kind)(6, 3, 2, "bidirect"), normal(2, 5, 6)
    layer.eval()
    spec = P.static.InputSpec([None, 5, 6], "float32", "x")
    P.jit.save(layer, str(tmp_path / "saved/m"), [spec], separate_parameters=separate)
    wanted = [y.numpy() for y in P.utils.flatten(layer(P.to_tensor(x)))]
    check_routes(tmp_path, tmp_path / "saved", {"x": x}, wanted)


def test_unknown_types_of_pir_are_not_guessed(tmp_path):
    path = save_program(tmp_path, ["P.ones_like(x, 'int64')"], pir=True)[0]
    text = path.read_text()
    path.write_text(text.replace('"0.t_i64"', '"0.t_i63"'))
    with pytest.raises(paddle_mlir.Error, match=r"op \d+: the type '0.t_i63' is unknown"):
        paddle_mlir.load(path)
    path.write_text(json.dumps(json.loads(text)).replace('"D": "int64"', '"D": "int63"'))
    with pytest.raises(paddle_mlir.Error, match="full_like with attribute 'dtype'"):
        paddle_mlir.compile(path)


def test_unknown_op_still_works_in_place(tmp_path):
    """Paddle needs the names to agree, and the op must not change what others read."""
    path = save_program(tmp_path, ["[op('cummax', x * 2, axis=1, out='out'), x * 2]"])[0]
    with editing(path) as program:
        ops = program.blocks[0].ops
        op = next(op for op in ops if op.type == "cummax")
        op.type, name = "custom", op.inputs[0].arguments[0]
        result = next(slot for slot in op.outputs if slot.parameter == "out").arguments[0]
        for slot in (slot for other in ops for slot in [*other.inputs, *other.outputs]):
            slot.arguments[:] = [name if old == result else old for old in slot.arguments]
    paddle_mlir.load(path).optimize().save(tmp_path / "written.pdmodel")
    with editing(tmp_path / "written.pdmodel") as program:
        ops = program.blocks[0].ops
        op = next(op for op in ops if op.type == "custom")
        (name,) = op.inputs[0].arguments
        assert next(slot for slot in op.outputs if slot.parameter == "out").arguments == [name]
        (source,) = (other for other in ops if other != op and other.outputs[0].arguments == [name])
        assert source.type == "assign"


def test_bf16_in_an_opset_that_lacks_it_is_refused(tmp_path):
    path = save_onnx(tmp_path, "h = Cast<to=16>(x)\ny = Cast<to=1>(h)", {"x": normal(3)})
    with pytest.raises(paddle_mlir.Error, match="opset"):
        paddle_mlir.load(path).save(tmp_path / "old.onnx", opset=9)


def test_range_is_counted_in_f64(tmp_path):
    bounds = {name: np.array(x, np.float32) for name, x in dict(a=1, b=0.4, step=-0.1).items()}
    check_onnx(tmp_path, "y = Range(a, b, step)", bounds)


def test_scale_of_another_type_in_an_older_opset(tmp_path):
    weights = {"s": np.array(0.125, np.float16), "z": np.array(3, np.int8)}
    body, inputs = "y = QuantizeLinear(x, s, z)", {"x": np.float32([-1, 0.25, 2])}
    check_onnx(tmp_path, body, inputs, weights, opset=23, written_opset=21, routes=["onnx"])


def test_integer_resize_that_changes_nothing(tmp_path):
    inputs, weights = {"x": integers("uint8", 0, 9, 1, 2, 3, 4)}, {"s": np.ones(4, np.float32)}
    check_onnx(tmp_path, 'y = Resize<mode="linear">(x, s)', inputs, weights, opset=10)


def test_lp_pool_of_an_input_that_no_window_fits(tmp_path):
    body = "y = LpPool<kernel_shape=[3], strides=[2]>(x)"
    check_onnx(tmp_path, body, {"x": normal(1, 2, 1)}, dynamic=[2], routes=["compile", "onnx"])
