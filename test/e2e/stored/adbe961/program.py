"""The Python interface of commit adbe961. It saves the model's outputs for x.npy in outputs.npy."""

import warnings

import numpy as np
import onnx

import paddle_mlir

feed = {"x": np.load("x.npy")}
module = paddle_mlir.load("model.onnx")
assert isinstance(module, paddle_mlir.Module) and "onnx.Conv" in str(module)
with warnings.catch_warnings(record=True) as remarks:
    warnings.simplefilter("always")
    module.apply_patterns("swiglu.pdll", explain_misses=True, verify_rewrites=True)
assert any("FuseSwiGlu: 1 hit" in str(remark.message) for remark in remarks)
module.run_passes("fuse-conv-batch-norm,cse").optimize(disable=["FuseLinear"])
assert module.count_ops()["paddle.silu"] == 1
module.save("saved.onnx", opset=18, external_data=True)

models = [
    paddle_mlir.compile(module, 2, {"x": (None, 4, 6, 6)}, winograd=False),
    paddle_mlir.compile(model="saved.onnx", threads=1, shapes=None, cpu="native", optimize=False),
]
assert isinstance(models[0], paddle_mlir.CompiledModel)
assert models[0].inputs == [paddle_mlir.TensorSpec("x", np.dtype("float32"), (None, 4, 6, 6))]
assert models[0].outputs[0].name == "y" and models[0].overridable == []
outputs = [model.run(feed)["y"] for model in models]
outputs.append(paddle_mlir.backend.prepare(onnx.load("model.onnx")).run(feed)[0])
np.save("outputs.npy", outputs)

try:
    paddle_mlir.load(path="absent.onnx")
except paddle_mlir.Error as error:
    assert "absent.onnx" in str(error)
else:
    raise AssertionError("a missing file was not refused")
assert callable(paddle_mlir.to_static) and callable(paddle_mlir.import_dygraph)
