"""A model as MLIR."""

import enum
import os
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, Unpack

from paddle_mlir import _native
from paddle_mlir._display import Drawing, summarize
from paddle_mlir._fork import compiler_step
from paddle_mlir.patterns import Match, Op, Rule, Tensor, _define, _files, _find
from paddle_mlir.patterns._rule import compile_patterns
from paddle_mlir.patterns._trace import Trace

if TYPE_CHECKING:
    import onnx

StrPath = str | os.PathLike[str]


class Message(Protocol):
    """An `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...


Source = StrPath | bytes | bytearray | memoryview | Message
"""A path (`str` or `os.PathLike`), or an ONNX model as bytes or as an `onnx.ModelProto`."""


class EngineOptions(TypedDict, total=False):
    """The pattern engine's flags, as keyword arguments. What they report comes as warnings."""

    explain_misses: bool
    """Say why patterns nearly matched, and count their hits."""
    explain_at: str
    """Say why your patterns missed at the tensor of this name."""
    count_hits: bool
    """Say how often each pattern applied."""
    verify_rewrites: bool
    """Run each rewrite before and after, and raise `Error` if they differ."""
    strict: bool
    """Also raise on a rewrite that stays unchecked, or differs only for a NaN or an infinity."""
    disable: Sequence[str]
    """The names of patterns to turn off."""


class Form(enum.IntEnum):
    """The forms that a model goes through, as `ModelForm` in C++."""

    AS_LOADED = 0
    CONVERTED = 1
    FUSED = 2


