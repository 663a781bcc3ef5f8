"""What must fit together in each Paddle op. `n` is an Op of paddle_op_cases.py."""

import numpy as np
from cases import FLOATS, Invalid, Recipes, replaced

RECIPES = recipe = Recipes()


def draw_layout(n, attribute, shape):
    """Sets the data format, and returns `shape`, whose channels are on axis 1, in that format."""
    spatial = "DHW" if len(shape) == 5 else "HW"
    is_last = n.chance(0.3)
    n.set(**{attribute: f"N{spatial}C" if is_last else f"NC{spatial}"})
    return (shape[0], *shape[2:], shape[1]) if is_last else tuple(shape)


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


# Layers.


@recipe("batch_norm sync_batch_norm group_norm instance_norm affine_channel")
def channel_norm(n):
    groups = n.integer(1, 3)
    shape = (n.size(), groups * n.integer(1, 2), *n.shape(0, 3))
    n.give("X", shape if n.name == "instance_norm" else draw_layout(n, "data_layout", shape))
    for slot in ("Scale", "Bias"):
        if n.chance(0.8):
            n.give(slot, shape[1:2])
    if n.name == "group_norm":
        n.set(groups=groups)
    if n.name == "affine_channel" and n.attributes["data_layout"].endswith("C"):
        n.set(data_layout=n.choice(["NHWC", "AnyLayout"]))
    if n.type == "batch_norm":
        n.give("Mean", shape[1:2])
        n.put("Variance", n.uniform(shape[1:2], 0.1, 2))
        n.set(is_test=True, trainable_statistics=False)


@recipe("layer_norm")
def layer_norm(n):
    shape = n.give("X", n.shape(2))
    axis = n.integer(1, len(shape) - 1)
    n.set(begin_norm_axis=axis)
    for slot in ("Scale", "Bias"):
        if n.chance(0.7):
            n.give(slot, (np.prod(shape[axis:]),))


@recipe("lrn")
def lrn(n):
    n.give("X", draw_layout(n, "data_format", n.sizes(4)))
    n.set(n=n.choice([1, 3, 5]), k=n.factor(), alpha=n.factor(), beta=n.factor())


@recipe("maxout")
def maxout(n):
    groups, axis = n.integer(2, 3), n.choice([1, 3, -1])
    n.give("X", replaced(n.sizes(4), axis, groups * n.size()))
    n.set(groups=groups, axis=axis)


@recipe("lookup_table lookup_table_v2")
def embedding(n):
    rows = n.give("W", n.sizes(2))[0]
    n.put("Ids", n.indices(n.shape(0, 3) + (1,) * (n.name == "lookup_table"), rows), n.index_type)
    n.set(padding_idx=n.integer(-1, rows - 1))


@recipe("sequence_mask")
def sequence_mask(n):
    n.put("X", n.indices(n.shape(0, 2), 6), n.index_type)
    n.set(out_dtype=n.choice(["bool", "int64", "float32"]), maxlen=-1)
    if n.chance():
        n.set_either("maxlen", n.integer(1, 6), "MaxLenTensor", dtype="int32")


@recipe("quantize_linear dequantize_linear")
def quantize(n):
    n.use_floats()
    shape = n.give("X", n.shape(2))
    axis = n.integer(-1, 1)
    sizes = (shape[axis],) if axis >= 0 else (1,)
    n.put("Scale", n.uniform(sizes, 0.5, 3))
    n.put("ZeroPoint", np.zeros(sizes))
    n.set(quant_axis=axis, round_type=n.integer(0, 1), only_observer=n.chance(0.1))


@recipe(
    "fake_quantize_range_abs_max fake_quantize_moving_average_abs_max"
    " fake_quantize_dequantize_moving_average_abs_max"
)
def fake_quantize(n):
    n.use_floats()
    n.give("X", n.shape(2))
    n.put("InScale", n.uniform((1,), 0.5, 3))
    n.set(is_test=True, round_type=n.integer(0, 1), bit_length=n.choice([8, 8, 4]))


@recipe("moving_average_abs_max_scale")
def observe(n):
    n.use_floats()
    n.give("X", n.shape(2))
    n.set(is_test=True)


