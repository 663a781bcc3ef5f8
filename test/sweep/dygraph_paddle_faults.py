"""The draws on which eager Paddle, or the runtime of a written file, is itself wrong.

Each rule is named after the test in test/e2e/test_dygraph_paddle_faults.py that compares our
result with NumPy's instead, and its docstring says what goes wrong.
"""

import numpy as np
from cases import ReferenceFault
from dygraph_calls import Code, Tensor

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
    # A base that is source code is a small NumPy scalar.
    base = array_of(3 if isinstance(x, Code) else x).astype(float)
    exponent = array_of(y).astype(float)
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


@rule("clip")
def clip_of_integers_without_a_bound(values):
    """In place, Paddle takes the largest f32 for a missing bound, which overflows."""
    return is_integer(values["x"]) and any(values.get(k) in (None, ...) for k in ("min", "max"))


@rule("interpolate upsample Upsample UpsamplingBilinear2D UpsamplingNearest2D strided_slice")
def empty_input_gives_an_empty_result(values):
    """Paddle Inference loses the shape of a tensor that turns out to be empty when it runs."""
    return values["x"].array.size == 0


@rule("prod cosine_similarity")
def integer_reductions_wrap(values):
    """onnxruntime reduces integers as f64, so it rounds above 2^53 and saturates."""
    tensors = [value for value in values.values() if isinstance(value, Tensor)]
    largest = np.maximum(np.abs(tensors[0].array.astype(float)), 1).prod()
    return is_integer(tensors[0]) and largest >= 2**31


@rule("mean var std")
def mean_of_one_integer_is_itself(values):
    """Paddle rounds it to f32, and converts the NaN that is the mean of nothing to an integer."""
    x = values["x"].array
    is_wide = (np.abs(x.astype(float)) > 2**24).any()
    return is_integer(values["x"]) and (x.size == 0 or (is_wide and min(x.shape, default=1) == 1))


@rule("norm")
def norm_of_a_scalar_is_its_magnitude(values):
    """Paddle gives an infinity if the order is negative."""
    order = values.get("p")
    return values["x"].array.ndim == 0 and isinstance(order, (int, float)) and order < 0


@rule("put_along_axis")
def put_beyond_the_tensor_is_refused(values):
    """Paddle writes outside its memory if the indices are larger on another axis."""
    sizes = np.array([values["arr"].shape, values["indices"].shape])
    return np.delete(sizes[0] < sizes[1], values["axis"]).any()


@rule("conv1d conv2d conv3d Conv1D Conv2D Conv3D")
def window_may_overhang_by_less_than_a_stride(values):
    """onnxruntime rejects an input smaller than the filter, and only a known size can be padded."""
    x, padding = values["x"], values.get("padding", 0)
    if str(padding).upper() == "SAME":
        return False
    sizes = x.shape[1:-1] if str(values.get("data_format")).endswith("C") else x.shape[2:]
    kernel = values["weight"].shape[2:] if "weight" in values else values["kernel_size"]
    dilation = values.get("dilation", 1)
    spans = (np.array(kernel) - 1) * np.array(1 if dilation is ... else dilation) + 1
    has_padding = not isinstance(padding, str) and padding is not ... and np.any(padding)
    return not has_padding and np.any(sizes < spans)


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
