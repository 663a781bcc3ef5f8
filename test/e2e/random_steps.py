"""The steps by which a random graph grows: single ops, and spellings of what is fused."""

import contextlib
import math

import numpy as np
from onnx import TensorProto, helper
from random_graphs import SIZES, Graph, Unfit

STEPS = []


def step(weight):
    def register(function):
        STEPS.extend([function] * weight)
        return function

    return register


def generate(seed):
    """A model of a few steps, and inputs for it."""
    g = Graph(seed)
    size = g.rng.randint(2, 9)
    while len(g.nodes) < size:
        with contextlib.suppress(Unfit):
            g.rng.choice(STEPS)(g)
    return g.finish()


def some_axis(g, x):
    return g.rng.randrange(-x.rank, x.rank)


def some_axes(g, rank):
    axes = g.rng.sample(range(rank), g.rng.randint(1, rank))
    return [axis - g.rng.choice([0, rank]) for axis in axes]


def with_axes(g, op, x, axes, since, **attributes):
    """The axes are an operand from opset `since` on, and an attribute before."""
    if g.opset >= since:
        return g.add(op, x, g.ints(axes), **attributes)
    return g.add(op, x, axes=axes, **attributes)


def reduce(g, op, x, axes, keep=1):
    return with_axes(g, op, x, axes, 13 if op == "ReduceSum" else 18, keepdims=keep)


def number(g, x, value):
    """Mostly `value`, and sometimes a near miss."""
    return g.constant(value * g.rng.choice([1] * 9 + [1.02]), x.dtype)


def either_way(g, op, a, b):
    return g.add(op, *g.rng.sample([a, b], 2))


SOME = range(1, 7)


@step(8)
def unary(g):
    x = g.pick()
    op = g.rng.choice(
        """Abs Atan Ceil Celu Cos Elu Erf Exp Floor HardSigmoid HardSwish Identity LeakyRelu Log
        Mish Neg Reciprocal Relu Relu Round Selu Sigmoid Sign Sin Softplus Softsign Sqrt
        Tanh""".split()  # noqa: SIM905
    )
    if op in ("Log", "Sqrt", "Reciprocal"):
        x = g.add("Add", g.add("Abs", x), number(g, x, 0.5))
    has_alpha = op in ("Celu", "Elu", "HardSigmoid", "LeakyRelu") and g.rng.random() < 0.5
    g.add(op, x, **({"alpha": g.rng.choice([0.25, 1 / 6, 2.0])} if has_alpha else {}))


@step(10)
def binary(g):
    x = g.pick(g.rng.choice(["f", "f", "f", "i"]))
    y = g.partner(x)
    op = g.rng.choice(
        ["Add", "Add", "Sub", "Mul", "Mul", "Div", "Max", "Min", "Mod", "Sum", "Mean"]
    )
    x, y = g.rng.sample([x, y], 2)
    if op in ("Div", "Mod") and not all(np.all(array) for array in (y.array, *y.twins)):
        raise Unfit
    is_c_like = op == "Mod" and (x.dtype.kind == "f" or g.rng.random() < 0.5)
    g.add(op, x, y, **({"fmod": 1} if is_c_like else {}))


@step(2)
def clip_or_power(g):
    x = g.pick("fi")
    if g.rng.random() < 0.5:
        g.add("Pow", x, g.constant(g.rng.choice([0, 1, 2, 2, 3]), x.dtype))
    else:
        bounds = [g.constant(g.rng.choice(ends), x.dtype) for ends in ([-1, 0, 2], [1, 6])]
        g.add("Clip", x, *(g.rng.choice([bound, bound, None]) for bound in bounds))


@step(3)
def select(g):
    x = g.pick("fi")
    mask = g.add(g.rng.choice(["Less", "Greater", "Equal"]), x, g.partner(x))
    if g.rng.random() < 0.3:
        mask = g.add(g.rng.choice(["And", "Or", "Xor"]), g.add("Not", mask), g.partner(mask))
    g.add("Where", mask, *g.rng.sample([x, g.partner(x)], 2))


@step(2)
def cast(g):
    types = ["FLOAT", "FLOAT", "FLOAT", "DOUBLE", "INT32", "INT64", "BOOL"]
    g.add("Cast", g.pick("fib"), to=getattr(TensorProto, g.rng.choice(types)))


@step(5)
def transpose(g):
    x = g.pick("fib", range(2, 7))
    g.add("Transpose", x, perm=g.rng.sample(range(x.rank), x.rank))


