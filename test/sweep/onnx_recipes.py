"""What must fit together in each ONNX node. `n` is a Node of onnx_cases.py."""

import numpy as np
import onnx
from cases import Invalid, Recipes, replaced

RECIPES = recipe = Recipes()

# Elementwise ops and reductions.


@recipe("Div Mod")
def divide(n):
    shape = n.shape()
    n.give(0, n.broadcastable(shape))
    n.give(1, n.broadcastable(shape))
    n.inputs[1][n.inputs[1] == 0] = 3


@recipe("Pow")
def power(n):
    """Small numbers, since no reference defines an integer power that overflows."""
    n.has_wide_integers = False
    n.give(1, n.broadcastable(n.give(0, n.shape())))
    if n.inputs[0].dtype.kind != "f":
        n.put(1, n.indices(n.inputs[1].shape, 4))


@recipe("BitShift")
def shift(n):
    n.put(1, n.indices(n.broadcastable(n.give(0, n.shape())), n.inputs[0].itemsize * 8))


@recipe("Cast CastLike")
def cast(n):
    """A float that is out of an integer type's range has no defined result."""
    n.give(0, n.shape())
    target = n.types[n.schema.outputs[0].type_str]
    if n.inputs[0].dtype.kind == "f" and target.startswith("u"):
        n.put(0, np.abs(n.inputs[0]))


@recipe("Clip")
def clip(n):
    dtype = n.inputs[0].dtype if n.give(0, n.shape()) is not None else None
    n.set(min=n.maybe(n.array((), dtype).item()), max=n.maybe(n.array((), dtype).item()))


@recipe("Celu")
def celu(n):
    n.set(alpha=n.maybe(n.factor()))


@recipe("Shrink")
def shrink(n):
    n.has_wide_integers = False
    n.set(lambd=n.maybe(n.factor()), bias=n.maybe(n.choice([0.0, 0.5, 1.0])))
    n.attributes["bias"] = min(n.attributes["bias"] or 0.0, n.attributes["lambd"] or 0.5)


@recipe("Dropout")
def dropout(n):
    n.set(ratio=n.maybe(0.3), training_mode=n.maybe(False))


@recipe("Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike")
def random(n):
    n.is_random = True
    if n.names:
        n.put(0, n.uniform(n.sizes(2) if n.op == "Multinomial" else n.shape(), 0, 1))
    n.set(shape=list(n.shape()), sample_size=n.maybe(n.integer(1, 4)))
    n.set(scale=n.maybe(n.factor()), low=n.maybe(-n.factor()), high=n.maybe(n.factor()))


@recipe("PRelu")
def prelu(n):
    n.give(1, n.broadcastable(n.give(0, n.shape())))


@recipe("""ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
        ReduceSum ReduceSumSquare MeanVarianceNormalization""")
def reduce(n):
    n.has_wide_integers &= n.op in ("ReduceMax", "ReduceMin", "ReduceSum", "ReduceL1")
    shape = n.give(0, n.shape(0, 2) if n.op == "ReduceProd" else n.shape())
    if n.op == "ReduceLogSum":
        n.put(0, np.abs(n.inputs[0]) + 1)
    n.set(axes=n.maybe(n.axes(len(shape), least=0 if "axes" in n.names else 1), 0.8))


@recipe("ArgMax ArgMin CumSum CumProd Hardmax LogSoftmax LpNormalization Softmax")
def along_one_axis(n):
    axis = n.axis(len(n.give(0, n.shape(1))))
    n.set(axis=axis if "axis" in n.names else n.maybe(axis, 0.8))


@recipe("TopK")
def top_k(n):
    shape = n.give(0, n.shape(1))
    axis = n.axis(len(shape))
    k = n.integer(0, shape[axis])
    n.set(axis=axis, k=k, K=[k], sorted=None)


# Products and norms.


