"""ONNX's own node tests, and how to compare with their data."""

import functools
import warnings

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

from paddle_mlir import backend

T = onnx.TensorProto
PLAIN = {T.BOOL, T.INT8, T.INT16, T.INT32, T.INT64, T.UINT8, T.UINT16, T.UINT32, T.UINT64}
PLAIN |= {T.FLOAT16, T.FLOAT, T.DOUBLE}


@functools.cache
def load_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {case.name: case for case in load_model_tests(kind="node")}


def holds_only(case, types):
    graph = case.model.graph
    return all(
        port.type.tensor_type.elem_type in types for port in [*graph.input, *graph.output]
    ) and all(node.domain in ("", "ai.onnx") for node in graph.node)


def to_arrays(values):
    return [onnx.numpy_helper.to_array(v) if isinstance(v, T) else np.asarray(v) for v in values]


def assert_outputs(case, got, want):
    """The comparison of ONNX's own runner, but exact for integers."""
    for array, expected in zip(got, to_arrays(want), strict=True):
        assert (array.dtype, array.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind in "biu":
            np.testing.assert_array_equal(array, expected)
        elif expected.dtype.name == "bfloat16":
            np.testing.assert_allclose(array.astype("f"), expected.astype("f"), 2**-6, case.atol)
        else:
            np.testing.assert_allclose(array, expected, case.rtol, case.atol)


def run_case(case):
    prepared = backend.prepare(case.model)
    for inputs, outputs in case.data_sets:
        assert_outputs(case, prepared.run(to_arrays(inputs)), outputs)
