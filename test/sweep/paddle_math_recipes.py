"""What must fit together in Paddle's arithmetic ops. `n` is an Op of paddle_op_cases.py."""

import numpy as np
from cases import FLOATS, Invalid, Recipes, replaced
from paddle_layer_recipes import draw_layout

RECIPES = recipe = Recipes()


# Elementwise ops.


@recipe("""elementwise_add elementwise_div elementwise_floordiv elementwise_max elementwise_min
        elementwise_mod elementwise_mul elementwise_pow elementwise_sub equal not_equal less_than
        less_equal greater_than greater_equal""")
def binary(n):
    n.has_wide_integers &= n.name != "elementwise_pow"
    shape, slots = n.shape(), n.choice(["XY", "XY", "YX"])
    axis = n.integer(0, len(shape)) if n.name.startswith("element") and n.chance(0.3) else -1
    ones = (1,) * n.integer(0, 1)
    part = shape[axis : n.integer(axis, len(shape))] + ones if axis >= 0 else n.broadcastable(shape)
    n.give(slots[0], shape if axis >= 0 else n.broadcastable(shape))
    n.give(slots[1], part)
    n.set(axis=axis)
    right = n.get("Y")
    if n.name[-3:] in ("div", "mod"):
        right[right == 0] = 3
    if n.name == "elementwise_pow" and n.dtype not in FLOATS:
        right[...] = n.indices(right.shape, 4)


@recipe("log_loss")
def log_loss(n):
    shape = (n.size(), 1)
    for slot in ("Predicted", "Labels"):
        n.give(slot, shape)
        n.get(slot)[...] = n.rng.random(shape)


@recipe("atan2 allclose isclose equal_all")
def same_shapes(n):
    first, second = {"atan2": ("X1", "X2"), "equal_all": "XY"}.get(n.name, ("Input", "Other"))
    shape = n.give(first, n.shape())
    n.put(second, n.get(first) if n.chance(0.4) else n.array(shape, n.dtype))
    if "close" in n.name:
        n.set(rtol=n.choice(["1e-5", "0.31"]), atol=n.choice(["1e-8", "0.73"]))


@recipe("sum")
def add_n(n):
    shape = n.shape()
    for _ in range(n.integer(1, 3)):
        n.give("X", shape)


@recipe("where masked_fill masked_select")
def masked(n):
    shape = n.shape()
    data, mask = {"where": ("X", "Condition"), "masked_fill": ("x", "mask")}.get(
        n.name, ("X", "Mask")
    )
    n.give(data, shape)
    n.put(mask, n.array(shape if n.name == "where" else n.broadcastable(shape), "bool"), "bool")
    if n.name != "masked_select":
        n.give(*(("Y", shape) if n.name == "where" else ("value", n.choice([(), (1,)]))))


@recipe("bitwise_left_shift bitwise_right_shift")
def shift(n):
    shape = n.broadcastable(n.give("x", n.shape()))
    n.put("y", n.indices(shape, n.get("x").itemsize * 8 + 2))


@recipe("cast")
def cast(n):
    n.give("X", n.shape())
    target = n.choice([*FLOATS, "bool", "int8", "uint8", "int16", "int32", "int64"])
    if target == "uint8" and n.dtype in FLOATS:
        np.abs(n.get("X"), out=n.get("X"))
    n.set(in_dtype=n.dtype, out_dtype=target)


@recipe("assign")
def assign(n):
    n.give("X", n.shape())


@recipe("clip brelu")
def clip(n):
    low, high = sorted([n.number(), n.number()])
    if n.name == "brelu":
        return n.set(t_min=low, t_max=high)
    n.set_either("min", low, "Min", dtype=n.dtype)
    n.set_either("max", high, "Max", dtype=n.dtype)


@recipe("scale")
def scale(n):
    n.set_either("scale", n.number(), "ScaleTensor", dtype="float32")


@recipe("pow")
def power(n):
    n.has_wide_integers = False
    factor = n.number() if n.dtype in FLOATS else float(n.integer(0, 3))
    n.set_either("factor", factor, "FactorTensor", dtype="float32")


@recipe("celu softplus selu softshrink hard_shrink")
def positive_attributes(n):
    names = {"celu": "alpha", "softplus": "beta", "selu": "scale", "softshrink": "lambda"}
    n.set(**{names.get(n.name, "threshold"): n.factor() + 0.25})


@recipe("hard_swish")
def hard_swish(n):
    n.set(threshold=None, scale=None, offset=None)


