"""The functions that an entry in Composite.td defines, and that need no code of their own."""

from __future__ import annotations

from inspect import Parameter, Signature, signature
from typing import Any

import paddle

from paddle_mlir import _native
from paddle_mlir._dygraph.dispatch import F, register
from paddle_mlir._dygraph.values import composite, content_of


def _register(name: str, operand_count: int, attributes: list[str]) -> None:
    owner = paddle if hasattr(paddle, name) else F
    parameters = signature(getattr(owner, name)).parameters

    def handle(first: Any, *others: Any, **optional: Any) -> Any:
        values = dict(zip(parameters, (first, *others), strict=False)) | optional
        dtype = content_of(first).dtype
        operands = [content_of(value, dtype) for value in (first, *others)[:operand_count]]
        given = {key: values[key] for key in attributes if values.get(key) is not None}
        return composite(name, *operands, **given)

    # The dispatcher refuses an argument that the handler does not name.
    accepted = [Parameter("operands", Parameter.VAR_POSITIONAL)]
    accepted += [Parameter(key, Parameter.KEYWORD_ONLY, default=None) for key in attributes]
    vars(handle)["__signature__"] = Signature(accepted)
    register(owner, name, handle)


for _name, _definition in _native.list_composites().items():
    _register(_name, *_definition)
