"""Finds an example of IR for each op. Every one is as `paddle-opt` verified and printed it.

An op's example is its shortest use in the lit tests, or in what those become when they are written
as ONNX. For any other op, a few plain signatures are tried until one converts and keeps its type.
"""

import re
import subprocess
import textwrap
from collections.abc import Iterable, Mapping

from pass_examples import ROOT

SEPARATOR = "\n// -----\n"
# An op that starts a line, with its regions, which end at the same indentation.
OP = re.compile(
    r"^(?=((?P<indent> +)(?:%[^=\n]+= )?(?P<name>(?:paddle|onnx|dygraph)\.[\w.]+)"
    r"(?:.*\{\n(?:.*\n)*?(?P=indent)\}$|.*)))",
    re.MULTILINE,
)
# The type of every operand, and that of the result.
SIGNATURES = [
    ("2x3xf32", "2x3xf32"),
    ("2x3xf32", "2x3xi1"),
    ("2x3xi32", "2x3xi32"),
    ("2x3xi1", "2x3xi1"),
    ("2x3xf32", "f32"),
    ("2x3xi1", "i1"),
    ("2x3xf32", "i64"),
    ("2x3xf32", "2xi64"),
]


def run(modules: Iterable[str], *flags: str) -> list[str]:
    """What is printed for each module, which is nothing if it has an error."""
    command = [str(ROOT / "build/bin/paddle-opt"), "--split-input-file", *flags]
    done = subprocess.run(command, input=SEPARATOR.join(modules), capture_output=True, text=True)
    if done.returncode < 0:
        raise SystemExit(f"paddle-opt crashed:\n{done.stderr[-2000:]}")
    return re.split(r"^// -----\n", done.stdout, flags=re.MULTILINE)


def renumber(op: str) -> str:
    """Numbers the values from 0, so that the rest of its test does not show in the example."""
    names: dict[str, str] = {}
    return re.sub(r"%\w+", lambda name: names.setdefault(name[0], f"%{len(names)}"), op)


def find_shortest(modules: Iterable[str]) -> dict[str, str]:
    """Of an op's uses, those whose types are all ranked are preferred."""
    uses = [
        (found["name"], renumber(textwrap.dedent(found[1]).rstrip()))
        for module in modules
        for found in OP.finditer(module)
    ]
    uses.sort(key=lambda use: ("tensor<*" in use[1], len(use[1]), use[1]), reverse=True)
    return dict(uses)


def write_trial(name: str, count: int, operand: str, result: str) -> str:
    values = [f"%x{position}" for position in range(count)]
    arguments = ", ".join(f"{value}: {operand}" for value in values)
    op = f"{name} {', '.join(values)} : ({', '.join([operand] * count)}) -> {result}"
    return f"func.func @f({arguments}) -> {result} {{\n%y = {op}\nreturn %y : {result}\n}}"


def generate(counts: Mapping[str, int]) -> list[str]:
    """For each op, the first trial that converts to the paddle dialect and keeps its type."""
    chosen: dict[str, str] = {}
    for signature in SIGNATURES:
        operand, result = (f"tensor<{part}>" for part in signature)
        left = [name for name in counts if name not in chosen]
        trials = [write_trial(name, counts[name], operand, result) for name in left]
        converted = run(trials, "--dygraph-to-static", "--convert-onnx-to-paddle")
        for name, trial, module in zip(left, trials, converted, strict=True):
            if f") -> {result} {{\n" in module and not re.search(r"= (onnx|dygraph)\.", module):
                chosen[name] = trial
    return run(chosen.values())


def find_examples(counts: Mapping[str, int]) -> dict[str, str]:
    """By op name. `counts` gives each op that may be tried its number of operands."""
    paths = [path for path in sorted(ROOT.glob("test/**/*.mlir")) if "e2e" not in path.parts]
    cases = (case for path in paths for case in path.read_text().split(SEPARATOR))
    tests = run(case for case in cases if "// expected-" not in case)
    examples = find_shortest(tests)
    examples |= find_shortest(generate({op: counts[op] for op in counts if op not in examples}))
    plain = (test for test in tests if not re.search(r"\b(dygraph|onnx|rt)\.", test))
    return find_shortest(run(plain, "--convert-paddle-to-onnx")) | examples
