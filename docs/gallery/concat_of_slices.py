"""Neighbouring slices in a concat of any length are one slice."""

from paddle_mlir.patterns import Rule, Tensor, ops


def pieces(before: list[Tensor], x, a, b, c, after: list[Tensor], *, axis, axes):
    slices = ops.slice(x, a, b, axes=axes), ops.slice(x, b, c, axes=axes)
    return ops.concat(*before, *slices, *after, axis=axis)


def joined(before, x, a, c, after, axis, axes):
    return ops.concat(*before, ops.slice(x, a, c, axes=axes), *after, axis=axis)


def are_in_order(x, a, b, c, axis, axes):
    if [i % x.ndim for i in axes] != [axis % x.ndim] or not all(t.is_constant for t in (a, b, c)):
        return False
    return 0 <= a.numpy().item() <= b.numpy().item() <= c.numpy().item()


concat_of_slices = Rule(pieces, joined, where=are_in_order)
