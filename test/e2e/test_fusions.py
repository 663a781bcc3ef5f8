"""Every built-in rewrite: where it fires, where it must not, and that values hold."""

import os
import random
import re

import numpy as np
import peers
import pytest
import test_library_fusions
from graphs import Graph
from spellings import FUNCTIONS, Speller
from support import (
    ROOT,
    append_op,
    assert_matches,
    check_onnx,
    normal,
    save_onnx,
    save_paddle,
    tool,
)

import paddle_mlir

SEEDS = range(int(os.environ.get("PADDLE_MLIR_SEEDS", "20")))
each_function = pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f.__name__)


def spell(function, seed, mutation=None):
    speller = Speller(random.Random(seed), mutation)
    result = function(speller)
    return speller, " ".join([*speller.nodes, f"y=Identity({result})"])


@each_function
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.sampled(4)
def test_every_spelling_fuses(tmp_path, function, seed):
    s, body = spell(function, seed)
    dynamic = (0,) if seed % 2 and len(s.inputs) == 1 else ()
    counts = check_onnx(tmp_path, body, s.inputs, s.weights, dynamic=dynamic, tolerance=2e-5)
    fused, gone = FUNCTIONS[function]
    assert counts.get(f"paddle.{fused}") == 1, body
    assert f"paddle.{gone}" not in counts, body


@each_function
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.sampled(2)
def test_mutations_keep_their_values(tmp_path, function, seed):
    places = spell(function, seed)[0].places
    s, body = spell(function, seed, random.Random(seed).randrange(places))
    path = save_onnx(tmp_path, body, s.inputs, s.weights)
    try:
        want = peers.onnxruntime_runner(path)(s.inputs)
    except Exception:
        # Without keepdims, sizes may no longer broadcast.
        with pytest.raises(paddle_mlir.Error, match="cannot broadcast"):
            paddle_mlir.compile(path)
    else:
        assert_matches(paddle_mlir.compile(path).run(s.inputs), want, 2e-5)


INPUTS = {
    "x": normal(2, 4, 4, 4),
    "z": normal(2, 4, 4, 4, seed=1),
    "m": normal(3, 4),
    "r": normal(4, 4),
}
INPUTS |= {
    "h": INPUTS["x"].astype(np.float16),
    "i": np.arange(-6, 6),
    "n": np.arange(99, dtype="f") * 41,
}
WEIGHTS = {
    "W": normal(4, 4, seed=2),
    "K": normal(4, 2, 3, 3),
    "V": np.abs(normal(4)) + np.float32(0.5),
    "C": normal(4, 1, 1),
    "I": np.array(2),
    "O": np.zeros(8, np.int64),
    "lowest": np.float32(-np.inf),
    "J": np.array(2**60 + 1),
    "P": np.array([0, 0, 1, 2, 0, 0, 3, 0]),
    "Q": np.array([1, 0, 1, 2, 0, 0, 3, 0]),
    "S": np.array([2, -1]),
    "T": np.array([2, 4, 4, 4]),
    "U": np.array([0, 2, -1]),
    "H": np.float16(0.5),
    "G": normal(4, dtype=np.float16),
    **{
        name: np.float32(value)
        for name, value in [("zero", 0), ("one", 1), ("tiny", 1e-8), ("c", 41)]
    },
    **{
        name: np.float32(value) for name, value in [("k", 0.7978846), ("a", 0.044715), ("three", 3)]
    },
}
CONV, DECONV = "t=Conv<group=2>(x,K,V)", "t=ConvTranspose<group=2,strides=[2,2]>(x,K)"
NORM = "y=BatchNormalization(t,V,V,V,V)"

