"""Times RapidOCR and Magika on onnxruntime and on `paddle_mlir.InferenceSession`.

Both keep their own default of one thread for each core, and take turns in one process.
"""

import argparse
import time

import numpy as np
import onnxruntime
from clients import CLIENTS, Job

import paddle_mlir


def time_job(job: Job) -> float:
    # The other runtime's threads spin for a while after its run.
    time.sleep(0.2)
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    print("| Client | onnxruntime | paddle-mlir | Ratio |\n" + "|---" * 4 + "|")
    for name, start in CLIENTS.items():
        jobs = [start(onnxruntime.InferenceSession), start(paddle_mlir.InferenceSession)]
        times = np.array([[time_job(job) for job in jobs] for _ in range(rounds + 1)])[1:]
        theirs, ours = np.median(times, axis=0) * 1e3
        ratio = np.median(times[:, 1] / times[:, 0])
        print(f"| {name} | {theirs:.0f} ms | {ours:.0f} ms | {ratio:.2f} |")


if __name__ == "__main__":
    main()
