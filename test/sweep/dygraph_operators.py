"""Operators, indexing, and the calls whose form no signature gives."""

from dygraph_arguments import TABLE, along_axis
from dygraph_calls import Code, write_call

BINARY = {
    **{"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"},
    **{"pow": "**", "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>"},
    **{"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "matmul": "@"},
}
UNARY = {"neg": "-{}", "pos": "+{}", "invert": "~{}", "abs": "abs({})"}


def _slice(d):
    start, stop = (d.choice(["", d.maybe_tensor(d.integer(-8, 8))]) for _ in range(2))
    step = d.choice(["", "", "", 2, 3, -1, -1, -2])
    return f"{start}:{stop}:{step}"


def _key(d, shape):
    """An index for a tensor of this shape, and the kinds of its items."""
    items, kinds, axis = [], [], 0
    # The index arrays broadcast to this.
    picked = d.shape(1, 2)
    while axis < len(shape) and d.chance(0.85):
        kind = d.choice(["int", "int", "slice", "slice", "slice", "new", "...", "list", "tensor"])
        kind = "mask" if d.chance(0.08) else kind
        size, taken = shape[axis], 1
        if kind == "int":
            item = repr(d.maybe_tensor(d.integer(-size, size - 1)))
        elif kind == "slice":
            item = _slice(d)
        elif kind == "new":
            item, taken = "None", 0
        elif kind == "..." and "..." not in kinds:
            item, taken = "...", len(shape) - axis - 1
            axis, items, kinds = axis + taken, [*items, item], [*kinds, kind]
            item, kind, taken = _slice(d), "slice", 1
        elif kind == "list":
            item = repr(d.indices(picked[-1:], size, True).tolist())
        elif kind == "mask":
            taken = d.integer(1, len(shape) - axis)
            item = repr(d.mask(shape[axis : axis + taken]))
        else:
            item, kind = repr(d.index(d.broadcastable(picked), size, True)), "tensor"
        axis, items, kinds = axis + taken, [*items, item], [*kinds, kind]
    return ", ".join(items) or d.choice(["...", "None", "()"]), kinds


def _indexing(d, name):
    x = d.tensor()
    key, kinds = _key(d, x.shape)
    values = dict(x=x, key=key, kinds=kinds)
    if name == "getitem":
        return Code(f"{x}[{key}]"), values
    # The value's shape must fit the part's, so it is made from that.
    other = d.tensor(x.shape)
    value = d.choice([d.scalar(), d.tensor([]), *[Code(f"{other}[{key}]")] * 3, d.operand(())])
    if isinstance(value, Code) and d.chance(0.3):
        value = Code(value + d.choice(["[-1]", "[..., :1]", "[None]"]))
    operator = d.choice(["=", "=", "=", "+="])
    return Code(f"{x}; {x}[{key}] {operator} {value!r}"), values


def draw_operator(d, method):
    name = method.strip("_")
    if name in ("getitem", "setitem"):
        return _indexing(d, name)
    if name in UNARY:
        x = d.tensor()
        return Code(UNARY[name].format(x)), dict(x=x)
    is_reflected = name not in BINARY
    plain = name[is_reflected:]
    if plain in ("matmul", "lshift", "rshift"):
        values = TABLE["mm" if plain == "matmul" else "bitwise_left_shift"](d, "mm")
        x, y = values["x"], values["y"]
        if plain == "matmul" and is_reflected:
            return Code(f"{y}.{method}({x})"), dict(x=x, y=y)
        if is_reflected:
            x = d.integer(-9, 9)
    else:
        x = d.tensor()
        y = d.scalar() if is_reflected else d.operand(x.shape)
        if not hasattr(y, "shape") and d.chance(0.15):
            y = Code(f"np.{d.choice(['float32', 'float64', 'int64'])}({y})")
        elif d.chance(0.1):
            y = Code(f"{d.tensor([], d.choice(['int64', 'float64', 'bool']))}.item()")
        x, y = (y, x) if is_reflected else (x, y)
    return Code(f"({x!r}) {BINARY[plain]} {y!r}"), dict(x=x, y=y)


def draw_property(d, name):
    x = d.tensor()
    call = d.choice(["", "()", f"({d.axis(x.ndim)})"]) if name == "size" else ""
    return Code(f"{x}.{name}{call}"), dict(x=x)


def _einsum(d, callee):
    sizes = dict(zip("ijkl", d.sizes(4), strict=True))
    terms = [
        "".join(d.choice("ijkl") for _ in range(d.integer(0, 3))) for _ in range(d.integer(1, 3))
    ]
    batch = d.shape(0, 2) if d.chance(0.25) else None
    operands = [d.tensor([*(batch or ()), *map(sizes.get, term)]) for term in terms]
    kept = "".join(label for label in d.rng.permutation(sorted({*"".join(terms)})) if d.chance())
    dots = "" if batch is None else "..."
    equation = ",".join(dots + term for term in terms) + (f"->{dots}{kept}" * d.chance(0.7))
    return write_call(callee, equation, *operands), dict(equation=equation, operands=operands)


def _meshgrid(d, callee):
    vectors = [d.tensor(d.shape(d.chance(0.9), 1)) for _ in range(d.integer(1, 3))]
    keywords = d.choice([{}, {"indexing": "xy"}, {"indexing": "ij"}, {"name": "a"}])
    return write_call(callee, *d.choice([vectors, [vectors]]), **keywords), dict(x=vectors[0])


def _copy(d, callee):
    x = d.tensor()
    return write_call(f"{x}.{callee}", d.tensor(x.shape), *[True] * d.chance()), dict(x=x)


def _item(d, callee):
    x = d.tensor([1] * d.integer(0, 2))
    return write_call(f"{x}.{callee}", *[0] * d.chance(0.2)), dict(x=x)


WITHOUT_SIGNATURE = {"einsum": _einsum, "meshgrid": _meshgrid, "copy_": _copy, "item": _item}


def _along_axis(d, name):
    values = along_axis(d, "take_along_axis" if name == "gather" else "put_along_axis")
    arguments = dict(input=values["arr"], dim=values["axis"], index=values["indices"])
    if name == "scatter":
        arguments["src"] = values["values"]
        arguments |= {} if values["reduce"] is ... else {"reduce": values["reduce"]}
    return arguments, values | dict(broadcast=False)


def _transpose(d, _):
    x = d.tensor(d.shape(1))
    arguments = dict(input=x, dim0=d.axis(x.ndim), dim1=d.axis(x.ndim))
    return arguments, dict(x=x)


def _reordered(names):
    def draw(d, name):
        values = TABLE[name](d, name)
        values |= dict(input=values["x"], dim=values.get("axis"), eps=0.1)
        arguments = {key: values.get(key) for key in names.split()}
        return {key: None if value is ... else value for key, value in arguments.items()}, values

    return draw


def _sum(d, _):
    x = d.tensor()
    arguments = dict(input=x, dim=d.axis(x.ndim), keepdim=d.chance(), dtype=d.dtype_argument())
    return arguments, dict(x=x)


# PyTorch's order of arguments, which Paddle takes too.
OVERLOADS = {
    "gather": _along_axis,
    "scatter": _along_axis,
    "transpose": _transpose,
    "sum": _sum,
    "index_select": _reordered("input dim index"),
    "group_norm": _reordered("input num_groups weight bias eps"),
    "interpolate": _reordered("input size scale_factor mode align_corners recompute_scale_factor"),
}


def draw_overload(d, callee, name, is_method):
    arguments, values = OVERLOADS[name.rstrip("_")](d, name.rstrip("_"))
    count = d.choice([len(arguments), d.integer(is_method, len(arguments))])
    positional = list(arguments.values())[:count]
    if is_method:
        callee = f"{positional.pop(0)}.{callee}"
    return write_call(callee, *positional, **dict(list(arguments.items())[count:])), values
