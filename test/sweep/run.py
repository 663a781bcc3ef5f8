"""Draws cases for every op of a family, sends each down every route, and counts the verdicts.

A case is named FAMILY/OP/NUMBER, which alone decides what is drawn. To see one again:
    run.py --family FAMILY --op OP --start NUMBER --count 1 --keep FOLDER
"""

import argparse
import contextlib
import importlib
import json
import os
import re
import signal
import sys
import tempfile
import warnings
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[2] / name) for name in ("benchmarks", "test/e2e")]
os.environ.setdefault("GLOG_minloglevel", "3")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import peers
from cases import Invalid, ReferenceFault
from routes import FAULTS, OPTIONAL_ROUTES, ROUTES, Trip

FAMILIES = {"onnx": "onnx_cases", "paddle": "paddle_op_cases", "dygraph": "dygraph_cases"}
MOST_ATTEMPTS, SECONDS_PER_STEP, CASES_PER_PROCESS = 40, 60, 50


@dataclass
class Job:
    """A case and how far it has come, so that a new process can go on after a crash."""

    family: str
    op: str
    number: int
    routes: list
    attempt: int = 0
    has_crashed: bool = False
    text: str = ""

    def record(self, route, verdict, reason=""):
        name = f"{self.family}/{self.op}/{self.number}"
        return dict(case=name, route=route, verdict=verdict, reason=reason, text=self.text)


def work_on(job, folder, send):
    """Tells of each step before it is taken, since the step may end the process."""
    family = importlib.import_module(FAMILIES[job.family])
    rejection = "the reference crashed"
    for attempt in range(job.attempt, MOST_ATTEMPTS):
        send("drawing", attempt)
        rng = np.random.default_rng([zlib.crc32(job.op.encode()), job.number, attempt])
        try:
            case = family.draw(job.op, rng, folder)
        except ReferenceFault as fault:
            send("record", job.record("reference", "pinned", str(fault)))
        except Invalid as error:
            rejection = str(error)
        else:
            opset = int(rng.integers(7, 29)) if rng.random() < 0.3 else None
            trip = Trip(case, folder, opset, optimizes=rng.random() < 0.85)
            job.text = trip.describe()
            for route in job.routes:
                send("taking", job.text)
                send("record", job.record(route, *trip.take(route)))
            return
    send("record", job.record("reference", "none", rejection))


def work(jobs, options, folder, pipe):
    def send(*message):
        signal.alarm(SECONDS_PER_STEP)
        print(json.dumps(message), file=pipe, flush=True)

    if not options.keep:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    for job in jobs:
        try:
            work_on(job, folder, send)
        except Exception as error:
            send("record", job.record("reference", "fails", repr(error)))
        send("done", None)


def supervise(options, jobs):
    """Runs the jobs in a child process, and in a new one after each crash."""
    records = []
    with tempfile.TemporaryDirectory() as scratch:
        while jobs:
            reading, writing = os.pipe()
            if (child := os.fork()) == 0:
                work(jobs, options, options.keep or Path(scratch), os.fdopen(writing, "w"))
                os._exit(0)
            os.close(writing)
            step = None
            with os.fdopen(reading) as pipe:
                for step, value in map(json.loads, pipe):
                    if step == "done":
                        jobs.pop(0)
                    elif step == "drawing":
                        jobs[0].attempt = value
                    elif step == "taking":
                        jobs[0].text = value
                    else:
                        records.append(value)
                        jobs[0].routes = [r for r in jobs[0].routes if r != value["route"]]
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if step == "drawing":
                jobs[0].attempt += 1
            elif step == "taking":
                # An earlier draw that the reference should have rejected may have spoiled the
                # process, so only a second crash counts.
                if jobs[0].has_crashed:
                    records.append(jobs[0].record(jobs[0].routes.pop(0), "crash", f"{status}"))
                jobs[0].has_crashed = not jobs[0].has_crashed
    return records


