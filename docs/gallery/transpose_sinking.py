"""A transpose moves below any elementwise op, and below a softmax with its axis mapped."""

from paddle_mlir.patterns import Elementwise, Rule, Tensor, ops


def before(f: Elementwise, xs: list[Tensor], *, perm):
    return f(*[ops.transpose(x, perm=perm) for x in xs])


elementwise = Rule(before, lambda f, xs, perm: ops.transpose(f(*xs), perm=perm))
softmax = Rule(
    lambda x, *, perm, axis: ops.softmax(ops.transpose(x, perm=perm), axis=axis),
    lambda x, *, perm, axis: ops.transpose(ops.softmax(x, axis=perm[axis]), perm=perm),
)
