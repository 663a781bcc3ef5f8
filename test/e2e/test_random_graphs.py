"""Random graphs: the tuned route, -O0 and the exported file against onnxruntime."""

import os

import onnx
import peers
import pytest
from onnx.reference import ReferenceEvaluator
from random_steps import generate
from support import assert_matches

import paddle_mlir

SEEDS = range(*map(int, os.environ.get("PADDLE_MLIR_GRAPHS", "300").split(":")))
# These meet a limit of compiled code that docs/formats.md states.
REFUSED = {12018: "reshape was given a size of 0 for an axis of size 1"}
# onnxruntime removes two casts that a branch still reads, so ONNX's evaluator stands in.
BEYOND_ONNXRUNTIME = {16034}
# After each of these the IR is still a model, which is printed, read back and compiled.
STAGES = ["paddle-form-kernels", "paddle-select-kernels", "paddle-assign-layouts", "canonicalize"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.sampled(8)
def test_random_graph(tmp_path, seed):
    model, inputs = generate(seed)
    source, written = tmp_path / "model.onnx", tmp_path / "written.onnx"
    onnx.save(model, source)
    if seed in BEYOND_ONNXRUNTIME:
        evaluator = ReferenceEvaluator(model)
        want = dict(zip(evaluator.output_names, evaluator.run(None, inputs), strict=True))
    else:
        want = peers.onnxruntime_runner(source)(inputs)
    module = paddle_mlir.load(source)
    for options in ({"optimize": False}, {"threads": 1 + seed % 2}):
        compiled = paddle_mlir.compile(module, **options)
        if seed in REFUSED:
            with pytest.raises(paddle_mlir.Error, match=REFUSED[seed]):
                compiled.run(inputs)
        else:
            assert_matches(compiled.run(inputs), want)
    if seed not in REFUSED:
        staged = tmp_path / "staged.mlir"
        module.optimize().run_passes(STAGES[seed % len(STAGES)]).save(staged)
        assert_matches(paddle_mlir.compile(staged).run(inputs), want)
    module.optimize().save(written)
    onnx.checker.check_model(written, full_check=True)
    assert_matches(peers.onnxruntime_runner(written)(inputs), want)
