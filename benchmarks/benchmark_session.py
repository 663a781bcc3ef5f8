"""Times one token of SmolLM2 in a session, with a short cache and with a long one."""

import argparse
import time
from pathlib import Path

import numpy as np
import peers

import paddle_mlir


def time_token(model: paddle_mlir.CompiledModel, past: int) -> float:
    session, times = model.session(), []
    feed = peers.make_decoder_inputs(new=1, past=past)
    session.run(feed)
    for position in range(past + 1, past + 21):
        feed = {
            "input_ids": feed["input_ids"],
            "attention_mask": np.ones((1, position + 1), np.int64),
            "position_ids": np.array([[position]]),
        }
        start = time.perf_counter()
        session.run(feed)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", default="build/models/smollm2/model.onnx")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    caches = [name for name in peers.make_decoder_inputs(1, 0) if name.startswith("past")]
    state = {name: name.replace("past_key_values", "present") for name in caches}
    model = paddle_mlir.compile(options.model, options.threads, state=state)
    turns = [[time_token(model, past) for past in (128, 2048)] for _ in range(3)]
    short, long = np.min(turns, axis=0)
    print(f"128 cached: {short * 1e3:.1f} ms; 2,048: {long * 1e3:.1f} ms; ratio {long / short:.2f}")


if __name__ == "__main__":
    main()
