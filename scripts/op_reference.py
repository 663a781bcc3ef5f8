"""Documents the ops of each dialect from TableGen, with an example of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import op_examples
from tablegen_records import ROOT, Record, read_records

DIALECTS = ["Paddle", "Onnx", "Dygraph"]
LEGEND = {
    "paddle": "A *float* is f16, bf16, f32 or f64, and an *integer* has 8 to 64 bits, with or "
    "without a sign. Each op's verifier also checks how the types and shapes fit together.",
    "onnx": "An operand or result is a tensor or `none` unless its type is given. Not every op has "
    "an example: `paddle-translate --import-onnx` shows those of a model.",
    "dygraph": "Not every op has an example: `print(paddle_mlir.import_dygraph(...))` shows those "
    "of a program.",
}
# Conversion takes some ops of the other families on operands that ONNX does not allow.
PLAIN_ONNX_FAMILIES = ("Elementwise", "Math")
# TableGen's own summaries of these are too long to repeat for every op.
SHORT_TYPES = {
    "floating-point or integer or 1-bit signless integer values": "any element",
    "floating-point": "float",
    "1-bit signless integer": "bool",
    r"(\d+)-bit signless integer": r"i\1",
    r"(\d+)-bit unsigned integer": r"ui\1",
    r"(\d+)-bit integers?": r"i\1",
    r"(\d+)-bit floats?": r"f\1",
    " of named attribute values": "",
    r"^variadic of | values\b| attribute\b| of (any element|any type)": "",
}


@dataclass
class Op:
    name: str
    family: str
    record: Record
    # All records of its file, by name.
    records: dict[str, Record]

    def list_values(self, field: str, attributes: bool = False) -> list[tuple[str, Record]]:
        """The name and the constraint of each value in "arguments" or "results"."""
        found = []
        for reference, name in self.record[field]["args"]:
            kind = self.records[reference["def"]]
            kind = self.records[kind["constraint"]["def"]] if "constraint" in kind else kind
            if ("Attr" in kind["!superclasses"]) == attributes:
                found.append((name, kind))
        return found


def describe_type(kind: Record) -> str:
    text = kind["summary"]
    for long, short in SHORT_TYPES.items():
        text = re.sub(long, short, text)
    return str(text)


def describe_value(name: str, kind: Record) -> str:
    classes = kind["!superclasses"]
    mark = "..." if "Variadic" in classes else "?" if "Optional" in classes else ""
    text = describe_type(kind)
    return f"`{name}{mark}`" + ("" if text == "tensor or none type" else f" ({text})")


def describe_attribute(name: str, kind: Record) -> str:
    if kind["defaultValue"]:
        default = re.sub(r".*\{(.*)\}", r"[\1]", kind["defaultValue"])
        name += f"={default.replace('HUGE_VAL', 'inf')}"
    elif kind["isOptional"]:
        name += "?"
    return f"`{name}` ({describe_type(kind)})"


def describe_op(op: Op, example: str | None) -> Iterator[str]:
    yield f"### `{op.name}`"
    text = " ".join(f"{op.record['summary']}. {op.record['description'] or ''}".split())
    # Outside code, these would start an emphasis or a link.
    yield re.sub(r"`[^`]*`|([*\[])", lambda found: "\\" * bool(found[1]) + found[0], text)
    if example:
        yield f"```mlir\n{example}\n```"
    lists = {
        "Operands": [describe_value(*value) for value in op.list_values("arguments")],
        "Attributes": [describe_attribute(*value) for value in op.list_values("arguments", True)],
        "Results": [describe_value(*value) for value in op.list_values("results")],
    }
    yield "\n".join(f"- {title}: {', '.join(parts)}" for title, parts in lists.items() if parts)


def read_families(dialect: str) -> dict[str, list[Op]]:
    families = {}
    for path in sorted((ROOT / "dialects" / dialect).glob("*.td")):
        if path.stem != "Base":
            ops, records = read_records(path, "Op")
            families[path.stem] = [
                Op(f"{dialect.lower()}.{op['opName']}", path.stem, op, records) for op in ops
            ]
    return families


def count_plain_operands(ops: list[Op]) -> dict[str, int]:
    """For the ops that may make sense on one to three tensors alike, with no attribute given."""
    return {
        op.name: len(operands)
        for op in ops
        if op.family in PLAIN_ONNX_FAMILIES or not op.name.startswith("onnx.")
        if 1 <= len(operands := op.list_values("arguments")) <= 3
        and all(kind["isOptional"] for _, kind in op.list_values("arguments", attributes=True))
    }


def document_dialects() -> dict[str, str]:
    """A page for each dialect, by its name."""
    dialects = {name: read_families(name) for name in DIALECTS}
    ops = [op for families in dialects.values() for family in families.values() for op in family]
    examples = op_examples.find_examples(count_plain_operands(ops))
    if missing := [op.name for op in ops if "paddle." in op.name and op.name not in examples]:
        raise SystemExit(f"add an example to test/Dialect/Paddle/ops.mlir of {', '.join(missing)}")
    pages = {}
    for folder, families in dialects.items():
        name = folder.lower()
        found, _ = read_records(ROOT / "dialects" / folder / "Base.td", "Dialect")
        [description] = [dialect["description"] for dialect in found if dialect["name"] == name]
        parts = [
            f"# The {name} dialect",
            " ".join(description.split()),
            f"`?` marks what is optional, `...` a list, and `=` a default. {LEGEND[name]}",
            ", ".join(f"[{title}](#{title.lower()})" for title in families),
        ]
        for title, family in families.items():
            parts.append(f"## {title}")
            parts += (part for op in family for part in describe_op(op, examples.get(op.name)))
        pages[name] = "\n\n".join(parts) + "\n"
    return pages
