"""Builds small models and compares them with their references."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import peers

import paddle_mlir

ROOT = Path(__file__).resolve().parents[2]


def tool(name, *arguments, **options):
    command = [ROOT / "build" / "bin" / name, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def normal(*shape, seed=0, dtype=np.float32):
    return np.asarray(np.random.default_rng([seed, *shape]).normal(size=shape), dtype)


def assert_matches(got, want, tolerance=peers.TOLERANCE):
    assert list(got) == list(want)
    for name in want:
        assert peers.relative_error(got[name], want[name]) <= tolerance, name


def save_onnx(folder, body, inputs, weights=None, *, outputs="y", opset=17, dynamic=()):
    """`body` is ONNX's text syntax. `dynamic` lists the axes of inputs to leave open."""
    header = f'<ir_version: 9, opset_import: ["" : {opset}, "custom" : 1]>'
    model = onnx.parser.parse_model(f"{header} g () => () {{ {body} }}")
    for name, array in inputs.items():
        shape = [None if axis in dynamic else size for axis, size in enumerate(array.shape)]
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, shape))
    for name, array in (weights or {}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    for name in outputs.split():
        model.graph.output.add().name = name
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def save_graph(folder, graph, weights=None, opset=17):
    """`graph` is ONNX's text syntax from the inputs on, so that it can name sizes."""
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : {opset}]> g {graph}')
    for name, array in (weights or {}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def check_onnx(folder, body, inputs, weights=None, *, tolerance=1e-5, cpu="", **options):
    """Compares both routes with onnxruntime, and returns the optimized module's op counts."""
    path = save_onnx(folder, body, inputs, weights, **options)
    want = peers.onnxruntime_runner(path)(inputs)
    module = paddle_mlir.load(path)
    assert_matches(paddle_mlir.compile(module, optimize=False).run(inputs), want, tolerance)
    assert_matches(paddle_mlir.compile(module, 2, cpu=cpu).run(inputs), want, tolerance)
    return module.optimize().count_ops()


def append_op(paddle, name, *operands, dtype=None, **attributes):
    """Adds an op by its name in the file. Paddle 3 has no function that does so for many ops."""
    helper = paddle.base.layer_helper.LayerHelper(name)
    result = helper.create_variable_for_type_inference(dtype or operands[0].dtype)
    inputs = dict(zip("XY", operands, strict=False))
    helper.append_op(type=name, inputs=inputs, outputs={"Out": result}, attrs=attributes)
    return result


def save_paddle(paddle, folder, function, inputs, dynamic=()):
    """Saves `function` of the inputs as a .pdmodel, with seeded values in every weight."""
    with paddle.pir_utils.OldIrGuard():
        main, startup = paddle.static.Program(), paddle.static.Program()
        with paddle.static.program_guard(main, startup), paddle.utils.unique_name.guard():
            feeds = [
                paddle.static.data(
                    name,
                    [-1 if axis in dynamic else size for axis, size in enumerate(array.shape)],
                    array.dtype.name,
                )
                for name, array in inputs.items()
            ]
            results = function(*feeds)
        executor = paddle.static.Executor()
        with paddle.static.scope_guard(paddle.static.Scope()):
            executor.run(startup)
            for seed, weight in enumerate(main.all_parameters()):
                values = normal(*weight.shape, seed=seed)
                weight.set_value(np.abs(values) + 0.1 if len(weight.shape) == 1 else values)
            paddle.static.save_inference_model(
                str(folder / "model"), feeds, results, executor, program=main.clone(for_test=True)
            )
    (folder / "model.pdiparams").touch()
    return folder / "model.pdmodel"
