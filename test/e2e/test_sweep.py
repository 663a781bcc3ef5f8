"""A seeded sample of the generated sweep, which test/sweep/run.py describes."""

import subprocess
import sys

import pytest
from run import FAMILIES
from support import ROOT


def sweep(family, *options):
    """Also fails for an op that the reference accepts no draw of."""
    command = [sys.executable, ROOT / "test/sweep/run.py", "--family", family, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("family", FAMILIES)
def test_the_first_ops_on_every_route(family):
    assert f"{family}: 20 cases" in sweep(family, "--count", "20")


@pytest.mark.exhaustive
@pytest.mark.parametrize("family", FAMILIES)
def test_one_case_of_every_op_on_every_route(family):
    assert f"{family}: " in sweep(family)
