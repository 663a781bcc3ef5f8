"""Builds Paddle programs from expressions, with real Paddle."""

import contextlib
from functools import cache, partial
from unittest import mock

import numpy as np
import peers
from support import normal

P = peers.import_paddle()
framework_pb2 = P.base.proto.framework_pb2

RANDOM = np.random.default_rng(0)
INPUTS = {
    "x": normal(2, 4, 6, 7),
    "d": normal(2, 4, 6, 7, seed=1, dtype=np.float64),
    "i": RANDOM.integers(-9, 10, (2, 4, 6, 7)),
    "b": RANDOM.random((2, 4, 6, 7)) < 0.6,
    "v": normal(2, 2, 4, 5, 6),
    "z": normal(4, 1, 7),
    "k": RANDOM.choice([-4, -3, -1, 1, 2, 5], (4, 1, 7)),
    "n": np.array([2]),
}


@cache
def get_proto(name):
    return P.base.framework.OpProtoHolder.instance().get_op_proto(name)


class Builder:
    """Expressions may name the inputs, `P`, its functional API `F`, and these methods."""

    def __init__(self, feeds):
        self.feeds = feeds
        self.renamed = {}

    def evaluate(self, expression):
        methods = {name: getattr(self, name) for name in dir(self)}
        results = eval(expression, {**methods, **self.feeds, "P": P, "F": P.nn.functional})
        return P.utils.flatten(results)

    def op(self, name, *operands, out="", count=1, saved_as=None, **attributes):
        """An op by its name in the file, with its inputs in the order of its definition.

        Gives the outputs that `out` names, or the first. A list among them has `count` items.
        `saved_as` is the name that the op had in a release that is older than this Paddle.
        """
        proto, helper = get_proto(name), P.base.layer_helper.LayerHelper(name)
        slots = zip(proto.inputs, operands, strict=False)
        inputs = {slot.name: value for slot, value in slots if value is not None}
        dtype = next((value.dtype for value in P.utils.flatten(inputs)), "float32")
        wanted = out.split() or [proto.outputs[0].name]
        outputs = {
            slot.name: [
                helper.create_variable_for_type_inference(dtype)
                for _ in range(count if slot.duplicable else 1)
            ]
            for slot in proto.outputs
            if slot.name in wanted or not slot.dispensable
        }
        if name == "einsum":
            for slot in ("InnerCache", "XShape"):
                outputs[slot] = [
                    helper.create_variable_for_type_inference(dtype) for _ in operands[0]
                ]
        if name == "batch_norm":
            outputs |= {"MeanOut": inputs["Mean"], "VarianceOut": inputs["Variance"]}
        helper.append_op(type=name, inputs=inputs, outputs=outputs, attrs=attributes)
        results = [value for slot in wanted for value in outputs[slot]]
        if saved_as:
            self.renamed[results[0].name] = saved_as
        return results if len(results) > 1 else results[0]

    def w(self, *shape):
        return P.create_parameter(shape, "float32")

    def c(self, values, dtype="float32"):
        return P.assign(np.array(values, dtype))

    def ints(self, values):
        """Integers that are only known at run time."""
        return self.c(values, "int64") + (self.feeds["n"] - 2)

    def f(self, x):
        return x.astype("float32")

    def i32(self, x):
        return x.astype("int32")

    def boxes(self, count):
        """For two images, within the unit square."""
        random = np.random.default_rng(count)
        low = random.random((2, count, 2)) * 0.5
        corners = np.concatenate([low, low + random.random(low.shape) * 0.45 + 0.05], -1)
        return self.c(corners) * self.f(self.feeds["n"] - 1)

    def scores(self, count):
        values = np.random.default_rng([count, 1]).random((2, 3, count))
        return self.c(values) * self.f(self.feeds["n"] - 1)

    def interp(self, mode, *operands, **attributes):
        return self.op(f"{mode}_interp_v2", *operands, interp_method=mode, **attributes)

    def set_value(self, x, *operands, **attributes):
        return self.op("set_value", self.op("assign", x), *operands, **attributes)

    def rnn(self, mode, x, layers, both, lengths):
        gates, cells = {"LSTM": 12, "GRU": 9}.get(mode, 3), layers * (1 + both)
        widths = [7 if cell <= both else 3 * (1 + both) for cell in range(cells)]
        weights = [self.w(gates, size) for width in widths for size in (width, 3)]
        weights += [self.w(gates) for _ in range(2 * cells)]
        states = [x[:cells, :, at : at + 3] for at in range(1 + (mode == "LSTM"))]
        settings = {"input_size": 7, "hidden_size": 3, "num_layers": layers, "is_bidirec": both}
        results = self.op(
            "rnn", x, states, weights, lengths, mode=mode, is_test=True, count=len(states),
            out="Out State DropoutState", **settings,
        )  # fmt: skip
        return results[:-1]

    def cond(self, *arguments):
        if P.framework.in_pir_mode():
            return P.static.nn.cond(*arguments)
        with mock.patch.object(P, "logical_not", partial(self.op, "logical_not")):
            return P.static.nn.cond(*arguments)

    def branch(self, condition, x, z):
        weight = self.w(7)
        return self.cond(condition, lambda: (x[:, :2] * weight, z + 1), lambda: (x - z, z))

    def nested(self, n, x):
        weight = self.w(7)

        def inner():
            return self.cond(n > 3, lambda: self.doubling(n, x, weight)[1], lambda: x * x)

        return self.cond(n > 0, inner, lambda: x + 1)

    def loop(self, count, body, *values):
        start = P.full([1], 0, "int64")
        return P.static.nn.while_loop(
            lambda i, *_: i < count, lambda i, *rest: [i + 1, *body(i, *rest)], [start, *values]
        )

    def doubling(self, count, x, weight):
        """Two values that feed each other."""
        return self.loop(count, lambda _, a, b: [a * 0.5 + b, a * weight], x * 1, x * x)

    def fill_array(self, count, item):
        array = P.tensor.create_array("float32")
        P.tensor.array_write(item(count), P.full([1], 0, "int64"), array)

        def body(i):
            P.tensor.array_write(item(i), i + 1, array)
            return []

        self.loop(count, body)
        return array

    def collect(self, count, x, axis, stack):
        array = self.fill_array(count, lambda i: x * self.f(i + 1))
        joined = P.tensor.manipulation.tensor_array_to_tensor(array, axis, stack)[0]
        return joined, P.tensor.array_length(array), P.tensor.array_read(array, count - 1)

    def growing(self, count, x, axis):
        """An array whose items differ in size."""
        array = self.fill_array(count, lambda i: P.slice(x, [axis], [0], [i + 1]) * 2)
        return P.tensor.manipulation.tensor_array_to_tensor(array, axis)[0]


