"""Windows, resizes, recurrence and control flow against onnxruntime: compiled, and exported."""

import random

import numpy as np
import onnx
import peers
import pytest
from support import assert_matches, check_onnx, normal

import paddle_mlir


def check(folder, body, inputs, weights=None, *, targets=(11, 22), **options):
    """Also exports from the paddle dialect, for each of the opsets in `targets`."""
    counts = check_onnx(folder, body, inputs, weights, **options)
    want = peers.onnxruntime_runner(folder / "model.onnx")(inputs)
    whole = paddle_mlir.load(folder / "model.onnx").optimize()
    spelled = paddle_mlir.load(folder / "model.onnx").run_passes("convert-onnx-to-paddle")
    for module, opset in [(whole, None), *((spelled.optimize(), target) for target in targets)]:
        module.save(folder / "out.onnx", opset=opset)
        assert_matches(peers.onnxruntime_runner(folder / "out.onnx")(inputs), want, 1e-5)
    return counts


def spell(attributes):
    return ",".join(f"{name}={value!r}".replace("'", '"') for name, value in attributes.items())


def choose_window(rng, axes):
    def each(*choices):
        return [rng.choice(choices) for _ in range(axes)]

    window = {"kernel_shape": each(1, 2, 3), "strides": each(1, 2, 3)}
    if rng.random() < 0.25:
        window["strides"] = list(map(min, window["strides"], window["kernel_shape"]))
        return window | {"auto_pad": rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}
    pads = [rng.randrange(size) for size in window["kernel_shape"] * 2]
    return window | {"pads": pads, "dilations": each(1, 1, 2)}


