"""The arguments of functions that have no handler, and are traced through Paddle's source."""

import numpy as np
from dygraph_arguments import arguments_of, on_one_axis

OPS = [
    *(f"paddle.{name}" for name in ["add_n", "cummax", "cummin", "cumprod", "dist", "equal_all"]),
    *(f"paddle.{name}" for name in ["inverse", "linspace", "median", "nanmedian"]),
    *(f"F.{name}" for name in ["fold", "max_unpool2d", "swiglu", "unfold"]),
]


def floats(d, shape, fill=None):
    return d.tensor(shape, d.choice(["float32", "float64"]), fill)


@arguments_of("add_n")
def _add_n(d, _):
    shape = d.shape()
    return dict(inputs=[d.tensor(shape) for _ in range(d.integer(1, 3))])


@arguments_of("cummax cummin cumprod")
def _running(d, name):
    x, axis = on_one_axis(d, 1)
    return dict(x=x, axis=axis, dim=axis, dtype=...)


@arguments_of("dist equal_all swiglu")
def _pair(d, name):
    x = d.tensor(d.shape(1))
    shape = d.broadcastable(x.shape) if name == "dist" else x.shape
    return dict(x=x, y=d.tensor(shape), p=d.choice([1, 2, 3, ...]))


@arguments_of("inverse")
def _inverse(d, _):
    def fill(shape):
        return d.uniform(shape, -1, 1) + np.eye(shape[-1])[::-1] * (shape[-1] + 1)

    size = d.integer(1, 6)
    return dict(x=floats(d, (*d.integers(d.integer(0, 1), 1, 3), size, size), fill))


@arguments_of("linspace")
def _linspace(d, _):
    count = d.holding([d.integer(1, 7)], "int32")
    return dict(start=d.number(), stop=d.number(), num=count, dtype=d.choice([..., "float64"]))


@arguments_of("median nanmedian")
def _median(d, _):
    # Of equal elements, Paddle names any.
    x = floats(d, d.integers(d.integer(1, 3), 1, 5), d.distinct)
    return dict(x=x, axis=d.choice([..., d.axis(x.ndim)]), mode=d.choice([..., "avg", "min"]))


@arguments_of("unique")
def _unique(d, _):
    x = d.tensor(d.integers(d.integer(1, 3), 1, 4), fill=lambda shape: d.indices(shape, 3))
    return dict(x=x, axis=d.choice([..., d.integer(0, x.ndim - 1)]), dtype=d.choice([..., "int32"]))


@arguments_of("fold unfold")
def _patches(d, name):
    kernel, stride, side = d.integer(1, 3), d.integer(1, 2), d.integer(3, 5)
    batch, places = d.integer(1, 3), (side + 2 - kernel) // stride + 1
    shape = (batch, 2 * kernel**2, places**2) if name == "fold" else (batch, 2, side, side)
    window = dict(kernel_sizes=kernel, strides=stride, paddings=1)
    return dict(x=floats(d, shape), output_sizes=[side, side], **window)


@arguments_of("max_unpool2d")
def _unpool(d, _):
    x = floats(d, d.integers(4, 1, 3))
    indices = d.tensor(x.shape, "int32", lambda shape: d.indices(shape, 4 * np.prod(shape[2:])))
    return dict(x=x, indices=indices, kernel_size=2)
