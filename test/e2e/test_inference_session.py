"""onnxruntime's interface, and the other ways in which the package fits in with other programs."""

import gc
import os
import tomllib
from xml.etree import ElementTree

import numpy as np
import onnx
import onnxruntime
import peers
import pytest
from support import ROOT, assert_matches, normal, save_onnx, save_paddle

import paddle_mlir

TEXT = """<ir_version: 9, opset_import: ["" : 17], producer_name: "maker", domain: "org.example",
    model_version: 300, doc_string: "A sample.", metadata_props: ["character": "a\nb", "k": "名"]>
sample (float[batch, 4] x, int32[batch, ?] ids, double s, float[4] bias = {1, 2, 3, 4})
    => (float[batch, n] y, bool[batch, ?] flags, double t) {
  y = Add(x, bias)
  flags = Cast<to = 9>(ids)
  t = Neg(s)
}"""
FEED = {"x": normal(2, 4), "ids": np.array([[0, 5, 0], [1, 0, 0]], np.int32), "s": np.array(2.5)}
X = {"x": normal(3, 8)}


@pytest.fixture
def path(tmp_path):
    model = onnx.parser.parse_model(TEXT)
    model.graph.doc_string = "Its graph."
    onnx.save(model, tmp_path / "sample.onnx")
    return tmp_path / "sample.onnx"


@pytest.fixture
def product(tmp_path):
    return save_onnx(tmp_path, "t=MatMul(x,w) y=Relu(t)", X, {"w": normal(8, 40)}, dynamic=(0,))


def reference(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def describe(session):
    calls = [session.get_inputs, session.get_outputs, session.get_overridable_initializers]
    fields = ["producer_name", "graph_name", "domain", "description", "graph_description"]
    fields += ["version", "custom_metadata_map"]
    return (
        [[(port.name, port.type, port.shape) for port in call()] for call in calls],
        {field: getattr(session.get_modelmeta(), field) for field in fields},
        session.get_providers(),
        session.get_provider_options(),
    )


def assert_same(got, want):
    assert isinstance(got, list)
    assert_matches(dict(enumerate(got)), dict(enumerate(want)))


def test_a_session_describes_itself_as_onnxruntime_does(path):
    assert describe(paddle_mlir.InferenceSession(path)) == describe(reference(path))


def test_so_it_does_for_a_file_that_declares_little(product):
    assert describe(paddle_mlir.InferenceSession(product)) == describe(reference(product))


@pytest.mark.parametrize("names", [None, [], ["t", "y"], ["flags"]])
def test_run_gives_the_named_outputs_in_order(path, names):
    ours, theirs = paddle_mlir.InferenceSession(str(path)), reference(path)
    assert_same(ours.run(names, FEED), theirs.run(names, FEED))


def test_run_takes_lists_and_overrides_defaults(path):
    feed = {**FEED, "x": FEED["x"].tolist(), "ids": [[0], [3]], "bias": normal(4)}
    got = paddle_mlir.InferenceSession(path).run(output_names=None, input_feed=feed)
    assert_same(got, reference(path).run(None, feed))


@pytest.mark.parametrize(
    ("names", "change", "message"),
    [
        (["z"], {}, "no output 'z'; its outputs are: y, flags, t"),
        (None, {"z": normal(1)}, "no input 'z'"),
        (None, {"x": normal(2, 4, dtype=np.float64)}, "input 'x' is float64"),
        (None, {"ids": [[1], [2, 3]]}, "input 'ids' is no tensor of int32"),
    ],
)
def test_a_wrong_run_is_refused_by_both(path, names, change, message):
    with pytest.raises(Exception, match=r"."):
        reference(path).run(names, FEED | change)
    with pytest.raises(paddle_mlir.Error, match=message):
        paddle_mlir.InferenceSession(path).run(names, FEED | change)


@pytest.mark.parametrize("package", [paddle_mlir, onnxruntime])
def test_the_options_of_either_package_serve(package, tmp_path):
    x = {"x": normal(256, 256)}
    path = save_onnx(tmp_path, "y=MatMul(x,w)", x, {"w": normal(256, 256)})
    options = package.SessionOptions()
    options.intra_op_num_threads = 3
    options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
    options.graph_optimization_level = package.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.execution_mode = package.ExecutionMode.ORT_SEQUENTIAL
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = paddle_mlir.InferenceSession(path, options, [("CPUExecutionProvider", {})])
    threads = set(os.listdir("/proc/self/task"))
    got = session.run(None, x, package.RunOptions())
    assert len(set(os.listdir("/proc/self/task")) - threads) == 2
    assert_same(got, reference(path).run(None, x))
    assert_same(got, reference(tmp_path / "optimized.onnx").run(None, x))
    stop = package.RunOptions()
    stop.terminate = True
    with pytest.raises(paddle_mlir.Error, match="terminate"):
        session.run(None, x, stop)


@pytest.mark.parametrize("name", ["GraphOptimizationLevel", "ExecutionMode", "ExecutionOrder"])
def test_enums_have_the_values_of_onnxruntime(name):
    ours, theirs = (getattr(package, name).__members__ for package in (paddle_mlir, onnxruntime))
    assert {k: int(v) for k, v in ours.items()} == {k: int(v) for k, v in theirs.items()}


def test_another_provider_falls_back_with_a_warning(path):
    with pytest.warns(UserWarning, match="'CUDAExecutionProvider' is not available"):
        session = paddle_mlir.InferenceSession(path, providers=["CUDAExecutionProvider"])
    assert session.get_providers() == paddle_mlir.get_available_providers()


def test_a_session_takes_a_paddle_model(paddle, tmp_path):
    path = save_paddle(paddle, tmp_path, lambda x: paddle.static.nn.fc(x, 5), X, dynamic=(0,))
    session = paddle_mlir.InferenceSession(path)
    assert session.get_inputs() == [paddle_mlir.NodeArg("x", "tensor(float)", [None, 8])]
    assert_same(session.run(None, X), peers.paddle_runner(path)(X).values())


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, onnx.load_model_from_string])
def test_a_model_need_not_be_a_file(product, kind):
    want, source = peers.onnxruntime_runner(product)(X), kind(product.read_bytes())
    product.unlink()
    module = paddle_mlir.load(source)
    assert_same(paddle_mlir.InferenceSession(source).run(None, X), want.values())
    del source
    gc.collect()
    assert_matches(paddle_mlir.compile(module).run(X), want)


