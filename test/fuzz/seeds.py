"""Writes the fuzzers' first inputs: one small model for each case of the Paddle op tests."""

import contextlib
import json
import struct
import tempfile
from pathlib import Path

import numpy as np
import onnx
from paddle_cases import CASES
from paddle_programs import editing, framework_pb2, save_program, translate_to_pir

import paddle_mlir

# What no converted Paddle program holds.
ONNX_GRAPHS = [
    """g (float[N,4] x, float[4] w) => (float[N,4] y) <float[4] w = {1, 2, 3, 4}> {
       t = local.Outer<k = 1.5>(x) y = Mul(t, w) }
       <domain: "local", opset_import: ["" : 17, "local" : 1]>
       Outer <k: float = 3.0> (a) => (b) { t = local.Inner<slope: float = @k>(a) b = Sub(t, a) }
       <domain: "local", opset_import: ["" : 17]>
       Inner <slope> (a, low) => (b) {
         t = LeakyRelu<alpha: float = @slope>(a) b = Clip(t, low) }""",
    """g (float[2] x, seq(float[2]) s) => (float[2] y, string[1] text) {
       y, , extra = local.Magic<s = "a", f = 0.5, l = [1, 2], r = [0.5], n = ["a"]>(x, , s)
       text = Constant<value = string[1] {"a"}>() i = Constant<value_ints = [1, 2]>()
       f = Constant<value_float = 1.0>() }""",
    """g () => (bool[2] a, double[1] b, uint32[2] c, float16[1] d, int4[2] e)
       <bool[2] a = {1, 0}, double[1] b = {2}, uint32[2] c = {3, 4}, float16[1] d = {5},
        int4[2] e = {1}> { }""",
    """g () => (float[20] y) <float[20] w = ["location": "weights.bin", "offset": "8",
       "length": "80"]> { y = Neg(w) }""",
]


def list_names(slots):
    return {name for slot in slots for name in slot.arguments}


def prune_program(program, outputs):
    """Leaves what the first `outputs` outputs need, so that most changes hit the op under test."""
    for op in (op for block in program.blocks for op in block.ops):
        for attribute in [a for a in op.attrs if a.name.startswith("op_")]:
            op.attrs.remove(attribute)
    program.ClearField("op_version_map")
    if len(program.blocks) > 1:
        return
    block, needed = program.blocks[0], set()
    for position, op in reversed(list(enumerate(block.ops))):
        column = next((a.i for a in op.attrs if a.name == "col"), 0)
        if column < outputs if op.type == "fetch" else needed & list_names(op.outputs):
            needed |= list_names(op.inputs) | list_names(op.outputs) - {"fetch"}
            needed |= {name for a in op.attrs for name in [a.var_name, *a.vars_name]}
        else:
            del block.ops[position]
    for variable in [v for v in block.vars if v.name not in needed | {"fetch"}]:
        block.vars.remove(variable)


def shorten_pir(path):
    def drop_hints(node):
        return {key: value for key, value in node.items() if key != "OA"}

    document = json.loads(path.read_text(), object_hook=drop_hints)
    return json.dumps(document, separators=(",", ":")).encode()


def make_models(case, dynamic, folder):
    kind, expression = (case[:3], case[5:]) if case[3:4] == ":" else ("", case)
    path, counts, _ = save_program(folder, [expression], dynamic=dynamic, pir=kind == "pir")
    module = paddle_mlir.load(path)
    if kind != "pir":
        with editing(path) as program:
            prune_program(program, counts[0])
        yield "program", path.read_bytes()
    if kind != "old":
        yield "pir", shorten_pir(path if kind else translate_to_pir(path))
    # Some ops have no form in ONNX.
    with contextlib.suppress(paddle_mlir.Error):
        module.save(folder / "model.onnx")
        yield "onnx", (folder / "model.onnx").read_bytes()


def make_record(array, code, levels=()):
    desc = framework_pb2.VarType.TensorDesc(data_type=code, dims=array.shape).SerializeToString()
    lod = b"".join(struct.pack("<Q", len(level)) + level for level in levels)
    head = struct.pack("<IQ", 0, len(levels)) + lod + struct.pack("<Ii", 0, len(desc))
    return head + desc + array.tobytes()


def make_seeds(folder):
    for index, case in enumerate(CASES):
        yield from make_models(case, index % 2 == 0, folder)
    header = '<ir_version: 10, opset_import: ["" : 17, "local" : 1]>'
    for text in ONNX_GRAPHS:
        yield "onnx", onnx.parser.parse_model(header + text).SerializeToString()
    types = framework_pb2.VarType
    for rows, levels in [(0, ()), (1, ()), (9, (bytes(16), bytes(8)))]:
        a = make_record(np.ones((rows, 3), "f4"), types.FP32, levels)
        b, c = make_record(np.ones(rows, "?"), types.BOOL), make_record(np.array(7), types.INT64)
        yield "parameters", a + b + c
    for dtype in ["?", "u1", "i2", "i8", "f2", "f4", ">f8"]:
        for shape, order in [((), "C"), ((0, 2), "F"), ((2, 3, 4), "F"), ((20,), "C")]:
            np.save(folder / "array.npy", np.ones(shape, dtype, order))
            yield "npy", (folder / "array.npy").read_bytes()


def write_seeds(root):
    with tempfile.TemporaryDirectory() as folder:
        for index, (reader, data) in enumerate(make_seeds(Path(folder))):
            (root / reader).mkdir(parents=True, exist_ok=True)
            (root / reader / str(index)).write_bytes(data)
