"""Each pattern of docs/gallery applies, verifies, and gives onnxruntime's results."""

import re
import tomllib
from pathlib import Path

import peers
import pytest
from graphs import Graph, count_hits, remarks

GALLERY = Path(__file__).parents[2] / "docs" / "gallery"
CASES = tomllib.loads(Path(__file__).with_name("gallery.toml").read_text())
FILES = [GALLERY / f"{name}.{suffix}" for name in CASES for suffix in ("py", "pdll")]


def test_each_is_short_and_listed():
    assert sorted(FILES) == sorted(GALLERY.glob("*.p*"))
    index = GALLERY.with_suffix(".md").read_text()
    for file in FILES:
        assert len(file.read_text().splitlines()) <= 25, file
        assert f"(gallery/{file.name})" in index


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_pattern(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = CASES[file.stem]
    graph = Graph(tmp_path, case["graph"], case.get("opset", 18))
    module = graph.load()
    log = remarks(module.apply_patterns, file, explain_misses=True, verify_rewrites=True)
    own = re.findall(r"^(?:Pattern )?(\w+)(?: = Rule| \{| =>)", file.read_text(), re.MULTILINE)
    assert sum(count_hits(log)[name] for name in own) == case.get("hits", 1), log
    assert "unchecked: 0" in log, log
    counts = module.count_ops()
    assert all(counts.get(op, 0) == count for op, count in case.get("ops", {}).items()), counts
    written = graph.check(module, step="quantized" in file.stem)
    assert all(written[op] == count for op, count in case.get("written", {}).items()), written


@pytest.mark.parametrize("suffix", ["py", "pdll"])
def test_paddle_runs_an_op_of_its_own_that_a_pattern_made(suffix, tmp_path):
    graph = Graph(tmp_path, CASES["paddle_fc"]["graph"])
    graph.load().apply_patterns(GALLERY / f"paddle_fc.{suffix}").save(tmp_path / "m.pdmodel")
    assert b"in_num_col_dims" in (tmp_path / "m.pdmodel").read_bytes()
    (got,) = peers.paddle_runner(tmp_path / "m.pdmodel")(graph.feed).values()
    graph.assert_matches({"y": got})
