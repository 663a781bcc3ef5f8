"""`check-patterns` and `Rule.check()` on our own patterns, and on right and wrong ones."""

import re

import pytest
from support import ROOT, tool

import paddle_mlir
from paddle_mlir.patterns import Constant, Rule, onnx, ops

SAMPLES = ROOT / "test/Rewrite/Check/Inputs"
PASSING = {"proved", "tested"}


@pytest.fixture(autouse=True)
def folder_for_reproducers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def list_names(*files):
    text = "\n".join(file.read_text() for file in files)
    return [a or b for a, b in re.findall(r"^(?:Pattern (\w+)|(\w+) = Rule)", text, re.MULTILINE)]


def assert_verdicts(arguments, names, allowed):
    done = tool("paddle-mlir", "check-patterns", *arguments)
    verdicts = re.findall(r"^(\w+): (\w+)", done.stdout, re.MULTILINE)
    assert sorted(name for name, _ in verdicts) == sorted(names), done.stderr
    assert [pair for pair in verdicts if pair[1] not in allowed] == [], done.stdout
    assert done.returncode == (allowed != PASSING)


def test_every_built_in_pattern_passes():
    assert_verdicts([], list_names(*ROOT.glob("lib/Transforms/*/*.pdll")), PASSING)


@pytest.mark.parametrize("suffix", ["pdll", "py"])
def test_every_pattern_of_the_gallery_passes(suffix):
    files = sorted(ROOT.glob(f"docs/gallery/*.{suffix}"))
    assert_verdicts(files, list_names(*files), PASSING)


@pytest.mark.parametrize("file", sorted(SAMPLES.glob("right*")), ids=lambda file: file.name)
@pytest.mark.exhaustive
def test_right_patterns_pass(file):
    assert_verdicts([file], list_names(file), PASSING)


@pytest.mark.parametrize("file", sorted(SAMPLES.glob("wrong*")), ids=lambda file: file.name)
def test_wrong_patterns_are_refuted(file, tmp_path):
    names = list_names(file)
    assert_verdicts([file], names, {"refuted"})
    assert {path.name for path in tmp_path.iterdir()} == {f"{name}.repro.mlir" for name in names}


def test_attention_without_its_guards_on_broadcasts_is_refuted(tmp_path):
    source = (ROOT / "lib/Transforms/FuseAttention/FuseAttention.pdll").read_text()
    source = source[: source.index("/// Each head")]
    file = tmp_path / "loose.pdll"
    file.write_text(re.sub(r"BroadcastsTo\(.*\);", "", source))
    assert_verdicts([file], ["FuseAdditiveAttention", "FuseSelectiveAttention"], {"refuted"})


def test_check_returns_the_verdict():
    check = Rule(lambda x: ops.abs(ops.neg(x)), lambda x: ops.abs(x), name="DropNeg").check()
    assert (check.name, check.verdict) == ("DropNeg", "proved")
    assert str(check) == f"DropNeg: proved, and tested on {check.instances} instances"


def test_check_raises_with_a_reproducer_that_fails_too(tmp_path):
    rule = Rule(lambda x: ops.abs(x), lambda x: x, name="DropAbs")
    with pytest.raises(paddle_mlir.Error, match=r"DropAbs: refuted\n.* was 1 and is now -1"):
        rule.check()
    module = paddle_mlir.load(tmp_path / "DropAbs.repro.mlir")
    with pytest.raises(paddle_mlir.Error, match=r"DropAbs .*changes the result"):
        module.apply_patterns(rule, verify_rewrites=True)


@pytest.mark.parametrize(
    ("rule", "warning", "error"),
    [
        (
            Rule(lambda x, y: ops.subtract(ops.add(x, y), y), lambda x: x),
            "with a NaN or an infinity as input",
            "refuted",
        ),
        (Rule(lambda x: onnx.node("acme.Unknown", x), lambda x: x), "unchecked", "unchecked"),
        (Rule(lambda x: ops.abs(x), lambda x: x, lambda x: False), "unchecked", "unchecked"),
    ],
    ids=["not finite", "unknown op", "never matches"],
)
def test_strict_turns_a_warning_into_an_error(rule, warning, error):
    with pytest.warns(UserWarning, match=warning):
        rule.check()
    with pytest.raises(paddle_mlir.Error, match=error):
        rule.check(strict=True)


def test_tolerance_allows_only_what_it_states():
    def approximate(tolerance):
        return Rule(
            lambda x: ops.gelu(x), lambda x: ops.gelu(x, approximate=True), tolerance=tolerance
        )

    assert approximate(1e-3).check().verdict == "tested"
    with pytest.raises(paddle_mlir.Error, match="refuted"):
        approximate(1e-4).check()


def test_an_exception_declines_the_match_and_is_noted():
    rule = Rule(lambda x: ops.neg(ops.neg(x)), lambda x: x, where=lambda x: x.shape[2] == 2)
    check = rule.check()
    assert check.verdict in PASSING
    assert "note: on some graphs it raises IndexError" in str(check)


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_fault_is_found(seed):
    """It is wrong only if the factors lie along the width, and that equals the channels."""

    def scaled(x, w: Constant, c: Constant):
        return ops.conv2d(x, w) * c

    rule = Rule(
        scaled,
        lambda x, w, c: ops.conv2d(x, w.numpy() * c.numpy().reshape(-1, 1, 1, 1)),
        where=lambda w, c: c.numpy().size == w.shape[0],
    )
    with pytest.raises(paddle_mlir.Error, match="refuted"):
        rule.check(seed=seed)
