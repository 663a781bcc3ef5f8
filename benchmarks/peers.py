"""Other runtimes and public models, as references for the tests and peers for the benchmark."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The thread that would send it also keeps a forked child from exiting.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# What is tested or timed must really be compiled.
os.environ["PADDLE_MLIR_CACHE"] = "off"

Arrays = dict[str, NDArray[Any]]
Runner = Callable[[Arrays], Arrays]

# The largest difference that matches, as a share of the largest reference value.
TOLERANCE = 1e-4


def import_paddle() -> ModuleType:
    """Paddle with its default flags, as users have it."""
    os.environ.setdefault("GLOG_minloglevel", "2")
    import paddle

    module: ModuleType = paddle
    return module


def paddle_runner(program: Path, *, tuned: bool = False, threads: int = 1) -> Runner:
    """Paddle Inference on a program of any format: as the reference, or at its fastest."""
    inference = import_paddle().inference
    if program.name == "__model__":
        config = inference.Config(str(program.parent))
    else:
        config = inference.Config(str(program), str(program.with_suffix(".pdiparams")))
    config.disable_glog_info()
    config.switch_ir_optim(tuned)
    config.set_cpu_math_library_num_threads(threads)
    (config.enable_mkldnn if tuned else config.disable_mkldnn)()
    predictor = inference.create_predictor(config)

    def run(inputs: Arrays) -> Arrays:
        for name, array in inputs.items():
            predictor.get_input_handle(name).copy_from_cpu(array)
        predictor.run()
        names = predictor.get_output_names()
        return {name: predictor.get_output_handle(name).copy_to_cpu() for name in names}

    return run


def onnxruntime_runner(path: Path | bytes, *, tuned: bool = False, threads: int = 1) -> Runner:
    """onnxruntime on a file or its contents: as the reference, or at its fastest."""
    import onnxruntime as ort

    options = ort.SessionOptions()
    levels = ort.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if tuned else levels.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(None, inputs), strict=True))


def openvino_runner(
    path: Path,
    shapes: dict[str, tuple[int, ...]],
    threads: int,
    precision: str = "f32",
    rounds_inputs: bool = True,
) -> Runner:
    """By default it rounds to bytes what meets packed weights, whatever the file says."""
    import openvino

    core = openvino.Core()
    model = core.read_model(str(path))
    model.reshape({name: list(shape) for name, shape in shapes.items()})
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": precision,
        "PERFORMANCE_HINT": "LATENCY",
        # Pinning would outlast the call and hold the other runtimes to one core.
        "ENABLE_CPU_PINNING": False,
    }
    if not rounds_inputs:
        settings["DYNAMIC_QUANTIZATION_GROUP_SIZE"] = 0
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda inputs: {
        port.get_any_name(): array
        for port, array in request.infer(inputs, share_inputs=True).items()
    }


@cache
def compile_with_iree(model: bytes) -> bytes:
    import onnx
    from iree import compiler
    from iree.compiler import ir
    from iree.compiler.extras import onnx_importer

    proto = onnx.shape_inference.infer_shapes(onnx.load_from_string(model), data_prop=True)
    info = onnx_importer.ModelInfo(proto)
    module = info.create_module(context=ir.Context()).operation
    onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-opt-data-tiling"]
    flags.append("--iree-llvmcpu-stack-allocation-limit=262144")
    try:
        compiled: bytes = compiler.compile_str(
            module.get_asm(binary=True), target_backends=["llvm-cpu"], extra_args=flags
        )
    except compiler.CompilerToolError as error:
        raise RuntimeError(error) from error
    return compiled


def iree_runner(path: Path, shapes: dict[str, tuple[int, ...]], threads: int) -> Runner:
    """IREE on an ONNX file, compiled for these shapes."""
    import onnx
    from iree import runtime

    model = onnx.load(path)
    if model.opset_import[0].version < 17:  # The oldest that IREE supports.
        model = onnx.version_converter.convert_version(model, 17)
    model.graph.name = "main"
    for port in model.graph.input:
        for dim, size in zip(port.type.tensor_type.shape.dim, shapes[port.name], strict=True):
            dim.dim_value = size
    runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    config = runtime.Config("local-sync" if threads == 1 else "local-task")
    context = runtime.SystemContext(config=config)
    compiled = compile_with_iree(model.SerializeToString())
    context.add_vm_module(runtime.VmModule.copy_buffer(context.instance, compiled))
    sources, results = (
        [p.name for p in ports] for ports in (model.graph.input, model.graph.output)
    )

    def run(inputs: Arrays) -> Arrays:
        outputs = context.modules.module["main"](*(inputs[name] for name in sources))
        outputs = outputs if isinstance(outputs, (tuple, list)) else [outputs]
        return {name: output.to_host() for name, output in zip(results, outputs, strict=True)}

    return run


def relative_error(got: NDArray[Any], want: NDArray[Any]) -> float:
    """The largest difference over the largest reference value. NaN and infinities must agree."""
    if got.shape != want.shape or got.dtype != want.dtype:
        raise AssertionError(f"got {got.dtype} {got.shape}, expected {want.dtype} {want.shape}")
    exact = ~np.isfinite(want) if want.dtype.kind == "f" else np.ones(want.shape, bool)
    np.testing.assert_array_equal(got[exact], want[exact])
    difference = np.abs(got[~exact].astype(float) - want[~exact]).max(initial=0)
    largest = np.abs(want[~exact].astype(float)).max(initial=np.finfo(float).tiny)
    return float(difference / largest)


def download(repository: str, file: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repository, file))


def download_minilm(file: str = "model.onnx") -> Path:
    return download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}")


def make_tokens(batch: int, length: int, seed: int = 0) -> Arrays:
    """Inputs for a BERT. Every row but the first is padded."""
    rng = np.random.default_rng(seed)
    lengths = np.r_[length, rng.integers(1, max(length, 2), batch - 1)]
    mask = (np.arange(length) < lengths[:, None]).astype(np.int64)
    return {
        "input_ids": rng.integers(1000, 30000, (batch, length)) * mask,
        "attention_mask": mask,
        "token_type_ids": rng.integers(0, 2, (batch, length)) * mask,
    }


def make_decoder_inputs(new: int, past: int) -> Arrays:
    """For SmolLM2-135M: `new` tokens after a cache of `past`."""
    rng = np.random.default_rng(0)
    inputs: Arrays = {
        "input_ids": rng.integers(1000, 20000, (1, new)),
        "attention_mask": np.ones((1, past + new), np.int64),
        "position_ids": np.arange(past, past + new)[None],
    }
    for name in (f"past_key_values.{i}.{part}" for i in range(30) for part in ("key", "value")):
        inputs[name] = rng.normal(0, 0.3, (1, 3, past, 64)).astype(np.float32)
    return inputs


def make_page(shape: tuple[int, ...], seed: int = 0) -> NDArray[np.float32]:
    """Normalized NCHW images of printed lines. A text detector sees nothing in noise."""
    from PIL import Image, ImageDraw, ImageFont

    rng = np.random.default_rng(seed)
    pages = []
    for _ in range(shape[0]):
        page = Image.new("RGB", (shape[3], shape[2]), "white")
        for top in range(2, shape[2], 44):
            text = "".join(rng.choice(list("abcdefghmnoprstu  2047"), 60))
            ImageDraw.Draw(page).text((6, top), text, "black", ImageFont.load_default(22))
        pages.append(np.asarray(page).transpose(2, 0, 1))
    noisy = np.stack(pages) / 127.5 - 1 + rng.normal(0, 0.03, shape)
    return np.ascontiguousarray(noisy, np.float32)


def save_vision_model(name: str, folder: Path) -> Path:
    """A model of paddle.vision.models with seeded weights and a dynamic batch, height and width."""
    paddle = import_paddle()
    paddle.seed(0)
    rng = np.random.default_rng(0)
    model = getattr(paddle.vision.models, name)()
    norms = [layer for layer in model.sublayers() if isinstance(layer, paddle.nn.BatchNorm2D)]
    for norm in norms:
        norm.weight.set_value(rng.uniform(0.5, 1.5, norm.weight.shape).astype(np.float32))
        norm.bias.set_value(rng.normal(0, 0.2, norm.bias.shape).astype(np.float32))
        norm._momentum = 0.0
    # One pass in training mode sets statistics under which activations neither die nor explode.
    with paddle.no_grad():
        model(paddle.to_tensor(rng.normal(size=(4, 3, 96, 96)).astype(np.float32)))
    model.eval()
    spec = paddle.static.InputSpec([None, 3, None, None], "float32", "x")
    with paddle.pir_utils.DygraphOldIrGuard():
        paddle.jit.save(model, str(folder / name), [spec])
    return folder / f"{name}.pdmodel"
