"""The built-in patterns that span several kinds of op, on ONNX graphs, against onnxruntime."""

import pytest
from graphs import Graph, count_hits, remarks

SLICES = """int64[1] i0={0}, int64[1] i1={1}, int64[1] i2={2}, int64[1] i4={4}, int64[1] last={-1},
  int64[1] end={999}"""
NORM = "float[4] Wg, float[4] Wh, float[4] Wm, float[4] Wpv"

# By the pattern that must apply.
CASES = {
    "FuseRotaryEmbedding": f"""(float[B,2,S,8] x, float[S,8] c, float[S,8] s)
      => (float[B,2,S,8] y) <{SLICES}> {{
      a = Slice(x, i0, i4, last)  b = Slice(x, i4, end, last)  n = Neg(b)  r = Concat<axis=3>(n, a)
      p = Mul(c, x)  q = Mul(r, s)  y = Add(q, p) }}""",
    "FuseInterleavedRotaryEmbedding": f"""(float[B,S,8] x, float[S,8] c, float[S,8] s)
      => (float[B,S,8] y)
      <{SLICES}, int64[3] flat={{0,0,-1}}> {{
      a = Slice(x, i0, end, last, i2)  b = Slice(x, i1, end, last, i2)  n = Neg(b)
      u = Unsqueeze(n, last)  v = Unsqueeze(a, last)  w = Concat<axis=-1>(u, v)
      r = Reshape(w, flat)
      p = Mul(x, c)  q = Mul(r, s)  y = Add(p, q) }}""",
    "FuseGroupedQueryAttention": """(float[B,6,S,8] q, float[B,2,T,8] k, float[B,2,T,4] v,
      float[B,6,S,T] mask)
      => (float[B,6,S,4] y)
      <int64[1] two={2}, int64[5] copies={1,1,3,1,1}, int64[4] ks={0,6,-1,8},
      int64[4] vs={0,6,-1,4}> {
      ku = Unsqueeze(k, two)  ke = Expand(ku, copies)  kr = Reshape(ke, ks)
      kt = Transpose<perm=[0,1,3,2]>(kr)
      vu = Unsqueeze(v, two)  ve = Expand(vu, copies)  vr = Reshape(ve, vs)
      p = MatMul(q, kt)  m = Add(p, mask)  w = Softmax(m)  y = MatMul(w, vr) }""",
    "FuseKeptAttention": """(float[2,3,4] q, float[2,4,3] k, float[2,3,4] v, bool[3,3] keep,
      float[2,1,3] mask)
      => (float[2,3,4] y) <float low={-2}> {
      p = MatMul(q, k)  w = Where(keep, p, low)  m = Add(mask, w)  a = Softmax(m)
      y = MatMul(a, v) }""",
    "FuseGroupNormAffine": """(float[N,6,L] x, float[6,1] Wg) => (float[N,6,L] y)
      <int64[3] g={0,3,-1}, float[3] ones={1,1,1}, float[3] zeros={0,0,0}> {
      r = Reshape(x, g)  n = InstanceNormalization(r, ones, zeros)  s = Shape(x)  u = Reshape(n, s)
      y = Mul(u, Wg) }""",
    "FuseGroupNormBatchNorm": """(float[N,6,H,W] x, float[6,1,1] Wg, float[1,6,1,1] Wb)
      => (float[N,6,H,W] y)
      <int64[3] g={0,3,-1}, float[3] ones={1,1,1}, float[3] zeros={0,0,0}> {
      r = Reshape(x, g)  n = InstanceNormalization(r, ones, zeros)  s = Shape(x)  u = Reshape(n, s)
      m = Mul(u, Wg)  y = Add(m, Wb) }""",
    "FuseMish": "(float[N,8] x) => (float[N,8] y) { s = Softplus(x)  t = Tanh(s)  y = Mul(x, t) }",
    "FuseLogSoftmax": "(float[N,3,4] x) => (float[N,3,4] y) { s = Softmax<axis=1>(x)  y = Log(s) }",
    "MergeMatmuls": """(float[N,8] x, float[8,4] Wa, float[3,8] Wb)
      => (float[N,4] y, float[N,3] z) {
      y = MatMul(x, Wa)  z = Gemm<transB=1>(x, Wb) }""",
    "MergeLinears": """(float[N,8] x, float[8,4] Wa, float[8,3] Wb, float[4] Wc, float[3] Wd)
      => (float[N,4] y, float[N,3] z) { y = Gemm(x, Wa, Wc)  z = Gemm(x, Wb, Wd) }""",
    "FuseWidenedResidualNorm": """(float16[N,8] x, float16[N,8] r, float[8] Wg, float[8] Wb)
      => (float16[N,8] y) {
      s = Add(x, r)  w = Cast<to=1>(s)  n = LayerNormalization(w, Wg, Wb)  y = Cast<to=10>(n) }""",
    "HoistNormOfLineConv": f"""(float[N,2,L] x, float[2,4,1] Ww, {NORM}) => (float[N,4,?] y) {{
      c = ConvTranspose<strides=[2]>(x, Ww)  y = BatchNormalization(c, Wg, Wh, Wm, Wpv) }}""",
    "HoistScaleOfLineConv": """(float[N,2,8] x, float[4,2,3] Ww, float[4,1] Wg, float[1,4,1] Wb)
      => (float[N,4,6] y) {
      c = Conv(x, Ww)  m = Mul(Wg, c)  y = Sub(m, Wb) }""",
    "FuseConvBatchNorm": f"""(float[N,2,3,3,3] x, float[2,2,2,2,2] Ww, {NORM})
      => (float[N,4,4,4,4] y) {{
      c = ConvTranspose<group=2>(x, Ww)  y = BatchNormalization(c, Wg, Wh, Wm, Wpv) }}""",
    "FuseAveragePoolPad": """(float[N,2,H,W] x)
      => (float[N,2,?,?] y) <int64[8] p={0,0,1,0,0,0,2,1}> {
      a = Pad(x, p)  y = AveragePool<kernel_shape=[3,2], strides=[2,1]>(a) }""",
    "FuseMaxPoolPad": """(float[N,2,H,W] x) => (float[N,2,?,?] y) <int64[8] p={0,0,1,1,0,0,1,1}> {
      r = Relu(x)  a = Pad(r, p)  y = MaxPool<kernel_shape=[3,3], strides=[2,2]>(a) }""",
    "MergeConcats": """(float[N,2] a, float[N,3] b) => (float[N,10] y) {
      c = Concat<axis=1>(b, a)  y = Concat<axis=-1>(a, c, b) }""",
    "MergeReshapes": """(float[B,S,12] x)
      => (float[B,S,2,6] y) <int64[4] a={0,0,3,4}, int64[4] b={0,0,2,6}> {
      r = Reshape(x, a)  y = Reshape(r, b) }""",
    "MergeConvBranches": """(float[N,4,H,W] x, float[4,2,3,3] Wa, float[4,2,1,3] Wb, float[4] Wc)
      => (float[N,4,?,?] y) {
      a = Conv<pads=[1,1,1,1], strides=[2,2], group=2>(x, Wa)
      b = Conv<pads=[0,1,0,1], strides=[2,2], group=2>(x, Wb, Wc)  y = Add(b, a) }""",
    "MergeNormBranch": f"""(float[N,4,H,W] x, float[4,2,3,3] Wa, {NORM}) => (float[N,4,H,W] y) {{
      a = Conv<pads=[1,1,1,1], group=2>(x, Wa)  n = BatchNormalization(x, Wg, Wh, Wm, Wpv)
      y = Add(n, a) }}""",
    "SinkTranspose": """(float[N,3,H,W] x, float[N,3,H,W] z, float[3] Wb) => (float[N,3,H,W] y) {
      a = Transpose<perm=[0,2,3,1]>(x)  b = Transpose<perm=[0,2,3,1]>(z)  c = Sub(Wb, a)
      d = Mul(c, b)
      e = Relu(d)  y = Transpose<perm=[0,3,1,2]>(e) }""",
}


