"""Writes each fusable function as an ONNX graph, in a random one of its equivalent spellings."""

import math

import numpy as np
from support import normal

SHAPE = (2, 4, 4, 4)


class Speller:
    """`mutation` counts the places that could be wrong, and makes that one so."""

    def __init__(self, rng, mutation=None):
        self.rng, self.mutation, self.places = rng, mutation, 0
        self.nodes, self.weights, self.inputs = [], {}, {}
        self.x = self.input(*SHAPE)

    def maybe_wrong(self, right, wrong):
        self.places += 1
        return wrong() if self.places - 1 == self.mutation else right

    def input(self, *shape, dtype=np.float32):
        name = f"in{len(self.inputs)}"
        values = normal(*shape, seed=len(self.inputs)) * 2
        self.inputs[name] = values > -1 if dtype is bool else values
        return name

    def again(self, x):
        """Another use of x."""
        return self.maybe_wrong(x, lambda: self.input(*SHAPE))

    def weight(self, value, dtype=np.float32):
        name = f"w{len(self.weights)}"
        self.weights[name] = np.asarray(value, dtype)
        return name

    def random_weight(self, *shape):
        return self.weight(np.abs(normal(*shape, seed=len(self.weights))) + 0.5)

    def number(self, value):
        value = self.maybe_wrong(value, lambda: value * self.rng.choice([1.01, 1.2]) or 0.25)
        return self.weight(np.full(self.rng.choice([(), (1,), (1, 1)]), value))

    def bound(self, value):
        return self.weight(self.maybe_wrong(value, lambda: value + 0.5))

    def op(self, name, *operands):
        self.nodes.append(f"t{len(self.nodes)}={name}({','.join(operands)})")
        return f"t{len(self.nodes) - 1}"

    def combine(self, name, inverse, parts):
        """Joins (value, is_inverted) pairs in any order and association."""
        parts = list(parts)
        while len(parts) > 1:
            self.rng.shuffle(parts)
            (a, a_inverted), (b, b_inverted) = parts.pop(), parts.pop()
            if a_inverted == b_inverted:
                parts.append((self.op(name, a, b), a_inverted))
            else:
                parts.append((self.op(inverse, *((b, a) if a_inverted else (a, b))), False))
        return parts[0][0]

    def product(self, *factors, times=1.0, over=None):
        parts = [(factor, False) for factor in factors]
        if times != 1:
            divides = self.rng.random() < 0.5
            parts.append((self.number(1 / times if divides else times), divides))
        if over:
            parts.append(
                self.rng.choice(
                    [
                        lambda: (over, True),
                        lambda: (self.op("Reciprocal", over), False),
                        lambda: (self.op("Div", self.number(1), over), False),
                    ]
                )()
            )
        return self.combine("Mul", "Div", parts)

    def sum(self, *terms):
        return self.combine("Add", "Sub", [(term, False) for term in terms])

    def power(self, x, n):
        """The factors of x to the n."""
        return [self.op("Pow", x, self.weight(n))] if self.rng.random() < 0.5 else [x] * n

    def mean(self, x, axes):
        axes = self.maybe_wrong(axes, lambda: self.rng.choice([[1], [2], [1, 3]]))
        keep = self.maybe_wrong(1, lambda: 0)
        axes = [self.rng.choice([axis, axis - 4]) for axis in axes]
        return self.op(f"ReduceMean<axes={axes},keepdims={keep}>", x)


def erf_gelu(s):
    x = s.sum(s.x, s.random_weight(4)) if s.rng.random() < 0.3 else s.x
    erf = s.op("Erf", s.product(x, times=math.sqrt(0.5)))
    if s.rng.random() < 0.2:
        return s.product(s.again(x), s.sum(s.number(0.5), s.product(erf, times=0.5)))
    return s.product(s.again(x), s.sum(erf, s.number(1)), times=0.5)


def tanh_gelu(s):
    k, c, x = math.sqrt(2 / math.pi), 0.044715, s.x
    if s.rng.random() < 0.5:
        inner = s.product(s.sum(s.again(x), s.product(*s.power(x, 3), times=c)), times=k)
    else:
        inner = s.product(
            s.again(x), s.sum(s.number(1), s.product(*s.power(x, 2), times=c)), times=k
        )
    return s.product(s.again(x), s.sum(s.op("Tanh", inner), s.number(1)), times=0.5)


def quick_gelu(s):
    return s.product(s.again(s.x), s.op("Sigmoid", s.product(s.x, times=1.702)))


def silu(s):
    if s.rng.random() < 0.5:
        return s.product(s.again(s.x), s.op("Sigmoid", s.x))
    negated = s.op("Neg", s.x) if s.rng.random() < 0.5 else s.product(s.x, times=-1)
    return s.product(s.again(s.x), over=s.sum(s.number(1), s.op("Exp", negated)))


def clip(s, x, low, high):
    if s.rng.random() < 0.5:
        return s.op("Clip", x, s.bound(low), s.bound(high))
    steps = s.rng.sample([("Max", low), ("Min", high)], 2)
    for name, bound in steps:
        x = s.op(name, *s.rng.sample([x, s.bound(bound)], 2))
    return x


def hardsigmoid(s):
    if s.rng.random() < 0.5:
        return s.product(clip(s, s.sum(s.x, s.number(3)), 0, 6), times=1 / 6)
    return clip(s, s.sum(s.product(s.x, times=0.2), s.number(0.5)), 0, 1)


