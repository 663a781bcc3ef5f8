"""What must fit together in layers and image ops. `n` is an Op of paddle_op_cases.py."""

import numpy as np
from cases import Invalid, Recipes, replaced

RECIPES = recipe = Recipes()


def draw_layout(n, attribute, shape):
    """Sets the data format, and returns `shape`, whose channels are on axis 1, in that format."""
    spatial = "DHW" if len(shape) == 5 else "HW"
    is_last = n.chance(0.3)
    n.set(**{attribute: f"N{spatial}C" if is_last else f"NC{spatial}"})
    return (shape[0], *shape[2:], shape[1]) if is_last else tuple(shape)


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
