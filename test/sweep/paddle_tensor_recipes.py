"""What must fit together in shape and index ops. `n` is an Op of paddle_op_cases.py."""

import numpy as np
from cases import FLOATS, Recipes, replaced

RECIPES = recipe = Recipes()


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


@recipe("""gaussian_random uniform_random randint randperm uniform_random_batch_size_like
        gaussian_inplace uniform_random_inplace bernoulli multinomial""")
def random(n):
    n.is_random = True
    n.use_floats()
    if "uniform" in n.name:
        n.set(min=-n.factor(), max=n.factor(), diag_num=0, diag_step=0, diag_val=1.0)
    if "gaussian" in n.name:
        n.set(std=n.factor())
    if n.name in ("bernoulli", "multinomial"):
        shape = (*n.shape(0, 1), 4) if n.name == "multinomial" else n.shape()
        n.put("X", n.uniform(shape, 0.1, 1))
        n.set(num_samples=n.integer(1, 4) if n.name == "multinomial" else None)
    elif n.name == "randperm":
        n.set(n=n.integer(1, 7), dtype=n.index_type)
    elif "batch" in n.name:
        n.give("Input", n.shape(1))
        n.set(shape=n.integers(2, 1, 3), dtype=n.dtype)
    elif "inplace" not in n.name:
        n.set_either("shape", list(n.shape()), "ShapeTensor", "ShapeTensorList")
        n.set(dtype=n.dtype)
    if n.name == "randint":
        n.set(low=n.integer(-3, 0), high=n.integer(1, 9), dtype=n.index_type)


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
