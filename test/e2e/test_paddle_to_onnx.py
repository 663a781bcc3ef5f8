"""Paddle programs written as ONNX: onnxruntime against real Paddle."""

import tempfile
from functools import cache
from pathlib import Path

import onnx
import peers
import pytest
from paddle_programs import INPUTS
from support import assert_matches
from test_paddle_models import SAMPLES, prepare
from test_paddle_ops import BATCHES, TOLERANCE, save_cases

import paddle_mlir


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.sampled(3)
def test_sample_keeps_its_dynamic_sizes_and_matches_paddle(models, tmp_path, name):
    """test_paddle_models.py checks that these outputs vary with the inputs."""
    program, path = prepare(models, name, tmp_path), tmp_path / "model.onnx"
    reference = peers.paddle_runner(program)
    feeds = [make(0) for make in SAMPLES[name][1]]
    wanted = [reference(feed) for feed in feeds]
    module = paddle_mlir.load(program).optimize()
    for opset in (None, 23):
        module.save(path, opset=opset)
        # The checker wants each output's rank, and this model's depends on the input.
        if name != "mtcnn_pnet":
            onnx.checker.check_model(path, full_check=True)
        run = peers.onnxruntime_runner(path)
        for feed, want in zip(feeds, wanted, strict=True):
            assert_matches(run(feed), want)


def find_errors(folder, cases, opset):
    path, want, counts, _ = save_cases(folder, cases, dynamic=True)
    paddle_mlir.load(path).optimize().save(folder / "model.onnx", opset=opset)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    got = peers.onnxruntime_runner(folder / "model.onnx")(INPUTS)
    owners = [case for case, count in zip(cases, counts, strict=True) for _ in range(count)]
    errors = dict.fromkeys(cases, 0.0)
    for case, ours, theirs in zip(owners, got.values(), want.values(), strict=False):
        errors[case] = max(errors[case], peers.relative_error(ours, theirs))
    return errors


@cache
def check_batch(batch):
    with tempfile.TemporaryDirectory() as folder:
        return find_errors(Path(folder), batch, 19)


@pytest.mark.parametrize("case", BATCHES)
@pytest.mark.sampled(2)
def test_op(case):
    assert check_batch(BATCHES[case])[case] <= TOLERANCE