@recipe("logit")
def logit(n):
    n.put("X", n.uniform(n.shape(), -0.2, 1.2))
    n.set(eps=n.choice([1e-3, 0.1, 0.0]))


@recipe("round")
def round_(n):
    n.set(decimals=n.choice([0, 0, 1, -1]))


@recipe("increment")
def increment(n):
    n.give("X", n.choice([(), (1,)]))


@recipe("dropout")
def dropout(n):
    mode = n.choice(["upscale_in_train", "downgrade_in_infer"])
    n.set(is_test=True, dropout_prob=n.choice([0.0, 0.3, 1.0]), dropout_implementation=mode)


@recipe("memcpy memcpy_d2h memcpy_h2d print")
def passing(n):
    n.set(**({"first_n": 0, "message": "", "summarize": 1} if n.name == "print" else {}))
    n.set(**({"dst_place_type": 0} if n.name != "print" else {}))


@recipe("prelu")
def prelu(n):
    shape, mode = (n.size(), n.integer(1, 3), *n.sizes(2)), n.choice(["all", "channel", "element"])
    stored = n.give("X", draw_layout(n, "data_format", shape))
    n.give("Alpha", {"all": (1,), "channel": shape[1:2], "element": (1, *stored[1:])}[mode])
    n.set(mode=mode)


@recipe("swiglu")
def swiglu(n):
    shape = n.give("x", (*n.shape(0, 2), 2 * n.size()))
    if n.chance():
        n.give("y", shape)


# Reductions and products.


@recipe("""reduce_all reduce_amax reduce_amin reduce_any reduce_max reduce_mean reduce_min
        reduce_prod reduce_sum frobenius_norm logsumexp""")
def reduce(n):
    n.has_wide_integers &= n.name not in ("reduce_prod", "reduce_mean")
    axes = n.axes(len(n.give("X", n.shape(0, 2) if n.name == "reduce_prod" else n.shape())))
    n.set(
        **{"axis" if n.name == "logsumexp" else "dim": axes}, reduce_all=not axes or n.chance(0.1)
    )
    if n.name == "reduce_sum" and n.chance(0.3):
        n.set(in_dtype=n.dtype, out_dtype=n.choice([n.dtype, "float64"]))


@recipe("arg_max arg_min")
def arg(n):
    n.set(dtype=n.index_type)
    if n.chance():
        shape = n.shape(1, 3)
        n.put("X", n.indices(shape, 2))
        n.set(axis=[n.integer(0, len(shape) - 1)])


@recipe("median nanmedian")
def median(n):
    """Of equal elements Paddle names any, so the indices are left to paddle_cases.py."""
    n.use_floats()
    shape = n.give("x" if n.name == "median" else "X", n.integers(n.integer(1, 3), 1, 5))
    n.set(axis=n.choice([[], [n.axis(len(shape))]]), mode=n.choice(["avg", "min"]))


@recipe("cumprod cummax cummin")
def running(n):
    is_product = n.name == "cumprod"
    axis = n.axis(len(n.give("X" if is_product else "x", n.shape(1, 3))))
    n.outputs = "Out" if is_product else "out indices"
    n.set(**({"dim": axis} if is_product else {"axis": axis, "dtype": n.index_type}))


@recipe("bce_loss huber_loss sigmoid_cross_entropy_with_logits")
def elementwise_loss(n):
    n.use_floats()
    shape, is_huber = n.integers(2, 1, 4), n.name == "huber_loss"
    n.put("X", n.uniform(shape, 0.05, 0.95) if n.name == "bce_loss" else n.uniform(shape, -3, 3))
    n.put("Y" if is_huber else "Label", n.uniform(shape, 0, 1))
    n.outputs = "Out"
    n.set(**({"delta": n.factor()} if is_huber else {}))


@recipe("softmax_with_cross_entropy")
def cross_entropy(n):
    n.use_floats()
    shape, is_soft = n.integers(n.integer(2, 3), 1, 4), n.chance(0.3)
    axis = n.axis(len(shape))
    n.put("Logits", n.uniform(shape, -3, 3))
    if is_soft:
        n.put("Label", n.uniform(shape, 0, 1))
    else:
        n.put("Label", n.indices(replaced(shape, axis, 1), shape[axis]), "int64")
    n.outputs = "Softmax Loss"
    n.set(axis=axis, soft_label=is_soft, numeric_stable_mode=True, ignore_index=n.choice([-100, 1]))


@recipe("label_smooth")
def label_smooth(n):
    n.use_floats()
    n.give("X", n.shape(1, 3))
    n.set(epsilon=0.2)


