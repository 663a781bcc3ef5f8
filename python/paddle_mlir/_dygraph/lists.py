"""Edits of a list whose length, or the position of the edit, is known only at run time.

Each builds the new list with a loop, from a function that gives the item at each position.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from paddle_mlir._dygraph.checks import require
from paddle_mlir._dygraph.expressions import add, each, listed
from paddle_mlir._dygraph.numbers import BUILTINS, length
from paddle_mlir._dygraph.sequences import ITERATORS, Subscripted, pick
from paddle_mlir._dygraph.statements import choose
from paddle_mlir._dygraph.values import (
    as_integer,
    has_run,
    is_array,
    is_number,
    is_tensor,
    refuse_run,
)


def collect(count: Any, get: Callable[[Any], Any]) -> list[Any]:
    """`[get(i) for i in range(count)]`"""

    def fill(out: list[Any], places: Any) -> None:
        for place in places:
            add(out, get(place))

    return listed(lambda out: each(ITERATORS[range](count), partial(fill, out)))


def _plain(index: Any) -> Any:
    return as_integer(index) if is_tensor(index) or is_array(index) else index


def _clamped(index: Any, count: Any, low: Any, high: Any) -> Any:
    """A bound of a slice, counted from the front."""
    return BUILTINS[min](BUILTINS[max](index + count * (index < 0), low), high)


class Edited:
    """A list or tuple under `[]`, or a list whose method is called."""

    def __init__(self, items: Any) -> None:
        self._items = items

    def _is_plain(self, *indices: Any) -> bool:
        return not has_run(self._items) and not any(map(is_number, indices))

    def _position(self, index: Any) -> Any:
        count = length(self._items)
        require((-count <= index) & (index < count), IndexError("list index out of range"))
        return index + count * (index < 0)

    def _rebuild(self, growth: int, get: Callable[[Callable[[Any], Any], Any], Any]) -> None:
        old = tuple(self._items)
        self._items[:] = collect(
            length(old) + growth, lambda place: get(Subscripted(old).__getitem__, place)
        )

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return Subscripted(self._items)[index]
        start, stop, step = map(_plain, (index.start, index.stop, index.step))
        if self._is_plain(start, stop):
            return Subscripted(self._items)[start:stop:step]
        old, count, step = tuple(self._items), length(self._items), 1 if step is None else int(step)
        low, high = (0, count) if step > 0 else (-1, count - 1)
        first, last = (low, high) if step > 0 else (high, low)
        first = first if start is None else _clamped(start, count, low, high)
        last = last if stop is None else _clamped(stop, count, low, high)
        return collect(-((first - last) // step), lambda place: pick(old, first + place * step))

    def __setitem__(self, index: Any, value: Any) -> None:
        index = _plain(index)
        if self._is_plain(index):
            self._items[index] = value
            return
        if isinstance(index, slice):
            refuse_run()
        position = self._position(index)
        self._rebuild(0, lambda old, i: choose(i == position, lambda: value, lambda: old(i)))

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            self.pop(index)
        elif has_run(self._items):
            refuse_run()
        else:
            del self._items[index]

    def pop(self, index: Any = -1, /) -> Any:
        index = _plain(index)
        is_before_runs = not is_number(index) and not has_run(
            self._items[: index + 1] if index >= 0 else self._items[index:]
        )
        if is_before_runs:
            return self._items.pop(index)
        position = self._position(index)
        item = pick(self._items, position)
        self._rebuild(-1, lambda old, i: old(i + (i >= position)))
        return item

    def insert(self, index: Any, value: Any, /) -> None:
        index = _plain(index)
        if self._is_plain(index) or (not is_number(index) and index == 0):
            self._items.insert(index, value)
            return
        count = length(self._items)
        position = _clamped(index, count, 0, count)
        self._rebuild(
            1, lambda old, i: choose(i == position, lambda: value, lambda: old(i - (i > position)))
        )

    def reverse(self) -> None:
        self._items[:] = self[::-1]