def hardswish(s):
    if s.rng.random() < 0.3:
        return s.product(s.again(s.x), s.op("HardSigmoid<alpha=0.16666667>", s.x))
    return s.product(s.again(s.x), clip(s, s.sum(s.x, s.number(3)), 0, 6), times=1 / 6)


def prelu(s):
    x, alpha, form = s.x, s.random_weight(4, 1, 1), s.rng.randrange(5)
    if form == 0:
        below = s.op("Sub", s.again(x), s.op("Abs", x))
        return s.sum(s.op("Relu", x), s.product(alpha, below, times=0.5))
    if form == 1:
        return s.op("Sub", s.op("Relu", x), s.product(alpha, s.op("Relu", s.op("Neg", s.again(x)))))
    if form == 2:
        return s.sum(s.op("Max", x, s.number(0)), s.product(alpha, s.op("Min", s.number(0), x)))
    if form == 3:
        return s.op("Where", s.op("Less", x, s.number(0)), s.product(alpha, s.again(x)), x)
    return s.op("Where", s.op("Greater", x, s.number(0)), x, s.product(alpha, s.again(x)))


def normalize(s, x, variance, axes):
    deviation = s.op("Sqrt", s.sum(variance, s.number(1e-3)))
    scale = [s.random_weight(*[4] * len(axes))] if s.rng.random() < 0.7 else []
    return s.product(x, *scale, over=deviation)


def with_residual(s):
    return s.sum(s.x, s.input(*SHAPE)) if s.rng.random() < 0.3 else s.x


def layer_norm(s):
    x, axes = with_residual(s), s.rng.choice([[3], [2, 3]])
    mean = s.mean(x, axes)
    centered = s.op("Sub", s.again(x), mean)
    if s.rng.random() < 0.25:
        squares = s.mean(s.product(*s.power(x, 2)), axes)
        variance = s.op("Sub", squares, s.product(*s.power(mean, 2)))
    else:
        twin = s.rng.choice([centered, s.op("Sub", x, mean), s.op("Cast<to=1>", centered)])
        variance = s.mean(s.product(*s.power(twin, 2)), axes)
    y = normalize(s, centered, variance, axes)
    return s.sum(y, s.random_weight(4)) if s.rng.random() < 0.7 else y


def rms_norm(s):
    x, axes = with_residual(s), s.rng.choice([[3], [2, 3]])
    return normalize(s, s.again(x), s.mean(s.product(*s.power(x, 2)), axes), axes)


def attention(s):
    def scaled(x):
        return s.product(x, times=s.rng.choice([1, 0.6]))

    k, form = s.input(*SHAPE), s.rng.randrange(4)
    if form == 0:
        flat = s.op("Reshape", k, s.weight([-1, 4, 4], np.int64))
        kt = s.op(
            "Reshape", s.op("Transpose<perm=[0,2,1]>", flat), s.weight([-1, 4, 4, 4], np.int64)
        )
    elif form == 1:
        kt = s.op("Transpose<perm=[0,1,3,2]>", s.op("Transpose<perm=[0,2,1,3]>", k))
    else:
        kt = s.op(f"Transpose<perm={[[0, 1, 3, 2], [0, 2, 3, 1]][form - 2]}>", k)
    scores, form = scaled(s.op("MatMul", scaled(s.x), scaled(kt))), s.rng.randrange(5)
    masked = s.rng.choice([-3, -1e9])
    if form == 1:
        scores = s.sum(scores, s.input(2, 1, 1, 4))
    elif form == 2:
        keep = s.op("Cast<to=1>", s.input(2, 1, 1, 4, dtype=bool))
        scores = s.sum(scores, s.product(s.op("Sub", s.number(1), keep), times=-30))
    elif form == 3:
        scores = s.op("Where", s.input(2, 1, 4, 4, dtype=bool), scores, s.number(masked))
    elif form == 4:
        scores = s.op("Where", s.input(2, 1, 4, 4, dtype=bool), s.number(masked), scores)
    softmax = f"Softmax<axis={s.maybe_wrong(s.rng.choice([-1, 3]), lambda: 2)}>"
    if s.rng.random() < 0.3:
        weights = s.op("Cast<to=1>", s.op(softmax, s.op("Cast<to=11>", scores)))
    else:
        weights = s.op(softmax, scores)
    if s.rng.random() < 0.3:
        weights = s.op("Where", s.op("IsNaN", weights), s.number(0), weights)
    return s.op("MatMul", weights, s.input(*SHAPE))


def batch_norm(s):
    mean, variance, scale, bias = (s.random_weight(4, 1, 1) for _ in range(4))
    deviation = s.op("Sqrt", s.sum(variance, s.number(1e-3)))
    return s.sum(s.product(s.op("Sub", s.x, mean), scale, over=deviation), bias)


# Each function, with the op that it becomes and one that is then gone.
FUNCTIONS = {
    erf_gelu: ("gelu", "erf"),
    tanh_gelu: ("gelu", "tanh"),
    quick_gelu: ("quick_gelu", "sigmoid"),
    silu: ("silu", "multiply"),
    hardsigmoid: ("hardsigmoid", "add"),
    hardswish: ("hardswish", "multiply"),
    prelu: ("prelu", "multiply"),
    layer_norm: ("layer_norm", "add"),
    rms_norm: ("rms_norm", "add"),
    attention: ("attention", "matmul"),
    batch_norm: ("batch_norm", "add"),
}
