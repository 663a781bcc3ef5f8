"""A seeded sample of the generated sweep, which test/sweep/run.py describes."""

import subprocess
import sys

import pytest
from run import FAMILIES
from support import ROOT


@pytest.mark.parametrize("family", FAMILIES)
def test_one_case_of_every_op_on_every_route(family):
    """Also fails for an op that the reference accepts no draw of."""
    command = [sys.executable, ROOT / "test/sweep/run.py", "--family", family]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
