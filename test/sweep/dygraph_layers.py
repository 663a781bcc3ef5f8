"""Calls of layers and schedules. A layer takes its arguments from the function that it calls."""

import inspect
import re

import dygraph_nn_arguments
import numpy as np
import peers
from dygraph_arguments import TABLE, complete
from dygraph_calls import Code, write_call

from paddle_mlir._dygraph import dispatch, layers

paddle = peers.import_paddle()
nn = paddle.nn
# Their `forward` calls other layers, or calls its function under another name.
COMPOSED = [nn.RNN, nn.BiRNN, nn.SimpleRNNCell, nn.GRUCell, nn.LSTMCell, nn.Unflatten]


def list_functions(kind):
    """The handled functions that the layer's `forward` names."""
    names = inspect.unwrap(kind.forward).__code__.co_names
    return [name for name in names if name in dispatch.TABLES[nn.functional]]


def list_layers():
    kinds = {k for k in vars(nn).values() if isinstance(k, type) and issubclass(k, nn.Layer)}
    handled = [kind for kind in kinds if kind.forward in layers.METHODS or list_functions(kind)]
    return sorted(kind.__name__ for kind in {*handled, *COMPOSED})


def _recurrent(d, name):
    batch, steps, width, hidden = d.integers(4, 1, 4)
    depth, sides, time_major = d.integer(1, 2), d.integer(1, 2), d.chance(0.3)
    cell = d.choice(["SimpleRNNCell", "GRUCell", "LSTMCell"])
    values = dict(input_size=width, hidden_size=hidden, num_layers=depth, time_major=time_major)
    values |= dict.fromkeys(["cell", "cell_fw", "cell_bw"], write_call(f"nn.{cell}", width, hidden))
    values |= dict(
        direction=d.choice([["forward"], ["bidirect", "bidirectional"]][sides - 1]),
        dropout=d.choice([..., 0.5]),
        activation=d.choice([..., "relu"]),
        bias_ih_attr=d.choice([..., ..., False]),
        bias_hh_attr=d.choice([..., ..., False]),
    )
    is_cell = name.endswith("Cell")
    outer = [batch] if is_cell else [steps, batch] if time_major else [batch, steps]
    values["inputs"] = d.tensor([*outer, width])
    if name not in ("RNN", "BiRNN") and d.chance():
        shape = [batch, hidden] if is_cell else [depth * sides, batch, hidden]
        states = (d.tensor(shape), d.tensor(shape)) if "LSTM" in name else d.tensor(shape)
        values["initial_states"] = values["states"] = states
    elif "LSTM" in name and hidden > 1 and d.chance(0.2):
        values["proj_size"] = hidden - 1
    if not is_cell and d.chance(0.4):
        values["sequence_length"] = d.index([batch], steps + 1)
    return values


def _attention(d, name):
    batch, queries, keys, heads = d.integers(4, 1, 3)
    width = heads * d.integer(2, 3)
    x = d.tensor([batch, queries, width])
    values = dict(embed_dim=width, d_model=width, num_heads=heads, nhead=heads, dim_feedforward=5)
    values |= dict(query=x, src=x, tgt=x, activation=d.choice([..., "gelu"]))
    if name == "TransformerDecoderLayer":
        values["memory"] = d.tensor([batch, keys, width])
    if name == "MultiHeadAttention" and d.chance():
        values["kdim"], values["vdim"] = d.integers(2, 1, 4)
        values["key"] = d.tensor([batch, keys, values["kdim"]])
        values["value"] = d.tensor([batch, keys, values["vdim"]])
    else:
        keys, values["value"] = queries, ...
    mask = dygraph_nn_arguments.attention_mask(d, (batch, heads, queries, keys))
    return values | dict.fromkeys(["attn_mask", "src_mask", "tgt_mask"], mask)


def _draw_values(d, name):
    if "RNN" in name or "LSTM" in name or "GRU" in name:
        return _recurrent(d, name)
    if "Attention" in name or "Transformer" in name:
        return _attention(d, name)
    plain = name.lower().replace("transpose", "_transpose")
    functions = [f for f in (plain, *list_functions(getattr(nn, name))) if f in TABLE]
    if not functions:
        return {}
    # An entry reads the rank from the name that it is given, as in pad2d.
    rank = re.search("[123]d", plain)
    function = functions[0]
    needs_rank = rank and rank[0] not in function
    return TABLE[function](d, function + rank[0] if needs_rank else function)


def draw_layer(d, name):
    """The call of a layer, and the arguments of both it and its constructor."""
    kind = getattr(nn, name)
    if d.dtype not in ("float32", "float64"):
        d.dtype = d.choice(["float32", "float32", d.dtype])
    values = _draw_values(d, name)
    if "inputs" not in values and "query" not in values and "x1" not in values:
        values["input"] = values["x"] = values.get("x") or d.tensor()
    # To a constructor `bias` says whether there is one.
    own = dict(bias=d.choice([..., ..., False]), dtype=..., weight_attr=d.choice([..., ..., False]))
    own["bias_attr"] = d.choice([..., ..., False])
    values = complete(d, kind, values | own)
    construction = d.spell(f"nn.{name}", kind, values)
    d.setup.append(f"layer = prepared(lambda: {construction}, {d.dtype!r})")
    forward = kind.forward.__get__(Code("layer"))
    return d.spell("layer", forward, values), values


def prepared(construct, dtype):
    """The layer in evaluation mode, with the same weights each time and none of them neutral."""
    paddle.set_default_dtype(dtype if dtype.startswith("float") else "float32")
    try:
        with paddle.utils.unique_name.guard():
            layer = construct()
    finally:
        paddle.set_default_dtype("float32")
    rng = np.random.default_rng(0)
    for name, weight in layer.named_parameters():
        values = rng.uniform(-1, 1, weight.shape) + 1.5 * name.endswith("_variance")
        weight.set_value(values.astype(weight.numpy().dtype))
    layer.eval()
    return layer


def draw_schedule(d, name):
    kind = getattr(paddle.optimizer.lr, name)
    boundaries = sorted(d.integers(d.integer(1, 3), 0, 30))
    values = dict(boundaries=boundaries, values=[d.factor() for _ in range(len(boundaries) + 1)])
    values |= {key: d.factor() for key in ("learning_rate", "gamma", "eta_min", "end_lr", "power")}
    values |= {key: d.integer(1, 30) for key in ("T_max", "d_model", "warmup_steps", "decay_steps")}
    values = complete(d, kind, values | dict(verbose=...))
    d.setup.append(f"schedule = {d.spell(f'paddle.optimizer.lr.{name}', kind, values)}")
    step = d.index([], 40)
    return Code(f"schedule.step({step}.item()) or paddle.full([], schedule(), 'float32')"), values
