"""Writing a pattern: the ways to load one, the plugin and the editor."""

import json
import re
import subprocess

import numpy as np
import pytest
from support import ROOT, normal, save_onnx, tool

import paddle_mlir

X = {"x": normal(2, 8)}
RSQRT = """func.func @main(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = paddle.sqrt %x : tensor<4xf32>
  %1 = paddle.reciprocal %0 : tensor<4xf32>
  %2 = paddle.reciprocal %x : tensor<4xf32>
  return %1, %2 : tensor<4xf32>, tensor<4xf32>
}"""


@pytest.mark.parametrize("dialect", ["onnx", "paddle"])
def test_patterns_from_python(tmp_path, dialect):
    neg, absolute = {"onnx": ("Neg", "Abs"), "paddle": ("neg", "abs")}[dialect]
    folder = tmp_path / "my 模式, v2"
    folder.mkdir()
    text = f"Pattern DropNeg =>\nreplace op<{dialect}.{absolute}>(op<{dialect}.{neg}>(x: Value))\n"
    text += f"with op<{dialect}.{absolute}>(x);\n"
    (folder / "p.pdll").write_text(text, encoding="utf-8-sig", newline="\r\n")
    path = save_onnx(tmp_path, "t=Neg(x) y=Abs(t)", X)

    with pytest.warns(UserWarning, match="remark") as reports:
        module = paddle_mlir.load(path).apply_patterns(folder / "p.pdll", verify_rewrites=True)
    assert any("verified: 1, unchecked: 0" in str(report.message) for report in reports)
    assert module.count_ops() == {"paddle.abs": 1}
    np.testing.assert_array_equal(paddle_mlir.compile(module).run(X)["y"], np.abs(X["x"]))
    kept = paddle_mlir.load(path).apply_patterns(folder / "p.pdll", disable=["DropNeg"])
    assert "paddle.neg" in kept.count_ops()


def test_wrong_pattern_leaves_the_module_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.pdll").write_text("Pattern Wrong => replace op<paddle.relu>(x: Value) with x;")
    module = paddle_mlir.load(save_onnx(tmp_path, "y=Relu(x)", X))
    with pytest.raises(
        paddle_mlir.Error, match=r"node 0 \(y\): error: Wrong .* changes the result"
    ):
        module.apply_patterns("p.pdll", verify_rewrites=True)
    assert module.count_ops() == {"onnx.Relu": 1}


def test_plugin_builds_against_the_installed_package(tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "plugin"
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=clang++-22"]
    for arguments in [
        ["--install", ROOT / "build", "--prefix", prefix],
        ["-G", "Ninja", "-S", ROOT / "docs/examples/plugin", "-B", build, *settings],
        ["--build", build],
    ]:
        subprocess.run(["cmake", *arguments], check=True)
    (tmp_path / "p.pdll").write_text(
        """Constraint IsVector(x: Value);
        Rewrite Rsqrt(x: Value) -> Value;
        Pattern => replace op<paddle.reciprocal>(op<paddle.sqrt>(x: IsVector)) with Rsqrt(x);"""
    )

    def run(step, text=RSQRT):
        plugin = f"--load-pass-plugin={build / 'libExamplePlugin.so'}"
        pipeline = f"--pass-pipeline=builtin.module({step})"
        command = [prefix / "bin/paddle-opt", plugin, pipeline, "--verify-rewrites"]
        done = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
        return re.findall(r"paddle\.(\w+) %arg0", done.stdout), done.stderr

    made, log = run("fuse-rsqrt")
    assert made == ["rsqrt", "reciprocal"]
    assert "--verify-rewrites does not check the DRR" in log
    natives = f"apply-patterns{{file={tmp_path / 'p.pdll'}}}"
    assert run(natives)[0] == ["rsqrt", "reciprocal"]
    assert run(natives, RSQRT.replace("4xf32", "4x2xf32"))[0] == ["sqrt", "reciprocal"]


def test_language_server_verifies_our_ops():
    text = RSQRT.replace("paddle.sqrt %x", "paddle.softmax %x {axis = 3}")
    document = {"uri": "test:///m.mlir", "languageId": "mlir", "version": 1, "text": text}
    messages = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 1, "method": "shutdown"},
        {"method": "exit"},
    ]
    session = "".join(json.dumps({"jsonrpc": "2.0", **m}) + "\n// -----\n" for m in messages)
    done = tool("paddle-lsp-server", "--lit-test", input=session)
    assert "softmax has axis 3, which is out of range" in done.stdout


@pytest.mark.parametrize(
    ("body", "hits"), [("s=Mul(x,x) y=Sqrt(s)", 1), ("s=Sqrt(x) y=Mul(s,s)", 0)]
)
def test_a_term_keeps_a_product_under_its_root(tmp_path, body, hits):
    text = "Pattern P => replace Sqrt(Square(x: Value)) with op<paddle.abs>(x);"
    (tmp_path / "p.pdll").write_text(text)
    module = paddle_mlir.load(save_onnx(tmp_path, body, X)).apply_patterns(tmp_path / "p.pdll")
    assert module.count_ops().get("paddle.abs", 0) == hits
