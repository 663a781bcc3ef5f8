"""ONNX's standard backend interface. Unlike the rest of the package, it needs `onnx`.

ONNX lets a model compute what compiled code must know beforehand, such as the axes of a
reduction. Such a model is compiled when it is run, once for each value of the inputs concerned.
"""

import tempfile
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.backend import base

import paddle_mlir
from paddle_mlir import CompiledModel, Error, Module

Arrays = dict[str, NDArray[Any]]

# How many compilations of one model are kept.
_MAX_VARIANTS = 16


def _load(model: onnx.ModelProto, constants: Arrays, shapes: Arrays) -> Module:
    """The model with some inputs as constants, and others in the shapes of the given arrays."""
    if constants:
        source, model = model, onnx.ModelProto()
        model.CopyFrom(source)
    graph = model.graph
    for entries in (graph.input, graph.initializer):
        for entry in [entry for entry in entries if entry.name in constants]:
            entries.remove(entry)
    graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in constants.items())
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, Path(folder, "model.onnx"))
        module = paddle_mlir.load(Path(folder, "model.onnx"))
    requests = [
        f"{name}={'x'.join(map(str, array.shape))}"
        for name, array in shapes.items()
        if name not in constants
    ]
    with module._use() as native:
        native.set_shapes(requests)
    return module


def _find_wanted(module: Module) -> list[str]:
    """The inputs whose values some op needs before it can be converted."""
    with module.run_passes("convert-onnx-to-paddle")._use() as native:
        return native.find_inputs("onnx.wanted_constant")


def specialize(model: onnx.ModelProto, inputs: Arrays) -> tuple[Module, list[str]]:
    """Converts the model for the shapes of `inputs`, and names those that became constants."""
    bound: list[str] = []
    while True:
        module = _load(model, {name: inputs[name] for name in bound}, inputs)
        wanted = [name for name in _find_wanted(module) if name in inputs]
        if not wanted:
            return module, bound
        bound += wanted


class PreparedModel(base.BackendRep):
    """The result of `prepare`."""

    def __init__(self, model: onnx.ModelProto, **options: Any) -> None:
        self._model, self._options = model, options
        defaults = {tensor.name for tensor in model.graph.initializer}
        self._names = [port.name for port in model.graph.input if port.name not in defaults]
        self._variants: deque[tuple[dict[str, tuple[int, ...]], Arrays, CompiledModel]] = deque(
            maxlen=_MAX_VARIANTS
        )
        self._general: CompiledModel | None = None
        module = _load(model, {}, {})
        try:
            self._general = paddle_mlir.compile(module, **options)
        except Error:
            is_open = any(
                not port.type.tensor_type.HasField("shape")
                or not all(dim.HasField("dim_value") for dim in port.type.tensor_type.shape.dim)
                for port in model.graph.input
                if port.type.HasField("tensor_type")
            )
            if not is_open and not _find_wanted(module):
                raise

    def _specialize(self, inputs: Arrays) -> tuple[CompiledModel, list[str]]:
        shapes = {name: array.shape for name, array in inputs.items()}
        for known, constants, model in self._variants:
            if known == shapes and all(np.array_equal(inputs[k], v) for k, v in constants.items()):
                return model, list(constants)
        module, bound = specialize(self._model, inputs)
        model = paddle_mlir.compile(module, **self._options)
        self._variants.append((shapes, {name: inputs[name].copy() for name in bound}, model))
        return model, bound

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list of arrays in the model's order, or a mapping by name."""
        if not isinstance(inputs, Mapping):
            listed = [inputs] if isinstance(inputs, np.ndarray) else list(inputs)
            if len(listed) != len(self._names):
                raise Error(f"error: the model takes {len(self._names)} inputs, not {len(listed)}")
            inputs = dict(zip(self._names, listed, strict=True))
        arrays = {name: np.asarray(value) for name, value in inputs.items()}
        model, bound = (
            (self._general, [])
            if self._general and not arrays.keys() & self._general.overridable
            else self._specialize(arrays)
        )
        results = model.run({k: v for k, v in arrays.items() if k not in bound})
        names = [port.name for port in self._model.graph.output]
        kind: Any = base.namedtupledict("Outputs", names)
        outputs: tuple[Any, ...] = kind(*(results[name] for name in names))
        return outputs


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> PreparedModel:
        """Of the keywords, `threads`, `cpu` and `optimize` go to `paddle_mlir.compile`."""
        if not cls.supports_device(device):
            raise Error(f"error: the device must be CPU, not {device}")
        options = {name: kwargs[name] for name in ("threads", "cpu", "optimize") if name in kwargs}
        return PreparedModel(model, **options)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node, in the opset `opset_version` or else the newest."""
        given = zip(filter(None, node.input), inputs, strict=True)
        arrays = {name: np.asarray(value) for name, value in given}
        ports = [
            onnx.helper.make_tensor_value_info(
                name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
            )
            for name, array in arrays.items()
        ]
        results = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        opset = kwargs.get("opset_version", onnx.defs.onnx_opset_version())
        model = onnx.helper.make_model(
            onnx.helper.make_graph([node], "node", ports, results),
            opset_imports=[onnx.helper.make_opsetid("", opset)],
        )
        return cls.prepare(model, device, **kwargs).run(arrays)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
