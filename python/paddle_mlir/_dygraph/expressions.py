"""What rewritten code calls in place of the expressions and builtins that branch or loop."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from typing import Any

from paddle_mlir._dygraph.binding import leaves_of
from paddle_mlir._dygraph.checks import exception, require, source_line
from paddle_mlir._dygraph.errors import Refusal, here
from paddle_mlir._dygraph.numbers import BUILTINS, negate, truth
from paddle_mlir._dygraph.sequences import Indexed, as_indexed, check_iterator, fresh
from paddle_mlir._dygraph.statements import Body, Frame, choose
from paddle_mlir._dygraph.trace import current
from paddle_mlir._dygraph.values import (
    Number,
    has_run,
    is_number,
    is_shape,
    is_symbolic,
    is_tensor,
    refuse_run,
)


def _loop(items: Any, body: Callable[[Any], Any]) -> None:
    Frame(lambda: (), lambda: ()).for_(items, body)


def and_(first: Any, second: Body) -> Any:
    return choose(first, second, lambda: first)


def or_(first: Any, second: Body) -> Any:
    return choose(first, lambda: first, second)


def _fold(combine: Callable[[Any, Any], Any], items: Indexed, start: Any) -> Any:
    state = fresh({"value": start})

    def step(item: Any) -> None:
        current().heap.touch(state)
        state["value"] = combine(state["value"], item)

    _loop(items, step)
    return state["value"]


def _first_and_rest(items: Indexed) -> tuple[Indexed, Any]:
    require(items.length > 0, ValueError("the sequence is empty"))
    return Indexed(items.length - 1, lambda i: items.get(i + 1)), items.get(0)


def _sum(items: Any, /, start: Any = 0) -> Any:
    indexed = as_indexed(items)
    return _fold(operator.add, indexed, start) if indexed else sum(items, start)


def _collect(kind: type, *arguments: Any) -> Any:
    """`list` and `tuple`."""
    if len(arguments) == 1 and not has_run(arguments[0]) and as_indexed(arguments[0]):
        arguments = (listed(lambda out: each(arguments[0], lambda one: add(out, one[0]))),)
    return fresh(kind(*arguments))


def _until(decides: bool, items: Iterable[Any]) -> Any:
    if indexed := as_indexed(items):
        found = _fold(lambda so_far, item: so_far | (truth(item) == decides), indexed, False)
        return found if decides else negate(found)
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

    def better(best: Any, item: Any) -> Any:
        return choose(beats(item, best), lambda: item, lambda: best)

    if not keywords and (indexed := as_indexed(items)):
        return _fold(better, *_first_and_rest(indexed))
    if not keywords and isinstance(items, Iterator):
        arguments = (items := list(items),)
    if (
        keywords
        or not isinstance(items, (list, tuple))
        or has_run(items)
        or not any(map(is_tensor, items))
    ):
        return BUILTINS[function](*arguments, **keywords)
    return reduce(better, items)


# The builtins that branch on their items, or loop over them.
BRANCHING: dict[Any, Callable[..., Any]] = {
    any: partial(_until, True),
    all: partial(_until, False),
    max: partial(_best, max, operator.gt),
    min: partial(_best, min, operator.lt),
    sum: _sum,
    list: partial(_collect, list),
    tuple: partial(_collect, tuple),
}


def compare(left: Any, relation: Callable[[Any, Any], Any], right: Body, *more: Any) -> Any:
    """a < b < c"""
    middle = right()
    holds = relation(left, middle)
    return and_(holds, lambda: compare(middle, *more)) if more else holds


def _is_dynamic(items: Any) -> bool:
    return any(is_number(leaf) for leaf in leaves_of(items))


def equal(a: Any, b: Any) -> Any:
    """`a == b`. Python would compare lists with a truth value for each pair of items."""
    if not isinstance(a, (list, tuple)) or not isinstance(b, (list, tuple)):
        return a == b
    is_shaped = is_shape(a) or is_shape(b)
    if has_run(a) or has_run(b):
        refuse_run()
    if not is_shaped and not _is_dynamic((a, b)):
        return a == b
    if len(a) != len(b) or (not is_shaped and isinstance(a, list) != isinstance(b, list)):
        return False
    results = [x is y or truth(equal(x, y)) for x, y in zip(a, b, strict=True)]
    return all(result is not False for result in results) and reduce(operator.and_, results, True)


def unequal(a: Any, b: Any) -> Any:
    if isinstance(a, (list, tuple)) and isinstance(b, (list, tuple)):
        return negate(equal(a, b))
    return a != b


def is_in(item: Any, items: Any) -> Any:
    if has_run(items) and (indexed := as_indexed(items)):
        return _fold(lambda found, other: found | truth(equal(item, other)), indexed, False)
    is_listed = isinstance(items, (list, tuple, set, frozenset))
    if not is_listed or not (is_shape(item) or _is_dynamic((item, items))):
        return item in items
    return reduce(operator.or_, (truth(equal(item, other)) for other in items), False)


def is_not_in(item: Any, items: Any) -> Any:
    return negate(is_in(item, items))


def is_none(value: Any) -> Any:
    """Known only at run time for a tensor that is None on some paths."""
    content = value.state["content"] if is_symbolic(value) else None
    if content and content.is_set and content.may_be_none:
        return negate(Number(content.is_set))
    return value is None


def is_not_none(value: Any) -> Any:
    return negate(is_none(value))


def listed(fill: Callable[[list[Any]], Any]) -> list[Any]:
    """A comprehension is a loop, `each`, around a call of `add`."""
    items: list[Any] = fresh([])
    fill(items)
    return items


def add(items: list[Any], item: Any) -> None:
    current().heap.touch(items)
    items.append(item)


def each(items: Any, run: Callable[[Any], Any]) -> None:
    """`run` is the comprehension itself. On a dynamic sequence it gets one item at a time."""
    if as_indexed(items):
        _loop(items, lambda item: run([item]))
        return
    if isinstance(items, Iterator):
        check_iterator(items)
    run(items)


def generated(items: Any, lazily: Callable[[Any], Any], at_once: Callable[[Any], Any]) -> Any:
    """A generator expression over a dynamic sequence becomes a list."""
    if isinstance(items, Iterator):
        check_iterator(items)
    return at_once(items) if as_indexed(items) else fresh(lazily(items))


def holds(test: Body, message: Body = source_line) -> bool:
    """For `assert`, which becomes a run-time check if it depends on the inputs."""
    trace, place = current(), here()
    # As inside a call, a function that is missing ends the trace of the test at once.
    refusal, was_in_call, trace.is_in_call = trace.refusal, trace.is_in_call, True
    try:
        condition = truth(test())
    except Refusal:
        condition = None
    finally:
        trace.is_in_call = was_in_call
    if condition is not None:
        if is_number(condition):
            require(condition, exception(lambda: AssertionError(message()), lambda: AssertionError))
        return is_number(condition) or bool(condition)
    trace.refusal = refusal
    warnings.warn_explicit(
        "this assertion cannot be converted, and the converted program does not check it",
        UserWarning,
        place.file,
        place.line,
    )
    return True
