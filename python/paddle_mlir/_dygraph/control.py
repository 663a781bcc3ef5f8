"""Stands in for the control flow functions of `paddle.static.nn`.

These are rewritten and traced like the user's code. As in eager Paddle, a condition holds if its
element is not zero.
"""

from typing import Any

from paddle_mlir._dygraph.values import content_of, is_symbolic, overwrite

__all__ = ["case", "cond", "switch_case", "while_loop"]


def cond(
    pred: Any, true_fn: Any = None, false_fn: Any = None, name: Any = None, return_names: Any = None
) -> Any:
    if pred.item():
        return true_fn() if true_fn else None
    return false_fn() if false_fn else None


def case(pred_fn_pairs: Any, default: Any = None, name: Any = None) -> Any:
    """Without a default, the last function is that."""
    for pred, function in pred_fn_pairs if default else pred_fn_pairs[:-1]:
        if pred.item():
            return function()
    return (default or pred_fn_pairs[-1][1])()


def switch_case(branch_index: Any, branch_fns: Any, default: Any = None, name: Any = None) -> Any:
    """Without a default, the function of the largest index is that."""
    if isinstance(branch_fns, dict):
        branch_fns = list(branch_fns.items())
    functions = dict(enumerate(branch_fns) if callable(branch_fns[0]) else branch_fns)
    for index, function in functions.items():
        if branch_index.item() == index:
            return function()
    return (default or functions[max(functions)])()


def while_loop(
    cond: Any, body: Any, loop_vars: Any, is_test: bool = False, name: Any = None
) -> Any:
    values = loop_vars
    while cond(*values).item():
        results = body(*values)
        values = type(loop_vars)(results if isinstance(results, (list, tuple)) else [results])
    return _written_back(loop_vars, values)


def _written_back(given: Any, values: Any) -> Any:
    """Eager Paddle assigns the results of a loop to the tensors that it was given."""
    pairs = list(zip(given, values, strict=True))
    contents = [content_of(new) if is_symbolic(old) else None for old, new in pairs]
    return type(given)(
        overwrite(old, content, may_change_type=True) if content else new
        for (old, new), content in zip(pairs, contents, strict=True)
    )