# A graph, and the ops that are left of it beside constants.
REWRITES = [
    ("t=MatMul(x,W) y=Add(V,t)", "linear"),
    ("y=Gemm<alpha=0.5,beta=2.0,transB=1>(m,W,V)", "linear"),
    ("t=MatMul(x,W) y=Add(t,C)", "add matmul"),
    ("t=MatMul(x,W) u=Add(t,V) y=Mul(u,t)", "add matmul multiply"),
    ("t=Mul(x,c) u=MatMul(t,W) y=Div(u,three)", "matmul"),
    ("t=Mul(x,c) u=MatMul(t,W) v=Add(u,V) y=Mul(v,three)", "linear"),
    ("t=MatMul(x,z) y=Mul(t,c)", "matmul multiply"),
    ("t=Transpose<perm=[0,1,3,2]>(x) u=Transpose(r) y=MatMul(t,u)", "matmul"),
    ("t=Transpose<perm=[0,3,1,2]>(x) y=MatMul(t,z)", "matmul transpose"),
    (f"{CONV} {NORM}", "conv2d"),
    (f"{DECONV} {NORM}", "conv2d_transpose"),
    (f"t=Gemm(m,W,V) {NORM}", "linear"),
    (f"t=Gemm<transA=1,transB=1>(r,W) {NORM}", "linear transpose"),
    (f"t=MatMul(x,W) {NORM}", "batch_norm matmul"),
    (f"{CONV} u=Add(C,t) y=Sub(u,c)", "conv2d"),
    (f"{CONV} y=Sub(C,t)", "conv2d subtract"),
    ("t=Conv<group=2,pads=[1,1,1,1]>(x,K) y=Add(t,V)", "add conv2d"),
    (f"{CONV} u=Mul(t,C) y=Div(u,C)", "conv2d"),
    (f"{DECONV} u=Div(t,c) y=Mul(u,C)", "conv2d_transpose"),
    (f"{CONV} y=Div(t,zero)", "conv2d divide"),
    ("t=Pad(x,P) y=Conv<group=2,pads=[1,0,0,1]>(t,K)", "conv2d"),
    ("t=Pad(x,P,one) y=Conv<group=2>(t,K)", "conv2d pad"),
    ("t=Pad(x,Q) y=Conv<group=2>(t,K,V)", "conv2d pad"),
    ("t=Mul(x,C) y=Add(t,C)", "batch_norm"),
    ("t=Mul(x,V) y=Add(t,V)", "add multiply"),
    ("t=Add(x,z) y=LayerNormalization(t,V,V)", "layer_norm"),
    ("t=Add(x,r) y=LayerNormalization(t,V,V)", "add layer_norm"),
    ("t=LayerNormalization(x,V) y=Add(t,z)", "add layer_norm"),
    ("t=Relu(x) y=Min(t,one)", "clip"),
    ("t=Min(x,zero) y=Max(t,one)", "maximum minimum"),
    ("t=Max(i,J) y=Min(t,J)", "maximum minimum"),
    ("y=Div(x,c)", "scale"),
    ("y=Div(i,I)", "divide"),
    ("t=Div(n,c) y=Floor(t)", "divide floor"),
    ("t=Dropout(x) u=Identity(t) v=Add(zero,u) w=Mul(v,one) y=Pow(w,one)", ""),
    ("t=Sub(x,zero) u=Div(t,one) v=Concat<axis=1>(u) y=Expand(v,T)", ""),
    ("t=Cast<to=1>(x) y=Pad(t,O)", ""),
    ("y=Pad(x,P)", "pad"),
    ("y=Add(x,tiny)", "add"),
    *(
        (
            f"b=Greater(x,one) s=MatMul(x,z) t=Where({masking}) p=Softmax(t) "
            "q=IsNaN(p) w=Where(q,zero,p) y=MatMul(w,z)",
            f"attention greater_than{extra} transpose",
        )
        # Whole rows are masked, so the softmax gives NaN there.
        for masking, extra in [("b,s,lowest", ""), ("b,lowest,s", " logical_not")]
    ),
    *(
        (
            f"m1=Sin(x) m2=Cos(x) s=MatMul(x,z) t=Add(s,m1) u=Add(t,m2) p=Softmax(u) {tail}",
            "add attention cos sin transpose",
        )
        for tail in ["y=MatMul(p,z)", "q=IsNaN(p) w=Where(q,zero,p) y=MatMul(w,z)"]
    ),
    ("y=Sub(zero,x)", "subtract"),
    ("t=Transpose<perm=[0,2,3,1]>(x) y=Transpose<perm=[0,3,1,2]>(t)", ""),
    ("t=Transpose<perm=[0,2,3,1]>(x) y=Transpose<perm=[0,2,3,1]>(t)", "transpose"),
    ("y=Transpose(r)", "transpose"),
    ("t=Reshape(x,S) y=Reshape(t,T)", ""),
    ("t=Flatten<axis=2>(x) y=Reshape(t,U)", "reshape"),
    ("t=Cast<to=11>(x) y=Cast<to=1>(t)", ""),
    ("t=Cast<to=10>(x) y=Cast<to=1>(t)", "cast cast"),
    ("t=Cast<to=2>(i) y=Cast<to=7>(t)", "cast cast"),
    # Mixed precision: the inner part in f32.
    (
        "f=Cast<to=1>(h) p=Pow(f,three) q=Mul(p,a) s=Add(f,q) t=Mul(s,k) u=Tanh(t) v=Add(u,one) "
        "w=Cast<to=10>(v) b=Mul(h,H) y=Mul(b,w)",
        "gelu",
    ),
    (
        "f=Cast<to=1>(h) p=Mul(f,f) q=ReduceMean<axes=[-1]>(p) s=Add(q,a) t=Sqrt(s) u=Div(f,t) "
        "v=Cast<to=10>(u) y=Mul(G,v)",
        "rms_norm",
    ),
    # The inner part in f16 loses precision that the fused op would keep.
    ("f=Cast<to=10>(x) g=Cast<to=1>(f) t=Sigmoid(g) y=Mul(x,t)", "cast cast multiply sigmoid"),
    # sqrt(x * x) is not x.
    ("p=Mul(x,x) q=Sqrt(p) t=Sigmoid(x) y=Mul(q,t)", "multiply multiply sigmoid sqrt"),
]


