"""Makes installed copies, and runs commands as their user would."""

import subprocess
import sys

from packaging import tags, utils
from support import ROOT

PATTERN = "Pattern P => replace op<paddle.abs>(op<paddle.neg>(x: Value)) with op<paddle.abs>(x);"


def attempt(*command, cwd=None, **variables):
    """With nothing of this environment, such as a path to the checkout."""
    environment = {"PATH": "/usr/bin:/bin", "PADDLE_MLIR_CACHE": "off", **variables}
    return subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )


def succeed(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip_install(folder, requirement, python=sys.executable):
    subprocess.run([python, "-m", "venv", folder], check=True)
    command = [folder / "bin/python", "-I", "-m", "pip", "install", requirement]
    subprocess.run(command, check=True)
    return folder


def find_wheel():
    """The newest for this Python."""
    wheels = [
        path
        for path in ROOT.glob("dist/paddle_mlir-*.whl")
        if utils.parse_wheel_filename(path.name)[-1] & set(tags.sys_tags())
    ]
    return max(wheels, key=lambda path: path.stat().st_mtime)


def find_prefix(place):
    return next(place.glob("lib/python*/site-packages/paddle_mlir"), place)
