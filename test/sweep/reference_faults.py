"""The draws on which onnxruntime or Paddle is itself wrong, and so cannot be the reference.

Each function tells whether a draw is of its kind. The test of the same name in
test/e2e/test_reference_faults.py shows the fault, and pins our result against NumPy.
"""

from cases import FLOATS, ReferenceFault

# By op: the functions that take the draw and the reference's outputs.
FAULTS = {}


def fault(ops):
    def register(function):
        for op in ops.split():
            FAULTS.setdefault(op, []).append(function)
        return function

    return register


def check_reference(op, draw, wanted):
    for is_faulty in FAULTS.get(op, []):
        if is_faulty(draw, wanted):
            raise ReferenceFault(is_faulty.__name__)


# Paddle.


@fault("batch_norm sync_batch_norm")
def paddle_scales_by_the_bias_of_a_batch_norm_without_scale(n, wanted):
    return "Bias" in n.inputs and "Scale" not in n.inputs


@fault("group_norm")
def paddle_knows_only_the_layouts_of_images_in_a_group_norm(n, wanted):
    """Its Python layers write NCHW or NHWC at any rank."""
    return "D" in n.attributes["data_layout"]


@fault("pool2d pool3d")
def paddle_ignores_adaptive_in_a_max_pool(n, wanted):
    return n.attributes["adaptive"] and n.attributes["pooling_type"] == "max"


@fault("arg_max arg_min cumsum p_norm")
def paddle_mishandles_a_scalar(n, wanted):
    options = ["keepdims", "exclusive"]
    return n.get("X").ndim == 0 and (n.name == "p_norm" or any(map(n.attributes.get, options)))


@fault("""bmm repeat_interleave bicubic_interp_v2 bilinear_interp bilinear_interp_v2 linear_interp_v2
       nearest_interp nearest_interp_v2 trilinear_interp_v2""")
def paddle_mishandles_an_empty_input(n, wanted):
    return any(array.size == 0 for entries in n.inputs.values() for array, _ in entries)


@fault("split")
def paddle_misplaces_the_parts_beside_an_empty_one(n, wanted):
    return any(part.size == 0 for part in wanted)


@fault("elementwise_fmax elementwise_fmin")
def paddle_compares_integers_as_f32(n, wanted):
    return n.has_wide_integers and n.dtype not in FLOATS


@fault("shuffle_channel")
def paddle_shuffles_half_of_each_f64(n, wanted):
    return n.dtype == "float64"


@fault("dequantize_linear")
def paddle_quantizes_where_pir_says_dequantize(n, wanted):
    return n.is_pir


# onnxruntime.


@fault("ConvInteger MatMulInteger QLinearConv QLinearMatMul")
def onnxruntime_saturates_products_of_mixed_bytes(n, wanted):
    """Only on processors without VNNI."""
    dtypes = [n.inputs[position].dtype for position in (0, 3 if "QLinear" in n.op else 1)]
    return n.has_wide_integers and dtypes[0] != dtypes[1]


@fault("ReduceLogSumExp")
def onnxruntime_truncates_each_exponential_of_an_integer(n, wanted):
    return n.inputs[0].dtype.kind != "f"
