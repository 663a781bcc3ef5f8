"""The concat of all parts of a Split is its input."""

from paddle_mlir.patterns import Rule, Tensor, onnx


def rejoined(parts: list[Tensor], *, axis):
    return onnx.Concat(*parts, axis=axis)


def original(parts, *, axis):
    split = parts[0].op
    if split is None or split.name != "onnx.Split" or split.outputs != parts:
        return None
    # Along another axis, the result would have another shape, which the engine refuses.
    return split.inputs[0]


concat_of_split = Rule(rejoined, original)
