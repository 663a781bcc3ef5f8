"""Two slices that together cover an axis are a Split."""

from paddle_mlir.patterns import Constant, Rule, onnx


def halves(x, middle: Constant, end: Constant, axes: Constant):
    return onnx.Slice(x, [0], middle, axes), onnx.Slice(x, middle, end, axes)


def split(x, middle, end, axes):
    axis, cut = axes.numpy().item(), middle.numpy().item()
    if not 0 < cut < x.shape[axis] <= end.numpy().item():
        return None
    return onnx.Split(x, [cut, x.shape[axis] - cut], axis=axis)


slices_to_split = Rule(halves, split)
