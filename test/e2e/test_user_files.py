"""Files as users have them give the clean file's result, and near misses name their cause."""

import hashlib
import os
import pickle
import shutil
import subprocess

import numpy as np
import onnx
import pytest
from support import ROOT, normal, save_onnx, tool

import paddle_mlir

X = {"x": normal(2, 3, 8)}
W = normal(8, 40)
SUFFIXES = [".onnx", ".pdmodel", ".json", ".mlir", ".mlirbc"]
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1280\n"
PATTERN = """// Relu is dropped.
Pattern DropRelu {
  replace op<paddle.relu>(x: Value) with x;
}
"""


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """One model in each format, each in a folder of its own."""
    root = tmp_path_factory.mktemp("originals")
    source = save_onnx(root, "t=MatMul(x,w) y=Relu(t)", X, {"w": W})
    module = paddle_mlir.load(source).optimize()
    for suffix in SUFFIXES:
        (root / suffix).mkdir()
        module.save(root / suffix / f"model{suffix}", external_data=suffix == ".onnx")
    return root


@pytest.fixture
def copy(originals, tmp_path):
    def make(suffix, folder="model"):
        return shutil.copytree(originals / suffix, tmp_path / folder) / f"model{suffix}"

    return make


def check(path):
    got = paddle_mlir.compile(path).run(X)["y"]
    np.testing.assert_allclose(got, np.maximum(X["x"] @ W, 0), atol=1e-5)


def succeed(*command, **options):
    done = tool(*command, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*command):
    done = tool(*command)
    assert done.returncode == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".so"])
def test_spaces_chinese_and_percent_signs_in_paths(copy, suffix):
    source = copy(".onnx", "我的 模型%20 'v2'")
    path = source.with_name(f"结果 100%{suffix}")
    succeed("paddle-mlir", "compile" if suffix == ".so" else "convert", source, "-o", path)
    check(path)


@pytest.mark.parametrize("name", ["我的 模式.pdll", "drop, v2 (copy).PDLL"])
def test_spaces_and_commas_in_the_path_of_a_pattern(copy, name):
    model = copy(".mlir", "my files")
    pattern = model.with_name(name)
    pattern.write_text(PATTERN)
    for text in [
        succeed("paddle-opt", model, f"--apply-patterns=file={pattern}"),
        succeed("paddle-mlir", "info", model, "--patterns", pattern),
        str(paddle_mlir.load(model).apply_patterns(pattern)),
    ]:
        assert "matmul" in text and "relu" not in text


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_upper_case_extensions(copy, suffix):
    path = copy(suffix)
    for file in list(path.parent.iterdir()):
        if file.suffix != ".data":
            file.rename(file.with_suffix(file.suffix.upper()))
    path = path.with_suffix(suffix.upper())
    check(path)
    if suffix in (".pdmodel", ".json"):
        check(path.parent)
        check(path.with_suffix(""))
    paddle_mlir.load(path).save(path)
    check(path)
    assert not path.with_suffix(".pdiparams").exists()


@pytest.mark.parametrize("suffix", [".pdmodel", ".json"])
def test_a_folder_with_extra_files(copy, suffix):
    folder = copy(suffix).parent
    for name in ["config.json", "inference.yml", "model.pdiparams.info", "model.pdparams"]:
        (folder / name).write_text("{}")
    (folder / "._model.pdmodel").write_bytes(b"\0\5\x16\7")
    (folder / "tokenizer.json").write_text(POINTER)
    (folder / "gone.json").symlink_to("nowhere")
    (folder / "old.pdmodel").mkdir()
    check(folder)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_links_as_in_a_download_cache(copy, tmp_path, suffix):
    path = copy(suffix, "snapshots/revision/part")
    (tmp_path / "blobs").mkdir()
    for file in list(path.parent.iterdir()):
        blob = file.rename(tmp_path / "blobs" / hashlib.sha256(file.read_bytes()).hexdigest())
        file.symlink_to(os.path.relpath(blob, file.parent))
    blobs = {blob: blob.read_bytes() for blob in (tmp_path / "blobs").iterdir()}
    check(path)
    paddle_mlir.load(path).run_passes("fuse-all").save(path)
    check(path)
    assert blobs == {blob: blob.read_bytes() for blob in blobs}


def test_a_read_only_folder(copy, tmp_path):
    path = copy(".onnx")
    (path.parent / "drop.pdll").write_text(PATTERN)
    # Permissions bind root only once it gives up the right to override them.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def convert(output):
        command = [ROOT / "build/bin/paddle-mlir", "convert", path.name, "-o", output]
        return subprocess.run(
            [*prefix, *command, "--patterns", "drop.pdll"],
            cwd=path.parent, capture_output=True, text=True, check=False,
        )  # fmt: skip

    path.parent.chmod(0o555)
    try:
        elsewhere, inside = convert(tmp_path / "out.mlir"), convert("out.mlir")
    finally:
        path.parent.chmod(0o755)
    assert elsewhere.returncode == 0, elsewhere.stderr
    assert inside.returncode == 1
    assert "cannot write 'out.mlir': Permission denied" in inside.stderr


