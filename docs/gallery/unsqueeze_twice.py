"""Two unsqueezes are one, whose axes count in the last result."""

from paddle_mlir.patterns import Rule, ops


def twice(x, *, first, second):
    return ops.unsqueeze(ops.unsqueeze(x, axis=first), axis=second)


def once(x, *, first, second):
    rank = x.ndim + len(first) + len(second)
    added = [axis % rank for axis in second]
    others = [axis for axis in range(rank) if axis not in added]
    return ops.unsqueeze(x, axis=sorted(added + [others[axis] for axis in first]))


unsqueeze_twice = Rule(twice, once)