@step(5)
def reshape(g):
    x = g.pick("fib", SOME)
    left, shape = x.array.size, []
    for _ in range(g.rng.randint(0, 4)):
        shape.append(g.rng.choice([size for size in range(1, 18) if left % size == 0]))
        left //= shape[-1]
    shape.insert(g.rng.randint(0, len(shape)), g.rng.choice([left or -1, -1]))
    if shape[0] == x.shape[0] and g.rng.random() < 0.5:
        shape[0] = 0
    g.add("Reshape", x, g.ints(shape))


@step(2)
def reshape_by_sizes(g):
    x = g.pick("fib", range(2, 7))
    kept = g.rng.sample(range(x.rank), g.rng.randint(1, x.rank - 1))
    sizes = g.add("Gather", g.add("Shape", x), g.ints(kept))
    g.add("Reshape", x, g.add("Concat", *g.rng.sample([sizes, g.ints([-1])], 2), axis=0))


@step(3)
def change_rank(g):
    x = g.pick("fib")
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    if ones and g.rng.random() < 0.5:
        with_axes(g, "Squeeze", x, g.rng.sample(ones, g.rng.randint(1, len(ones))), 13)
    elif g.rng.random() < 0.3:
        g.add("Flatten", x, axis=g.rng.randint(-x.rank, x.rank))
    else:
        with_axes(g, "Unsqueeze", x, [g.rng.randint(-x.rank - 1, x.rank)], 13)


@step(5)
def slice_(g):
    x = g.pick("fib", SOME)
    axes, rows = some_axes(g, x.rank)[:2], []
    for axis in axes:
        size, stride = x.shape[axis], g.rng.choice([1, 1, 1, 2, 3, -1, -2])
        ends = sorted(g.rng.choices(range(size + 1), k=2))
        if g.rng.random() < 0.85:
            ends[1] += 1
        ends = [g.rng.choice([end, end, end - size - 1]) for end in ends]
        ends = [g.rng.choice([ends[0], -(2**62)]), g.rng.choice([ends[1], 2**62])]
        rows.append([*ends[:: 1 if stride > 0 else -1], axis, stride])
    g.add("Slice", x, *map(g.ints, zip(*rows, strict=True)))


@step(4)
def concat_or_split(g):
    x = g.pick("fib", SOME)
    axis = some_axis(g, x)
    if x.shape[axis] > 1 and g.rng.random() < 0.4:
        cut = g.rng.randrange(1, x.shape[axis])
        parts = [cut, x.shape[axis] - cut]
        if g.opset >= 13:
            g.add("Split", x, g.ints(parts), axis=axis, results=2)
        else:
            g.add("Split", x, split=parts, axis=axis, results=2)
        return
    shape = list(x.shape)
    shape[axis] = g.rng.choice([0, *SIZES])
    parts = [x, g.given(g.draw(shape, x.dtype)), x][: g.rng.randint(2, 3)]
    g.add("Concat", *g.rng.sample(parts, len(parts)), axis=axis)


@step(2)
def repeat(g):
    x = g.pick("fi", SOME)
    if g.rng.random() < 0.5:
        g.add("Tile", x, g.ints(g.rng.choices([1, 1, 2, 3], k=x.rank)))
    else:
        shape = [g.rng.choice([1, 3 if size == 1 else size]) for size in (1, *x.shape)]
        g.add("Expand", x, g.ints(shape[g.rng.randint(0, 2) :]))


@step(3)
def pad(g):
    x = g.pick("f", SOME)
    mode = g.rng.choice(["constant", "constant", "reflect", "edge", "wrap"][: 4 + (g.opset >= 19)])
    if not x.array.size:
        raise Unfit
    amounts = [0, 0, 1, 2] + [-1] * (mode == "constant")
    pads = [
        min(g.rng.choice(amounts), size - 1) if size > 2 and axis >= x.rank - 2 else 0
        for axis, size in [*enumerate(x.shape)] * 2
    ]
    filler = g.constant(g.rng.choice([0, 0, 1.5]), x.dtype) if mode == "constant" else None
    g.add("Pad", x, g.ints(pads), filler, mode=mode)


@step(3)
def gather(g):
    x = g.pick("fi", SOME)
    axis, op = some_axis(g, x), g.rng.choice(["Gather", "Gather", "GatherElements"])
    if not x.array.size:
        raise Unfit
    shape = g.rng.choices([1, 2, 5], k=g.rng.randint(0, 2)) if op == "Gather" else x.shape
    indices = g.numbers.integers(-x.shape[axis], x.shape[axis], shape)
    g.add(op, x, g.given(np.asarray(indices, g.rng.choice(["i4", "i8"]))), axis=axis)