@pytest.mark.parametrize("seed", range(36))
@pytest.mark.sampled(3)
def test_convolution(tmp_path, seed):
    rng, axes, transposed = random.Random(seed), 1 + seed % 3, seed % 2
    window = choose_window(rng, axes) | {"group": rng.choice([1, 2])}
    if transposed:
        window["output_padding"] = [rng.randrange(stride) for stride in window["strides"]]
    channels = (4, 6 // window["group"]) if transposed else (6, 4 // window["group"])
    check(
        tmp_path,
        f"y=Conv{'Transpose' * transposed}<{spell(window)}>(x,w,b)",
        {"x": normal(2, 4, *[7, 6, 8][:axes])},
        {"w": normal(*channels, *window["kernel_shape"]), "b": normal(6)},
        dynamic=rng.choice([(), (0, 2)]),
    )


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.sampled(3)
def test_pool(tmp_path, seed):
    rng, axes = random.Random(seed), 1 + seed % 3
    kind = ["y=MaxPool", "y,i=MaxPool", "y=AveragePool", "y=AveragePool", "y=LpPool"][seed % 5]
    window = choose_window(rng, axes)
    if "auto_pad" not in window:
        window["ceil_mode"] = rng.randrange(2)
    if "Average" in kind and not (window.get("ceil_mode") and 2 in window["dilations"]):
        window["count_include_pad"] = rng.randrange(2)
    if ",i" in kind:
        window["storage_order"] = rng.randrange(2)
    check(
        tmp_path,
        f"{kind}<{spell(window)}>(x)",
        {"x": normal(2, 3, *[7, 6, 8][:axes])},
        outputs="y i" if ",i" in kind else "y",
        dynamic=rng.choice([(), (0, 2)]),
        opset=19,
        targets=(22,),
    )


@pytest.mark.parametrize("seed", range(45))
@pytest.mark.sampled(3)
def test_resize(tmp_path, seed):
    rng, mode = random.Random(seed), ["nearest", "linear", "cubic"][seed % 3]
    axes = 2 if mode == "cubic" else rng.choice([1, 2, 3])
    coordinates = ["half_pixel", "pytorch_half_pixel", "align_corners", "half_pixel_symmetric"]
    options = {"mode": mode, "coordinate_transformation_mode": rng.choice(coordinates)}
    if mode == "nearest":
        options["nearest_mode"] = rng.choice(["floor", "ceil", "round_prefer_ceil"])
    if mode == "cubic":
        options |= {"exclude_outside": rng.randrange(2), "cubic_coeff_a": rng.choice([-0.5, -0.75])}
    x = normal(2, 3, *[7, 6, 5][:axes])
    if rng.random() < 0.5:
        rest, target = ",k", np.float32([1, 1, *(rng.choice([0.6, 1.5, 2]) for _ in range(axes))])
    else:
        rest, target = ",,k", np.int64([2, 3, *(rng.choice([2, 4, 11]) for _ in range(axes))])
    body = f"y=Resize<{spell(options)}>(x,{rest})"
    # The kernels of onnxruntime take a line only as an image.
    if axes == 1 and mode == "linear":
        x, target = x[0], target[1:]
    check(tmp_path, body, {"x": x}, {"k": target}, opset=19, dynamic=rng.choice([(), (2,)]))


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (7, "y=Upsample<scales=[1.0,1.0,2.0,3.0]>(x)"),
        (9, 'k=Constant<value=float[4] {1,1,2,1.5}>() y=Upsample<mode="linear">(x,k)'),
        (10, "k=Constant<value=float[4] {1,1,0.6,0.4}>() y=Resize(x,k)"),
        (10, "k=Constant<value=int64[1] {2}>() y,i=TopK(x,k)"),
        (9, "y,i=TopK<k=3,axis=2>(x)"),
        (11, "y=LogSoftmax(x)"),
        (11, "y=Hardmax<axis=2>(x)"),
        (7, 'y=Pad<mode="reflect",pads=[0,0,1,2,0,0,2,1]>(x)'),
        (13, "y=LRN<size=3,alpha=0.4>(x)"),
        (13, "y=Flatten<axis=2>(x)"),
        (13, "y=Flatten<axis=4>(x)"),
        (13, "y=ReduceLogSumExp<axes=[0,2]>(x)"),
        (13, "t=ReduceMax<axes=[1]>(x) s=Sub(x,t) e=Exp(s) u=ReduceSum(e) y=Log(u)"),
        (11, "t=ReduceMax<axes=[1]>(x) s=Sub(x,t) e=Exp(s) u=ReduceSum<axes=[1]>(e) y=Log(u)"),
        (18, "t,y=Split<axis=2,num_outputs=2>(x)"),
    ],
)
@pytest.mark.parametrize("dynamic", [(), (0, 2)], ids=["static", "dynamic"])
@pytest.mark.sampled(2)
def test_meaning_follows_the_opset(tmp_path, opset, body, dynamic):
    check(tmp_path, body, {"x": normal(2, 3, 5, 7)}, opset=opset, dynamic=dynamic)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in ["RNN", "GRU", "LSTM"]),
        ("RNN", {"activations": ["LeakyRelu", "Affine"], "activation_alpha": [0.3, 0.5]}),
        ("GRU", {"linear_before_reset": 1}),
        ("GRU", {"clip": 0.7}),
        ("LSTM", {"clip": 0.7}),
        ("LSTM", {"input_forget": 1}),
        ("LSTM", {"activations": ["Sigmoid", "Softsign", "Relu"] * 2}),
    ],
    ids=str,
)
@pytest.mark.parametrize("dynamic", [(), (0, 1)], ids=["static", "dynamic"])
@pytest.mark.sampled(3)
def test_recurrent_layer(tmp_path, kind, options, dynamic):
    gates = 4 * {"RNN": 1, "GRU": 3, "LSTM": 4}[kind]
    weights = {"w": normal(2, gates, 6), "r": normal(2, gates, 4), "b": normal(2, 2 * gates)}
    inputs = {"x": normal(5, 3, 6), "n": np.int32([5, 2, 4]), "h": normal(2, 3, 4)}
    outputs, more = ("y yh yc", ",h") if kind == "LSTM" else ("y yh", "")
    attributes = spell(options | {"hidden_size": 4, "direction": "bidirectional"})
    body = f"{outputs.replace(' ', ',')}={kind}<{attributes}>(x,w,r,b,n,h{more})"
    counts = check(tmp_path, body, inputs, weights, outputs=outputs, dynamic=dynamic)
    assert counts[f"onnx.{kind}"] == 1


