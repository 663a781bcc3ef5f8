"""Writes the notices of all that a wheel bundles or links to a folder, one file for each package.

They are Debian's copyright files, with the licence texts that those refer to, and nanobind's own.
"""

import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
LLVM_TOOLS = ["ld.lld", "mlir-pdll"]
# Parts of these are in the runtime that each compiled library holds.
STATIC_LIBRARIES = ["libc_nonshared.a", "libgcc.a", "libstdc++.a"]


def read_output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def list_files() -> set[Path]:
    programs = [
        BUILD / "lib/libPaddleMLIR.so",
        *(BUILD / "libexec/paddle-mlir" / n for n in LLVM_TOOLS),
    ]
    files = set(map(Path, re.findall(r"=> (/\S+)", read_output("ldd", *programs))))
    [llvm] = {path.resolve().parent.parent for path in files if path.name.startswith("libMLIR.")}
    files.update(llvm / "bin" / name for name in LLVM_TOOLS)
    for name in STATIC_LIBRARIES:
        files.add(Path(read_output("clang++-22", f"-print-file-name={name}").strip()))
    return {path.resolve() for path in files}


def find_package(path: Path) -> str:
    """dpkg knows a file in /usr/lib by that name or by its twin in /lib."""
    return read_output("dpkg-query", "--search", f"*{str(path).removeprefix('/usr')}").split(":")[0]


def main(folder: Path) -> None:
    (folder / "common-licenses").mkdir(parents=True, exist_ok=True)
    for package in {find_package(path) for path in list_files()}:
        notice = Path("/usr/share/doc", package, "copyright").read_text(encoding="utf-8")
        version = read_output("dpkg-query", "--show", "--showformat=${Version}", package)
        heading = f"From Debian's package {package} {version}, whose source Debian publishes.\n\n"
        (folder / f"{package}.txt").write_text(heading + notice, encoding="utf-8")
        for text in Path("/usr/share/common-licenses").iterdir():
            if f"common-licenses/{text.name}" in notice:
                shutil.copy(text, folder / "common-licenses")
    nanobind = {file.name: Path(str(file.locate())) for file in metadata.files("nanobind") or ()}
    shutil.copy(nanobind["LICENSE"], folder / "nanobind.txt")
    # nanobind compiles this hash map in. Its notice is the comment that opens it.
    comment, end, _ = nanobind["robin_map.h"].read_text(encoding="utf-8").partition("*/")
    (folder / "robin_map.txt").write_text(comment + end, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
