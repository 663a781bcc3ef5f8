"""Paddle programs written as ONNX: onnxruntime against real Paddle."""

import tempfile
from functools import cache
from pathlib import Path

import onnx
import peers
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel
from paddle_programs import INPUTS
from support import assert_matches
from test_paddle_models import SAMPLES, prepare
from test_paddle_ops import BATCHES, TOLERANCE, save_cases

import paddle_mlir


@pytest.mark.parametrize("name", SAMPLES)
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
    try:
        got = peers.onnxruntime_runner(folder / "model.onnx")(INPUTS)
    except NoKernel:
        # onnxruntime lacks some functions in f64.
        got = paddle_mlir.compile(folder / "model.onnx").run(INPUTS)
    owners = [case for case, count in zip(cases, counts, strict=True) for _ in range(count)]
    errors = dict.fromkeys(cases, 0.0)
    for case, ours, theirs in zip(owners, got.values(), want.values(), strict=False):
        errors[case] = max(errors[case], peers.relative_error(ours, theirs))
    return errors


def adapts(case):
    """Whether the case lowers its overlap threshold as it goes, which ONNX cannot."""
    return "nms_eta=0.9" in case


@cache
def try_batch(batch):
    """Nothing if any case raises. Each then runs alone, so that the right one is blamed."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            return find_errors(Path(folder), [case for case in batch if not adapts(case)], 19)
    except Exception:
        return None


@pytest.mark.parametrize("case", BATCHES)
def test_op(tmp_path, case):
    if adapts(case):
        with pytest.raises(paddle_mlir.Error, match="threshold for overlaps cannot adapt"):
            find_errors(tmp_path, [case], 19)
        return
    errors = try_batch(BATCHES[case]) or find_errors(tmp_path, (case,), 19)
    assert errors[case] <= TOLERANCE
