"""What the values of a variable on several paths have in common.

A form says which parts are the same everywhere, and which must be results of a region. `flatten`
takes those out of one path's value, and `build` makes the value that follows the region.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field, is_dataclass, replace
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from paddle_mlir._dygraph.errors import Place
from paddle_mlir._dygraph.journal import OPAQUE, Items, Journal
from paddle_mlir._dygraph.trace import Content, Shape, current
from paddle_mlir._dygraph.values import (
    Array,
    Number,
    Run,
    Storage,
    Symbolic,
    content_of,
    integers,
    is_array,
    is_number,
    is_scalar,
    is_symbolic,
    is_tensor,
    op,
    reshaped,
    scalar_dtype,
    sizes_of,
    storages_of,
)

# A variable that is unbound, and one that nothing will read on this path.
UNSET, UNUSED = object(), object()


def is_same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if type(a) is not type(b) or is_number(a):
        return False
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    if isinstance(a, OPAQUE):
        return bool(np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b)
    return bool((is_scalar(a) or isinstance(a, (str, bytes))) and a == b)


@dataclass(frozen=True, eq=False)
class Fixed:
    """One Python object on all paths."""

    value: Any
    journal: Journal

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and is_same(self.value, other.value)


@dataclass(frozen=True)
class Leaf:
    kind: type
    dtype: str
    shape: Shape
    may_be_unset: bool = False
    stale: Place | None = None
    storages: frozenset[Storage] = field(default=frozenset(), compare=False)
    may_be_none: bool = False


@dataclass(frozen=True)
class Container:
    kind: type
    keys: tuple[Any, ...]
    items: tuple[Form, ...]
    # Lists and dicts from outside the region that this one would stand for.
    outer: tuple[Any, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Growing:
    """The items of a list from some place on."""

    item: Leaf


@dataclass(frozen=True)
class Conflict:
    reason: str = field(compare=False)


Form = Fixed | Leaf | Container | Growing | Conflict


def _is_record(value: Any) -> bool:
    is_data = is_dataclass(value) or type(value) is SimpleNamespace
    return is_data and not isinstance(value, type) and hasattr(value, "__dict__")


def _is_outer(value: Any, journal: Journal) -> bool:
    """Whether the value means the same after the region."""
    heap = current().heap
    if type(value) is Run:
        value = value.tensor
    if type(value) is Content:
        return value.constant is not None or current().is_visible(value.block)
    if is_symbolic(value) or is_number(value) or is_array(value):
        return not heap.is_younger(value, journal)
    if _is_record(value) and heap.is_younger(value, journal):
        value = vars(value)
    if not isinstance(value, (list, tuple, dict)) or id(value) in journal.before:
        return True
    return all(
        _is_outer(item, journal) for item in (value.values() if isinstance(value, dict) else value)
    )


def describe(value: Any, journal: Journal) -> Form:
    return Fixed(value, journal) if _is_outer(value, journal) else expand(value, journal)


def _parts(value: Any, journal: Journal) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    if isinstance(value, dict) or _is_record(value):
        state = journal.read(value if isinstance(value, dict) else vars(value))
        return tuple(state), tuple(state.values())
    return (), tuple(journal.read(value)[0] if isinstance(value, list) else value)


def _content(value: Any, journal: Journal) -> Content:
    content: Content = journal.read(value)["content"] if is_symbolic(value) else content_of(value)
    return content


def expand(value: Any, journal: Journal) -> Form:
    if type(value) is Run:
        stack = expand(value.tensor, journal)
        assert isinstance(stack, Leaf)
        return Growing(
            replace(stack, kind=Number if value.holds_numbers else Symbolic, shape=stack.shape[1:])
        )
    if is_scalar(value) and not is_number(value):
        return Leaf(Number, scalar_dtype(value), ())
    if is_tensor(value) or is_number(value) or type(value) in (Array, Content):
        content = _content(value, journal)
        stale = journal.read(value)["stale"] if is_symbolic(value) else None
        kind = Symbolic if is_tensor(value) else Number if is_number(value) else type(value)
        return Leaf(
            kind,
            content.dtype,
            content.shape,
            bool(content.is_set),
            stale,
            frozenset(storages_of(value)),
            content.may_be_none,
        )
    is_plain = type(value) in (list, tuple, dict, OrderedDict, Items)
    if is_plain or hasattr(type(value), "_make") or _is_record(value):
        keys, items = _parts(value, journal)
        is_outer = not isinstance(value, tuple) and not current().heap.is_younger(value, journal)
        forms = tuple(describe(item, journal) for item in items)
        return Container(type(value), keys, forms, outer=(value,) if is_outer else ())
    return Fixed(value, journal)


def _name(form: Form) -> str:
    if isinstance(form, Fixed):
        is_plain = form.value is None or isinstance(form.value, str)
        return repr(form.value) if is_plain else f"a {type(form.value).__name__}"
    if isinstance(form, Leaf):
        return (
            "a number"
            if form.kind is Number
            else f"a {form.dtype} {'array' if form.kind is Array else 'tensor'} of rank "
            f"{len(form.shape)}"
        )
    return f"a container of {len(form.items)} items" if isinstance(form, Container) else "a list"


def _differ(a: Form, b: Form) -> Conflict:
    first, second = _name(a), _name(b)
    return Conflict(
        f"is {first} on one path and {'a different one' if first == second else second} on another"
    )


def _join_leaves(a: Leaf, b: Leaf) -> Form:
    if a.kind is Number and b.kind is not Number:
        a, b = b, a
    if b.kind is Number:
        # A number takes on a tensor's type, as it would in arithmetic.
        order = ["b", "iu", "f"]
        ranks = [
            next(i for i, kinds in enumerate(order) if np.dtype(x.dtype).kind in kinds)
            for x in (a, b)
        ]
        if a.kind is Number and ranks[0] < ranks[1]:
            a = replace(a, dtype=b.dtype)
        elif ranks[0] < ranks[1]:
            return _differ(a, b)
        b = replace(b, dtype=a.dtype, shape=(1,) * len(a.shape))
    is_mixed = {a.kind, b.kind} == {Array, Symbolic}
    if is_mixed or a.dtype != b.dtype or len(a.shape) != len(b.shape):
        return _differ(a, b)
    shape = tuple(x if x == y else None for x, y in zip(a.shape, b.shape, strict=True))
    may_be_unset = a.may_be_unset or b.may_be_unset
    stale, storages = a.stale or b.stale, a.storages | b.storages
    return Leaf(
        a.kind, a.dtype, shape, may_be_unset, stale, storages, a.may_be_none or b.may_be_none
    )


def _open(form: Form) -> Form:
    return expand(form.value, form.journal) if isinstance(form, Fixed) else form


def _holds_run(form: Container) -> bool:
    return any(
        isinstance(item, Growing) or (isinstance(item, Fixed) and type(item.value) is Run)
        for item in form.items
    )


def _join_lists(a: Container, b: Container) -> tuple[Form, ...]:
    """The items that both begin with, and then any number of one type."""
    common = 0
    while (
        common < min(len(a.items), len(b.items))
        and isinstance(a.items[common], Fixed)
        and a.items[common] == b.items[common]
    ):
        common += 1
    rest = [_open(item) for item in a.items[common:] + b.items[common:]]
    item: Form = Fixed(UNUSED, Journal(0))
    for form in rest:
        item = join(item, form.item if isinstance(form, Growing) else form)
    if not isinstance(item, Leaf) or item.may_be_none:
        return (
            (
                Conflict(
                    "has a length that depends on a tensor, so its items must be tensors or "
                    "numbers of one dtype and rank"
                ),
            )
            if rest
            else a.items
        )
    return (*a.items[:common], Growing(item))


def _allow_unset(form: Form) -> Form:
    form = _open(form)
    if isinstance(form, Leaf):
        return replace(form, may_be_unset=True)
    if isinstance(form, Container) and form.kind is not list and form.items:
        return _checked(replace(form, items=tuple(map(_allow_unset, form.items))))
    return form if isinstance(form, Conflict) else Conflict("is assigned on some paths only")


def _checked(form: Container) -> Form:
    return next((item for item in form.items if isinstance(item, Conflict)), form)


def join(a: Form, b: Form) -> Form:
    if a == b and isinstance(a, Fixed):
        return a
    for one, other in ((a, b), (b, a)):
        if isinstance(one, Conflict):
            return one
        if isinstance(one, Fixed) and one.value is UNUSED:
            return other
    for one, other in ((a, b), (b, a)):
        if isinstance(one, Fixed) and one.value is UNSET:
            return _allow_unset(other)
    a, b = _open(a), _open(b)
    for one, other in ((a, b), (b, a)):
        is_none = isinstance(one, Fixed) and one.value is None
        if is_none and isinstance(other, Leaf) and other.kind is Symbolic:
            return replace(other, may_be_unset=True, may_be_none=True)
    if isinstance(a, Leaf) and isinstance(b, Leaf):
        return _join_leaves(a, b)
    if not (isinstance(a, Container) and isinstance(b, Container)) or (a.kind, a.keys) != (
        b.kind,
        b.keys,
    ):
        return _differ(a, b)
    if len(a.items) == len(b.items) and not _holds_run(a) and not _holds_run(b):
        items = tuple(map(join, a.items, b.items))
    elif a.kind in (list, Items):
        items = _join_lists(a, b)
    else:
        return _differ(a, b)
    return _checked(Container(a.kind, a.keys, items, a.outer + b.outer))


def leaves(form: Form) -> Iterator[Leaf]:
    if isinstance(form, Leaf):
        yield form
    elif isinstance(form, Growing):
        yield replace(form.item, shape=(None, *form.item.shape), may_be_unset=False)
        if None in form.item.shape:
            yield Leaf(Content, form.item.dtype, (None,))
            yield Leaf(Content, "int64", (None, len(form.item.shape)))
    elif isinstance(form, Container):
        for item in form.items:
            yield from leaves(item)


def types(form: Form) -> Iterator[tuple[str, Shape]]:
    for leaf in leaves(form):
        yield leaf.dtype, leaf.shape
        if leaf.may_be_unset:
            yield "bool", ()


def _placeholder(dtype: str, shape: Shape) -> Content:
    return current().literal(np.zeros([size or 0 for size in shape], dtype))


def _as_leaf(form: Leaf, value: Any, journal: Journal) -> Content:
    content = content_of(current().unchecked(_content(value, journal)), form.dtype)
    return (
        content
        if len(content.shape) == len(form.shape)
        else reshaped(content, [1] * len(form.shape))
    )


def _sized_like(run: Content, other: Content) -> Content:
    """A run that stayed empty does not know its items' sizes, and takes those of `other`."""
    count, *own = sizes_of(run)
    if not any(map(is_number, own)):
        return run
    pairs = zip(own, sizes_of(other)[1:], strict=True)
    sizes = [mine + (count == 0) * (theirs - mine) for mine, theirs in pairs]
    return op("reshape", run, integers([count, *sizes]), allow_zero=True)


