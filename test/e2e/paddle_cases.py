"""Uses of every supported Paddle op, as expressions. `paddle_programs.py` says what they may name.

A case runs as a .pdmodel and as Paddle's translation of that to PIR. One that begins with "old:"
has no translation, and one that begins with "pir:" is built with Paddle 3's own functions.
"""

from itertools import product

BOTH = (False, True)


def each(template, names):
    return [template.replace("$", name) for name in names.split()]


ELEMENTWISE = [
    *each("op('$', x * 4)", "abs asinh assign atan brelu ceil celu cos cosh elu erf exp expm1"),
    *each("op('$', x * 4)", "floor gelu hard_shrink hard_sigmoid hard_swish leaky_relu logsigmoid"),
    *each("op('$', x * 4)", "mish relu relu6 selu share_data sigmoid sign silu sin sinh softplus"),
    *each("op('$', x * 4)", "softshrink softsign square stanh swish tanh tanh_shrink"),
    *each("op('$', x * 4)", "thresholded_relu trunc"),
    *each("op('$', x * x + 1.1)", "acosh log log10 log1p log2 reciprocal rsqrt sqrt"),
    *each("op('$', op('sin', x) * 0.9)", "acos asin atanh tan"),
    *each("op('$', x * 1e-6)", "asinh atanh expm1 log1p"),
    *each("op('$', d)", "asinh elu erf exp expm1 gelu sigmoid softplus tanh"),
    *each("op('$', f(i) * 0.5)", "rint round"),
    *each("op('$_v2', op('log', f(i)))", "isfinite isinf isnan"),
    *each("op('$', i)", "abs bitwise_not sign square logical_not"),
    "op('sign', op('log', x))",
    "op('round', x * 9, decimals=1)",
    "op('bitwise_not', b)",
    "op('logical_not', b)",
    "op('brelu', x, t_min=-0.5, t_max=0.25)",
    "op('celu', x, alpha=2.5)",
    "op('elu', x, alpha=0.3)",
    "op('gelu', x, approximate=True)",
    "op('hard_shrink', x, threshold=1.2)",
    "op('hard_shrink', op('floor', x * 2), threshold=1.0)",
    "op('hard_sigmoid', x, slope=0.4, offset=0.3)",
    "op('leaky_relu', x, alpha=1.5)",
    "op('logit', op('abs', x), eps=0.1)",
    "op('mish', x * 3, threshold=1.0)",
    "op('selu', x, scale=1.5, alpha=0.5)",
    "op('softplus', x * 3, beta=2.0, threshold=3.0)",
    "op('softshrink', x, **{'lambda': 0.2})",
    "op('stanh', x, scale_a=0.3, scale_b=2.0)",
    "op('thresholded_relu', x, threshold=0.3, value=-2.0)",
    "op('increment', op('assign', n), step=3.0)",
    "old: op('memcpy', x, dst_place_type=0)",
    "op('print', n, first_n=0, message='', summarize=1)",
    *each("old: op('memcpy', x, dst_place_type=0, saved_as='memcpy_$')", "d2h h2d"),
    "op('pow', x, factor=3.0)",
    "old: op('pow', x * x, f(n))",
    "op('pow', i, factor=2.0)",
    "op('clip', x, min=-0.5, max=0.25)",
    "op('clip', i, min=-3.0, max=2.0)",
    "op('clip', x, f(n) * -0.25, f(n) * 0.5, min=0.0, max=0.0)",
    "op('scale', x, scale=2.0, bias=3.0, bias_after_scale=False)",
    "op('scale', i, scale=2.0, bias=-3.0)",
    "op('scale', d, scale=0.3, bias=0.1)",
    "op('scale', x, f(n), bias=0.5)",
    *each("(x * x * 9).astype('$')", "bool int8 uint8 int32 int64 float16 float64"),
    "i32((i * 9999).astype('int16'))",
    *each("op('dropout', x, dropout_prob=0.3, is_test=True, dropout_implementation='$')",
          "upscale_in_train downgrade_in_infer"),
    *each("op('elementwise_$', x, z)", "add sub mul div max min floordiv mod heaviside"),
    *each("op('elementwise_$', i, k)", "add sub mul div max min floordiv mod"),
    *each("op('elementwise_$', i32(i), i32(k))", "floordiv mod mul"),
    *each("op('elementwise_$', op('log', x), z)", "fmax fmin"),
    *each("op('elementwise_$', b, z > 0)", "add mul"),
    "op('elementwise_pow', x * x, z)",
    "op('elementwise_pow', i, op('abs', k))",
    "op('elementwise_add', x, z[:, 0, 0], axis=1)",
    "old: op('elementwise_sub', z[:, 0, 0], x, axis=1)",
    *each("op('$', f(i), f(k))", "equal not_equal less_than less_equal greater_than greater_equal"),
    *each("op('$', i, k)", "equal less_than bitwise_and bitwise_or bitwise_xor"),
    *each("op('$', b, z > 0)", "logical_and logical_or logical_xor bitwise_xor equal"),
    "op('logical_and', f(i), z)",
    *each("op('bitwise_$_shift', i, op('abs', k))", "left right"),
    "op('bitwise_right_shift', i32(i), i32(op('abs', k)), is_arithmetic=False)",
    "op('atan2', x, x * x - 1)",
    *each("op('copysign', x, $)", "z f(i)*c([0.0])"),
    "op('lerp', x, z, x * x)",
    "op('log_loss', op('sigmoid', x[0, 0, :, :1]), f(b)[0, 0, :, :1], epsilon=0.01)",
    "op('masked_fill', x, b, c(2.5))",
    "op('sum', [x, x * x, f(i)])",
    "op('swiglu', x, x * x)",
    "op('swiglu', x[..., :6])",
    "op('where', b, x, x * x)",
    "op('where', b, i, i * i)",
    "[op('equal_all', i, i), op('equal_all', i, i * i)]",
    "old: op('isclose', x, f(i) * 0.1, rtol='0.5', atol='0.1')",
    "old: [op('allclose', x, x * 1.01, rtol=r) for r in ('0.1', '0.001')]",
    "op('prelu', x, w(4), mode='channel')",
    "op('prelu', x, w(7), mode='channel', data_format='NHWC')",
    "op('prelu', x, w(1), mode='all')",
    "op('prelu', z, w(1, 1, 7), mode='element')",
]  # fmt: skip

