"""Draws the tensors of a dygraph case, and writes a call in one of the spellings Paddle takes.

An argument is any Python value whose `repr` is its source, so `[2, tensor]` prints as `[2, a1]`.
"""

import inspect
from inspect import Parameter

import numpy as np
from cases import FLOATS, SIGNED, Draw, describe

DTYPES = ["bool", "uint8", *SIGNED, *FLOATS]
# For the functions whose aliases are written in C++ or in their body, where they cannot be read.
# Paddle rejects those that a function lacks.
LIKELY_ALIASES = {
    "x": ["input"],
    "y": ["other", "other", "mat2", "tensor"],
    "axis": ["dim", "dim", "dims"],
    "keepdim": ["keepdims"],
    "epsilon": ["eps"],
    "shape": ["size"],
    "shape_or_dtype": ["size", "dtype"],
}
# The parameter whose items may also be passed one by one.
LISTS_BY_ITEM = {
    **dict.fromkeys(["zeros", "ones", "empty", "reshape", "expand"], "shape"),
    "view": "shape_or_dtype",
    "permute": "dims",
    "repeat": "repeats",
}


class Code(str):
    def __repr__(self):
        return str(self)


class Tensor:
    """An input of the model, or a constant. `fill` gives an array of any shape for it."""

    def __init__(self, name, shape, dtype, fill):
        self.name, self.shape, self.dtype, self.fill = name, tuple(shape), dtype, fill
        self.array = self.draw_array()

    def draw_array(self):
        return np.asarray(self.fill(self.shape)).astype(self.dtype)

    @property
    def ndim(self):
        return len(self.shape)

    def __repr__(self):
        return self.name


class Call(Draw):
    def __init__(self, rng):
        super().__init__(rng)
        self.inputs, self.constants = [], []
        # The dtype of most tensors of the case.
        self.dtype = self.choice(DTYPES) if self.chance(0.55) else "float32"
        # Statements that run before the model is converted.
        self.setup = []

    def tensor(self, shape=None, dtype=None, fill=None, constant=0.1):
        """`constant` is the chance that it is no input. The first tensor always is one."""
        dtype = dtype or self.dtype
        is_input = not self.inputs or not self.chance(constant)
        group, letter = (self.inputs, "a") if is_input else (self.constants, "c")
        shape = self.shape() if shape is None else shape
        fill = fill or (lambda shape: self.array(shape, dtype))
        group.append(Tensor(f"{letter}{len(group)}", shape, dtype, fill))
        return group[-1]

    def weight(self, shape, fill=None):
        return self.tensor(shape, fill=fill, constant=0.7)

    def holding(self, value, dtype):
        """A tensor that has this value in every run."""
        return self.tensor(np.shape(value), dtype, lambda _: value, constant=0.4)

    def index(self, shape, size, negative=False):
        dtype = self.choice(["int64", "int32"])
        return self.tensor(shape, dtype, lambda shape: self.indices(shape, size, negative))

    def mask(self, shape):
        return self.tensor(shape, "bool")

    def scalar(self):
        return self.choice([self.number(), self.number(), self.integer(-3, 4), 2, True])

    def operand(self, shape):
        """A second operand: a tensor that broadcasts, at times of another dtype, or a number."""
        if self.chance(0.25):
            return self.scalar()
        dtype = self.choice(DTYPES) if self.chance(0.2) else None
        return self.tensor(self.broadcastable(shape), dtype)

    def dtype_argument(self):
        dtype = self.choice(DTYPES)
        return self.choice([dtype, dtype, Code(f"paddle.{dtype}"), Code(f"np.dtype('{dtype}')")])

    def maybe_tensor(self, value, chance=0.15):
        """A number or a list as it is, as a tuple, as a tensor, or with tensors among its items."""
        if value is None or isinstance(value, (str, bool)):
            return value
        if not self.chance(chance):
            return tuple(value) if isinstance(value, list) and self.chance(0.25) else value
        if isinstance(value, list) and (self.chance() or None in value):
            return [self.maybe_tensor(item, 0.5) for item in value]
        is_real = np.asarray(value).dtype.kind == "f" and np.size(value)
        dtype = self.choice(["float32", "float64"] if is_real else ["int32", "int64"])
        return self.holding([value] if np.isscalar(value) and self.chance(0.3) else value, dtype)

    def spell(self, callee, function, values, is_method=False):
        """The source of a call. `values` has the arguments by Paddle's names."""
        parameters = dict(inspect.signature(function).parameters)
        values = {name: values[name] for name in parameters if name in values}
        names = [p.name for p in parameters.values() if p.kind <= Parameter.POSITIONAL_OR_KEYWORD]
        last = max((names.index(name) + 1 for name in values if name in names), default=0)
        required = sum(parameters[name].default is Parameter.empty for name in names)
        count = self.choice([last, min(required, last), self.integer(0, last)])
        count = max(count, is_method)
        # A parameter that is skipped gets its default.
        positional = [values.pop(name, parameters[name].default) for name in names[:count]]
        listed = LISTS_BY_ITEM.get(callee.rpartition(".")[2])
        ends_in_list = count and names[count - 1] == listed
        if ends_in_list and isinstance(positional[-1], (list, tuple)) and self.chance():
            positional[-1:] = positional[-1] or [positional[-1]]
        aliases = find_aliases(function) if self.chance(0.4) else {}
        keywords = {
            self.choice([name, *aliases.get(name, []) * 2]): value for name, value in values.items()
        }
        if is_method:
            callee = f"{positional.pop(0)!r}.{callee}"
        return write_call(callee, *positional, **keywords)

    def describe(self, declared):
        inputs = [
            f"{tensor}={describe(tensor.array)}" + (f" declared {shape}" if None in shape else "")
            for tensor, shape in zip(self.inputs, declared, strict=True)
        ]
        return ", ".join([*inputs, *(f"{c}={describe(c.array)}" for c in self.constants)])


def write_call(callee, /, *positional, **keywords):
    texts = [*map(repr, positional), *(f"{name}={value!r}" for name, value in keywords.items())]
    return Code(f"{callee}({', '.join(texts)})")


def find_aliases(function):
    """PyTorch's names for each parameter, as Paddle's decorators hold them."""
    aliases = {}
    held = inspect.getclosurevars(function).nonlocals if inspect.isfunction(function) else {}
    for name, value in held.items():
        if name.startswith("alias_list"):
            aliases[value[0]] = value[1:]
        for alias, parameter in getattr(value, "alias_mapping", {}).items():
            aliases.setdefault(parameter, []).append(alias)
    return aliases or LIKELY_ALIASES
