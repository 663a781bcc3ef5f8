"""Functions that have no handler, and are traced through Paddle's source down to its C++ ops."""

import runpy

import numpy as np
import pytest
from eager import assert_same, check, paddle, run_eagerly, specs
from support import normal

import paddle_mlir
from paddle_mlir._dygraph.operators import OPERATORS
from paddle_mlir._dygraph.prototypes import prototype_of

F, fused = paddle.nn.functional, paddle.incubate.nn.functional

# A paragraph is one model. x is [batch, 4, 6, 6], boxes [batch, 8, 4] and scores [batch, 3, 8].
CALLS = """
C.multiclass_nms3(boxes, scores, None, 0.1, 8, 5, 0.5, False, 1.0, -1),
L.multiclass_nms3(boxes, scores, None, 'score_threshold', 0.2, 'nms_top_k', 8, 'keep_top_k', 5,
                  'nms_threshold', 0.3, 'background_label', -1, 'normalized', False),
V.matrix_nms(boxes, scores, 0.1, 0.1, 8, 5, return_index=True), V.nms(boxes[0], 0.2, scores[0, 0]),

V.yolo_box(x.tile([1, 2, 1, 1]), P.full([x.shape[0], 2], 96, 'int32'), [10, 13], 3, 0.3, 16),
V.prior_box(x, x.tile([1, 1, 4, 4]), [4.0], [9.0], [2.0], flip=True),
V.box_coder(boxes[0], [0.1, 0.1, 0.2, 0.2], boxes * 0.01, 'decode_center_size'),

V.generate_proposals(x[:, :1], x * 0.1, P.full([x.shape[0], 2], 32.0), boxes[0, :6].tile([6, 1]),
                     P.ones([36, 4]), return_rois_num=True),
V.roi_align(x, boxes.flatten(0, 1), P.full([x.shape[0]], 8, 'int32'), 2, 0.2),
V.distribute_fpn_proposals(boxes[0], 2, 3, 3, 10, rois_num=P.to_tensor([8], 'int32')),

V.deform_conv2d(x, x.tile([1, 2, 1, 1])[:, :, :5, :5], P.arange(32.0).reshape([2, 4, 2, 2])),
F.unfold(x, 2), F.fold(x.flatten(2), [7, 7], 2), F.temporal_shift(x, 1), F.maxout(x, 2),
F.affine_grid(x[:, 0, :2, :3], [x.shape[0], 1, 3, 4]),

F.max_unpool2d(*F.max_pool2d(x, 2, return_mask=True), 2), F.adaptive_max_pool2d(x, 3, True),
F.max_unpool1d(*F.max_pool1d(x[0], 3, return_mask=True), 3),
F.conv3d(x[None], P.ones([1, 1, 3, 3, 3]).tile([1, x.shape[0], 1, 1, 1]), padding='SAME'),
F.conv3d_transpose(x[:, None], P.ones([1, 2, 2, 2, 2]), stride=2),
F.conv2d(x[:1], x[:, :, :2, :2]), F.conv2d_transpose(x.transpose([1, 2, 0, 3]),
                                  P.ones([6, 1, 3, 3]), output_size=[x.shape[0] + 2, 8]),

P.unique((x * 2).astype('int64'), True, True, True), x.median(2), x.median(1, mode='min'),
P.inverse(x[..., :3, :3]), P.add_n([x, x * x]), P.dist(x, x[:1], 3), F.swiglu(x, -x), F.swiglu(x),
P.linspace(-1.0, 1.0, x.shape[0] + 1), P.equal_all(x, x.flip(0)), P.equal_all(x, x[:1]),

P.tensor.fill_constant([x.shape[0]], 'int32', x.shape[0]), P.roll(x, P.to_tensor([1, 2]), [0, 1]),
P.cumsum(x.sum(), 0), P.topk(x.sum(), 1), P.isclose(x, x.round(), atol=0.2), x.kthvalue(2),
C.split_with_num(x, 2, 1), C.unbind(x, 1), C.sum(x, [0], None, True), C.add_(x * 1, x),

F.cross_entropy(x, x.argmax(-1)), F.smooth_l1_loss(x, x * x), F.label_smooth(x), P.kron(x[0], x[0]),
F.binary_cross_entropy_with_logits(x, x.sigmoid()), P.cross(x[..., :3], x[..., 3:], 3),

fused.fused_rms_norm(x, x[0, 0, 0], x[0, 0, 1], 1e-5, 3, x[0, 0, 2], x * x)[:2],
fused.fused_layer_norm(x, x[0, 0, 0], x[0, 0, 1], 1e-5, 0.5, 3, x[0, 0, 2], x * x)[:2],
"""


