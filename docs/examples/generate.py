"""Continues a text with SmolLM2, whose cache a session keeps in place.

usage: generate.py FOLDER PROMPT. `make models` exports the folder, and it needs `tokenizers`.
"""

import sys
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

import paddle_mlir

folder, prompt = Path(sys.argv[1]), sys.argv[2]
tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
caches = [f"{layer}.{part}" for layer in range(30) for part in ("key", "value")]
state = {f"past_key_values.{name}": f"present.{name}" for name in caches}
session = paddle_mlir.compile(folder / "model.onnx", threads=2, state=state).session()

tokens = new = tokenizer.encode(prompt).ids
for _ in range(40):
    feed = {
        "input_ids": np.array([new]),
        "attention_mask": np.ones((1, len(tokens)), np.int64),
        "position_ids": np.arange(len(tokens) - len(new), len(tokens))[None],
    }
    new = [int(session.run(feed)["logits"][0, -1].argmax())]
    tokens = tokens + new
print(tokenizer.decode(tokens))