MATH = [
    *each("op('reduce_$', x, dim=[1, -1], keep_dim=True)", "sum mean max min prod amax amin"),
    *each("op('reduce_$', i, dim=[2])", "sum max min prod"),
    *each("old: op('reduce_$', x, reduce_all=True)", "sum min"),
    *each("op('reduce_$', x, dim=[], reduce_all=True)", "sum mean max"),
    *each("op('reduce_$', b, dim=[1])", "all any sum"),
    "op('reduce_any', x > 2.5, dim=[0, 2], keep_dim=True)",
    "op('reduce_sum', i32(i) * 200000000, dim=[0, 3])",
    "op('reduce_sum', i32(i), dim=[0], in_dtype=2, out_dtype=2)",
    "op('reduce_sum', x, dim=[0], in_dtype=5, out_dtype=6)",
    "op('mean', x * x)",
    *(
        f"op('arg_{op}', {x}, axis={axis}, keepdims={keep})"
        for op, (x, axis), keep in product(["max", "min"], [("x", 1), ("i", -2)], BOTH)
    ),
    *(f"op('arg_max', x, axis=0, flatten=True, keepdims={keep}, dtype=2)" for keep in BOTH),
    *(
        f"op('cumsum', op('exp', x), axis=2, exclusive={exclusive}, reverse={reverse})"
        for exclusive, reverse in product(BOTH, BOTH)
    ),
    "op('cumsum', i32(i), flatten=True)",
    "op('logsumexp', x * 50, axis=[1, 2])",
    "op('logsumexp', x, reduce_all=True, keepdim=True)",
    *each("op('p_norm', f(i), porder=float('$'), axis=1)", "0 1 2 3 inf -inf"),
    "op('p_norm', x, asvector=True, keepdim=True)",
    "old: op('norm', x, axis=1)",
    "op('frobenius_norm', x, dim=[2, 3])",
    "op('dist', x, z, p=3.0)",
    "op('squared_l2_norm', x)",
    "op('trace', x, offset=1, axis1=2, axis2=1)",
    "op('diagonal', x, offset=-2, axis1=2, axis2=3)",
    "op('diag_v2', x[0, 0], offset=1)",
    "op('diag_v2', x[0, 0, :, 0], offset=-2, padding_value=3.0)",
    "op('matmul_v2', x, z, trans_y=True)",
    "op('matmul_v2', x, w(7))",
    "op('matmul_v2', d, d, trans_x=True)",
    "op('matmul', x, x, transpose_X=True, alpha=0.5)",
    "op('mul', z, w(7, 2, 3), x_num_col_dims=2)",
    "op('mul', z, w(1, 7, 3), y_num_col_dims=2)",
    "op('bmm', x[0], w(4, 7, 3))",
    "op('mv', x[0, 0], w(7))",
    "op('dot', x[0, 0], x[1, 1])",
    "op('addmm', w(3), x[0, 0], w(7, 3), Alpha=0.5, Beta=2.0)",
    "old: op('fc', x, w(7, 3), w(3), in_num_col_dims=3, activation_type='relu')",
    *each("op('einsum', [x, x * x], equation='$')", "bhid,bhjd->bhij"),
    *each("op('einsum', [x, z], equation='$')", "abcd,bed->ace abcd,efg->ag"),
    "op('einsum', [x], equation='abcd->db')",
    "op('einsum', [w(3, 2, 3) * f(n)], equation='iji->ji')",
]

