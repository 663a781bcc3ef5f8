"""One-node ONNX models for every op of the default domain, with onnxruntime as the reference.

The op's schema in a random opset decides the types, and whether a parameter such as `axes` is an
input or an attribute. A recipe (onnx_recipes.py) chooses only what must fit together. Whatever it
leaves out is drawn here, so an op without a recipe is swept too.
"""

import numpy as np
import onnx
import peers
from cases import FLOATS, SIGNED, UNSIGNED, Case, Draw, Invalid, describe
from onnx import defs, helper, numpy_helper
from onnx_recipes import RECIPES
from reference_faults import check_reference

import paddle_mlir

OLDEST_OPSET, RUNTIME_OPSET = 7, 28
Option, Kind = defs.OpSchema.FormalParameterOption, defs.OpSchema.AttrType
DTYPES = [*FLOATS, *SIGNED, *UNSIGNED, "bool", "bfloat16"]
ONNX_NAMES = {"float32": "float", "float64": "double"}

LEFT_OUT = {
    "onnxruntime cannot run its body": "SwiGLU",
    "not on numbers": """ImageDecoder RegexFullMatch StringConcat StringNormalizer StringSplit
        TfIdfVectorizer""",
    "test_onnx_sequences.py generates programs of these": """ConcatFromSequence Optional SequenceAt
        SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength SequenceMap
        SplitToSequence""",
}
FLAGS = """align_corners allowzero antialias ceil_mode center_point_box count_include_pad
    detect_negative detect_positive exclude_outside exclusive fmod input_forget interleaved inverse
    is_causal keepdims largest linear_before_reset noop_with_empty_axes onesided periodic reverse
    select_last_index sorted storage_order upper""".split()  # noqa: SIM905
CHOICES = {
    "approximate": ["none", "tanh"],
    "epsilon": [1e-5, 1e-3, 0.01, 0.5],
    "direction": ["LEFT", "RIGHT"],
    "k": [-2, -1, 0, 1, 3],
    "p": [1, 2, 3],
    "padding_mode": ["zeros", "border", "reflection"],
}


def find_opsets(op):
    opsets = range(OLDEST_OPSET, RUNTIME_OPSET + 1)
    return [n for n in opsets if defs.has(op, n) and not defs.get_schema(op, n).deprecated]


# An op that is newer than onnxruntime has no reference. ONNX's node tests cover those.
OPS = sorted(
    {schema.name for schema in defs.get_all_schemas_with_history() if not schema.domain}
    - {op for names in LEFT_OUT.values() for op in names.split()}
)
OPS = [op for op in OPS if find_opsets(op)]


def get_code(dtype):
    return getattr(onnx.TensorProto, ONNX_NAMES.get(dtype, dtype).upper())


