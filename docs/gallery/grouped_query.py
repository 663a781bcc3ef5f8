"""ONNX's Attention needs no repeated keys and values."""

from paddle_mlir.patterns import Rule, onnx


def repeated(q, k, v, copies, shape, mask=None, *, scale, is_causal):
    k, v = (onnx.Reshape(onnx.Expand(onnx.Unsqueeze(t, [2]), copies), shape) for t in (k, v))
    return onnx.Attention(q, k, v, mask, scale=scale, is_causal=is_causal)


def shared(q, k, v, copies, shape, mask, scale, is_causal):
    wide = onnx.Expand(onnx.Unsqueeze(k, [2]), copies)
    if not (q.ndim == k.ndim == 4 and k.shape == v.shape == wide.shape[:2] + wide.shape[3:]):
        return None
    if onnx.Reshape(wide, shape).shape != (k.shape[0], q.shape[1], *k.shape[2:]):
        return None
    return onnx.Attention(q, k, v, mask, scale=scale, is_causal=is_causal)


grouped_query = Rule(repeated, shared)
