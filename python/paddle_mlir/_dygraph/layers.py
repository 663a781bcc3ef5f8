"""Records a layer as a constructor op and a call op.

Most of Paddle's layers only pass their arguments to a function of `paddle.nn.functional`, which is
where they are recorded. The handlers of `forward` methods are for those that do more.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np
import paddle

from paddle_mlir._dygraph.trace import Content, current, refuse
from paddle_mlir._dygraph.values import Symbolic, content_of, is_number, is_tensor, view

nn = paddle.nn
Handler = TypeVar("Handler", bound=Callable[..., Any])
# What to call in place of a method, by the method. One that gives NotImplemented falls back to it.
METHODS: dict[Any, Callable[..., Any]] = {}


def replaces(*methods: Any) -> Callable[[Handler], Handler]:
    def decorate(handler: Handler) -> Handler:
        METHODS.update(dict.fromkeys(methods, handler))
        return handler

    return decorate


def refuse_training(what: str) -> NoReturn:
    refuse(
        f"{what} is in training mode, where it gives other results; call eval() on the model first"
    )


def _plain(value: Any) -> Any:
    if isinstance(value, (list, tuple, np.ndarray)):
        return [*map(_plain, value)]
    if is_tensor(value):
        return np.asarray(value).tolist()
    return (
        value.item() if isinstance(value, np.generic) else int(value) if is_number(value) else value
    )


def apply(
    kind: str,
    weights: Sequence[Any],
    inputs: Mapping[str, Any],
    results: int = 1,
    /,
    **arguments: Any,
) -> list[Content]:
    """Inputs and weights that are None are left out. A layer is constructed once."""
    trace = current()
    contents = [content_of(weight) for weight in weights if weight is not None]
    arguments = {name: _plain(value) for name, value in arguments.items() if value is not None}
    operands = [trace.read(content) for content in contents]
    key = id(trace.layer), kind, tuple(operands), repr(arguments)
    if key not in trace.constructors or not trace.is_visible(trace.constructors[key][1]):
        (constructor,) = trace.record(trace.recorder.add_op, f"dygraph.{kind}", operands, arguments)
        trace.constructors[key] = constructor, trace.block
    given = [name for name, value in inputs.items() if value is not None]
    keywords = [name for name, place in zip(given, inputs, strict=False) if name != place]
    operands = [
        trace.constructors[key][0],
        *(trace.read(content_of(inputs[name])) for name in given),
    ]
    return trace.dygraph("call", operands, results, **({"keywords": keywords} if keywords else {}))


def apply_one(kind: str, x: Any, /, *weights: Any, **arguments: Any) -> Content:
    return apply(kind, weights, {"x": x}, **arguments)[0]


def or_filled(weight: Any, value: float, size: Any, like: Any) -> Any:
    return (
        current().literal(np.full(int(size), value), content_of(like).dtype)
        if weight is None
        else weight
    )


def window_padding(padding: Any, data_format: str) -> Any:
    if isinstance(padding, str):
        return padding.upper()
    padding = _plain(padding)
    if isinstance(padding, list) and isinstance(padding[0], list):
        spatial = [1, -1] if data_format.endswith("C") else [2, None]
        if sum(map(sum, padding)) != sum(map(sum, padding[slice(*spatial)])):
            refuse("the batch and channel axes cannot be padded")
        return [amount for pair in padding[slice(*spatial)] for amount in pair]
    return padding


def convolve(
    kind: str,
    x: Any,
    weight: Any,
    bias: Any,
    padding: Any,
    groups: int,
    data_format: str,
    **more: Any,
) -> Content:
    outer, inner, *kernel = map(int, weight.shape)
    channels = [outer, inner * groups]
    ins, outs = channels if kind.endswith("transpose") else reversed(channels)
    return apply_one(
        kind,
        x,
        weight,
        bias,
        in_channels=ins,
        out_channels=outs,
        kernel_size=kernel,
        padding=window_padding(padding, data_format),
        groups=groups,
        data_format=data_format,
        **more,
    )


@replaces(nn.Conv1D.forward, nn.Conv2D.forward, nn.Conv3D.forward)
def _conv(self: Any, x: Any) -> Any:
    return Symbolic(
        convolve(
            f"conv{self.weight.ndim - 2}d",
            x,
            self.weight,
            self.bias,
            self._padding,
            self._groups,
            self._data_format,
            stride=self._stride,
            dilation=self._dilation,
            padding_mode=self._padding_mode,
        )
    )


@replaces(nn.BatchNorm.forward)
def _old_batch_norm(self: Any, input: Any) -> Any:
    uses_batch = (self.training or self._trainable_statistics) and not self._use_global_stats
    statistics = self._mean, self._variance, self.weight, self.bias
    result = nn.functional.batch_norm(
        input, *statistics, uses_batch, epsilon=self._epsilon, data_format=self._data_layout
    )
    if self._act not in (None, "relu", "relu6", "sigmoid", "tanh", "swish", "hardswish"):
        refuse(
            f"the activation {self._act!r} of this BatchNorm is not supported; apply it as a layer"
        )
    return getattr(nn.functional, self._act)(result) if self._act else result


@replaces(nn.Flatten.forward)
def _flatten(self: Any, input: Any) -> Any:
    return view(
        apply_one("flatten", input, start_axis=self.start_axis, stop_axis=self.stop_axis), input
    )


@replaces(nn.Upsample.forward)
def _upsample(self: Any, x: Any) -> Any:
    settings = self.size, self.scale_factor, self.mode, self.align_corners, self.align_mode
    return nn.functional.interpolate(x, *settings, self.data_format, self.recompute_scale_factor)


@replaces(nn.LSTM.forward)
def _recurrent(
    self: Any, inputs: Any, initial_states: Any = None, sequence_length: Any = None
) -> Any:
    if self.training and self.dropout and self.num_layers > 1:
        refuse_training(f"the dropout of this {type(self).__name__}")
    if self.proj_size:
        return NotImplemented
    cells = [
        getattr(layer, name)
        for layer in self
        for name in ("cell", "cell_fw", "cell_bw")
        if hasattr(layer, name)
    ]
    weights = [
        or_filled(getattr(cell, name), 0, cell.weight_ih.shape[0], inputs)
        for cell in cells
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    ]
    names = ["hidden", "cell"][: self.state_components]
    states = (
        initial_states
        if isinstance(initial_states, (list, tuple))
        else [initial_states] * len(names)
    )
    output, *last = map(
        Symbolic,
        apply(
            {"LSTM": "lstm", "GRU": "gru"}.get(self.mode, "simple_rnn"),
            weights,
            {
                "inputs": inputs,
                **dict(zip(names, states, strict=True)),
                "sequence_length": sequence_length,
            },
            1 + len(names),
            input_size=self.input_size,
            hidden_size=self.hidden_size,
            num_layers=self.num_layers,
            direction="bidirect" if self.num_directions == 2 else "forward",
            time_major=bool(self.time_major),
            activation={"RNN_TANH": "tanh", "RNN_RELU": "relu"}.get(self.mode),
        ),
    )
    return output, tuple(last) if len(last) > 1 else last[0]


@replaces(nn.RNNCellBase.get_initial_states)
def _initial_states(
    self: Any,
    batch_ref: Any,
    shape: Any = None,
    dtype: Any = None,
    init_value: float = 0.0,
    batch_dim_idx: int = 0,
) -> Any:
    like = paddle.utils.flatten(batch_ref)[0]

    def fill(sizes: Any) -> Any:
        if not isinstance(sizes[0], int):
            return type(sizes)(map(fill, sizes))
        # A leading -1 is a placeholder for the batch.
        per_sample = sizes[1:] if sizes[0] == -1 else sizes
        batch = like.shape[batch_dim_idx]
        return paddle.full([batch, *per_sample], init_value, dtype or paddle.get_default_dtype())

    return fill(self.state_shape if shape is None else shape)


def _is_plain(layer: Any) -> bool:
    """Whether the layer is a Linear that does no more than that."""
    has_hooks = layer._forward_pre_hooks or layer._forward_post_hooks
    return type(layer) is nn.Linear and not has_hooks and "forward" not in vars(layer)


@replaces(nn.MultiHeadAttention.forward)
def _attention(
    self: Any,
    query: Any,
    key: Any = None,
    value: Any = None,
    attn_mask: Any = None,
    cache: Any = None,
) -> Any:
    projections = self.q_proj, self.k_proj, self.v_proj, self.out_proj
    is_standard = all(
        getattr(type(self), name) is getattr(nn.MultiHeadAttention, name)
        for name in ("_prepare_qkv", "compute_kv")
    )
    if (
        cache is not None
        or self.need_weights
        or not is_standard
        or not all(map(_is_plain, projections))
    ):
        return NotImplemented
    if self.training and self.dropout:
        refuse_training("the dropout of this MultiHeadAttention")
    weights = [
        w for p in projections for w in (p.weight, or_filled(p.bias, 0, self.embed_dim, query))
    ]
    inputs = {"query": query, "key": key, "value": value, "attn_mask": attn_mask}
    return Symbolic(
        apply(
            "multi_head_attention",
            weights,
            inputs,
            embed_dim=self.embed_dim,
            num_heads=self.num_heads,
        )[0]
    )
