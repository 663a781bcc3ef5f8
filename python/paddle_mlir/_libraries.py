"""Why the extension module did not load."""

import subprocess
from pathlib import Path


def explain(error: ImportError) -> ImportError:
    """The tools need the same libraries, and their launcher names each missing one's package."""
    launcher = Path(__file__).parent / "bin" / "paddle-mlir"
    if not launcher.exists():
        return error
    report = subprocess.run([launcher, "--version"], capture_output=True, text=True, check=False)
    return ImportError(f"{error}\n{report.stderr}".strip(), name=error.name, path=error.path)