def stack_items(item: Leaf, values: tuple[Any, ...], journal: Journal) -> Content:
    stack = None
    for value in values:
        if type(value) is Run:
            run = content_of(_content(value.tensor, journal), item.dtype)
            stack = op("concat", _sized_like(stack, run), _sized_like(run, stack)) if stack else run
        elif stack:
            (stack,) = current().compose("append", [stack, _as_leaf(item, value, journal)])
        else:
            stack = op("unsqueeze", _as_leaf(item, value, journal), axis=[0])
    return stack or _placeholder(item.dtype, (0, *item.shape))


def list_items(item: Leaf, values: tuple[Any, ...], journal: Journal) -> tuple[Content, Content]:
    """The items in the ragged form of a `Run`."""
    elements, shapes = [], []
    for value in values:
        if type(value) is Run and value.ragged:
            data, table = value.ragged
        elif type(value) is Run:
            data = _content(value.tensor, journal)
            count, *sizes = sizes_of(data)
            table = op("expand", integers(sizes), integers([count, len(sizes)]))
        else:
            data = _as_leaf(item, value, journal)
            table = op("unsqueeze", op("shape", data), axis=[0])
        elements.append(data if len(data.shape) == 1 else op("flatten", data))
        shapes.append(table)
    if not elements:
        return _placeholder(item.dtype, (0,)), _placeholder("int64", (0, len(item.shape)))
    return op("concat", *elements), op("concat", *shapes)


