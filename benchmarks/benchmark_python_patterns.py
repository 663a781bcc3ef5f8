"""Times the same five rules on BERT-base in onnxscript's rewriter and in ours, from Python.

Each side is given the model once it is loaded, and both must apply the rules equally often. Our
time includes the conversion to the paddle dialect, which `apply_patterns` always makes.
"""

import argparse
import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx_ir
from onnxscript import rewriter

import paddle_mlir
from paddle_mlir.patterns import Rule, onnx

DOMAIN = "com.microsoft"


# What the rules match, for either tool: `op` has ONNX's ops.
def gelu(op: Any, x: Any, bias: Any, root: Any, one: Any, half: Any) -> Any:
    h = op.Add(bias, x)
    return op.Mul(op.Mul(h, op.Add(op.Erf(op.Div(h, root)), one)), half)


def skip_norm(op: Any, x: Any, skip: Any, g: Any, b: Any, epsilon: Any) -> Any:
    return op.LayerNormalization(op.Add(x, skip), g, b, axis=-1, epsilon=epsilon)


def scores(op: Any, q: Any, k: Any, a: Any, b: Any) -> Any:
    return op.MatMul(op.Mul(q, a), op.Mul(k, b))


def heads(op: Any, x: Any, shape: Any) -> Any:
    return op.Transpose(op.Reshape(x, shape), perm=[0, 2, 3, 1])


def masked(op: Any, x: Any, mask: Any) -> Any:
    return op.Softmax(op.Add(x, mask), axis=-1)


# What they make, where that needs no node of another domain.
def scaled_after(op: Any, q: Any, k: Any, a: Any, b: Any) -> Any:
    return op.Mul(op.MatMul(q, k), op.Mul(a, b))


def swapped_twice(op: Any, x: Any, shape: Any) -> Any:
    return op.Transpose(op.Transpose(op.Reshape(x, shape), perm=[0, 2, 1, 3]), perm=[0, 1, 3, 2])


def through_logarithm(op: Any, x: Any, mask: Any) -> Any:
    return op.Exp(op.LogSoftmax(op.Add(x, mask), axis=-1))


def our_rules() -> list[Rule]:
    return [
        Rule(
            lambda x, bias, root, one, half: gelu(onnx, x, bias, root, one, half),
            lambda x, bias: onnx.node(f"{DOMAIN}.BiasGelu", x, bias),
        ),
        Rule(
            lambda x, skip, g, b, *, e: skip_norm(onnx, x, skip, g, b, e),
            lambda x, skip, g, b, *, e: onnx.node(
                f"{DOMAIN}.SkipLayerNormalization", x, skip, g, b, epsilon=e
            ),
        ),
        Rule(lambda q, k, a, b: scores(onnx, q, k, a, b), lambda *xs: scaled_after(onnx, *xs)),
        Rule(lambda x, shape: heads(onnx, x, shape), lambda *xs: swapped_twice(onnx, *xs)),
        Rule(lambda x, mask: masked(onnx, x, mask), lambda *xs: through_logarithm(onnx, *xs)),
    ]


def their_rules() -> Any:
    def bias_gelu(op: Any, x: Any, bias: Any, **_: Any) -> Any:
        return op.BiasGelu(x, bias, _domain=DOMAIN)

    def skip_layer_norm(op: Any, x: Any, skip: Any, g: Any, b: Any, epsilon: Any) -> Any:
        return op.SkipLayerNormalization(x, skip, g, b, epsilon=epsilon, _domain=DOMAIN)

    pairs = [
        (gelu, bias_gelu),
        (skip_norm, skip_layer_norm),
        (scores, scaled_after),
        (heads, swapped_twice),
        (masked, through_logarithm),
    ]
    # Our engine always tries both orders of a commutative op's operands.
    return rewriter.RewriteRuleSet([rewriter.RewriteRule(*pair) for pair in pairs], commute=True)


def time_once(model: Any, apply: Callable[[Any], Any]) -> float:
    start = time.perf_counter()
    apply(model)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="BERT-base, exported at opset 17 or later")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    ours, theirs = our_rules(), their_rules()

    with warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always")
        paddle_mlir.load(options.model).apply_patterns(*ours, count_hits=True)
    hits = [int(n) for remark in remarks for n in re.findall(r"(\d+) hit", str(remark.message))]
    their_hits = theirs.apply_to_model(onnx_ir.load(options.model))
    print(f"hits: ours {hits}, in all {sum(hits)}; onnxscript {their_hits}")
    if sum(hits) != their_hits:
        raise SystemExit("the two did not do the same work")

    turns = [
        (
            time_once(paddle_mlir.load(options.model), lambda module: module.apply_patterns(*ours)),
            time_once(onnx_ir.load(options.model), theirs.apply_to_model),
        )
        for _ in range(options.rounds)
    ]
    our_time, their_time = map(min, zip(*turns, strict=True))
    print(f"ours {our_time:.3f} s, onnxscript {their_time:.3f} s: {our_time / their_time:.2f}")


if __name__ == "__main__":
    main()
