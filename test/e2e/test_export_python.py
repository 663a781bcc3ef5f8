"""The Python that is written runs in Paddle and gives the original's results."""

import runpy

import numpy as np
import peers
import pytest
import test_dygraph_control
import test_dygraph_functions
import test_dygraph_layers
from eager import assert_same, paddle, run_eagerly, seeded, specs
from support import normal, save_onnx, tool

import paddle_mlir


def load_layer(path):
    return runpy.run_path(str(path))["Model"]()


def convert(source, folder, *flags):
    result = tool("paddle-mlir", "convert", source, "-o", folder / "model.py", *flags)
    assert result.returncode == 0, result.stderr
    return load_layer(folder / "model.py")


def check_round_trip(function, cases, folder):
    module = paddle_mlir.import_dygraph(function, specs(cases[0]))
    module.save(folder / "model.py")
    layer = load_layer(folder / "model.py")
    for case in cases:
        assert_same(run_eagerly(layer, case), run_eagerly(function, case))
    return (folder / "model.py").read_text()


def test_minilm(minilm, tmp_path):
    layer = convert(minilm, tmp_path)
    for batch, length in [(1, 7), (3, 16)]:
        ids = np.random.default_rng(batch).integers(1000, 20000, (batch, length))
        mask = (np.arange(length) < length - 2 * np.arange(batch)[:, None]).astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids % 2}
        assert_same(
            run_eagerly(layer, list(inputs.values())),
            list(peers.onnxruntime_runner(minilm)(inputs).values()),
        )


@pytest.mark.parametrize("flags", [[], ["-O0"]])
def test_ppocr_v2_cls(models, tmp_path, flags):
    source = models / "ppocr_v2_cls/model.pdmodel"
    layer = convert(source, tmp_path, *flags)
    x = normal(3, 3, 32, 100) * np.float32([0.1, 0.5, 1])[:, None, None, None]
    (want,) = peers.paddle_runner(source)({"x": x}).values()
    assert np.ptp(want[:, 0]) > 0.01
    assert_same(run_eagerly(layer, [x]), [want])


def test_constructors_read_as_one_would_write_them(tmp_path):
    nn = paddle.nn
    model = seeded(
        lambda: nn.Sequential(
            nn.Conv2D(3, 64, [7, 7], [2, 2], [3, 3]),
            nn.BatchNorm2D(64),
            nn.MaxPool2D(3, 2, 1),
            nn.Conv2D(64, 4, [1, 3], bias_attr=False),
        )
    )
    text = check_round_trip(model, [[normal(2, 3, 32, 32)]], tmp_path)
    for spelling in [
        "Conv2D(3, 64, 7, stride=2, padding=3)",
        "BatchNorm2D(64)",
        "MaxPool2D(3, stride=2, padding=1)",
        "Conv2D(64, 4, [1, 3], bias_attr=False)",
    ]:
        assert f"= nn.{spelling}\n" in text
    assert set(paddle.load(str(tmp_path / "model.pdparams"))) == set(
        load_layer(tmp_path / "model.py").state_dict()
    )


@pytest.mark.parametrize("case", test_dygraph_layers.LAYERS, ids=lambda case: case[1])
def test_layer(case, tmp_path):
    layer = seeded(lambda: eval(case[1], vars(paddle.nn).copy()))
    check_round_trip(layer, [[normal(2, *case[2])]], tmp_path)


@pytest.mark.parametrize("body", test_dygraph_functions.BODIES, ids=lambda text: text[:40])
def test_functions(body, tmp_path):
    check_round_trip(
        test_dygraph_functions.define(body, tmp_path), [test_dygraph_functions.inputs(3)], tmp_path
    )


@pytest.mark.parametrize(("program", "op"), test_dygraph_control.PROGRAMS)
def test_control_flow(program, op, tmp_path):
    check_round_trip(program, [[normal(2 + n % 2, 3), np.array(n)] for n in (0, 1, 6)], tmp_path)


ONNX_ONLY = [
    "y = Resize<mode='linear'>(x, , scales)",
    "y = Resize<nearest_mode='round_prefer_floor'>(x, , scales)",
    "y = Resize<mode='linear', coordinate_transformation_mode='align_corners'>(x, , scales)",
    "y = Conv<auto_pad='SAME_LOWER', strides=[2, 2]>(x, filter)",
    "y = MaxPool<kernel_shape=[2, 2], strides=[3, 3], ceil_mode=1, pads=[0, 0, 1, 1]>(x)",
    "y = CumSum<exclusive=1, reverse=1>(x, axis)",
    "r = Floor(x) y = ArgMax<axis=3, select_last_index=1>(r)",
    "i = Cast<to=7>(x) q = Div(i, axis) r = Mod<fmod=1>(i, axis) y = Sub(q, r)",
    "b = Reshape(x, boxes) s = ReduceSum<keepdims=0>(b, axes) t = Unsqueeze(s, first) "
    "y = NonMaxSuppression(b, t, limit, overlap)",
]


@pytest.mark.parametrize("body", ONNX_ONLY)
def test_ops_that_paddle_lacks(body, tmp_path):
    inputs = {"x": 4 * normal(1, 2, 6, 8)}
    weights = {
        "scales": np.float32([1, 1, 1.5, 0.7]),
        "filter": normal(3, 2, 3, 3),
        "axis": np.array(2),
        "boxes": [1, 24, 4],
        "axes": [2],
        "first": [0],
        "limit": [9],
        "overlap": np.float32([0.1]),
    }
    path = save_onnx(tmp_path, body.replace("'", '"'), inputs, weights)
    assert_same(
        run_eagerly(convert(path, tmp_path), [inputs["x"]]),
        list(peers.onnxruntime_runner(path)(inputs).values()),
    )


def test_names_stay_data(tmp_path):
    names = [
        "class",
        "self",
        "paddle",
        "a.b",
        "a/b",
        "1st",
        "__x",
        "输入",
        'x"); raise SystemExit("\n\\',
        "add_0",
    ]
    spec = [paddle.static.InputSpec([2], "float32", name) for name in names]
    module = paddle_mlir.to_static(lambda *xs: {'"""': sum(x * i for i, x in enumerate(xs))}, spec)
    module.save(tmp_path / "m.mlir")
    assert (
        tool(
            "paddle-translate",
            "--export-python",
            tmp_path / "m.mlir",
            "-o",
            tmp_path / 'o"dd 名.py',
        ).returncode
        == 0
    )
    written = runpy.run_path(str(tmp_path / 'o"dd 名.py'))
    assert (written["INPUTS"], written["OUTPUTS"]) == (names, ['"""'])
    arrays = [normal(2, seed=i) for i in range(len(names))]
    assert_same(run_eagerly(written["Model"](), arrays), [sum(x * i for i, x in enumerate(arrays))])


def test_an_op_with_no_spelling_is_refused_and_nothing_is_written(tmp_path):
    path = save_onnx(tmp_path, "y = custom.Odd(x)", {"x": normal(2)})
    result = tool("paddle-mlir", "convert", path, "-o", tmp_path / "model.py")
    assert (
        result.returncode == 1
        and "node 0 (y): error: cannot write Python" in result.stderr
        and "Odd" in result.stderr
    )
    assert [file.name for file in tmp_path.iterdir()] == ["model.onnx"]
