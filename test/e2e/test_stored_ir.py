"""The files in stored/ are never written again: every release must read them."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import normal, tool

import paddle_mlir

STORED = Path(__file__).with_name("stored")
DIALECTS = ["paddle", "onnx", "dygraph"]
X = normal(3, 4)
PRODUCT = X @ (np.arange(20, dtype=np.float32) / 4 - 2).reshape(4, 5)
LEAKY = np.where(PRODUCT < 0, PRODUCT / 4, PRODUCT)
RESULTS = {
    "paddle": [({"n": np.array(2)}, PRODUCT * 4), ({"n": np.array(3)}, PRODUCT * -8)],
    "onnx": [({"n": np.array(2)}, LEAKY / 2), ({"n": np.array(3)}, PRODUCT / -2)],
    "dygraph": [({}, LEAKY)],
}
# In bytecode: a section of kind 7 and length 1, which holds the number. A number n is 2n + 1.
VERSION_1, VERSION_2 = b"\x07\x03\x03", b"\x07\x03\x05"


@pytest.mark.parametrize("kind", ["mlir", "unversioned.mlirbc", "v1.mlirbc"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_stored_file_gives_its_result(dialect, kind):
    model = paddle_mlir.compile(STORED / f"{dialect}.{kind}", optimize=False)
    for inputs, want in RESULTS[dialect]:
        np.testing.assert_allclose(model.run({"x": X, **inputs})["y"], want, atol=1e-5)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_newer_version_is_refused_by_name(tmp_path, dialect):
    path = tmp_path / "newer.mlirbc"
    path.write_bytes((STORED / f"{dialect}.v1.mlirbc").read_bytes())
    # The dygraph sample also has a paddle op, whose dialect is listed first.
    before, found, after = path.read_bytes()[:36].rpartition(VERSION_1)
    assert found
    path.write_bytes(before + VERSION_2 + after + path.read_bytes()[36:])
    message = f"version 2 of the '{dialect}' dialect, and the newest that can be read is 1"
    for command in (["paddle-mlir", "info"], ["paddle-opt"]):
        done = tool(*command, path)
        assert done.returncode == 1
        assert message in done.stderr


@pytest.mark.parametrize("name", ["paddle.mlir", "onnx.v1.mlirbc"])
def test_a_file_cut_anywhere_is_refused(tmp_path, name):
    whole, path = (STORED / name).read_bytes().rstrip(), tmp_path / name
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(paddle_mlir.Error, match=name):
            paddle_mlir.compile(path)


@pytest.mark.parametrize("writer", ["save", "paddle-opt"])
def test_any_damaged_byte_of_our_bytecode_is_refused(tmp_path, writer):
    path = tmp_path / "m.mlirbc"
    if writer == "save":
        paddle_mlir.load(STORED / "paddle.mlir").save(path)
    else:
        tool("paddle-opt", STORED / "paddle.mlir", "--emit-bytecode", "-o", path)
    whole = path.read_bytes()
    assert (
        paddle_mlir.load(path).count_ops() == paddle_mlir.load(STORED / "paddle.mlir").count_ops()
    )
    # The first four bytes are what makes it bytecode.
    for at in range(4, len(whole)):
        for byte in {0, whole[at] ^ 1} - {whole[at]}:
            path.write_bytes(whole[:at] + bytes([byte]) + whole[at + 1 :])
            with pytest.raises(paddle_mlir.Error, match="its checksum is wrong"):
                paddle_mlir.load(path)
    assert "its checksum is wrong" in tool("paddle-opt", path).stderr


def test_our_bytecode_is_read_by_mlirs_own_tool(tmp_path):
    text = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }"
    (tmp_path / "m.mlir").write_text(text)
    paddle_mlir.load(tmp_path / "m.mlir").save(tmp_path / "m.mlirbc")
    assert b"func.func @main" in subprocess.check_output(["mlir-opt-22", tmp_path / "m.mlirbc"])


def test_text_without_its_weights_is_refused(tmp_path):
    text = (STORED / "paddle.mlir").read_text()
    for damaged in (text.partition("{-#")[0], text.replace('00003040"', '"')):
        (tmp_path / "m.mlir").write_text(damaged)
        with pytest.raises(
            paddle_mlir.Error, match=r"m\.mlir:3:8: error: .* missing or of the wrong size"
        ):
            paddle_mlir.compile(tmp_path / "m.mlir")