@recipe("MatMul")
def matmul(n):
    for position, shape in enumerate(n.matrices()):
        n.give(position, shape)


@recipe("Gemm")
def gemm(n):
    (rows, inner, columns), (left, right) = n.sizes(3), n.integers(2, 0, 1)
    n.give(0, (inner, rows) if left else (rows, inner))
    n.give(1, (columns, inner) if right else (inner, columns))
    if n.chance(0.7) or n.opset < 11:
        n.give(2, n.broadcastable((rows, columns)))
    n.set(transA=left, transB=right)


@recipe("Einsum")
def einsum(n):
    n.has_wide_integers = False
    equation, shapes = n.einsum()
    n.set(equation=equation)
    for position, shape in enumerate(shapes):
        n.give(position, shape)


@recipe("Det")
def determinant(n):
    size = n.integer(1, 4)
    n.put(0, n.array((*n.shape(0, 2), size, size), "float32") * 0.3 + np.eye(size))


@recipe("BatchNormalization InstanceNormalization GroupNormalization LRN")
def channel_norm(n):
    groups = n.integer(1, 3)
    channels = groups * n.integer(1, 2)
    n.give(0, (n.size(), channels, *n.shape(0, 3)))
    for position in range(1, len(n.names)):
        n.give(position, (groups if n.opset < 21 and n.takes("num_groups") else channels,))
    if 4 in n.inputs:
        n.put(4, np.abs(n.inputs[4]) + 0.1, constant_share=0.7)
    trains = n.takes("training_mode") and n.chance(0.2)
    n.output_count = 3 if trains else 1
    n.set(num_groups=groups, training_mode=int(trains))
    n.set(size=n.choice([1, 3, 5]), alpha=n.factor(), beta=n.factor(), bias=None)


@recipe("LayerNormalization RMSNormalization")
def trailing_norm(n):
    shape = n.give(0, n.shape(1))
    axis = n.axis(len(shape))
    n.set(axis=axis)
    for position in range(1, n.integer(2, len(n.names))):
        n.give(position, n.broadcastable(shape[axis:]) if n.chance(0.3) else shape[axis:])


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(n):
    batch, classes, *rest = n.give(0, n.shape(2))
    n.put(1, n.indices((batch, *rest), classes))
    if n.chance():
        n.put(2, n.uniform((classes,), 0.5, 2))
    n.set(reduction=n.choice(["none", "sum", "mean"]), ignore_index=n.maybe(n.integer(-1, 2)))


@recipe("RNN GRU LSTM")
def recurrent(n):
    gates, functions = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[n.op]
    (steps, batch, width), hidden = n.sizes(3), n.integer(1, 3)
    direction = n.choice(["forward", "reverse", "bidirectional"])
    count = 2 if direction == "bidirectional" else 1
    shapes = {"X": (steps, batch, width), "W": (count, gates * hidden, width)}
    shapes["R"] = (count, gates * hidden, hidden)
    optional = {"B": (count, 2 * gates * hidden), "P": (count, 3 * hidden)}
    optional |= dict.fromkeys(["initial_h", "initial_c"], (count, batch, hidden))
    for name, shape in (shapes | {k: v for k, v in optional.items() if n.chance()}).items():
        if n.takes(name):
            n.put(name, n.array(shape, "float32") * 0.4, constant_share=0.5)
    activations = [n.choice(["Relu", "Tanh", "Sigmoid", "Softsign"]) for _ in range(functions)]
    n.set(hidden_size=hidden, direction=direction, clip=n.maybe(n.factor(), 0.2))
    n.set(activations=n.maybe(activations * count, 0.2))
    n.set(sequence_lens=n.maybe(n.indices((batch,), steps + 1), 0.3))
    n.output_count = n.integer(1, len(n.schema.outputs))


