"""Small ONNX graphs from text, and what the tests of patterns do with them."""

import re
import warnings
from collections import Counter

import numpy as np
import onnx
import onnxruntime

import paddle_mlir


def _draw(value, random):
    tensor = value.type.tensor_type
    shape = [dim.dim_value or 2 + sum(dim.dim_param.encode()) % 3 for dim in tensor.shape.dim]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    if dtype.kind in "iub":
        return random.integers(0, 2 if dtype.kind == "b" else 8, shape).astype(dtype)
    data = random.normal(size=shape)
    return np.asarray(abs(data) + 0.5 if value.name.startswith("Wp") else data).astype(dtype)


class Graph:
    """Inputs called W... become seeded weights, and Wp... positive ones. The rest are in `feed`."""

    def __init__(self, folder, text, opset=18, **feed):
        domains = "".join(f', "{name}" : 1' for name in ("com.microsoft", "acme") if name in text)
        model = onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["" : {opset}{domains}]> g {text}'
        )
        random = np.random.default_rng(0)
        for value in [value for value in model.graph.input if value.name.startswith("W")]:
            weight = onnx.numpy_helper.from_array(_draw(value, random), value.name)
            model.graph.initializer.append(weight)
            model.graph.input.remove(value)
        self.feed = {value.name: _draw(value, random) for value in model.graph.input} | feed
        self.folder, self.path = folder, folder / "source.onnx"
        onnx.save(model, self.path)

    def load(self):
        return paddle_mlir.load(self.path)

    def run(self, path=None):
        """By name, in onnxruntime without its optimizations."""
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(path or self.path, options)
        names = [output.name for output in session.get_outputs()]
        return dict(zip(names, session.run(None, self.feed), strict=True))

    def assert_matches(self, outputs, step=0):
        for name, want in self.run().items():
            largest = np.abs(want[np.isfinite(want)].astype(float)).max(initial=0)
            relative = 2e-2 if want.dtype == np.float16 else 1e-4 * (want.dtype.kind == "f")
            got = outputs[name]
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            np.testing.assert_allclose(got.astype(float), want, 0, relative * largest + step)

    def check(self, module, step=0):
        """Compiles and writes `module`, compares both with the source, and counts the nodes."""
        self.assert_matches(paddle_mlir.compile(module).run(self.feed), step)
        written = self.folder / "written.onnx"
        module.save(written)
        self.assert_matches(self.run(written), step)
        return Counter(node.op_type for node in onnx.load(written).graph.node)


def remarks(step, *arguments, **options):
    """What a step of a module reports, as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        step(*arguments, **options)
    return "\n".join(str(warning.message) for warning in caught)


def count_hits(log, ignoring=()):
    hits = re.findall(r"remark: (\S+): (\d+) hit", log)
    return {name: int(count) for name, count in hits if not name.startswith(ignoring)}
