"""Stands in for the loop of `paddle.nn.RNN`, which is written for a static number of steps.

It is rewritten and traced like the user's code.
"""

from typing import Any

import paddle


def rnn(
    cell: Any,
    inputs: Any,
    initial_states: Any = None,
    sequence_length: Any = None,
    time_major: bool = False,
    is_reverse: bool = False,
    **keywords: Any,
) -> tuple[Any, Any]:
    time_axis = 0 if time_major else 1
    states = initial_states
    if states is None:
        states = cell.get_initial_states(inputs, batch_dim_idx=1 - time_axis)
    steps = inputs.moveaxis(time_axis, 0)
    outputs = []
    for iteration in range(steps.shape[0]):
        time = steps.shape[0] - 1 - iteration if is_reverse else iteration
        output, new = cell(steps[time], states, **keywords)
        outputs.append(output)
        states = (
            new if sequence_length is None else _keep_ended(states, new, sequence_length > time)
        )
    stacked = paddle.stack(outputs, time_axis)
    return stacked.flip(time_axis) if is_reverse else stacked, states


def _keep_ended(old: Any, new: Any, goes_on: Any) -> Any:
    if isinstance(new, (list, tuple)):
        return type(new)(_keep_ended(*pair, goes_on) for pair in zip(old, new, strict=True))
    return paddle.where(goes_on.reshape([-1] + [1] * (new.ndim - 1)), new, old)