@step(5)
def reduction(g):
    x = g.pick(g.rng.choice(["f", "f", "f", "i"]), SOME)
    kinds = ["Sum", "Max", "Min", "Mean", "Mean", "L1", "L2", "SumSquare", "LogSumExp", "Prod"]
    if not x.array.size:
        raise Unfit
    op = "Reduce" + g.rng.choice(kinds if x.dtype.kind == "f" else kinds[:3])
    reduce(g, op, x, some_axes(g, x.rank), g.rng.randrange(2))


@step(4)
def along_an_axis(g):
    x = g.pick("f", SOME)
    axis, flag = some_axis(g, x), g.rng.randrange(2)
    if not x.array.size:
        raise Unfit
    match g.rng.choice(["Softmax", "Softmax", "LogSoftmax", "ArgMax", "ArgMin", "CumSum", "TopK"]):
        case "Softmax" | "LogSoftmax" as op:
            g.add(op, x, axis=axis)
        case "CumSum":
            g.add("CumSum", x, g.ints(axis), reverse=flag, exclusive=g.rng.randrange(2))
        case "TopK":
            count = g.ints([g.rng.randint(1, x.shape[axis])])
            g.add("TopK", x, count, axis=axis, largest=flag, results=2)
        case op:
            g.add(op, x, axis=axis, keepdims=flag)


@step(6)
def matmul(g):
    x = g.pick("f", SOME)
    if not x.array.size:
        raise Unfit
    n, transposed = g.rng.choice([*SIZES, 33]), g.rng.randrange(2)
    if x.rank == 2 and g.rng.random() < 0.5:
        w = g.given(g.draw((x.shape[1], n)[:: 1 - 2 * transposed], x.dtype))
        bias = g.given(g.draw(g.rng.choice([(), (n,), (x.shape[0], 1)]), x.dtype))
        alpha, beta = g.rng.choices([1.0, 1.0, 0.5], k=2)
        g.add("Gemm", x, w, g.rng.choice([bias, None]), transB=transposed, alpha=alpha, beta=beta)
        return
    batch = [g.rng.choice([1, size]) for size in x.shape[g.rng.choice([0, 9]) : -2]]
    if transposed and x.rank > 1:
        g.add("MatMul", g.given(g.draw([*batch, n, x.shape[-2]], x.dtype)), x)
    else:
        shape = g.rng.choice([[*batch, x.shape[-1], n]] * 5 + [x.shape[-1:]])
        g.add("MatMul", x, g.given(g.draw(shape, x.dtype)))


def pick_image(g):
    x = g.pick("f", g.rng.choice([[4]] * 8 + [[3], [3, 4, 5]]))
    if not x.array.size:
        raise Unfit
    return x


def choose_window(g, x):
    kernel = [min(size, g.rng.choice([1, 2, 3, 3])) for size in x.shape[2:]]
    return {
        "kernel_shape": kernel,
        "strides": g.rng.choices([1, 1, 2], k=len(kernel)),
        "pads": [g.rng.randrange(size) for size in kernel * 2],
    }