LAYERS = [
    *each("op('$', x * 9, axis=1)", "softmax log_softmax"),
    *each("op('$', d)", "softmax log_softmax"),
    "op('log_softmax', x * 90)",
    "P.nn.Linear(7, 5)(x)",
    "P.nn.BatchNorm2D(4)(x)",
    "P.nn.BatchNorm2D(7, data_format='NHWC')(x)",
    "op('batch_norm', x[:, :, 0, 0], *[w(4) for _ in 'sbmv'], is_test=True, epsilon=1e-3)",
    "old: op('batch_norm', x, *[w(4) for _ in 'sbmv'], is_test=True, saved_as='sync_batch_norm')",
    "op('layer_norm', x, w(7), w(7), begin_norm_axis=3)",
    "op('layer_norm', x[:, :, :2], w(14), begin_norm_axis=2, epsilon=1e-3)",
    "op('layer_norm', x)",
    "op('group_norm', x, w(4), w(4), groups=2)",
    "op('group_norm', x[..., :6], None, w(6), groups=3, data_layout='NHWC')",
    "op('instance_norm', x, w(4), w(4))",
    "op('instance_norm', x[0, :, :3], epsilon=1e-3)",
    "op('affine_channel', x, w(4), w(4), data_layout='NCHW')",
    "op('affine_channel', x, w(7), w(7), data_layout='NHWC')",
    "op('lrn', x, n=3, alpha=0.5, data_format='NCHW')",
    "op('lrn', x, k=1.0, alpha=0.1, beta=0.5, data_format='NHWC')",
    "op('maxout', x, groups=2)",
    "op('lookup_table_v2', op('abs', i), w(10, 5), padding_idx=1)",
    "op('lookup_table_v2', i32(op('abs', k)), w(10, 5))",
    "op('lookup_table', w(10, 5), op('abs', i)[..., :1])",
    "op('sequence_mask', op('abs', i), maxlen=5, out_dtype=5)",
    "op('sequence_mask', op('abs', k), out_dtype=0)",
    *(
        f"op('{op}_linear', x * 3, w({size}) + 1, c([0.0] * {size}), quant_axis={axis}{more})"
        for op in ["quantize", "dequantize"]
        for size, axis, more in [(1, -1, ""), (4, 1, ", round_type=1")]
    ),
    *(
        f"op('fake_{kind}_abs_max', x)"
        for kind in ["quantize", "quantize_dequantize", "channel_wise_quantize_dequantize"]
    ),
    *(
        f"op('fake_quantize_{kind}_abs_max', x, c([2.5]), is_test=True, round_type={rounding})"
        for kind in ["range", "moving_average", "dequantize_moving_average"]
        for rounding in (0, 1)
    ),
    "op('fake_dequantize_max_abs', f(i), c([2.5]), max_range=127.0)",
    "op('fake_channel_wise_dequantize_max_abs', f(i), [w(4)], quant_bits=[8], quant_axis=1)",
    "op('moving_average_abs_max_scale', x * 2, out='Out', is_test=True)",
    *(
        f"rnn('{mode}', x[0], {layers}, {both}, {lengths})"
        for mode, layers, both, lengths in [
            ("LSTM", 2, True, None),
            ("LSTM", 1, True, "op('abs', i32(i[0, 0, :, 0])) % 4 + 1"),
            ("GRU", 2, True, "op('abs', i32(i[0, 0, :, 0])) % 4 + 1"),
            ("RNN_TANH", 1, False, None),
            ("RNN_RELU", 2, False, None),
        ]
    ),
    *(
        f"op('viterbi_decode', x[0], w(7, 7), ints([5, 1, 3, 2]), include_bos_eos_tag={ends},"
        " out='Scores Path')"
        for ends in BOTH
    ),
]

