"""The IR between the stages of code generation is a model like any other."""

import pickle
import platform
import re

import numpy as np
import peers
import pytest
from onnx import TensorProto, helper
from support import ROOT, assert_matches, normal, save_onnx, tool
from test_every_route import check_routes

import paddle_mlir

LAYER = "c = Conv<pads=[1, 1, 1, 1]>(x, w)\nt = Tanh(c)\ny = Mul(t, x)"
IMAGE, FILTER = {"x": normal(2, 8, 9, 10)}, {"w": normal(8, 8, 3, 3, seed=1) / 8}


def test_detector_in_groups_is_read_back_and_matches_paddle(models, tmp_path):
    source, formed = models / "ppocr_v3_det/model.pdmodel", tmp_path / "formed.mlir"
    paddle_mlir.load(source).save(tmp_path / "model.mlir")
    flags = ["--paddle-optimize", "--paddle-form-kernels"]
    done = tool("paddle-opt", tmp_path / "model.mlir", *flags, "-o", formed)
    assert done.returncode == 0, done.stderr
    assert paddle_mlir.load(formed).count_ops()["paddle.fused"] > 50
    model, reference = paddle_mlir.compile(formed), peers.paddle_runner(source)
    for shape in [(1, 3, 96, 160), (2, 3, 224, 96)]:
        feed = {model.inputs[0].name: peers.make_page(shape, 0)}
        assert_matches(model.run(feed), reference(feed))


@pytest.mark.parametrize("stage", ["form-kernels", "select-kernels", "assign-layouts"])
def test_groups_take_every_route(tmp_path, stage):
    source = save_onnx(tmp_path, LAYER, IMAGE, FILTER, dynamic=[0, 2])
    paddle_mlir.load(source).run_passes(f"paddle-{stage}").save(tmp_path / "m.mlir")
    wanted = peers.onnxruntime_runner(source)(IMAGE).values()
    check_routes(tmp_path, tmp_path / "m.mlir", IMAGE, wanted)


def test_group_that_a_pattern_formed_takes_every_route(tmp_path):
    source = save_onnx(tmp_path, LAYER, IMAGE, FILTER)
    module = paddle_mlir.load(source).optimize()
    module = module.apply_patterns(ROOT / "test/Transforms/Inputs/outline.pdll")
    assert 'paddle.fused "gate"' in str(module)
    module.save(tmp_path / "m.mlirbc")
    wanted = peers.onnxruntime_runner(source)(IMAGE).values()
    check_routes(tmp_path, tmp_path / "m.mlirbc", IMAGE, wanted)


def test_calls_and_composites_take_every_route(tmp_path):
    (tmp_path / "m.mlir").write_text("""
    !t = tensor<?x5xf32>
    !v = tensor<?x2xf32>
    !i = tensor<?x2xi64>
    func.func @main(%x: !t {paddle.name = "x"}) -> (!v, !i) {
      %0 = call @layer(%x) : (!t) -> !t
      %k = paddle.full dense<2> : tensor<i64>
      %1:2 = paddle.topk %0, %k : (!t, tensor<i64>) -> (!v, !i)
      return %1#0, %1#1 : !v, !i
    }
    func.func private @layer(%x: !t) -> !t {
      %0 = paddle.tanh_shrink %x : !t
      return %0 : !t
    }""")
    x = normal(3, 5)
    y = x - np.tanh(x)
    order = np.argsort(-y)[:, :2]
    check_routes(tmp_path, tmp_path / "m.mlir", {"x": x}, [np.take_along_axis(y, order, 1), order])


def test_compile_prints_and_times_its_stages(tmp_path):
    source = save_onnx(tmp_path, LAYER, IMAGE, FILTER)
    flags = ["--mlir-print-ir-after-all", "--mlir-timing"]
    done = tool("paddle-mlir", "compile", source, "-o", tmp_path / "m.so", *flags)
    assert done.returncode == 0, done.stderr
    dumps, _, times = done.stderr.partition("Execution time report")
    for stage in ("FormKernels", "SelectKernels", "AssignLayouts", "GenerateKernels", "PlanMemory"):
        assert f"IR Dump After {stage}" in dumps
        assert stage in times


@pytest.mark.parametrize("cpu", ["", "x86-64-v2"])
@pytest.mark.parametrize("dtype", [TensorProto.FLOAT16, TensorProto.BFLOAT16])
@pytest.mark.parametrize(
    ("node", "x", "w"),
    [
        ("MatMul", (5, 300), (300, 700)),
        ("MatMul", (1, 301), (301, 699)),
        ("Conv", (1, 384, 5, 7), (520, 384, 1, 1)),
        ("Conv<strides=[2, 2]>", (1, 128, 9, 9), (190, 128, 3, 3)),
    ],
)
def test_16_bit_weights_stay_16_bits(tmp_path, node, x, w, dtype, cpu):
    weights = normal(*w, seed=1).astype(helper.tensor_dtype_to_np_dtype(dtype))
    inputs = {"x": normal(*x)}
    source = save_onnx(tmp_path, f"f = Cast<to=1>(w)\ny = {node}(x, f)", inputs, {"w": weights})
    model = paddle_mlir.compile(source, cpu=cpu)
    assert_matches(model.run(inputs), peers.onnxruntime_runner(source)(inputs))
    # Without F16C, f16 is widened at compile time.
    if not cpu or dtype == TensorProto.BFLOAT16:
        assert len(pickle.dumps(model)) < 1.5 * weights.nbytes


LISTINGS = re.findall(
    r"```mlir\n// paddle-opt (.*?)\n(.*?)```",
    (ROOT / "docs/architecture.md").read_text(),
    re.DOTALL,
)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the listings are for x86")
@pytest.mark.parametrize(("command", "listing"), LISTINGS, ids=range(len(LISTINGS)))
def test_listing_in_the_architecture_is_current(command, listing):
    printed = iter(tool("paddle-opt", *command.split(), cwd=ROOT).stdout.splitlines())
    for line in listing.splitlines():
        start = line.strip().removesuffix("...")
        assert any(other.strip().startswith(start) for other in printed), line
