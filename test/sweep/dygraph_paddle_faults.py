"""The draws on which eager Paddle is itself wrong.

Each rule is named after the test in test/e2e/test_dygraph_paddle_faults.py that compares our
result with NumPy's instead, and its docstring says what Paddle does.
"""

import numpy as np
from cases import ReferenceFault
from dygraph_calls import Tensor

RULES = []


def rule(names):
    """The decorated function takes the call's arguments, and says whether Paddle fails on them."""
    return lambda applies: RULES.append((names.split(), applies)) or applies


def array_of(value):
    """The elements of a tensor or a number. Other source code counts as -1."""
    if isinstance(value, Tensor):
        return value.array
    return np.array(value if isinstance(value, (int, float)) else -1)


def is_integer(value):
    return array_of(value).dtype.kind in "iub"


@rule("matmul rmatmul mm bmm mv linear einsum")
def integer_products_are_exact(values):
    """Paddle multiplies integer matrices in f32."""
    tensors = [v for v in values.get("operands", values.values()) if isinstance(v, Tensor)]
    has_large_elements = any((np.abs(tensor.array.astype(float)) > 255).any() for tensor in tensors)
    return is_integer(tensors[0]) and has_large_elements


@rule("pow rpow")
def integer_powers_wrap_and_truncate(values):
    """Paddle's result is undefined if it does not fit, and a negative number as exponent hangs."""
    x, y = values["x"], values["y"]
    if not is_integer(x) or (isinstance(y, Tensor) and not is_integer(y)):
        return False
    base, exponent = array_of(x).astype(float), array_of(y).astype(float)
    with np.errstate(all="ignore"):
        largest = np.abs(base[..., None] ** exponent.ravel()).max(initial=0)
    return largest >= 2**31 or (not isinstance(y, Tensor) and exponent < 0)


@rule("amax amin max min")
def extremes_of_nothing_are_the_limits_of_the_dtype(values):
    """Paddle returns memory that it has not written."""
    return values["x"].array.size == 0


@rule("reshape view unflatten Unflatten")
def zero_copies_a_size_of_an_empty_tensor_too(values):
    """Against its documentation, Paddle takes a 0 literally if the tensor has no elements."""
    shape = values["shape"]
    sizes = array_of(shape) if isinstance(shape, Tensor) else [array_of(s).item() for s in shape]
    pairs = zip(values["x"].shape, np.ravel(sizes), strict=False)
    return values["x"].array.size == 0 and any(own and not size for own, size in pairs)


@rule("scatter_nd_add")
def scatter_with_an_empty_index_keeps_the_shape(values):
    """Paddle returns `x + updates`, whatever shape that has."""
    return values["index"].array.size == 0


@rule("group_norm GroupNorm")
def group_norm_of_nearly_equal_elements(values):
    """Paddle takes the variance as E[x * x] - E[x] * E[x], which cancels."""
    x = values["x"].array.astype(float)
    if x.size == 0 or x.ndim < 2:
        return False
    if str(values.get("data_format")).endswith("C"):
        x = np.moveaxis(x, -1, 1)
    if x.shape[1] % values["num_groups"]:
        return False
    groups = x.reshape(len(x), values["num_groups"], -1)
    return (groups.var(-1) + values.get("epsilon", 1e-5) < 2e-3 * groups.mean(-1) ** 2).any()


def check_call(name, values):
    for names, applies in RULES:
        if name.strip("_") in names and applies(values):
            raise ReferenceFault(f"test_{applies.__name__}")


def check_results(name, results):
    # Paddle starts each window of a max pool at the lowest f32, whatever the dtype.
    lowest = np.finfo(np.float32).min
    is_max_pool = "maxpool" in name.lower().replace("_", "")
    if is_max_pool and results[0].dtype == np.float64 and (results[0] == lowest).any():
        raise ReferenceFault("test_max_pool_of_padding_alone_is_the_lowest_of_the_dtype")
