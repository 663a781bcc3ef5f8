"""A model that one file cannot hold."""

import subprocess
import sys

import numpy as np
import onnx
import peers
import pytest
from benchmark_import import PEAK
from onnx import helper
from support import ROOT, assert_matches, normal

WIDTH, LAYERS = 4096, 34
LAYER_BYTES = 4 * WIDTH * WIDTH


def save_layers(folder, transposed):
    """Optimizing rewrites the weights of the first `transposed` layers."""
    base = normal(WIDTH, WIDTH) / np.float32(WIDTH**0.5)
    nodes, weights = [], [onnx.numpy_helper.from_array(normal(WIDTH), "b")]
    with open(folder / "weights", "wb") as file:
        for i in range(LAYERS):
            weight = onnx.TensorProto(name=f"w{i}", dims=base.shape, data_type=1, data_location=1)
            for key, value in [("location", "weights"), ("offset", file.tell())]:
                weight.external_data.add(key=key, value=str(value))
            weight.external_data.add(key="length", value=str(LAYER_BYTES))
            np.roll(base, i, 0).tofile(file)
            weights.append(weight)
            inputs = [f"x{i}", weight.name, "b"]
            nodes.append(
                helper.make_node("Gemm", inputs, [f"x{i + 1}"], transB=int(i < transposed))
            )
    ports = [[helper.make_tensor_value_info(f"x{i}", 1, ["n", WIDTH])] for i in (0, LAYERS)]
    graph = helper.make_graph(nodes, "layers", *ports, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


@pytest.mark.parametrize("transposed", [2, LAYERS])
def test_over_two_gigabytes_converts_in_little_memory(tmp_path, transposed):
    assert LAYERS * LAYER_BYTES > 2**31
    source, result = save_layers(tmp_path, transposed), tmp_path / "out.onnx"
    try:
        command = [ROOT / "build/bin/paddle-mlir", "convert", source, "-o", result]
        peak = 1024 * int(subprocess.check_output([sys.executable, "-c", PEAK, *command]))
        print(f"peak memory: {peak / (LAYERS * LAYER_BYTES):.2f} of the weights")
        assert peak < 1.5 * LAYERS * LAYER_BYTES
        assert result.stat().st_size < 1 << 20
        onnx.checker.check_model(result, full_check=True)
        inputs = {"x0": normal(2, WIDTH)}
        assert_matches(*(peers.onnxruntime_runner(path)(inputs) for path in (result, source)))
    finally:
        for path in tmp_path.iterdir():
            path.unlink()
