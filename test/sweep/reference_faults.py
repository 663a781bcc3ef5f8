"""The draws on which onnxruntime or Paddle is itself wrong, and so cannot be the reference.

Each function tells whether a draw is of its kind. The test of the same name in
test/e2e/test_reference_faults.py shows the fault, and pins our result against NumPy.
"""

import numpy as np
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
    is_scalar = n.get("X").size == 1 if n.name == "cumsum" else n.get("X").ndim == 0
    return is_scalar and (n.name == "p_norm" or any(map(n.attributes.get, options)))


@fault("""bmm repeat_interleave bicubic_interp_v2 bilinear_interp bilinear_interp_v2
       linear_interp_v2 nearest_interp nearest_interp_v2 trilinear_interp_v2
       reduce_amax reduce_amin reduce_max reduce_min dist fill_constant_batch_size_like reshape2
       batch_norm fc instance_norm""")
def paddle_mishandles_an_empty_input(n, wanted):
    return any(array.size == 0 for entries in n.inputs.values() for array, _ in entries)


@fault("split")
def paddle_misreads_a_negative_axis_of_split(n, wanted):
    axis = n.get("AxisTensor").item() if "AxisTensor" in n.inputs else n.attributes["axis"]
    return axis < 0 and len(wanted) > 1 and not n.attributes.get("num")


@fault("elementwise_fmax elementwise_fmin")
def paddle_compares_integers_as_f32(n, wanted):
    return n.has_wide_integers and n.dtype not in FLOATS


@fault("bmm matmul matmul_v2 mul mv")
def paddle_multiplies_integer_matrices_as_floats(n, wanted):
    return n.has_wide_integers and n.dtype not in FLOATS


@fault("cumsum")
def paddle_in_pir_zeroes_a_flat_exclusive_cumsum(n, wanted):
    return n.is_pir and n.attributes.get("flatten") and n.attributes.get("exclusive")


@fault("""pool2d pool3d max_pool2d_with_index max_pool3d_with_index conv2d_transpose
       conv3d_transpose depthwise_conv2d_transpose""")
def paddle_pools_nothing_where_no_window_fits(n, wanted):
    """onnxruntime gives one window with ceil_mode, and rejects such a transposed convolution."""
    if "transpose" in n.name:
        return wanted[0].size == 0 and n.get("Input").size > 0
    return n.attributes.get("ceil_mode") and 0 in wanted[0].shape[2:] and n.get("X").size > 0


@fault("pool2d pool3d")
def paddle_starts_an_f64_max_pool_at_the_lowest_f32(n, wanted):
    return n.dtype == "float64" and (wanted[0] == np.finfo(np.float32).min).any()


@fault("reduce_amax reduce_amin")
def paddle_ignores_reduce_all_in_amax_and_amin(n, wanted):
    return n.attributes.get("reduce_all") and wanted[0].size > 1


@fault("box_coder")
def paddle_reads_f32_variances_as_f64(n, wanted):
    return n.dtype == "float64" and n.attributes.get("variance")


@fault("shuffle_channel")
def paddle_shuffles_half_of_each_f64(n, wanted):
    return n.dtype == "float64"


@fault("dequantize_linear")
def paddle_quantizes_where_pir_says_dequantize(n, wanted):
    return n.is_pir


@fault("InstanceNormalization")
def paddle_rejects_an_instance_norm_of_no_pixels(n, wanted):
    """It does so in the Python that was written from an ONNX model."""
    return 0 in wanted[0].shape[2:]


# onnxruntime.


@fault("ConvInteger MatMulInteger QLinearConv QLinearMatMul")
def onnxruntime_saturates_products_of_mixed_bytes(n, wanted):
    """Only on processors without VNNI."""
    dtypes = [n.inputs[position].dtype for position in (0, 3 if "QLinear" in n.op else 1)]
    return n.has_wide_integers and dtypes[0] != dtypes[1]


@fault("ReduceLogSumExp")
def onnxruntime_truncates_each_exponential_of_an_integer(n, wanted):
    return n.inputs[0].dtype.kind != "f"


@fault("Dropout")
def onnxruntime_masks_everything_in_an_old_dropout(n, wanted):
    return len(wanted) == 2 and not wanted[1].all()


@fault("ReduceMean mean reduce_mean")
def onnxruntime_takes_the_mean_of_nothing_for_zero(n, wanted):
    """It also does so in a file that was written from a Paddle program."""
    x = n.inputs[0] if 0 in n.inputs else n.get("X")
    return x.size == 0 and wanted[0].size > 0


@fault("MeanVarianceNormalization")
def onnxruntime_divides_by_a_deviation_of_zero(n, wanted):
    """Before opset 13 it leaves out the epsilon."""
    return np.isnan(wanted[0]).any()


@fault("AveragePool LpPool MaxPool")
def onnxruntime_pads_a_pool_as_if_it_had_no_dilations(n, wanted):
    dilations = n.attributes.get("dilations", [1])
    return "SAME" in str(n.attributes.get("auto_pad")) and max(dilations) > 1


@fault("MatMulInteger QLinearMatMul")
def onnxruntime_leaves_a_product_of_nothing_unwritten(n, wanted):
    return n.inputs[0].shape[-1] == 0 and wanted[0].size > 0


@fault("Resize")
def onnxruntime_does_not_crop_an_axis_that_keeps_its_size(n, wanted):
    crops = n.attributes.get("coordinate_transformation_mode") == "tf_crop_and_resize"
    return crops and any(np.equal(n.inputs[0].shape[2:], wanted[0].shape[2:]))


@fault("OneHot")
def onnxruntime_wraps_a_negative_index_before_opset_11(n, wanted):
    return n.opset < 11 and (n.inputs[0] < 0).any()


@fault("ConvTranspose LpPool")
def onnxruntime_mishandles_same_padding_under_a_long_stride(n, wanted):
    kernel = n.attributes.get("kernel_shape") or n.inputs[1].shape[2:]
    is_long = np.greater(n.attributes.get("strides", 1), kernel).any()
    return "SAME" in str(n.attributes.get("auto_pad")) and is_long


@fault("DFT")
def onnxruntime_misreads_half_a_spectrum_of_another_length(n, wanted):
    if not (n.attributes.get("inverse") and n.attributes.get("onesided") and 1 in n.inputs):
        return False
    axis = (
        int(n.inputs[2]) if 2 in n.inputs else n.attributes.get("axis", 1 if n.opset < 20 else -2)
    )
    return n.inputs[0].shape[axis] != int(n.inputs[1]) // 2 + 1
