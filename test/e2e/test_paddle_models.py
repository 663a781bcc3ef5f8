"""The sample programs against real Paddle: compiled, and optimized and written in both formats."""

import shutil

import numpy as np
import peers
import pytest
from seeding import seed_weights
from support import assert_matches, normal

import paddle_mlir


def images(*shapes, name="x", make=peers.make_page):
    return [lambda seed, shape=shape: {name: make(shape, seed)} for shape in shapes]


def noise(*shapes, name="x"):
    return images(*shapes, name=name, make=lambda shape, seed: normal(*shape, seed=seed))


def faces(batch, height, width):
    def make(seed):
        return {
            "im_shape": np.float32([[height, width]] * batch),
            "image": normal(batch, 3, height, width, seed=seed) * 60,
            "scale_factor": np.float32([[1, 1.5]] * batch),
        }

    return make


def sentences(*lengths):
    def make(seed):
        ids = np.random.default_rng(seed).integers(0, 50000, (len(lengths), max(lengths)))
        return {"token_ids": ids, "length": np.array(lengths)}

    return make


def pair(first, second):
    return lambda seed: {"0": np.array(first + seed), "1": np.array(second + 3 * seed)}


# For each program, the gain of its seeded weights if it has none, and its inputs given a seed.
SAMPLES = {
    "blazeface": (None, [faces(1, 64, 96), faces(2, 128, 80)]),
    "conv_bn_hardswish": (None, noise((4, 3, 224, 224))),
    "face_landmark_fluid": (None, noise((3, 1, 60, 60), (1, 1, 60, 60), name="data")),
    "fit_a_line_fluid": (None, noise((5, 13), (1, 13))),
    "lac_bigru": (1, [sentences(7, 1, 4), sentences(12)]),
    "mobilenet_v1_fluid": (1.4, noise((1, 3, 224, 224), (2, 3, 224, 224), name="image")),
    "mtcnn_pnet": (None, images((5, 3, 12, 12), (1, 3, 31, 45))),
    "pir_ifelse": (None, [pair(1, 5), pair(0, 5), pair(7, 2)]),
    "pir_ppocr_v5_det": (1.4, images((1, 3, 96, 160), (2, 3, 64, 96))),
    "pir_ppocr_v5_rec": (1.55, images((1, 3, 48, 160), (2, 3, 48, 97))),
    "pir_slanet_table": (1.7, images((1, 3, 96, 128), (2, 3, 64, 96))),
    "ppocr_v2_cls": (None, images((1, 3, 32, 100), (3, 3, 32, 100))),
    "ppocr_v2_rec_en": (None, images((1, 3, 32, 100), (3, 3, 32, 163))),
    "ppocr_v3_det": (None, images((1, 3, 96, 160), (2, 3, 224, 96))),
    "ppocr_v4_det": (1.4, images((1, 3, 96, 160), (2, 3, 64, 96))),
    "ppocr_v4_rec": (1.61, images((1, 3, 48, 160), (2, 3, 48, 97))),
    "pulc_orientation": (1.55, images((1, 3, 224, 224), (2, 3, 224, 224))),
    "resnet50": (0.9, images((1, 3, 224, 224), (2, 3, 224, 224), name="inputs")),
    "slanet_table": (1.7, images((1, 3, 96, 128), (2, 3, 64, 96))),
}


def prepare(models, name, folder):
    """The program, with weights beside it."""
    source = next((models / name).glob("*model*[!s]"))
    gain = SAMPLES[name][0]
    if gain is None:
        return source
    program = folder / ("model" + (source.suffix or ".pdmodel"))
    shutil.copyfile(source, program)
    seed_weights(program, program.with_suffix(".pdiparams"), gain)
    return program


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.sampled(4)
def test_sample_matches_paddle_compiled_and_written(models, tmp_path, name):
    program = prepare(models, name, tmp_path)
    reference = peers.paddle_runner(program)
    feeds = [make(0) for make in SAMPLES[name][1]]
    wanted = [reference(feed) for feed in feeds]
    for make, want in zip(SAMPLES[name][1], wanted, strict=True):
        first, other = next(iter(want.values())), next(iter(reference(make(1)).values()))
        assert first.size > 0
        assert (
            first.shape != other.shape or np.abs(first - other).max() > 0.01 * np.abs(first).max()
        )

    module = paddle_mlir.load(program).optimize()
    runners = [paddle_mlir.compile(module).run]
    for path in (tmp_path / "written.pdmodel", tmp_path / "written.json"):
        module.save(path)
        runners.append(peers.paddle_runner(path))
    for run in runners:
        for feed, want in zip(feeds, wanted, strict=True):
            assert_matches(run(feed), want)


@pytest.mark.parametrize("suffix", [".pdmodel", ".json"])
def test_minilm_from_onnx_runs_in_paddle(minilm, tmp_path, suffix):
    path = tmp_path / f"minilm{suffix}"
    paddle_mlir.load(minilm).optimize().save(path)
    run, reference = peers.paddle_runner(path), peers.onnxruntime_runner(minilm)
    for size in [(1, 24), (3, 17)]:
        feed = peers.make_tokens(*size)
        assert_matches(run(feed), reference(feed))
