"""Published architectures through `to_static`, with seeded weights and a dynamic batch.

The code is that of the makers' packages, which `make architectures` installs.
"""

import copy
import inspect
import re
import runpy
from pathlib import Path

import makers
import numpy as np
import peers
import pytest
from eager import assert_same, check, paddle, run_eagerly, seeded, specs
from support import normal

import paddle_mlir

DETECTORS = makers.load("yaml").safe_load(Path(__file__).with_name("detectors.yml").read_text())


def lively(make):
    """Heads start with equal scores everywhere, and would leave the order of boxes to chance."""
    layer, rng = seeded(make), np.random.default_rng(1)
    for weight in layer.parameters():
        # A frozen filter with one output turns a distribution into its mean.
        if weight.ndim > 1 and not (weight.stop_gradient and weight.shape[0] == 1):
            inputs = weight.shape[0] if weight.ndim == 2 else np.prod(weight.shape[1:])
            weight.set_value(rng.normal(0, inputs**-0.5, weight.shape).astype("float32"))
    return layer


def make_detector(config):
    makers.load("ppdet.modeling")
    workspace = makers.load("ppdet.core.workspace")
    before = {name: dict(entry) for name, entry in workspace.global_config.items()}
    try:
        workspace.merge_config({"num_classes": 4, **copy.deepcopy(config)})
        return lively(lambda: workspace.create(config["architecture"]))
    finally:
        for name in list(workspace.global_config):
            if name in before:
                workspace.global_config[name].clear()
                workspace.global_config[name].update(before[name])
            else:
                del workspace.global_config[name]


# PaddleDetection 2.6 is from before an index could give a tensor of rank 0. With these edits, eager
# Paddle 3 runs its Mask R-CNN.
PORTS = {
    "proposal_generator.rpn_head:RPNHead._gen_proposal": {
        "paddle.slice(paddle.shape(im_shape), [0], [0], [1])": "paddle.shape(im_shape)[0]",
        "paddle.shape(topk_rois)[0])": "paddle.shape(topk_rois)[:1].cast('int32'))",
    },
    "post_process:BBoxPostProcess.get_pred": {
        "bbox_num_i = bbox_num[i]": "bbox_num_i = bbox_num[i : i + 1]",
        "paddle.concat([scale_x,": "paddle.stack([scale_x,",
    },
    "heads.mask_head:MaskHead.forward_test": {"[1, 1, 1], -1)": "[1, 1, 1], -1.0)"},
}


@pytest.fixture
def ported(monkeypatch, tmp_path):
    for place, edits in PORTS.items():
        module, kind, name = re.fullmatch(r"(.*):(.*)\.(.*)", place).groups()
        module = makers.load(f"ppdet.modeling.{module}")
        source = "class Ported:\n" + inspect.getsource(getattr(getattr(module, kind), name))
        for old, new in edits.items():
            assert old in source
            source = source.replace(old, new)
        (path := tmp_path / f"{kind}.py").write_text(source)
        function = getattr(runpy.run_path(str(path), vars(module))["Ported"], name)
        monkeypatch.setattr(getattr(module, kind), name, function)


def make_pictures(batch, side=128):
    scales = np.float32([[1, 1], [2, 1.6], [0.8, 1]])[:batch]
    return normal(batch, 3, side, side, seed=batch), np.full((batch, 2), side, "float32"), scales


def with_named_inputs(model):
    return lambda image, im_shape, scale_factor: model(
        {"image": image, "im_shape": im_shape, "scale_factor": scale_factor}
    )


@pytest.mark.parametrize("name", [name for name in DETECTORS if name != "mask_rcnn"])
def test_detector_with_its_nms(name):
    detect = with_named_inputs(make_detector(DETECTORS[name]))
    found = detect(*map(paddle.to_tensor, make_pictures(2)))
    first, second = (part.numpy() for part in found["bbox"].split(found["bbox_num"].tolist()))
    assert len(first) > 1 and len(second) > 1
    assert not np.array_equal(first[:, 1], second[:, 1])
    check(detect, make_pictures(2), make_pictures(1), make_pictures(3))


