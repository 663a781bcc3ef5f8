"""Branches and loops on a condition that is known only at run time."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CellType
from typing import Any

from paddle_mlir._dygraph import forms
from paddle_mlir._dygraph.checks import is_deliberate, require
from paddle_mlir._dygraph.errors import Place, Refusal, choose_place, frames_of, here
from paddle_mlir._dygraph.forms import UNSET, UNUSED, Conflict, Form
from paddle_mlir._dygraph.journal import Journal, read_state, write_state
from paddle_mlir._dygraph.numbers import negate
from paddle_mlir._dygraph.trace import Block, Content, current, refuse
from paddle_mlir._dygraph.values import content_of, is_number, is_symbolic

# A loop's types reach a fixed point in three or four rounds of tracing.
MAX_ROUNDS = 32


class Scope:
    """The variables that a region may assign with no call that announces it."""

    def __init__(self, cells: dict[str, CellType], shared: list[Any]) -> None:
        self.names = {id(cell): name for name, cell in cells.items()}
        # `jumped` skips the rest of this iteration or function, and `leaving` also ends the loop.
        self.flow: dict[str, Any] = {
            "jumped": False,
            "leaving": False,
            "returned": False,
            "result": UNUSED,
        }
        self.holders = [*cells.values(), self.flow, *shared]
        for holder in (*cells.values(), self.flow):
            current().heap.note_birth(holder)


@dataclass
class Slot:
    holder: Any
    key: Any
    form: Form

    def read(self, journal: Journal, scope: Scope) -> Any:
        has_returned = journal.read(scope.flow)["returned"] is True
        if has_returned and id(self.holder) in scope.names:
            return UNUSED
        return journal.read(self.holder).get(self.key, UNSET)

    def write(self, value: Any) -> None:
        current().heap.touch(self.holder)
        state = read_state(self.holder) | {self.key: value}
        write_state(self.holder, {key: part for key, part in state.items() if part is not UNSET})


_STAND_INS = {
    "Symbolic": "a tensor that depends on the inputs",
    "Array": "an array that depends on the inputs",
    "Number": "a number that is known only at run time",
    "RunTimeSize": "a number that is known only at run time",
}


def explain_error(error: Exception) -> str | None:
    """Why the user's code has raised this, if that is our doing."""
    if found := re.search(
        r"(\w+)\(\): argument.* must be .*\b(Symbolic|Number|Array)\b", str(error)
    ):
        return f"Paddle's {found[1]} is not supported on {_STAND_INS[found[2]]}"
    if isinstance(error, (TypeError, AttributeError)):
        # Python's message names the class that stands in for a tensor or a number.
        for stand_in, meaning in _STAND_INS.items():
            if re.search(rf"\b{stand_in}\b", str(error)):
                return f"this is not supported on {meaning} ({error})"
    if not isinstance(error, NameError):
        return None
    conflicts = current().conflicts.items()
    return next((reason for name, reason in conflicts if f"'{name}'" in str(error)), None)


class _Raised(BaseException):
    """The body of a region ends in a `raise`."""

    def __init__(self, error: Exception) -> None:
        self.error = error
        self.place = choose_place(frames_of(error))


def _run(scope: Scope, block: Block, body: Callable[[], None]) -> Journal:
    trace = current()
    journal = trace.heap.open()
    try:
        with trace.inside(block):
            for holder in scope.holders:
                trace.heap.touch(holder)
            body()
    except Exception as error:
        reason = explain_error(error)
        if not reason and is_deliberate(error):
            raise _Raised(error) from None
        message = reason or (
            f"{type(error).__name__} ({error}) is raised in a branch or loop that depends on a "
            "tensor, by something other than `raise` or `assert`"
        )
        refuse(message, choose_place(frames_of(error)))
    finally:
        trace.heap.close()
    return journal


def _changes(journal: Journal) -> Iterator[tuple[Any, Any]]:
    for identity, (holder, before) in journal.before.items():
        after = journal.after[identity]
        for key in before | after:
            if not forms.is_same(before.get(key, UNSET), after.get(key, UNSET)):
                yield holder, key


def _is_stale_flag(holder: Any, key: Any) -> bool:
    return is_symbolic(holder) and key == "stale"


def _check(slot: Slot, values: list[Any], scope: Scope, place: Place) -> None:
    """A variable that the paths disagree on is unbound, which is an error only if it is read."""
    name = scope.names.get(id(slot.holder))
    reason = slot.form.reason if isinstance(slot.form, Conflict) else None
    if name is None and any(value is UNSET for value in values):
        reason = "is assigned on some paths only"
    if reason is None:
        return
    advice = f"give it one type, dtype and rank before and throughout the branch or loop at {place}"
    if name:
        current().conflicts[name] = f"'{name}' {reason}; {advice}"
    elif slot.holder is scope.flow or slot.key == "value":
        refuse(f"the result {reason}; make all of one type, dtype and rank", place)
    else:
        what = repr(slot.key) if isinstance(slot.key, str) else f"a {type(slot.holder).__name__}"
        refuse(f"{what} {reason}; {advice}", place)


def _flatten(slots: list[Slot], journal: Journal, scope: Scope) -> list[int]:
    return [
        current().read(content)
        for slot in slots
        for content in forms.flatten(slot.form, slot.read(journal, scope), journal)
    ]


