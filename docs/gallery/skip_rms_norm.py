"""A sum that is used again, and its RMS norm, are two results of one of onnxruntime's nodes."""

from paddle_mlir.patterns import Rule, onnx, ops


def apart(x, skip, g, *, epsilon):
    total = x + skip
    return ops.rms_norm(total, g, epsilon=epsilon), total


def together(x, skip, g, *, epsilon):
    name = "com.microsoft.SkipSimplifiedLayerNormalization"
    normalized, _, _, total = onnx.node(name, x, skip, g, outputs=4, epsilon=epsilon)
    return normalized, total


def fits(x, skip, g):
    return x.ndim == 3 and x.shape == skip.shape and g.shape == x.shape[2:]


skip_rms_norm = Rule(apart, together, where=fits)
