"""x W + s (x A) B is x (W + s A B), whose weight is computed at once."""

from paddle_mlir.patterns import Constant, Rule


def adapted(x, w: Constant, a: Constant, b: Constant, *, s):
    return x @ w + s * (x @ a @ b)


lora_merge = Rule(
    adapted,
    lambda x, w, a, b, *, s: x @ (w + s * (a @ b)),
    where=lambda w, a, b: w.ndim == a.ndim == b.ndim == 2,
)
