"""Writes docs/reference from the TableGen and PDLL sources. With --check, only compares."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LLVM = Path("/usr/lib/llvm-22")
# The importer knows these by their names in PIR, and no release of Paddle has them in a .pdmodel.
ONLY_IN_PIR = {"`create_array`", "`tril`", "`triu`"}
Record = dict[str, Any]


def read_records(path: Path, kind: str) -> tuple[list[Record], dict[str, Record]]:
    """The records of one class in the order written, and all records by name."""
    includes = [f"-I{ROOT / 'dialects'}", f"-I{LLVM / 'include'}"]
    dump = subprocess.check_output([LLVM / "bin/llvm-tblgen", "--dump-json", path, *includes])
    everything = json.loads(dump)
    text = path.read_text()
    names = sorted(everything["!instanceof"][kind], key=lambda name: text.find(f"def {name} "))
    return [everything[name] for name in names], everything


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def describe_op(op: Record, records: dict[str, Record]) -> list[str]:
    operands, attributes = [], []
    for reference, name in op["arguments"]["args"]:
        kind = records[reference["def"]]
        classes = kind["!superclasses"]
        if "Attr" not in classes:
            mark = "..." if "Variadic" in classes else "?" if "Optional" in classes else ""
            operands.append(f"`{name}{mark}`")
        elif kind["defaultValue"]:
            default = re.sub(r".*\{(.*)\}", r"[\1]", kind["defaultValue"])
            attributes.append(f"`{name}={default.replace('HUGE_VAL', 'inf')}`")
        else:
            attributes.append(f"`{name}{'?' if kind['isOptional'] else ''}`")
    text = f"{op['summary']}. {op['description'] or ''}"
    return [f"`{op['opName']}`", ", ".join(operands), ", ".join(attributes), text]


def document_dialect(name: str) -> str:
    folder = ROOT / "dialects" / name
    [dialect] = [
        d for d in read_records(folder / "Base.td", "Dialect")[0] if d["name"] == name.lower()
    ]
    page = f"# The {dialect['name']} dialect\n\n{' '.join(dialect['description'].split())}\n"
    page += "\n`?` marks what is optional, `...` a list, and `=` a default.\n"
    for path in sorted(set(folder.glob("*.td")) - {folder / "Base.td"}):
        ops, records = read_records(path, "Op")
        rows = (describe_op(op, records) for op in ops)
        page += f"\n## {path.stem}\n\n" + table(["Op", "Operands", "Attributes", "Meaning"], rows)
    return page


def join_comment(comment: str) -> str:
    return " ".join(line.lstrip("/").strip() for line in comment.splitlines())


def document_passes() -> str:
    rows = []
    for path in sorted(ROOT.glob("include/paddle-mlir/*/Passes.td")):
        passes, records = read_records(path, "PassBase")
        for entry in passes:
            options = (records[option["def"]] for option in entry["options"])
            listed = "; ".join(f"`{o['argument']}`: {o['description']}" for o in options)
            rows.append(
                [f"`--{entry['argument']}`", f"{entry['summary']}. {entry['description']}", listed]
            )
    page = "# Passes\n\n" + table(["Pass", "Meaning", "Options"], rows)
    page += "\n## Pattern passes\n\n`--fuse-all` runs all but `--remove-default-attrs` together.\n"
    for path in sorted(ROOT.glob("lib/Transforms/*/*.pdll")):
        text = path.read_text()
        flag = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", path.stem).lower()
        patterns = re.findall(r"^((?:///.*\n)*)Pattern (\w+)", text, re.MULTILINE)
        page += f"\n### `--{flag}`\n\n{join_comment(text.splitlines()[0])}.\n\n"
        for comment, name in patterns:
            page += f"- `{name}`" + (
                f": {join_comment(comment)}\n".replace("*", "\\*") if comment else "\n"
            )
    return page


def document_library() -> str:
    page = "# The pattern library\n"
    folder = ROOT / "include/paddle-mlir/Rewrite"
    texts = [(folder / name).read_text() for name in ("paddle.pdll", "dygraph.pdll")]
    for section in (section for text in texts for section in text.split("// ## ")[1:]):
        heading, body = section.split("\n\n", 1)
        title, introduction = heading.split("\n//\n")
        pattern = r"((?:///.*\n)+)(?:Constraint|Rewrite) (\w+\(.*?\)(?: -> \w+)?)"
        rows = ([f"`{name}`", join_comment(text)] for text, name in re.findall(pattern, body))
        page += f"\n## {title}\n\n{join_comment(introduction)}\n\n" + table(
            ["Name", "Meaning"], rows
        )
    return page


def document_paddle_ops() -> str:
    tool = ROOT / "build" / "bin" / "paddle-translate"
    listed = subprocess.check_output([tool, "--list-paddle-ops"], text=True)
    ops = [[f"`{name}`" for name in line.split()] for line in listed.splitlines()]
    page = f"# Supported Paddle ops\n\nEach of these {len(ops)} ops is read, compiled and written. "
    page += "[Paddle files](../paddle.md) lists the forms that are not. "
    page += "PIR's in-place ops, such as `add_`, count as the plain ones.\n\n"
    rows = (["" if old in ONLY_IN_PIR else old, ", ".join(new)] for old, *new in ops)
    return page + table(["In a `.pdmodel`", "In a `.json`"], rows)


def main() -> int:
    pages = {
        "paddle.md": document_dialect("Paddle"),
        "paddle-ops.md": document_paddle_ops(),
        "onnx.md": document_dialect("Onnx"),
        "dygraph.md": document_dialect("Dygraph"),
        "passes.md": document_passes(),
        "library.md": document_library(),
    }
    for name, page in pages.items():
        path = ROOT / "docs" / "reference" / name
        text = f"<!-- Generated by tools/generate_docs.py. -->\n\n{page}"
        if sys.argv[1:] != ["--check"]:
            path.write_text(text)
        elif path.read_text() != text:
            print(f"{path} is out of date: run make docs")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