@step(6)
def convolution(g):
    x = pick_image(g)
    window, channels = choose_window(g, x), x.shape[1]
    group = g.rng.choice([1, 1, channels, math.gcd(channels, 2)])
    outputs = group * g.rng.choice([1, 1, 2] if group > 2 else SIZES)
    op = g.rng.choice(["Conv", "Conv", "Conv", "ConvTranspose"])
    filters = (outputs, channels // group) if op == "Conv" else (channels, outputs // group)
    w = g.given(g.draw([*filters, *window["kernel_shape"]], x.dtype))
    w.is_static = True  # Only filters of known sizes compile.
    bias = g.rng.choice([g.constant(g.draw([outputs], x.dtype)), None])
    g.add(op, x, w, bias, group=group, **window)
    if g.rng.random() < 0.4:
        normalize(g)


@step(3)
def pool(g):
    x = pick_image(g)
    op = g.rng.choice(["MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool"])
    window = {} if "Global" in op else choose_window(g, x)
    if op == "AveragePool":
        window["count_include_pad"] = g.rng.randrange(2)
    g.add(op, x, **window)


@step(2)
def resize(g):
    x = g.pick("f", [4])
    scales = [1, 1, *g.rng.choices([0.5, 1, 2, 2, 4], k=2)]
    if min(np.multiply(x.shape, scales)) < 2 - (min(x.shape[:2]) == 1) or min(x.shape[2:]) < 4:
        raise Unfit
    mode = g.rng.choice(["nearest", "linear"])
    transforms = ["half_pixel", "asymmetric", "align_corners"][: 2 + (mode == "linear")]
    g.add(
        "Resize",
        x,
        g.constant([], "f4"),
        g.constant(scales, "f4"),
        mode=mode,
        coordinate_transformation_mode=g.rng.choice(transforms),
        nearest_mode=g.rng.choice(["floor", "round_prefer_floor"]),
    )


@step(3)
def normalize(g):
    x = g.pick("f", range(2, 6))
    if not x.array.size:
        raise Unfit
    op = g.rng.choice(["Batch", "Batch", "Layer", "Instance"]) + "Normalization"
    # onnxruntime scales before it subtracts the mean, which cancels badly where nothing varies.
    if op == "InstanceNormalization" and x.array.reshape(*x.shape[:2], -1).std(-1).min() < 0.05:
        raise Unfit
    axis = g.rng.choice([-1, -1, -2])
    shape = x.shape[axis:] if op == "LayerNormalization" else x.shape[1:2]
    weights = [g.constant(g.draw(shape, x.dtype)) for _ in range(3)]
    if op == "BatchNormalization":
        g.add(op, x, *weights, g.constant(np.abs(g.draw(shape, x.dtype)) + 0.2))
    else:
        g.add(op, x, *weights[:2], **({"axis": axis} if op == "LayerNormalization" else {}))


@step(3)
def spelled_activation(g):
    x = g.pick()
    match g.rng.randrange(3):
        case 0:
            erf = g.add("Erf", g.add("Div", x, number(g, x, math.sqrt(2))))
            factors = [x, either_way(g, "Add", erf, number(g, x, 1)), number(g, x, 0.5)]
            g.rng.shuffle(factors)
            either_way(g, "Mul", g.add("Mul", *factors[:2]), factors[2])
        case 1:
            either_way(g, "Mul", x, g.add("Sigmoid", x))
        case 2:
            shifted = either_way(g, "Add", x, number(g, x, 3))
            clipped = g.add("Clip", shifted, number(g, x, 0), number(g, x, 6))
            g.add("Div", either_way(g, "Mul", x, clipped), number(g, x, 6))


@step(2)
def spelled_norm(g):
    x = g.pick("f", SOME)
    if not x.array.size:
        raise Unfit
    axes = g.rng.choice([[-1], [-1], some_axes(g, x.rank)])
    if g.rng.random() < 0.7:
        x = g.add("Sub", x, reduce(g, "ReduceMean", x, axes))
    square = g.add("Pow", x, g.constant(2, x.dtype))
    variance = g.add("Add", reduce(g, "ReduceMean", square, axes), number(g, x, 1e-3))
    y = g.add("Div", x, g.add("Sqrt", variance))
    for op in ["Mul", "Add"][: g.rng.randint(0, 2)]:
        y = either_way(
            g, op, y, g.rng.choice([g.given(g.draw(x.shape[-1:], x.dtype)), g.partner(y)])
        )


@step(2)
def spelled_attention(g):
    q = g.pick("f", [3, 4])
    if not q.array.size:
        raise Unfit
    batch, length = [g.rng.choice([1, size, size]) for size in q.shape[:-2]], g.rng.choice(SIZES)
    scores = g.add("MatMul", q, g.given(g.draw([*batch, q.shape[-1], length], q.dtype)))
    scores = g.add(g.rng.choice(["Mul", "Div"]), scores, number(g, q, 0.7))
    if g.rng.random() < 0.6:
        scores = either_way(g, "Add", scores, g.partner(scores))
    weights = g.add("Softmax", scores, axis=g.rng.choice([-1, -1, -1, -2]))
    g.add("MatMul", weights, g.input(g.draw([*batch, length, g.rng.choice(SIZES)], q.dtype)))


@step(2)
def control_flow(g):
    x = g.pick()
    y, name = g.partner(x), f"r{g.count}"
    if np.broadcast_shapes(x.shape, y.shape) != x.shape:
        raise Unfit

    def describe(name, dtype=x.dtype, rank=x.rank):
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None] * rank
        )

    def work(source, result):
        return [
            helper.make_node(g.rng.choice(["Add", "Mul", "Max"]), [source, y.name], [result + "t"]),
            helper.make_node(g.rng.choice(["Neg", "Relu", "Identity"]), [result + "t"], [result]),
        ]

    if g.rng.random() < 0.5:
        branches = {
            side: helper.make_graph(work(x.name, name + side), side, [], [describe(name + side)])
            for side in ("then_branch", "else_branch")
        }
        g.add("If", g.given(g.draw((), "?")), captured=[x, y], **branches)
        return
    body = helper.make_graph(
        [*work(name, name + "next"), helper.make_node("Identity", [name + "on"], [name + "more"])],
        "body",
        [describe(name + "turn", "i8", 0), describe(name + "on", "?", 0), describe(name)],
        [describe(name + "more", "?", 0), describe(name + "next")],
    )
    turns = g.given(np.asarray(g.rng.choice([0, 1, 3])))
    g.add("Loop", turns, g.constant(True), x, captured=[y], body=body)
