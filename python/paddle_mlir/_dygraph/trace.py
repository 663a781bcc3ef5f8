"""One run of the user's code: where ops go, and what the code has changed."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import numpy as np
import paddle

from paddle_mlir import _native
from paddle_mlir._dygraph.errors import Place, Refusal, here
from paddle_mlir._dygraph.journal import Heap

T = TypeVar("T")
Shape = tuple[int | None, ...]
ACTIVE: ContextVar[Trace | None] = ContextVar("trace", default=None)
DTYPES = ("bool", "int8", "int16", "int32", "int64", "uint8", "float16", "float32", "float64")


@dataclass(eq=False)
class Block:
    """A region's body, or with no parent the function's."""

    id: int
    parent: Block | None
    is_discarded: bool = False

    def ancestors(self) -> Iterator[Block]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent


@dataclass(eq=False)
class Content:
    """A value of the IR, or a real tensor that becomes one where it is used."""

    dtype: str
    shape: Shape
    id: int = -1
    block: Block | None = None
    constant: Any = None
    name: str = ""
    # The arguments of the `to_tensor` that made the constant.
    to_tensor: Mapping[str, Any] | None = None
    # For a variable that some paths do not assign: whether this one has.
    is_set: Content | None = None
    variable: str = ""
    # Whether it is None on those paths.
    may_be_none: bool = False


def dtype_name(dtype: Any) -> str:
    name = str(dtype).removeprefix("paddle.")
    if name not in DTYPES:
        name = paddle.base.data_feeder.convert_dtype(dtype)
    if name not in DTYPES:
        refuse(f"tensors of dtype {dtype} are not supported; cast them to float32 or an integer")
    return name


def type_code(dtype: str) -> bytes:
    """An element type, as the recorder takes it in an attribute."""
    return np.dtype(dtype).str[1:].encode()


def _type_spec(dtype: str, shape: Shape) -> tuple[str, list[int]]:
    return type_code(dtype).decode(), [-1 if size is None else size for size in shape]


def current() -> Trace:
    trace = ACTIVE.get()
    if trace is None:
        raise _native.Error("error: a symbolic tensor is used outside the conversion that made it")
    return trace


def refuse(message: str, place: Place | None = None) -> NoReturn:
    """The conversion fails even if the user's code catches this."""
    trace, refusal = current(), Refusal(message, place or here())
    trace.refusal = trace.refusal or refusal
    raise refusal


@contextmanager
def eagerly() -> Iterator[None]:
    """Lets Paddle be itself."""
    token = ACTIVE.set(None)
    try:
        with paddle.no_grad():
            yield
    finally:
        ACTIVE.reset(token)


