"""Every supported Paddle op against Paddle: read from both formats, compiled, and written again."""

import json
import re
import tempfile
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import peers
import pytest
from paddle_cases import CASES
from paddle_programs import INPUTS, editing, save_program, translate_to_pir
from support import tool

import paddle_mlir

TOLERANCE = 1e-5


def split_kind(case):
    return (case[:3], case[5:]) if case[3:4] == ":" else ("", case)


def make_batches(size=24):
    """Cases share programs, as each program costs far more than one more op in it."""
    ordered = sorted(CASES, key=lambda case: split_kind(case)[0])
    for _, cases in groupby(ordered, lambda case: split_kind(case)[0]):
        while batch := tuple(islice(cases, size)):
            yield batch


BATCHES = {case: batch for batch in make_batches() for case in batch}


def save_cases(folder, cases, dynamic):
    """The program, Paddle's outputs, how many each case has, and the ops that were used."""
    kind = split_kind(cases[0])[0]
    expressions = [split_kind(case)[1] for case in cases]
    path, counts, renamed = save_program(folder, expressions, dynamic=dynamic, pir=kind == "pir")
    want = peers.paddle_runner(path)(INPUTS)
    used = set()
    if kind != "pir":
        with editing(path) as program:
            for op in (op for block in program.blocks for op in block.ops):
                for name in (name for slot in op.outputs for name in slot.arguments):
                    op.type = renamed.get(name, op.type)
                used.add(op.type)
    return path, want, counts, used


def run_routes(folder, cases, dynamic):
    """As `save_cases`, but with each route's outputs."""
    kind = split_kind(cases[0])[0]
    path, want, counts, used = save_cases(folder, cases, dynamic)
    module = paddle_mlir.load(path)
    routes = {"compiled": paddle_mlir.compile(module, optimize=not dynamic).run(INPUTS)}
    pir = path if kind == "pir" else translate_to_pir(path) if dynamic and not kind else None
    if pir and dynamic:
        routes["compiled from PIR"] = paddle_mlir.compile(pir).run(INPUTS)
        json.loads(pir.read_text(), object_hook=lambda op: used.add(str(op.get("#")).rstrip("_")))
    module.optimize()
    for name in ("written.pdmodel", "written.json"):
        module.save(folder / name)
        routes[name] = peers.paddle_runner(folder / name)(INPUTS)
        assert list(routes[name]) == list(want)
        assert paddle_mlir.load(folder / name).count_ops()
    return want, routes, counts, used


@cache
def check_cases(cases, dynamic):
    """For each case, the error of each route that does not match. Also the ops that were used."""
    with tempfile.TemporaryDirectory() as folder:
        want, routes, counts, used = run_routes(Path(folder), cases, dynamic)
    owners = [case for case, count in zip(cases, counts, strict=True) for _ in range(count)]
    errors = {case: {} for case in cases}
    for route, got in routes.items():
        for case, ours, theirs in zip(owners, got.values(), want.values(), strict=False):
            try:
                error = peers.relative_error(ours, theirs)
                assert error <= TOLERANCE, f"error {error:.2g}"
            except AssertionError as mismatch:
                errors[case][route] = str(mismatch)
    return errors, used


def check_case(case, dynamic):
    return check_cases(BATCHES[case], dynamic)


@pytest.mark.parametrize(
    "dynamic", [pytest.param(False, marks=pytest.mark.exhaustive), True], ids=["static", "dynamic"]
)
@pytest.mark.parametrize("case", CASES)
def test_op(case, dynamic):
    assert check_case(case, dynamic)[0][case] == {}


@pytest.mark.exhaustive
def test_the_table_covers_every_supported_op():
    used = set().union(*(check_case(case, dynamic=True)[1] for case in CASES))
    listed = [
        line.split() for line in tool("paddle-translate", "--list-paddle-ops").stdout.splitlines()
    ]
    assert len(listed) >= 200
    untested = [old for old, *new in listed if not used & {old, *(f"1.{name}" for name in new)}]
    # test_random_ops.py and the sweep have the ops that draw random numbers.
    untested = [op for op in untested if not re.search("rand|gauss|bernoulli|multinomial", op)]
    # Paddle 3 cannot save or run these, so other files test them in other ways.
    assert untested == [
        *("assert", "fake_channel_wise_quantize_abs_max", "fused_rms_norm_ext"),
        *("fused_rotary_position_embedding", "one_hot", "pad2d", "rms_norm"),
    ]