class Node(Draw):
    """A node in the making. Inputs go by position or by their name in the schema."""

    def __init__(self, op, rng):
        super().__init__(rng)
        self.op, self.opset = op, self.choice(find_opsets(op))
        self.schema = defs.get_schema(op, self.opset)
        self.names = [parameter.name for parameter in self.schema.inputs]
        self.inputs, self.attributes, self.constants = {}, {}, set()
        self.output_count, self.is_random = None, False
        self.types = {
            constraint.type_param_str: self.draw_dtype(constraint.allowed_type_strs)
            for constraint in self.schema.type_constraints
        }

    def draw_dtype(self, allowed):
        plain = [name for name in DTYPES if f"tensor({ONNX_NAMES.get(name, name)})" in allowed]
        return "float32" if "float32" in plain and self.chance(0.35) else self.choice(plain or [""])

    def get_dtype(self, position):
        name = self.schema.inputs[min(position, len(self.names) - 1)].type_str
        fixed = {f"tensor({ONNX_NAMES.get(dtype, dtype)})": dtype for dtype in DTYPES}
        return self.types.get(name) or fixed[name]

    def get_array_dtype(self, position):
        """NumPy has no bf16, so such a tensor is fed as f32 and cast."""
        return self.get_dtype(position).replace("bfloat16", "float32")

    def takes(self, name):
        return name in self.names or name in self.schema.attributes

    def put(self, key, values, constant_share=0.2):
        position = self.names.index(key) if isinstance(key, str) else key
        self.inputs[position] = np.asarray(values).astype(self.get_array_dtype(position))
        if self.chance(constant_share):
            self.constants.add(position)
        return self.inputs[position].shape

    def give(self, key, shape):
        """Random data of the input's type. Returns the shape."""
        position = self.names.index(key) if isinstance(key, str) else key
        return self.put(position, self.array(shape, self.get_array_dtype(position)))

    def set(self, **parameters):
        """Each becomes an input or an attribute, as this opset has it. None leaves one out."""
        for name, value in parameters.items():
            if name in self.schema.attributes:
                self.attributes[name] = value
            elif name in self.names and value is not None:
                self.put(name, value, constant_share=0.7)

    def maybe(self, value, probability=0.6):
        return value if self.chance(probability) else None

    def draw_attribute(self, name, kind):
        if name == "axis":
            return self.axis(self.inputs[0].ndim)
        if name in ("to", "dtype", "output_datatype"):
            return get_code(self.types[self.schema.outputs[0].type_str])
        if name in CHOICES:
            return self.choice(CHOICES[name])
        if name in FLAGS:
            return self.integer(0, 1)
        return self.number() if kind == Kind.FLOAT else None

    def fill(self):
        """Draws what the recipe left out."""
        whole = self.shape()
        for position, parameter in enumerate(self.schema.inputs):
            if position not in self.inputs and parameter.option != Option.Optional:
                count = self.integer(1, 3) if parameter.option == Option.Variadic else 1
                for i in range(position, position + count):
                    self.give(i, self.broadcastable(whole))
        for name, attribute in sorted(self.schema.attributes.items()):
            if name not in self.attributes and (attribute.required or self.chance(0.7)):
                self.attributes[name] = self.draw_attribute(name, attribute.type)
        self.attributes = {k: v for k, v in self.attributes.items() if v is not None}
        if self.output_count is None:
            self.output_count = self.integer(self.schema.min_output, len(self.schema.outputs))

    def make_node(self, inputs, outputs):
        node = helper.make_node(self.op, inputs, outputs)
        for name, value in self.attributes.items():
            kind = onnx.AttributeProto.AttributeType.Value(self.schema.attributes[name].type.name)
            node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        return node

    def make_model(self):
        """The model, the arrays to feed, and a description."""
        graph, feeds, words, inputs = helper.make_graph([], "g", [], []), {}, [], []
        for position in range(max(self.inputs, default=-1) + 1):
            name, array = f"x{position}", self.inputs.get(position)
            if array is None:
                name, word = "", "-"
            elif position in self.constants:
                graph.initializer.append(numpy_helper.from_array(array, name))
                word = "const " + describe(array)
            else:
                feeds[name], shape = array, self.declared(array.shape)
                code = get_code(array.dtype.name)
                graph.input.append(helper.make_tensor_value_info(name, code, shape))
                word = ("open " if None in shape else "") + describe(array)
            if name and self.get_dtype(position) == "bfloat16":
                to = get_code("bfloat16")
                graph.node.append(helper.make_node("Cast", [name], [name := name + "b"], to=to))
                word += " as bf16"
            inputs.append(name)
            words.append(word)
        outputs = [f"y{i}" for i in range(self.output_count)]
        graph.node.append(self.make_node(inputs, outputs))
        for position, name in enumerate(outputs):
            parameter = self.schema.outputs[min(position, len(self.schema.outputs) - 1)]
            if self.types.get(parameter.type_str) == "bfloat16":
                to = get_code("float32")
                graph.node.append(helper.make_node("Cast", [name], [name := name + "f"], to=to))
            graph.output.add().name = name
        opsets = [helper.make_opsetid("", self.opset)]
        version = max(helper.find_min_ir_version_for(opsets), 4)
        for name, value in self.attributes.items():
            words.append(f"{name}={getattr(value, 'name', value)}".replace(" ", ""))
        text = f"{self.op}-{self.opset}({', '.join(words)}) -> {len(outputs)}"
        return helper.make_model(graph, opset_imports=opsets, ir_version=version), feeds, text


def draw(op, rng, folder):
    node = Node(op, rng)
    if op in RECIPES:
        RECIPES[op](node)
    node.fill()
    model, feeds, text = node.make_model()
    try:
        wanted = list(peers.onnxruntime_runner(model.SerializeToString())(feeds).values())
    except Exception as error:
        raise Invalid(f"{text}: {error}") from None
    check_reference(op, node, wanted)
    for port, array in zip(model.graph.output, wanted, strict=True):
        code, shape = get_code(array.dtype.name), [None] * array.ndim
        port.CopyFrom(helper.make_tensor_value_info(port.name, code, shape))
    onnx.save(model, path := folder / "source.onnx")
    used = {node.get_dtype(position) for position in node.inputs}
    used.add(node.types.get(node.schema.outputs[0].type_str))
    precision = next((half for half in ("bfloat16", "float16") if half in used), "")
    runs = [list(feeds.values())], [wanted]
    return Case(text, lambda: paddle_mlir.load(path), *runs, precision, node.is_random)
