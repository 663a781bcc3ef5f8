"""Python as people write it: NumPy values, comprehensions, shapes, unpacking and errors."""

import numpy as np
import peers
import pytest
from eager import check, paddle, specs
from support import normal

import paddle_mlir

# Each takes x of shape [batch, 3] and an int64 scalar n.
PROGRAMS = []


def program(function):
    PROGRAMS.append(pytest.param(function, id=function.__name__))


@program
def numpy_in_conditions(x, n):
    y = x * 2 if x.sum().numpy() > 1 else -x
    # Unlike a negative tensor, a negative array is true.
    if (-n).numpy():
        y = y + 1
    if np.any(x.numpy()[:, 0] > 0.5) and x.numpy().max() < 2:
        y = y * 3
    return y, n.numpy() / 2, x.numpy().shape[0]


@program
def numpy_in_ranges_and_loops(x, n):
    total = 0
    for i in range(n.reshape([1]).numpy()[0]):
        x = x + i
    for value in x[:, 0].numpy():
        total = total + value
    while int(n.numpy()) > 1:
        n = n - 2
    return x * total, paddle.to_tensor(x.numpy().astype("int32") // 2), n


@program
def items_and_lists(x, n):
    low, _, high = x[0].tolist()
    return x * x.item(2), x.item(0, n % 3), high - low, sum(x[:, 1].tolist())


@program
def comprehensions_over_a_dynamic_axis(x, n):
    kept = [row * 2 for row in x if row.sum() > 0]
    pairs = [a * b for i, a in enumerate(x) for b in x[: i + 1]]
    return paddle.stack([x[0], *kept]), paddle.stack(pairs), len([i for i in range(n) if i % 2])


@program
def condition_in_a_static_comprehension(x, n):
    return paddle.concat([x, *[x * k for k in (1, 2, 3) if n > k]])


@program
def generators_over_a_dynamic_axis(x, n):
    return (
        sum(row.sum() for row in x),
        max(row[0] for row in x),
        any(row[0] > 1 for row in x),
        all(i < 3 for i in range(n)),
        paddle.stack(list(x)),
    )


@program
def comparing_shapes(x, n):
    y = x[: n + 1]
    same = x.shape == y.shape, x.shape != y.shape, x.shape == (2, 3), x.shape[1:] == (3,)
    listed = 2 in x.shape, x.shape[0] not in (1, 4), x.shape in [[1, 3], [2, 3]]
    return same, listed, tuple(x.shape) == [2, 3], x + y if x.shape == y.shape else x


@program
def unpacking_a_dynamic_axis(x, n):
    (a, _, c), last = paddle.concat([x, x])[: n * 0 + 2 + x.shape[0]][-2:]
    return a * c + last, np.prod(x.shape) + 0


@program
def list_of_items_of_different_sizes(x, n):
    parts = [x[:1]]
    for i in range(n):
        parts.append(x.tile([i + 1, 1]) + i)
    columns = [part.T for part in parts]
    return (
        paddle.concat(parts),
        paddle.concat(columns, 1),
        parts[-1],
        parts[int(n) // 2],
        len(parts),
    )


@program
def edits_of_a_list_that_grew(x, n):
    rows = [x[0] * 2]
    for row in x:
        rows.extend([row, -row])
    last = rows.pop()
    rows[int(n) % 2] = last * 3
    rows.insert(int(n), rows.pop(1) + 1)
    rows.reverse()
    return paddle.stack(rows), paddle.stack(rows[::-2]), paddle.stack([last, *rows[1 : int(n)]])


@program
def lists_from_a_dynamic_axis(x, n):
    doubled = map(lambda row: row * 2, paddle.unbind(x))
    return paddle.stack(list(doubled)), paddle.concat([x] * x.shape[0])


@program
def none_until_the_first_iteration(x, n):
    total, extra = None, None
    for row in x:
        total = row if total is None else total + row
    if n > 1:
        extra = x * 2
    if extra is not None:
        total = total + extra.sum()
    return total, isinstance(extra, paddle.Tensor)


@program
def accumulator_that_gains_an_axis(x, n):
    total = paddle.zeros([1])
    for row in x:
        total = total + row.unsqueeze(0)
    return total


@program
def writes_through_an_index(x, n):
    y = x * 1
    for i in range(y.shape[0]):
        y[i][0] = 1.0
    row = y[0]
    row[1] *= 2
    row[2] = 5
    return y, row


@program
def control_flow_functions(x, n):
    flow = paddle.static.nn
    return (
        flow.cond(n > 1, lambda: x, lambda: -x),
        flow.case([(n > 3, lambda: x), (n > 0, lambda: x * 2), (n > 9, lambda: -x)]),
        flow.switch_case(n, {0: lambda: x, 3: lambda: -x, 1: lambda: x * 2}),
        flow.while_loop(lambda i, y: i < n, lambda i, y: [i + 1, y * 2], [n * 0, x * 1]),
    )


@program
def sizes_in_numpy_and_other_conversions(x, n):
    sizes = np.sqrt(x.shape[0]), np.ceil(x.shape[0] / 2), np.array(x.shape), x.shape.numel()
    return sizes, paddle.assign(x.shape[0]), x.to("float64"), paddle.nn.Softmax()(x), x.nansum(1)


@program
def reshape_in_place_leaves_other_views_alone(x, n):
    a, b, _ = paddle.split(x * 2, 3, 1)
    paddle.reshape_(a, [1, -1])
    return a, b


@program
def errors_that_do_not_happen(x, n):
    assert x.shape[0] > 0, "no rows"
    for i in range(n):
        if i > 100:
            raise ValueError(f"too many turns: {i}")
        x = x + 1
    if n >= 0:
        return x
    raise NotImplementedError


@pytest.mark.parametrize("function", PROGRAMS)
def test_program_matches_paddle(function):
    sizes = [(2, 0), (1, 1), (4, 5), (2, 3)]
    check(function, *((normal(batch, 3, seed=n), np.array(n)) for batch, n in sizes))


def asserts(x, n):
    assert n < 3, "n is {too} large"
    return x


def asserts_a_size(x, n):
    assert x.shape[0] > n
    return n


def raises_in_a_branch(x, n):
    if x.shape[0] > 1:
        if n > 2:
            raise ValueError("%d is too large" % n)  # noqa: UP031
        x = -x
    return x


def raises_to_end_a_loop(x, n):
    while n > 2:
        n = n + 1
        if n > 50:
            raise RuntimeError("it diverges")
    return x


def raises_when_nothing_is_found(x, n):
    for i in range(3):
        if n == i:
            return x * i
    raise KeyError("not found")


def unpacks_too_many(x, n):
    (only,) = x[:n]
    return only


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(
    ("function", "line", "text"),
    [
        (asserts, 1, "AssertionError: n is .too. large"),
        (asserts_a_size, 1, r"AssertionError: assert x.shape\[0\] > n"),
        (raises_in_a_branch, 3, "ValueError: .* is too large"),
        (raises_to_end_a_loop, 4, "RuntimeError: it diverges"),
        (raises_when_nothing_is_found, 4, "KeyError: 'not found'"),
        (unpacks_too_many, 1, "ValueError: expected 1 values to unpack"),
    ],
)
def test_an_error_that_depends_on_a_tensor_is_raised_at_run_time(function, line, text, optimize):
    x = normal(2, 3)
    with pytest.raises(Exception, match=r"."):
        function(paddle.to_tensor(x), paddle.to_tensor(3))
    model = paddle_mlir.compile(check(function, (x, np.array(1))), optimize=optimize)
    place = rf"python\.py:{function.__code__.co_firstlineno + line}:"
    with pytest.raises(paddle_mlir.Error, match=f"{place}.*{text}"):
        model.run({"x": x, "n": np.array(3)})


def test_a_loop_that_changes_a_rank_must_run():
    def widen(x, n):
        total = paddle.zeros([1])
        for _ in range(n):
            total = total + x
        return total

    model = paddle_mlir.compile(check(widen, (normal(2, 3), np.array(2))))
    with pytest.raises(paddle_mlir.Error, match="must run at least once"):
        model.run({"x": normal(2, 3), "n": np.array(0)})


def test_reading_a_tensor_that_is_none_is_an_error():
    def optional(x, n):
        y = x if n > 0 else None
        return x + y

    model = paddle_mlir.compile(check(optional, (normal(2, 3), np.array(2))))
    with pytest.raises(paddle_mlir.Error, match="is read, but is None"):
        model.run({"x": normal(2, 3), "n": np.array(0)})


@pytest.mark.parametrize("suffix", [".onnx", ".json"])
def test_a_written_file_fails_too(suffix, tmp_path):
    x, path = normal(2, 3), tmp_path / f"model{suffix}"
    paddle_mlir.to_static(asserts, specs([x, np.array(1)])).optimize().save(path)
    run = (peers.onnxruntime_runner if suffix == ".onnx" else peers.paddle_runner)(path)
    assert np.array_equal(*run({"x": x, "n": np.array(1)}).values(), x)
    with pytest.raises(Exception, match=r"(?i)index|indices"):
        run({"x": x, "n": np.array(3)})
