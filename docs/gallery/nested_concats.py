"""A concat inside a concat along the same axis, at any position, is one."""

from paddle_mlir.patterns import Rule, Tensor, ops


def nested(before: list[Tensor], middle: list[Tensor], after: list[Tensor], *, axis):
    return ops.concat(*before, ops.concat(*middle, axis=axis), *after, axis=axis)


def flat(before, middle, after, *, axis):
    return ops.concat(*before, *middle, *after, axis=axis)


nested_concats = Rule(nested, flat)