@pytest.mark.usefixtures("ported")
def test_mask_rcnn():
    """A mask is a probability cut at 0.5, so the tolerance applies to that threshold."""
    model = make_detector(DETECTORS["mask_rcnn"])
    detect = with_named_inputs(model)
    compiled = paddle_mlir.compile(paddle_mlir.to_static(detect, specs(make_pictures(1))))
    for pictures in map(make_pictures, (2, 1, 3)):
        feed = dict(zip(("image", "im_shape", "scale_factor"), pictures, strict=True))
        *boxes, masks = compiled.run(feed).values()
        model.mask_post_process.binary_thresh = 0.5 + peers.TOLERANCE
        *wanted, least = run_eagerly(detect, pictures)
        model.mask_post_process.binary_thresh = 0.5 - peers.TOLERANCE
        most = run_eagerly(detect, pictures)[-1]
        assert_same(boxes, wanted)
        assert (masks.shape, masks.dtype) == (least.shape, least.dtype)
        assert (least <= masks).all() and (masks <= most).all()
        assert (least != most).sum() < (least == 1).sum() / 100


def test_enet():
    model = lively(lambda: makers.load("paddleseg.models").ENet(num_classes=5))
    check(model, normal(2, 3, 64, 96), normal(1, 3, 64, 96))


def test_mobilevit_v2():
    zoo = makers.load("paddleclas.ppcls.arch.backbone.model_zoo.mobilevit_v2")
    check(lively(zoo.MobileViTV2_x0_5), normal(2, 3, 128, 128), normal(1, 3, 128, 128))


class Recognizer(paddle.nn.Layer):
    """Stands in for NRTR, which PaddleOCR's packages leave out: a transformer that reads an image
    and then decodes greedily, until every sequence of the batch has ended."""

    def __init__(self, width=32, letters=8):
        super().__init__()
        nn = paddle.nn
        self.stem = nn.Conv2D(1, width, [16, 4], [16, 4])
        self.embedding, self.positions = nn.Embedding(letters, width), nn.Embedding(16, width)
        self.transformer = nn.Transformer(width, 4, 2, 2, 48)
        self.project = nn.Linear(width, letters)

    def forward(self, image):
        memory = self.transformer.encoder(self.stem(image).squeeze(2).transpose([0, 2, 1]))
        batch = paddle.shape(image)[0]
        tokens = paddle.full((batch, 1), 2, dtype=paddle.int64)
        confidence = paddle.full((batch, 1), 1.0, dtype=paddle.float32)
        for _ in range(1, paddle.to_tensor(12)):
            length = paddle.shape(tokens)[1]
            mask = paddle.triu(paddle.full([length, length], float("-inf")), diagonal=1)
            target = self.embedding(tokens) + self.positions(paddle.arange(length))
            last = self.transformer.decoder(target, memory, mask)[:, -1, :]
            odds = paddle.nn.functional.softmax(self.project(last), axis=-1)
            best = paddle.argmax(odds, axis=-1)
            if paddle.equal_all(best, paddle.full_like(best, self.end)):
                break
            tokens = paddle.concat([tokens, paddle.reshape(best, [-1, 1])], axis=1)
            confidence = paddle.concat([confidence, odds.max(-1).reshape([-1, 1])], axis=1)
        return tokens, confidence


def test_greedy_decoder_like_nrtr():
    model, images = lively(Recognizer), [normal(n, 1, 16, 40, seed=n) for n in (1, 3)]
    model.end = -1
    # The end is a letter that comes up, so that some run stops early.
    model.end = model(paddle.to_tensor(images[0]))[0][0, -1].item()
    assert model(paddle.to_tensor(images[0]))[0].shape[1] < 12
    check(model, *images)


@pytest.mark.parametrize("fuses", [False, True], ids=["plain", "fused_projections"])
def test_llama(fuses):
    llama = makers.load("paddlenlp.transformers.llama.modeling")
    config = llama.LlamaConfig(
        vocab_size=100,
        hidden_size=64,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        fuse_attention_qkv=fuses,
        fuse_attention_ffn=fuses,
    )
    model = lively(lambda: llama.LlamaForCausalLM(config))

    def make_prompts(batch, length):
        mask = np.ones((batch, length), "int64")
        mask[0, :2] = 0
        return np.random.default_rng(length).integers(0, 100, (batch, length)), mask

    def predict(tokens, mask):
        return model(tokens, attention_mask=mask, use_cache=True)

    check(predict, make_prompts(2, 7), make_prompts(1, 12), dynamic=(0, 1))