class Module:
    """A model as MLIR, from `load` or `to_static`. `str(module)` is its IR, without the weights.

    A method that works in place returns the module, so calls chain. One that raises `Error`
    leaves the module as it was.
    """

    def __init__(self, native: _native.Model) -> None:
        self._native = native
        self._lock = threading.RLock()
        self._is_busy = False

    @contextmanager
    def _use(
        self,
        explain_misses: bool = False,
        explain_at: str = "",
        count_hits: bool = False,
        verify_rewrites: bool = False,
        strict: bool = False,
        disable: Sequence[str] = (),
        stacklevel: int = 4,
    ) -> Iterator[_native.Model]:
        with compiler_step(), self._lock:
            if self._is_busy:
                raise _native.Error("error: a rule cannot use the module that it is applied to")
            self._native.set_engine(
                explain_misses, explain_at, count_hits, verify_rewrites, list(disable)
            )
            self._native.set_strict(strict)
            self._is_busy = True
            try:
                yield self._native
            finally:
                self._is_busy = False
                messages = self._native.take_warnings()
            if verify_rewrites:
                messages.append(self._native.summarize_verification())
            if unknown := self._native.check_disabled_names():
                messages.append(f"warning: {unknown}")
        for message in messages:
            warnings.warn(message, stacklevel=stacklevel)

    def optimize(self, **options: Unpack[EngineOptions]) -> "Module":
        """Converts to the paddle dialect, folds constants and fuses, in place."""
        with self._use(**options) as native:
            native.run_passes("paddle-optimize")
        return self

    def run_passes(self, pipeline: str, **options: Unpack[EngineOptions]) -> "Module":
        """Runs a pipeline such as "fuse-gelu,cse" in place."""
        with self._use(**options) as native:
            native.run_passes(pipeline)
        return self

    def apply_patterns(
        self, *patterns: Rule | StrPath, **options: Unpack[EngineOptions]
    ) -> "Module":
        """Applies rules and .pdll, .pdl or .py files in place.

        They see any onnx ops, then the converted model, and then the built-in fusions. The module
        is left converted, and fused only if a pattern applied to that form.
        """
        self._apply(patterns, Form.FUSED, options)
        return self

    def _apply(
        self, patterns: Sequence[Rule | StrPath], last: Form, options: Mapping[str, Any]
    ) -> None:
        compiled = compile_patterns(_files.expand(patterns))
        self._give_bodies()
        with self._use(**options, stacklevel=5) as native:
            _native.apply_patterns(native, *compiled, last)

    def _give_bodies(self) -> None:
        """To the nodes of ops that `define_op` has defined."""
        if _define.has_definitions() and (rules := _define.rules_giving_bodies(self.count_ops())):
            with self._use() as native:
                _native.apply_patterns(native, *compile_patterns(rules), Form.AS_LOADED)

    def find(
        self, function: Callable[..., Any] | Rule, where: Callable[..., Any] | None = None
    ) -> list[Match]:
        """The places that the first function of a rule matches. The module stays as it is.

        They are those of the first form that has any: as it is, converted, or fused.
        """
        if isinstance(function, Rule):
            where = where or function.where
            function = function.match
        trace = Trace(function)
        with self._use() as native:
            for form in Form:
                if matches := _find.find(native, _native.inspect(native, form), trace, where):
                    break
        return matches

    def ops(self) -> list[Op]:
        """The ops as they are now, in order. Those inside a branch or loop are left out."""
        with self._use() as native:
            graph = _native.inspect(native, Form.AS_LOADED)
        listed = (Op(graph, address) for address in graph.list_ops())
        return [op for op in listed if op.name != "onnx.none"]

    def tensors(self) -> dict[str, Tensor]:
        """The tensors that have a name, as they are now, each with its inferred shape."""
        with self._use() as native:
            graph = _native.inspect(native, Form.AS_LOADED)
        return {name: Tensor(graph, address) for name, address in graph.list_tensors().items()}

    def cut(
        self, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
    ) -> "Module":
        """A new module that computes the tensors named in `outputs` from those in `inputs`.

        Without `outputs` it has the model's own. It keeps any input of the model that it needs.
        """
        starts, ends = ([names] if isinstance(names, str) else names for names in (inputs, outputs))
        with self._use() as native:
            return Module(native.cut(list(starts or ()), list(ends or ())))

    def count_ops(self) -> dict[str, int]:
        """How many of each op the model holds, as {"paddle.gelu": 6, ...}."""
        with self._use() as native:
            return native.count_ops()

    def save(self, path: StrPath, *, opset: int | None = None, external_data: bool = False) -> None:
        """Writes the format that the extension names. The keywords are for .onnx files."""
        self._give_bodies()
        with self._use() as native:
            native.save(os.fsencode(path), opset or 0, external_data)

    def to_bytes(self, *, opset: int | None = None) -> bytes:
        """The contents of an ONNX file with all the weights in it."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "model.onnx"), opset=opset)
            if Path(folder, "model.onnx.data").exists():
                raise _native.Error("error: a model of over 2 GB cannot be bytes: save it")
            return Path(folder, "model.onnx").read_bytes()

    def to_onnx(self, *, opset: int | None = None) -> "onnx.ModelProto":
        """The model as an `onnx.ModelProto`. This needs the `onnx` package."""
        import onnx

        return onnx.load_model_from_string(self.to_bytes(opset=opset))

    def draw(self, *, whole: bool = False) -> Drawing:
        """The graph, as `info --graph` draws it. This needs Graphviz.

        A large graph shows each repeated block once, unless `whole` is set.
        """
        with tempfile.TemporaryDirectory() as folder, self._use() as native:
            _native.draw(native, os.fsencode(Path(folder, "graph.svg")), whole)
            return Drawing(Path(folder, "graph.svg").read_text(encoding="utf-8"))

    def _repr_html_(self) -> str:
        with self._use() as native:
            return summarize(native, native.count_ops())

    def __str__(self) -> str:
        """The IR, without the data of the weights. `save` writes all of it."""
        with self._use() as native:
            return native.text()

    def __reduce__(self) -> tuple[Callable[[bytes], "Module"], tuple[bytes]]:
        with self._use() as native:
            return _from_bytecode, (native.to_bytecode(),)


def _from_bytecode(bytecode: bytes) -> Module:
    return Module(_native.Model.from_bytecode(bytecode))


def _read(source: Source) -> _native.Model:
    # Bytes may also spell a path, as they do for `open`.
    if isinstance(source, str | os.PathLike) or (
        isinstance(source, bytes) and len(source) < 4096 and os.path.exists(source)
    ):
        return _native.Model.load(os.fsencode(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return _native.read_onnx(bytes(source))
    if not hasattr(source, "SerializeToString"):
        raise TypeError(
            f"a model is a path, bytes or an onnx.ModelProto, not {type(source).__name__}"
        )
    return _native.read_onnx(source.SerializeToString())


def load(path: Source) -> Module:
    """Reads a model file, a Paddle model's folder, or an ONNX model as bytes or `ModelProto`.

    Weights are mapped. Once such a file is rewritten in place, the module's steps raise `Error`.
    """
    native = _read(path)
    for message in native.take_warnings():
        warnings.warn(message, stacklevel=2)
    module = Module(native)
    module._give_bodies()
    return module


def import_dygraph(layer_or_function: Callable[..., Any], input_spec: Sequence[Any]) -> Module:
    """Records imperative Paddle code in the dygraph dialect, by running it on symbolic tensors.

    `input_spec` has one entry per argument. A `paddle.static.InputSpec` or an example tensor,
    also inside a list, tuple or dict, becomes an input; any other value is passed as it is.
    This is the only function that imports Paddle.
    """
    from paddle_mlir import _dygraph

    return Module(_dygraph.import_dygraph(layer_or_function, input_spec))


def to_static(layer_or_function: Callable[..., Any], input_spec: Sequence[Any]) -> Module:
    """Converts imperative Paddle code: `import_dygraph`, and then `--dygraph-to-static`."""
    return import_dygraph(layer_or_function, input_spec).run_passes("dygraph-to-static")
