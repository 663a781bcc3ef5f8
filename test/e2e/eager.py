"""Compares converted imperative code with Paddle running it eagerly."""

import copy

import numpy as np
import peers

import paddle_mlir

paddle = peers.import_paddle()


def specs(arrays, dynamic=(0,)):
    return [
        paddle.static.InputSpec(
            [None if axis in dynamic else size for axis, size in enumerate(array.shape)],
            array.dtype.name,
        )
        for array in map(np.asarray, arrays)
    ]


def flatten(result):
    if isinstance(result, (dict, list, tuple)):
        items = result.values() if isinstance(result, dict) else result
        return [leaf for item in items for leaf in flatten(item)]
    return [] if result is None else [np.asarray(result)]


def run_eagerly(function, arrays):
    with paddle.no_grad():
        return flatten(function(*map(paddle.to_tensor, copy.deepcopy(arrays))))


def assert_same(got, want):
    assert len(got) == len(want)
    for position, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), (
            f"{position}: {ours.dtype}{ours.shape}, not {theirs.dtype}{theirs.shape}"
        )
        tolerance = peers.TOLERANCE if ours.dtype.kind == "f" else 0
        assert peers.relative_error(ours, theirs) <= tolerance, f"{position}: {ours}, not {theirs}"


def check(function, *cases, dynamic=(0,), optimize=True):
    """Converts once and runs each case, a tuple of arrays. Returns the static module."""
    cases = [[*map(np.asarray, case if isinstance(case, tuple) else (case,))] for case in cases]
    module = paddle_mlir.to_static(function, specs(cases[0], dynamic))
    model = paddle_mlir.compile(module, optimize=optimize)
    for case in cases:
        got = model.run({spec.name: array for spec, array in zip(model.inputs, case, strict=True)})
        assert_same(list(got.values()), run_eagerly(function, case))
    return module


def seeded(make):
    """A layer in evaluation mode with no weight or statistic left at a neutral value."""
    paddle.seed(0)
    layer = make()
    rng = np.random.default_rng(0)
    for name, weight in layer.named_parameters():
        if weight.ndim == 1:
            center = name.endswith(("_variance", "weight", "scale"))
            weight.set_value(
                (center + rng.uniform(-0.3, 0.3, weight.shape)).astype(weight.numpy().dtype)
            )
    layer.eval()
    return layer
