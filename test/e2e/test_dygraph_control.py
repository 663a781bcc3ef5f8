"""Control flow on tensors, with both sides of each branch and loops of 0, 1 and more turns."""

import collections
import dataclasses
import functools

import numpy as np
import pytest
from eager import check, paddle, seeded, specs
from support import normal

import paddle_mlir

nn, F = paddle.nn, paddle.nn.functional
Pair = collections.namedtuple("Pair", "low high")
State = dataclasses.make_dataclass("State", ["x", "notes"])
# Each takes x of shape [batch, 3] and an int64 scalar n. By the op that it must become.
PROGRAMS = []


def becomes(op):
    return lambda function: (
        PROGRAMS.append(pytest.param(function, op, id=function.__name__)) or function
    )


@becomes("if")
def if_elif_else(x, n):
    if n > 3:
        y = x * 2
    elif n:
        y = x + 1
    else:
        y = x[:1]
    return y


@becomes("if")
def on_a_dynamic_size(x, n):
    if x.shape[0] > 1:
        x = x[1] - x
    return x if len(x) % 2 else -x


@becomes("if")
def boolean_operators(x, n):
    total = x.sum()
    if (n > 0 and total > 0) or not (n - 1) or 4 < n < 7:
        x = x + 1
    return x, n and n + 5, n or n - 5, not n


@becomes("if")
def short_circuit_guards_an_index(x, n):
    return x * 2 if n < x.shape[0] and x[n, 0] > 0 else x


@becomes("if")
def early_returns(x, n):
    if n == 0:
        return x, 1
    x = x.exp()
    if x.sum() > 4:
        if n == 1:
            return -x, 2
        x = x / 2
    x = x.unsqueeze(0)
    return x[0] + 1, 3


@becomes("if")
def python_numbers_and_containers(x, n):
    factor, state, pair = 1, {"x": x, "name": "a"}, Pair(x, 0.5)
    if n > 1:
        factor = 3
        state["x"] = x + 1
        pair = Pair(-x, 1.5)
    return state["x"] * factor + pair.low * pair.high, len(state["name"])


@becomes("if")
def records_and_builtins(x, n):
    state = State(x, collections.OrderedDict(count=0))
    if any(x[0, i] > n for i in range(2)) and not all([n > 0, n < 3]):
        state = State(x + 1, collections.OrderedDict(count=2))
    return state.x, state.notes, max(x.sum(), x.mean()), min(n, n * n - 2)


@becomes("if")
def variable_of_one_branch(x, n):
    if n > 0:
        y, _label = x * 2, "unused"
    if n > 1:
        x = x + y
    return x


@becomes("if")
def write_in_a_branch(x, n):
    y = alias = x.clone()
    if n > 1:
        y[:, 0] = 7
    else:
        y.add_(x)
    return alias


@becomes("if")
def helper_with_nonlocal(x, n):
    total = x

    def add(amount):
        nonlocal total
        if amount > 1:
            total = total + amount

    add(n)
    if n < 5:
        add(n * 2)
    return total


@becomes("if")
def inside_with_and_try(x, n):
    with paddle.no_grad():
        try:
            if n > 2:
                return x + 1
        finally:
            x = x * 2
        x = x - 1
    return x


@becomes("while")
def while_on_a_tensor(x, n):
    turns = 0
    while n > 0:
        x = x * 1.5 + turns
        n = n - 1
        turns += 1
    return x, turns


@becomes("while")
def ranges(x, n):
    for i in range(n):
        x = x + i
    for i in range(n, 1, -2):
        x = x * 0.5 + i
    for i in range(1, x.shape[0]):
        x = x + x[i]
    return x


@becomes("while")
def break_continue_else(x, n):
    for i in range(n):
        if i == 1:
            continue
        if i > 3:
            break
        x = x + i
    else:
        x = -x
    return x


@becomes("while")
def return_from_nested_loops(x, n):
    for i in range(n):
        for j in range(i):
            if i * j >= 6:
                return x + 100
            x = x + j
    return x


@becomes("while")
def endless_until_return(x, n):
    while True:
        if n <= 0:
            return x
        x, n = x * 2, n - 1


@becomes("while")
def break_in_a_plain_range(x, n):
    for i in range(5):
        if n == i:
            break
        x = x + 1
    return x, i


@becomes("if")
def break_in_a_plain_list(x, n):
    steps = [F.relu, paddle.exp, lambda v: v - 3]
    for i in range(3):
        if n == i:
            break
        x = steps[i](x)
    for step in steps:
        if x.sum() > 5:
            break
        x = step(x)
    return x


@becomes("while")
def appended_lists(x, n):
    states, sums, counts = [x], [], [0]
    for i in range(n):
        states.append(states[-1] * 0.5 + 1)
        if i % 2 == 0:
            sums.append(states[i].sum(0))
            counts += [i + len(sums)]
    sums.append(x[0])
    return paddle.stack(states, 1), paddle.concat(sums), paddle.to_tensor(counts), len(states)


