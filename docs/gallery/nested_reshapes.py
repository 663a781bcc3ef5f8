"""A reshape of a reshape is one, even with dynamic sizes and zeros in its shape."""

from paddle_mlir.patterns import Rule, ops


def twice(x, first, second):
    return ops.reshape(ops.reshape(x, first), second)


def once(x, first, second):
    return ops.reshape(x, twice(x, first, second).shape, allow_zero=True)


nested_reshapes = Rule(twice, once)