WINDOWS = [
    "P.nn.BatchNorm2D(6)(P.nn.Conv2D(4, 6, 3, groups=2, bias_attr=False)(x))",
    "P.nn.BatchNorm2D(6)(P.nn.Conv2DTranspose(4, 6, 3, 2, groups=2, bias_attr=False)(x))",
    "P.nn.Conv2D(4, 5, 3, padding=[0, 1, 2, 3], dilation=2)(x)",
    "P.nn.Conv2D(4, 5, 3, 2, padding='SAME', dilation=2)(x)",
    "P.nn.Conv2D(4, 4, 2, padding='VALID', groups=4)(x)",
    "P.nn.Conv2D(7, 5, 3, padding=1, data_format='NHWC')(x)",
    "P.nn.Conv2DTranspose(4, 3, 3, 2, padding=1, output_padding=1)(x)",
    "op('depthwise_conv2d', x, w(8, 1, 3, 3), groups=4, paddings=[1, 2])",
    "op('depthwise_conv2d_transpose', x, w(4, 1, 3, 3), groups=4, strides=[2, 1])",
    "op('conv2d_transpose', x, w(4, 3, 3, 3), strides=[2, 3], paddings=[0, 1, 2, 0])",
    "op('conv2d_transpose', x[:, :, :5], w(4, 3, 3, 4), strides=[2, 2], padding_algorithm='SAME')",
    "op('conv2d_transpose', z[None], w(4, 3, 3, 3), strides=[2, 2], output_size=[4, 15])",
    "op('conv3d', v, w(3, 2, 2, 3, 2), strides=[1, 2, 1], paddings=[1, 0, 0, 1, 2, 1])",
    "op('conv3d_transpose', v, w(2, 3, 2, 2, 2), strides=[2, 1, 2], paddings=[1, 0, 0])",
    "F.max_pool2d(x, 3, 2, 1)",
    "F.max_pool2d(x, 2, 2, ceil_mode=True)",
    "F.max_pool2d(x, 7, 2)",
    "F.max_pool2d(x, 3, 2, 'SAME')",
    "F.avg_pool2d(x, 3, 2, 1, ceil_mode=True)",
    "F.avg_pool2d(x, 3, 2, 1, ceil_mode=True, exclusive=False)",
    "op('pool2d', x, ksize=[3, 3], paddings=[0, 1, 2, 0], pooling_type='avg', exclusive=False)",
    "op('pool2d', x, ksize=[2, 2], pooling_type='max', data_format='NHWC')",
    "op('pool2d', x, ksize=[2, 2], pooling_type='max', global_pooling=True)",
    "op('pool2d', x, ksize=[4, 3], pooling_type='avg', adaptive=True)",
    "F.avg_pool2d(x, [3, 2], 2, 'SAME', exclusive=False)",
    "F.adaptive_avg_pool2d(x, 1)",
    *each("op('pool3d', v, ksize=[2, 3, 2], strides=[2, 1, 2], pooling_type='$')", "avg max"),
    "op('pool3d', v, ksize=[3, 2, 4], pooling_type='avg', adaptive=True)",
    "op('max_pool2d_with_index', x, ksize=[3, 2], strides=[2, 2], paddings=[1, 0], out='Out Mask')",
    "op('max_pool2d_with_index', x, ksize=[4, 3], adaptive=True, out='Out Mask')",
    "op('max_pool3d_with_index', v, ksize=[2, 2, 2], out='Out Mask')",
    *(
        f"interp('{mode}', {x}, align_corners={corners}, align_mode={align}, {size})"
        for mode, x, sizes in [
            ("nearest", "x", ["out_h=11, out_w=5", "scale=[1.7, 3.0]"]),
            ("bilinear", "x", ["out_h=11, out_w=1", "scale=[1.5, 0.7]"]),
            ("bicubic", "x", ["out_h=11, out_w=5", "scale=[1.5, 0.7]"]),
            ("linear", "x[0]", ["out_w=11"]),
            ("trilinear", "v", ["out_d=5, out_h=9, out_w=3", "scale=[2.0, 1.5, 0.6]"]),
        ]
        for size in sizes
        for corners, align in [(True, 1), (False, 0), (False, 1)]
    ),
    "interp('bicubic', x, out_h=1, out_w=3, align_corners=False)",
    "interp('nearest', x, scale=[2.0, 2.0], align_corners=False)",
    "interp('nearest', v, out_d=5, out_h=9, out_w=3, align_corners=False)",
    "interp('nearest', x, P.shape(x)[2:] * 3, align_corners=False)",
    "interp('bilinear', x, None, [i32(n) * 4, i32(n) + 1], data_layout='NHWC')",
    "interp('bilinear', x, i32(ints([9, 10])), scale=[1.5, 1.5], align_corners=False)",
    "interp('bilinear', x, None, None, c([1.5, 2.0]), align_corners=False, align_mode=0)",
    *each("old: op('$_interp', x, interp_method='$', scale=1.7, align_corners=False)",
          "bilinear nearest"),
    "old: op('bilinear_interp', x, i32(ints([9, 10])))",
]  # fmt: skip

IMAGES = [
    "op('pad', x, paddings=[0, 1, 0, 0, 2, 3, 1, 0], pad_value=1.5)",
    "op('pad', i, paddings=[0, 0, 1, 0, 0, 0, 0, 2], pad_value=-3.0)",
    *each("op('pad3d', v, paddings=[1, 2, 3, 0, 0, 1], mode='$', value=2.0)",
          "constant reflect replicate circular"),
    *each("op('pad3d', v, i32(ints([1, 0, 2, 1, 0, 1])), paddings=[], mode='$',"
          " data_format='NDHWC')",
          "constant reflect"),
    "op('pixel_shuffle', x, upscale_factor=2)",
    "op('pixel_shuffle', x[..., :4], upscale_factor=2, data_format='NHWC')",
    "op('pixel_unshuffle', x.reshape([-1, 7, 4, 6]), downscale_factor=2)",
    "op('channel_shuffle', x, groups=2)",
    "op('channel_shuffle', x[..., :6], groups=3, data_format='NHWC')",
    "op('shuffle_channel', x, group=2)",
    "op('temporal_shift', x, seg_num=2)",
    "op('temporal_shift', x, seg_num=2, shift_ratio=0.3, data_format='NHWC')",
    "op('fold', x.reshape([2, 12, 14]), output_sizes=[4, 9], kernel_sizes=[3, 2], strides=[2, 1],"
    " paddings=[1, 0, 0, 0], dilations=[1, 2])",
    "op('unfold', x, kernel_sizes=[3, 2], strides=[2, 1], paddings=[1, 0, 2, 1], dilations=[1, 2])",
    *(
        f"op('affine_grid', w(2, {theta}) * f(n), {shape}, align_corners={corners})"
        for corners in BOTH
        for theta, shape in [("2, 3", "output_shape=[2, 1, 4, 5]"),
                             ("3, 4", "output_shape=[2, 1, 3, 4, 5]")]
    ),
    *(
        f"op('grid_sampler', x, {grid}, mode='{mode}', padding_mode='{padding}',"
        f" align_corners={corners})"
        for mode, grid in [("bilinear", "x[..., :2] * 1.5"), ("nearest", "f(i)[..., :2] * 0.25")]
        for padding, corners in product(["zeros", "border", "reflection"], BOTH)
    ),
    "op('grid_sampler', v, v[..., :3], align_corners=False)",
    *(
        f"op('roi_align', x, boxes(5)[0] * 14 - 1, i32(ints([3, 2])), pooled_height=2,"
        f" pooled_width=3, spatial_scale=0.5, sampling_ratio={ratio}, aligned={aligned})"
        for ratio, aligned in product([-1, 2], BOTH)
    ),
    "op('deformable_conv', x[:, :, :6], w(2, 24, 3, 7), w(6, 2, 3, 2), w(2, 12, 3, 7),"
    " strides=[2, 1], paddings=[1, 1], dilations=[1, 2], groups=2, deformable_groups=2,"
    " im2col_step=1)",
    "old: op('deformable_conv_v1', x[:, :, :6], w(2, 18, 4, 5), w(3, 4, 3, 3), im2col_step=1)",
]  # fmt: skip

