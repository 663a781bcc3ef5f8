"""What the wheel holds, and how it gets on with other packages in a process."""

import os
import re
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from installs import PATTERN, find_prefix, find_wheel, pip_install, succeed
from support import ROOT

# The Python of an environment that has PyTorch.
TORCH = Path(os.environ.get("PADDLE_MLIR_TORCH", ROOT / "build/torch")) / "bin/python"
GELU = ROOT / "docs/examples/gelu.mlir"
# For each package, its import and some work in its native code.
USES = {
    "paddle_mlir": f"""module = paddle_mlir.load("{GELU}").apply_patterns("mine.pdll")
model = paddle_mlir.InferenceSession(module.to_bytes())
assert abs(model.run(None, {{"x": ONES}})[0][0, 0] - 0.8413) < 1e-4
module.save("again.pdmodel")
paddle_mlir.write_library("again.pdmodel", "libgelu.so")
assert abs(paddle_mlir.compile("libgelu.so").run({{"x": ONES}})["y"][0, 0] - 0.8413) < 1e-4""",
    "torch": """assert torch.jit.script(torch.nn.ReLU())(torch.ones(3)).sum() == 3
for x in (torch.ones(1, 8), torch.ones(8, 2).T[:1]):
    assert abs(paddle_mlir.compile("gelu.onnx").run({"x": x})["y"][0, 0] - 0.8413) < 1e-4""",
    "paddle": """config = paddle.inference.Config("gelu.pdmodel", "gelu.pdiparams")
predictor = paddle.inference.create_predictor(config)
assert abs(predictor.run([paddle.to_tensor(ONES)])[0][0, 0] - 0.8413) < 1e-4""",
    "onnxruntime": """session = onnxruntime.InferenceSession("gelu.onnx")
assert abs(session.run(None, {"x": ONES})[0][0, 0] - 0.8413) < 1e-4""",
    "iree.compiler.ir": """with iree.compiler.ir.Context():
    assert "func.func" in str(iree.compiler.ir.Module.parse("func.func private @f()"))""",
}
OTHERS = [*USES][1:]


@pytest.mark.parametrize("path", sorted(ROOT.glob("dist/*.whl")), ids=lambda path: path.name)
def test_it_is_small_and_has_the_notices_of_what_it_bundles(path):
    assert "manylinux" in path.name and path.stat().st_size <= 120e6
    names = zipfile.ZipFile(path).namelist()
    bundled = {found[1] for name in names if (found := re.search(r"\.libs/([^-]+)-", name))}
    notices = {found[1] for name in names if (found := re.search(r"licenses/(.+)\.txt", name))}
    assert {"libLLVM", "libMLIR", "libprotobuf", "libz3"} <= bundled
    # Debian names a package after its library, and ICU's holds several.
    for library in {re.sub("(?<=libicu).*", "", name.lower()) for name in bundled}:
        assert any(notice.startswith(library) for notice in notices), library
    assert {"lld-22", "mlir-22-tools", "libstdc++-12-dev", "nanobind", "robin_map"} <= notices
    assert any(name.endswith("common-licenses/GPL-3") for name in names)


def test_it_holds_the_whole_package():
    names = set(zipfile.ZipFile(find_wheel()).namelist())
    sources = {str(path.relative_to(ROOT / "python")) for path in ROOT.glob("python/**/*.py*")}
    assert {name for name in sources if "__pycache__" not in name} <= names
    assert "paddle_mlir/Native.cpp" not in names


def use(python, packages, folder, **variables):
    (folder / "mine.pdll").write_text(PATTERN)
    imports = [f"import {package}" for package in [*packages, "numpy"]]
    lines = [*imports, "ONES = numpy.ones((1, 8), 'float32')", *map(USES.get, packages)]
    succeed(python, "-c", "\n".join(lines), cwd=folder, **variables)


@pytest.mark.parametrize(
    "packages",
    [
        *(["paddle_mlir", other] for other in OTHERS),
        *([other, "paddle_mlir"] for other in OTHERS),
        [*OTHERS[:2], "paddle_mlir", *OTHERS[2:]],
    ],
    ids="+".join,
)
def test_it_imports_beside_others(wheel, packages, tmp_path):
    for name in ("gelu.onnx", "gelu.pdmodel"):
        succeed(wheel / "bin/paddle-mlir", "convert", GELU, "-o", tmp_path / name)
    folders = f"{find_prefix(wheel).parent}:{sysconfig.get_path('purelib')}"
    use(TORCH if "torch" in packages else sys.executable, packages, tmp_path, PYTHONPATH=folders)


def test_one_wheel_serves_every_python_from_3_12(tmp_path):
    pythons = os.environ.get("PADDLE_MLIR_NEWER_PYTHONS", "").split()
    if not pythons:
        pytest.skip("needs a Python of 3.12 or later: name it in WHEEL_PYTHONS")
    [path] = ROOT.glob("dist/*-abi3-*.whl")
    for python in pythons:
        use(pip_install(tmp_path / "env", path, python) / "bin/python", ["paddle_mlir"], tmp_path)
        shutil.rmtree(tmp_path / "env")
