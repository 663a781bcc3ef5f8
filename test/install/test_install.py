"""Each way to install, used from outside the checkout. `make test-install` runs these."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import peers
import pytest
from installs import PATTERN, attempt, find_prefix, pip_install, succeed
from support import ROOT, normal, save_onnx

X = {"x": normal(2, 8)}
TOOLS = ["paddle-mlir", "paddle-opt", "paddle-translate"]
# As the loader spells them, and as a later Debian might, which no machine here has.
LIBRARIES = {
    b"libMLIR.so.22.1": (b"libMLIR.so.92.1", "libmlir-92"),
    b"libLLVM.so.22.1": (b"libLLVM.so.92.1", "libllvm92"),
    b"libprotobuf-lite.so.32": (b"libprotobuf-lite.so.92", "libprotobuf-lite92"),
}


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
    binaries = [path for path in binaries if path.suffix not in (".a", ".o")]
    assert len(binaries) > len(TOOLS)
    for binary in binaries:
        [folders] = re.findall(r"r(?:un)?path: \[(.*)\]", succeed("readelf", "-d", binary))
        assert all(re.match(r"\$ORIGIN|/usr/lib/", folder) for folder in folders.split(":"))
    for file in [*prefix.glob("bin/*"), *prefix.rglob("*.cmake")]:
        assert str(ROOT) not in file.read_text()
    assert not any(map(Path.is_symlink, prefix.rglob("*")))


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


@installed_by("wheel")
def test_programs_and_plugins_of_the_first_release_still_build(place, tmp_path):
    source = shutil.copytree(ROOT / "test/e2e/stored/adbe961", tmp_path / "source")
    settings = [f"-DCMAKE_PREFIX_PATH={find_prefix(place)}", "-DCMAKE_CXX_COMPILER=clang++-22"]
    for name in ("cpp", "plugin"):
        succeed("cmake", "-G", "Ninja", "-S", source / name, "-B", tmp_path / name, *settings)
        succeed("cmake", "--build", tmp_path / name)
    assert succeed(tmp_path / "cpp/example", source / "gelu.mlir") == "0.8413\n"
    (tmp_path / "m.mlir").write_text(
        """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
          %0 = paddle.sqrt %x : tensor<4xf32>
          %1 = paddle.reciprocal %0 : tensor<4xf32>
          return %1 : tensor<4xf32>
        }"""
    )
    flags = ["--load-pass-plugin=plugin/libExamplePlugin.so"]
    flags.append("--pass-pipeline=builtin.module(fuse-rsqrt)")
    assert "rsqrt %arg0" in succeed(place / "bin/paddle-opt", "m.mlir", *flags, cwd=tmp_path)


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


@installed_by("cmake", "git")
def test_missing_libraries_are_named_with_their_packages(place, tmp_path):
    """A copy of the library asks for versions that this machine lacks."""
    prefix = shutil.copytree(find_prefix(place), tmp_path / "paddle_mlir")
    contents = (prefix / "lib/libPaddleMLIR.so").read_bytes()
    for present, (absent, _) in LIBRARIES.items():
        contents = contents.replace(present, absent)
    (prefix / "lib/libPaddleMLIR.so").write_bytes(contents)
    commands = [[prefix / "bin" / name, "--help"] for name in TOOLS]
    commands += [[python, "-c", "import paddle_mlir"] for python in place.glob("bin/python")]
    for command in commands:
        done = attempt(*command, cwd=tmp_path)
        assert done.returncode == 1
        for absent, package in LIBRARIES.values():
            assert f"needs {absent.decode()}, from the package {package}\n" in done.stderr


@pytest.mark.parametrize("helper", ["mlir-pdll", "ld.lld"])
def test_a_missing_helper_is_named(cmake, want, tmp_path, helper):
    prefix = shutil.copytree(cmake, tmp_path / "prefix")
    (prefix / "libexec/paddle-mlir" / helper).unlink()
    arguments = ["compile", "model.onnx", "--patterns=mine.pdll", "-o", "m.so"]
    done = attempt(prefix / "bin/paddle-mlir", *arguments, cwd=tmp_path)
    assert done.returncode == 1
    assert f"cannot run '{prefix}/libexec/paddle-mlir/{helper}'" in done.stderr


def test_configuring_names_all_that_is_missing(tmp_path):
    hidden = ["/usr/lib/llvm-22/bin", "/usr/lib/llvm-22/lib/cmake/mlir"]
    settings = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Protobuf", "Python")]
    settings.append(f"-DCMAKE_IGNORE_PATH={';'.join(hidden)}")
    done = attempt("cmake", "-S", ROOT, "-B", tmp_path / "a", *settings)
    assert done.returncode == 1
    for package in ("libmlir-22-dev", "mlir-22-tools", "lld-22", "libprotobuf-dev", "python3-dev"):
        assert f"from the package {package}" in done.stderr
    done = attempt("cmake", "-S", ROOT, "-B", tmp_path / "b", "-DCMAKE_IGNORE_PATH=/usr/bin;/bin")
    assert done.returncode == 1 and "from the package clang-22" in done.stderr