SHAPES = [
    *each("op('$', x)", "shape shape64 size is_empty"),
    "op('reshape2', x, shape=[0, -1, 7])",
    "op('reshape2', i, None, [P.shape(x)[2:3], i32(n), c([-1], 'int32')])",
    "op('reshape2', b, i32(ints([4, -1])))",
    "old: op('reshape', x, shape=[-1, 14])",
    "op('transpose2', x, axis=[3, 0, 2, 1])",
    "old: op('transpose', b, axis=[1, 0, 2, 3])",
    "op('flatten_contiguous_range', x, start_axis=1, stop_axis=-2)",
    "old: op('flatten2', x, axis=3)",
    "old: op('flatten2', x, axis=0, saved_as='flatten')",
    "op('unsqueeze2', x, axes=[0, 2, -1])",
    "old: op('unsqueeze2', x, axes=[1], saved_as='unsqueeze')",
    "op('squeeze2', z, axes=[0, -2])",
    "old: op('squeeze2', z, saved_as='squeeze')",
    "op('slice', x, axes=[1, 2], starts=[1, -4], ends=[-1, 1000])",
    "op('slice', x, axes=[0, 2], starts=[1, -1], ends=[2, 2**31 - 1], decrease_axis=[0, 2])",
    "op('slice', z, axes=[0, 1, 2], starts=[1, 0, 2], ends=[2, 1, 3], decrease_axis=[0, 1, 2])",
    "op('slice', i, ints([1, -3]), ints([3, 7]), axes=[2, 3], infer_flags=[-1, -1])",
    "op('slice', x, None, None, [n - 3], [n - 2], axes=[2], starts=[-1], ends=[-1],"
    " infer_flags=[-1], decrease_axis=[2])",
    "op('slice', x, axes=[2], starts=[3], ends=[3])",
    "op('strided_slice', x, axes=[2, 3], starts=[0, -1], ends=[99, -99], strides=[2, -3],"
    " infer_flags=[1, 1])",
    "op('strided_slice', x, ints([4]), None, ints([-6]), axes=[2], strides=[-2], infer_flags=[-1])",
    "op('strided_slice', x, axes=[2], starts=[-9], ends=[-99], strides=[-1], infer_flags=[1])",
    "op('crop_tensor', z, shape=[2, 1, 3], offsets=[1, 0, 2])",
    "op('concat', [x, x * 2], axis=-2)",
    "op('concat', [b, b], c([1], 'int32'))",
    "op('stack', [i, i * 2], axis=-1)",
    "op('split', x, sections=[2, -1, 1], axis=2, count=3)",
    "op('split', x, num=3, axis=2, count=3)",
    "op('split', x, None, [i32(n), i32(n) + 3], sections=[-1, -1], axis=3, count=2)",
    "op('unstack', x, axis=1, num=4, count=4)",
    "op('unbind', x, axis=-1, count=7)",
    "op('expand_v2', z, shape=[3, -1, 5, -1])",
    "op('expand_v2', z, P.shape(x))",
    "op('expand_as_v2', z, x, target_shape=[2, 4, 6, 7])",
    "old: op('expand', x, expand_times=[1, 2, 1, 3])",
    "op('tile', x, repeat_times=[2, 3])",
    "op('tile', k, i32(ints([2, 1, 3, 2])))",
    "op('broadcast_tensors', [x[..., :1], z], count=2)",
    "op('meshgrid', [x[0, 0, :, 0], z[:, 0, 0], w(3)], count=3)",
    *each("op('$', x, axis=[2, -1])", "flip reverse"),
    "op('roll', x, shifts=[2, -9], axis=[2, 3])",
    "op('roll', i, n)",
    *(f"op('tril_triu', x, diagonal={d}, lower={lower})" for d, lower in product([-1, 2], BOTH)),
    "op('repeat_interleave', x, Repeats=2, dim=2)",
    "op('repeat_interleave', x, ints([2, 0, 1, 3]), dim=1)",
    "set_value(x, x[:, 0] * 2, axes=[1], starts=[2], ends=[3], steps=[1], decrease_axes=[1])",
    "set_value(x, w(3), axes=[2, 3], starts=[1, -1], ends=[99, 1], steps=[2, -2])",
    "set_value(i, None, axes=[3], starts=[1], ends=[3], steps=[1], values=[7, -7],"
    " shape=[2], dtype=3)",
    "set_value(x, z[:, 0], [n], [n + 1], axes=[2], steps=[1], decrease_axes=[2])",
    "op('fill_constant', shape=[2, 3], value=1.5) * f(n)",
    "old: op('fill_constant', None, P.shape(x), value=1.0, str_value='-inf') < x",
    "op('fill_constant', n, None, [n, n + 1], dtype=3)",
    "P.full([2], 2**53 + 1, 'int64') + n",
    "op('fill_any_like', x, value=3.0, dtype=2)",
    "old: op('fill_any_like', x, saved_as='fill_zeros_like')",
    "op('fill_constant_batch_size_like', x, shape=[3, -1], input_dim_idx=2,"
    " output_dim_idx=1, value=2.0)",
    "P.shape(op('empty', P.shape(x)))",
    "[c([1.5, 2.0]) * f(n), c([2**60 + 1, 3], 'int64') + n, op('equal', c([True,"
    " False], 'bool'), n > 0)]",
    *each("op('$', n, n * 6, n + 1)", "range range_v2"),
    "op('range', f(n), c([-1.0]), c([-0.4]))",
    "op('linspace', f(n), c([9.0]), i32(n) + 3, dtype=5)",
    "op('linspace', i32(n), i32(n) * 9, c([6], 'int32'), dtype=2)",
    "op('eye', num_rows=3, num_columns=4) * f(n)",
    "op('one_hot_v2', op('abs', i), depth=10)",
    "op('one_hot_v2', i32(op('abs', k)), i32(n) * 6)",
]