@contextlib.contextmanager
def static_mode(pir):
    with (
        P.pir_utils.IrGuard() if pir else P.pir_utils.OldIrGuard(),
        P.static.scope_guard(P.static.Scope()),
        P.utils.unique_name.guard(),
    ):
        yield


def save_program(folder, expressions, *, dynamic=False, pir=False):
    """Gives the path, the count of each expression's outputs, and the ops to rename."""
    with static_mode(pir):
        main, startup, executor = P.static.Program(), P.static.Program(), P.static.Executor()
        with P.static.program_guard(main, startup):
            feeds = {}
            for name, array in INPUTS.items():
                axes = (0, 2) if dynamic and array.ndim > 3 else ()
                shape = [-1 if axis in axes else size for axis, size in enumerate(array.shape)]
                feeds[name] = P.static.data(name, shape, array.dtype.name)
            builder = Builder(feeds)
            results = [builder.evaluate(expression) for expression in expressions]
            # Keeps every input in the program, and every output distinct.
            fetches = [P.assign(value) for values in results for value in values]
            fetches += [P.shape(feed) for feed in feeds.values()]
        executor.run(startup)
        for seed, weight in enumerate(main.global_block().all_parameters()):
            values = normal(*weight.shape, seed=seed)
            tensor = P.static.global_scope().find_var(weight.name).get_tensor()
            tensor.set(np.abs(values) + 0.1 if values.ndim == 1 else values, P.CPUPlace())
        program = main if pir else main.clone(for_test=True)
        P.static.save_inference_model(
            str(folder / "model"), list(feeds.values()), fetches, executor, program=program
        )
    if not pir:
        (folder / "model.pdiparams").touch()
    path = folder / ("model.json" if pir else "model.pdmodel")
    return path, [len(values) for values in results], builder.renamed


@contextlib.contextmanager
def editing(path):
    """The message of a .pdmodel, which is then written back."""
    program = framework_pb2.ProgramDesc.FromString(path.read_bytes())
    yield program
    path.write_bytes(program.SerializeToString())


def translate_to_pir(path):
    """Paddle's own translation of a .pdmodel, beside it."""
    with static_mode(pir=False):
        desc = P.base.core.ProgramDesc(path.read_bytes())
        program = P.pir.translate_to_pir(desc)
        P.base.core.serialize_pir_program(program, str(path.with_suffix(".json")))
    return path.with_suffix(".json")
