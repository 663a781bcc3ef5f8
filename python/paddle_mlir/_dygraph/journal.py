"""Remembers objects as they were before the user's code changed them.

That lets both sides of a branch start from the same state, shows what a loop changes, and leaves
the user's objects as they were.
"""

import copy
from collections import deque
from dataclasses import dataclass, field
from types import CellType, ModuleType
from typing import Any

import numpy as np
import paddle

from paddle_mlir._dygraph.errors import Place, here

# The parts of an object by key. A list is one part, since its length may change.
State = dict[Any, Any]
# Mutable, but not made of parts that a branch could merge.
OPAQUE = (set, deque, bytearray, np.ndarray)


class Items(tuple[Any, ...]):
    """The content of a list."""


class Tracked:
    """An object of ours whose `state` changes."""

    state: State


def read_state(holder: Any) -> State:
    if issubclass(type(holder), Tracked):
        return dict(holder.state)
    if isinstance(holder, CellType):
        try:
            return {0: holder.cell_contents}
        except ValueError:
            return {}
    if isinstance(holder, dict):
        return dict(holder)
    if isinstance(holder, list):
        return {0: Items(holder)}
    if isinstance(holder, OPAQUE):
        return {0: copy.copy(holder)}
    if isinstance(holder, type):
        return {k: v for k, v in vars(holder).items() if not k.startswith("__")}
    names = ["stop_gradient"] if isinstance(holder, paddle.Tensor) else _slots(holder)
    return {name: getattr(holder, name) for name in names if hasattr(holder, name)}


def _slots(holder: Any) -> list[str]:
    return [
        name
        for base in type(holder).__mro__
        for name, member in vars(base).items()
        if type(member).__name__ == "member_descriptor" and "__slots__" in vars(base)
    ]


def write_state(holder: Any, state: State) -> None:
    if issubclass(type(holder), Tracked):
        holder.state = dict(state)
    elif isinstance(holder, CellType):
        holder.cell_contents = state.get(0)
        if not state:
            del holder.cell_contents
    elif isinstance(holder, dict):
        if list(holder) != list(state):
            holder.clear()
        for key, value in state.items():
            holder[key] = value
    elif isinstance(holder, (list, bytearray)):
        holder[:] = state[0]
    elif isinstance(holder, np.ndarray):
        holder[...] = state[0]
    elif isinstance(holder, (set, deque)):
        holder.clear()
        (holder.update if isinstance(holder, set) else holder.extend)(state[0])
    else:
        for name in read_state(holder).keys() - state.keys():
            delattr(holder, name)
        for name, value in state.items():
            setattr(holder, name, value)


def holders_of_attributes(owner: Any) -> list[Any]:
    """What an assignment to an attribute of `owner` may change."""
    if issubclass(type(owner), Tracked):
        return []
    if isinstance(owner, type):
        return [owner]
    if isinstance(owner, ModuleType):
        return [vars(owner)]
    holders = [owner] if isinstance(owner, paddle.Tensor) or _slots(owner) else []
    attributes = getattr(owner, "__dict__", None)
    if attributes is None:
        return holders
    tables = ["_parameters", "_buffers", "_sub_layers", "_non_persistable_buffer_names_set"]
    is_layer = isinstance(owner, paddle.nn.Layer)
    return [*holders, attributes, *(attributes[t] for t in tables if is_layer and t in attributes)]


@dataclass(eq=False)
class Journal:
    start: int
    is_region: bool = False
    before: dict[int, tuple[Any, State]] = field(default_factory=dict)
    after: dict[int, State] = field(default_factory=dict)
    # Outside regions: where each object was first changed.
    places: dict[int, Place] = field(default_factory=dict)

    def read(self, holder: Any) -> State:
        """The state of any object at the time that the journal was closed."""
        return self.after[id(holder)] if id(holder) in self.after else read_state(holder)


class Heap:
    def __init__(self) -> None:
        self.clock = 0
        self._journals: list[Journal] = []
        # The objects are held, so that their ids stay theirs.
        self._births: dict[int, tuple[int, Any]] = {}
        # Containers that stand for one of two, so that a change would have to reach either.
        self.sealed: dict[int, Any] = {}

    def note_birth(self, holder: Any) -> None:
        """An object that is younger than a journal needs no entry in it."""
        if holder is not None:
            self._births.setdefault(id(holder), (self.clock, holder))

    def is_younger(self, holder: Any, journal: Journal) -> bool:
        return self._births.get(id(holder), (-1,))[0] >= journal.start

    def touch(self, holder: Any, owner: Any = None) -> None:
        """Comes before each change. `owner` is the object that `holder` is a part of."""
        for journal in self._journals:
            is_younger = self.is_younger(holder, journal) or self.is_younger(owner, journal)
            if id(holder) not in journal.before and not is_younger:
                journal.before[id(holder)] = holder, read_state(holder)
                if not journal.is_region:
                    journal.places[id(holder)] = here()

    def open(self, is_region: bool = True) -> Journal:
        self.clock += 1
        self._journals.append(Journal(self.clock, is_region))
        return self._journals[-1]

    def close(self) -> None:
        """Undoes the changes since `open`, and keeps them in the journal."""
        journal = self._journals.pop()
        for key, (holder, state) in journal.before.items():
            journal.after[key] = read_state(holder)
            write_state(holder, state)

    def is_older_than_region(self, holder: Any) -> bool:
        """Whether it is known to be from before the innermost branch or loop."""
        journal = self._journals[-1]
        return (
            journal.is_region
            and id(holder) in self._births
            and not self.is_younger(holder, journal)
        )
