"""The entries of the table of arguments for `paddle.nn.functional`.

An entry also gives what the function's layer needs to be constructed, such as `in_channels`.
"""

import re

from dygraph_arguments import arguments_of, on_one_axis
from dygraph_calls import Code

FORMATS = {0: ["NC", "NC"], 1: ["NCL", "NLC"], 2: ["NCHW", "NHWC"], 3: ["NCDHW", "NDHWC"]}


def of_each_rank(*stems):
    return " ".join(stem.format(rank) for stem in stems for rank in (1, 2, 3))


def rank_in(d, name, least=1):
    """The number of spatial axes: as the name says, as in Pad2D, or else any."""
    found = re.search(r"([123])d", name.lower())
    return int(found[1]) if found else d.integer(least, 3)


def image(d, rank, channels=None, has_format=True):
    channels = d.integer(1, 4) if channels is None else channels
    batch, sizes = min(d.size(), 3), d.integers(rank, 1, [0, 12, 9, 5][rank])
    is_last = has_format and d.chance(0.3)
    x = d.tensor([batch, *sizes, channels] if is_last else [batch, channels, *sizes])
    is_said = has_format and (is_last or d.chance())
    return dict(x=x, data_format=FORMATS[rank][is_last] if is_said else ...)


def per_axis(d, rank, low, high):
    return d.integer(low, high) if d.chance() else d.maybe_tensor(d.integers(rank, low, high), 0)


def padding(d, rank, data_format):
    pairs = [d.integers(2, 0, 2) for _ in range(rank)]
    is_last = data_format is not ... and data_format.endswith("C")
    nested = [[0, 0], *pairs, [0, 0]] if is_last else [[0, 0], [0, 0], *pairs]
    uneven = [amount for pair in pairs for amount in pair]
    even = per_axis(d, rank, 0, 2)
    return d.choice([..., even, even, uneven, nested, d.choice(["SAME", "same", "VALID"])])


