"""Each way to install, used from outside the checkout. `make test-install` runs these."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import peers
import pytest
from support import ROOT, normal, save_onnx

X = {"x": normal(2, 8)}
TOOLS = ["paddle-mlir", "paddle-opt", "paddle-translate"]
PATTERN = "Pattern P => replace op<paddle.abs>(op<paddle.neg>(x: Value)) with op<paddle.abs>(x);"
# As the loader spells them, and as a later Debian might, which no machine here has.
LIBRARIES = {
    b"libMLIR.so.22.1": (b"libMLIR.so.92.1", "libmlir-92"),
    b"libLLVM.so.22.1": (b"libLLVM.so.92.1", "libllvm92"),
    b"libprotobuf-lite.so.32": (b"libprotobuf-lite.so.92", "libprotobuf-lite92"),
}


def attempt(*command, cwd=None):
    """With nothing of this environment, such as a path to the checkout."""
    return subprocess.run(
        command, cwd=cwd, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True, check=False
    )


def succeed(*command, cwd=None):
    done = attempt(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip_install(folder, requirement):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/python", "-m", "pip", "install", requirement], check=True)
    return folder


def find_wheel():
    return max(ROOT.glob("dist/paddle_mlir-*.whl"), key=lambda path: path.stat().st_mtime)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return pip_install(tmp_path_factory.mktemp("wheel") / "my 环境", find_wheel())


@pytest.fixture(scope="session")
def git(tmp_path_factory):
    """pip deletes its own copy of the sources, and the build folder."""
    folder = tmp_path_factory.mktemp("git")
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    pip_install(folder / "env", f"git+{(folder / 'clone').as_uri()}")
    shutil.rmtree(folder / "clone")
    return folder / "env"


@pytest.fixture(scope="session")
def cmake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cmake")
    succeed("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def place(request):
    return request.getfixturevalue(request.param)


def installed_by(*ways):
    return pytest.mark.parametrize("place", ways, indirect=True)


def find_prefix(place):
    return next(place.glob("lib/python*/site-packages/paddle_mlir"), place)


@pytest.fixture
def want(tmp_path):
    """Writes model.onnx, x.npy and mine.pdll, and gives onnxruntime's output."""
    path = save_onnx(tmp_path, "t=MatMul(x,w) n=Neg(t) y=Abs(n)", X, {"w": normal(8, 40)})
    np.save(tmp_path / "x.npy", X["x"])
    (tmp_path / "mine.pdll").write_text(PATTERN)
    return peers.onnxruntime_runner(path)(X)["y"]


@installed_by("wheel", "cmake", "git")
def test_tools(place, want, tmp_path):
    def call(line):
        name, *arguments = line.split()
        return succeed(place / "bin" / name, *arguments, cwd=tmp_path)

    call("paddle-translate --import-onnx model.onnx -o m.mlir")
    text = call("paddle-opt m.mlir --convert-onnx-to-paddle --apply-patterns=file=mine.pdll")
    assert "paddle.abs" in text and "paddle.neg" not in text
    call("paddle-mlir compile model.onnx --patterns mine.pdll -o libmodel.so")
    for model in ("model.onnx", "libmodel.so"):
        call(f"paddle-mlir run {model} --input x=x.npy -o {model}.out")
        got = np.load(tmp_path / f"{model}.out/y.npy")
        assert peers.relative_error(got, want) <= peers.TOLERANCE
    assert attempt(place / "bin/paddle-mlir", "info", "absent.onnx").returncode == 1


@installed_by("wheel", "git")
def test_package(place, want, tmp_path):
    script = """import numpy, paddle_mlir
module = paddle_mlir.load("model.onnx").apply_patterns("mine.pdll")
assert "paddle.neg" not in module.count_ops()
numpy.save("y.npy", paddle_mlir.compile(module).run({"x": numpy.load("x.npy")})["y"])"""
    succeed(place / "bin/python", "-c", script, cwd=tmp_path)
    assert peers.relative_error(np.load(tmp_path / "y.npy"), want) <= peers.TOLERANCE


@installed_by("wheel", "cmake", "git")
def test_nothing_leads_back_to_the_sources(place):
    prefix = find_prefix(place)
    binaries = [*prefix.rglob("*.so"), *prefix.glob("libexec/*/*")]
    assert len(binaries) > len(TOOLS)
    for binary in binaries:
        [folders] = re.findall(r"runpath: \[(.*)\]", succeed("readelf", "-d", binary))
        assert all(re.match(r"\$ORIGIN|/usr/lib/", folder) for folder in folders.split(":"))
    for file in [*prefix.glob("bin/*"), *prefix.rglob("*.cmake")]:
        assert str(ROOT) not in file.read_text()
    assert not any(map(Path.is_symlink, prefix.rglob("*")))


