"""What a family of the sweep gives the harness, and the random draws that families share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

FLOATS = ["float16", "float32", "float64"]
SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
# Several of these round differently in f32 and f64.
FACTORS = [1 / 3, 0.7, 2 / 3, 0.5, 1.0, 1.1, 1.5, 2.0, 2.5, 3.0]


class Invalid(Exception):
    """The reference rejects the draw, so the harness draws again."""


class ReferenceFault(Invalid):
    """The reference is wrong on the draw. The argument names the test that pins our result."""


@dataclass
class Case:
    # One line from which a reader can rebuild the case.
    text: str
    # Gives a new paddle_mlir.Module.
    load: Callable
    # For each run, the arrays in the order of the model's inputs and of its outputs.
    feeds: list
    wanted: list
    # The narrowest float type on the way, if no input or output shows it.
    precision: str = ""
    # Only dtypes and shapes are then compared. test_random_ops.py compares the distributions.
    is_random: bool = False


class Draw:
    """Random choices for one case. A few are made once, and colour all of its tensors."""

    def __init__(self, rng):
        self.rng = rng
        self.has_empty_axes = self.chance(0.06)
        # Halves give ties, zeros and exact bounds.
        self.is_coarse = self.chance(0.35)
        # Integers that a float does not hold, and sums that wrap.
        self.has_wide_integers = self.chance(0.2)
        self.open_share = self.choice([0, 0, 0.5, 1])

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def choice(self, options):
        return options[self.rng.integers(len(options))]

    def integer(self, low, high):
        """Both bounds are included."""
        if low > high:
            raise Invalid("an empty range")
        return int(self.rng.integers(low, high + 1))

    def integers(self, count, low, high):
        return [self.integer(low, high) for _ in range(count)]

    def size(self):
        if self.has_empty_axes and self.chance(0.35):
            return 0
        return self.choice([1, 1, 2, 2, 3, 3, 4, 5, 7])

    def sizes(self, count):
        return tuple(self.size() for _ in range(count))

    def shape(self, least_rank=0, most_rank=4):
        return self.sizes(self.integer(least_rank, most_rank))

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`."""
        if self.chance(0.4):
            return shape
        kept = shape[self.integer(0, len(shape)) :]
        return tuple(self.choice([size, size, 1]) for size in kept)

    def declared(self, shape):
        """`shape` with None for the sizes that the model leaves open."""
        return [None if self.chance(self.open_share) else size for size in shape]

    def axis(self, rank):
        return self.integer(-rank, rank - 1) if rank else self.choice([0, -1])

    def axes(self, rank, least=0):
        """Different axes in any order, each counted from either end."""
        chosen = self.rng.permutation(rank)[: self.integer(least, rank)]
        return [int(axis) - rank * self.chance(0.3) for axis in chosen]

    def factor(self):
        return self.choice(FACTORS)

    def number(self):
        return self.choice([0.0, -1.0, -0.7, -2.5, *FACTORS])

    def array(self, shape, dtype):
        dtype = np.dtype(dtype)
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind == "f":
            values = self.rng.normal(size=shape) * 1.5
            return np.asarray(np.round(values * 2) / 2 if self.is_coarse else values, dtype)
        limits = np.iinfo(dtype)
        most = min(limits.max, 2**26) if self.has_wide_integers else 9
        return np.asarray(
            self.rng.integers(max(limits.min, -most), most, shape, endpoint=True), dtype
        )

    def uniform(self, shape, low, high):
        return np.asarray(self.rng.uniform(low, high, shape))

    def distinct(self, shape):
        """Small whole numbers with no ties, for ops that order equal elements as they like."""
        count = int(np.prod(shape))
        return self.rng.permutation(count).reshape(shape)

    def indices(self, shape, size, negative=False):
        if size == 0 and 0 not in shape:
            raise Invalid("an index into an empty axis")
        return np.asarray(self.rng.integers(-size * negative, max(size, 1), shape))

    def unique_indices(self, shape, axis, size):
        """No line along `axis` holds an index twice."""
        if shape[axis] > size:
            raise Invalid("more indices than places")
        order = self.rng.random(replaced(shape, axis, size)).argsort(axis)
        return order.take(range(shape[axis]), axis)

    def partition(self, total, count):
        cuts = [0, *sorted(self.integers(count - 1, 0, total)), total]
        return np.diff(cuts).tolist()

    def reshaped(self, shape):
        """Another shape with as many elements."""
        sizes = [1] * self.integer(1 if np.prod(shape) != 1 else 0, 4)
        for size in shape if sizes else ():
            sizes[self.integer(0, len(sizes) - 1)] *= size
        return sizes

    def bounds(self, size):
        """A start or end of a slice, on either side of each end of the axis."""
        far = self.choice([2**31 - 1, -(2**31), 2**63 - 1, -(2**63) + 1, 1000, -1000])
        return far if self.chance(0.2) else self.integer(-size - 2, size + 2)

    def boxes(self, shape, extent):
        """Corners (x1, y1, x2, y2). Coarse ones often touch, or have no area."""
        low = self.uniform((*shape, 2), 0, 0.6)
        corners = np.concatenate([low, low + self.uniform(low.shape, 0, 0.4)], -1)
        return (np.round(corners * 4) / 4 if self.is_coarse else corners) * extent

    def scores(self, shape):
        return (self.distinct(shape) + 0.37) / max(np.prod(shape), 1)

    def matrices(self):
        """Two shapes that NumPy multiplies."""
        batch, (rows, inner, columns) = self.shape(0, 2), self.sizes(3)
        left, right = (*self.broadcastable(batch), rows, inner), (inner, columns)
        right = (*self.broadcastable(batch), *right)
        return (inner,) if self.chance(0.15) else left, (inner,) if self.chance(0.15) else right

    def einsum(self):
        """An equation and the shapes of its operands."""
        sizes = dict(zip("ijkl", self.sizes(4), strict=True))
        terms = [
            "".join(self.rng.choice(list(sizes), self.integer(1, 3), replace=self.chance(0.1)))
            for _ in range(self.integer(1, 3))
        ]
        used = self.rng.permutation(sorted(set("".join(terms))))
        result = "".join(used[: self.integer(0, len(used))])
        batch, dots = (self.shape(1, 2), "...") if self.chance(0.2) else ((), "")
        equation = ",".join(dots + term for term in terms)
        equation += "" if self.chance(0.2) else f"->{dots}{result}"
        return equation, [(*batch, *(sizes[letter] for letter in term)) for term in terms]


def describe(array):
    """The dtype and shape, and the values of a small array."""
    values = f"={array.ravel().tolist()}" if array.size <= 6 else ""
    return f"{array.dtype.name}{list(array.shape)}{values}".replace(" ", "")


class Recipes(dict):
    """By op: a function that draws the operands and attributes that must fit together."""

    def __call__(self, ops):
        def register(function):
            self.update(dict.fromkeys(ops.split(), function))
            return function

        return register


def replaced(shape, axis, size):
    sizes = list(shape)
    sizes[axis] = size
    return tuple(sizes)