def list_jobs(family, options):
    """The ops take turns."""
    ops = importlib.import_module(FAMILIES[family]).OPS
    ops = [op for op in ops if not options.op or op in options.op]
    numbers = count(options.start) if ops else []
    jobs = (Job(family, op, number, list(options.routes)) for number in numbers for op in ops)
    return list(islice(jobs, options.count or options.rounds * len(ops)))


def get_cause(reason):
    """A message without its place, names and numbers."""
    text = re.split("error: |warning: ", reason.strip().splitlines()[0])[-1]
    return re.sub(r"(?<![a-z_\d])-?\d+(\.\d+)?", "N", re.sub("'[^']*'", "'...'", text))[:110]


def summarize(records, show_causes):
    verdicts = ["match", "refused", "warned", *FAULTS]
    for family in FAMILIES:
        own = [record for record in records if record["case"].startswith(family + "/")]
        counts = Counter((record["route"], record["verdict"]) for record in own)
        cases = {record["case"] for record in own if record["route"] != "reference"}
        if own:
            print(f"\n{f'{family}: {len(cases)} cases':24}", *(f"{v:>8}" for v in verdicts))
            taken = {route for route, _ in counts}
            for route in [route for route in ROUTES + OPTIONAL_ROUTES if route in taken]:
                print(f"  {route:22}", *(f"{counts[route, verdict]:8}" for verdict in verdicts))
    for verdict in ["refused", "warned", "pinned"] if show_causes else []:
        causes = Counter(get_cause(r["reason"]) for r in records if r["verdict"] == verdict)
        print(f"\n{verdict}:", *(f"{n:7} {cause}" for cause, n in causes.most_common()), sep="\n")


def find_unreached(records):
    """The ops for which the reference accepted no draw, each with its last objection."""
    reached = {r["case"].rpartition("/")[0] for r in records if r["route"] != "reference"}
    missed = {r["case"].rpartition("/")[0]: r["reason"] for r in records if r["verdict"] == "none"}
    return {op: reason for op, reason in missed.items() if op not in reached}


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    names = partial(str.split, sep=",")
    parser.add_argument("--family", type=names, default=list(FAMILIES))
    parser.add_argument("--op", type=names, help="only these ops")
    parser.add_argument("--routes", type=names, default=ROUTES, help=f"also: {OPTIONAL_ROUTES}")
    parser.add_argument("--rounds", type=int, default=1, help="cases for each op")
    parser.add_argument("--count", type=int, help="cases for each family, in place of --rounds")
    parser.add_argument("--start", type=int, default=0, help="the number of each op's first case")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--causes", action="store_true", help="count the refusals by cause")
    parser.add_argument("--log", type=Path, help="a file for every verdict, as lines of JSON")
    parser.add_argument("--keep", type=Path, help="a folder for the last case's files")
    return parser.parse_args()


def main():
    options = parse_options()
    warnings.simplefilter("ignore")
    peers.import_paddle().disable_signal_handler()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    jobs = [job for family in options.family for job in list_jobs(family, options)]
    batches = [jobs[i : i + CASES_PER_PROCESS] for i in range(0, len(jobs), CASES_PER_PROCESS)]
    records = []
    with (
        ProcessPoolExecutor(options.jobs, get_context("fork")) as pool,
        options.log.open("w") if options.log else contextlib.nullcontext() as log,
    ):
        for batch in pool.map(partial(supervise, options), batches):
            records += batch
            for record in batch:
                if log:
                    print(json.dumps(record), file=log, flush=True)
                if record["verdict"] in FAULTS:
                    reason = " ".join(record["reason"].split())[:300]
                    print("{case} [{route}] {verdict}:".format(**record), reason)
                    print("   ", record["text"], flush=True)
    unreached = find_unreached(records)
    for op, reason in unreached.items():
        print(f"{op} has no valid case:", " ".join(reason.split())[:300])
    summarize(records, options.causes)
    return bool(unreached) or any(record["verdict"] in FAULTS for record in records)


if __name__ == "__main__":
    sys.exit(main())
