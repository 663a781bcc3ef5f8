"""Reads TableGen files as JSON."""

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LLVM = Path("/usr/lib/llvm-22")
Record = dict[str, Any]


def read_records(path: Path, kind: str) -> tuple[list[Record], dict[str, Record]]:
    """The records of one class in the order written, and all records by name."""
    includes = [f"-I{ROOT / 'dialects'}", f"-I{LLVM / 'include'}"]
    dump = subprocess.check_output([LLVM / "bin/llvm-tblgen", "--dump-json", path, *includes])
    everything = json.loads(dump)
    text = path.read_text()
    names = sorted(everything["!instanceof"][kind], key=lambda name: text.find(f"def {name} "))
    return [everything[name] for name in names], everything
