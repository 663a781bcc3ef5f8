"""Seeded random ONNX graphs that are valid and numerically calm.

A graph grows a node at a time. onnxruntime runs each candidate, so that its result's shape and
values are known. Every value has two twins, which carry a little noise for each rounding on the
way. A node whose twins stray (a tie in ArgMax, a sum that cancels) is left out, since two correct
implementations could disagree on it.
"""

import random
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime as ort
import peers
from onnx import helper, numpy_helper

SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17]
MAX_ELEMENTS, MAX_RANK = 40_000, 6
NOISE, DRIFT = 5e-7, 1e-5
# Every implementation gives the same bits for these.
EXACT = set(
    """Abs And ArgMax ArgMin Cast Ceil Clip Concat ConstantOfShape DepthToSpace Equal Expand Flatten
    Floor Gather GatherElements GatherND GlobalMaxPool Greater Identity Less Max MaxPool Min Neg Not
    Or Pad ReduceMax ReduceMin Relu Reshape Round Shape Sign Slice SpaceToDepth Split Squeeze Tile
    TopK Transpose Trilu Unsqueeze Where Xor""".split()  # noqa: SIM905
)
# Errors that do not shrink with the result: an underflow, and onnxruntime's exp(x) - 1.
FLOORS = dict.fromkeys(["Exp", "Mish", "Sigmoid", "Softmax", "Softplus"], 1e-30)
FLOORS |= dict.fromkeys(["Celu", "Elu", "Selu"], 1e-7)


class Unfit(Exception):
    """The step does not apply to the values at hand."""


@dataclass(eq=False)
class Value:
    name: str
    array: np.ndarray
    twins: list
    is_used: bool = False
    is_static: bool = False

    shape = property(lambda self: self.array.shape)
    rank = property(lambda self: self.array.ndim)
    dtype = property(lambda self: self.array.dtype)

    def describe(self, shape=None):
        dtype = helper.np_dtype_to_tensor_dtype(self.dtype)
        return helper.make_tensor_value_info(self.name, dtype, shape or self.shape)


