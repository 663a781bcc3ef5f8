"""What rewritten code calls in place of Python's own control flow."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import CellType
from typing import Any

from paddle_mlir._dygraph import regions
from paddle_mlir._dygraph.errors import Refusal
from paddle_mlir._dygraph.numbers import truth
from paddle_mlir._dygraph.sequences import Indexed, as_indexed, check_iterator
from paddle_mlir._dygraph.trace import current, refuse
from paddle_mlir._dygraph.values import is_number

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
