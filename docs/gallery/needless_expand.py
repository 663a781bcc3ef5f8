"""An expand before an elementwise op goes, if the result provably keeps its shape."""

from paddle_mlir.patterns import Elementwise, Rule, ops


def expanded(f: Elementwise, x, y, shape):
    return f(x, ops.expand(y, shape))


needless_expand = Rule(expanded, lambda f, x, y: f(x, y))