class Graph:
    def __init__(self, seed):
        self.rng, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.opset = self.rng.choice([11, 13, 14, 17, 18, 19, 21])
        self.dynamic_share = self.rng.choice([0, 0, 0.4, 1])
        self.inputs, self.weights, self.results, self.nodes = [], [], [], []
        self.count = 0

    def make_value(self, array, twins=None):
        self.count += 1
        return Value(f"v{self.count}", array, twins or [array, array])

    def draw(self, shape, dtype):
        kind = np.dtype(dtype).kind
        if kind == "f":
            return np.asarray(self.numbers.normal(size=shape), dtype)
        low, high = {"b": (0, 2), "u": (0, 10), "i": (-9, 10)}[kind]
        return np.asarray(self.numbers.integers(low, high, shape), dtype)

    def input(self, array):
        self.inputs.append(self.make_value(array))
        return self.inputs[-1]

    def constant(self, values, dtype=None):
        self.weights.append(self.make_value(np.asarray(values, dtype)))
        return self.weights[-1]

    def ints(self, values):
        return self.constant(values, np.int64)

    def given(self, array):
        """An input or a weight."""
        return (self.input if self.rng.random() < 0.35 else self.constant)(array)

    def pick(self, kinds="f", ranks=range(MAX_RANK + 1)):
        """Mostly the newest value that suits, so that chains form. A new input if none does."""
        suited = [
            value
            for value in self.inputs + self.results
            if value.dtype.kind in kinds and value.rank in ranks
        ]
        if suited:
            return suited[-1] if self.rng.random() < 0.7 else self.rng.choice(suited)
        dtypes = {"f": ["f4"] * 9 + ["f8"], "i": ["i4", "i8"], "b": ["?"]}[kinds[0]]
        shape = self.rng.choices(SIZES, k=self.rng.choice([r for r in ranks if r <= 4]))
        return self.input(self.draw(shape, self.rng.choice(dtypes)))

    def partner(self, x):
        """A value of the same type that broadcasts with `x`."""
        suited = [
            value
            for value in self.inputs + self.results
            if value.dtype == x.dtype
            and all(
                1 in (a, b) or a == b
                for a, b in zip(value.shape[::-1], x.shape[::-1], strict=False)
            )
        ]
        if suited and self.rng.random() < 0.4:
            return self.rng.choice(suited)
        shape = [self.rng.choice([1, size]) for size in x.shape[self.rng.randint(0, x.rank) :]]
        if self.rng.random() < 0.15:
            return self.constant(np.full(shape, self.rng.choice([0, 1, 1, 2])), x.dtype)
        return self.given(self.draw(shape, x.dtype))

    def shake(self, array):
        if array.dtype.kind != "f":
            return array
        return np.asarray(array * (1 + self.numbers.normal(0, NOISE, array.shape)), array.dtype)

    def add(self, op, *operands, results=1, captured=(), **attributes):
        """`captured` are the values that subgraphs in the attributes read."""
        names = [f"v{self.count + 1 + i}" for i in range(results)]
        node = helper.make_node(op, [x.name if x else "" for x in operands], names, **attributes)
        read = list(dict.fromkeys(x for x in (*operands, *captured) if x))
        model = self.make_model(
            [node], [x.describe() for x in read], [onnx.ValueInfoProto(name=name) for name in names]
        )
        shake = (lambda array: array) if op in EXACT else self.shake
        try:
            run = peers.onnxruntime_runner(model.SerializeToString())
            arrays, *twins = (
                list(run({x.name: get(x) for x in read}).values())
                for get in (
                    lambda x: x.array,
                    lambda x: shake(x.twins[0]),
                    lambda x: shake(x.twins[1]),
                )
            )
        except ORT_ERRORS as error:
            raise Unfit from error
        if op in FLOORS:
            twins[0] = [twin + FLOORS[op] for twin in twins[0]]
        values = [
            self.make_value(array, [shake(twin) for twin in both])
            for array, *both in zip(arrays, *twins, strict=True)
        ]
        if not all(map(is_calm, values)):
            raise Unfit
        for x in read:
            x.is_used = True
        self.nodes.append(node)
        self.results += values
        return values[0] if results == 1 else values

    def make_model(self, nodes, inputs, outputs, weights=()):
        graph = helper.make_graph(nodes, "random", inputs, outputs, weights)
        return helper.make_model(
            graph, ir_version=10, opset_imports=[helper.make_opsetid("", self.opset)]
        )

    def finish(self):
        """The model and its inputs. Now and then an output is also used inside."""
        inputs = [x for x in self.inputs if x.is_used]
        outputs = [x for x in self.results if not x.is_used or self.rng.random() < 0.08]

        def open_some(shape):
            return [None if self.rng.random() < self.dynamic_share else size for size in shape]

        model = self.make_model(
            self.nodes,
            [x.describe(x.shape if x.is_static else open_some(x.shape)) for x in inputs],
            [x.describe([None] * x.rank) for x in outputs],
            [numpy_helper.from_array(x.array, x.name) for x in self.weights if x.is_used],
        )
        return model, {x.name: x.array for x in inputs}


_state = ort.capi.onnxruntime_pybind11_state
ORT_ERRORS = (
    _state.Fail,
    _state.InvalidArgument,
    _state.InvalidGraph,
    _state.NotImplemented,
    _state.RuntimeException,
)


def is_calm(value):
    array = value.array
    if array.size > MAX_ELEMENTS or array.ndim > MAX_RANK:
        return False
    if any(twin.shape != array.shape for twin in value.twins):
        return False
    largest = np.abs(array.astype(float)).max(initial=0)
    if array.dtype.kind != "f":
        return largest < 1e6 and all(np.array_equal(twin, array) for twin in value.twins)
    return (largest == 0 or 1e-6 < largest < 1e6) and all(
        np.abs(twin - array).max(initial=0) <= DRIFT * largest for twin in value.twins
    )