INDICES = [
    "op('gather', x, ints([3, 0, 3]), axis=2)",
    "op('gather', i, i32(ints([[1], [0]])))",
    "op('gather', x, n[0], c([3], 'int32'))",
    "op('gather_nd', x, ints([[[1, 3], [0, 2]]]))",
    "op('gather_nd', b, i32(ints([1, 3, 5, 6])))",
    "op('index_select', x, ints([6, 1]), dim=-1)",
    "op('index_sample', x[0, 0], op('abs', i[0, 0, :, :3]) % 7)",
    "op('take_along_axis', x, op('abs', i) % 4, Axis=1)",
    *(f"op('scatter', x[0], ints([3, 1, 3]), x[1, :3], overwrite={flag})" for flag in BOTH),
    "op('scatter_nd_add', i, ints([[1, 3], [0, 0], [1, 3]]), i[0, :3])",
    "op('index_add', x, ints([5, 1, 5]), x[..., :3] * 2, axis=3)",
    *(
        f"op('put_along_axis', x, op('abs', i[..., :3]) % 7, x[..., 4:] * 2, Axis=3,"
        f" Reduce='{reduce}', Include_self={own})"
        for reduce, own in product(["assign", "add", "mul", "amax", "amin", "mean"], BOTH)
    ),
    "op('index_put', x, [ints([1, 0]), ints([[2], [3]])], z[0, 0])",
    "op('index_put', x, [b], c([2.0]), accumulate=True)",
    "op('masked_select', x, b)",
    "op('masked_select', x, x > 9)",
    *each("op('where_index', $)", "b i x>9"),
    *(
        f"op('top_k_v2', x, k=3, axis={axis}, largest={largest}, out='Out Indices')"
        for axis, largest in [(-1, True), (2, False)]
    ),
    "op('top_k_v2', i, i32(n))",
    "old: op('top_k', x, k=2, out='Out Indices')",
    *(
        f"op('argsort', i, axis=2, descending={down}, stable=True, out='Out Indices')"
        for down in BOTH
    ),
    "op('argsort', x.reshape([-1]), out='Out Indices')",
    *(f"op('kthvalue', x, k=2, axis=1, keepdim={keep}, out='Out Indices')" for keep in BOTH),
    "op('unique', i, is_sorted=True, return_index=True, return_inverse=True, return_counts=True,"
    " out='Out Indices Index Counts')",
    "op('searchsorted', c([-3.0, 0.0, 0.0, 2.0]), f(i), right=True)",
    "op('searchsorted', op('argsort', i), i[..., :3], out_int32=True)",
]

NMS3 = "op('multiclass_nms3', {}, out='Out Index NmsRoisNum', {})"
LIMITS = "score_threshold=0.3, nms_top_k=-1, keep_top_k=-1"