@pytest.mark.parametrize("opset", [18, 23])
@pytest.mark.parametrize("name", CASES)
def test_fusion(tmp_path, monkeypatch, name, opset):
    monkeypatch.chdir(tmp_path)
    graph = Graph(tmp_path, CASES[name], opset)
    module = graph.load()
    log = remarks(module.optimize, count_hits=True, verify_rewrites=True)
    assert name in count_hits(log) and "unchecked: 0" in log, log
    graph.check(module)
    assert name not in count_hits(remarks(graph.load().optimize, count_hits=True, disable=[name]))


@pytest.mark.parametrize("norm", ["LayerNormalization(s, Wg, Wg)", "RMSNormalization(s, Wg)"])
def test_a_skip_norm_gives_its_sum_too(tmp_path, norm):
    text = f"""(float[N,8] x, float[N,8] r, float[8] Wg) => (float[N,8] y) {{
      s = Add(x, r)  t = Tanh(s)  n = {norm}  y = Mul(n, t) }}"""
    graph = Graph(tmp_path, text, 23)
    module = graph.load().optimize().run_passes("fuse-skip-norm")
    assert "paddle.add" not in module.count_ops()
    graph.check(module)


@pytest.mark.parametrize("guard", ["", "Guarded"])
@pytest.mark.parametrize("mask", ["", "Masked", "TwiceMasked", "Kept", "Filled"])
def test_each_form_of_attention_can_be_turned_off_by_name(tmp_path, guard, mask):
    name = f"Fuse{guard}{mask}Attention"
    module = Graph(tmp_path, CASES["FuseKeptAttention"]).load()
    assert not remarks(module.optimize, disable=[name])
    assert ("paddle.attention" in module.count_ops()) == (name != "FuseKeptAttention")
