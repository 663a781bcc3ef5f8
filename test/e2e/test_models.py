"""Real models against real Paddle and onnxruntime. Each is compiled once for all its sizes."""

import subprocess
import sys

import numpy as np
import peers
import pytest
from support import assert_matches, normal, tool

import paddle_mlir


def check(model, reference, feeds, other):
    """`other` gives a different input of the same size, on which the reference must differ."""
    for feed in feeds:
        want = reference(feed)
        assert_matches(model.run(feed), want)
        for name, changed in reference(other(feed)).items():
            assert peers.relative_error(changed, want[name]) > 100 * peers.TOLERANCE


def check_images(program, sizes, make=peers.make_page, **options):
    model = paddle_mlir.compile(program, **options)
    name = model.inputs[0].name
    feeds = [{name: make(shape, 0)} for shape in sizes]
    check(model, peers.paddle_runner(program), feeds, lambda f: {name: make(f[name].shape, 1)})


def noise(shape, seed):
    return normal(*shape, seed=seed)


SAMPLES = {
    "ppocr_v2_cls": [(1, 3, 32, 100), (3, 3, 32, 100), (7, 3, 32, 100)],
    # The network adds maps that it halved and doubled, so Paddle needs multiples of 32.
    "ppocr_v3_det": [(1, 3, 96, 160), (3, 3, 224, 96), (1, 3, 352, 416)],
    # At 12 pixels an output loses the axis, so its rank depends on the input.
    "mtcnn_pnet": [(5, 3, 12, 12), (1, 3, 31, 45), (2, 3, 12, 57), (1, 3, 101, 64)],
}


@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"optimize": False}], ids=str)
@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.sampled(2)
def test_sample_matches_paddle(models, name, options):
    check_images(models / name / "model.pdmodel", SAMPLES[name], **options)


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_matches_paddle_with_shapes_given(models, name):
    for shape in SAMPLES[name][:2]:
        check_images(models / name / "model.pdmodel", [shape], shapes={"x": shape})


@pytest.mark.parametrize(
    ("program", "shape"),
    [
        ("conv_bn_hardswish/model.pdmodel", (4, 3, 224, 224)),
        ("face_landmark_fluid/__model__", (3, 1, 60, 60)),
        ("fit_a_line_fluid/__model__", (5, 13)),
    ],
)
def test_other_samples_match_paddle(models, program, shape):
    check_images(models / program, [shape], noise)


@pytest.mark.filterwarnings("ignore:When training")
@pytest.mark.parametrize("name", ["resnet50", "mobilenet_v3_small"])
def test_vision_model_matches_paddle(tmp_path, name):
    program = peers.save_vision_model(name, tmp_path)
    assert "paddle.batch_norm" not in paddle_mlir.load(program).optimize().count_ops()
    check_images(program, [(1, 3, 224, 224), (3, 3, 97, 131), (2, 3, 65, 47)], noise)


def test_minilm_matches_onnxruntime(minilm):
    module = paddle_mlir.load(minilm).optimize()
    assert module.count_ops()["paddle.gelu"] == 6
    feeds = [peers.make_tokens(*size) for size in [(1, 128), (8, 32), (3, 77), (2, 3), (5, 17)]]
    assert not feeds[1]["attention_mask"].all()
    check(
        paddle_mlir.compile(module, threads=2),
        peers.onnxruntime_runner(minilm),
        feeds,
        lambda feed: peers.make_tokens(*feed["input_ids"].shape, seed=1),
    )


def test_given_shapes_fold_the_shape_computations(minilm, tmp_path):
    assert "paddle.shape" in paddle_mlir.load(minilm).optimize().count_ops()
    path = tmp_path / "fixed.mlirbc"
    done = tool("paddle-mlir", "convert", minilm, "--shape", "input_ids=2x9", "-o", path)
    assert done.returncode == 0, done.stderr
    module = paddle_mlir.load(path)
    assert not {"paddle.shape", "paddle.concat"} & set(module.count_ops())
    feed = peers.make_tokens(2, 9)
    assert_matches(paddle_mlir.compile(module).run(feed), peers.onnxruntime_runner(minilm)(feed))


def test_size_that_the_network_cannot_take_is_refused(models):
    model = paddle_mlir.compile(models / "ppocr_v3_det")
    with pytest.raises(paddle_mlir.Error, match=r"op \d+ \(.*cannot broadcast sizes 7 and 8"):
        model.run({"x": np.zeros((1, 3, 97, 128), np.float32)})


def test_pattern_cases(cases):
    command = [sys.executable, cases / "check_patterns.py", cases / "patterns.toml"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_rewrite_cases(cases):
    command = [sys.executable, cases / "check_rewrites.py", cases / "rewrites.toml", "--export"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