@recipe("rnn")
def rnn(n):
    mode, layers, sides = n.choice(["LSTM", "GRU", "RNN_TANH", "RNN_RELU"]), *n.integers(2, 1, 2)
    steps, batch, width, hidden = n.integers(4, 1, 4)
    gates, cells = hidden * {"LSTM": 4, "GRU": 3}.get(mode, 1), layers * sides
    n.give("Input", (steps, batch, width))
    widths = [width if cell < sides else hidden * sides for cell in range(cells)]
    shapes = [(gates, size) for inputs in widths for size in (inputs, hidden)]
    for shape in shapes + [(gates,)] * (2 * cells):
        n.put("WeightList", n.uniform(shape, -0.7, 0.7), constant_share=0.7)
    n.output_count, n.outputs = 1 + (mode == "LSTM"), "Out State"
    for _ in range(n.output_count):
        n.give("PreState", (cells, batch, hidden))
    if n.chance(0.4):
        n.put("SequenceLength", n.integers(batch, 0, steps), "int32")
    n.set(mode=mode, num_layers=layers, is_bidirec=sides == 2, is_test=True, dropout_prob=0.0)
    n.set(input_size=width, hidden_size=hidden)


@recipe("viterbi_decode")
def viterbi(n):
    n.is_coarse, n.outputs = False, "Scores Path"
    batch, steps, tags = n.give("Input", (*n.integers(2, 1, 4), n.integer(3, 5)))
    n.give("Transition", (tags, tags))
    n.put("Length", n.integers(batch, 1, steps), "int64")


# Windows and images.


def draw_steps(n, rank, most_padding):
    """Paddings are given once for each axis, or for each side."""
    paddings = n.integers(rank * n.integer(1, 2), 0, most_padding)
    algorithm = n.choice(["EXPLICIT"] * 4 + ["SAME", "VALID"])
    n.set(strides=n.integers(rank, 1, 3), paddings=paddings, padding_algorithm=algorithm)


@recipe("""conv2d conv3d depthwise_conv2d conv2d_transpose conv3d_transpose
        depthwise_conv2d_transpose""")
def convolution(n):
    rank, (groups, inputs, outputs) = 3 if "3d" in n.name else 2, n.integers(3, 1, 2)
    inputs = 1 if "depthwise" in n.name else inputs
    image, kernel = n.integers(rank, 1, 7 if rank == 2 else 4), n.integers(rank, 1, 3)
    n.give("Input", draw_layout(n, "data_format", (n.size(), groups * inputs, *image)))
    channels = (groups * inputs, outputs) if "trans" in n.name else (groups * outputs, inputs)
    n.give("Filter", (*channels, *kernel))
    draw_steps(n, rank, 2)
    n.set(groups=groups, dilations=n.integers(rank, 1, n.integer(1, 2)))
    # Paddle takes a window that overhangs the input, and onnxruntime only if the file can say so.
    if any(np.array(image) <= (np.array(kernel) - 1) * n.attributes["dilations"]):
        n.open_share = 0
    if "trans" in n.name:
        if n.attributes["data_format"] == "NDHWC" and n.chance(0.8):
            n.set(data_format="NHWC")
        extra = [n.integer(0, stride - 1) for stride in n.attributes["strides"]]
        n.set(output_padding=n.maybe(extra, 0.4))
        if n.chance(0.2):
            sizes = (np.array(image) - 1) * n.attributes["strides"] + kernel + extra
            n.set(output_size=sizes.tolist(), output_padding=None, padding_algorithm="EXPLICIT")
            n.set(paddings=[0] * rank, dilations=[1] * rank)