def save_as_windows_does(path, encoding):
    text = path.read_text().replace('},{"#"', '},\n{"#"')
    path.write_text(text, encoding=encoding, newline="\r\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_crlf_and_a_byte_order_mark(copy, tmp_path, encoding):
    text, program, pattern = copy(".mlir"), copy(".json", "pir"), tmp_path / "drop.pdll"
    pattern.write_text(PATTERN)
    command = ["paddle-opt", f"--apply-patterns=file={pattern}"]
    want = succeed(*command, text)
    assert "matmul" in want and "relu" not in want
    for path in (text, program, pattern):
        save_as_windows_does(path, encoding)
    for path in (text, program, program.parent):
        check(path)
    assert succeed(*command, text) == want
    with text.open("rb") as stream:
        assert succeed(*command, stdin=stream) == want


def test_utf_16_is_named(copy, tmp_path):
    text, program, pattern = copy(".mlir"), copy(".json", "pir"), tmp_path / "drop.pdll"
    pattern.write_text(PATTERN, encoding="utf-16")
    message = "is UTF-16 text: save it as UTF-8"
    assert message in refusal("paddle-opt", f"--apply-patterns=file={pattern}", text)
    for path in (text, program):
        save_as_windows_does(path, "utf-16")
        assert message in refusal("paddle-mlir", "info", path)


def test_npy_in_fortran_order(copy, tmp_path):
    np.save(tmp_path / "x.npy", np.asfortranarray(X["x"]))
    assert b"'fortran_order': True" in (tmp_path / "x.npy").read_bytes()
    succeed("paddle-mlir", "run", copy(".mlir"), "--input", f"x={tmp_path}/x.npy", "-o", tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), np.maximum(X["x"] @ W, 0), atol=1e-5)


FILES = [(suffix, f"model{suffix}") for suffix in SUFFIXES]
FILES += [(".onnx", "model.onnx.data"), (".json", "model.pdiparams")]


@pytest.mark.parametrize(("suffix", "name"), FILES)
def test_a_pointer_and_an_empty_or_cut_file_are_named(copy, suffix, name):
    path = copy(suffix)
    whole = path.with_name(name).read_bytes()
    for data, cause in [
        (POINTER.encode(), "is a Git LFS pointer"),
        (b"", "empty|truncated"),
        (whole[: len(whole) // 2], "truncated"),
    ]:
        path.with_name(name).write_bytes(data)
        with pytest.raises(paddle_mlir.Error, match=f"(?s)(?=.*{name}).*({cause})"):
            paddle_mlir.load(path)


def test_other_files_that_are_pointers_or_cut(copy, tmp_path):
    model, program = copy(".mlir"), copy(".json", "pir")
    library, array, pattern = (tmp_path / name for name in ("libm.so", "x.npy", "p.pdll"))
    succeed("paddle-mlir", "compile", model, "-o", library)
    np.save(array, X["x"])
    run_library = ["paddle-mlir", "run", library, "--random-inputs"]
    run_array = ["paddle-mlir", "run", model, "-O0", "--input", f"x={array}"]
    for path, command in [(library, run_library), (array, run_array)]:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        assert "is truncated" in refusal(*command)
    for path, command in [
        (library, run_library),
        (array, run_array),
        (pattern, ["paddle-opt", f"--apply-patterns=file={pattern}", model]),
        (program, ["paddle-mlir", "info", program.parent]),
        (model, ["paddle-opt", model]),
    ]:
        path.write_text(POINTER)
        assert f"{path.name}' is a Git LFS pointer" in refusal(*command)


def test_an_npz_archive_is_named(copy, tmp_path):
    np.savez(tmp_path / "x.npz", **X)
    arguments = ["run", copy(".mlir"), "--input", f"x={tmp_path}/x.npz"]
    assert "is an archive such as .npz" in refusal("paddle-mlir", *arguments)


def test_a_training_checkpoint_is_named(copy):
    program = copy(".pdmodel")
    checkpoint, weights = program.with_suffix(".pdparams"), program.with_suffix(".pdiparams")
    checkpoint.write_bytes(pickle.dumps({"w": W}, protocol=4))
    cause = "model.pdparams' is a training checkpoint"
    assert cause in refusal("paddle-mlir", "info", checkpoint)
    assert cause in refusal("paddle-mlir", "info", program, "--params", checkpoint)
    weights.unlink()
    assert cause in refusal("paddle-mlir", "run", program, "--random-inputs")
    program.unlink()
    assert cause in refusal("paddle-mlir", "info", program.parent)


@pytest.mark.parametrize("name", ["../w", "ROOT/w", "inner/../../w", "link", "inner"])
def test_external_data_never_lies_outside_the_folder(copy, tmp_path, name):
    path = copy(".onnx")
    path.with_name("model.onnx.data").rename(tmp_path / "w")
    path.with_name("inner").mkdir()
    path.with_name("link").symlink_to("../w")
    model = onnx.load(path, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = name.replace("ROOT", str(tmp_path))
    path.write_bytes(model.SerializeToString())
    with pytest.raises(paddle_mlir.Error, match="side the model's folder"):
        paddle_mlir.load(path)


@pytest.mark.parametrize("name", ["weight", "../www", "linked"])
def test_a_weight_in_a_file_of_its_own_never_lies_outside_the_folder(tmp_path, name):
    folder = tmp_path / "model"
    folder.mkdir()
    source = save_onnx(tmp_path, "t=MatMul(x,weight) y=Relu(t)", X, {"weight": W})
    paddle_mlir.load(source).save(tmp_path / "m.pdmodel")
    program = (tmp_path / "m.pdmodel").read_bytes()
    (folder / "__model__").write_bytes(program.replace(b"weight", name.encode()))
    shutil.copy(tmp_path / "m.pdiparams", folder / "weight")
    shutil.copy(tmp_path / "m.pdiparams", tmp_path / "www")
    (folder / "linked").symlink_to("../www")
    if name == "weight":
        return check(folder)
    with pytest.raises(paddle_mlir.Error, match="side the model's folder"):
        paddle_mlir.load(folder)
