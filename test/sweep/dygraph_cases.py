"""The dygraph family: one call of a function, method, operator or layer, against eager Paddle.

The ops come from the front end's own tables, and from dygraph_traced.py.
A case is a small Python function such as

    def case(a0, a1):
        result = paddle.add(a0, other=a1, name='a')
        return result, a0

which Paddle runs and `paddle_mlir.to_static` converts. Its arguments come from
dygraph_arguments.py, and its spelling from dygraph_calls.py.
"""

import contextlib
import hashlib
import inspect
import runpy

import dygraph_layers
import dygraph_operators
import dygraph_paddle_faults
import dygraph_traced
import numpy as np
import peers
from cases import Case, Invalid
from dygraph_arguments import TABLE, complete
from dygraph_calls import Call, Code

import paddle_mlir
from paddle_mlir._dygraph import dispatch, schedules

paddle = peers.import_paddle()
OWNERS = {"paddle": paddle, "F": paddle.nn.functional, "Tensor": paddle.Tensor}


def list_ops():
    ops = []
    for prefix, owner in OWNERS.items():
        names = dispatch.TABLES[owner]
        in_place = [f"{name}_" for name in names if hasattr(owner, f"{name}_")]
        ops += [f"{prefix}.{name}" for name in sorted({*names, *in_place})]
    ops += dygraph_traced.OPS
    ops += [f"Tensor.{name}" for name in dispatch.PROPERTIES]
    ops += [f"nn.{name}" for name in dygraph_layers.list_layers()]
    return ops + [f"lr.{kind.__name__}" for kind in schedules.SCHEDULES]


OPS = list_ops()


def draw_function(d, prefix, name):
    function, is_method = getattr(OWNERS[prefix], name), prefix == "Tensor"
    callee = name if is_method else f"{prefix}.{name}"
    plain = name if name in TABLE else name.rstrip("_")
    if name in dygraph_operators.WITHOUT_SIGNATURE:
        return dygraph_operators.WITHOUT_SIGNATURE[name](d, callee)
    if plain in dygraph_operators.OVERLOADS and d.chance(0.35):
        return dygraph_operators.draw_overload(d, callee, name, is_method)
    if name == "scatter_":
        function = paddle.scatter
    values = complete(d, function, TABLE[plain](d, plain) if plain in TABLE else {})
    if "out" in inspect.signature(function).parameters and name != "empty" and d.chance(0.12):
        # It takes the shape and the dtype of the result.
        outs = [d.tensor(d.shape(0, 2), constant=0) for _ in range(1 + (name == "topk"))]
        values["out"] = tuple(outs) if name == "topk" else outs[0]
    call = d.spell(callee, function, values, is_method)
    if plain in ("empty", "empty_like"):
        # Its elements are undefined.
        call = Code(f"paddle.ones_like({call})")
    return call, values


def draw_call(d, op):
    """The source of the call, and its arguments by Paddle's names."""
    prefix, name = op.split(".")
    if prefix == "nn":
        return dygraph_layers.draw_layer(d, name)
    if prefix == "lr":
        return dygraph_layers.draw_schedule(d, name)
    if name.startswith("__"):
        return dygraph_operators.draw_operator(d, name)
    if prefix == "Tensor" and name in dispatch.PROPERTIES:
        return dygraph_operators.draw_property(d, name)
    return draw_function(d, prefix, name)


def draw_body(d, call, values):
    """Some bodies show whether the call writes to its input or shares memory with it."""
    first = d.inputs[0]
    if "out" in values:
        return f"result = {call}; return result, {values['out']!r}"
    ending = d.choice(
        [
            *["return result"] * 8,
            *[f"return result, {first}"] * 6,
            f"{first}.fill_(1); return result",
            f"result.fill_(1); return result, {first}",
        ]
    )
    return f"result = {call}; {ending}"


def define(d, path):
    """A new function with new constants, since a run may write to them."""
    scope = dict(paddle=paddle, nn=paddle.nn, F=paddle.nn.functional, np=np)
    scope |= {constant.name: paddle.to_tensor(constant.array) for constant in d.constants}
    return runpy.run_path(str(path), scope | dict(prepared=dygraph_layers.prepared))["case"]


def flatten(result):
    if isinstance(result, (list, tuple)):
        return [leaf for item in result for leaf in flatten(item)]
    return [] if result is None else [np.array(result)]


def run_eagerly(d, path):
    try:
        with paddle.no_grad():
            return flatten(define(d, path)(*(paddle.to_tensor(x.array) for x in d.inputs)))
    except Exception as error:
        raise Invalid(f"{type(error).__name__}: {error}") from None


def grow(d, declared):
    """Gives the inputs new elements, and adds 1 to a size that is open wherever it occurs."""
    fixed = {size for constant in d.constants for size in constant.shape}
    for tensor, shape in zip(d.inputs, declared, strict=True):
        fixed |= set(shape)
        if np.shape(tensor.fill((0,))) != (0,):
            fixed |= set(tensor.shape)
    sizes = sorted({size for tensor in d.inputs for size in tensor.shape} - fixed - {0})
    grown = d.choice(sizes) if sizes else None
    for tensor in d.inputs:
        tensor.shape = tuple(size + (size == grown) for size in tensor.shape)
        tensor.array = tensor.draw_array()


def draw(op, rng, folder):
    d = Call(rng)
    call, values = draw_call(d, op)
    if not d.inputs:
        raise Invalid("the call has no input")
    body = draw_body(d, call, values)
    declared = [d.declared(tensor.shape) for tensor in d.inputs]
    text = "; ".join([*d.setup, body]) + f"  # {d.describe(declared)}"
    source = "\n".join([*d.setup, f"def case({', '.join(map(repr, d.inputs))}):", f"    {body}\n"])
    # Python caches a file's source by its name.
    path = folder / f"case_{hashlib.sha256(source.encode()).hexdigest()[:16]}.py"
    path.write_text(source)

    feeds, wanted = [], []

    def add_run():
        dygraph_paddle_faults.check_call(op.split(".")[1], values)
        results = run_eagerly(d, path)
        dygraph_paddle_faults.check_results(op.split(".")[1], results)
        wanted.append(results)
        feeds.append([tensor.array for tensor in d.inputs])

    add_run()
    if not wanted[0]:
        raise Invalid("the call returns nothing")
    if any(None in shape for shape in declared):
        with contextlib.suppress(Invalid):
            grow(d, declared)
            add_run()
            text += f"; then with shapes {[list(tensor.shape) for tensor in d.inputs]}"

    def load():
        pairs = zip(declared, d.inputs, strict=True)
        specs = [paddle.static.InputSpec(shape, tensor.dtype) for shape, tensor in pairs]
        return paddle_mlir.to_static(define(d, path), specs)

    has_halves = "float16" in text
    return Case(text, load, feeds, wanted, "float16" if has_halves else "")
