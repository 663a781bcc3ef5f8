"""Writes docs/reference from TableGen, PDLL and the lit tests. With --check, only compares."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pass_examples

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


def describe_tablegen_passes() -> Iterator[tuple[str, str, str]]:
    for path in sorted(ROOT.glob("include/paddle-mlir/*/Passes.td")):
        passes, records = read_records(path, "PassBase")
        for entry in passes:
            details = " ".join(entry["description"].split()) + "\n\n"
            for option in (records[option["def"]] for option in entry["options"]):
                details += f"- Option `{option['argument']}`: {option['description']}\n"
            yield entry["argument"], entry["summary"], details


def describe_pattern_passes() -> Iterator[tuple[str, str, str]]:
    yield (
        "fuse-all",
        "Run every built-in fusion together",
        "These are all the passes below but `--remove-default-attrs`.",
    )
    for path in sorted(ROOT.glob("lib/Transforms/*/*.pdll")):
        text, details = path.read_text(), ""
        for comment, name in re.findall(r"^((?:///.*\n)*)Pattern (\w+)", text, re.MULTILINE):
            if not comment:
                raise SystemExit(f"{path}: the pattern {name} needs a /// comment")
            details += f"- `{name}`: {join_comment(comment)}\n".replace("*", "\\*")
        flag = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", path.stem).lower()
        yield flag, join_comment(text.splitlines()[0]), details


def document_passes() -> str:
    """Each pass is described by its name, a summary and further Markdown."""
    passes = [*describe_tablegen_passes(), *describe_pattern_passes()]
    tests = pass_examples.find_tests({name for name, _, _ in passes})
    rows = ([f"[`--{name}`](#--{name})", summary] for name, summary, _ in passes)
    page = "# Passes\n\n" + table(["Pass", "Meaning"], rows)
    for name, summary, details in passes:
        if name not in tests:
            raise SystemExit(f"--{name} has no lit file of its own: see docs/development.md")
        parts = [f"## `--{name}`", f"{summary}.", details, pass_examples.show_example(tests[name])]
        page += "".join(f"\n{part.strip()}\n" for part in parts if part.strip())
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
        text = f"<!-- Generated by scripts/generate_docs.py. -->\n\n{page}"
        if sys.argv[1:] != ["--check"]:
            path.write_text(text)
        elif path.read_text() != text:
            print(f"{path} is out of date: run make docs")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
