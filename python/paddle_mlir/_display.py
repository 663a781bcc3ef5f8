"""How a module shows in a notebook."""

import html
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paddle_mlir import _native

# A decoder has two inputs and two outputs for each layer.
_MAX_ROWS = 12


@dataclass(frozen=True)
class Drawing:
    """A module's graph, which a notebook shows as a picture."""

    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the picture as an SVG file."""
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


def _table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        parts = (f'<{tag} style="text-align:left">{html.escape(str(c))}</{tag}>' for c in cells)
        return f"<tr>{''.join(parts)}</tr>"

    lines = [line("th", head), *(line("td", row) for row in rows[:_MAX_ROWS])]
    if len(rows) > _MAX_ROWS:
        lines.append(line("td", [f"and {len(rows) - _MAX_ROWS} more"]))
    style = "display:inline-table;vertical-align:top;margin-right:2em"
    return f'<table style="{style}">{"".join(lines)}</table>'


def _describe(port: "_native._Port") -> tuple[str, str, str]:
    name, dtype, sizes, names, _ = port
    if sizes is None:
        return name, dtype or "unknown", "unknown"
    axes = (str(size) if size >= 0 else n or "?" for size, n in zip(sizes, names, strict=True))
    return name, dtype or "unknown", f"[{', '.join(axes)}]"


def summarize(native: _native.Model, counts: Mapping[str, int]) -> str:
    """HTML tables of the inputs, the outputs and the most frequent ops."""
    ports = {"input": _native.describe_inputs(native), "output": _native.describe_outputs(native)}
    tables = [_table([kind, "dtype", "shape"], [*map(_describe, of)]) for kind, of in ports.items()]
    ops = sorted(counts.items(), key=lambda entry: -entry[1])
    tables.append(_table(["op", "count"], ops))
    return f"<div><p><b>Module</b> of {sum(counts.values())} ops</p>{''.join(tables)}</div>"
