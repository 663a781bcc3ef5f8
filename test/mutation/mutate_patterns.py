"""Measures `check-patterns` on mechanical mutants of the built-in patterns.

A mutant has one constraint or attribute less, one other constant or op, or two operands swapped.
One that is not refuted must be listed in survivors.toml, which says whether it kept its meaning.
"""

import argparse
import fnmatch
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LEAST_MUTANTS, LEAST_SHARE = 300, 0.95
# A group of these kinds in survivors.toml fits only a mutant with this outcome.
NEEDED_OUTCOMES = {"never rewrites": "unchecked", "refuted with --strict": "warns"}

OTHER_OPS = {
    "add": "subtract",
    "subtract": "add",
    "multiply": "divide",
    "divide": "multiply",
    "maximum": "minimum",
    "minimum": "maximum",
    "relu": "abs",
    "abs": "relu",
    "relu6": "relu",
    "sigmoid": "tanh",
    "tanh": "sigmoid",
    "erf": "tanh",
    "exp": "expm1",
    "log": "log1p",
    "log1p": "log",
    "mean": "sum",
    "softmax": "log_softmax",
    "log_softmax": "softmax",
    "silu": "mish",
    "mish": "silu",
    "hardswish": "silu",
    "reciprocal": "neg",
    "less_than": "greater_than",
    "greater_than": "less_than",
    "logical_not": "assign",
    "isnan": "isinf",
}
OTHER_CALLS = {
    "Add": "Sub",
    "Sub": "Add",
    "Mul": "Div",
    "Div": "Mul",
    "Plus": "Minus",
    "Minus": "Plus",
    "Times": "Plus",
    "Square": "Same",
    "Sqrt": "Same",
    "Neg": "Same",
    "Zero": "One",
    "One": "Half",
    "Half": "One",
}
# Swapping the first two arguments of these changes nothing.
SYMMETRIC = (
    r"Add|Mul|Plus|Times|Least|Either|OneOf|IsEqual|IsNear|HaveSameType"
    r"|op<paddle\.(add|multiply|m..imum)>"
)


@dataclass(frozen=True)
class Mutant:
    name: str
    text: str


def split_arguments(text: str, start: int) -> list[tuple[int, int]]:
    """The spans of the items in the brackets that open at `start`."""
    spans, depth, begin = [], 0, start + 1
    for position in range(start, len(text)):
        depth += (text[position] in "([{") - (text[position] in ")]}")
        if depth == 0 or (depth == 1 and text[position] == ","):
            spans.append((begin, position))
            begin = position + 1
        if depth == 0:
            break
    return spans


def change_literal(literal: str) -> str | None:
    if literal in ("true", "false"):
        return "false" if literal == "true" else "true"
    if re.fullmatch(r"-?\d+\.\d+", literal):
        return repr(float(literal) * 1.01 or 0.01)
    if found := re.fullmatch(r"(\[?(?:-?\d+, )*)(-?\d+)(\]?)", literal):
        return f"{found[1]}{int(found[2]) + 1}{found[3]}"
    return None