@recipe("pool2d pool3d max_pool2d_with_index max_pool3d_with_index")
def pool(n):
    rank = 3 if "3d" in n.name else 2
    shape = (n.size(), n.integer(1, 2), *n.integers(rank, 1, 8 if rank == 2 else 4))
    kind = n.choice(["global", "adaptive", *["sliding"] * 4])
    n.set(
        ksize=n.integers(rank, 1, 4), global_pooling=kind == "global", adaptive=kind == "adaptive"
    )
    if "index" in n.name:
        n.give("X", shape)
        paddings = [n.integer(0, size // 2) for size in n.attributes["ksize"]]
        n.set(strides=n.integers(rank, 1, 3), paddings=paddings)
        n.outputs = n.choice(["Out", "Out Mask"])
    else:
        n.give("X", draw_layout(n, "data_format", shape))
        draw_steps(n, rank, n.integer(0, 2))
        n.set(pooling_type=n.choice(["max", "avg"]))


@recipe("""bicubic_interp_v2 bilinear_interp bilinear_interp_v2 linear_interp_v2 nearest_interp
        nearest_interp_v2 trilinear_interp_v2""")
def resize(n):
    method = n.name.partition("_")[0]
    rank = {"linear": 1, "trilinear": 3}.get(method, 2)
    rank += n.name == "nearest_interp_v2" and n.chance(0.2)
    shape = (n.size(), n.integer(1, 2), *n.integers(rank, 1, 10 if rank < 3 else 5))
    n.give("X", draw_layout(n, "data_layout", shape))
    n.set(data_layout="NHWC" if n.attributes["data_layout"].endswith("C") else "NCHW")
    n.set(interp_method=method, align_mode=n.integer(0, 1), out_d=-1, out_h=-1, out_w=-1)
    sizes, scales = n.integers(rank, 1, 12), [n.factor() for _ in range(rank)]
    form = n.choice(["scale", "scale", "Scale", "sizes", "OutSize", "SizeTensor"])
    n.set(scale=(scales if "v2" in n.name else scales[0]) if form == "scale" else None)
    if form == "Scale":
        n.put("Scale", scales if "v2" in n.name else scales[:1], "float32", constant_share=0.9)
    elif form == "sizes":
        n.set(**dict(zip(["out_d", "out_h", "out_w"][-rank:], sizes, strict=True)))
    elif form != "scale":
        for part in [sizes] if form == "OutSize" else [[size] for size in sizes]:
            n.put_integers(form, part, "int32")


@recipe("pad")
def pad(n):
    n.set(paddings=n.integers(2 * len(n.give("X", n.shape(1))), 0, 2))


@recipe("pad3d")
def pad3d(n):
    shape = (*n.sizes(2), *n.integers(3, 1, 4))
    mode = n.choice(["constant", "reflect", "replicate", "circular"])
    n.give("X", draw_layout(n, "data_format", shape))
    least, sides = -n.chance(0.3), np.repeat(shape[:1:-1], 2)
    amounts = [
        n.integer(least * (size > 2), size - 1 if mode == "reflect" else 3) for size in sides
    ]
    n.set_either("paddings", amounts, "Paddings", dtype="int32")
    n.set(mode=mode)


@recipe("pixel_shuffle pixel_unshuffle channel_shuffle shuffle_channel temporal_shift")
def rearrange(n):
    k = n.integer(1, 3)
    attribute, factors = {
        "pixel_shuffle": ("upscale_factor", (1, k * k, 1, 1)),
        "pixel_unshuffle": ("downscale_factor", (1, 1, k, k)),
        "channel_shuffle": ("groups", (1, k, 1, 1)),
        "shuffle_channel": ("group", (1, k, 1, 1)),
        "temporal_shift": ("seg_num", (k, 2, 1, 1)),
    }[n.name]
    shape = np.multiply(n.sizes(4), factors).tolist()
    n.give("X", shape if attribute == "group" else draw_layout(n, "data_format", shape))
    n.set(**{attribute: k})
    if attribute == "seg_num":
        n.set(shift_ratio=n.choice([0.1, 0.25, 1 / 3, 0.35]))


@recipe("unfold")
def unfold(n):
    n.give("X", (*n.sizes(2), *n.integers(2, 1, 6)))
    n.set(kernel_sizes=n.integers(2, 1, 3), strides=n.integers(2, 1, 2))
    n.set(paddings=n.integers(4, 0, 2), dilations=n.integers(2, 1, 2))


@recipe("fold")
def fold(n):
    kernel, strides, dilations = (n.integers(2, 1, most) for most in (3, 2, 2))
    sizes, paddings = n.integers(2, 2, 6), n.integers(4, 0, 2)
    padded = np.add(sizes, np.add(paddings[:2], paddings[2:]))
    places = (padded - np.multiply(dilations, np.subtract(kernel, 1)) - 1) // strides + 1
    if places.min() < 1:
        raise Invalid("no window fits")
    n.give("X", (n.size(), n.integer(1, 3) * np.prod(kernel), np.prod(places)))
    n.set(output_sizes=sizes, kernel_sizes=kernel, strides=strides)
    n.set(paddings=paddings, dilations=dilations)


@recipe("unpool unpool3d")
def unpool(n):
    rank = 3 if n.name == "unpool3d" else 2
    shape = n.give("X", (*n.integers(2, 1, 3), *n.integers(rank, 1, 3)))
    kernel, strides = n.integers(rank, 1, 3), n.integers(rank, 1, 3)
    sizes = [int(size) for size in np.subtract(shape[2:], 1) * strides + kernel]
    n.put("Indices", n.indices(shape, np.prod(sizes)), "int32")
    n.set(ksize=kernel, strides=strides, paddings=[0] * rank, output_size=sizes)
    n.set(**({"unpooling_type": "max"} if rank == 2 else {}))


@recipe("affine_grid")
def affine_grid(n):
    rank = n.integer(2, 3)
    sizes = [n.give("Theta", (n.size(), rank, rank + 1))[0], *n.integers(rank + 1, 1, 4)]
    n.set_either("output_shape", sizes, "OutputShape", dtype="int32")


@recipe("grid_sampler")
def grid_sample(n):
    rank = n.choice([2, 2, 3])
    batch = n.give("X", (n.size(), *n.integers(rank + 1, 1, 4)))[0]
    n.put("Grid", n.uniform((batch, *n.sizes(rank), rank), -1.6, 1.6))
    n.set(mode=n.choice(["bilinear", "nearest"]))
    n.set(padding_mode=n.choice(["zeros", "border", "reflection"]))


@recipe("roi_align")
def roi_align(n):
    n.is_coarse = False
    batch, count = n.give("X", n.integers(4, 1, 5))[0], n.size()
    n.put("ROIs", n.boxes((count,), 6) - 0.5)
    n.put("RoisNum", n.partition(count, batch), "int32")
    n.set(pooled_height=n.integer(1, 3), pooled_width=n.integer(1, 3))
    n.set(sampling_ratio=n.integer(-1, 2), spatial_scale=n.factor())


@recipe("deformable_conv deformable_conv_v1")
def deformable(n):
    batch, groups, high, wide = n.integers(4, 1, 2)
    n.give("Input", (batch, 2 * groups, 4, 5))
    n.give("Filter", (groups, 2, high, wide))
    places = (4 - high + 3, (5 - wide) // 2 + 1)
    n.give("Offset", (batch, 2 * high * wide, *places))
    if n.name == "deformable_conv":
        n.give("Mask", (batch, high * wide, *places))
    n.set(groups=groups, deformable_groups=1, im2col_step=1)
    n.set(paddings=[1, 0], strides=[1, 2], dilations=[1, 1])


# Shapes.


@recipe("reshape reshape2")
def reshape(n):
    shape = n.give("X", n.shape())
    sizes = n.reshaped(shape)
    sizes = [0 if size in shape[i : i + 1] and n.chance() else size for i, size in enumerate(sizes)]
    sizes = list(replaced(sizes, n.axis(len(sizes)), -1)) if sizes and n.chance() else sizes
    n.set_either("shape", sizes, "Shape", "ShapeTensor", "int32")


@recipe("transpose transpose2")
def transpose(n):
    rank = len(n.give("X", n.shape(0, 5)))
    n.set(axis=n.axes(rank, least=rank))


@recipe("flatten flatten2 flatten_contiguous_range")
def flatten(n):
    rank = len(n.give("X", n.shape(n.type == "flatten2")))
    if n.type == "flatten2":
        return n.set(axis=n.integer(0, rank))
    n.set(start_axis=n.axis(rank), stop_axis=n.axis(rank))


@recipe("squeeze squeeze2 flip reverse")
def listed_axes(n):
    n.set(**{"axes" if "squeeze" in n.name else "axis": n.axes(len(n.give("X", n.shape())))})


@recipe("unsqueeze unsqueeze2")
def unsqueeze(n):
    rank = len(n.give("X", n.shape(0, 3)))
    axes = [n.axis(rank + 1 + i) for i in range(n.integer(1, 2))]
    n.set_either("axes", axes, "AxesTensor", "AxesTensorList")


def draw_range(n, slot, steps):
    """Returns the axes, and the shape that NumPy's slices give."""
    shape = n.give(slot, n.shape(1))
    axes = sorted(axis % len(shape) for axis in n.axes(len(shape), least=1))
    steps = [n.choice(steps) for _ in axes]
    most = 2**31 - 1
    starts, ends = ([max(min(n.bounds(shape[a]), most), -most) for a in axes] for _ in "se")
    dropped = [i for i, axis in enumerate(axes) if shape[axis] and n.chance(0.2)]
    for i in dropped:
        starts[i] = n.integer(-shape[axes[i]], shape[axes[i]] - 1)
        ends[i], steps[i] = starts[i] + 1 or most, 1
    index = [slice(None)] * len(shape)
    for i, axis in enumerate(axes):
        index[axis] = starts[i] if i in dropped else slice(starts[i], ends[i], steps[i])
    is_slice = n.name != "set_value"
    n.set_either("starts", starts, "StartsTensor" * is_slice, "StartsTensorList", "int64")
    n.set_either("ends", ends, "EndsTensor" * is_slice, "EndsTensorList", "int64")
    n.set(
        axes=axes, **{"decrease_axis" if is_slice else "decrease_axes": [axes[i] for i in dropped]}
    )
    return steps, n.get(slot)[tuple(index)].shape


@recipe("slice strided_slice")
def slice_(n):
    steps, _ = draw_range(n, "Input", [1] if n.name == "slice" else [1, 2, 3, -1, -1, -2])
    n.set(infer_flags=[1 if len(n.inputs) == 1 else -1] * len(steps))
    if n.name == "strided_slice":
        n.set(strides=steps)


@recipe("set_value")
def set_value(n):
    steps, shape = draw_range(n, "Input", [1, 1, 2, -1, -2])
    n.set(steps=steps, dtype=n.dtype)
    if n.chance(0.7):
        n.give("ValueTensor", n.broadcastable(shape))
    else:
        n.set(values=[n.array((), n.dtype).item()], shape=[1])


@recipe("crop_tensor")
def crop(n):
    shape = n.give("X", n.integers(n.integer(1, 4), 1, 5))
    offsets = [n.integer(0, size - 1) for size in shape]
    sizes = [
        n.choice([-1, n.integer(1, size - at)]) for size, at in zip(shape, offsets, strict=True)
    ]
    n.set_either("shape", sizes, "Shape", "ShapeTensor", "int32")
    n.set_either("offsets", offsets, "Offsets", "OffsetsTensor", "int32")


@recipe("concat stack")
def join(n):
    shape = n.shape(n.name == "concat", 3)
    axis = n.axis(len(shape) + (n.name == "stack"))
    for _ in range(n.integer(1, 3)):
        n.give("X", shape if n.name == "stack" else replaced(shape, axis, n.size()))
    n.set_either("axis", axis, "AxisTensor" * (n.name == "concat"))


@recipe("split")
def split(n):
    shape, n.output_count = n.shape(1), n.integer(1, 3)
    axis = n.axis(len(shape))
    size = n.give("X", replaced(shape, axis, shape[axis] * n.output_count))[axis]
    n.set_either("axis", axis, "AxisTensor")
    if n.chance(0.4):
        return n.set(num=n.output_count)
    sections = n.partition(size, n.output_count)
    sections = list(replaced(sections, n.axis(len(sections)), -1)) if n.chance() else sections
    n.set_either("sections", sections, None, "SectionsTensorList", "int32")


@recipe("unbind unstack")
def unstack(n):
    shape = n.give("X", n.shape(1))
    axis = n.axis(len(shape))
    n.output_count = shape[axis]
    n.set(axis=axis, num=shape[axis] if n.name == "unstack" else None)


@recipe("expand_v2 expand_as_v2")
def expand(n):
    shape = n.shape()
    own = n.give("X", n.broadcastable(shape))
    if n.name == "expand_as_v2":
        n.give("Y", shape)
        return n.set(target_shape=list(shape))
    kept = len(shape) - len(own)
    sizes = [-1 if i >= kept and n.chance(0.3) else size for i, size in enumerate(shape)]
    n.set_either("shape", sizes, "Shape", "expand_shapes_tensor", "int32")


@recipe("expand tile")
def tile(n):
    rank = len(n.give("X", n.shape()))
    if n.name == "expand":
        n.set_either("expand_times", n.integers(rank, 1, 3), "ExpandTimes", dtype="int32")
    else:
        repeats = n.integers(n.integer(0, 4), 1, 2)
        n.set_either("repeat_times", repeats, "RepeatTimes", "repeat_times_tensor", "int32")


@recipe("meshgrid")
def meshgrid(n):
    n.output_count = n.integer(1, 3)
    for _ in range(n.output_count):
        n.give("X", n.shape(0, 1))


@recipe("broadcast_tensors")
def broadcast(n):
    shape, n.output_count = n.shape(), n.integer(2, 3)
    for _ in range(n.output_count):
        n.give("X", n.broadcastable(shape))


@recipe("roll")
def roll(n):
    axes = n.axes(len(n.give("X", n.shape())))
    n.set(axis=axes)
    n.set_either("shifts", n.integers(len(axes) or 1, -9, 9), "ShiftsTensor", dtype="int64")


@recipe("tril triu tril_triu")
def triangle(n):
    n.give("X", n.shape(2))
    n.set(diagonal=n.integer(-4, 4), lower=n.name == "tril" or (n.name != "triu" and n.chance()))


@recipe("repeat_interleave")
def repeat(n):
    shape = n.give("X", n.shape(1))
    axis = n.axis(len(shape))
    n.set(dim=axis, Repeats=n.integer(1, 3))
    if n.chance():
        n.put_integers("RepeatsTensor", n.integers(shape[axis], 0, 3))


# New tensors.


@recipe("fill_constant fill_any_like fill_zeros_like fill_constant_batch_size_like")
def fill(n):
    value = n.number() if n.dtype != "uint8" else n.factor()
    n.set(dtype=n.dtype, value=0.0 if n.name == "fill_zeros_like" else value)
    if n.name == "fill_constant":
        n.set_either("shape", list(n.shape()), "ShapeTensor", "ShapeTensorList")
        n.set_either("value", value, "ValueTensor", dtype=n.dtype)
        n.set(str_value=n.maybe(repr(value), 0.3))
    elif "batch" in n.name:
        rank = len(n.give("Input", n.shape(1)))
        n.set(shape=n.integers(2, 1, 3), input_dim_idx=n.integer(0, rank - 1))
        n.set(output_dim_idx=n.integer(0, 1))
    else:
        n.put("X", np.zeros(n.shape()), n.choice([n.dtype, "float32"]))


@recipe("empty")
def empty(n):
    """Only the shape is defined."""
    n.put_integers("ShapeTensor", n.shape(1))
    n.build = lambda b, sizes: b.op("shape", b.op("empty", sizes))


@recipe("assign_value")
def assign_value(n):
    array = n.array(n.shape(), n.dtype)
    n.set(shape=list(array.shape), dtype=n.dtype, values=array.ravel().tolist())


@recipe("full_int_array")
def integer_list(n):
    """PIR has this op for a list that a .pdmodel holds as an attribute."""
    n.type = "reshape2"
    n.set(shape=n.reshaped(n.give("X", n.shape())))


@recipe("range range_v2")
def range_(n):
    start, step = n.integer(-3, 3), n.choice([1, 2, 3, -1, -2])
    step *= n.choice([1, 0.1, 0.7, 1 / 3]) if n.dtype in FLOATS else 1
    end = start + step * n.choice([0, 1, 3, 6, 2.5, 7])
    for slot, value in [("Start", start), ("End", end), ("Step", step)]:
        n.put(slot, [value], constant_share=0.5)


@recipe("linspace")
def linspace(n):
    n.has_wide_integers = False
    n.give("Start", (1,))
    n.give("Stop", (1,))
    n.put_integers("Num", [n.integer(1, 8)], "int32")
    n.set(dtype=n.dtype)


@recipe("eye")
def eye(n):
    n.set(num_rows=n.size(), num_columns=n.choice([-1, n.size()]), dtype=n.dtype)


@recipe("one_hot_v2")
def one_hot(n):
    depth = n.integer(1, 5)
    n.put("X", n.indices(n.shape(0, 3), depth), n.index_type)
    n.set_either("depth", depth, "depth_tensor", dtype="int32")


# Indices.


@recipe("gather index_select index_add")
def gather(n):
    shape = n.give("X", n.shape(1))
    axis = n.axis(len(shape))
    counts = n.shape(0 if n.name == "gather" else 1, 1)
    n.put_integers("Index", n.indices(counts, shape[axis], negative=n.chance(0.3)))
    n.set_either("dim" if n.name == "index_select" else "axis", axis, "Axis" * (n.name == "gather"))
    if n.name == "index_add":
        n.give("AddValue", replaced(shape, axis, counts[0]))


@recipe("gather_nd scatter_nd_add")
def by_rows(n):
    shape, rows, negative = n.give("X", n.shape(1)), n.shape(0, 2), n.chance(0.3)
    depth = n.integer(1, len(shape))
    n.put_integers("Index", np.stack([n.indices(rows, s, negative) for s in shape[:depth]], -1))
    if n.name == "scatter_nd_add":
        n.give("Updates", (*rows, *shape[depth:]))


@recipe("index_sample")
def index_sample(n):
    rows, size = n.give("X", n.sizes(2))
    n.put_integers("Index", n.indices((rows, n.size()), size))


@recipe("take_along_axis put_along_axis")
def along_axis(n):
    shape = n.give("Input", n.shape(1))
    axis = n.integer(0, len(shape) - 1)
    picked = replaced(shape, axis, n.size())
    n.put_integers("Index", n.indices(picked, shape[axis], negative=n.chance(0.3)))
    n.set(Axis=axis)
    if n.name == "put_along_axis":
        n.give("Value", picked)
        n.set(Reduce=n.choice(["assign", "add", "mul", "amax", "amin", "mean"]))


@recipe("scatter")
def scatter(n):
    shape = n.give("X", n.shape(1))
    count = n.put_integers("Ids", n.indices(n.shape(0, 1), shape[0], negative=n.chance(0.3)))
    n.give("Updates", (*count, *shape[1:]))


@recipe("index_put")
def index_put(n):
    shape, rows = n.give("x", n.shape(1)), n.shape(1, 2)
    depth = n.integer(1, len(shape))
    if n.chance(0.3):
        n.put("indices", n.array(shape[:depth], "bool"), "bool")
        return n.give("value", n.broadcastable(shape[depth:]) or (1,))
    for size in shape[:depth]:
        n.put_integers("indices", n.indices(rows, size, negative=True))
    n.give("value", n.broadcastable((*rows, *shape[depth:])))


@recipe("top_k top_k_v2 kthvalue argsort")
def order(n):
    shape, n.outputs = n.shape(), n.choice(["Out", "Out Indices"])
    is_stable = n.name == "argsort" and n.chance()
    n.put("X", n.array(shape, n.dtype) if is_stable else n.distinct(shape))
    axis = -1 if n.name == "top_k" else n.axis(len(shape))
    n.set(axis=None if n.name == "top_k" else axis)
    if n.name == "argsort":
        return n.set(stable=is_stable)
    k = n.integer(1, shape[axis] if shape else 1)
    n.set_either("k", k, "K" * (n.name != "kthvalue"), dtype="int32")
    n.set(sorted=True if n.name == "top_k_v2" else None)


@recipe("unique")
def unique(n):
    n.outputs = "Out Indices Index Counts"
    n.set(is_sorted=True, return_index=True, return_inverse=True, return_counts=True)
    n.set(dtype=n.index_type)


@recipe("searchsorted")
def search(n):
    leading = n.shape(0, 2)
    n.put("SortedSequence", np.sort(n.array((*leading, n.size()), n.dtype)))
    n.give("Values", (*leading, n.size()) if leading else n.shape())


# Detection.


@recipe("yolo_box")
def yolo(n):
    n.is_coarse, n.outputs = False, "Boxes Scores"
    (batch, anchors, classes), is_aware = n.integers(3, 1, 2), n.chance(0.3)
    n.give("X", (batch, anchors * (5 + classes + is_aware), *n.integers(2, 1, 3)))
    n.put("ImgSize", n.rng.integers(20, 90, (batch, 2)), "int32")
    n.set(anchors=n.integers(2 * anchors, 2, 9), class_num=classes, iou_aware=is_aware)
    n.set(downsample_ratio=8, conf_thresh=0.4, scale_x_y=n.factor(), iou_aware_factor=0.3)


@recipe("prior_box anchor_generator")
def priors(n):
    n.give("Input", (1, 1, *n.integers(2, 1, 3)))
    n.set(aspect_ratios=[n.factor() for _ in range(n.integer(1, 3))], offset=n.factor() / 3)
    n.set(variances=[0.1, 0.1, 0.2, 0.2])
    if n.name == "anchor_generator":
        n.outputs = "Anchors Variances"
        return n.set(anchor_sizes=[32.0, 50.0], stride=[16.0, n.choice([8.0, 16.0])])
    n.outputs = "Boxes Variances"
    n.give("Image", (1, 1, *n.integers(2, 4, 9)))
    n.set(min_sizes=[2.0, 3.0], max_sizes=n.maybe([4.0, 5.0]))
    n.set(step_w=n.choice([0.0, 2.0]), step_h=n.choice([0.0, 3.0]))


@recipe("box_coder")
def box_coder(n):
    n.is_coarse = False
    (rows, columns), decodes = n.sizes(2), n.chance()
    axis = n.integer(0, 1) if decodes else 0
    shape = n.put("PriorBox", n.boxes((rows if axis else columns,), 9))
    n.put("TargetBox", n.boxes((rows, columns) if decodes else (rows,), 2))
    if n.chance():
        n.put("PriorBoxVar", n.uniform(shape, 0.1, 1))
    n.set(code_type=("decode" if decodes else "encode") + "_center_size", axis=axis)
    n.set(variance=n.maybe([0.1, 0.1, 0.2, 0.2]))


@recipe("multiclass_nms multiclass_nms2 multiclass_nms3 matrix_nms")
def suppress(n):
    images, classes, count = *n.integers(2, 1, 3), n.integer(1, 12)
    is_normalized = n.chance()
    extent = 1 if is_normalized else 8
    if n.name == "multiclass_nms3" and n.chance(0.3):
        n.put("BBoxes", n.boxes((count, classes), extent))
        n.put("Scores", n.scores((count, classes)))
        n.put("RoisNum", n.partition(count, images), "int32")
    else:
        n.put("BBoxes", n.boxes((images, count), extent))
        n.put("Scores", n.scores((images, classes, count)))
    n.set(score_threshold=n.choice([0.0, 0.3, 2.0]), normalized=is_normalized)
    n.set(nms_top_k=n.choice([-1, 4]), keep_top_k=n.choice([-1, 3]))
    n.set(background_label=n.integer(-1, 1))
    if n.name == "matrix_nms":
        n.set(post_threshold=n.choice([0.0, 0.21]), gaussian_sigma=n.factor())
        n.set(use_gaussian=n.chance())
    else:
        n.set(nms_threshold=n.choice([0.0, 0.11, 0.57]), nms_eta=n.choice([1.0, 1.0, 0.9]))
    more = {"matrix_nms": " Index RoisNum", "multiclass_nms3": " Index NmsRoisNum"}
    n.outputs = "Out" + more.get(n.type, "")


@recipe("nms")
def nms(n):
    n.put("Boxes", n.boxes((n.size() * 2,), 4))
    n.set(iou_threshold=n.choice([0.0, 0.11, 0.57, 1.0]))


@recipe("generate_proposals_v2")
def proposals(n):
    n.is_coarse, n.outputs = False, "RpnRois RpnRoiProbs RpnRoisNum"
    images, anchors, high, wide = n.put("Scores", n.scores(tuple(n.integers(4, 1, 3))))
    n.put("BboxDeltas", n.uniform((images, 4 * anchors, high, wide), -0.5, 0.5))
    n.put("ImShape", n.uniform((images, 2), 10, 40))
    n.put("Variances", n.uniform(n.put("Anchors", n.boxes((high, wide, anchors), 40)), 0.2, 1))
    n.set(pre_nms_topN=n.choice([5, 100]), post_nms_topN=n.choice([3, 100]), eta=1.0)
    n.set(nms_thresh=n.choice([0.11, 0.57]), min_size=n.choice([0.1, 4.0, 50.0]))


@recipe("distribute_fpn_proposals")
def distribute(n):
    n.output_count, n.outputs = 3, "MultiFpnRois RestoreIndex MultiLevelRoIsNum"
    count = n.put("FpnRois", n.boxes((n.size() * 2,), 600))[0]
    n.put("RoisNum", n.partition(count, n.integer(1, 2)), "int32")
    n.set(min_level=2, max_level=4, refer_level=4, refer_scale=n.choice([128, 224]))


# Control flow. `b` is a Builder of paddle_programs.py.


@recipe("conditional_block select_input")
def branch(n):
    n.put("Cond", [n.chance()], "bool")
    n.give("X", n.shape(1))
    n.build = lambda b, flag, x: b.cond(flag, lambda: b.op("concat", [x, x]), lambda: x + x)


@recipe("while")
def loop(n):
    n.put("Count", [n.integer(0, 3)], "int64")
    n.give("X", n.shape())
    n.build = lambda b, count, x: b.loop(count, lambda _, a, c: [a + c, a * c], x + x, x * x)


@recipe("create_array lod_array_length read_from_array tensor_array_to_tensor write_to_array")
def tensor_array(n):
    n.dtype, stacks = "float32", n.chance()
    n.put("Count", [n.integer(1, 3)], "int64")
    axis = n.integer(0, len(n.give("X", n.shape(1, 3))) - 1)
    n.build = lambda b, count, x: b.collect(count, x, axis, stacks)
