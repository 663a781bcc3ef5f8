"""Each converted ONNX op against onnxruntime, on both routes, with static and dynamic sizes."""

import numpy as np
import pytest
from support import check_onnx, normal

X = normal(2, 3, 5, 7)
INPUTS = {
    "x": X,
    "z": normal(3, 1, 7),
    "p": np.abs(X) + np.float32(0.1),
    "h": X.astype(np.float16),
    "d": X.astype(np.float64),
    "i": (X * 20).astype(np.int64),
    "j": np.array([3, -2, 5, -1, 7, 2, -9]),
    "u": (np.abs(X) * 60).astype(np.uint8),
    "b": X > 0,
    "c": normal(7) > 0,
    "m": normal(5, 7),
    "v": normal(7),
    "s": np.array([5, -1, 0, 2]),
    "n": np.array(4),
}
WEIGHTS = {
    "W": normal(7, 4),
    "B": normal(4),
    "G": normal(7, seed=1),
    "C": normal(3),
    "V": np.abs(normal(3, seed=1)),
    "lo": np.float32(-0.3),
    "hi": np.float32(0.6),
}


def ints(name, *values):
    return f"{name}=Constant<value=int64[{len(values)}] {{{','.join(map(str, values))}}}>() "


def scales(height, width):
    return f"k=Constant<value=float[4] {{1,1,{height},{width}}}>() "


UNARY = "Abs Neg Exp Erf Tanh Sin Cos Floor Ceil Relu Sigmoid HardSwish Identity IsNaN Dropout"
BINARY = "Add Sub Mul Div PRelu Equal Less LessOrEqual Greater GreaterOrEqual Max Min Sum"
BODIES = [
    *(f"y={op}(x)" for op in UNARY.split()),
    *(f"y={op}(p)" for op in ["Log", "Sqrt", "Reciprocal"]),
    *(f"y={op}(x,z)" for op in BINARY.split()),
    *(f"y={op}(i,j)" for op in ["Add", "Mul", "Div", "Less", "Max"]),
    *(f"y={op}(b,c)" for op in ["And", "Or", "Xor"]),
    *(f"y=Cast<to={to}>({x})" for x in "hiub" for to in [1, 6, 9, 10]),
    *(
        f"y=Reduce{op}<{attributes}>(x)"
        for op in ["Mean", "Max", "Min", "Prod"]
        for attributes in ["axes=[-1]", "axes=[1],keepdims=0", "axes=[0,2]"]
    ),
    *(f"y=Softmax<axis={axis}>({x})" for x in "xd" for axis in [1, -1]),
    *(f"y=Flatten<axis={axis}>(x)" for axis in [0, 1, 2, 4, -1]),
    *(
        scales(*factors) + f'y=Resize<{mode},coordinate_transformation_mode="{coordinates}">(x,,k)'
        for factors in [(2, 4), (1.7, 0.6)]
        for mode in ['mode="linear"', 'nearest_mode="floor"', 'nearest_mode="round_prefer_floor"']
        for coordinates in ["asymmetric", "half_pixel", "align_corners"]
    ),
    "y=Not(b)",
    "y=Sum(x,z,v)",
    "y=Pow(p,z)",
    "y=Pow(p,j)",
    "y=Where(b,x,z)",
    "y=LeakyRelu<alpha=0.3>(x)",
    "y=HardSigmoid(x)",
    "y=Clip(x,lo,hi)",
    "y=Clip(x,,hi)",
    "t=ReduceMax<keepdims=0>(v) y=Clip(x,lo,t)",
    "y=ReduceSum(p)",
    "y=ReduceSum<noop_with_empty_axes=1>(x)",
    ints("a", 1, 3) + "y=ReduceSum(i,a)",
    "y=GlobalAveragePool(x)",
    "y=GlobalMaxPool(x)",
    "y=MatMul(x,W)",
    "y=MatMul(x,v)",
    "y=MatMul(v,W)",
    "y=MatMul(v,G)",
    "t=Transpose<perm=[0,2,1]>(z) y=MatMul(x,t)",
    "y=MatMul(i,j)",
    "y=Gemm<alpha=0.5,beta=2.0>(m,W,B)",
    "y=Gemm<transA=1>(m,m)",
    "y=Gemm<transB=1>(m,m)",
    "y=BatchNormalization<epsilon=0.01>(x,C,V,C,V)",
    "y=LayerNormalization(x,G,v)",
    "y=LayerNormalization<axis=2>(x,m)",
    "y=Shape(x)",
    "y=Shape<start=1,end=-1>(x)",
    "y=Transpose(x)",
    "y=Transpose<perm=[0,2,3,1]>(u)",
    "y=Concat<axis=1>(x,p,x)",
    "y=Concat<axis=-1>(b,b)",
    "y=Gather<axis=3>(x,s)",
    "y=Gather<axis=-2>(x,n)",
    "t=Shape(x) y=Expand(z,t)",
    "t=Shape(x) y=ConstantOfShape<value=int32[1] {7}>(t)",
    "t=Shape(z) a=Cast<to=1>(t) y=Sqrt(a)",
    "a=Constant<value_int=20>() y=Range(n,a,n)",
    ints("a", 0, -1, 7) + "t=Transpose<perm=[0,2,1,3]>(x) y=Reshape(t,a)",
    ints("a", 0, -1) + "y=Unsqueeze(x,a)",
    ints("a", 1) + "y=Squeeze(z,a)",
    ints("a", 1, -2)
    + ints("e", 99, -99)
    + ints("k", 2, 3)
    + ints("t", 2, -2)
    + "y=Slice(x,a,e,k,t)",
    ints("a", 4) + ints("e", 2) + "y=Slice(v,a,e)",
    ints("a", 0, 1, 2, 0, 0, 0, 1, 3) + "y=Pad(x,a,hi)",
    ints("a", 2, 5) + "y,t=Split<axis=3>(x,a)",
    # Sizes that are data.
    ints("a", 0) + ints("e", 2) + "t=Slice(s,a,e) y=Reshape(x,t)",
    ints("a", 0) + "e=Unsqueeze(n,a) y=Slice(G,a,e)",
    ints("a", 0) + "t=Cast<to=7>(c) k=ReduceSum(t) y=Slice(G,a,k)",
]


