"""Records a learning-rate schedule as a constructor op, and its rate at a step as a call op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import paddle

from paddle_mlir._dygraph.journal import holders_of_attributes
from paddle_mlir._dygraph.layers import apply, replaces
from paddle_mlir._dygraph.trace import current, refuse
from paddle_mlir._dygraph.values import Symbolic, is_number, is_tensor

lr = paddle.optimizer.lr
# The op, and the attributes that hold its arguments after the learning rate.
SCHEDULES = {
    lr.CosineAnnealingDecay: ("cosine_annealing_decay", "T_max eta_min"),
    lr.ExponentialDecay: ("exponential_decay", "gamma"),
    lr.InverseTimeDecay: ("inverse_time_decay", "gamma"),
    lr.NaturalExpDecay: ("natural_exp_decay", "gamma"),
    lr.NoamDecay: ("noam_decay", "d_model warmup_steps"),
    lr.PiecewiseDecay: ("piecewise_decay", "boundaries values"),
    lr.PolynomialDecay: ("polynomial_decay", "decay_steps end_lr power cycle"),
}


def rate_at(schedule: Any, step: Any) -> Symbolic:
    if type(schedule) not in SCHEDULES:
        known = ", ".join(kind.__name__ for kind in SCHEDULES)
        refuse(f"the schedule {type(schedule).__name__} is not supported; these are: {known}")
    kind, names = SCHEDULES[type(schedule)]
    types: dict[str, Callable[[Any], Any]] = dict.fromkeys(
        ("T_max", "d_model", "warmup_steps", "decay_steps"), _whole
    )
    types |= {
        "cycle": bool,
        "boundaries": lambda steps: [*map(_whole, steps)],
        "values": lambda rates: [*map(float, rates)],
    }
    arguments = {name: types.get(name, float)(getattr(schedule, name)) for name in names.split()}
    if kind != "piecewise_decay":
        arguments["learning_rate"] = float(schedule.base_lr)
    return Symbolic(apply(kind, [], {"step": step}, **arguments)[0])


def _whole(steps: Any) -> int:
    if steps != int(steps):
        refuse(f"a schedule needs a whole number of steps, not {steps}")
    return int(steps)


@replaces(lr.LRScheduler.step)
def _step(self: Any, epoch: Any = None) -> Any:
    for holder in holders_of_attributes(self):
        current().heap.touch(holder, self)
    step = self.last_epoch + 1 if epoch is None else epoch
    if not is_tensor(step) and not is_number(step):
        return NotImplemented
    self.last_epoch, self.last_lr = step, rate_at(self, step)
    return None


@replaces(*(kind.get_lr for kind in SCHEDULES))
def _get_lr(self: Any) -> Any:
    step = self.last_epoch
    return rate_at(self, step) if is_tensor(step) or is_number(step) else NotImplemented


@replaces(lr.LRScheduler.__call__)
def _call_schedule(self: Any, step: Any = None) -> Any:
    return self.last_lr if step is None else rate_at(self, step)
