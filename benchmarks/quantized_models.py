"""The models of the quantized benchmark, as onnxruntime's own tools quantize them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
from peers import Arrays

import paddle_mlir


class Quantized(NamedTuple):
    path: Path
    #: The same model in f32.
    source: Path
    inputs: Arrays


def make_once(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write(partial_path := path.with_suffix(".partial.onnx"))
        partial_path.rename(path)
    return path


def quantize_statically(source: Path, form: str, inputs: Arrays, path: Path) -> None:
    from onnxruntime import quantization

    class Calibration:
        def __init__(self) -> None:
            self.feeds = iter([inputs])

        def get_next(self) -> Arrays | None:
            return next(self.feeds, None)

    quantization.quantize_static(
        source,
        path,
        Calibration(),
        quant_format=quantization.QuantFormat[form],
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )


def quantize_dynamically(source: Path, path: Path) -> None:
    from onnxruntime import quantization

    quantization.quantize_dynamic(source, path)


def quantize_by_block(source: Path, form: str, level: int | None, path: Path) -> None:
    import onnx
    from onnxruntime.quantization import QuantFormat, matmul_nbits_quantizer

    model = onnx.load(source.resolve())
    if form == "QDQ":
        model = onnx.version_converter.convert_version(model, 21)
        model.ir_version = 10
    quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        model,
        block_size=32,
        is_symmetric=True,
        accuracy_level=level,
        quant_format=QuantFormat[form],
    )
    quantizer.process()
    onnx.save(quantizer.model.model, path)


def list_quantized(folder: Path) -> dict[str, Callable[[], Quantized]]:
    """`folder` keeps the files, and holds what `make models` exported."""

    def vision(name: str, form: str) -> Quantized:
        def convert(path: Path) -> None:
            program = peers.save_vision_model(name, folder)
            paddle_mlir.load(program).optimize().save(path, opset=17)

        inputs: Arrays = {"x": np.random.default_rng(0).standard_normal((1, 3, 224, 224), "f4")}
        source = make_once(folder / f"{name}.onnx", convert)
        write = partial(quantize_statically, source, form, inputs)
        return Quantized(make_once(folder / f"{name}_{form.lower()}.onnx", write), source, inputs)

    def minilm_int8() -> Quantized:
        path = peers.download_minilm("model_quantized.onnx")
        return Quantized(path, peers.download_minilm(), peers.make_tokens(1, 128))

    def minilm_q4(form: str) -> Quantized:
        source = peers.download_minilm()
        write = partial(quantize_by_block, source, form, None)
        path = make_once(folder / f"minilm_q4_{form.lower()}.onnx", write)
        return Quantized(path, source, peers.make_tokens(1, 128))

    def smollm2(name: str, level: int | None = None) -> Quantized:
        source = folder / "smollm2/model.onnx"
        write = partial(quantize_by_block, source, "QOperator", level)
        if name == "int8":
            write = partial(quantize_dynamically, source)
        path = make_once(folder / f"smollm2_{name}.onnx", write)
        return Quantized(path, source, peers.make_decoder_inputs(new=1, past=128))

    return {
        "resnet50_qdq": partial(vision, "resnet50", "QDQ"),
        "resnet50_qoperator": partial(vision, "resnet50", "QOperator"),
        "mobilenet_v2_qdq": partial(vision, "mobilenet_v2", "QDQ"),
        "minilm_int8": minilm_int8,
        "minilm_q4": partial(minilm_q4, "QOperator"),
        "minilm_q4_qdq": partial(minilm_q4, "QDQ"),
        "smollm2_int8": partial(smollm2, "int8"),
        "smollm2_q4": partial(smollm2, "q4"),
        "smollm2_q4_level4": partial(smollm2, "q4_level4", 4),
    }
