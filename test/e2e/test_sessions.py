"""State that stays in place from run to run, against onnxruntime with the state fed back."""

import json
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import peers
import pytest
from support import ROOT, assert_matches, normal, tool

import paddle_mlir

# Each has a state, and then a gather that fails for an index out of range.
MODELS = {
    "appended": (
        "float[B,2,L,8] past",
        "next = Concat<axis=2>(past, x) y = Attention(x, next, next)",
    ),
    "summed": (
        "float[B,2,1,8] past",
        "m = ReduceMean(x, two) next = Add(past, m) y = Mul(x, next)",
    ),
    "scattered": (
        "float[B,2,6,8] past",
        """s = Shape(x) at = Expand(i, s)
        next = ScatterElements<axis=2, reduction="add">(past, at, x)
           y = Attention(x, next, next)""",
    ),
    "read again": (
        "float[B,2,6,8] past",
        """s = Shape(x) at = Expand(i, s)
        next = ScatterElements<axis=2, reduction="add">(past, at, x)
           y = Attention(x, next, past)""",
    ),
    "window": (
        "float[B,2,4,8] past",
        "c = Concat<axis=2>(past, x) next = Slice(c, last, end, two) y = Attention(x, c, c)",
    ),
}


def save(folder, name):
    state, body = MODELS[name]
    text = f"""<ir_version: 10, opset_import: ["": 23]>
        g (float[B,2,N,8] x, {state}, int64 i, int64 j) => (float[B,2,N,8] y, next, z)
        <int64[1] two = {{2}}, int64[1] last = {{-4}}, int64[1] end = {{999}}>
        {{ {body} z = Gather<axis=3>(y, j) }}"""
    onnx.save(onnx.parser.parse_model(text), folder / "model.onnx")
    return folder / "model.onnx"


def feed(step, j=0):
    return {
        "x": normal(2, 2, 1 + step % 3, 8, seed=step),
        "i": np.array(step % 6),
        "j": np.array(j),
    }


class Reference:
    def __init__(self, path, model):
        self.run_once = peers.onnxruntime_runner(path)
        self.past = np.zeros((2, 2, model.inputs[1].shape[2] or 0, 8), np.float32)

    def run(self, inputs):
        outputs = self.run_once({"past": self.past} | inputs)
        self.past = outputs.pop("next")
        return outputs


@pytest.fixture(params=["jit", "plain", "pickled", "library"])
def compile_with_state(request, tmp_path):
    def compile_model(path):
        if request.param == "library":
            flags = ["--state", "past=next", "-o", tmp_path / "libmodel.so"]
            assert tool("paddle-mlir", "compile", path, *flags).returncode == 0
            return paddle_mlir.compile(tmp_path / "libmodel.so")
        model = paddle_mlir.compile(path, state={"past": "next"}, optimize=request.param != "plain")
        return pickle.loads(pickle.dumps(model)) if request.param == "pickled" else model

    return compile_model


@pytest.mark.parametrize("name", MODELS)
def test_steps_failures_and_replacement(tmp_path, compile_with_state, name):
    path = save(tmp_path, name)
    model = compile_with_state(path)
    session, reference = model.session(), Reference(path, model)
    assert model.state == {"past": "next"} and session.get_state() == {}
    for step in range(14):
        inputs = feed(step)
        if step == 8:
            inputs["past"] = normal(*reference.past.shape)
        given = {key: array.copy() for key, array in inputs.items()}
        if step % 4 == 0:
            with pytest.raises(paddle_mlir.Error, match="out of range"):
                session.run(inputs | feed(step + 1, j=99))
        assert_matches(session.run(inputs), reference.run(inputs))
        assert_matches(session.get_state(), {"past": reference.past})
        assert_matches(inputs, given, 0)
    # Without a session, it is the model that it was.
    inputs = feed(2) | {"past": reference.past}
    assert_matches(model.run(inputs), peers.onnxruntime_runner(path)(inputs))
    with pytest.raises(paddle_mlir.Error, match="input 'past' is missing"):
        model.run(feed(0))


def test_many_sessions_at_once(tmp_path, compile_with_state):
    path = save(tmp_path, "appended")
    model = compile_with_state(path)

    def converse(first):
        session, reference = model.session(), Reference(path, model)
        for step in range(first, first + 20):
            assert_matches(session.run(feed(step)), reference.run(feed(step)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(converse, range(16)))


@pytest.mark.parametrize(
    ("name", "op"), [("appended", "rt.extend"), ("scattered", "rt.journal"), ("read again", None)]
)
def test_only_what_is_new_is_written(tmp_path, name, op):
    module = paddle_mlir.load(save(tmp_path, name))
    module.run_passes(
        "convert-onnx-to-paddle,paddle-mark-state{pairs=past=next},paddle-generate-kernels"
    )
    assert op in str(module) if op else "rt.extend" not in str(module)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"before": "next"}, "no input 'before'"),
        ({"past": "after"}, "no output 'after'"),
        ({"i": "next"}, "'next' cannot feed the input 'i'"),
        ({"past": "next", "x": "next"}, "in another state too"),
    ],
)
def test_bad_state(tmp_path, state, message):
    with pytest.raises(paddle_mlir.Error, match=message):
        paddle_mlir.compile(save(tmp_path, "appended"), state=state)


def test_command_line_starts_from_an_empty_state(tmp_path):
    path = save(tmp_path, "appended")
    done = tool("paddle-mlir", "run", path, "--state", "past=next", "--random-inputs")
    assert "next: float32 1x2x64x8" in done.stdout, done.stderr
    trace = tmp_path / "trace.json"
    done = tool("paddle-mlir", "bench", path, "--state=past=next", "--seconds=0", "--trace", trace)
    assert "attention" in {event["cat"] for event in json.loads(trace.read_text())["traceEvents"]}


def test_c_example_keeps_a_sum(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 18]> g (float[1] x, float[N] past) =>
        (float[1] y, float[M] next) { next = Concat<axis=0>(past, x) y = ReduceSum(next) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    flags = ["--state", "past=next", "-o", tmp_path / "libmodel.so"]
    assert tool("paddle-mlir", "compile", tmp_path / "m.onnx", *flags).returncode == 0
    source = ROOT / "test/e2e/steps.c"
    subprocess.run(
        ["cc", source, "-I.", "-L.", "-lmodel", "-Wl,-rpath,."], cwd=tmp_path, check=True
    )
    printed = subprocess.check_output("./a.out", cwd=tmp_path, text=True)
    assert printed == "1 3 6 | 3 | 13 4 | output 'next' needs room for 16 bytes\n"
