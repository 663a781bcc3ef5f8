"""A sum and its layer norm are onnxruntime's SkipLayerNormalization."""

from paddle_mlir.patterns import Rule, onnx, ops


def fused(x, skip, g, b, *, epsilon):
    return onnx.node("com.microsoft.SkipLayerNormalization", x, skip, g, b, epsilon=epsilon)


skip_layer_norm = Rule(
    lambda x, skip, g, b, *, epsilon: ops.layer_norm(x + skip, g, b, epsilon=epsilon),
    fused,
    where=lambda x, skip, g, b: x.ndim == 3 and x.shape == skip.shape and g.ndim == b.ndim == 1,
)
