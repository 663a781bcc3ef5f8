"""The compile cache. An entry that served keeps its inode, and one written again does not."""

import os
import pickle
import shutil
import subprocess

import numpy as np
import onnx
import peers
import pytest
from support import ROOT, assert_matches, normal, save_onnx, save_paddle, tool

import paddle_mlir

X = {"x": normal(4, 64)}
BODY = "t=MatMul(x,w) n=Neg(t) y=Abs(n)"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_MLIR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def save(folder, seed=0, columns=256):
    return save_onnx(folder, BODY, X, {"w": normal(64, columns, seed=seed)}, dynamic=(0,))


def list_entries(cache):
    return {path.name: path.stat().st_ino for path in cache.glob("*.compiled")}


def check(path, **options):
    model = paddle_mlir.compile(path, **options)
    assert_matches(model.run(X), peers.onnxruntime_runner(path)(X))
    return model


def run(path, *flags):
    done = tool("paddle-mlir", "run", path, "--random-inputs", *flags)
    assert done.returncode == 0, done.stderr
    return done


def test_another_process_finds_the_model_under_any_name(tmp_path, cache):
    run(save(tmp_path))
    entries = list_entries(cache)
    model = check(shutil.copy(tmp_path / "model.onnx", tmp_path / "copy.onnx"), threads=2)
    paddle_mlir.InferenceSession((tmp_path / "model.onnx").read_bytes())
    assert len(entries) == 1 and list_entries(cache) == entries
    assert cache.stat().st_mode & 0o077 == 0
    shutil.rmtree(cache)
    want = peers.onnxruntime_runner(tmp_path / "copy.onnx")(X)
    assert_matches(pickle.loads(pickle.dumps(model)).run(X), want)


def test_a_changed_weight_is_seen_whatever_the_time_of_its_file(tmp_path, cache):
    path = tmp_path / "split.onnx"
    for seed in (0, 1):
        (tmp_path / "weights").unlink(missing_ok=True)
        model = onnx.load(save(tmp_path, seed))
        onnx.save(model, path, save_as_external_data=True, location="weights")
        for file in (path, tmp_path / "weights"):
            os.utime(file, (0, 0))
        check(path)
    assert len(list_entries(cache)) == 2


def test_a_paddle_model_is_cached(paddle, tmp_path, cache):
    path = save_paddle(paddle, tmp_path, lambda x: paddle.static.nn.fc(x, 5), X)
    run(path)
    entries = list_entries(cache)
    assert_matches(paddle_mlir.compile(tmp_path).run(X), peers.paddle_runner(path)(X))
    assert len(entries) == 1 and list_entries(cache) == entries


OPTIONS = [
    {},
    {"shapes": {"x": (4, 64)}},
    {"shapes": {"x": (5, 64)}},
    {"cpu": "x86-64"},
    {"optimize": False},
    {"winograd": False},
    {"precision": "bf16"},
    {"state": {"x": "y"}},
]


def test_each_option_has_an_entry_of_its_own(tmp_path, cache):
    path = save(tmp_path, columns=64)
    for options in OPTIONS:
        paddle_mlir.compile(path, **options)
    entries = list_entries(cache)
    for options in OPTIONS:
        paddle_mlir.compile(path, **options)
    assert len(entries) == len(OPTIONS) and list_entries(cache) == entries


def test_a_changed_pattern_is_seen(tmp_path, cache):
    path, pattern = save(tmp_path), tmp_path / "p.pdll"
    want = peers.onnxruntime_runner(path)(X)["y"]
    for replacement, sign in [("op<paddle.abs>(x)", 1), ("op<paddle.neg>(op<paddle.abs>(x))", -1)]:
        pattern.write_text(
            f"Pattern => replace op<paddle.abs>(op<paddle.neg>(x: Value)) with {replacement};"
        )
        for _ in range(2):
            model = paddle_mlir.compile(paddle_mlir.load(path).apply_patterns(pattern))
            assert_matches(model.run(X), {"y": sign * want})
    assert len(list_entries(cache)) == 2


def test_another_build_has_its_own_entries(tmp_path, cache, monkeypatch):
    run(save(tmp_path))
    library = ROOT / "build/lib/libPaddleMLIR.so"
    notes = subprocess.check_output(["readelf", "-n", library], text=True)
    build_id = bytes.fromhex(notes.split("Build ID: ")[1].split()[0])
    (tmp_path / library.name).write_bytes(library.read_bytes().replace(build_id, build_id[::-1]))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    run(tmp_path / "model.onnx")
    assert len(list_entries(cache)) == 2


