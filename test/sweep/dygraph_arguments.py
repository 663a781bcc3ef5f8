"""The arguments of Paddle's functions: by the name of the parameter, or else from a table.

An entry of the table gives the arguments that must fit each other. `complete` draws the others.
"""

import inspect
from inspect import Parameter

import numpy as np
from cases import Invalid
from dygraph_calls import DTYPES, Code

TABLE = {}
INF = Code("float('inf')")


def arguments_of(names):
    """The decorated function takes a Call and the name, and gives arguments by Paddle's names."""
    return lambda draw: TABLE.update(dict.fromkeys(names.split(), draw)) or draw


def first_tensor(values):
    return next(values[name] for name in ("x", "input", "self", "var", "arr") if name in values)


def _axes(d, values):
    rank = first_tensor(values).ndim
    return d.maybe_tensor(d.choice([None, d.axis(rank), d.axis(rank), d.axes(rank)]))


def _positive(d, _):
    return d.choice([d.factor(), d.factor(), 2])


def _number(d, _):
    return d.choice([d.number(), d.number(), d.integer(-2, 3)])


BY_NAME = {
    **dict.fromkeys(["x", "input", "self", "var"], lambda d, _: d.tensor()),
    **dict.fromkeys(["y", "other"], lambda d, values: d.operand(first_tensor(values).shape)),
    **dict.fromkeys(["alpha", "beta", "k", "threshold", "slope"], _positive),
    **dict.fromkeys(["negative_slope", "offset", "bias", "min", "max"], _number),
    **dict.fromkeys(["epsilon", "eps"], lambda d, _: d.choice([1e-12, 1e-5, 0.1, 0.7])),
    **dict.fromkeys(["value", "fill_value"], lambda d, _: d.maybe_tensor(d.scalar(), 0.3)),
    **dict.fromkeys(["decimals", "diagonal"], lambda d, _: d.integer(-2, 2)),
    **dict.fromkeys(["start_axis", "stop_axis", "dim"], lambda d, v: d.axis(first_tensor(v).ndim)),
    "act": lambda d, _: d.choice(["relu", "sigmoid", "tanh", "gelu"]),
    "approximate": lambda d, _: d.choice([False, True, "tanh", "none"]),
    "axis": _axes,
    "correction": lambda d, _: d.choice([0, 1, 2, 0.5]),
    "device": lambda d, _: "cpu",
    "dtype": lambda d, _: d.dtype_argument(),
    "mask": lambda d, values: d.mask(d.broadcastable(first_tensor(values).shape)),
    "momentum": lambda d, _: 0.7,
    "name": lambda d, _: d.choice(["a", "relu", "float64"]),
    "place": lambda d, _: "cpu",
    "rounding_mode": lambda d, _: d.choice(["floor", "trunc"]),
    "scale": lambda d, _: d.maybe_tensor(d.choice([d.number(), 2])),
    "unbiased": lambda d, _: d.chance(),
}
# These need a device that tests do not have, or the result's type, which dygraph_cases.py knows.
LEFT_OUT = {"pin_memory", "out"}


def complete(d, function, values):
    """Adds each required argument, and some of the optional ones."""
    values = dict(values)
    share = d.choice([0.15, 0.5, 0.8])
    for name, parameter in inspect.signature(function).parameters.items():
        is_required = parameter.default is Parameter.empty
        is_wanted = is_required or d.chance(share)
        if name in values or name in LEFT_OUT or not is_wanted:
            continue
        if isinstance(parameter.default, bool) and name != "approximate":
            values[name] = d.chance()
        elif name in BY_NAME:
            values[name] = BY_NAME[name](d, values)
    # An entry says with `...` that an argument keeps its default.
    return {name: value for name, value in values.items() if value is not ...}


def resized(shape, axis, size):
    sizes = list(shape)
    sizes[axis] = size
    return tuple(sizes)


def on_one_axis(d, least_rank=0):
    x = d.tensor(d.shape(least_rank))
    return x, d.axis(x.ndim)


@arguments_of("softmax log_softmax cumsum argmax argmin unstack")
def _one_axis(d, _):
    x, axis = on_one_axis(d)
    return dict(x=x, input=x, axis=d.choice([axis, axis, ...]))


@arguments_of("unbind")
def _unbind(d, _):
    x, axis = on_one_axis(d, 1)
    return dict(input=x, axis=axis)


