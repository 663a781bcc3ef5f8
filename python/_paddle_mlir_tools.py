"""The commands that pip installs. Outside the package, so that they start without importing it."""

import os
import sys


def launch() -> None:
    tool = os.path.basename(sys.argv[0])
    path = os.path.join(os.path.dirname(__file__), "paddle_mlir", "bin", tool)
    os.environ.setdefault("PADDLE_MLIR_PYTHON", sys.executable)
    os.execv(path, [path, *sys.argv[1:]])
