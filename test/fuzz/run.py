"""Fuzzes each reader in turn, and lists the kinds of finding. `make fuzz` runs this."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "fuzz" / "work"
READERS = ["program", "parameters", "pir", "onnx", "npy"]
# An MLIR context keeps what it is given, so libFuzzer would search for leaks after every input.
# LeakSanitizer still does so as each process ends.
LIMITS = ["-timeout=10", "-rss_limit_mb=4096", "-malloc_limit_mb=1024", "-detect_leaks=0"]


def start(reader, *arguments, **options):
    command = [WORK.parent / "bin" / "paddle-mlir-fuzz", f"--reader={reader}", *LIMITS, *arguments]
    return subprocess.run(command, cwd=WORK, check=False, **options)


def fuzz(reader, seconds):
    """Goes on after a finding, so that one run collects many. True if there was none."""
    for kind in ("corpus", "findings"):
        (WORK / kind / reader).mkdir(parents=True, exist_ok=True)
    known = [WORK / "seeds" / reader, Path(__file__).with_name("regressions") / reader]
    log = WORK / f"{reader}.log"
    with log.open("wb") as stream:
        start(
            reader, "-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1",
            f"-max_total_time={seconds}", "-max_len=16384", "-entropic=0", "-print_funcs=0",
            f"-artifact_prefix=findings/{reader}/", f"corpus/{reader}",
            *filter(Path.exists, known), stderr=stream,
        )  # fmt: skip
    last = re.findall(
        rb"#(\d+): cov: (\d+).* oom/timeout/crash: (\d+)/(\d+)/(\d+)", log.read_bytes()
    )[-1]
    runs, edges, *counts = map(int, last)
    # The log also tells of failures that their input alone does not repeat.
    print(
        f"  {runs:,} executions, {edges:,} edges, {sum(counts)} failures: {log.relative_to(ROOT)}",
        flush=True,
    )
    return not any(counts)


def classify(reader, path):
    """What went wrong and the first place in our code, or nothing if the input now passes."""
    done = start(reader, path, capture_output=True, text=True, errors="replace")
    if done.returncode == 0:
        return None
    what = re.search(r"FINDING: .*|(?:runtime error|ERROR: \w+): [a-zA-Z -]*", done.stderr)
    where = re.search(r"#\d+ .*?\b(lib/(?:Dialect|Format)/\S+?:\d+)", done.stderr)
    return f"{what[0] if what else done.returncode} {where[1] if where else ''}"


def report(reader):
    kinds = {}
    for path in sorted((WORK / "findings" / reader).glob("*"), key=lambda p: p.stat().st_size):
        if kind := classify(reader, path):
            kinds.setdefault(kind, path)
        else:
            path.unlink()
    for kind, path in sorted(kinds.items()):
        print(f"  {kind}\n    {path.relative_to(ROOT)}", flush=True)
    return not kinds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readers", nargs="+", choices=READERS, default=READERS)
    parser.add_argument("--seconds", type=int, default=600, help="0 only retries the findings")
    options = parser.parse_args()
    if not (WORK / "seeds" / READERS[-1]).exists():
        sys.path += [str(ROOT / "benchmarks"), str(ROOT / "test" / "e2e")]
        from seeds import write_seeds

        write_seeds(WORK / "seeds")
    # The external data of one seed.
    (WORK / "weights.bin").write_bytes(bytes(100))
    is_clean = True
    for reader in options.readers:
        print(reader, flush=True)
        if options.seconds:
            is_clean &= fuzz(reader, options.seconds)
        is_clean &= report(reader)
    return is_clean


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
