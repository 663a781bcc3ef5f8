"""The cases of the op benchmark: each family of ops across its sizes, types and settings."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from peers import Arrays

RANDOM = np.random.default_rng(0)


class Case(NamedTuple):
    op: str
    #: A `Constant` is a weight, None is left out, and an array is an input.
    inputs: list[Any]
    attributes: dict[str, Any]
    outputs: int = 1


class Constant(NamedTuple):
    array: NDArray[Any]


def save_case(case: Case, path: Path) -> Arrays:
    names = [f"x{i}" if value is not None else "" for i, value in enumerate(case.inputs)]
    results = [f"y{i}" for i in range(case.outputs)]
    node = onnx.helper.make_node(case.op, names, results, **case.attributes)
    graph = onnx.helper.make_graph([node], "g", [], [onnx.ValueInfoProto(name=y) for y in results])
    inputs = {}
    for name, value in zip(names, case.inputs, strict=True):
        if isinstance(value, Constant):
            graph.initializer.append(onnx.numpy_helper.from_array(value.array, name))
        elif name:
            dtype = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
            graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, value.shape))
            inputs[name] = value
    opset = onnx.helper.make_opsetid("", 23 if case.op == "Attention" else 21)
    onnx.save(onnx.helper.make_model(graph, opset_imports=[opset], ir_version=10), path)
    return inputs


def x(*shape: int, dtype: str = "float32") -> NDArray[Any]:
    if dtype == "bool":
        return RANDOM.random(shape) < 0.5
    values = RANDOM.uniform(0.1, 2, shape) if "float" in dtype else RANDOM.integers(1, 99, shape)
    return np.asarray(values, dtype)


def w(*shape: int) -> Constant:
    return Constant(np.asarray(RANDOM.normal(0, 0.05, shape), np.float32))


def ints(*values: int) -> Constant:
    return Constant(np.array(values, np.int64))


def indices(limit: int, *shape: int) -> NDArray[np.int64]:
    return RANDOM.integers(0, limit, shape)


def list_elementwise() -> Iterator[Case]:
    for op in [
        "Exp",
        "Log",
        "Sin",
        "Cos",
        "Sqrt",
        "Tanh",
        "Erf",
        "Sigmoid",
        "Softplus",
        "Mish",
        "Elu",
        "Round",
        "Atan",
        "Sign",
    ]:
        yield Case(op, [x(64, 4096)], {})
    for op, dtype in product(["Add", "Div", "Max", "Less"], ["float16", "float64", "int64"]):
        yield Case(op, [x(64, 4096, dtype=dtype), x(64, 4096, dtype=dtype)], {})
    for other in [(), (64, 1, 1), (56,), (1, 64, 56, 56)]:
        yield Case("Pow", [x(1, 64, 56, 56), x(*other)], {})
        yield Case("Mul", [x(1, 64, 56, 56), x(*other)], {})
    yield Case("Add", [x(100000, 3), x(3)], {})
    yield Case("Where", [x(512, 512, dtype="bool"), x(8, 512, 512), x()], {})
    for dtype, to in [("uint8", 1), ("float32", 7), ("float32", 10), ("int64", 9)]:
        yield Case("Cast", [x(512, 1024, dtype=dtype)], {"to": to})


def list_windows() -> Iterator[Case]:
    for image, side, stride, dilation, groups in [
        ((1, 64, 4000), 3, 1, 1, 1),
        ((1, 64, 4000), 7, 1, 9, 1),
        ((1, 64, 1000), 33, 1, 1, 1),
        ((1, 1, 64000), 400, 160, 1, 1),
        ((1, 256, 500), 31, 1, 1, 256),
        ((1, 256, 250), 128, 1, 1, 16),
        ((1, 3, 224, 224), 16, 16, 1, 1),
        ((1, 64, 56, 56), 5, 1, 1, 1),
        ((1, 256, 32, 32), 3, 1, 12, 1),
        ((1, 128, 56, 56), 3, 1, 1, 32),
        ((1, 96, 56, 56), 7, 1, 1, 96),
        ((1, 64, 28, 28), 31, 1, 1, 64),
        ((1, 3, 256, 256), 5, 1, 1, 3),
        ((1, 16, 16, 32, 32), 3, 1, 1, 1),
        ((1, 32, 16, 32, 32), 3, 2, 1, 32),
    ]:
        axes, channels = len(image) - 2, image[1]
        outputs = channels if groups > 1 else max(channels, 64)
        settings = {"strides": [stride] * axes, "dilations": [dilation] * axes, "group": groups}
        settings["pads"] = [(side - stride + 1) // 2 * dilation] * 2 * axes
        yield Case("Conv", [x(*image), w(outputs, channels // groups, *[side] * axes)], settings)
    for image, side, stride in [
        ((1, 128, 500), 16, 8),
        ((1, 64, 64, 64), 4, 2),
        ((1, 32, 8, 16, 16), 2, 2),
    ]:
        axes = len(image) - 2
        filters = w(image[1], 32, *[side] * axes)
        yield Case("ConvTranspose", [x(*image), filters], {"strides": [stride] * axes})
    for op, (image, side, stride) in product(
        ["MaxPool", "AveragePool"],
        [
            ((1, 64, 8000), 4, 4),
            ((1, 64, 112, 112), 3, 2),
            ((1, 256, 20, 20), 13, 1),
            ((1, 32, 16, 56, 56), 2, 2),
        ],
    ):
        axes = len(image) - 2
        yield Case(op, [x(*image)], {"kernel_shape": [side] * axes, "strides": [stride] * axes})
    for mode, image, factor in product(
        ["nearest", "linear", "cubic"], [(1, 64, 64, 64), (1, 3, 360, 640)], [2, 0.6]
    ):
        scales = Constant(np.array([1, 1, factor, factor], np.float32))
        yield Case("Resize", [x(*image), None, scales], {"mode": mode})
    yield Case("GridSample", [x(1, 32, 64, 64), x(1, 64, 64, 2) - 1], {})
    boxes = np.sort(x(100, 2, 2) * 25, axis=1).reshape(100, 4)
    settings = {"output_height": 7, "output_width": 7, "sampling_ratio": 2}
    yield Case("RoiAlign", [x(1, 256, 50, 50), boxes, indices(1, 100)], settings)


def list_reductions() -> Iterator[Case]:
    for op, axes in product(["ReduceSum", "ReduceMax", "ReduceL2"], [(0,), (1,), (3,), (2, 3)]):
        yield Case(op, [x(8, 64, 32, 32), ints(*axes)], {})
    for dtype in ["float64", "int64"]:
        yield Case("ReduceSum", [x(512, 1024, dtype=dtype), ints(1)], {})
    yield Case("ReduceMean", [x(100000, 4), ints(1)], {})
    for op, (shape, axis) in product(
        ["Softmax", "LogSoftmax", "ArgMax"],
        [((64, 32000), 1), ((1, 21, 128, 128), 1), ((50000, 4), 1)],
    ):
        yield Case(op, [x(*shape)], {"axis": axis})
    for axis in (0, 1):
        yield Case("CumSum", [x(512, 512), Constant(np.array(axis))], {})
    yield Case("LayerNormalization", [x(512, 768), w(768), w(768)], {})
    yield Case("InstanceNormalization", [x(1, 64, 128, 128), w(64), w(64)], {})
    yield Case("GroupNormalization", [x(1, 128, 64, 64), w(128), w(128)], {"num_groups": 32})
    yield Case("LRN", [x(1, 96, 55, 55)], {"size": 5})
    for shape, count in [((8, 32000), 50), ((1, 25200), 1000), ((4096, 64), 2)]:
        yield Case("TopK", [x(*shape), ints(count)], {}, outputs=2)
    corners = x(1, 5000, 2) * 300
    boxes = np.concatenate([corners, corners + x(1, 5000, 2) * 40], 2)
    limits = [Constant(np.array([value], np.float32)) for value in (0.5, 1.8)]
    yield Case("NonMaxSuppression", [boxes, x(1, 20, 5000), ints(100), *limits], {})
    yield Case("NonZero", [x(512, 512, dtype="bool")], {})


def list_movements() -> Iterator[Case]:
    for dtype, (shape, perm) in product(
        ["float32", "uint8", "int64"],
        [
            ((1024, 1024), (1, 0)),
            ((1, 480, 640, 3), (0, 3, 1, 2)),
            ((1, 3, 480, 640), (0, 2, 3, 1)),
            ((4, 256, 12, 64), (0, 2, 1, 3)),
        ],
    ):
        yield Case("Transpose", [x(*shape, dtype=dtype)], {"perm": perm})
    yield Case("DepthToSpace", [x(1, 64, 128, 128)], {"blocksize": 2})
    yield Case("Gather", [w(30000, 384), indices(30000, 512)], {})
    yield Case("Gather", [x(256, 2048), indices(2048, 1024)], {"axis": 1})
    yield Case("GatherElements", [x(512, 512), indices(512, 512, 512)], {"axis": 1})
    yield Case("GatherND", [x(64, 64, 256), indices(64, 2000, 2)], {})
    rows = RANDOM.permutation(4096)[:512, None]
    yield Case("ScatterND", [x(4096, 256), rows, x(512, 256)], {})
    updates = [x(512, 512), indices(512, 512, 128), x(512, 128)]
    yield Case("ScatterElements", updates, {"axis": 1, "reduction": "add"})
    for axis in (1, 3):
        yield Case("Concat", [x(1, 64, 56, 56), x(1, 64, 56, 56)], {"axis": axis})
    for mode in ("constant", "reflect"):
        yield Case("Pad", [x(1, 64, 128, 128), ints(0, 0, 1, 1, 0, 0, 1, 1)], {"mode": mode})
    yield Case(
        "Slice", [x(1, 32, 256, 256), ints(0, 0), ints(256, 256), ints(2, 3), ints(2, 2)], {}
    )
    yield Case("Tile", [x(64, 256), ints(8, 4)], {})
    yield Case("Trilu", [x(1024, 1024)], {})


def list_products() -> Iterator[Case]:
    left: tuple[int, ...]
    right: tuple[int, ...]
    for left, right in [((1, 4096), (4096, 1024)), ((512, 768), (768, 768)), ((9999, 64), (64, 2))]:
        yield Case("MatMul", [x(*left), w(*right)], {})
    for left, right in [((96, 49, 32), (96, 32, 49)), ((2048, 2048), (2048,)), ((4096, 4, 4),) * 2]:
        yield Case("MatMul", [x(*left), x(*right)], {})
    yield Case("Gemm", [x(1, 1024), x(4096, 1024)], {"transB": 1})
    for dtype in ("float64", "int32"):
        yield Case("MatMul", [x(256, 256, dtype=dtype), x(256, 256, dtype=dtype)], {})
    for queries, keys in [(512, 512), (1, 2048)]:
        yield Case("Attention", [x(1, 12, n, 64) for n in (queries, keys, keys)], {})
    for (op, gates), batch in product([("LSTM", 4), ("GRU", 3)], [1, 16]):
        layer = [x(100, batch, 128), w(1, gates * 128, 128), w(1, gates * 128, 128)]
        yield Case(op, layer, {"hidden_size": 128})
    yield Case("DFT", [x(64, 1024, 1)], {"onesided": 1})
    yield Case("STFT", [x(1, 48000, 1), Constant(np.array(160)), w(400)], {})


def list_cases() -> Iterator[Case]:
    for family in (list_elementwise, list_windows, list_reductions, list_movements, list_products):
        yield from family()
