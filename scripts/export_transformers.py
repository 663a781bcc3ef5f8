"""Exports Hugging Face models to ONNX with both of PyTorch's exporters, for test/slow.

usage: export_transformers.py FOLDER. It needs torch, transformers and onnxscript, and keeps the
files that are already there.
"""

import shutil
import sys
from pathlib import Path

import torch
import transformers

MODELS = {
    "bert": "google-bert/bert-base-uncased",
    "gpt2": "openai-community/gpt2",
    "vit": "google/vit-base-patch16-224",
    "whisper": "openai/whisper-tiny",
}


class Encoder(torch.nn.Module):  # type: ignore[misc]
    """Takes the inputs by position, and returns the hidden states alone."""

    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs, strict=True))).last_hidden_state


def make_inputs(name: str) -> dict[str, torch.Tensor]:
    if name == "vit":
        return {"pixel_values": torch.randn(2, 3, 224, 224)}
    if name == "whisper":
        return {"input_features": torch.randn(2, 80, 3000)}
    mask = (torch.arange(12) < torch.tensor([[12], [7]])).long()
    inputs = {"input_ids": torch.randint(1000, (2, 12)), "attention_mask": mask}
    return inputs | ({"token_type_ids": torch.zeros_like(mask)} if name == "bert" else {})


def export(name: str, path: Path, dynamo: bool) -> None:
    model = transformers.AutoModel.from_pretrained(MODELS[name])
    model.config.use_cache = False
    inputs = make_inputs(name)
    axes = {0: "batch", 1: "length"} if "input_ids" in inputs else {0: "batch"}
    torch.onnx.export(
        Encoder(model.encoder if name == "whisper" else model, list(inputs)).eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=["hidden"],
        dynamo=dynamo,
        # Opset 14 has neither Gelu nor LayerNormalization, so both are decomposed.
        opset_version=18 if dynamo else 14,
        dynamic_shapes=(tuple(axes for _ in inputs),) if dynamo else None,
        dynamic_axes=None if dynamo else dict.fromkeys([*inputs, "hidden"], axes),
    )


def main() -> None:
    for name in MODELS:
        for exporter in ("torchscript", "dynamo"):
            folder = Path(sys.argv[1]) / f"{name}-{exporter}"
            if folder.exists():
                continue
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            export(name, partial / "model.onnx", exporter == "dynamo")
            partial.rename(folder)


if __name__ == "__main__":
    main()