class Trace:
    def __init__(self, heap: Heap, names: Mapping[int, str]) -> None:
        self.recorder = _native.Recorder()
        self.heap = heap
        self.block = Block(0, None)
        self.refusal: Refusal | None = None
        # The functions that cannot be converted, past which the trace has carried on.
        self.missing: list[Refusal] = []
        # Whether one of Paddle's functions is being recorded.
        self.is_in_call = False
        # For each `try` that is running, what it catches.
        self.catching: list[Callable[[], Any]] = []
        # Each run-time check passes on the `token`, and an output depends on the last. It is kept
        # in the heap so that branches and loops carry it as they would a variable.
        self.checks = {"token": Content("float32", (), constant=paddle.zeros([], "float32"))}
        heap.note_birth(self.checks)
        # Of the constants, which the IR's text leaves out.
        self.digest = hashlib.sha256()
        # The innermost layer that is running, and the constructor ops by layer and arguments.
        self.layer: Any = None
        self.constructors: dict[Any, tuple[int, Block]] = {}
        # Why a variable was unbound where two paths met.
        self.conflicts: dict[str, str] = {}
        # How a refusal names the arguments of the calls that are being recorded.
        self.descriptions: Mapping[Content, str] = {}
        # The lists that are `paddle.Size` in eager Paddle, by id. The heap keeps them alive.
        self.shape_lists: set[int] = set()
        self._names = names
        self._weights: dict[int, Content] = {}

    def record(self, step: Callable[..., T], *arguments: Any, place: Place | None = None) -> T:
        place = place or here()
        self.recorder.set_location(os.fsencode(place.file), place.line, place.column)
        try:
            return step(*arguments)
        except _native.Error as error:
            message = str(error)
        refuse(message, place)

    @contextmanager
    def describing(self, descriptions: Mapping[Content, str]) -> Iterator[None]:
        """Handlers call each other, and the outermost call is the one that the user wrote."""
        outer = self.descriptions
        self.descriptions = {**descriptions, **outer}
        try:
            yield
        finally:
            self.descriptions = outer

    def wrap(self, id: int) -> Content:
        dtype, shape = self.recorder.type_of(id)
        return Content(dtype, tuple(None if size < 0 else size for size in shape), id, self.block)

    def add_input(self, name: str, dtype: str, shape: Shape) -> Content:
        return self.wrap(self.record(self.recorder.add_input, name, _type_spec(dtype, shape)))

    def weight(self, tensor: Any) -> Content:
        """A tensor from before the run. However often it is used, it is stored once."""
        if id(tensor) not in self._weights:
            name = self._names.get(id(tensor), "")
            content = Content(
                dtype_name(tensor.dtype), tuple(tensor.shape), constant=tensor, name=name
            )
            self._weights[id(tensor)] = content
        return self._weights[id(tensor)]

    def literal(self, values: Any, dtype: str | None = None, name: str = "") -> Content:
        array = np.require(values, dtype, "C")
        flat = array.reshape(-1)
        is_splat = not name and flat.size > 0 and flat[1:].tobytes() == flat[:-1].tobytes()
        if not name:
            self.digest.update(flat.tobytes())
        spec = _type_spec(array.dtype.name, array.shape)
        return self.wrap(
            self.record(self.recorder.add_constant, array.ctypes.data, spec, name, is_splat)
        )

    def is_visible(self, block: Block | None) -> bool:
        return any(block is outer for outer in self.block.ancestors())

    def read(self, content: Content) -> int:
        """The value, for an op at the current place."""
        if content.is_set:
            name = f"the variable '{content.variable}'" if content.variable else "a variable"
            fault = "is None" if content.may_be_none else "was never assigned"
            message = f"{name} is read, but {fault} on the path that was taken"
            return self.op("check", [self.unchecked(content), content.is_set], message=message).id
        if self.is_visible(content.block):
            return content.id
        if content.constant is None:
            if content.block and [*content.block.ancestors()][-1] not in self.block.ancestors():
                refuse(
                    "this uses a tensor that the previous call left behind; pass state as an input"
                )
            refuse(
                "this uses a tensor from inside a branch or loop that has ended; "
                "pass it on in a variable, a list or a tuple"
            )
        with eagerly():
            tensor = content.constant
            # The recorder makes the one copy of a weight.
            is_weight = content.name and tensor.size > 0 and "float" in content.dtype
            array = np.from_dlpack(tensor.detach().cpu()) if is_weight else tensor.numpy()
        value = self.literal(array, content.dtype, content.name)
        if content.to_tensor is not None:
            (value,) = self.dygraph("to_tensor", [value.id], 1, **content.to_tensor)
        content.id = value.id
        content.block = [*self.block.ancestors()][-1] if content.name else self.block
        return content.id

    def unchecked(self, content: Content) -> Content:
        return (
            Content(content.dtype, content.shape, content.id, content.block)
            if content.is_set
            else content
        )

    def op(self, name: str, operands: Sequence[Content], /, **attributes: Any) -> Content:
        ids = [self.read(operand) for operand in operands]
        return self.wrap(self.record(self.recorder.add_op, f"paddle.{name}", ids, attributes)[0])

    def expand(
        self, name: str, operands: Sequence[Content], results: int = 1, /, **attributes: Any
    ) -> list[Content]:
        """Records the decomposition of a composite op."""
        ids, step = [self.read(operand) for operand in operands], self.recorder.expand_op
        return [*map(self.wrap, self.record(step, f"paddle.{name}", ids, attributes, results))]

    def dygraph(
        self, name: str, ids: list[int], results: int, /, **attributes: Any
    ) -> list[Content]:
        step = self.recorder.add_dygraph_op
        return [*map(self.wrap, self.record(step, f"dygraph.{name}", ids, attributes, results))]

    def compose(
        self, name: str, operands: Sequence[Content], options: Sequence[int] = ()
    ) -> list[Content]:
        ids = [self.read(operand) for operand in operands]
        return [
            *map(self.wrap, self.record(self.recorder.compose, name, ids, [*map(int, options)]))
        ]

    def known(self, content: Content) -> int | None:
        """The one integer or bool that `content` holds, if no input can change it."""
        if content.is_set or not self.is_visible(content.block):
            return None
        return self.recorder.known(content.id)

    def create_block(self, types: Sequence[tuple[str, Shape]] = ()) -> tuple[Block, list[Content]]:
        specs = [_type_spec(*type) for type in types]
        id, arguments = self.record(self.recorder.create_block, specs)
        with self.inside(Block(id, self.block)):
            return self.block, [*map(self.wrap, arguments)]

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self.block = self.block, block
        self.recorder.move_to(block.id)
        try:
            yield
        finally:
            self.block = outer
            self.recorder.move_to(outer.id)