@recipe("cross")
def cross(n):
    shape = n.shape(1, 3)
    axis = n.axis(len(shape))
    for slot in "XY":
        n.give(slot, replaced(shape, axis, 3))
    n.set(dim=axis)


@recipe("bilinear_tensor_product")
def bilinear(n):
    n.use_floats()
    batch, left, right, outputs = n.integers(4, 1, 4)
    shapes = {"X": (batch, left), "Y": (batch, right), "Weight": (outputs, left, right)}
    for slot, shape in (shapes | ({"Bias": (1, outputs)} if n.chance() else {})).items():
        n.give(slot, shape)


@recipe("gather_tree")
def gather_tree(n):
    shape = n.integers(3, 1, 4)
    n.put("Ids", n.indices(shape, 9), n.index_type)
    n.put("Parents", n.indices(shape, shape[2]), n.index_type)


@recipe("inverse")
def inverse(n):
    """Well conditioned, with its large elements off the diagonal so that rows are swapped."""
    n.use_floats()
    size = n.integer(1, 7)
    large = np.eye(size)[n.rng.permutation(size)] * (size + 1)
    n.put("Input", n.uniform((*n.integers(n.integer(0, 2), 1, 3), size, size), -1, 1) + large)


@recipe("fused_rms_norm_quant fused_bias_residual_layernorm")
def fused_norm(n):
    n.use_floats()
    shape = n.give("x", n.integers(n.integer(2, 3), 2, 5))
    axis = n.integer(1, len(shape) - 1)
    width, has_residual = (int(np.prod(shape[axis:])),), n.chance()
    n.give("norm_weight", width)
    for slot in ("norm_bias", "bias"):
        if n.chance():
            n.give(slot, width)
    if has_residual:
        n.give("residual", shape)
    n.outputs = "out residual_out" if has_residual else "out"
    n.set(begin_norm_axis=axis, epsilon=1e-3, quant_scale=-1.0, quant_round_type=0)
    n.set(quant_max_bound=0.0, quant_min_bound=0.0)
    if "layernorm" in n.name:
        n.set(residual_alpha=n.choice([1.0, 0.5]))


@recipe("p_norm dist")
def norm(n):
    order = n.choice([0.0, 1.0, 2.0, 3.0, 0.7, -1.0, np.inf, -np.inf])
    n.set(**{"porder" if n.name == "p_norm" else "p": order})


@recipe("trace diagonal")
def diagonal(n):
    first, second = n.axes(len(n.give("Input", n.shape(2))), least=2)[:2]
    n.set(axis1=first, axis2=second, offset=n.integer(-3, 3))


@recipe("diag_v2")
def diag(n):
    n.give("X", n.shape(0, 2))
    n.set(offset=n.integer(-3, 3))


@recipe("matmul matmul_v2")
def matmul(n):
    names = ["trans_x", "trans_y"] if n.name == "matmul_v2" else ["transpose_X", "transpose_Y"]
    for slot, name, shape in zip("XY", names, n.matrices(), strict=True):
        is_transposed = len(shape) > 1 and n.chance(0.4)
        n.give(slot, (*shape[:-2], shape[-1], shape[-2]) if is_transposed else shape)
        n.set(**{name: is_transposed})


@recipe("addmm bmm dot mv linear_v2 fc mul")
def product(n):
    batch, rows, inner, columns = n.sizes(4)
    left, right = (batch, rows, inner), (inner, columns)
    shapes = {
        "addmm": {"Input": n.broadcastable((rows, columns)), "X": left[1:], "Y": right},
        "bmm": {"X": left, "Y": (batch, *right)},
        "dot": dict.fromkeys("XY", n.choice([left[1:], left[2:]])),
        "fc": {"Input": left, "W": right, "Bias": (columns,)},
        "linear_v2": {"input": left, "weight": right, "bias": (columns,)},
        "mul": {"X": left, "Y": (*right, 2)},
        "mv": {"X": left[1:], "Vec": (inner,)},
    }
    for slot, shape in shapes[n.name].items():
        n.give(slot, shape)
    attributes = {
        "fc": {"in_num_col_dims": 2, "activation_type": n.choice(["", "relu"])},
        "linear_v2": {"transpose_weight": inner == columns and n.chance()},
        "mul": {"x_num_col_dims": 2},
    }
    n.set(**attributes.get(n.name, {}))


@recipe("einsum")
def einsum(n):
    equation, shapes = n.einsum()
    if "->" not in equation or len(shapes) > 2:
        raise Invalid("the op takes two operands and an explicit result")
    n.set(equation=equation)
    for shape in shapes:
        n.give("Operands", shape)
