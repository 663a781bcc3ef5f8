"""A ReLU on each operand of a concat is one ReLU after it."""

from paddle_mlir.patterns import Rule, ops

concat_of_relus = Rule(
    lambda *xs, axis: ops.concat([ops.relu(x) for x in xs], axis=axis),
    lambda *xs, axis: ops.relu(ops.concat(xs, axis=axis)),
)