@becomes("while")
def pieces_after_a_longer_one(x, n):
    pieces = [x]
    for i in range(n):
        pieces.append(x[:, :1] + i)
    return paddle.concat(pieces, 1)


@becomes("while")
def loops_over_rows_and_lists(x, n):
    rows, total = [x[0]], 0
    for i, (row, other) in enumerate(zip(x, reversed(x), strict=False)):
        rows.append(row * i - other.abs())
    for row in rows:
        total = total + row.sum()
    return total


@becomes("while")
def tensor_that_grows(x, n):
    for _ in range(n):
        x = paddle.concat([x, x[:, -1:] + 1], 1)
    return x


@becomes("while")
def writes_in_a_loop(x, n):
    out = paddle.zeros([8, 3])
    for i in range(n):
        out[i] = x.sum(0) + out[i - 1]
    return out


@becomes("while")
def first_assigned_in_the_loop(x, n):
    for i in range(n + 1):
        last = x * i
    return last


@becomes("while")
def swapped_values(x, n):
    a, b = x, x * 2
    while (n := n - 1) >= 0:
        a, b = b, a + b
    return {"a": a, "b": b}


@becomes(None)
def plain_python_stays_python(x, n):
    scale = functools.partial(paddle.scale, scale=2.0)
    for i, name in enumerate(["skip", "go", "stop", "go"]):
        if name == "skip" or x.shape[1] != 3:
            continue
        if name == "stop":
            break
        x = scale(x) + i
    while x.ndim < 4:
        x = x.unsqueeze(0)
    if paddle.ones([2]).sum() > 1 and all(size > 0 for size in x.shape[:2]):
        return x + sum(v for v in (n, n))
    raise AssertionError


@pytest.mark.parametrize(("program", "op"), PROGRAMS)
def test_program(program, op):
    cases = [
        (normal(batch, 3, seed=n) + shift, np.array(n))
        for n, batch, shift in [
            (0, 2, 1),
            (0, 1, -1),
            (1, 1, 1),
            (1, 3, -2),
            (2, 3, 1),
            (3, 4, -1),
            (6, 2, -1),
            (7, 5, 1),
        ]
    ]
    counts = check(program, *((x.astype(np.float32), n) for x, n in cases)).count_ops()
    assert f"paddle.{op}" in counts if op else not {"paddle.if", "paddle.while"} & set(counts)


def test_reading_a_variable_that_no_turn_assigned_is_an_error():
    def last(x, n):
        for i in range(n):
            y = x * i
        return y

    model = paddle_mlir.compile(paddle_mlir.to_static(last, specs([normal(2), np.array(1)])))
    with pytest.raises(
        paddle_mlir.Error, match=r"control\.py:\d+.*'y' is read, but was never assigned"
    ):
        model.run({"x": normal(2), "n": np.array(0)})


def test_a_failure_ends_a_loop():
    def runs_off_the_end(x):
        i = paddle.zeros([], "int64")
        while x[i] < 99:
            i += 1
        return i

    model = paddle_mlir.compile(paddle_mlir.to_static(runs_off_the_end, specs([normal(4)])))
    with pytest.raises(paddle_mlir.Error, match="out of range"):
        model.run({"x": normal(4)})


def test_a_branch_that_fixed_sizes_rule_out_may_be_invalid_for_them():
    module = paddle_mlir.to_static(on_a_dynamic_size, specs([normal(2, 3), np.array(0)]))
    x = normal(1, 3)
    got = paddle_mlir.compile(module, shapes={"x": (1, 3)}).run({"x": x, "n": np.array(0)})
    np.testing.assert_array_equal(got["output0"], x)


class Decoder(nn.Layer):
    """Stops when every sequence has given token 0."""

    def __init__(self):
        super().__init__()
        self.embedding, self.cell, self.head = nn.Embedding(6, 8), nn.GRUCell(8, 8), nn.Linear(8, 6)

    def forward(self, state, limit):
        token = paddle.ones([state.shape[0]], "int64")
        done, tokens = token < 0, [token]
        for _ in range(limit):
            output, state = self.cell(self.embedding(token), state)
            token = paddle.where(done, paddle.zeros_like(token), self.head(output).argmax(-1))
            tokens.append(token)
            done = done | (token == 0)
            if done.all():
                break
        return paddle.stack(tokens, 1), state


def test_greedy_decoder_with_an_early_stop():
    decoder = seeded(Decoder)
    cases = [
        (3 * normal(batch, 8, seed=seed), np.array(limit))
        for seed in range(8)
        for batch, limit in [(1, 0), (2, 1), (1, 12), (2, 12)]
    ]
    check(decoder, *cases)
    turns = {
        decoder(*map(paddle.to_tensor, case))[0].shape[1] - 1 for case in cases if case[1] == 12
    }
    assert 12 in turns and len(turns) > 2