def pick_tensors(body):
    names = set(re.findall(r"\w+", " ".join(re.findall(r"\((.*?)\)", body))))
    return ({n: a for n, a in known.items() if n in names} for known in (INPUTS, WEIGHTS))


@pytest.mark.parametrize(("body", "left"), REWRITES)
def test_rewrite(tmp_path, body, left):
    inputs, weights = pick_tensors(body)
    counts = check_onnx(tmp_path, body, inputs, weights, tolerance=2e-3 if "h" in inputs else 1e-5)
    ops = [name.removeprefix("paddle.") for name, count in counts.items() for _ in range(count)]
    assert [op for op in ops if op not in ("constant", "full")] == left.split()


@pytest.mark.parametrize(
    "weights",
    [
        "w=Where(keep,s,three) p=Softmax(w)",
        "w=Where(keep,three,s) p=Softmax(w)",
        "w=Softmax(s) n=IsNaN(w) p=Where(n,zeros,w)",
    ],
    ids=["kept", "dropped", "guarded"],
)
def test_a_constant_may_broadcast_the_one_key_of_an_attention(tmp_path, weights):
    body = f"t=Transpose(k) s=MatMul(q,t) {weights} y=MatMul(p,v)"
    constants = {
        "q": normal(2, 4),
        "v": normal(3, 5),
        "keep": np.array([[True], [False]]),
        "three": np.full(3, -9, np.float32),
        "zeros": np.zeros(3, np.float32),
    }
    used = {name: value for name, value in constants.items() if name in re.findall(r"\w+", body)}
    check_onnx(tmp_path, body, {"k": normal(1, 4)}, used, dynamic=(0,))


@each_function
def test_removing_defaults_changes_neither_fusions_nor_bits(tmp_path, function):
    s, body = spell(function, 0)
    path = save_onnx(tmp_path, body, s.inputs, s.weights)
    bare = paddle_mlir.load(path).run_passes("convert-onnx-to-paddle,remove-default-attrs")
    assert bare.optimize().count_ops() == paddle_mlir.load(path).optimize().count_ops()
    assert_matches(
        paddle_mlir.compile(bare).run(s.inputs), paddle_mlir.compile(path).run(s.inputs), 0
    )


def test_a_format_default_that_is_not_ours_survives_removal(paddle, tmp_path):
    x = {"x": normal(50) * 3}
    path = save_paddle(paddle, tmp_path, lambda x: append_op(paddle, "hard_sigmoid", x), x)
    module = paddle_mlir.load(path).run_passes("remove-default-attrs")
    assert "paddle.hardsigmoid %arg0 {slope = 2.000000e-01 : f32}" in str(module)
    assert_matches(paddle_mlir.compile(module).run(x), peers.paddle_runner(path)(x), 1e-6)


