"""What the front end refuses, and that it leaves Paddle and the user's objects alone."""

import contextlib
import inspect
import random
import re

import numpy as np
import pytest
from eager import check, paddle, seeded, specs
from support import normal

import paddle_mlir

nn, F = paddle.nn, paddle.nn.functional
SPEC = specs([normal(2, 4)])
REFUSED = []


def refused(message):
    """The line that the message must name ends in `# here`."""
    return lambda function: REFUSED.append(pytest.param(function, message, id=function.__name__))


@refused("compute this with paddle functions")
def to_numpy(x):
    return x + np.linalg.norm(x.numpy())  # here


@refused("NumPy cannot take")
def into_numpy(x):
    return np.asarray(x)  # here


@refused("gives only a list of numbers")
def swallowed_refusal(x):
    with contextlib.suppress(BaseException):
        x = x + x.tolist()[0][0]  # here
    return x


@refused("cannot be seen through a view; clone")
def write_to_a_view(x):
    row = x.T[0]
    row[1] = 5
    return x + 1  # here


@refused("cannot be seen through a view")
def write_under_a_view(x):
    flat = x.reshape([-1])
    x.add_(x)
    return flat.sum()  # here


@refused("cannot be seen through a view")
def write_to_one_of_two(x):
    y = x if x.sum() > 0 else x * 2
    y.scale_(2.0)
    return x.sum()  # here


@refused("cannot be seen through a view")
def write_seen_in_the_next_turn(x):
    a, b = x.clone(), x.clone()
    for _ in range(x.shape[0]):
        a.add_(x)
        x = x + b  # here
        a = b = x * 2
    return x


@refused("append a clone")
def write_to_a_listed_tensor(x):
    history, y = [], x.clone()
    for _ in range(x.shape[0]):
        y.add_(x)
        history.append(y)
    y.add_(x)
    return paddle.stack(history)  # here


BUFFER = paddle.zeros([4])


@refused("outlives the call")
def write_to_a_buffer(x):
    BUFFER[:2].add_(x[0, :2])  # here
    return x + BUFFER


@refused("call eval")
def dropout_in_training(x):
    return F.dropout(x)  # here


@refused("poisson")
def unknown_distribution(x):
    return x + paddle.poisson(paddle.ones([4]))  # here


@refused("random numbers")
def python_random(x):
    return x * random.random()  # here


@refused("make it in __init__")
def layer_made_in_forward(x):
    return nn.Linear(4, 2)(x)  # here


@refused("'y' is a float32 tensor of rank 2 on one path and a float32 tensor of rank 0")
def branches_differ_in_rank(x):
    y = x
    if x.sum() < 0:
        pass
    else:
        y = x.sum()
    return y  # here


@refused("'y' is a container of 1 items on one path and None on another")
def none_on_one_path(x):
    y = None
    if x.sum() > 0:
        y = [x]
    return x if y is None else y[0]  # here


@refused("the result is")
def returns_nothing_on_one_path(x):
    if x.sum() > 0:  # here
        return x, x


@refused("KeyError .* is raised in a branch")
def fails_in_a_branch(x):
    if x.sum() > 0:
        x = {}["absent"]  # here
    return x


@refused("ValueError: too large depends on a tensor and is caught")
def catches_what_a_branch_raises(x):
    try:
        if x.sum() > 0:
            raise ValueError("too large")  # here
    except (KeyError, ValueError):
        return -x
    return x


@refused("AssertionError.* is caught")
def suppresses_an_assertion(x):
    with contextlib.suppress(AssertionError):
        assert x.sum() > 0  # here
        x = -x
    return x


@refused("has no truth value")
def condition_of_many_elements(x):
    return x if x > 0 else -x  # here


@refused("known only at run time")
def size_as_a_key(x):
    return {2: x}[x.shape[0]]  # here


@refused("known only at run time")
def dictionary_over_a_dynamic_range(x):
    return {i: x[i] for i in range(x.shape[0])}  # here


@refused("length of this list is known only at run time")
def sorting_of_a_growing_list(x):
    rows = []
    for row in x:
        rows.append(row)
    return sorted(rows)  # here


@refused("advances an iterator")
def iterator_in_a_branch(x):
    numbers = iter([1, 2])
    if x.sum() > 0:
        x = x + next(numbers)  # here
    return x + next(numbers)


@refused("use unsqueeze")
def index_on_which_paddle_and_numpy_disagree(x):
    return x[None, :, None, 2]  # here


@refused("paddle.* is not supported")
def unknown_function(x):
    return paddle.linalg.pinv(x)  # here


@refused("multiplies 4 columns with 3 rows")
def sizes_that_disagree(x):
    return x @ paddle.ones([3, 3])  # here


@pytest.mark.parametrize(("function", "message"), REFUSED)
def test_refusal_names_the_line(function, message):
    lines, first = inspect.getsourcelines(function)
    (offset,) = (i for i, line in enumerate(lines) if line.endswith("# here\n"))
    with pytest.raises(paddle_mlir.Error, match=message) as refusal:
        paddle_mlir.to_static(function, SPEC)
    assert str(refusal.value).startswith(f"{__file__}:{first + offset}: error: ")
    assert str(refusal.value).endswith(lines[offset].strip())
    assert not BUFFER.any()