def test_bytes_may_still_be_a_path(product):
    assert "onnx.Relu" in paddle_mlir.load(os.fsencode(product)).count_ops()


def test_wrong_bytes_are_refused(product, tmp_path, monkeypatch):
    with pytest.raises(paddle_mlir.Error, match="'<bytes>' is truncated, or is not an ONNX model"):
        paddle_mlir.load(product.read_bytes()[:-40])
    with pytest.raises(TypeError, match="not int"):
        paddle_mlir.load(3)
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load(product), "split.onnx", save_as_external_data=True, location="weights")
    with pytest.raises(paddle_mlir.Error, match=r"the file 'weights'.* load the model by its path"):
        paddle_mlir.load((tmp_path / "split.onnx").read_bytes())


def test_a_module_gives_a_model_back(product):
    model = paddle_mlir.load(product).optimize().to_onnx(opset=20)
    onnx.checker.check_model(model, full_check=True)
    assert model.opset_import[0].version == 20
    want = peers.onnxruntime_runner(product)(X)
    assert_matches(peers.onnxruntime_runner(model.SerializeToString())(X), want)
    assert_matches(peers.onnxruntime_runner(paddle_mlir.load(product).to_bytes())(X), want)


class OnlyDlpack:
    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


def test_run_takes_dlpack(product, paddle):
    model, want = paddle_mlir.compile(product), peers.onnxruntime_runner(product)(X)
    for x in [
        OnlyDlpack(X["x"]),
        OnlyDlpack(np.asfortranarray(X["x"])),
        OnlyDlpack(paddle.to_tensor(X["x"])),
        paddle.to_tensor(X["x"], stop_gradient=False),
    ]:
        assert_matches(model.run({"x": x}), want)


def test_run_takes_bfloat16_through_dlpack(tmp_path, paddle):
    import ml_dtypes

    path = save_onnx(tmp_path, "y=Cast<to=1>(x)", {"x": np.zeros((8, 3), ml_dtypes.bfloat16)})
    x = paddle.to_tensor(X["x"]).astype("bfloat16").T
    got = paddle_mlir.compile(path).run({"x": x})["y"]
    np.testing.assert_array_equal(got, x.astype("float32").numpy())


def test_a_tensor_that_will_not_be_shared_is_named(product):
    class Elsewhere:
        def __dlpack__(self, **_):
            raise BufferError("it is on a GPU")

    with pytest.raises(paddle_mlir.Error, match=r"input 'x' cannot be read .*: it is on a GPU"):
        paddle_mlir.compile(product).run({"x": Elsewhere()})


def test_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert paddle_mlir.__version__ == project["version"]


def test_a_notebook_shows_a_summary_and_a_graph(path):
    module = paddle_mlir.load(path.read_bytes().replace(b"flags", b"<b>&s"))
    rows = [[c.text for c in row] for row in ElementTree.XML(module._repr_html_()).iter("tr")]
    for row in (["x", "float32", "[batch, 4]"], ["<b>&s", "bool", "[batch, ?]"], ["onnx.Neg", "1"]):
        assert row in rows
    texts = ElementTree.XML(module.draw()._repr_svg_()).findall(".//{*}text")
    assert {"x", "onnx.Add", "<b>&s"} <= {text.text for text in texts}