def test_minilm_is_fully_fused_and_settles(minilm):
    module = paddle_mlir.load(minilm).optimize()
    counts, text = module.count_ops(), str(module)
    assert [counts[f"paddle.{op}"] for op in ("attention", "gelu", "layer_norm")] == [6, 6, 13]
    assert str(module.optimize()) == text


def test_every_rewrite_of_minilm_verifies(minilm, tmp_path):
    done = tool("paddle-mlir", "convert", minilm, "--verify-rewrites", "-o", tmp_path / "m.mlirbc")
    assert done.returncode == 0, done.stderr
    assert re.search(r"rewrites verified: \d\d+, unchecked: 0", done.stderr)


@pytest.mark.filterwarnings("ignore:.*remark")
@each_function
@pytest.mark.parametrize("seed", range(3))
def test_builtin_rewrites_verify(tmp_path, monkeypatch, function, seed):
    monkeypatch.chdir(tmp_path)
    s, body = spell(function, seed)
    with pytest.warns(UserWarning, match="unchecked: 0"):
        paddle_mlir.load(save_onnx(tmp_path, body, s.inputs, s.weights)).optimize(
            verify_rewrites=True
        )


@pytest.mark.parametrize(
    ("function", "flag"),
    [
        (function, flag)
        for flag, names in {
            "fuse-gelu": "erf_gelu tanh_gelu quick_gelu",
            "fuse-silu": "silu",
            "fuse-clip,fuse-hard-sigmoid": "hardsigmoid",
            "fuse-clip,fuse-hard-swish": "hardswish",
            "fuse-prelu": "prelu",
            "fuse-layer-norm": "layer_norm",
            "fuse-rms-norm": "rms_norm",
            "fuse-attention": "attention",
            "fuse-batch-norm": "batch_norm",
        }.items()
        for function in FUNCTIONS
        if function.__name__ in names.split()
    ],
)
def test_each_flag_works_without_the_pipeline(tmp_path, function, flag):
    for seed in SEEDS:
        s, body = spell(function, seed)
        module = paddle_mlir.load(save_onnx(tmp_path, body, s.inputs, s.weights))
        counts = module.run_passes(f"convert-onnx-to-paddle,{flag}").count_ops()
        assert counts.get(f"paddle.{FUNCTIONS[function][0]}") == 1, body


def test_every_builtin_fusion_fires_in_these_tests(tmp_path, recwarn):
    spelled = (spell(function, seed) for function in FUNCTIONS for seed in range(20))
    graphs = [(body, s.inputs, s.weights) for s, body in spelled]
    for graph in graphs + [(body, *pick_tensors(body)) for body, _ in REWRITES]:
        paddle_mlir.load(save_onnx(tmp_path, *graph)).optimize(explain_misses=True)
    paddle_mlir.load(ROOT / "test/Transforms/paddle-spellings.mlir").optimize(explain_misses=True)
    for text in test_library_fusions.CASES.values():
        Graph(tmp_path, text).load().optimize(explain_misses=True)
    fired = set(re.findall(r"(\w+): \d+ hit", " ".join(str(w.message) for w in recwarn)))
    # Only compiling runs those of FuseQuantized, which test_quantized_onnx.py covers.
    files = set(ROOT.glob("lib/Transforms/*/*.pdll")) - set(ROOT.glob("lib/*/FuseQuantized/*"))
    sources = "".join(path.read_text() for path in files)
    no_fusions = {"RemoveDefaultAttrs", "CollapseUniformLists"}
    on_request = {"FuseSkipLayerNorm", "FuseSkipRmsNorm"}
    # These two count their hits under the name of each form.
    assert {"FuseMaskedAttention", "FuseKeptAttention"} <= fired
    fired |= {"FuseAdditiveAttention", "FuseSelectiveAttention"}
    assert set(re.findall(r"^Pattern (\w+)", sources, re.M)) - fired == no_fusions | on_request