@arguments_of("sort argsort topk")
def _sort(d, name):
    shape, is_stable = d.shape(), name != "topk" and d.chance()
    # Only a stable sort says in which order equal elements come.
    x = d.tensor(shape, fill=None if is_stable or name == "sort" else d.distinct)
    if np.prod(shape) > 127 and x.dtype in ("int8", "uint8"):
        raise Invalid("too many elements to be distinct")
    axis = d.axis(x.ndim)
    k = d.maybe_tensor(d.integer(0, shape[axis] if shape else 1))
    return dict(x=x, axis=axis, stable=is_stable, k=k, sorted=...)


@arguments_of("bitwise_left_shift bitwise_right_shift")
def _shift(d, _):
    x = d.tensor()
    return dict(x=x, y=d.tensor(d.broadcastable(x.shape), fill=lambda s: d.indices(s, 8)))


@arguments_of("clip clamp")
def _clip(d, _):
    x, bounds = d.tensor(), sorted([_number(d, _), _number(d, _)])
    low, high = (d.choice([..., None, *[d.maybe_tensor(bound, 0.3)] * 3]) for bound in bounds)
    return dict(x=x, min=low, max=high)


@arguments_of("hardtanh")
def _hardtanh(d, _):
    return dict(zip(["min", "max"], sorted([_number(d, _), _number(d, _)]), strict=True))


@arguments_of("where")
def _where(d, _):
    shape = d.shape()
    condition = d.mask(d.broadcastable(shape))
    if d.chance(0.1):
        return dict(condition=condition, x=..., y=...)
    return dict(condition=condition, x=d.operand(shape), y=d.operand(shape))


@arguments_of("lerp")
def _lerp(d, _):
    x = d.tensor()
    return dict(x=x, y=d.tensor(d.broadcastable(x.shape)), weight=d.operand(x.shape))


@arguments_of("matmul mm bmm mv dot addmm linear")
def _product(d, name):
    rows, inner, columns = d.sizes(3)
    batch = {"bmm": d.sizes(1), "mv": (), "addmm": ()}.get(name, d.shape(0, 2))
    left, right = (*batch, rows, inner), (*d.broadcastable(batch), inner, columns)
    flips = [name == "matmul" and d.chance(0.3) for _ in range(2)]
    left, right = (
        (*shape[:-2], shape[-1], shape[-2]) if flip else shape
        for shape, flip in zip((left, right), flips, strict=True)
    )
    if name == "dot":
        left = right = d.shape(1, 2)
    elif name == "bmm":
        right = (*batch, inner, columns)
    elif name == "linear":
        right = inner, columns
    elif name != "addmm":
        left = (inner,) if name != "mv" and d.chance(0.15) else left
        right = (inner,) if name == "mv" or d.chance(0.15) else right
    x, y = d.tensor(left), d.weight(right)
    values = dict(x=x, input=x, y=y, mat2=y, vec=y, weight=y, in_features=inner)
    if name == "addmm":
        values["input"] = d.tensor(d.broadcastable((rows, columns)))
    if name == "linear":
        values |= dict(bias=d.weight([columns]) if d.chance() else ..., out_features=columns)
    return values | dict(transpose_x=flips[0], transpose_y=flips[1])


@arguments_of("outer")
def _outer(d, _):
    return dict(x=d.tensor(d.shape(0, 2)), y=d.tensor(d.shape(0, 2)))


@arguments_of("equal_all")
def _equal_all(d, _):
    x = d.tensor()
    return dict(x=x, y=d.choice([x, d.tensor(d.broadcastable(x.shape))]))


@arguments_of("norm normalize")
def _norm(d, name):
    orders = [..., 0, 1, 2, 3, 0.7, -1, INF, Code(f"-{INF}"), "fro"]
    x, axis = on_one_axis(d)
    return dict(x=x, p=d.choice(orders)) | (dict(axis=axis) if name == "normalize" else {})


@arguments_of("to_tensor assign")
def _copy(d, _):
    x = d.tensor()
    output = d.tensor(d.choice([x.shape, d.shape()]), constant=0) if d.chance(0.3) else ...
    number = Code(f"{x}.sum().item()")
    return dict(x=x, data=d.choice([x, x, [x, x], number, [number, 2]]), output=output)