def list_edits(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Each is a span of a definition, what replaces it, and a description."""
    for found in re.finditer(r"^ +((not )?[A-Z]\w+\(.*\));$", text, re.M):
        yield *found.span(), "", f"drop {found[1]}"
    for found in re.finditer(r"(\w+): (Is\w+)", text):
        yield *found.span(2), "Value", f"drop {found[2]}({found[1]})"
    for found in re.finditer(r"\{\w+ =", text):
        items = [text[a:b].strip() for a, b in split_arguments(text, found.start())]
        end = split_arguments(text, found.start())[-1][1] + 1
        for item in items:
            rest = ", ".join(other for other in items if other != item)
            yield found.start(), end, rest and f"{{{rest}}}", f"drop {item.split()[0]}"
    for found in re.finditer(r'attr<"([^"]*)">', text):
        if other := change_literal(found[1]):
            yield *found.span(1), other, f"{found[1]} to {other}"
    for found in re.finditer(r"op<paddle\.(\w+)>|\b([A-Z]\w+)\(", text):
        group = 1 if found[1] else 2
        if other := (OTHER_OPS if found[1] else OTHER_CALLS).get(found[group]):
            yield *found.span(group), other, f"{found[group]} to {other}"
    for found in re.finditer(r"(?<!Constraint )(?<!Rewrite )\b(op<[\w.]+>|[A-Z]\w+)\(", text):
        spans = split_arguments(text, found.end() - 1)
        if len(spans) > 1 and not re.fullmatch(SYMMETRIC, found[1]):
            (a, b), (c, d) = spans[:2]
            yield a, d, f"{text[c:d]}, {text[a:b]}", f"swap in {found[1]}"


def list_mutants(path: Path) -> Iterator[Mutant]:
    source = re.sub(r"//.*", "", path.read_text())
    header, *parts = re.split(r"^(?=Pattern |Constraint |Rewrite )", source, flags=re.M)
    names = [re.findall(r"\w+", part)[1] for part in parts]
    for position, (name, part) in enumerate(zip(names, parts, strict=True)):
        # The mutant of a helper is checked through the patterns that use it.
        users = {name}
        for other, text in zip(names, parts, strict=True):
            if not part.startswith("Pattern") and users & set(re.findall(r"\w+", text)):
                users.add(other)
        seen: Counter[str] = Counter()
        for begin, end, new, description in list_edits(part):
            seen[description] += 1
            changed = [*parts[:position], part[:begin] + new + part[end:], *parts[position + 1 :]]
            kept = [
                text
                for other, text in zip(names, changed, strict=True)
                if other in users or not text.startswith("Pattern")
            ]
            suffix = f" #{seen[description]}" * (seen[description] > 1)
            yield Mutant(f"{name}: {description}{suffix}", header + "".join(kept))


def check(tool: Path, mutant: Mutant) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mutant.pdll").write_text(mutant.text)
        command = [str(tool), "check-patterns", "mutant.pdll"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        return "crashes"
    verdicts = set(re.findall(r"^\w+: (\w+)", done.stdout, re.M))
    if not verdicts or "refuted" in verdicts:
        return "refuted" if verdicts else "does not load"
    if "warning: with a NaN" in done.stdout:
        return "warns"
    return "unchecked" if verdicts == {"unchecked"} else "survives"


def account_for(name: str, outcome: str, groups: list[dict[str, Any]]) -> str:
    """The kind that survivors.toml gives a mutant, or the outcome of one that did not survive."""
    if outcome not in ("survives", "warns", "unchecked"):
        return outcome
    for group in groups:
        if NEEDED_OUTCOMES.get(group["kind"], outcome) != outcome:
            continue
        if any(fnmatch.fnmatchcase(name, one.replace("[", "[[]")) for one in group["mutants"]):
            return str(group["kind"])
    return "not accounted for"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=ROOT / "build/bin/paddle-mlir")
    parser.add_argument("--only", default="", help="a regular expression for the mutants' names")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--verbose", action="store_true", help="print every mutant")
    options = parser.parse_args()
    groups = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text())["group"]
    mutants = [
        mutant
        for path in sorted(ROOT.glob("lib/Transforms/*/*.pdll"))
        for mutant in list_mutants(path)
        if re.search(options.only, mutant.name)
    ]
    tool = options.tool.resolve()
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(lambda mutant: check(tool, mutant), mutants)
        for mutant, outcome in zip(mutants, outcomes, strict=True):
            kind = account_for(mutant.name, outcome, groups)
            if options.verbose or kind in ("crashes", "missed", "not accounted for"):
                print(f"{mutant.name}: {outcome}, {kind}", flush=True)
            counts[kind] += 1
    for kind, count in counts.most_common():
        print(f"{count:5} {kind}")
    refuted = counts["refuted"] + counts["refuted with --strict"]
    wrong = refuted + counts["missed"] + counts["not accounted for"] + counts["crashes"]
    share = refuted / max(wrong, 1)
    print(f"{refuted} of {wrong} that change the meaning are refuted: {share:.1%}")
    is_enough = options.only or wrong >= LEAST_MUTANTS
    is_clean = not counts["crashes"] and not counts["not accounted for"]
    return 0 if is_enough and is_clean and share >= LEAST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