DETECTION = [
    *(
        f"op('yolo_box', P.concat([x] * {copies}, 1), i32(ints([[60, 80], [50, 40]])), {more},"
        " anchors=[3, 5, 9, 4], downsample_ratio=8, out='Boxes Scores')"
        for copies, more in [
            (4, "class_num=3, conf_thresh=0.4"),
            (5, "class_num=4, iou_aware=True, scale_x_y=1.2, clip_bbox=False"),
        ]
    ),
    *(
        f"op('prior_box', x, v[0], min_sizes=[2.0, 3.0], variances=[0.1, 0.1, 0.2, 0.2], {more},"
        " out='Boxes Variances')"
        for more in [
            "aspect_ratios=[1.0], step_w=2.0, step_h=3.0, clip=False",
            "aspect_ratios=[2.0, 0.5, 3.0], max_sizes=[4.0, 5.0], offset=0.3",
            "aspect_ratios=[2.0], max_sizes=[4.0, 5.0], flip=False,"
            " min_max_aspect_ratios_order=True",
        ]
    ),
    "op('anchor_generator', x, anchor_sizes=[32.0, 50.0], aspect_ratios=[0.5, 1.0],"
    " stride=[16.0, 8.0],"
    " variances=[1.0, 1.0, 2.0, 2.0], out='Anchors Variances')",
    "op('box_coder', boxes(5)[0], w(5, 4), boxes(3)[1])",
    "op('box_coder', boxes(5)[0] * 9, None, boxes(3)[1] * 9, box_normalized=False)",
    "op('box_coder', boxes(5)[0], w(5, 4), boxes(5) - 0.5, code_type='decode_center_size')",
    "op('box_coder', boxes(2)[0] * 9, None, boxes(5), code_type='decode_center_size', axis=1,"
    " variance=[0.1, 0.1, 0.2, 0.2], box_normalized=False)",
    *(
        NMS3.format("boxes(40), scores(40)", more)
        for more in [
            LIMITS,
            "score_threshold=0.1, nms_top_k=9, keep_top_k=7, background_label=-1",
            f"{LIMITS}, nms_threshold=0.7, nms_eta=0.9, background_label=1",
        ]
    ),
    NMS3.format("boxes(40) * 20, scores(40)", f"{LIMITS}, normalized=False"),
    # One image with no boxes, either of the two; none at all; exactly one.
    *(
        NMS3.format(f"boxes(9), scores(9) * c({weights})", LIMITS)
        for weights in ([[[0.0]], [[1.0]]], [[[1.0]], [[0.0]]], [0.0])
    ),
    NMS3.format("boxes(1), scores(1)[:, :2] * 0 + c([[[0.0]], [[0.9]]])", LIMITS),
    *(
        NMS3.format(
            f"boxes(30).reshape([20, 3, 4]), scores(10).reshape([20, 3]), i32(ints({counts}))",
            f"score_threshold=0.2, nms_top_k=-1, keep_top_k={most}",
        )
        for counts, most in [([12, 8], 5), ([0, 20], -1)]
    ),
    *each(f"old: op('multiclass_nms', boxes(20), scores(20) * $, {LIMITS})", "1 0"),
    "old: " + NMS3.format("boxes(9), scores(9), saved_as='multiclass_nms2'", LIMITS),
    *(
        f"op('matrix_nms', {inputs}, post_threshold=0.25, {more}, out='Out Index RoisNum')"
        for inputs, more in [
            ("boxes(30), scores(30)", LIMITS),
            ("boxes(30), scores(30) * c([[[0.0]], [[1.0]]])", LIMITS),
            ("boxes(30), scores(30) * 0", LIMITS),
            (
                "boxes(30) * 20, scores(30)",
                "score_threshold=0.1, nms_top_k=9, keep_top_k=7, use_gaussian=True,"
                " normalized=False, background_label=-1",
            ),
        ]
    ),
    "op('nms', boxes(40)[0], iou_threshold=0.3)",
    *(
        "op('generate_proposals_v2', w(2, 3, 2, 5) * f(n), w(2, 12, 2, 5) * 0.3,"
        " c([[30.0, 40.0], [20.0, 9.0]]), (boxes(30)[0] * 40).reshape([2, 5, 3, 4]),"
        f" w(2, 5, 3, 4), pre_nms_topN=20, post_nms_topN=8, nms_thresh=0.4, eta=1.0, {more},"
        " out='RpnRois RpnRoiProbs RpnRoisNum')"
        for more in ["min_size=2.0", "min_size=10.0, pixel_offset=False"]
    ),
    "op('distribute_fpn_proposals', boxes(20)[0] * 300, i32(ints([12, 8])),"
    " min_level=2, max_level=4,"
    " refer_level=4, refer_scale=128, count=3, out='MultiFpnRois RestoreIndex MultiLevelRoIsNum')",
]

CONTROL = [
    *each("branch(P.mean(x * x) > $, x, z)", "0 1e9"),
    *each("nested(n + $, x)", "-2 0 3"),
    *each("doubling(n * $, x, w(7))", "0 2"),
    *(f"collect(n + 1, x, {axis}, {stack})" for axis, stack in product([0, 2], BOTH)),
]

