"""ONNX's own node tests: through the backend, and through the exporter into onnxruntime."""

import functools
import json
import subprocess
import sys
import tomllib
import warnings
from fnmatch import fnmatchcase
from pathlib import Path

import generate_docs
import numpy as np
import onnx
import peers
import pytest
from onnx.backend.test.loader import load_model_tests
from support import ROOT

import paddle_mlir
from paddle_mlir import backend

T = onnx.TensorProto
PLAIN = {T.BOOL, T.INT8, T.INT16, T.INT32, T.INT64, T.UINT8, T.UINT16, T.UINT32, T.UINT64}
PLAIN |= {T.FLOAT16, T.FLOAT, T.DOUBLE}
# The newest opset that the pinned onnxruntime loads.
RUNTIME_OPSET = 28

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = {case.name.removeprefix("test_"): case for case in load_model_tests(kind="node")}
FAILURES = tomllib.loads(Path(__file__).with_name("onnx_expected_failures.toml").read_text())


@functools.cache
def select(*types):
    return [
        name
        for name, case in CASES.items()
        if all(node.domain in ("", "ai.onnx") for node in case.model.graph.node)
        and all(
            port.type.tensor_type.elem_type in types
            for port in [*case.model.graph.input, *case.model.graph.output]
        )
    ]


def one_per_kind(names):
    """The first case of each op and set of attributes, leaving out the function bodies."""
    kinds = {}
    for name in names:
        graph = CASES[name].model.graph
        node, types = graph.node[0], (port.type.tensor_type.elem_type for port in graph.input[:1])
        attributes = sorted((a.name, a.s, a.i != 0) for a in node.attribute)
        if "expanded" not in name:
            kinds.setdefault(str((node.op_type, attributes, len(node.input), *types)), name)
    return list(kinds.values())


def find_failure(name):
    listed = FAILURES["failure"]
    return next((f for f in listed if any(fnmatchcase(name, glob) for glob in f["tests"])), {})


def to_arrays(values):
    return [onnx.numpy_helper.to_array(v) if isinstance(v, T) else np.asarray(v) for v in values]


def check(case, absolute=0.0):
    """The comparison of ONNX's own runner, but exact for integers."""
    prepared = backend.prepare(case.model)
    for inputs, outputs in case.data_sets:
        for got, want in zip(prepared.run(to_arrays(inputs)), to_arrays(outputs), strict=True):
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            if want.dtype.kind in "biu":
                np.testing.assert_array_equal(got, want)
            else:
                relative = 2**-6 if want.dtype.name == "bfloat16" else case.rtol
                np.testing.assert_allclose(
                    got.astype(float), want.astype(float), relative, max(case.atol, absolute)
                )


@pytest.mark.parametrize("name", select(*PLAIN, T.BFLOAT16))
@pytest.mark.sampled(8)
def test_node(name):
    failure = find_failure(name)
    if not failure:
        check(CASES[name])
    elif "random" in failure:
        inputs, outputs = map(to_arrays, CASES[name].data_sets[0])
        got = backend.prepare(CASES[name].model).run(inputs)
        assert [(a.dtype, a.shape) for a in got] == [(a.dtype, a.shape) for a in outputs]
    elif "message" in failure:
        with pytest.raises(paddle_mlir.Error, match=failure["message"]):
            check(CASES[name])
    else:
        with pytest.raises(AssertionError, match="Not equal to tolerance"):
            check(CASES[name])
        check(CASES[name], failure["within"])


def test_the_listed_failures_neither_grow_nor_go_stale():
    names = select(*PLAIN)
    # The figures of docs/onnx.md.
    assert (len(names), sum(not find_failure(name) for name in names)) == (1948, 1918)
    for failure in FAILURES["failure"]:
        assert failure["reason"]
        assert all(any(fnmatchcase(name, glob) for name in names) for glob in failure["tests"])


@pytest.mark.parametrize("name", one_per_kind(sorted(set(CASES) - set(select(*PLAIN)))))
def test_other_types_and_domains_pass_through(tmp_path, name):
    source = CASES[name].model
    onnx.save(source, tmp_path / "in.onnx")
    paddle_mlir.load(tmp_path / "in.onnx").optimize().save(tmp_path / "out.onnx")
    result = onnx.load(tmp_path / "out.onnx")
    onnx.checker.check_model(result, full_check=True)
    assert result.graph.input == source.graph.input
    assert result.graph.output == source.graph.output
    if name not in select(*PLAIN, T.BFLOAT16):
        assert [n.op_type for n in result.graph.node] == [n.op_type for n in source.graph.node]