def flatten(form: Form, value: Any, journal: Journal) -> Iterator[Content]:
    if value is UNUSED or value is UNSET or value is None:
        yield from (_placeholder(*type) for type in types(form))
    elif isinstance(form, Leaf):
        yield _as_leaf(form, value, journal)
        if form.may_be_unset:
            yield _content(value, journal).is_set or content_of(True)
    elif isinstance(form, Container):
        _, items = _parts(value, journal)
        for position, item in enumerate(form.items):
            if isinstance(item, Growing):
                last = None if position == len(form.items) - 1 else position + 1
                yield stack_items(item.item, items[position:last], journal)
                if None in item.item.shape:
                    yield from list_items(item.item, items[position:last], journal)
            else:
                yield from flatten(item, items[position], journal)


def build(form: Form, contents: Iterator[Content]) -> Any:
    if isinstance(form, Fixed):
        return form.value
    if isinstance(form, Conflict):
        return UNSET
    if isinstance(form, Growing):
        stack, *others = leaves(form)
        tensor = build(replace(stack, kind=Symbolic), contents)
        ragged = (next(contents), next(contents)) if others else None
        return Run(tensor, form.item.kind is Number, ragged)
    if isinstance(form, Leaf):
        content = next(contents)
        content.is_set = next(contents) if form.may_be_unset else None
        content.may_be_none = form.may_be_none
        if form.kind is not Symbolic:
            return content if form.kind is Content else form.kind(content)
        tensor = Symbolic(content, form.storages)
        tensor.state["stale"] = form.stale
        return tensor
    items = [build(item, contents) for item in form.items]
    heap = current().heap
    named = dict(zip(form.keys, items, strict=False))
    result: Any
    if issubclass(form.kind, (list, tuple, dict)):
        result = getattr(form.kind, "_make", form.kind)(
            named if issubclass(form.kind, dict) else items
        )
    else:
        result = cast(Any, form.kind).__new__(form.kind)
        vars(result).update(named)
    heap.note_birth(result)
    if form.outer:
        heap.sealed.update({id(holder): holder for holder in (result, *form.outer)})
    return result
