"""Takes each pass's example from its lit test. docs/development.md states the convention."""

import re
import shlex
import subprocess
import textwrap
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MAX_LINES, MAX_COLUMNS = 30, 160
# These serve the test, and are no part of what it shows.
TEST_FLAGS = {"--split-input-file", "--verify-diagnostics", "--verify-rewrites"}
FUNCTION = re.compile(r"^\s*(?:func|llvm)\.func (?:\w+ )*@(\w+)", re.MULTILINE)


@dataclass
class LitTest:
    path: Path
    # The flags that prepare the pass's input, and then the pass's own.
    flags: list[str]


def name_of(flag: str) -> str:
    return flag.removeprefix("--").partition("=")[0]


def read_flags(path: Path) -> list[str]:
    """Those of the first RUN line, if it starts with `paddle-opt %s`."""
    text = re.sub(r"\\\n// RUN:", "", path.read_text())
    line = re.search(r"^// RUN: (.*)", text, re.MULTILINE)
    words = shlex.split(line[1].partition("|")[0]) if line else []
    if words[:2] != ["paddle-opt", "%s"]:
        return []
    folder = str(path.parent.relative_to(ROOT))
    flags = (word for word in words if word.startswith("--") and word not in TEST_FLAGS)
    return [flag.replace("%S", folder) for flag in flags]


def find_tests(passes: Collection[str]) -> dict[str, LitTest]:
    """A file tests the last of `passes` in its first RUN line. One named for the pass wins."""
    tests: dict[str, LitTest] = {}
    for path in sorted(ROOT.glob("test/**/*.mlir")):
        flags = read_flags(path)
        while flags and name_of(flags[-1]) not in passes:
            flags.pop()
        if flags and ((name := name_of(flags[-1])) not in tests or name.endswith(path.stem)):
            tests[name] = LitTest(path, flags)
    return tests


def split_module(text: str) -> list[str]:
    """The ops of a printed module. Each starts on a line that is indented once."""
    body = re.search(r"^module[^\n]*\n(.*?)^}", text, re.MULTILINE | re.DOTALL)
    return re.split(r"^(?=[^\s}^])", textwrap.dedent(body[1]), flags=re.MULTILINE) if body else []


def shorten(text: str) -> str:
    lines = [
        line if len(line) <= MAX_COLUMNS else line[: MAX_COLUMNS - 4] + " ..."
        for line in text.splitlines()
    ]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES - 1 :] = [f"// ... {len(lines) - MAX_LINES + 1} more lines"]
    return "\n".join(lines)


def print_case(source: str, case: str, flags: list[str]) -> str:
    """The function `case` after `flags`, and then what the passes have added to its module."""
    command = [str(ROOT / "build/bin/paddle-opt"), *flags]
    done = subprocess.run(command, input=source, cwd=ROOT, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"the example @{case} fails with {' '.join(flags)}:\n{done.stderr}")
    others = set(FUNCTION.findall(source)) - {case}
    ops = [op for op in split_module(done.stdout) if not others.intersection(FUNCTION.findall(op))]
    ops.sort(key=lambda op: case not in FUNCTION.findall(op))
    return shorten("".join(ops))


def show_example(test: LitTest) -> str:
    """Markdown for the function after `// EXAMPLE`, or else the first, before and after."""
    chunks = re.split(r"^// -----$", test.path.read_text(), flags=re.MULTILINE)
    source = next((chunk for chunk in chunks if "// EXAMPLE" in chunk), chunks[0])
    case = FUNCTION.findall(source.rpartition("// EXAMPLE")[2])[0]
    before, after = (print_case(source, case, flags) for flags in (test.flags[:-1], test.flags))
    path = test.path.relative_to(ROOT)
    if before == after:
        raise SystemExit(f"{path}: {test.flags[-1]} does not change the example @{case}")
    return (
        f"From [{path.name}](../../{path}):\n\n"
        f"```mlir\n// Before\n{before}\n\n// After {test.flags[-1]}\n{after}\n```\n"
    )