CONTROL = {
    "if": """s=ReduceSum<keepdims=0>(x) c=Greater(s,zero)
        y=If<then_branch=a()=>(float[?,?] t){t=Mul(x,w)},
             else_branch=b()=>(float[?,?] t){t=Concat<axis=0>(x,x)}>(c)""",
    "count": """y=Loop<body=b(int64 i,bool c,float[?,?] v)=>(bool d,float[?,?] u){
        d=Identity(c) f=Cast<to=1>(i) t=Mul(v,w) u=Add(t,f)}>(n,yes,x)""",
    "condition": """y=Loop<body=b(int64 i,bool c,float[?,?] v)=>(bool d,float[?,?] u){
        u=Concat<axis=0>(v,x) k=Size(u) d=Less(k,limit)}>(,yes,x)""",
    "scan outputs": """t,y=Loop<body=b(int64 i,bool c,float[?,?] v)=>(bool d,float[?,?] u,
        float[?,?] o){d=Identity(c) u=Tanh(v) o=Mul(u,w)}>(n,yes,x)""",
    "nested": """y=Loop<body=b(int64 i,bool c,float[?,?] v)=>(bool d,float[?,?] u){
        d=Identity(c) s=ReduceSum<keepdims=0>(v) g=Greater(s,zero)
        u=If<then_branch=p()=>(float[?,?] t){t=Sub(v,w)},
             else_branch=q()=>(float[?,?] t){l=LogSoftmax(v) t=Neg(l)}>(g)}>(n,yes,x)""",
    "scan": """t,y=Scan<num_scan_inputs=1,scan_input_directions=[1],scan_output_axes=[1],
        body=b(float[4] s,float[4] v)=>(float[4] u,float[4] o){u=Add(s,v) o=Sin(u)}>(w,x)""",
}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", CONTROL)
def test_control_flow(tmp_path, name, sign):
    inputs = {"x": normal(3, 4) * np.float32(sign), "n": np.array(3 + sign)}
    weights = {"w": normal(4), "zero": np.float32(0), "yes": True, "limit": 50}
    dynamic = (0,) if sign > 0 else ()
    check(tmp_path, CONTROL[name], inputs, weights, dynamic=dynamic, targets=(13, 22))


def test_fusions_reach_into_a_branch(tmp_path):
    body = """y=If<then_branch=a()=>(float[4] t){s=Sigmoid(x) t=Mul(x,s)},
                   else_branch=b()=>(float[4] t){t=Neg(x)}>(c)"""
    assert check(tmp_path, body, {"x": normal(4), "c": np.array(True)})["paddle.silu"] == 1


@pytest.mark.parametrize(
    ("tail", "fused"), [("w=Softmax(u)", 1), ("w=Softmax<axis=2>(u)", 0)], ids=["fires", "kept"]
)
def test_attention_with_two_masks(tmp_path, tail, fused):
    inputs = {name: normal(2, 3, 5, 5, seed=i) for i, name in enumerate("qkv")}
    inputs |= {"m": normal(2, 1, 1, 5), "p": normal(5, 5)}
    body = f"s=MatMul(q,k) t=Mul(s,c) a=Add(t,p) u=Add(a,m) {tail} y=MatMul(w,v)"
    counts = check(tmp_path, body, inputs, {"c": np.float32(0.4)}, targets=(13, 23))
    assert counts.get("paddle.attention", 0) == fused


def test_bfloat16_rounds_as_its_type_does():
    bfloat16 = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)
    # Every bf16, and the f32 values just below, at and just above each tie.
    bits = (np.arange(1 << 16, dtype=np.uint32) << 16)[:, None] + np.uint32(
        [0, 32767, 32768, 32769]
    )
    x = bits.view(np.float32)
    node = onnx.helper.make_node("Cast", ["x"], ["y"], to=onnx.TensorProto.BFLOAT16)
    [narrow] = paddle_mlir.backend.run_node(node, [x])
    [wide] = paddle_mlir.backend.run_node(
        onnx.helper.make_node("Cast", ["x"], ["y"], to=1), [narrow]
    )
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(wide, x.astype(bfloat16).astype(np.float32), strict=True)
