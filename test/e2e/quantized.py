"""Builds ONNX graphs of quantized nodes from seeded draws."""

import numpy as np
import onnx


class Builder:
    """An array becomes a weight, or through `feed` an input. Each node gives an output."""

    def __init__(self, seed, opset=21):
        self.random, self.opset = np.random.default_rng(seed), opset
        self.graph, self.inputs = onnx.helper.make_graph([], "g", [], []), {}

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def floats(self, *shape, dtype=np.float32):
        return np.asarray(self.random.normal(size=shape), dtype)

    def scales(self, *shape, size=0.02):
        return np.asarray(self.random.uniform(0.5, 1.5, shape) * size, np.float32)

    def numbers(self, dtype, *shape, extreme=False):
        """If `extreme`, mostly the type's limits, which a saturating product gets wrong."""
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = self.random.integers(low, high, shape, endpoint=True)
        if extreme:
            limits = self.random.choice([low, high], shape, p=self.pick((0.1, 0.9), (0.9, 0.1)))
            values = np.where(self.random.random(shape) < 0.9, limits, values)
        return np.asarray(values, dtype)

    def feed(self, array, dynamic=()):
        name = f"x{len(self.inputs)}"
        shape = [None if axis in dynamic else size for axis, size in enumerate(array.shape)]
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        self.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, shape))
        self.inputs[name] = array
        return name

    def _name(self, value):
        if value is None or isinstance(value, str):
            return value or ""
        if not isinstance(value, onnx.TensorProto):
            value = onnx.numpy_helper.from_array(np.asarray(value))
        value.name = f"w{len(self.graph.initializer)}"
        self.graph.initializer.append(value)
        return value.name

    def node(self, kind, *inputs, outputs=1, **attributes):
        domain, _, kind = kind.rpartition(".")
        name = f"{kind}_{len(self.graph.node)}"
        results = [f"{name}_{i}" for i in range(outputs)]
        given = {key: value for key, value in attributes.items() if value is not None}
        self.graph.node.append(
            onnx.helper.make_node(
                kind, [self._name(x) for x in inputs], results, name, domain=domain, **given
            )
        )
        return results if outputs > 1 else results[0]

    def save(self, folder, *outputs):
        self.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
        sets = [
            onnx.helper.make_opsetid("", self.opset),
            onnx.helper.make_opsetid("com.microsoft", 1),
        ]
        model = onnx.helper.make_model(self.graph, opset_imports=sets, ir_version=10)
        onnx.save(model, folder / "model.onnx")
        return folder / "model.onnx"


def pack(numbers, bits):
    """Along the last axis, from each byte's lowest bit on. Zeros fill the last byte."""
    count = 8 // bits
    padding = [(0, 0)] * (numbers.ndim - 1) + [(0, -numbers.shape[-1] % count)]
    groups = np.pad(numbers & (2**bits - 1), padding).reshape(*numbers.shape[:-1], -1, count)
    return (groups << np.arange(0, 8, bits)).sum(-1).astype(np.uint8)


def nibbles(numbers, signed):
    """A tensor of INT4 or UINT4."""
    code = onnx.TensorProto.INT4 if signed else onnx.TensorProto.UINT4
    raw = pack(numbers.reshape(-1), 4).tobytes()
    return onnx.TensorProto(dims=numbers.shape, data_type=code, raw_data=raw)