@arguments_of("set_value copy_")
def _set_value(d, _):
    x = d.tensor()
    return dict(self=x, value=d.tensor(x.shape))


@arguments_of("zeros ones empty full")
def _filled(d, _):
    return dict(shape=d.maybe_tensor(list(d.shape()), 0.9))


@arguments_of("arange")
def _arange(d, _):
    def bound(chance):
        return d.maybe_tensor(d.choice([d.integer(-3, 9), d.integer(-3, 9), d.number()]), chance)

    step = d.choice([..., 1, 2, -1, -3, d.factor(), -d.factor()])
    step = step if step is ... else d.maybe_tensor(step)
    return dict(start=bound(0.6), end=bound(0.6) if d.chance(0.8) else ..., step=step)


@arguments_of("eye")
def _eye(d, _):
    columns = d.maybe_tensor(d.size(), 0.5) if d.chance() else ...
    return dict(num_rows=d.maybe_tensor(d.size(), 0.9), num_columns=columns)


def _regrouped(d, shape, may_copy):
    """Other sizes with the same product. One may be -1, and 0 copies a size."""
    sizes = [int(size) for size in d.rng.permutation(shape)]
    if len(sizes) > 1 and d.chance():
        sizes[:2] = [sizes[0] * sizes[1]]
    if d.chance(0.3):
        sizes.insert(d.integer(0, len(sizes)), 1)
    if sizes and d.chance(0.4):
        sizes[d.axis(len(sizes))] = -1
    if may_copy and sizes[:1] == list(shape[:1]) != [] and d.chance():
        sizes[0] = 0
    return sizes


@arguments_of("reshape view")
def _reshape(d, _):
    x = d.tensor()
    shape = d.maybe_tensor(_regrouped(d, x.shape, True), 0.25)
    return dict(x=x, shape=shape, shape_or_dtype=d.dtype_argument() if d.chance(0.15) else shape)


@arguments_of("unflatten")
def _unflatten(d, _):
    shape, parts = d.shape(1, 3), d.shape(1, 2)
    axis = d.axis(len(shape))
    x = d.tensor(resized(shape, axis, int(np.prod(parts))))
    return dict(x=x, axis=axis, shape=d.maybe_tensor(_regrouped(d, parts, False)))


@arguments_of("transpose permute moveaxis")
def _transpose(d, _):
    x = d.tensor()
    order, other = d.axes(x.ndim, x.ndim), d.axes(x.ndim, x.ndim)
    count = d.integer(0, x.ndim)
    source, destination = (order[0], other[0]) if count == 1 else (order[:count], other[:count])
    return dict(x=x, input=x, perm=order, dims=order, source=source, destination=destination)


@arguments_of("t")
def _matrix(d, _):
    return dict(input=d.tensor(d.shape(0, 2)))


@arguments_of("unsqueeze")
def _unsqueeze(d, _):
    x = d.tensor(d.shape(0, 3))
    axes = [d.axis(x.ndim + added) for added in range(1, d.integer(1, 3) + 1)]
    return dict(x=x, axis=d.maybe_tensor(d.choice([axes, axes[0]])))


@arguments_of("expand broadcast_to expand_as")
def _expand(d, name):
    shape = d.shape()
    x = d.tensor(d.broadcastable(shape))
    if name == "expand_as":
        return dict(x=x, y=d.tensor(shape, d.choice(DTYPES)))
    added = len(shape) - x.ndim
    sizes = [-1 if i >= added and d.chance(0.25) else size for i, size in enumerate(shape)]
    return dict(x=x, shape=d.maybe_tensor(sizes, 0.3))


@arguments_of("tile repeat")
def _tile(d, _):
    x, counts = d.tensor(d.shape(0, 3)), d.maybe_tensor(d.integers(d.integer(0, 4), 1, 3), 0.3)
    return dict(x=x, input=x, repeat_times=counts, repeats=counts)


@arguments_of("repeat_interleave")
def _repeat_interleave(d, _):
    x, axis = on_one_axis(d)
    return dict(x=x, repeats=d.maybe_tensor(d.integer(1, 3)), axis=d.choice([axis, None]))


