"""One-op programs for every op of the Paddle table, with Paddle Inference as the reference.

Paddle's own definition of the op lists its slots and attributes. A recipe (paddle_*_recipes.py)
chooses only what must fit together, and the rest is drawn here, so an op without a recipe is swept
too. A program is saved as a .pdmodel, or as Paddle's translation of that to PIR.
"""

import json
from unittest import mock

import numpy as np
import paddle_layer_recipes
import paddle_math_recipes
import paddle_tensor_recipes
import peers
from cases import FLOATS, SIGNED, Case, Draw, Invalid, describe
from paddle_programs import Builder, P, editing, get_proto, static_mode, translate_to_pir
from reference_faults import check_reference
from seeding import write_weights
from support import tool

import paddle_mlir

RECIPES = paddle_math_recipes.RECIPES | paddle_layer_recipes.RECIPES | paddle_tensor_recipes.RECIPES
Kind = P.base.proto.framework_pb2.AttrType
DTYPES = [*FLOATS, *SIGNED, "uint8", "bool"]
# Paddle 3 knows these ops only by a later name, under which the reference runs them.
RENAMED = {
    "fill_zeros_like": "fill_any_like",
    "flatten": "flatten2",
    "memcpy_d2h": "memcpy",
    "memcpy_h2d": "memcpy",
    "multiclass_nms2": "multiclass_nms3",
    "squeeze": "squeeze2",
    "sync_batch_norm": "batch_norm",
    "tril": "tril_triu",
    "triu": "tril_triu",
    "unsqueeze": "unsqueeze2",
}
ONLY_IN_PIR = ["create_array", "full_int_array", "tril", "triu"]
# Paddle 3 cannot run these at all. test_paddle_formats.py and test_dygraph_operators.py test them.
LEFT_OUT = ["assert", "one_hot", "pad2d", "rms_norm"]
LEFT_OUT += ["fused_rms_norm_ext", "fused_rotary_position_embedding"]
LEFT_OUT += ["gaussian_random_batch_size_like"]
TABLE = tool("paddle-translate", "--list-paddle-ops").stdout.splitlines()
OPS = [op for op, *_ in map(str.split, TABLE) if op not in LEFT_OUT]
# Bookkeeping, and the options of other backends and of training.
NOT_DRAWN = ("use_", "with_", "force_", "print_", "is_", "Scale_", "remote_", "grad_", "padding_w")


class Op(Draw):
    """An op in the making."""

    def __init__(self, name, rng):
        super().__init__(rng)
        self.name, self.type = name, RENAMED.get(name, name)
        self.is_pir = name in ONLY_IN_PIR or (name not in RENAMED and self.chance(0.4))
        # Paddle cannot run the PIR form of the ops that simulate quantization.
        self.is_pir &= "abs_max" not in name and "max_abs" not in name
        self.dtype = "float32" if self.chance(0.4) else self.choice(DTYPES)
        self.index_type = self.choice(["int32", "int64"])
        # A slot holds a list of arrays, each with whether it is a constant.
        self.inputs, self.attributes, self.tensor_attributes = {}, {}, {}
        self.outputs, self.output_count = None, 1
        # For control flow: builds the results from a Builder and the variables by slot.
        self.build = None
        self.is_random = False

    def put(self, slot, values, dtype=None, constant_share=0.2):
        array = np.asarray(values).astype(dtype or self.dtype)
        self.inputs.setdefault(slot, []).append((array, self.chance(constant_share)))
        return array.shape

    def give(self, slot, shape):
        """Random data. Returns the shape."""
        return self.put(slot, self.array(shape, self.dtype))

    def put_integers(self, slot, values, dtype=None):
        return self.put(slot, values, dtype or self.index_type, constant_share=0.5)

    def get(self, slot):
        return self.inputs[slot][0][0]

    def use_floats(self):
        self.dtype = self.dtype if self.dtype in FLOATS else "float32"

    def set(self, **attributes):
        """None leaves one out."""
        self.attributes |= attributes

    def set_either(self, name, value, slot=None, list_slot=None, dtype=None):
        """As the attribute, or in one of the slots that override it."""
        self.attributes[name] = value
        form = self.choice([None, None, slot, list_slot]) if self.type == self.name else None
        if form:
            parts = [[item] for item in value] if form == list_slot else [np.atleast_1d(value)]
            for part in parts:
                self.put_integers(form, part, dtype)
        if form and isinstance(value, list):
            self.attributes[name] = [-1] * len(value) if form == list_slot else []
        return form

    def maybe(self, value, probability=0.6):
        return value if self.chance(probability) else None

    def draw_attribute(self, attribute):
        if attribute.name.startswith(NOT_DRAWN):
            return None
        if attribute.type == Kind.BOOLEAN:
            return self.chance()
        if attribute.type == Kind.FLOAT:
            return self.choice([1e-5, 1e-3]) if "eps" in attribute.name else self.number()
        if attribute.name == "axis" and attribute.type in (Kind.INT, Kind.LONG):
            return self.axis(next(iter(self.inputs.values()))[0][0].ndim)
        return None

    def fill(self):
        """Draws what the recipe left out."""
        proto, whole = get_proto(self.type), self.shape()
        for slot in proto.inputs:
            if slot.name not in self.inputs and not slot.dispensable:
                for _ in range(self.integer(1, 3) if slot.duplicable else 1):
                    self.give(slot.name, self.broadcastable(whole))
        for attribute in proto.attrs:
            name = attribute.name
            if name not in self.attributes and self.chance(0.7):
                self.attributes[name] = self.draw_attribute(attribute)
            value = self.attributes.get(name)
            if (
                attribute.support_tensor
                and self.type == self.name
                and value not in (None, [])
                and self.chance(0.2)
            ):
                dtype = "float32" if isinstance(value, float) else "int64"
                self.tensor_attributes[name] = (np.array(value, dtype, ndmin=1), self.chance(0.8))
        self.attributes = {k: v for k, v in self.attributes.items() if v is not None}


