"""What rewritten code calls in place of Python's own control flow."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from types import CellType
from typing import Any

from paddle_mlir._dygraph import regions
from paddle_mlir._dygraph.errors import Refusal, here
from paddle_mlir._dygraph.numbers import BUILTINS, truth
from paddle_mlir._dygraph.sequences import Indexed, as_indexed, check_iterator
from paddle_mlir._dygraph.trace import current, refuse
from paddle_mlir._dygraph.values import has_run, is_number, is_tensor

Body = Callable[[], Any]
# A `range` with a `break` on a tensor is unrolled if its body needs a plain index, up to here.
MAX_UNROLLED = 1024


def _nothing() -> None:
    pass


def _cells(function: Any) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


class Frame(regions.Scope):
    """One call of a rewritten function. The lambdas only name variables, to give their cells."""

    def __init__(self, own: Body, nonlocals: Body, module: dict[str, Any] | None = None) -> None:
        shared = [*_cells(nonlocals).values(), *([] if module is None else [module])]
        super().__init__(_cells(own), shared)
        for holder in shared:
            current().heap.touch(holder)

    def jump(self, leaving: bool) -> None:
        self.flow.update(jumped=True, leaving=leaving)

    def leave(self, result: Any = None) -> None:
        self.flow.update(jumped=True, leaving=True, returned=True, result=result)

    @property
    def result(self) -> Any:
        return self.flow["result"]

    def if_(self, condition: Any, then: Body, otherwise: Body = _nothing) -> None:
        condition = truth(condition)
        if is_number(condition):
            regions.branch(self, condition, then, otherwise)
        else:
            (then if condition else otherwise)()

    def unless_jumped(self, in_loop: bool, rest: Body) -> None:
        """Runs what follows a statement that may have jumped. Outside a loop, that is `return`."""
        known = ["jumped"] if in_loop else ["jumped", "leaving", "returned"]
        self.if_(
            self.flow["jumped"],
            lambda: self.flow.update(dict.fromkeys(known, True)),
            lambda: self._resume(rest),
        )

    def _turn(self, body: Body) -> None:
        self._resume(body)
        self.flow["jumped"] = False

    def _loop(self, run: Body, otherwise: Body | None) -> None:
        # Flags can be set already in a `finally`.
        pending = dict(self.flow)
        self.flow.update(jumped=False, leaving=False, returned=False)
        run()
        left, returned = self.flow["leaving"], self.flow["returned"]
        self.flow.update(jumped=returned, leaving=returned)
        if otherwise:
            self.if_(left, _nothing, lambda: self._resume(otherwise))
        if pending["jumped"] is True and self.flow["jumped"] is False:
            self.flow.update(pending)

    def _resume(self, body: Body) -> None:
        self.flow.update(jumped=False, leaving=False, returned=False)
        body()

    def _repeat(self, test: Body, body: Body) -> None:
        def goes_on() -> Any:
            return choose(self.flow["leaving"], lambda: False, lambda: truth(test()))

        def iterate() -> Any:
            self._turn(body)
            return goes_on()

        condition = goes_on()
        while condition is True:
            condition = iterate()
        if is_number(condition):
            regions.loop(self, condition, iterate)

    def while_(self, test: Body, body: Body, otherwise: Body | None = None) -> None:
        self._loop(lambda: self._repeat(test, body), otherwise)

    def _count(self, items: Indexed, start: int, body: Callable[[Any], None]) -> None:
        counter = {"position": start}
        current().heap.note_birth(counter)

        def step() -> None:
            position = counter["position"]
            current().heap.touch(counter)
            counter["position"] = position + 1
            body(items.get(position))

        self._repeat(lambda: counter["position"] < items.length, step)

    def _count_rest(self, rest: range, body: Callable[[Any], None]) -> bool:
        """Loops over the iterations that a `break` on a tensor may skip, if the body allows."""
        trace = current()
        refusal = trace.refusal
        try:
            self._count(Indexed(len(rest), lambda i: rest.start + i * rest.step), 0, body)
        except Refusal:
            if len(rest) > MAX_UNROLLED:
                raise
            trace.refusal = refusal
            return False
        return True

    def _iterate(self, items: Iterable[Any], body: Callable[[Any], None]) -> None:
        may_count = isinstance(items, range)
        for position, item in enumerate(items, 1):
            self.if_(self.flow["leaving"], _nothing, partial(self._turn, partial(body, item)))
            if self.flow["leaving"] is True:
                return
            if may_count and is_number(self.flow["leaving"]) and isinstance(items, range):
                may_count = False
                if self._count_rest(items[position:], body):
                    return
            if is_number(self.flow["leaving"]) and position > MAX_UNROLLED:
                refuse("this loop would be unrolled too often; use `while` or range()")

    def for_(self, items: Any, body: Callable[[Any], None], otherwise: Body | None = None) -> None:
        indexed = as_indexed(items)
        if isinstance(items, Iterator):
            check_iterator(items)
        self._loop(
            lambda: self._count(indexed, 0, body) if indexed else self._iterate(items, body),
            otherwise,
        )


def choose(condition: Any, then: Body, otherwise: Body) -> Any:
    condition = truth(condition)
    if not is_number(condition):
        return then() if condition else otherwise()
    scope = regions.Scope({}, [])
    regions.branch(
        scope,
        condition,
        lambda: scope.flow.update(result=then()),
        lambda: scope.flow.update(result=otherwise()),
    )
    return scope.flow["result"]


def and_(first: Any, second: Body) -> Any:
    return choose(first, second, lambda: first)


def or_(first: Any, second: Body) -> Any:
    return choose(first, lambda: first, second)


def _until(decides: bool, items: Iterable[Any]) -> Any:
    if as_indexed(items):
        refuse("any() and all() need a static number of items; use the tensor's own method")
    remaining = iter(items)
    for item in remaining:
        condition = truth(item)
        if is_number(condition):
            rest = partial(_until, decides, remaining)
            return (or_ if decides else and_)(condition, rest)
        if condition is decides:
            return decides
    return not decides


def _best(function: Any, beats: Callable[[Any, Any], Any], *arguments: Any, **keywords: Any) -> Any:
    items = arguments[0] if len(arguments) == 1 else arguments
    if (
        keywords
        or not isinstance(items, (list, tuple))
        or has_run(items)
        or not any(map(is_tensor, items))
    ):
        return BUILTINS[function](*arguments, **keywords)
    return reduce(lambda best, item: choose(beats(item, best), lambda: item, lambda: best), items)


# The builtins that branch on their items.
BRANCHING: dict[Any, Callable[..., Any]] = {
    any: partial(_until, True),
    all: partial(_until, False),
    max: partial(_best, max, operator.gt),
    min: partial(_best, min, operator.lt),
}


def compare(left: Any, relation: Callable[[Any, Any], Any], right: Body, *more: Any) -> Any:
    """a < b < c"""
    middle = right()
    holds = relation(left, middle)
    return and_(holds, lambda: compare(middle, *more)) if more else holds


def holds(test: Body) -> bool:
    """For `assert`. The converted program cannot raise, so it drops one that it would decide."""
    trace, place = current(), here()
    refusal = trace.refusal
    try:
        condition = truth(test())
    except Refusal:
        trace.refusal = refusal
    else:
        if not is_number(condition):
            return bool(condition)
    warnings.warn_explicit(
        "this assertion depends on the inputs, and the converted program does not check it",
        UserWarning,
        place.file,
        place.line,
    )
    return True