def inputs(batch):
    rng = np.random.default_rng(batch)
    corner = rng.random((batch, 8, 2), "float32") * 20
    boxes = np.concatenate([corner, corner + 5 + rng.random(corner.shape, "float32") * 10], -1)
    return normal(batch, 4, 6, 6), boxes, rng.random((batch, 3, 8), "float32")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("calls", CALLS.strip().split("\n\n"), ids=lambda text: text[:30])
def test_calls_match_paddle(calls, tmp_path):
    (path := tmp_path / "case.py").write_text(f"def case(x, boxes, scores):\n  return ({calls})\n")
    scope = {"P": paddle, "F": F, "V": paddle.vision.ops, "fused": fused}
    scope |= {"C": paddle._C_ops, "L": paddle._legacy_C_ops}
    check(runpy.run_path(str(path), scope)["case"], inputs(2), inputs(1), optimize=False)


def test_every_op_of_the_reader_that_eager_paddle_has_can_be_called():
    eager = [name for name in OPERATORS if hasattr(paddle.base.core.eager.ops, name)]
    assert len(eager) > 200
    assert [name for name in eager if prototype_of(name) is None] == []


def matches_formula(function, formula, *arrays):
    """For the ops that Paddle has no CPU kernel for."""
    model = paddle_mlir.compile(paddle_mlir.to_static(function, specs(arrays)))
    got = model.run({spec.name: array for spec, array in zip(model.inputs, arrays, strict=True)})
    assert_same(list(got.values()), run_eagerly(formula, arrays))


def rotate(x, sin, cos, neighbours):
    if neighbours:
        turned = paddle.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)
    else:
        turned = paddle.concat([-x[..., 4:], x[..., :4]], -1)
    return x * cos + turned * sin


@pytest.mark.parametrize("neighbours", [False, True])
def test_fused_rotary_embedding_with_tables(neighbours):
    sin, cos = (paddle.to_tensor(normal(1, 9, 1, 8, seed=seed)) for seed in (1, 2))
    matches_formula(
        lambda q, k, ids: fused.fused_rotary_position_embedding(
            q, k, None, sin, cos, ids, neighbours
        ),
        lambda q, k, ids: [rotate(x, sin[0][ids], cos[0][ids], neighbours) for x in (q, k)],
        normal(2, 3, 4, 8),
        normal(2, 3, 2, 8),
        np.array([[0, 1, 2], [8, 5, 6]]),
    )


def test_fused_rotary_embedding_makes_its_own_tables():
    angles = np.arange(5)[:, None, None, None] / 100.0 ** (np.arange(8) // 2 / 4)
    sin, cos = (paddle.to_tensor(table(angles), "float32") for table in (np.sin, np.cos))
    matches_formula(
        lambda q: fused.fused_rotary_position_embedding(q, time_major=True, rotary_emb_base=100.0),
        lambda q: rotate(q, sin, cos, True),
        normal(5, 2, 3, 8),
    )


def test_fused_rms_norms_without_a_cpu_kernel():
    scale = paddle.to_tensor(normal(6))
    matches_formula(
        lambda x: (fused.fused_rms_norm_ext(x, scale, 0.1)[0], F.rms_norm(x, [6], scale, 0.1)[0]),
        lambda x: [x * (x.square().mean(-1, True) + 0.1).rsqrt() * scale] * 2,
        normal(2, 3, 6),
    )


def test_functions_are_recorded_in_the_dygraph_dialect():
    def block(x, weight):
        y = x * paddle.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)
        y = (
            paddle.concat([-y[..., 3:], y[..., :3]], -1)
            .reshape([0, 2, 2, 6])
            .transpose([0, 2, 1, 3])
        )
        return F.swiglu(y @ weight[0], y)

    arrays = normal(2, 4, 6), normal(2, 6, 6)
    recorded = paddle_mlir.import_dygraph(block, specs(arrays)).count_ops()
    assert {op for op in recorded if "dygraph." not in op} == {"paddle.constant", "paddle.full"}
    assert recorded["dygraph.operator"] == 1
    assert not any(op.startswith("dygraph.") for op in check(block, arrays).count_ops())