def used(body, arrays):
    words = body.replace("(", ",").replace(")", ",").split(",")
    return {name: array for name, array in arrays.items() if name in words}


@pytest.mark.parametrize("dynamic", [(), (0, 2)], ids=["static", "dynamic"])
@pytest.mark.parametrize("body", BODIES)
@pytest.mark.sampled(2)
def test_op(tmp_path, body, dynamic):
    if dynamic and ("Slice(s" in body):
        dynamic = (2,)
    check_onnx(tmp_path, body, used(body, INPUTS), used(body, WEIGHTS), dynamic=dynamic)


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (9, "y=Clip<min=-0.2>(x)"),
        (9, "y=Slice<starts=[1],ends=[-1],axes=[2]>(x)"),
        (9, "y=Pad<pads=[0,0,1,0,0,0,0,2],value=1.5>(x)"),
        (10, scales(2, 3) + 'y=Resize<mode="linear">(x,k)'),
        (11, "y=Softmax(x)"),
        (11, "y=Unsqueeze<axes=[1,3]>(x)"),
        (11, "y=ReduceSum<axes=[1]>(x)"),
        (18, "t,y=Split<axis=3,num_outputs=2>(x)"),
        (20, "y=Gelu(x)"),
        (20, 'y=Gelu<approximate="tanh">(x)'),
    ],
)
def test_meaning_follows_the_opset(tmp_path, opset, body):
    check_onnx(tmp_path, body, {"x": X}, opset=opset)


@pytest.mark.parametrize(
    "body", ["y=Relu(x)", "y=MatMul(x,W)", "y=Softmax(x)", "y=Concat<axis=0>(x,x)"]
)
def test_empty_batch(tmp_path, body):
    check_onnx(tmp_path, body, {"x": normal(0, 7)}, used(body, WEIGHTS), dynamic=(0,))


@pytest.mark.parametrize(
    "body",
    [
        "t=Transpose(W) y=Mul(t,G)",
        "t=Concat<axis=0>(G,B) y=Erf(t)",
        "t=Cast<to=6>(W) a=Cast<to=2>(t) y=Cast<to=10>(a)",
        ints("a", 7, -7, 1) + ints("e", 2, 2, -1) + "y=Div(a,e)",
        ints("a", -1, 2) + "t=Gather(W,a) y=Greater(t,B)",
    ],
)
def test_constants_fold(tmp_path, body):
    counts = check_onnx(tmp_path, body, {}, used(body, WEIGHTS))
    assert counts in ({"paddle.constant": 1}, {"paddle.full": 1})