@recipe("Attention")
def attention(n):
    batch, queries, keys, width, depth = n.sizes(5)
    shared = n.integer(1, 2)
    heads, past = shared * n.integer(1, 2), n.maybe(n.size(), 0.3)
    is_packed = n.chance(0.4)
    for position, (count, length, size) in enumerate(
        [(heads, queries, width), (shared, keys, width), (shared, keys, depth)]
    ):
        n.give(
            position, (batch, length, count * size) if is_packed else (batch, count, length, size)
        )
    if past is not None:
        n.give(4, (batch, shared, past, width))
        n.give(5, (batch, shared, past, depth))
    if n.chance():
        n.types["U"] = n.choice(["bool", n.types["T1"]])
        n.give(3, (*n.broadcastable((batch, heads)), queries, keys + (past or 0)))
    n.set(q_num_heads=heads if is_packed else None, kv_num_heads=shared if is_packed else None)
    n.set(scale=n.maybe(n.factor()), softcap=n.maybe(n.factor(), 0.2))
    n.output_count = 1 if past is None else 3


@recipe("RotaryEmbedding")
def rotary(n):
    (batch, length), heads, half = n.sizes(2), n.integer(1, 3), n.integer(1, 3)
    turned, is_packed = n.integer(1, half), n.chance()
    n.give(0, (batch, length, heads * 2 * half) if is_packed else (batch, heads, length, 2 * half))
    n.set(position_ids=n.maybe(n.indices((batch, length), 8)))
    for position in (1, 2):
        n.give(position, (8, turned) if 3 in n.inputs else (batch, length, turned))
    n.set(num_heads=heads, rotary_embedding_dim=None if turned == half else 2 * turned)


@recipe("CausalConvWithState")
def causal_conv(n):
    batch, channels, _ = n.give(0, n.sizes(3))
    taps = n.give(1, (channels, 1, n.integer(1, 3)))[2]
    for position, shape in [(2, (channels,)), (3, (batch, channels, taps - 1))]:
        if n.chance():
            n.give(position, shape)
    n.set(activation=n.choice(["none", "silu"]))


@recipe("LinearAttention")
def linear_attention(n):
    (batch, length), (heads, width, depth) = n.sizes(2), n.integers(3, 1, 2)
    rule = n.choice(["linear", "gated", "delta", "gated_delta"])
    for position, size in enumerate([width, width, depth]):
        n.put(position, n.uniform((batch, length, heads * size), -0.7, 0.7))
    if "gated" in rule:
        n.put("decay", n.uniform((batch, length, heads), -1, 0))
    if "delta" in rule:
        n.put("beta", n.uniform((batch, length, heads), 0, 1))
    n.set(update_rule=rule, q_num_heads=heads, kv_num_heads=heads)


# Windows and images.


def draw_window(n):
    """Sets the attributes, and returns the spatial sizes of an input and of a kernel."""
    rank = n.choice([1, 2, 2, 3])
    kernel = n.integers(rank, 1, 3)
    n.set(kernel_shape=kernel, strides=n.maybe(n.integers(rank, 1, 3)))
    n.set(dilations=n.maybe(n.integers(rank, 1, 2), 0.3))
    if n.chance(0.3):
        n.set(auto_pad=n.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))
    else:
        most = 2 if "Conv" in n.op else None
        n.set(pads=n.maybe([n.integer(0, most or size - 1) for size in kernel * 2], 0.8))
    return tuple(n.integer(1, 7 if rank < 3 else 4) for _ in kernel), tuple(kernel)


@recipe("AveragePool MaxPool LpPool")
def pool(n):
    n.give(0, (n.size(), n.integer(1, 3), *draw_window(n)[0]))


@recipe("GlobalAveragePool GlobalMaxPool GlobalLpPool")
def global_pool(n):
    n.give(0, n.shape(3, 5))


