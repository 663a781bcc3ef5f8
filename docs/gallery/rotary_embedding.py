"""A rotation by one angle for each pair of features is ONNX's RotaryEmbedding."""

from paddle_mlir.patterns import Rule, onnx, ops


def rotate(x, c, s):
    cos, sin = (ops.unsqueeze(ops.concat(t, t, axis=-1), axis=[1]) for t in (c, s))
    return ops.rotary_embedding(x, cos, sin)


rotary_embedding = Rule(
    rotate,
    lambda x, c, s: onnx.RotaryEmbedding(x, c, s),
    where=lambda x, c, s: x.ndim == 4 and c.shape == s.shape == (*x.shape[::2], x.shape[3] // 2),
)