# What Paddle 3's functions write, where that is not what its translator writes.
PIR = [
    "[x + 1, 2 - x, x * z, x / 3, x**2, -x, i // 2, i % -3, i / k, x // z]",
    "[x[0], x[:, -1], x[..., 1:5:2], x[:, ::-1], x[None, :, 2], x[:, n[0]], x[:, :, : n[0]]]",
    "[x[b], x[ints([1, 0])], x[:, ints([3, 0]), ints([1, 2])], x[:, :, n[0] - 3]]",
    "[P.static.setitem(x + 0, at, value) for at, value in [(0, 2.0), ((..., 1), x[..., 2])]]",
    "P.static.setitem(x + 0, (slice(None), None, 1, slice(1, None, 2)), x[:, :1, ::2] * 2)",
    "P.static.setitem(x + 0, (0, None, n[0], None, 2), z[:1])",
    "[P.static.setitem(x + 0, b, 0.5), P.static.setitem(x + 0, ints([1]), z)]",
    "[P.sum(x), P.sum(b, 1), P.mean(x, [1, 2]), P.max(x), P.prod(x, -1), P.all(b), P.amax(x, 0)]",
    "[P.sum(i32(i), 0), P.argmax(x), P.argmin(x, 1, keepdim=True), P.cumsum(x), P.std(x, 1)]",
    "[P.zeros([n[0], 3]), P.ones_like(i), P.full_like(x, f(n)[0]), P.full([2], f(n)[0])]",
    "[P.arange(n[0] * 3), P.arange(0.5, f(n)[0], 0.25), P.linspace(0, 1,"
    " i32(n)[0] + 3), P.eye(n[0])]",
    "[P.to_tensor([[1.5, -2.0]]) * f(n), P.to_tensor([True, False]) & (n > 0), P.numel(x)]",
    "[*P.chunk(x, 2, 1), *P.split(x, [1, -1], 2), *P.unbind(z), P.tril(x), P.triu(x, 1)]",
    "[x.reshape([P.shape(x)[2], -1]), P.expand(z, P.shape(x)), x.unsqueeze(1).squeeze(1)]",
    "[P.clip(x, min=0), P.clip(i, max=3), P.where(b, x, z), P.isclose(x, x * 1.000001)]",
    "[P.exp(i), P.sqrt(i * i), P.floor(i), P.round(i), P.sigmoid(i), P.log1p(i * i)]",
    "[F.pad(x, [1, 2, 0, 1], 'reflect'), F.pad(x, [1, 2, 0, 1], value=2.0), F.normalize(x)]",
    "[F.interpolate(x, scale_factor=2), F.interpolate(x, P.shape(x)[2:] * 2, mode='bilinear')]",
    "[F.interpolate(x, [n[0] * 2, 5], mode='bicubic'), F.interpolate(x, [3, 2], mode='area')]",
    "[F.linear(x, w(7, 3), w(3)), F.conv1d(x[0, :, :3], w(2, 3, 3)), F.max_pool1d(x[0], 2)]",
    "[F.layer_norm(x, 7, w(7)), F.dropout(x, 0.2, training=False), F.embedding(i * i, w(99, 3))]",
    "[F.adaptive_max_pool2d(x, 2), F.softplus(x, 2), F.leaky_relu(x, 0.3), F.one_hot(i * i, 99)]",
    "[F.group_norm(x, 2), F.instance_norm(x),  F.glu(x, 1)]",
    "[*P.topk(x, n[0]), P.sort(x), P.nonzero(b), P.roll(x, 1), P.repeat_interleave(x, 2, 1)]",
    "[P.einsum('...id,...jd->...ij', x, z), P._C_ops.linear_v2(x, w(7, 3), w(3), False)]",
    "P.nn.LSTM(7, 3, direction='bidirect').eval()(x[0])[0]",
    "P.nn.TransformerEncoderLayer(6, 2, 8).eval()(x[0, ..., :6])",
    "F.max_unpool2d(*F.max_pool2d(x[:, :, :6, :6].reshape([-1, 4, 6, 6]), 2, return_mask=True), 2)",
    "F.max_unpool3d(*F.max_pool3d(v[..., :4, :].reshape([-1, 2, 4, 4, 6]), 2,"
    " return_mask=True), 2)",
    "[P.median(x, 2), P.median(x, 3, True), P.median(x, 1, mode='min'), P.median(x)]",
    "[P.nanmedian(P.log(x), [2, 3]), P.nanmedian(x, 1, mode='min'), P.median(P.log(x + 2), 1)]",
    "[P.inverse(x[..., :2, :2]), P.inverse(d[..., :6]), P.inverse(x[0, 0, :3, :3])]",
    "P.unique(i[:, :, 0, :2].reshape([-1, 2]) % 2, True, True, True, axis=0)",
    "[P.cumprod(x, 2), P._C_ops.cumprod(i, 1, True, True)]",
    "[P.cummax(i, 3), P.cummin(x, 0, 'int32')]",
    "P.incubate.nn.functional.fused_rms_norm(x, w(7), w(7), 1e-5, 3, w(7), x * x)[:2]",
    "P.incubate.nn.functional.fused_layer_norm(x, w(7), w(7), 1e-5, 0.5, 3, w(7), x * x)[:2]",
    "F.conv2d(x.reshape([-1, 4, 6, 7]), x[:, :2, :3, : n[0]], stride=2, padding=1, groups=2)",
    "[F.cross_entropy(x, P.abs(i[..., 0]) % 7, ignore_index=2), F.label_smooth(x, epsilon=0.2)]",
    "F.cross_entropy(x, F.softmax(x * x, 1), soft_label=True, axis=1, reduction='none')",
    "[F.binary_cross_entropy_with_logits(x, f(b)), F.binary_cross_entropy(F.sigmoid(x), f(b))]",
    "[F.smooth_l1_loss(x, x * x, 'none', 0.7), F.gather_tree(i[0], P.abs(i[1]) % 7)]",
    "[P.kron(x[0], z[:, 0]), P.cross(x[..., :3], x[..., 3:6], 3)]",
    "F.bilinear(x[0, 0], x[1, 0], w(3, 7, 7), w(1, 3))",
    "P.vision.ops.nms(boxes(30)[0], 0.3, scores(30)[0, 0])",
    *CONTROL,
]

CASES = [
    *ELEMENTWISE, *MATH, *LAYERS, *WINDOWS, *IMAGES, *SHAPES, *INDICES, *DETECTION, *CONTROL,
    *each("old: growing(n + 1, x, $)", "0 3"),
    *(f"pir: {case}" for case in PIR),
]  # fmt: skip
