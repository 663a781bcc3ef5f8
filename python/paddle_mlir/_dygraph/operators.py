"""Calls of Paddle's C++ ops, which mean what the reader of Paddle's files takes them to.

The ops and their inputs come from that reader's table, so an op that it gains needs no code here.
A call becomes a `dygraph.operator` in the form of PIR: the tensors are inputs, and so are the
numbers and lists that PIR lets a program compute. All else is an attribute.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import paddle

from paddle_mlir import _native
from paddle_mlir._dygraph.binding import without_aliases
from paddle_mlir._dygraph.errors import Missing, here
from paddle_mlir._dygraph.prototypes import Prototype, prototype_of
from paddle_mlir._dygraph.trace import Content, current, dtype_name, type_code
from paddle_mlir._dygraph.values import (
    Symbolic,
    as_constant,
    content_of,
    integers,
    is_number,
    is_tensor,
    items_of,
    number,
    view,
)
from paddle_mlir._dygraph.writes import write_out

Values = dict[str, Any]
# By name: the type in a ProgramDesc, and the slots of the inputs and the outputs.
OPERATORS = _native.list_operators()

# These may give their result the memory of their first input.
_VIEWS = {
    *("diagonal", "expand", "expand_as", "flatten", "reshape", "share_data", "slice", "split"),
    *("split_with_num", "squeeze", "strided_slice", "transpose", "unbind", "unsqueeze"),
}
# The ops that draw random numbers, whether the reader knows them or not.
RANDOM = {
    *("bernoulli", "binomial", "dirichlet", "exponential", "gaussian", "gaussian_inplace"),
    *("gumbel_softmax", "multinomial", "poisson", "randint", "random", "randperm"),
    *("standard_gamma", "truncated_gaussian_random", "uniform", "uniform_inplace"),
    "uniform_random_batch_size_like",
}
# What PIR states and an eager call takes for granted.
_IMPLIED: dict[str, Values] = {"unique": {"is_sorted": True}}
# The length of an op's list results, where that is not the number of its tensors.
_LENGTHS: dict[str, Callable[[Values], Any]] = {
    "distribute_fpn_proposals": lambda given: given["max_level"] - given["min_level"] + 1,
    "rnn": lambda given: len(given["pre_state"]),
    "split": lambda given: len(items_of(given["sections"])),
    "split_with_num": lambda given: given["num"],
    "unbind": lambda given: given["input"].shape[given["axis"]],
    "unstack": lambda given: given["num"] or given["x"].shape[given["axis"]],
}
# The ops of `paddle._legacy_C_ops` that PaddleDetection calls, with the slots that they return.
_LEGACY = {
    "anchor_generator": "Anchors Variances",
    "box_coder": "OutputBox",
    "distribute_fpn_proposals": "MultiFpnRois RestoreIndex MultiLevelRoIsNum",
    "generate_proposals_v2": "RpnRois RpnRoiProbs RpnRoisNum",
    "matrix_nms": "Out Index RoisNum",
    "multiclass_nms3": "Out Index NmsRoisNum",
    "nms": "KeepBoxesIdxs",
    "prior_box": "Boxes Variances",
    "roi_align": "Out",
    "yolo_box": "Boxes Scores",
}


def _refuse_missing(name: str) -> NoReturn:
    raise Missing(name, here())


def _tensors(value: Any) -> list[Content]:
    if value is None:
        return []
    return [*map(content_of, value if isinstance(value, (list, tuple)) else [value])]


def _attribute(kind: str, value: Any) -> Any:
    if kind == "DataType":
        return type_code(dtype_name(value))
    if kind == "IntArray" or kind.startswith("vector<"):
        inner = kind.removeprefix("vector<").removesuffix(">").replace("IntArray", "int")
        return [_attribute(inner, item) for item in items_of(value)]
    if is_tensor(value):
        value = number(content_of(value))
    if kind == "Scalar":
        kind = "double" if isinstance(value, (float, np.floating)) else "int"
    if kind in ("float", "double"):
        with np.errstate(over="ignore"):
            return float(np.float32(float(value))) if kind == "float" else float(value)
    return {"bool": bool, "string": str}.get(kind, as_constant)(value)


def _split_arguments(
    name: str, prototype: Prototype, values: Values
) -> tuple[list[list[Content]], Values]:
    """The inputs and the attributes."""
    types = prototype.types
    inputs = [_tensors(values[key]) for key, kind in types.items() if "Tensor" in kind]
    slots = OPERATORS[name][1]
    attributes = dict(_IMPLIED.get(name, {}))
    for key, kind in types.items():
        value = values[key]
        if "Tensor" in kind or kind == "Place":
            continue
        if kind in ("IntArray", "Scalar") and any(slots[len(inputs) :]):
            convert = integers if kind == "IntArray" else content_of
            inputs.append([] if value is None else [convert(value)])
        elif value is not None and "UNDEFINED" not in repr(value).upper():
            attributes[key.rstrip("_")] = _attribute(kind, value)
    return inputs, attributes


def _record(
    name: str, inputs: list[list[Content]], counts: list[int], attributes: Values
) -> list[list[Content | None]]:
    """The tensors of each output. One that Paddle only keeps for training is None."""
    trace = current()
    ids = [trace.read(content) for group in inputs for content in group]
    step = trace.recorder.add_operator
    results = iter(trace.record(step, name, ids, [*map(len, inputs)], counts, attributes))
    return [
        [None if (id := next(results)) is None else trace.wrap(id) for _ in range(count)]
        for count in counts
    ]


def operator(name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """What `paddle._C_ops.NAME(...)` returns."""
    plain = name.removesuffix("_")
    prototype = prototype_of(plain)
    if plain not in OPERATORS or prototype is None:
        _refuse_missing(name)
    target = keywords.pop("out", None)
    keywords.pop("name", None)
    bound = prototype.signature.bind(*arguments, **without_aliases(keywords, prototype.types))
    bound.apply_defaults()
    values = bound.arguments
    if plain == "full":
        # A number that is known only at run time needs PIR's other op.
        result = paddle.full(values["shape"], values["value"], values["dtype"])
        return result if target is None else write_out(target, result)

    inputs, attributes = _split_arguments(plain, prototype, values)
    length = int(_LENGTHS[plain](values)) if plain in _LENGTHS else len(inputs[0] if inputs else ())
    lists = prototype.lists[: len(OPERATORS[plain][2])]
    groups = _record(plain, inputs, [length if is_list else 1 for is_list in lists], attributes)
    first = next(iter(values.values()))

    def wrap(content: Content | None) -> Any:
        return content and (view(content, first) if plain in _VIEWS else Symbolic(content))

    results = [
        [*map(wrap, group)] if is_list else wrap(group[0])
        for group, is_list in zip(groups, lists, strict=True)
    ]
    results += [None] * (len(prototype.lists) - len(results))
    if name != plain:
        results[0] = write_out(values["output"] if plain == "assign_out" else first, results[0])
    result = results[0] if len(results) == 1 else tuple(results)
    return result if target is None else write_out(target, result)


def legacy_operator(name: str, /, *arguments: Any) -> Any:
    """For `paddle._legacy_C_ops`: tensors, the lengths of list results, then names and values."""
    if name not in _LEGACY:
        _refuse_missing(name)
    modern = next(key for key, (legacy, _, _) in OPERATORS.items() if legacy == name)
    start = next((i for i, value in enumerate(arguments) if type(value) is str), len(arguments))
    lengths = [value for value in arguments[:start] if type(value) is int]
    inputs = [*map(_tensors, arguments[: start - len(lengths)])]
    attributes = {
        key: _legacy_attribute(value)
        for key, value in zip(arguments[start::2], arguments[start + 1 :: 2], strict=True)
    }
    slots = OPERATORS[modern][2]
    counts = [lengths[0] if slot.startswith("Multi") else 1 for slot in slots]
    groups = dict(zip(slots, _record(modern, inputs, counts, attributes), strict=True))
    results = []
    for slot in _LEGACY[name].split():
        tensors = [content and Symbolic(content) for content in groups[slot]]
        results.append(tensors if slot.startswith("Multi") else tensors[0])
    return results[0] if len(results) == 1 else tuple(results)


def _legacy_attribute(value: Any) -> Any:
    if isinstance(value, (list, tuple, np.ndarray)):
        return [*map(_legacy_attribute, value)]
    if isinstance(value, (str, bool)) and not is_number(value):
        return value
    return _attribute("float" if isinstance(value, (float, np.floating)) else "int", value)
