"""A rule: what to match, and what to put in its place."""

import itertools
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from paddle_mlir import _native
from paddle_mlir._native import Error
from paddle_mlir.patterns._check import Callback, Check, list_literals, run_check
from paddle_mlir.patterns._match import MatchText
from paddle_mlir.patterns._rewrite import Declined, Rewriter, as_list
from paddle_mlir.patterns._save import trace_replacement
from paddle_mlir.patterns._tensor import Op, Tensor, UnknownType, to_attribute
from paddle_mlir.patterns._trace import Kind, Trace, Variable, caller

_numbers = itertools.count()


def read_match(
    trace: Trace, graph: _native.Graph, arguments: Sequence[Any]
) -> tuple[dict[Variable, Any], list[Tensor]]:
    """What the parameters stand for, and the roots."""

    def read(kind: Kind, native: Any) -> Any:
        if kind is Kind.TENSORS:
            return [read(Kind.TENSOR, item) for item in native or ()]
        if kind is Kind.ATTRIBUTE or native is None:
            return to_attribute(native)
        return (Op if kind is Kind.OP else Tensor)(graph, native)

    values = {v: read(v.kind, a) for v, a in zip(trace.variables, arguments, strict=False)}
    return values, [Tensor(graph, root) for root in arguments[len(values) :]]


class Rule:
    """Replaces what `match` computes with what `replace` does, if `where` agrees.

    A positional parameter of `match` is a tensor, and a keyword-only one an attribute. It may
    return a tuple of several roots. `replace` and `where` take the same parameters, or some of
    them by name, and are called for each match. `replace` may decline by returning None.
    At one op, the rule of the highest `benefit` goes first. `tolerance` is by how much the
    rewrite may change an element.
    """

    def __init__(
        self,
        match: Callable[..., Any],
        replace: Callable[..., Any],
        where: Callable[..., Any] | None = None,
        *,
        name: str | None = None,
        benefit: int = 0,
        tolerance: float = 0,
    ) -> None:
        """Traces `match` at once. The rule has its name, unless `name` gives another."""
        self._trace = Trace(match)
        self.match, self.replace, self.where = match, replace, where
        self.benefit, self.tolerance = benefit, tolerance
        own = getattr(match, "__name__", "<lambda>")
        self.name = name or (f"rule_at_line_{self._trace.line}" if own == "<lambda>" else own)
        self.is_named = name is not None
        # What cannot be matched is refused where the rule is written.
        self._write_match()

    def __repr__(self) -> str:
        return f"<Rule {self.name}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.pdl` file for `paddle-opt --apply-patterns` and `--patterns`.

        The rule must have no `where`, and its replacement must not look at shapes or values.
        """
        if Path(path).suffix.lower() not in (".pdl", ".mlir"):
            raise Error(f"error: cannot write '{path}': a rule is saved as a .pdl file")
        text = self._write_match()
        count = len(text.lines)
        try:
            if self.where is not None:
                raise Error("error: it has a `where`")
            trace_replacement(self._trace, text, self.replace)
        except (Error, TypeError) as error:
            reason = str(error).removeprefix("error: ")
            raise Error(f"error: {self.name} needs Python to rewrite: {reason}") from error
        text.lines, steps = text.lines[:count], text.lines[count:]
        Path(path).write_text(text.pattern(self.name, self.benefit, steps), encoding="ascii")

    def check(self, *, strict: bool = False, seed: int = 0) -> Check:
        """Tries to refute the rule without a model, as `paddle-mlir check-patterns` does.

        If it is refuted, this writes `NAME.repro.mlir` and raises `Error`. So it does with
        `strict` if the rule stays unchecked, or differs for a NaN or an infinity as input.
        Without `strict` those are warnings. Each `seed` gives other graphs and values.
        """
        check = self._run_check(strict, seed)
        if not check.passes(strict):
            raise Error(f"error: {check}")
        if check.has_warning:
            warnings.warn(str(check), stacklevel=2)
        return check

    def _run_check(self, strict: bool, seed: int) -> Check:
        callbacks: dict[str, Callback] = {}
        hints = [*list_literals(self.where), *list_literals(self.replace)]
        return run_check(self._compile(callbacks, hints), callbacks, strict=strict, seed=seed)

    def _write_match(self) -> MatchText:
        text = MatchText(self._trace)
        if self.tolerance:
            text.call("AllowsError", text.attribute(float(self.tolerance)))
        return text

    def _compile(self, callbacks: dict[str, Callback], hints: Sequence[Any] = ()) -> str:
        """The PDL, whose natives are added to `callbacks`. The checker tries the `hints`."""
        text, number = self._write_match(), next(_numbers)
        self._replace = caller(self.replace, self._trace.variables)
        for hint in hints:
            text.attribute(hint)
        if self.where is not None:
            self._where = caller(self.where, self._trace.variables)
            callbacks[f"where:{number}"] = self._guarded(self._call_where)
            text.call(f"where:{number}", *text.arguments)
        callbacks[f"replace:{number}"] = self._guarded(self._call_replace)
        text.call(f"replace:{number}", *text.arguments, in_rewrite=True)
        rewrite = text.lines.pop()
        return text.pattern(self.name, self.benefit, [rewrite])

    def _guarded(
        self, step: Callable[[_native.Graph, dict[Variable, Any], list[Tensor]], str]
    ) -> Callback:
        def call(graph: _native.Graph, arguments: list[Any]) -> str:
            values, roots = read_match(self._trace, graph, arguments)
            try:
                return step(graph, values, roots)
            except (Declined, UnknownType) as reason:
                return str(reason).removeprefix("error: ")
            except Exception as error:
                place = roots[0].op.place if roots[0].op else ""
                error.add_note(f"in the rule {self.name}, at {place}")
                raise

        return call

    def _call_where(
        self, graph: _native.Graph, values: dict[Variable, Any], roots: list[Tensor]
    ) -> str:
        return "" if self._where(values) else "it is false"

    def _call_replace(
        self, graph: _native.Graph, values: dict[Variable, Any], roots: list[Tensor]
    ) -> str:
        rewriter = Rewriter(graph, roots)
        with rewriter.active():
            returned = self._replace(values)
        if returned is None:
            return "it returns None"
        # As in PDLL, an op of several results may stand for its first.
        results = as_list(returned)
        if len(results) != len(roots) and not (len(roots) == 1 and _are_of_one_op(results)):
            raise Error(
                f"error: the replacement returns {len(results)} values for {len(roots)} roots"
            )
        rewriter.replace(roots, results[: len(roots)])
        return ""


def _are_of_one_op(results: Sequence[Any]) -> bool:
    op = results[0].op if results and isinstance(results[0], Tensor) else None
    return op is not None and op.outputs == results


def compile_patterns(
    patterns: Sequence[Rule | str | os.PathLike[str]],
) -> tuple[list[tuple[str, bool]], dict[str, Callback]]:
    """The sources and callbacks that the engine takes."""
    callbacks: dict[str, Callback] = {}
    sources = [
        (pattern._compile(callbacks), True)
        if isinstance(pattern, Rule)
        else (os.fspath(pattern), False)
        for pattern in patterns
    ]
    return sources, callbacks
