"""ONNX's Attention needs no repeated keys and values."""

from paddle_mlir.patterns import Rule, onnx


def repeated(q, k, v, copies, shape, mask=None, *, scale, is_causal):
    k, v = (onnx.Reshape(onnx.Expand(onnx.Unsqueeze(t, [2]), copies), shape) for t in (k, v))
    return onnx.Attention(q, k, v, mask, scale=scale, is_causal=is_causal)


def shared(q, k, v, mask, scale, is_causal):
    return onnx.Attention(q, k, v, mask, scale=scale, is_causal=is_causal)


def only_heads_repeat(q, k, v, copies, shape):
    if not (q.ndim == k.ndim == 4 and k.shape == v.shape and copies.is_constant):
        return False
    is_whole = shape.is_constant and shape.numpy().tolist() == [0, q.shape[1], -1, k.shape[3]]
    return is_whole and copies.numpy().tolist() == [1, 1, q.shape[1] // k.shape[1], 1, 1]


grouped_query = Rule(repeated, shared, where=only_heads_repeat)
