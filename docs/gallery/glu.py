"""The two halves of a gated linear unit come from one Split."""

from paddle_mlir.patterns import Constant, Rule, onnx


def halves(x, middle: Constant, end: Constant, axes: Constant):
    return onnx.Slice(x, [0], middle, axes) * onnx.Sigmoid(onnx.Slice(x, middle, end, axes))


def split(x, middle, end, axes):
    axis, half = axes.numpy().item(), middle.numpy().item()
    if not x.shape[axis] == 2 * half <= end.numpy().item():
        return None
    value, gate = onnx.Split(x, [half, half], axis=axis)
    return value * onnx.Sigmoid(gate)


glu = Rule(halves, split)