class Program:
    """The op as a ProgramDesc."""

    def __init__(self, op):
        self.op, self.feeds, self.words = op, {}, []
        self.desc = P.static.Program()
        self.block = self.desc.global_block()

    def add_tensor(self, label, array, is_constant):
        name = f"x{len(self.words)}"
        if is_constant and array.size:
            wide = {"f": "float64", "b": "bool"}.get(array.dtype.kind, "int64")
            values = array.astype(wide).ravel().tolist()
            attributes = {
                "shape": list(array.shape),
                "dtype": self.get_code(wide),
                "values": values,
            }
            variable = self.block.create_var(name=name, dtype=wide)
            self.block.append_op(type="assign_value", outputs={"Out": variable}, attrs=attributes)
            self.words.append(f"{label}=const {describe(array)}")
            return variable.astype(array.dtype.name)
        # Paddle counts the entries of a list of sizes when the program is built.
        is_list = array.dtype.kind == "i" and array.ndim == 1 and array.dtype != self.op.dtype
        shape = list(array.shape) if is_list else self.op.declared(array.shape)
        self.words.append(f"{label}={'open ' * (None in shape)}{describe(array)}")
        if array.dtype == np.int16:
            # Paddle Inference takes and gives no NumPy array of this type.
            self.feeds[name] = array.astype(np.int32)
            return P.static.data(name, shape, "int32").astype("int16")
        self.feeds[name] = array
        return P.static.data(name, shape, array.dtype.name)

    @staticmethod
    def get_code(dtype):
        return int(P.base.framework.convert_np_dtype_to_proto_type(np.dtype(dtype)))

    def append(self, inputs, attributes):
        op, proto = self.op, get_proto(self.op.type)
        wanted = (op.outputs or proto.outputs[0].name).split()
        count = {slot.name: op.output_count if slot.duplicable else 1 for slot in proto.outputs}
        outputs = {
            slot.name: [self.block.create_var(dtype=op.dtype) for _ in range(count[slot.name])]
            for slot in proto.outputs
            if slot.name in wanted or not slot.dispensable
        }
        if op.type == "einsum":
            for slot in ("InnerCache", "XShape"):
                outputs[slot] = [self.block.create_var(dtype=op.dtype) for _ in inputs["Operands"]]
        if op.type == "batch_norm":
            outputs |= {"MeanOut": inputs["Mean"], "VarianceOut": inputs["Variance"]}
        self.block.append_op(type=op.type, inputs=inputs, outputs=outputs, attrs=attributes)
        return [variable for slot in wanted for variable in outputs[slot]]

    def save(self, path):
        op = self.op
        with P.static.program_guard(self.desc, P.static.Program()):
            inputs = {
                slot: [self.add_tensor(slot, *entry) for entry in entries]
                for slot, entries in op.inputs.items()
            }
            attributes = {
                name: self.get_code(value) if name.endswith("dtype") else value
                for name, value in op.attributes.items()
            }
            attributes |= {k: self.add_tensor(k, *v) for k, v in op.tensor_attributes.items()}
            if op.build:
                results = P.utils.flatten(op.build(Builder({}), *P.utils.flatten(inputs)))
            else:
                results = self.append(inputs, attributes)
            results = [y.astype("int32") if y.dtype == P.int16 else y for y in results]
        P.static.io.prepend_feed_ops(self.desc, list(self.feeds))
        P.static.io.append_fetch_ops(self.desc, [result.name for result in results])
        path.write_bytes(self.desc.desc.serialize_to_string())
        path.with_suffix(".pdiparams").write_bytes(b"")

    def describe(self):
        words = self.words + [f"{k}={v}".replace(" ", "") for k, v in self.op.attributes.items()]
        return f"{self.op.name}({', '.join(words)}){' as PIR' * self.op.is_pir}"


def add_unused_weight(path):
    """Paddle Inference loads no .json that lacks weights."""
    document = json.loads(path.read_text())
    tensor = {"#": "0.t_dtensor", "D": [{"#": "0.t_f32"}, [1], "NCHW", [], 0]}
    weight = {"#": "p", "A": [0, 1, 1, "unused"], "DA": [], "OA": [1, 1, 0], "QA": []}
    weight["O"] = {"%": 10**6, "TT": tensor}
    document["program"]["regions"][0]["blocks"][0]["ops"].insert(0, weight)
    path.write_text(json.dumps(document))
    write_weights(path.with_suffix(".pdiparams"), {"unused": np.zeros(1)})


def draw(name, rng, folder):
    op, path = Op(name, rng), folder / "source.pdmodel"
    if name in RECIPES:
        RECIPES[name](op)
    if not op.build:
        op.fill()
    try:
        # Paddle would spend most of its time on storing a call stack in each op.
        with static_mode(pir=False), mock.patch("traceback.extract_stack", list):
            program = Program(op)
            program.save(path)
        if op.is_pir:
            add_unused_weight(path := translate_to_pir(path))
        wanted = list(peers.paddle_runner(path)(program.feeds).values())
    except Exception as error:
        raise Invalid(f"{program.describe()}: {str(error)[-300:]}") from None
    check_reference(name, op, wanted)
    if op.type != name and not op.is_pir:
        with editing(path) as desc:
            next(entry for entry in desc.blocks[0].ops if entry.type == op.type).type = name
    feeds, precision = list(program.feeds.values()), "float16" * (op.dtype == "float16")
    return Case(
        program.describe(),
        lambda: paddle_mlir.load(path),
        [feeds],
        [wanted],
        precision,
        op.is_random,
    )