@recipe("Conv ConvTranspose ConvInteger QLinearConv")
def convolution(n):
    (image, kernel), (groups, inputs, outputs) = draw_window(n), n.integers(3, 1, 2)
    n.set(group=groups)
    n.give(0, (n.size(), groups * inputs, *image))
    channels = (groups * inputs, outputs) if "Transpose" in n.op else (groups * outputs, inputs)
    n.give("W" if n.takes("W") else "w", (*channels, *kernel))
    if n.takes("B") and n.chance():
        n.has_wide_integers = False
        n.give("B", (groups * outputs,))
    strides = n.attributes["strides"] or [1] * len(kernel)
    n.set(output_padding=n.maybe([n.integer(0, stride - 1) for stride in strides], 0.4))
    sizes = [
        (s - 1) * t + k - n.integer(0, 1) for s, t, k in zip(image, strides, kernel, strict=True)
    ]
    n.set(output_shape=n.maybe(sizes, 0.15))
    quantize(n, w=(groups * outputs,) if n.op == "QLinearConv" and n.chance() else ())


@recipe("DeformConv")
def deformable(n):
    batch, (groups, high, wide) = n.size(), n.integers(3, 1, 2)
    n.give(0, (batch, 2 * groups, 4, 5))
    n.give(1, (groups, 2, high, wide))
    places = (4 - high + 2, (5 - wide + 1) // 2 + 1)
    n.give(2, (batch, 2 * high * wide, *places))
    if n.chance():
        n.give(4, (batch, high * wide, *places))
    n.set(group=groups, pads=[1, 0, 0, 1], strides=[1, 2])


@recipe("MaxUnpool")
def unpool(n):
    shape = n.give(0, (n.size(), *n.integers(3, 1, 3)))
    count = int(np.prod(shape))
    n.put(1, n.rng.permutation(count * 4)[:count].reshape(shape))
    n.set(kernel_shape=[2, 2], strides=[2, 2])


@recipe("MaxRoiPool")
def roi_pool(n):
    n.give(0, (1, 2, 5, 6))
    n.put(1, np.concatenate([np.zeros((3, 1)), n.boxes((3,), 5)], 1))
    n.set(pooled_shape=n.integers(2, 1, 3), spatial_scale=n.factor())


@recipe("Col2Im")
def col2im(n):
    image, block, strides = n.integers(2, 3, 5), n.integers(2, 1, 3), n.integers(2, 1, 2)
    pads = n.integers(4, 0, 1)
    counts = [(image[i] + pads[i] + pads[i + 2] - block[i]) // strides[i] + 1 for i in (0, 1)]
    n.give(0, (n.size(), n.integer(1, 2) * np.prod(block), np.prod(counts)))
    n.set(image_shape=image, block_shape=block, strides=strides, pads=pads)


@recipe("Resize Upsample")
def resize(n):
    shape = n.give(0, (n.size(), n.integer(1, 2), *n.integers(n.choice([1, 2, 2, 2, 3]), 1, 10)))
    scales = [1, 1, *(n.factor() for _ in shape[2:])]
    mode = n.choice(["nearest", "linear", "cubic"][: 3 if n.opset > 10 else 2])
    places = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    places += ["tf_crop_and_resize", *["half_pixel_symmetric"] * (n.opset >= 19)]
    place = n.choice(places + ["tf_half_pixel_for_nn"] * (n.opset < 13 and mode == "nearest"))
    n.set(mode=mode, coordinate_transformation_mode=place, cubic_coeff_a=n.maybe(-0.5))
    n.set(nearest_mode=n.choice(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]))
    n.set(antialias=n.maybe(1, 0.15), exclude_outside=n.maybe(1, 0.15), extrapolation_value=2.0)
    if place == "tf_crop_and_resize":
        starts, ends = ([n.choice(c) for _ in shape[2:]] for c in ([0, 0.23], [0.61, 1, 1.17]))
        n.types["T2"] = "float32"
        n.set(roi=[0, 0, *starts, 1, 1, *ends])
    elif n.opset < 13:
        n.set(roi=[])
    if n.takes("sizes") and n.chance():
        n.set(sizes=[*shape[:2], *n.integers(len(shape) - 2, 1, 12)])
        n.set(scales=[] if n.opset < 13 else None)
    else:
        n.set(scales=[float(scale) for scale in scales])


@recipe("GridSample")
def grid_sample(n):
    rank = n.choice([2, 2, 3]) if n.opset >= 20 else 2
    batch = n.give(0, (n.size(), *n.integers(rank + 1, 1, 4)))[0]
    n.put(1, n.uniform((batch, *n.sizes(rank), rank), -1.6, 1.6))
    prefix = "bi" if n.opset < 20 else ""
    n.set(mode=n.choice(["nearest", prefix + "linear", prefix + "cubic"]))


@recipe("AffineGrid")
def affine_grid(n):
    rank = n.integer(2, 3)
    n.set(size=[n.give(0, (n.size(), rank, rank + 1))[0], *n.integers(rank + 1, 1, 4)])


@recipe("RoiAlign")
def roi_align(n):
    batch, count = n.give(0, n.integers(4, 1, 5))[0], n.size()
    n.is_coarse = False
    n.put(1, n.boxes((count,), 6) - 0.5)
    n.put(2, n.indices((count,), batch))
    n.set(mode=n.choice(["avg", "max"]), sampling_ratio=n.integer(0, 2), spatial_scale=n.factor())
    n.set(output_height=n.integer(1, 3), output_width=n.integer(1, 3))
    n.set(coordinate_transformation_mode=n.choice(["half_pixel", "output_half_pixel"]))


@recipe("NonMaxSuppression")
def suppress(n):
    batch, classes, count = n.size(), n.size(), n.size() * 2
    n.put(0, n.boxes((batch, count), 4))
    n.put(1, n.scores((batch, classes, count)))
    n.set(max_output_boxes_per_class=n.maybe([n.choice([0, 1, 3, 2**62])], 0.9))
    n.set(iou_threshold=n.maybe([n.choice([0, 0.1, 0.45, 1])]), score_threshold=n.maybe([0.3]))


@recipe("DepthToSpace SpaceToDepth")
def blocks(n):
    block, (batch, channels, high, wide) = n.integer(1, 3), n.sizes(4)
    if n.op == "DepthToSpace":
        n.give(0, (batch, channels * block**2, high, wide))
    else:
        n.give(0, (batch, channels, high * block, wide * block))
    n.set(blocksize=block, mode=n.choice(["DCR", "CRD"]))


# Shapes.


@recipe("Constant ConstantOfShape")
def constant(n):
    dtype = n.types[n.schema.outputs[0].type_str].replace("bfloat16", "float32")
    value = n.array((1,) if n.names else n.shape(), dtype)
    n.types[n.schema.outputs[0].type_str] = dtype
    n.set(value=onnx.numpy_helper.from_array(value, "value"), input=n.shape(), value_float=None)


@recipe("Reshape")
def reshape(n):
    shape = n.give(0, n.shape())
    sizes = n.reshaped(shape)
    sizes = [0 if size in shape[i : i + 1] and n.chance() else size for i, size in enumerate(sizes)]
    n.set(shape=replaced(sizes, n.axis(len(sizes)), -1) if sizes and n.chance() else sizes)


@recipe("Flatten Shape")
def flatten(n):
    rank = len(n.give(0, n.shape()))
    n.set(axis=n.integer(-rank, rank), start=n.integer(-5, 5), end=n.maybe(n.integer(-5, 5)))


@recipe("Squeeze")
def squeeze(n):
    shape = n.give(0, n.shape())
    n.set(axes=n.maybe([axis for axis in n.axes(len(shape)) if shape[axis] == 1] or None, 0.9))


@recipe("Unsqueeze")
def unsqueeze(n):
    added = n.integer(1, 2)
    rank = len(n.give(0, n.shape(0, 3))) + added
    n.set(axes=n.axes(rank, least=added)[:added])


@recipe("Transpose")
def transpose(n):
    n.set(perm=n.maybe(n.rng.permutation(len(n.give(0, n.shape(0, 5)))).tolist() or None, 0.8))


@recipe("Expand")
def expand(n):
    shape = n.shape()
    n.give(0, n.broadcastable(shape))
    n.set(shape=n.broadcastable(shape))


@recipe("Tile")
def tile(n):
    n.set(repeats=[min(n.size(), 3) for _ in n.give(0, n.shape())])


@recipe("Concat")
def concat(n):
    shape = n.shape(1)
    axis = n.axis(len(shape))
    n.set(axis=axis)
    for position in range(n.integer(1, 3)):
        n.give(position, replaced(shape, axis, n.size()))


@recipe("Split")
def split(n):
    shape, n.output_count = n.give(0, n.shape(1)), n.integer(1, 3)
    axis = n.axis(len(shape))
    sizes = n.maybe(n.partition(shape[axis], n.output_count))
    n.set(axis=axis, split=sizes, num_outputs=None if sizes else n.output_count)


@recipe("Slice")
def slice_(n):
    shape = n.give(0, n.shape(1))
    axes = n.axes(len(shape), least=1)
    most = np.iinfo(n.types.get("Tind", "int64")).max
    starts, ends = ([max(min(n.bounds(shape[a]), most), -most) for a in axes] for _ in "se")
    n.set(starts=starts, ends=ends, axes=n.maybe(axes, 0.85))
    n.set(steps=n.maybe([n.choice([1, 2, 3, -1, -1, -2]) for _ in axes]))


@recipe("Pad")
def pad(n):
    shape = n.give(0, n.shape(1))
    axes = n.maybe(n.axes(len(shape), least=1), 0.3) if n.takes("axes") else None
    mode = n.choice(["constant", "constant", "reflect", "edge", *["wrap"] * (n.opset >= 19)])
    sizes = [shape[axis] for axis in axes or range(len(shape))] * 2
    least, value = -n.chance(0.3), n.array((), n.inputs[0].dtype).item()
    pads = [
        n.integer(max(least, -size // 3 + 1), 3 if mode == "constant" else size - 1)
        for size in sizes
    ]
    n.set(pads=pads, axes=axes, mode=mode, constant_value=n.maybe(value))


@recipe("CenterCropPad")
def center_crop(n):
    axes = n.axes(len(n.give(0, n.shape(1))), least=1)
    n.set(axes=axes, shape=n.sizes(len(axes)))


@recipe("Range")
def range_(n):
    step = n.choice([1, 2, 3, -1, -2])
    if "float" in n.types["T"]:
        step *= n.choice([1, 0.1, 0.7, 1 / 3])
    start = n.integer(-3, 3)
    n.set(start=start, delta=step, limit=start + step * n.choice([-1, 0, 1, 3, 6, 2.5, 7]))


@recipe("EyeLike Trilu")
def diagonal(n):
    n.give(0, n.shape(2, 2 if n.op == "EyeLike" else 4))
    n.set(k=n.maybe(n.integer(-4, 4)))


# Indices.


@recipe("Gather")
def gather(n):
    shape = n.give(0, n.shape(1))
    axis = n.axis(len(shape))
    n.set(axis=axis, indices=n.indices(n.shape(0, 2), shape[axis], negative=True))


@recipe("GatherElements Scatter ScatterElements")
def along_axis(n):
    shape = n.give(0, n.shape(1))
    axis = n.axis(len(shape))
    picked = replaced(
        [n.choice([size, n.integer(min(size, 1), size)]) for size in shape], axis, n.size()
    )
    reduction = draw_reduction(n)
    if n.takes("updates") and reduction == "none":
        indices = n.unique_indices(picked, axis, shape[axis]) - shape[axis] * n.chance(0.3)
    else:
        indices = n.indices(picked, shape[axis], negative=True)
    n.set(axis=axis, indices=indices)
    if n.takes("updates"):
        n.give("updates", picked)


def draw_reduction(n):
    choices = ["none", *["add", "mul"] * (n.opset >= 16), *["max", "min"] * (n.opset >= 18)]
    n.set(reduction=(reduction := n.choice(choices)))
    return reduction


@recipe("GatherND ScatterND")
def by_rows(n):
    shape = n.give(0, n.shape(1))
    shared = n.integer(0, len(shape) - 1) if n.takes("batch_dims") else 0
    depth = n.integer(1, len(shape) - shared)
    rows, indexed = (*shape[:shared], *n.shape(0, 2)), shape[shared : shared + depth]
    indices = np.stack([n.indices(rows, size, negative=True) for size in indexed], -1)
    n.set(indices=indices, batch_dims=shared)
    if n.takes("updates"):
        n.give("updates", (*rows, *shape[depth:]))
        places = indices.reshape(-1, depth) % np.maximum(indexed, 1)
        if draw_reduction(n) == "none" and len(np.unique(places, axis=0)) < len(places):
            raise Invalid("the order of equal indices is not defined")


@recipe("TensorScatter")
def tensor_scatter(n):
    shape = n.give(0, n.shape(2))
    axis = n.integer(1, len(shape) - 1)
    length = n.give(1, replaced(shape, axis, n.integer(0, shape[axis])))[axis]
    n.set(axis=axis, mode=n.choice(["linear", "circular"]))
    n.set(write_indices=n.maybe(n.indices(shape[:1], shape[axis] - length + 1)))


@recipe("Compress")
def compress(n):
    shape = n.give(0, n.shape(1))
    axis = n.maybe(n.axis(len(shape)))
    n.give(1, (n.integer(0, np.prod(shape) if axis is None else shape[axis]),))
    n.set(axis=axis)


@recipe("OneHot")
def one_hot(n):
    n.types.update(T1=n.choice(["int64", "int32", "float32"]), T2=n.choice(["int64", "float32"]))
    depth = n.integer(1, 4)
    rank = len(n.put(0, n.indices(n.shape(0, 3), depth + 1, negative=True)))
    n.set(depth=n.choice([depth, [depth]]), axis=n.axis(rank + 1))
    n.give(2, (2,))


@recipe("ReverseSequence")
def reverse_sequence(n):
    shape, time = n.give(0, n.shape(2)), n.integer(0, 1)
    n.set(time_axis=time, batch_axis=1 - time)
    n.set(sequence_lens=n.indices((shape[1 - time],), shape[time] + 1))


# Quantization and signals.


def quantize(n, **shapes):
    """Draws each scale and zero point. `shapes` gives those of a tensor that are not scalars."""
    for position, name in enumerate(n.names):
        shape = shapes.get(name[0], ())
        if name.endswith("scale"):
            n.put(name, n.uniform(shape, 0.02, 0.3), constant_share=0.8)
        elif name.endswith("zero_point") and (n.chance(0.7) or "QLinear" in n.op):
            is_wide = n.get_dtype(position) == "int32"
            n.put(name, n.array(shape, n.get_dtype(position)) * (not is_wide), constant_share=0.8)


@recipe("QuantizeLinear DequantizeLinear")
def quantize_linear(n):
    shape = n.give(0, n.shape())
    axis = n.axis(len(shape))
    block = n.maybe(n.integer(1, 3), 0.3) if shape and n.takes("block_size") else None
    sizes = (shape[axis],) if shape and n.takes("axis") and n.chance() else ()
    sizes = replaced(shape, axis, -(-shape[axis] // block)) if block else sizes
    n.set(axis=axis, block_size=block)
    quantize(n, x=sizes, y=sizes)


@recipe("MatMulInteger QLinearMatMul")
def integer_matmul(n):
    left, right = n.matrices()
    n.give(0, left)
    n.give("b" if n.takes("b") else "B", right)
    quantize(n, b=right[-1:] if len(right) == 2 and n.chance() else ())


@recipe("BlackmanWindow HammingWindow HannWindow")
def window(n):
    n.types["T2"] = n.choice(["float32", "float64"])
    n.set(size=n.integer(2, 9))


@recipe("DFT")
def fourier(n):
    shape = n.give(0, (*n.integers(n.integer(2, 3), 1, 6), n.integer(1, 2)))
    axis = n.integer(1, len(shape) - 2) - len(shape) * n.chance(0.3)
    n.set(axis=n.maybe(axis), dft_length=n.maybe(n.integer(1, 8), 0.4))


@recipe("STFT")
def short_time_fourier(n):
    length = n.integer(1, 6)
    n.give(0, (n.integer(1, 2), n.integer(length, 12), 1))
    n.set(frame_step=n.integer(1, 3), frame_length=length)
    if n.chance():
        n.give("window", (length,))


@recipe("MelWeightMatrix")
def mel(n):
    n.types["T3"] = n.choice(["float32", "float64"])
    n.set(num_mel_bins=n.integer(1, 8), dft_length=n.choice([16, 31]), sample_rate=8192)
    n.set(lower_edge_hertz=n.choice([0, 110]), upper_edge_hertz=n.choice([2900, 4000]))


@recipe("OptionalGetElement OptionalHasElement")
def optional(n):
    n.types["V"] = n.types["O"]
    if not n.types["O"]:
        raise Invalid("this opset takes no plain tensor")


# Branches and loops.


def parse_body(n, text):
    """`T` stands for the type of the values."""
    dtype = n.choice(["float", "double", "float16", "int32", "int64"])
    n.types["V"] = {"float": "float32", "double": "float64"}.get(dtype, dtype)
    return onnx.parser.parse_graph(text.replace("T[]", dtype + "[]"))


@recipe("If")
def branch(n):
    n.give(0, n.choice([(), (1,)]))
    dtype, rank = n.types["V"].replace("bfloat16", "float32"), n.integer(0, 2)
    n.types["V"], n.output_count = dtype, 1
    for name in ("then_branch", "else_branch"):
        value = onnx.numpy_helper.from_array(n.array(n.sizes(rank), dtype))
        result = onnx.helper.make_tensor_value_info("v", value.data_type, [None] * rank)
        node = onnx.helper.make_node("Constant", [], ["v"], value=value)
        n.attributes[name] = onnx.helper.make_graph([node], name, [], [result])


@recipe("Loop")
def loop(n):
    grow = n.choice(["Add(a, a)", "Concat<axis=0>(a, a)"])
    body = f"""{grow[:3]} (int64 i, bool c, T[] a) => (bool go, T[] b, int64 step)
        {{ go = Identity(c) b = {grow} step = Identity(i) }}"""
    n.set(body=parse_body(n, body), M=n.integer(1, 3), cond=n.maybe(True))
    n.give(2, n.shape(1, 2))
    n.output_count = 2


@recipe("Scan")
def scan(n):
    if n.opset < 9:
        raise Invalid("this opset scans batches")
    body = "sum (T[] a, T[] x) => (T[] b, T[] y) { b = Add(a, x) y = Mul(a, x) }"
    n.set(body=parse_body(n, body), num_scan_inputs=1)
    shape = n.give(0, n.shape(0, 2))
    axis = n.integer(0, len(shape))
    n.give(1, (*shape[:axis], n.integer(1, 3), *shape[axis:]))
    n.set(scan_input_axes=[axis], scan_output_axes=[n.integer(0, len(shape))])
    n.set(scan_input_directions=n.integers(1, 0, 1), scan_output_directions=n.integers(1, 0, 1))
    n.output_count = 2