@pytest.mark.parametrize("name", [n for n in one_per_kind(select(*PLAIN)) if not find_failure(n)])
@pytest.mark.sampled(4)
def test_export_from_the_paddle_dialect(tmp_path, name):
    """The inputs that must be constant are made so, and then no onnx op is left to copy."""
    case, path = CASES[name], tmp_path / "out.onnx"
    inputs, outputs = map(to_arrays, case.data_sets[0])
    feed = dict(zip((port.name for port in case.model.graph.input), inputs, strict=True))
    module, constants = backend.specialize(case.model, feed)
    assert not any(op.startswith("onnx.") for op in module.count_ops())
    module.optimize().save(path, opset=RUNTIME_OPSET)
    onnx.checker.check_model(path, full_check=True)
    run = peers.onnxruntime_runner(path)
    results = run({key: array for key, array in feed.items() if key not in constants})
    for got, want in zip(results.values(), outputs, strict=True):
        # A step of f16 is about the tests' tolerance, and onnxruntime rounds at other places.
        assert peers.relative_error(got, want) <= case.rtol * (4 if want.dtype == "f2" else 1)


@pytest.mark.parametrize("script", ["generate_onnx_schemas.py", "generate_kernel_tables.py"])
def test_generated_tables_are_current(script):
    command = [sys.executable, ROOT / "scripts" / script, "--check"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


def test_dialect_has_every_op_attribute_and_default():
    ops = {}
    for path in (ROOT / "dialects/Onnx").glob("*.td"):
        listed, records = generate_docs.read_records(path, "Op")
        for op in listed:
            ops[op["opName"]] = {name: records[r["def"]] for r, name in op["arguments"]["args"]}
    for schema in onnx.defs.get_all_schemas_with_history():
        in_force = onnx.defs.has(schema.name, 7) and onnx.defs.get_schema(schema.name, 7)
        if schema.domain or (in_force and schema.since_version < in_force.since_version):
            continue
        if schema.name in ("Constant", "If", "Loop", "Scan", "SequenceMap"):
            continue
        arguments = ops[schema.name]
        assert sum("Attr" not in a["!superclasses"] for a in arguments.values()) >= len(
            schema.inputs
        )
        for name, attribute in schema.attributes.items():
            if attribute.type == onnx.defs.OpSchema.AttrType.TYPE_PROTO:
                continue
            ours = arguments[name]["defaultValue"]
            if ours and attribute.default_value.type:
                want = onnx.helper.get_attribute_value(attribute.default_value)
                got = json.loads(ours.rpartition(">")[2].replace("{", "[").replace("}", "]"))
                assert got == (want.decode() if isinstance(want, bytes) else pytest.approx(want))


@pytest.mark.parametrize("name", [n for n in one_per_kind(select(*PLAIN)) if not find_failure(n)])
def test_node_on_constants_folds(name, tmp_path):
    case, (inputs, outputs) = CASES[name], CASES[name].data_sets[0]
    model = onnx.ModelProto.FromString(case.model.SerializeToString())
    for port, array in zip(model.graph.input, to_arrays(inputs), strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, port.name))
    del model.graph.input[:]
    onnx.save(model, tmp_path / "m.onnx")
    module = paddle_mlir.load(tmp_path / "m.onnx").run_passes(
        "convert-onnx-to-paddle,paddle-fold-constants{may-grow=true}"
    )
    left = {op.removeprefix("paddle.") for op in module.count_ops()} - {"constant", "full"}
    if left:
        # A loop is not run, and a large result that merely repeats elements is not stored.
        assert left & {"while", "rnn", "nms"} or (
            left & {"expand", "gather"} and max(a.size for a in to_arrays(inputs + outputs)) >= 100
        )
        return
    tensors = module.tensors()
    for port, want in zip(model.graph.output, to_arrays(outputs), strict=True):
        got = tensors[port.name].numpy()
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        np.testing.assert_allclose(got.astype(float), want.astype(float), case.rtol, case.atol)


def test_no_op_crashes_on_operands_that_do_not_fit():
    """Every input is the same matrix, which most ops must refuse."""
    x, refused = onnx.helper.make_tensor_value_info("x", T.FLOAT, [2, 3]), 0
    for schema in (schema for schema in onnx.defs.get_all_schemas() if not schema.domain):
        for count in {schema.min_input, len(schema.inputs)}:
            node = onnx.helper.make_node(schema.name, ["x"] * count, ["y"])
            graph = onnx.helper.make_graph([node], "g", [x], [onnx.ValueInfoProto(name="y")])
            opset = onnx.helper.make_opsetid("", max(schema.since_version, 7))
            try:
                module = paddle_mlir.load(onnx.helper.make_model(graph, opset_imports=[opset]))
                refused += f"onnx.{schema.name}" in module.optimize().count_ops()
            except paddle_mlir.Error:
                refused += 1
    assert refused > 50
