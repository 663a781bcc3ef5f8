"""relu(x W + b) is Paddle's own op fc, which a .pdmodel then holds."""

from paddle_mlir.patterns import Constant, Rule, ops


def dense(x, w: Constant, b: Constant):
    return ops.relu(x @ w + b)


paddle_fc = Rule(
    dense,
    lambda x, w, b: ops.fc(x, w, b, in_num_col_dims=x.ndim - 1, activation_type="relu"),
    where=lambda x, w, b: x.ndim > 1 and w.ndim == 2 and b.shape == w.shape[1:],
)
