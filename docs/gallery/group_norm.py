"""An instance norm between two reshapes, scaled and shifted, is a group norm."""

from paddle_mlir.patterns import Constant, Rule, ops


def through_reshapes(x, grouped, shape, g: Constant, b: Constant, *, epsilon):
    norm = ops.instance_norm(ops.reshape(x, grouped), 1, 0, epsilon=epsilon)
    return ops.reshape(norm, shape) * g + b


def whole(x, grouped, g, b, epsilon):
    weights = g.numpy().ravel(), b.numpy().ravel()
    return ops.group_norm(x, *weights, groups=grouped.numpy()[1], epsilon=epsilon)


def fits(x, grouped, g, b):
    per_channel = (x.shape[1], *[1] * (x.ndim - 2))
    is_grouped = grouped.is_constant and grouped.numpy()[0] == 0 and grouped.numpy()[1] > 0
    return is_grouped and g.shape == b.shape == per_channel


group_norm = Rule(through_reshapes, whole, where=fits)
