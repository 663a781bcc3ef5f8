"""Three embeddings and a layer norm are onnxruntime's EmbedLayerNormalization."""

from paddle_mlir.patterns import Rule, onnx, ops


def embed(ids, kinds, places, words, segments, positions, g, b, *, epsilon):
    tokens = onnx.Gather(words, ids) + onnx.Gather(segments, kinds)
    return onnx.LayerNormalization(tokens + onnx.Gather(positions, places), g, b, epsilon=epsilon)


def fused(ids, kinds, places, words, segments, positions, g, b, *, epsilon):
    ids, kinds, places = (ops.cast(t, dtype="int32") for t in (ids, kinds, places))
    inputs = ids, kinds, words, positions, segments, g, b, None, places
    return onnx.node("com.microsoft.EmbedLayerNormalization", *inputs, outputs=2, epsilon=epsilon)


def fits(ids, kinds, places, words, segments, positions):
    are_tables = words.shape[1:] == segments.shape[1:] == positions.shape[1:]
    return are_tables and ids.ndim == words.ndim == 2 and ids.shape == kinds.shape == places.shape


embedding_norm = Rule(embed, fused, where=fits)
