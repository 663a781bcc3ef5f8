"""What the README, docs/ and --help say: their commands run, and their claims on the tree hold."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import draw_chart
import numpy as np
import onnx
import pass_examples
import pytest
from support import ROOT, normal, save_graph, save_onnx, tool

import paddle_mlir

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The pages that are followed step by step, with the number of commands in each.
WALKS = {
    "README.md": 1,
    "docs/getting-started.md": 6,
    "docs/tutorial.md": 9,
    "docs/checking.md": 1,
    "docs/writing-a-kernel.md": 2,
}
FOLDERS = [ROOT / "build/bin", "/usr/lib/llvm-22/bin", Path(sys.executable).parent]
PATH = os.pathsep.join([*map(str, FOLDERS), os.environ["PATH"]])
COMMANDS = [
    "",
    "info",
    "convert",
    "run",
    "bench",
    "compile",
    "compare",
    "pattern",
    "check-patterns",
]
HELPS = [f"paddle-mlir {command}".strip() for command in COMMANDS]
HELPS += ["paddle-opt", "paddle-translate"]
X = normal(1, 3, 64, 64)


def shell(command, folder, status=0):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env={"PATH": PATH, "PADDLE_MLIR_CACHE": "off"},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    assert done.returncode == status, f"{command}\n{done.stdout}"
    return done.stdout


def find_blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(), re.DOTALL)


def find_tool_commands(page):
    """The others need an installed copy, or are make targets, and have tests of their own."""
    lines = (line for block in find_blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if re.match("(paddle-|cc )", line) and "plugin" not in line]


@pytest.fixture
def files(tmp_path):
    """One model, under each name that an example gives it."""
    body = "present=Concat<axis=2>(past,x) y=Neg(present)"
    decoder = save_onnx(tmp_path, body, {"x": X, "past": X}, outputs="y present", dynamic=(2,))
    decoder.rename(tmp_path / "decoder.onnx")
    voice = "(float[batch,8] x, int64 sr) => (y) { s=Cast<to=1>(sr) y=Div(x,s) }"
    save_graph(tmp_path, voice).rename(tmp_path / "vad.onnx")
    np.save(tmp_path / "sr.npy", np.array(16000))
    body = "conv_3=Conv(x,w) relu_7=Relu(conv_3) n=Neg(relu_7) y=Abs(n)"
    weights = {"w": normal(4, 3, 3, 3)}
    module = paddle_mlir.load(save_onnx(tmp_path, body, {"x": X}, weights, dynamic=(0, 2, 3)))
    for folder in ("inference", "paddle_model"):
        (tmp_path / folder).mkdir()
        module.save(tmp_path / folder / "model.pdmodel")
    for name in ("model.pdmodel", "model.json", "inference.json", "model.mlir", "m.mlir"):
        module.save(tmp_path / name)
    for name in ("before.onnx", "after.onnx", "a.pdmodel", "b.onnx"):
        module.save(tmp_path / name)
    shutil.copy(tmp_path / "model.pdmodel", tmp_path / "model")
    shutil.copy(tmp_path / "model.pdiparams", tmp_path / "params")
    shutil.copy(ROOT / "docs/examples/c/main.c", tmp_path)
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "mine.pdll").write_text(
        "Pattern P => replace op<paddle.abs>(op<paddle.neg>(x: Value)) with op<paddle.abs>(x);"
    )
    shutil.copy(ROOT / "docs/gallery/mish.py", tmp_path / "rules.py")
    return tmp_path


@pytest.mark.parametrize("name", WALKS)
def test_walk_through(name, tmp_path, request):
    """A console is run, and `...` stands for any output. Another block is saved if it is named."""
    text = (ROOT / name).read_text()
    if "hf download Xenova/all-MiniLM-L6-v2 onnx/model.onnx --local-dir ." in text:
        (tmp_path / "onnx").mkdir()
        (tmp_path / "onnx/model.onnx").symlink_to(request.getfixturevalue("minilm"))
    commands = 0
    for prose, kind, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", text, re.DOTALL):
        if kind != "console":
            suffix = "py" if kind == "python" else kind
            for file in re.findall(rf"`(\w+\.{suffix})`", prose)[-1:]:
                (tmp_path / file).write_text(block)
            continue
        for command, *expected in (step.splitlines() for step in block.split("$ ")[1:]):
            is_refuted = any(line.endswith(": refuted") for line in expected)
            output = shell(command, tmp_path, status=int(is_refuted)).replace(f"{tmp_path}/", "")
            for line in expected:
                assert line.removesuffix("...") in output
            commands += 1
    assert commands == WALKS[name]


@pytest.mark.parametrize(
    "page", list(filter(find_tool_commands, PAGES)), ids=lambda page: page.name
)
def test_commands_of_a_page(page, files):
    for command in find_tool_commands(page):
        shell(command, files)


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "docs/usage.md",
        "docs/onnx.md",
        "docs/python-patterns.md",
        "docs/natives.md",
        "docs/deploying.md",
    ],
)
def test_python_of_a_page(name, files, monkeypatch):
    monkeypatch.chdir(files)
    blocks = find_blocks(ROOT / name, "python")
    assert blocks
    for block in blocks:
        arrays = dict.fromkeys(["array", "x", "prompt", "token"], X)
        exec(block, {"paddle_mlir": paddle_mlir, "onnx": onnx, "np": np, **arrays})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_listings_are_those_of_the_source(page):
    """A listing that starts with a path quotes that file. A line of `...` leaves some out."""
    for block in find_blocks(page, "(?:cpp|tablegen|pdll)"):
        if found := re.match(r"// (\S+/\S+)\n(.*)", block, re.DOTALL):
            source = "".join((ROOT / found[1]).read_text().split())
            for part in found[2].split("\n...\n"):
                assert "".join(part.split()) in source, part


@pytest.mark.parametrize("command", HELPS)
def test_help_is_short_and_its_examples_run(command, files):
    text = shell(f"{command} --help", files)
    assert len(text.splitlines()) <= 40
    examples = text.split("Examples:\n")[1].partition("\n\n")[0].splitlines()
    assert examples
    for example in examples:
        shell(example + " --seconds 0" * (" bench " in example), files)
    known = shell(f"{command} --help-hidden", files)
    for flag in re.findall(r"^ +(--[-a-z0-9]+)", text, re.MULTILINE):
        assert flag in known


@pytest.mark.parametrize("name", ["paddle-mlir", "paddle-opt", "paddle-translate"])
def test_version_is_the_wheel_s(name):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"paddle-mlir version {version}\n" in tool(name, "--version").stdout


def test_paddle_opt_keeps_the_flags_of_mlir_opt():
    assert "--mlir-print-ir-after-all" not in tool("paddle-opt", "--help").stdout
    ours, theirs = (
        set(re.findall(r"^  (--[-\w]+)", shell(f"{name} --help-hidden", ROOT), re.MULTILINE))
        for name in ("paddle-opt", "mlir-opt")
    )
    assert {"--mlir-print-ir-after-all", "--split-input-file"} <= ours & theirs
    assert {flag for flag in theirs - ours if "test" not in flag} == set()


def test_references_are_current():
    subprocess.run([sys.executable, ROOT / "scripts/generate_docs.py", "--check"], check=True)


def test_every_pass_has_a_lit_file_and_is_in_the_reference():
    ours, upstream = (
        set(re.findall(r"^  --([-\w]+)", shell(f"{name} --list-passes", ROOT), re.MULTILINE))
        for name in ("paddle-opt", "mlir-opt")
    )
    passes = ours - upstream
    assert {"fuse-gelu", "paddle-decompose"} <= passes
    assert set(pass_examples.find_tests(passes)) == passes
    reference = (ROOT / "docs/reference/passes.md").read_text()
    assert set(re.findall(r"^## `--(.*)`", reference, re.MULTILINE)) == passes


def test_chart_has_the_rows_of_one_thread():
    rows = "| a 1x3 | 1 | 9 | 0.5 | |\n| | 2 | 9 | 0.6 | 0.7 |\n| b | 1 | 9 | 1.2 | 0.8 |\n"
    page = f"{draw_chart.HEADER}\n|---|\n{rows}\n| c | 1 | 9 | 0.1 | 0.1 |\n"
    found = [(row.model, row.ratios) for row in draw_chart.read_rows(page * 2)]
    assert found == [("a", [0.5, None]), ("b", [1.2, 0.8])] * 2
    chart = ElementTree.fromstring(draw_chart.draw_chart(page))
    assert {"a", "0.50", "cannot run it", "b", "1.20", "0.80"} <= set(chart.itertext())


def test_pipeline_table_names_real_passes():
    text = (ROOT / "docs/architecture.md").read_text().split("## The pipeline")[1].split("\n## ")[0]
    cells = " ".join(re.findall(r"^\|[^|]*\|([^|]*)\|", text, re.MULTILINE))
    passes = set(
        re.findall(r"^  (--[-\w]+)", shell("paddle-opt --list-passes", ROOT), re.MULTILINE)
    )
    assert set(re.findall(r"`(--[-\w]+)`", cells)) <= passes


def test_links_lead_somewhere():
    for page in [*PAGES, *ROOT.glob("docs/reference/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, (page.name, file)
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_make_targets_are_those_of_the_manual():
    targets = set(re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    named = r"(?:^|`)make ([a-z-]+)"
    assert set(re.findall(named, (ROOT / "docs/development.md").read_text())) == targets
    for page in PAGES:
        assert set(re.findall(named, page.read_text(), re.MULTILINE)) <= targets, page.name


def test_includes_run_one_way():
    text = (ROOT / "docs/architecture.md").read_text()
    order = re.findall(r"^\| `lib/(\w+)/` \|", text, re.MULTILINE)
    assert set(order) == {path.name for path in (ROOT / "lib").iterdir() if path.is_dir()}
    for position, name in enumerate(order):
        for folder in (ROOT / "lib" / name, ROOT / "include/paddle-mlir" / name):
            for file in filter(Path.is_file, folder.rglob("*")):
                included = re.findall(
                    r'#include ["<](?:paddle-mlir/|(?:\.\./)*)([-\w]+)/', file.read_text()
                )
                foreign = ["llvm", "mlir", "google", "Proto"] if name == "Runtime" else []
                assert not set(included) & {*order[position + 1 :], *foreign}, file