@pytest.mark.parametrize(
    "spelling",
    [
        "Dropout(0.1)",
        "BatchNorm1D(4)",
        "BatchNorm(4)",
        "MultiHeadAttention(4, 2, 0.1)",
        "LSTM(4, 2, 2, dropout=0.1)",
    ],
)
def test_training_mode_is_refused_where_it_matters(spelling):
    with pytest.raises(paddle_mlir.Error, match=r"training mode.*eval\(\)"):
        paddle_mlir.to_static(eval(spelling, vars(nn).copy()), specs([normal(2, 4, 4)]))


def test_training_mode_is_accepted_where_it_does_not():
    frozen = nn.BatchNorm1D(4, use_global_stats=True)
    with pytest.warns(UserWarning, match="When training"):
        check(
            nn.Sequential(nn.Linear(4, 4), nn.Dropout(0.0), nn.LayerNorm(4), frozen), normal(2, 4)
        )


def test_an_assertion_that_cannot_be_converted_is_dropped_with_a_warning(tmp_path):
    path = tmp_path / "asserting.py"
    path.write_text(
        "def model(x):\n    assert x.shape[1] == 4\n    assert x.pinv().any()\n    return -x\n"
    )
    scope = {}
    exec(compile(path.read_text(), path, "exec"), scope)
    with pytest.warns(UserWarning, match="does not check") as warned:
        check(scope["model"], normal(2, 4))
    assert [warning.lineno for warning in warned] == [3]
    with pytest.raises(AssertionError):
        paddle_mlir.to_static(scope["model"], specs([normal(2, 5)]))


def test_everything_that_is_missing_is_listed_at_once():
    def model(x):
        x = paddle.digamma(x) + 1
        for _ in range(2):
            x = paddle._C_ops.erfinv(x[:, :3])
        return paddle.linalg.qr(x)[1] @ x.T

    with pytest.raises(paddle_mlir.Error) as refusal:
        paddle_mlir.to_static(model, SPEC)
    found = re.findall(r":(\d+): error: (\S+) is not supported", str(refusal.value))
    first = model.__code__.co_firstlineno
    assert [(int(line) - first, name.rpartition(".")[2]) for line, name in found] == [
        (1, "digamma"),
        (3, "erfinv"),
        (4, "qr"),
    ]
    assert paddle.in_dynamic_mode()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: paddle._C_ops.lgamma(x),
        lambda x: paddle._legacy_C_ops.lgamma(x),
        lambda x: paddle.geometric.segment_sum(x, paddle.to_tensor([0, 0])),
        lambda x: x.to_sparse_coo(2),
        lambda x: paddle.fft.rfft(x).abs(),
    ],
)
def test_a_refusal_is_never_paddles_own(function):
    with pytest.raises(paddle_mlir.Error, match="is not supported on a tensor that depends"):
        paddle_mlir.to_static(function, SPEC)


class Notetaker(nn.Layer):
    def __init__(self, ending):
        super().__init__()
        self.linear, self.ending = nn.Linear(4, 4), ending
        self.calls, self.log, self.mask = 0, [], None

    def forward(self, x):
        self.calls += 1
        if self.mask is None:
            self.mask = paddle.to_tensor([1.0, 0.0, 1.0, 1.0])
        self.last = self.linear(x) * self.mask
        self.log.append(self.last)
        self.linear.weight.stop_gradient = True
        return self.ending(self, self.last)


def fail(layer, y):
    raise KeyError("the user's own")


def look_around(layer):
    owners = paddle, F, paddle.Tensor, nn.Layer, paddle._C_ops, type(paddle.static.Variable)
    state = (
        [dict(vars(owner)) for owner in owners],
        repr(vars(layer)),
        layer.linear.weight.stop_gradient,
    )
    return state, paddle.in_dynamic_mode(), paddle.is_grad_enabled(), random.getstate()


@pytest.mark.parametrize(
    ("ending", "error", "message"),
    [
        (lambda layer, y: y, None, ""),
        (fail, KeyError, "the user's own"),
        (lambda layer, y: np.sort(y.numpy()), paddle_mlir.Error, "no data"),
        (lambda layer, y: y * layer.calls, paddle_mlir.Error, "keeps state between calls"),
        (lambda layer, y: y + layer.log[0], paddle_mlir.Error, "previous call"),
    ],
)
def test_everything_is_left_as_it_was(ending, error, message):
    layer = seeded(lambda: Notetaker(ending))
    before = look_around(layer)
    paddle.seed(1)
    with pytest.raises(error, match=re.escape(message)) if error else contextlib.nullcontext():
        paddle_mlir.to_static(layer, SPEC)
    drawn = paddle.rand([2])
    paddle.seed(1)
    assert look_around(layer) == before
    assert drawn.tolist() == paddle.rand([2]).tolist()
