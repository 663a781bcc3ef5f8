"""Runs clang-format, ruff, mypy and clang-tidy. With --format, reformats instead."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
# Outside the checkout, so that a fresh clone finds it.
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "paddle-mlir" / "tidy"


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def read_output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def find_sources() -> list[Path]:
    folders = ["cmake", "docs", "include", "lib", "python", "scripts", "test", "tools"]
    files = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return sorted(path for path in files if path.suffix in (".c", ".cpp", ".h"))


def find_dependencies() -> dict[Path, set[Path]]:
    """For each compiled source, the project's files that the build saw it read."""
    dependencies = {}
    for entry in read_output("ninja", "-C", BUILD, "-t", "deps").split("\n\n"):
        files = [Path(os.path.normpath(BUILD / line.strip())) for line in entry.splitlines()[1:]]
        ours = {
            path for path in files if path.is_relative_to(ROOT) and "cmake_pch" not in path.name
        }
        dependencies.update({path: ours for path in ours if path.suffix == ".cpp"})
    return dependencies


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(os.fsencode(ROOT), b"")).hexdigest()


def build_tidy_plugin() -> Path:
    source = ROOT / "scripts" / "TidyScope.cpp"
    plugin = BUILD / f"TidyScope-{digest(source)[:16]}.so"
    if not plugin.exists():
        flags = ["-std=c++20", "-shared", "-fPIC", "-isystem", "/usr/lib/llvm-22/include"]
        subprocess.run(["clang++-22", *flags, source, "-o", plugin], check=True)
    return plugin


def run_tidy(sources: list[Path]) -> bool:
    """Skips each file that passed before with the same contents, headers, flags and checks."""
    CACHE.mkdir(parents=True, exist_ok=True)
    version = read_output("clang-tidy-22", "--version")
    tidy = ["clang-tidy-22", "--quiet", f"--load={build_tidy_plugin()}", "-p", str(BUILD)]
    dependencies = find_dependencies()
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}

    def check(source: Path) -> bool:
        inputs = sorted(digest(path) for path in {*dependencies[source], ROOT / ".clang-tidy"})
        key = "\n".join([version, commands[source].replace(str(ROOT), ""), *inputs])
        passed = CACHE / hashlib.sha256(key.encode()).hexdigest()
        if not passed.exists():
            result = subprocess.run([*tidy, source], check=False, capture_output=True, text=True)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
                return False
            passed.touch()
        return True

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(check, [path for path in sources if path in commands])))


def main() -> bool:
    sources = find_sources()
    ruff = [sys.executable, "-m", "ruff"]
    if sys.argv[1:] == ["--format"]:
        return succeeds("clang-format-22", "-i", *sources) and succeeds(*ruff, "format")
    return all(
        [
            succeeds("clang-format-22", "--dry-run", "--Werror", *sources),
            succeeds(*ruff, "format", "--check"),
            succeeds(*ruff, "check"),
            succeeds(sys.executable, "-m", "mypy"),
            run_tidy(sources),
        ]
    )


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