def _assign(slots: list[Slot], contents: list[Content], scope: Scope) -> None:
    remaining = iter(contents)
    for slot in slots:
        own = list(itertools.islice(remaining, sum(1 for _ in forms.types(slot.form))))
        for content in own:
            content.variable = scope.names.get(id(slot.holder), "")
        value = forms.build(slot.form, iter(own))
        slot.write(UNSET if value is UNUSED and isinstance(slot.holder, CellType) else value)


def branch(
    scope: Scope, condition: Any, then: Callable[[], None], otherwise: Callable[[], None]
) -> None:
    trace, place = current(), here()
    test = trace.read(content_of(condition))
    blocks = [trace.create_block()[0] for _ in range(2)]
    journals: list[Journal] = []
    try:
        for block, body in zip(blocks, (then, otherwise), strict=True):
            journals.append(_run(scope, block, body))
    except _Raised as raised:
        # There is no branch: the program fails unless it takes the other side.
        for block in blocks:
            block.is_discarded = True
        require(condition if journals else negate(condition), raised.error, raised.place)
    if len(journals) < 2:
        return (then if journals else otherwise)()
    changes = {
        (id(holder), key): holder for journal in journals for holder, key in _changes(journal)
    }
    slots, stale = [], []
    for (_, key), holder in changes.items():
        slot = Slot(holder, key, Conflict(""))
        values = [slot.read(journal, scope) for journal in journals]
        if _is_stale_flag(holder, key):
            stale.append((slot, values[0] or values[1]))
            continue
        slot.form = forms.join(*map(forms.describe, values, journals))
        _check(slot, values, scope, place)
        slots.append(slot)
    arguments: list[Any] = [test]
    for block, journal in zip(blocks, journals, strict=True):
        with trace.inside(block):
            arguments += [block.id, _flatten(slots, journal, scope)]
    _assign(slots, [*map(trace.wrap, trace.record(trace.recorder.add_if, *arguments))], scope)
    for slot, written in stale:
        slot.write(written)


def _sharing(slots: list[Slot]) -> list[bool]:
    """Which of a loop's tensors may share memory, with each other or with the model's state."""
    leaves = [leaf.storages for slot in slots for leaf in forms.leaves(slot.form)]
    leaves += [frozenset(slot.holder.storages) for slot in slots if is_symbolic(slot.holder)]
    pairs = [bool(a & b) for i, a in enumerate(leaves) for b in leaves[:i]]
    return pairs + [any(storage.is_persistent for storage in leaf) for leaf in leaves]


def loop(scope: Scope, condition: Any, iterate: Callable[[], Any], may_peel: bool = True) -> None:
    """`iterate` runs the body and gives the next condition.

    It is traced again and again, until the types that the loop carries reach a fixed point. If
    the first iteration changes the rank or dtype of a variable that the next one reads, as in
    `total = zeros([1]); for row in x: total = total + row`, it is peeled off, and must then run.
    """
    trace, place = current(), here()
    refusal = trace.refusal
    test = trace.read(content_of(condition))
    outside = Journal(trace.heap.clock + 1)
    carried: dict[tuple[int, Any], Slot] = {}
    for _ in range(MAX_ROUNDS):
        slots = list(carried.values())
        block, arguments = trace.create_block([t for slot in slots for t in forms.types(slot.form)])
        again: list[int] = []

        def body(
            slots: list[Slot] = slots,
            arguments: list[Content] = arguments,
            again: list[int] = again,
        ) -> None:
            _assign(slots, arguments, scope)
            again.append(trace.read(content_of(iterate())))

        try:
            journal = _run(scope, block, body)
        except _Raised as raised:
            block.is_discarded = True
            return require(negate(condition), raised.error, raised.place)
        except Refusal:
            if not may_peel or not any(isinstance(slot.form, Conflict) for slot in slots):
                raise
            trace.refusal, block.is_discarded = refusal, True
            reason = "this loop changes the type of a variable, and so must run at least once"
            require(condition, RuntimeError(reason), place)
            condition = iterate()
            while condition is True:
                condition = iterate()
            return loop(scope, condition, iterate, False) if is_number(condition) else None
        before = [slot.form for slot in slots], _sharing(slots)
        is_fixed_point = True
        for holder, key in _changes(journal):
            if _is_stale_flag(holder, key):
                Slot(holder, key, Conflict("")).write(journal.read(holder)[key])
                is_fixed_point = False
            elif (id(holder), key) not in carried:
                first = forms.describe(read_state(holder).get(key, UNSET), outside)
                carried[id(holder), key] = Slot(holder, key, first)
        slots = list(carried.values())
        for slot in slots:
            value = slot.read(journal, scope)
            slot.form = forms.join(slot.form, forms.describe(value, journal))
            _check(slot, [slot.read(outside, scope), value], scope, place)
        if is_fixed_point and before == ([slot.form for slot in slots], _sharing(slots)):
            with trace.inside(block):
                again += _flatten(slots, journal, scope)
            inits = [test, *_flatten(slots, outside, scope)]
            results = trace.record(trace.recorder.add_while, inits, block.id, again)
            return _assign(slots, [*map(trace.wrap, results)], scope)
        block.is_discarded = True
    refuse(
        "the Python objects that this loop changes reach no fixed point; keep its state in tensors",
        place,
    )