@arguments_of("concat cat concatenate stack")
def _join(d, name):
    shape = d.shape(name != "stack", 3)
    axis = d.axis(len(shape) + (name == "stack"))
    parts = [
        d.tensor(shape if name == "stack" else resized(shape, axis, d.size()))
        for _ in range(d.integer(1, 3))
    ]
    return dict(x=d.choice([parts, tuple(parts)]), axis=d.maybe_tensor(axis))


@arguments_of("slice strided_slice")
def _slice(d, _):
    x = d.tensor(d.shape(1))
    axes = d.axes(x.ndim, 1)
    starts, ends = (d.maybe_tensor(d.integers(len(axes), -8, 8), 0.25) for _ in range(2))
    strides = d.maybe_tensor([d.choice([1, 2, 3, -1, -2]) for _ in axes])
    return dict(x=x, input=x, axes=axes, starts=starts, ends=ends, strides=strides)


@arguments_of("narrow")
def _narrow(d, _):
    x, axis = on_one_axis(d, 1)
    size = x.shape[axis]
    start = d.integer(0, size)
    length = d.integer(0, size - start)
    start -= size * (start < size and d.chance(0.3))
    return dict(input=x, dim=axis, start=d.maybe_tensor(start), length=length)


@arguments_of("split chunk glu")
def _split(d, name):
    shape, count = d.shape(1, 3), 2 if name == "glu" else d.integer(1, 3)
    axis, by_count = d.axis(len(shape)), name != "split" or d.chance()
    parts = [d.size()] * count if by_count else list(d.sizes(count))
    x = d.tensor(resized(shape, axis, sum(parts)))
    if d.chance(0.4):
        parts[d.axis(count)] = -1
    sections = count if by_count else d.maybe_tensor(parts)
    return dict(x=x, num_or_sections=sections, chunks=count, axis=d.maybe_tensor(axis))


@arguments_of("roll")
def _roll(d, _):
    x = d.tensor()
    axis = d.choice([None, d.axis(x.ndim), d.axes(x.ndim)])
    shifts = d.integers(len(axis), -9, 9) if isinstance(axis, list) else d.integer(-9, 9)
    return dict(x=x, shifts=d.maybe_tensor(shifts), axis=axis)


@arguments_of("gather index_select")
def _gather(d, name):
    x, axis = on_one_axis(d, 1)
    shape = d.choice([(), d.sizes(1), d.sizes(1), (d.size(), 1)]) if name == "gather" else None
    index = d.index(d.sizes(1) if shape is None else shape, x.shape[axis], d.chance(0.3))
    return dict(x=x, index=index, axis=d.maybe_tensor(axis))


@arguments_of("index_sample")
def _index_sample(d, _):
    x = d.tensor(d.sizes(2))
    return dict(x=x, index=d.index((x.shape[0], d.size()), x.shape[1]))


@arguments_of("take_along_axis put_along_axis")
def along_axis(d, name):
    x, axis = on_one_axis(d, 1)
    shape = [d.choice([size, size, 1, d.size()]) for size in x.shape]
    indices = d.index(resized(shape, axis, d.size()), x.shape[axis], d.chance(0.3))
    if name == "take_along_axis":
        return dict(arr=x, indices=indices, axis=axis)
    larger = [size + d.chance(0.1) for size in indices.shape]
    values = d.scalar() if d.chance(0.25) else d.tensor(d.broadcastable(tuple(larger)))
    reduce = d.choice([..., "assign", "add", "mul", "multiply", "mean", "amax", "amin"])
    return dict(arr=x, indices=indices, values=values, axis=axis, reduce=reduce)


@arguments_of("scatter")
def _scatter(d, _):
    x, count = d.tensor(d.shape(1, 3)), d.size()
    index = d.index(d.choice([(count,), (count,), (count, 1), ()]), x.shape[0], d.chance(0.3))
    return dict(x=x, index=index, updates=d.tensor((*index.shape[:1], *x.shape[1:])))


@arguments_of("gather_nd scatter_nd_add")
def _by_coordinates(d, name):
    x, outer = d.tensor(d.shape(1, 3)), d.shape(0, 2)
    depth = d.integer(0, x.ndim)
    index = d.index((*outer, depth), min(x.shape[:depth], default=1), d.chance(0.3))
    updates = d.tensor((*outer, *x.shape[depth:])) if name == "scatter_nd_add" else ...
    return dict(x=x, index=index, updates=updates)