def test_wheel_holds_the_whole_package():
    names = set(zipfile.ZipFile(find_wheel()).namelist())
    sources = {str(path.relative_to(ROOT / "python")) for path in ROOT.glob("python/**/*.py*")}
    assert {name for name in sources if "__pycache__" not in name} <= names
    assert "paddle_mlir/Native.cpp" not in names


@installed_by("wheel", "cmake")
def test_find_package(place, tmp_path):
    source = shutil.copytree(ROOT / "docs/examples", tmp_path / "examples")
    settings = [f"-DCMAKE_PREFIX_PATH={find_prefix(place)}", "-DCMAKE_CXX_COMPILER=clang++-22"]
    succeed("cmake", "-G", "Ninja", "-S", source / "cpp", "-B", tmp_path / "build", *settings)
    succeed("cmake", "--build", tmp_path / "build")
    assert succeed(tmp_path / "build/example", source / "gelu.mlir") == "0.8413\n"

    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON"
    done = attempt("cmake", "-S", source / "cpp", "-B", tmp_path / "build", hidden)
    assert done.returncode == 1 and "libmlir-22-dev" in done.stderr


def test_runtime_sources_build_for_another_architecture(cmake, tmp_path):
    """As the last block of docs/deploying.md has it."""
    shutil.copytree(cmake, tmp_path / "prefix")
    block = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/deploying.md").read_text(), re.DOTALL)[-1]
    example = (ROOT / "docs/examples/c/main.c").read_text().replace("model_", "paddle_mlir_")
    (tmp_path / "main.c").write_text(example.replace("libmodel.h", "model.h"))
    script = f"""PREFIX=$PWD/prefix PATH=$PWD/prefix/bin:$PATH
paddle-mlir convert "$0" -o model.onnx > counts
{block}
qemu-aarch64 -L /usr/aarch64-linux-gnu a.out"""
    printed = succeed("bash", "-ec", script, ROOT / "docs/examples/gelu.mlir", cwd=tmp_path)
    assert printed == "y[0] = 0.8413\n"


def test_missing_libraries_are_named_with_their_packages(wheel, tmp_path):
    """A copy of the library asks for versions that this machine lacks."""
    prefix = shutil.copytree(find_prefix(wheel), tmp_path / "paddle_mlir")
    contents = (prefix / "lib/libPaddleMLIR.so").read_bytes()
    for present, (absent, _) in LIBRARIES.items():
        contents = contents.replace(present, absent)
    (prefix / "lib/libPaddleMLIR.so").write_bytes(contents)
    commands = [[prefix / "bin" / name, "--help"] for name in TOOLS]
    for command in [*commands, [wheel / "bin/python", "-c", "import paddle_mlir"]]:
        done = attempt(*command, cwd=tmp_path)
        assert done.returncode == 1
        for absent, package in LIBRARIES.values():
            assert f"needs {absent.decode()}, from the package {package}\n" in done.stderr


def test_missing_pattern_compiler_is_named(cmake, want, tmp_path):
    prefix = shutil.copytree(cmake, tmp_path / "prefix")
    library = prefix / "lib/libPaddleMLIR.so"
    library.write_bytes(library.read_bytes().replace(b"bin/mlir-pdll", b"non/mlir-pdll"))
    command = [prefix / "bin/paddle-mlir", "info", "model.onnx", "--patterns=mine.pdll"]
    done = attempt(*command, cwd=tmp_path)
    assert done.returncode == 1 and "from the package mlir-22-tools" in done.stderr


def test_configuring_names_all_that_is_missing(tmp_path):
    hidden = ["/usr/lib/llvm-22/bin", "/usr/lib/llvm-22/lib/cmake/mlir"]
    settings = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Protobuf", "Python")]
    settings.append(f"-DCMAKE_IGNORE_PATH={';'.join(hidden)}")
    done = attempt("cmake", "-S", ROOT, "-B", tmp_path / "a", *settings)
    assert done.returncode == 1
    for package in ("libmlir-22-dev", "mlir-22-tools", "libprotobuf-dev", "python3-dev"):
        assert f"from the package {package}" in done.stderr
    done = attempt("cmake", "-S", ROOT, "-B", tmp_path / "b", "-DCMAKE_IGNORE_PATH=/usr/bin;/bin")
    assert done.returncode == 1 and "from the package clang-22" in done.stderr
