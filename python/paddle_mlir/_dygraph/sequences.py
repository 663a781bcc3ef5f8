"""Ranges, lists and axes whose length is known only at run time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import paddle

from paddle_mlir._dygraph import forms
from paddle_mlir._dygraph.checks import require
from paddle_mlir._dygraph.journal import Journal
from paddle_mlir._dygraph.numbers import BUILTINS, length
from paddle_mlir._dygraph.trace import Content, current, refuse
from paddle_mlir._dygraph.values import (
    Array,
    Number,
    Run,
    Symbolic,
    as_integer,
    as_shape,
    content_of,
    has_run,
    integers,
    is_array,
    is_number,
    is_shape,
    is_tensor,
    number,
    op,
    refuse_run,
)


@dataclass
class Indexed:
    length: Any
    get: Callable[[Any], Any]

    def __iter__(self) -> Iterator[Any]:
        refuse("the number of these items is known only at run time; use a `for` statement on them")


def _common_form(items: Any) -> forms.Leaf:
    now = Journal(0)
    parts = [forms.expand(item, now) for item in items]
    leaves: list[forms.Form] = [p.item if isinstance(p, forms.Growing) else p for p in parts]
    item = reduce(forms.join, leaves)
    if not isinstance(item, forms.Leaf):
        refuse("the items of this list must be tensors or numbers of one dtype and rank")
    if item.stale:
        refuse(
            f"an item of this list may share its memory with the tensor written at {item.stale}; "
            "append a clone()"
        )
    return item


def stacked(items: Any) -> tuple[Content, forms.Leaf]:
    """The items of a list, some of which may be runs, along a new first axis."""
    item = _common_form(items)
    return forms.stack_items(item, tuple(items), Journal(0)), item


def _starts(table: Content) -> Content:
    """Where each item of a ragged list begins among the elements."""
    return op("cumsum", op("prod", table, axis=[1]), exclusive=True)


def _sizes(item: forms.Leaf, row: Content) -> list[Any]:
    return [
        number(op("gather", row, axis)) if size is None else size
        for axis, size in enumerate(item.shape)
    ]


def joined(run: Run, axis: int) -> Content:
    """The concatenation of items that may differ on `axis`."""
    assert run.ragged
    (data, table), item = run.ragged, _common_form([run])
    lengths = op("gather", table, axis, axis=1)
    no_item = current().literal([[0] * len(item.shape)], "int64")
    sizes = _sizes(item, op("max", op("concat", table, no_item), axis=[0]))
    sizes[axis] = number(op("sum", lengths))
    if axis > 0:
        # Element [outer, j, inner] is in the item that owns position j of the joined axis.
        outer, inner = math.prod(sizes[:axis]), math.prod(sizes[axis + 1 :])
        counts: Any = Symbolic(lengths)
        ends, place = counts.cumsum(), paddle.arange(sizes[axis])
        owner = (ends <= place.unsqueeze(1)).sum(1)
        rows = paddle.arange(outer).unsqueeze(1) * counts[owner] + place - (ends - counts)[owner]
        first = rows * inner + Symbolic(op("gather", _starts(table), owner))
        data = op("gather", data, first.unsqueeze(2) + paddle.arange(inner))
    return op("reshape", data, integers(sizes), allow_zero=True)


def pick(items: Any, index: Any) -> Any:
    item, position = _common_form(items), content_of(as_integer(index), "int64")
    if None in item.shape:
        data, table = forms.list_items(item, tuple(items), Journal(0))
        sizes = _sizes(item, op("gather", table, position))
        start = number(op("gather", _starts(table), position))
        part = op("slice", data, integers(start), integers(start + math.prod(sizes)), axes=[0])
        content = op("reshape", part, integers(sizes), allow_zero=True)
    else:
        content = op("gather", stacked(items)[0], position)
    if item.kind is Symbolic:
        return Symbolic(content, item.storages)
    return number(content) if item.kind is Number else Array(content)


class Subscripted:
    """A list or tuple under `[]`."""

    def __init__(self, items: Any) -> None:
        self._items = items

    def __getitem__(self, index: Any) -> Any:
        items = self._items
        if is_tensor(index) or is_array(index):
            index = as_integer(index)
        if is_number(index):
            return pick(items, index)
        if not has_run(items):
            if not isinstance(index, slice):
                return items[index]
            return (as_shape if is_shape(items) else fresh)(items[index])
        if isinstance(index, slice):
            refuse_run()
        passed = items[: index + 1] if index >= 0 else items[index:]
        return pick(items, index) if has_run(passed) else items[index]


def fresh(value: Any) -> Any:
    current().heap.note_birth(value)
    return value


def as_indexed(items: Any) -> Indexed | None:
    if isinstance(items, Indexed):
        return items
    if has_run(items):
        frozen = tuple(items)
        return Indexed(length(frozen), lambda i: pick(frozen, i))
    if (is_tensor(items) or is_array(items)) and content_of(items).shape[:1] == (None,):
        return Indexed(length(items), items.__getitem__)
    return None


def unpacked(value: Any, targets: tuple[Any, ...]) -> Any:
    """For `a, (b, c) = value`, whose `targets` are (None, (None, None))."""
    if items := as_indexed(value):
        error = ValueError(f"expected {len(targets)} values to unpack")
        require(items.length == len(targets), error)
        value = [items.get(position) for position in range(len(targets))]
    elif not any(targets):
        return value
    value = list(value)
    if len(value) != len(targets):
        return value
    pairs = zip(value, targets, strict=True)
    return [unpacked(item, inner) if inner else item for item, inner in pairs]


def check_iterator(iterator: Any) -> None:
    """An iterator cannot be wound back for the other side of a branch."""
    if current().heap.is_older_than_region(iterator):
        refuse(
            "this advances an iterator in a branch or loop that depends on a tensor; index a list"
        )


def _range(*bounds: Any) -> Any:
    limits = [
        as_integer(bound) if is_tensor(bound) or is_array(bound) else bound for bound in bounds
    ]
    if not any(map(is_number, limits)):
        return range(*limits)
    start, stop, step = (0, limits[0], 1) if len(limits) == 1 else (*limits, 1)[:3]
    start, stop, step = map(as_integer, (start, stop, step))
    if not is_number(step) and step == 1:
        is_from_zero = not is_number(start) and start == 0
        return (
            Indexed(stop, lambda i: i)
            if is_from_zero
            else Indexed(stop - start, lambda i: start + i)
        )
    return Indexed(-((start - stop) // step), lambda i: start + i * step)


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    items = as_indexed(iterable)
    return (
        Indexed(items.length, lambda i: (start + i, items.get(i)))
        if items
        else fresh(enumerate(iterable, start))
    )


def _reversed(sequence: Any) -> Any:
    items = as_indexed(sequence)
    return (
        Indexed(items.length, lambda i: items.get(items.length - 1 - i))
        if items
        else fresh(reversed(sequence))
    )


def _zip(*iterables: Any, strict: bool = False) -> Any:
    if not any(map(as_indexed, iterables)):
        return fresh(zip(*iterables, strict=strict))
    columns = [
        as_indexed(items)
        or Indexed(
            len(items),
            (items if is_tensor(items) or is_array(items) else Subscripted(items)).__getitem__,
        )
        for items in iterables
    ]
    shortest = BUILTINS[min]([column.length for column in columns])
    return Indexed(shortest, lambda i: tuple(column.get(i) for column in columns))


def _next(iterator: Any, *default: Any) -> Any:
    check_iterator(iterator)
    return next(iterator, *default)


ITERATORS: dict[Any, Callable[..., Any]] = {
    range: _range,
    enumerate: _enumerate,
    reversed: _reversed,
    zip: _zip,
    next: _next,
}