def test_messages_name_the_file_at_hand(tmp_path, cache):
    feed = {**X, "i": np.array([64])}
    first = save_onnx(tmp_path, "y=Gather<axis=1>(x,i)", feed)
    second = shutil.copy(first, tmp_path / "second.onnx")
    for path in (first, second):
        with pytest.raises(paddle_mlir.Error, match=f"{path}: node 0"):
            paddle_mlir.compile(path).run(feed)
    assert len(list_entries(cache)) == 1


def test_a_warning_is_given_again(tmp_path, cache):
    x = {"x": normal(512, 512, dtype=np.float64)}
    path = save_onnx(tmp_path, "y=MatMul(x,x)", x)
    first, entries = run(path).stderr, list_entries(cache)
    assert "warning" in first and run(path).stderr == first
    assert len(entries) == 1 and list_entries(cache) == entries


@pytest.mark.parametrize(
    ("flag", "report"), [("--count-hits", "1 hit"), ("--mlir-timing", "fuse-all")]
)
def test_what_watches_the_passes_still_sees_them(flag, report):
    gelu = ROOT / "docs/examples/gelu.mlir"
    assert report not in run(gelu).stderr
    assert report in run(gelu, flag).stderr


def test_a_damaged_entry_is_written_again(tmp_path, cache):
    check(save(tmp_path, seed=1))
    [other] = cache.iterdir()
    foreign = other.read_bytes()
    other.unlink()
    path = save(tmp_path)
    check(path)
    [entry] = cache.iterdir()
    whole = entry.read_bytes()
    places = [0, 9, len(whole) // 40, len(whole) - 1]
    flipped = [whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :] for at in places]
    for damaged in [b"", whole[:5], whole[:-64], whole + b"\0" * 64, foreign, *flipped]:
        entry.write_bytes(damaged)
        check(path)
        assert entry.read_bytes() == whole


def test_processes_race_for_one_entry(tmp_path, cache):
    path = save(tmp_path)
    np.save(tmp_path / "x.npy", X["x"])
    command = [ROOT / "build/bin/paddle-mlir", "run", path, "--input", f"x={tmp_path}/x.npy", "-o"]
    racers = [subprocess.Popen([*command, tmp_path / str(i)]) for i in range(4)]
    assert [racer.wait() for racer in racers] == [0] * 4
    for i in range(4):
        got = {"y": np.load(tmp_path / f"{i}/y.npy")}
        assert_matches(got, peers.onnxruntime_runner(path)(X))
    assert len(list(cache.iterdir())) == 1


def test_the_least_recently_used_entry_goes(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("PADDLE_MLIR_CACHE_MB", "1")
    names = []
    for seed in (0, 1):
        check(save(tmp_path, seed, 1536))
        [name] = list_entries(cache).keys() - names
        os.utime(cache / name, (seed + 1, seed + 1))
        names.append(name)
    (cache / "notes.txt").write_text("not ours")
    os.utime(cache / "notes.txt", (0, 0))
    check(save(tmp_path, 0, 1536))
    check(save(tmp_path, 2, 1536))
    entries = list_entries(cache)
    assert len(entries) == 2 and names[0] in entries and (cache / "notes.txt").exists()
    check(save(tmp_path, 3, 8192))
    assert list_entries(cache) == entries


def test_the_environment_places_it_or_turns_it_off(tmp_path, monkeypatch):
    path = save(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PADDLE_MLIR_CACHE", "off")
    check(path)
    assert list(tmp_path.iterdir()) == [path]
    monkeypatch.delenv("PADDLE_MLIR_CACHE")
    check(path)
    assert len(list_entries(tmp_path / "home/paddle-mlir/compiled")) == 1
    monkeypatch.setenv("PADDLE_MLIR_CACHE", str(path / "under a file"))
    with pytest.warns(UserWarning, match="is not cached: cannot write .*under a file"):
        check(path)
    monkeypatch.setenv("PADDLE_MLIR_CACHE_MB", "2G")
    with pytest.raises(paddle_mlir.Error, match="a number of megabytes, not '2G'"):
        check(path)