@arguments_of(of_each_rank("conv{}d", "conv{}d_transpose"))
def _conv(d, name):
    rank, groups = rank_in(d, name), d.choice([1, 1, 2, 3])
    ins, outs = groups * d.integer(1, 2), groups * d.integer(1, 2)
    values, kernel = image(d, rank, ins), d.integers(rank, 1, 3)
    is_transposed = "transpose" in name
    channels = [ins, outs // groups] if is_transposed else [outs, ins // groups]
    values |= dict(
        weight=d.weight([*channels, *kernel]),
        bias=d.weight([outs]) if d.chance() else ...,
        stride=per_axis(d, rank, 1, 3),
        padding=padding(d, rank, values["data_format"]),
        dilation=d.choice([..., per_axis(d, rank, 1, 2)]),
        groups=groups,
        in_channels=ins,
        out_channels=outs,
        kernel_size=kernel,
        padding_mode=d.choice([..., ..., ..., "reflect", "replicate", "circular"]),
    )
    if is_transposed and d.chance(0.4):
        values["output_padding"] = per_axis(d, rank, 0, 1)
    elif is_transposed and d.chance():
        # One of the few sizes that a stride of 3 leaves open.
        shape = values["x"].shape
        sizes = shape[1:-1] if str(values["data_format"]).endswith("C") else shape[2:]
        wanted = [3 * n - 3 + k + d.integer(0, 2) for n, k in zip(sizes, kernel, strict=True)]
        values |= dict(stride=3, padding=0, dilation=..., output_size=d.maybe_tensor(wanted))
    return values


@arguments_of(of_each_rank("max_pool{}d", "avg_pool{}d"))
def _pool(d, name):
    rank = rank_in(d, name)
    values = image(d, rank, has_format=rank > 1)
    return values | dict(
        kernel_size=per_axis(d, rank, 1, 4),
        stride=d.choice([..., per_axis(d, rank, 1, 3), per_axis(d, rank, 1, 3)]),
        padding=padding(d, rank, values["data_format"]),
        divisor_override=d.choice([..., ..., 3]),
        return_mask=d.chance(0.05),
    )


@arguments_of(of_each_rank("adaptive_max_pool{}d", "adaptive_avg_pool{}d"))
def _adaptive_pool(d, name):
    rank = rank_in(d, name)
    values = image(d, rank, has_format=rank > 1 and "avg" in name)
    sizes = [d.choice([None, *range(1, 7)]) for _ in range(rank)]
    size = d.choice([d.integer(1, 5), d.maybe_tensor(sizes)])
    return values | dict(output_size=size, return_mask=d.chance(0.05))


@arguments_of("interpolate upsample")
def _interpolate(d, name):
    rank = rank_in(d, name)
    values = image(d, rank)
    if rank == 1 and values["data_format"] is not ...:
        values["data_format"] = values["data_format"].replace("L", "W")
    modes = [["linear"], ["nearest", "bilinear", "bicubic"], ["nearest", "trilinear"]][rank - 1]
    if d.chance(0.4):
        values["size"] = d.maybe_tensor(d.integers(rank, 1, 9), 0.3)
    else:
        factors = d.choice([d.factor(), 2, [d.factor() for _ in range(rank)]])
        values["scale_factor"] = d.maybe_tensor(factors)
        values["recompute_scale_factor"] = d.choice([..., ..., True, False])
    mode = d.choice([*modes * 4, "area"])
    return values | dict(
        mode=mode.upper() if d.chance(0.1) else mode,
        align_corners=d.choice([..., mode not in ("nearest", "area")]),
        align_mode=d.choice([..., 0, 1]),
        antialias=d.choice([...] * 9 + [True]),
    )


@arguments_of("pad")
def _pad(d, name):
    if name == "pad" and d.chance(0.4):
        x = d.tensor(d.shape(1))
        return dict(x=x, pad=d.maybe_tensor(d.integers(2 * d.integer(1, x.ndim), 0, 2)))
    rank = rank_in(d, name)
    amounts = d.maybe_tensor(d.integers(2 * rank, -d.chance(0.1), 3))
    mode = d.choice([..., "constant", "reflect", "replicate", "circular"])
    return image(d, rank) | dict(pad=amounts, padding=d.choice([amounts, amounts, 2]), mode=mode)


@arguments_of("batch_norm instance_norm group_norm local_response_norm prelu")
def _per_channel(d, name):
    groups = d.integer(1, 3)
    count = groups * d.integer(1, 2)
    values = image(d, rank_in(d, name, least=0), count, has_format="instance" not in name.lower())
    values |= dict(num_groups=groups, num_channels=count, num_features=count, size=d.integer(1, 5))
    if "prelu" in name.lower():
        count = d.choice([1, count])
        return values | dict(weight=d.weight([count]), num_parameters=count)
    if name == "local_response_norm":
        return values
    if name == "batch_norm":
        values["running_mean"] = d.weight([count])
        values["running_var"] = d.weight([count], lambda shape: d.uniform(shape, 0.3, 2))
    values |= {key: d.weight([count]) if d.chance(0.7) else None for key in ("weight", "bias")}
    values["use_global_stats"] = d.choice([..., ..., ..., True, False])
    return values | dict(data_layout=values["data_format"], training=d.chance(0.1))


@arguments_of("layer_norm")
def _layer_norm(d, _):
    x = d.tensor(d.shape(1))
    shape, count = list(x.shape[d.integer(0, x.ndim - 1) :]), 1
    for size in shape:
        count *= size
    weights = {key: d.weight([count]) if d.chance(0.7) else ... for key in ("weight", "bias")}
    given = shape[0] if len(shape) == 1 and d.chance() else d.maybe_tensor(shape, 0)
    return dict(x=x, normalized_shape=given, **weights)


@arguments_of("cosine_similarity")
def _cosine_similarity(d, _):
    x, axis = on_one_axis(d, 1)
    pair = [x, d.tensor(d.broadcastable(x.shape))][:: d.choice([1, -1])]
    return dict(x1=pair[0], x2=pair[1], axis=axis)


@arguments_of("dropout dropout2d dropout3d alpha_dropout feature_alpha_dropout")
def _dropout(d, name):
    values = image(d, rank_in(d, name))
    return values | dict(
        p=d.choice([..., 0, 0.0, 1 / 3, 0.7, 1]),
        axis=d.choice([..., ..., 0, [0, 1]]),
        training=d.chance(0.1),
        mode=d.choice([..., "upscale_in_train", "downscale_in_infer"]),
    )


@arguments_of("embedding")
def _embedding(d, _):
    rows, width = d.integer(1, 6), d.size()
    return dict(
        x=d.index(d.shape(0, 3), rows),
        weight=d.weight([rows, width]),
        padding_idx=d.choice([..., d.integer(-rows, rows - 1)]),
        max_norm=d.choice([...] * 9 + [0.7]),
        norm_type=d.choice([..., 1.0]),
        num_embeddings=rows,
        embedding_dim=width,
    )


@arguments_of("one_hot sequence_mask")
def _by_count(d, _):
    count = d.integer(1, 5)
    x = d.index(d.shape(0, 3), count)
    limit = d.maybe_tensor(d.integer(1, 6), 0.3)
    return dict(
        x=x, num_classes=d.choice([..., d.maybe_tensor(count)]), maxlen=d.choice([..., limit])
    )


@arguments_of("pixel_shuffle channel_shuffle")
def _shuffle(d, _):
    factor = d.integer(1, 3)
    return image(d, 2, factor**2 * d.integer(1, 2)) | dict(upscale_factor=factor, groups=factor)


@arguments_of("pixel_unshuffle")
def _unshuffle(d, _):
    factor = d.integer(1, 3)
    sizes = [factor * size for size in d.sizes(2)]
    form, channels = d.choice(["NCHW", "NHWC"]), d.size()
    shape = [channels, *sizes] if form == "NCHW" else [*sizes, channels]
    return dict(x=d.tensor([d.size(), *shape]), downscale_factor=factor, data_format=form)


@arguments_of("log_loss")
def _log_loss(d, _):
    shape = [d.size(), 1]
    x, label = (d.tensor(shape, fill=lambda s: d.uniform(s, 0, 1)) for _ in range(2))
    return dict(input=x, label=label, epsilon=d.choice([..., 0.01]))


@arguments_of("grid_sample")
def _grid_sample(d, _):
    rank = d.choice([2, 2, 3])
    x = image(d, rank, has_format=False)["x"]
    grid = d.tensor([x.shape[0], *d.sizes(rank), rank], fill=lambda s: d.uniform(s, -1.5, 1.5))
    mode = d.choice([..., "nearest", "bilinear"])
    return dict(x=x, grid=grid, mode=mode, padding_mode=d.choice([..., "border", "reflection"]))


def attention_mask(d, shape):
    if d.chance():
        return ...
    return d.tensor(d.broadcastable(shape), d.choice([d.dtype, d.dtype, "bool", "int64"]))


@arguments_of("scaled_dot_product_attention")
def _attention(d, _):
    batch, queries, keys, heads, width = d.sizes(5)
    outer, key_heads = [batch] * d.chance(0.85), d.choice([heads, heads, 1])
    return dict(
        query=d.tensor([*outer, queries, heads, width]),
        key=d.tensor([*outer, keys, key_heads, width]),
        value=d.tensor([*outer, keys, key_heads, d.choice([width, d.size()])]),
        attn_mask=attention_mask(d, (*outer, heads, queries, keys)),
        dropout_p=d.choice([..., ..., 0.5]),
        training=d.chance(0.2),
        backend=d.choice([..., Code("None"), "math"]),
        scale=d.choice([..., d.number()]),
    )
