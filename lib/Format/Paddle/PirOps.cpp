#include "PirOps.h"
#include "paddle-mlir/Dialect/Paddle/Functions.h"
#include "paddle-mlir/Format/Paddle/OpDesc.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// Ops of one signature. All fields are lists, separated by spaces, in which
/// `pir=legacy` gives a name that differs. A port is `Slot`, `@attribute` or
/// `Slot@attribute`, `*` marks a list, and `-` a port that only PIR has. An
/// attribute may end in `:` and its PirOp::Attribute::Kind.
struct Row {
  StringRef names, operands = "X", results = "Out", attributes = "";
};
} // namespace

// clang-format off
static constexpr Row rows[] = {
  // Elementwise.
  {"abs assign bitwise_not ceil celu elu floor gelu hardshrink=hard_shrink hardsigmoid=hard_sigmoid "
   "hardswish=hard_swish hardtanh=brelu isfinite=isfinite_v2 isinf=isinf_v2 isnan=isnan_v2 log10 log2 logical_not "
   "logit logsigmoid memcpy memcpy_d2h memcpy_h2d relu relu6 round selu share_data sigmoid sign silu softsign "
   "square stanh swish tanh_shrink thresholded_relu trunc"},
  {"cast", "X", "Out", "dtype=out_dtype:t in_dtype:x"},
  {"clip", "X Min@min Max@max"},
  {"dropout", "X Seed @dropout_prob", "Out Mask", "p=dropout_prob mode=dropout_implementation"},
  {"increment", "X", "Out", "value=step"},
  {"leaky_relu", "X", "Out", "negative_slope=alpha:D"},
  {"mish", "X", "Out", "lambda=threshold"},
  {"pow", "X", "Out", "y=factor"},
  {"assert", "Cond Data*", ""},
  {"print", "In"},
  {"rint", "x", "out"},
  {"scale", "X ScaleTensor@scale"},
  {"softplus", "X", "Out", "beta:D threshold:D"},
  {"softshrink", "X", "Out", "threshold=lambda"},
  {"add=elementwise_add divide=elementwise_div elementwise_pow floor_divide=elementwise_floordiv "
   "fmax=elementwise_fmax fmin=elementwise_fmin heaviside=elementwise_heaviside maximum=elementwise_max "
   "minimum=elementwise_min multiply=elementwise_mul remainder=elementwise_mod subtract=elementwise_sub "
   "bitwise_and bitwise_or bitwise_xor equal equal_all greater_equal greater_than less_equal less_than "
   "logical_and logical_or logical_xor not_equal", "X Y"},
  {"bitwise_left_shift bitwise_right_shift swiglu", "x y", "out"},
  {"add_n=sum", "X*"},
  {"allclose isclose", "Input Other Rtol Atol"},
  {"atan2", "X1 X2"},
  {"masked_fill", "x mask value", "out"},
  {"prelu", "X Alpha"},
  {"where", "Condition X Y"},

  // Reductions and products.
  {"all=reduce_all any=reduce_any amax=reduce_amax amin=reduce_amin", "X", "Out",
   "axis=dim:l keepdim=keep_dim reduce_all:x"},
  {"max=reduce_max mean=reduce_mean min=reduce_min prod=reduce_prod frobenius_norm", "X @dim", "Out",
   "axis=dim keepdim=keep_dim"},
  {"sum=reduce_sum", "X @dim", "Out", "dtype=out_dtype:t keepdim=keep_dim in_dtype:x reduce_all:x"},
  {"argmax=arg_max argmin=arg_min", "X @axis", "Out", "dtype:t"},
  {"cumsum", "X @axis"},
  {"cumprod"},
  {"cummax cummin", "x", "out indices", "dtype:t"},
  {"median", "x", "out medians"},
  {"nanmedian", "X", "Out MedianIndex"},
  {"inverse", "Input", "Output"},
  {"logsumexp mean_all=mean p_norm squared_l2_norm"},
  {"norm", "X", "Out Norm"},
  {"diagonal trace", "Input"},
  {"bmm dist dot kron matmul_with_flatten=mul", "X Y"},
  {"matmul=matmul_v2", "X Y", "Out", "transpose_x=trans_x transpose_y=trans_y"},
  {"legacy_matmul=matmul", "X Y", "Out", "transpose_x=transpose_X transpose_y=transpose_Y"},
  {"addmm", "Input X Y", "Out", "alpha=Alpha beta=Beta"},
  {"einsum", "Operands*", "Out InnerCache* XShape*"},
  {"fc", "Input W Bias"},
  {"linear_v2", "input weight bias", "out"},
  {"cross", "X Y", "Out", "axis=dim"},
  {"bilinear=bilinear_tensor_product", "X Y Weight Bias"},
  {"mv", "X Vec"},

  // Layers.
  {"log_softmax maxout softmax"},
  {"affine_channel", "X Scale Bias"},
  {"batch_norm sync_batch_norm", "X Mean Variance Scale Bias",
   "Y MeanOut VarianceOut SavedMean SavedVariance ReserveSpace", "data_format=data_layout"},
  {"group_norm", "X Scale Bias", "Y Mean Variance", "data_format=data_layout epsilon:D"},
  {"instance_norm", "X Scale Bias", "Y SavedMean SavedVariance"},
  {"layer_norm", "X Scale Bias", "Y Mean Variance"},
  {"rms_norm", "x scale", "y invvar"},
  {"fused_rms_norm_ext", "x scale", "y invvar"},
  {"fused_rms_norm_quant", "x bias residual norm_weight norm_bias", "out residual_out inv_var"},
  {"fused_bias_residual_layernorm", "x bias residual norm_weight norm_bias", "out residual_out mean variance"},
  {"fused_rotary_position_embedding", "q k v sin cos position_ids", "out_q out_k out_v"},
  {"lrn", "X", "Out MidOut"},
  {"embedding=lookup_table_v2", "Ids W", "Out", "sparse=is_sparse"},
  {"lookup_table", "W Ids"},
  {"quantize_linear dequantize_linear", "X Scale ZeroPoint InAccum InState", "Y OutState OutAccum OutScale"},
  {"fake_quantize_abs_max fake_quantize_dequantize_abs_max fake_channel_wise_quantize_abs_max "
   "fake_channel_wise_quantize_dequantize_abs_max", "X", "Out OutScale"},
  {"fake_quantize_moving_average_abs_max fake_quantize_dequantize_moving_average_abs_max",
   "X InScale InAccum InState", "Out OutScale OutState OutAccum"},
  {"fake_quantize_range_abs_max", "X InScale Iter", "Out OutScale OutScales"},
  {"fake_dequantize_max_abs", "X Scale"},
  {"fake_channel_wise_dequantize_max_abs", "X Scales*"},
  {"moving_average_abs_max_scale", "X InAccum InState", "Out OutScale OutState OutAccum"},
  {"rnn", "Input PreState* WeightList* SequenceLength -", "Out DropoutState State* Reserve"},
  {"sequence_mask", "X MaxLenTensor@maxlen", "Y", "out_dtype:t"},
  {"gather_tree", "Ids Parents"},
  {"viterbi_decode", "Input Transition Length", "Scores Path"},

  // Losses.
  {"bce_loss", "X Label"},
  {"cross_entropy_with_softmax=softmax_with_cross_entropy", "Logits Label", "Softmax Loss"},
  {"huber_loss", "X Y", "Out Residual"},
  {"label_smooth", "X PriorDist"},
  {"sigmoid_cross_entropy_with_logits", "X Label pos_weight"},

  // Images.
  {"conv2d conv3d conv3d_transpose depthwise_conv2d", "Input Filter", "Output"},
  {"conv2d_transpose depthwise_conv2d_transpose", "Input Filter @output_size", "Output"},
  {"deformable_conv", "Input Offset Filter Mask", "Output"},
  {"pool2d", "X @ksize", "Out", "strides:L paddings:L"},
  {"pool3d", "X", "Out", "kernel_size=ksize:L strides:L paddings:L"},
  {"max_pool2d_with_index max_pool3d_with_index", "X", "Out Mask", "kernel_size=ksize"},
  {"bicubic_interp=bicubic_interp_v2 bilinear_interp=bilinear_interp_v2 linear_interp=linear_interp_v2 "
   "nearest_interp=nearest_interp_v2 trilinear_interp=trilinear_interp_v2 legacy_bilinear_interp=bilinear_interp "
   "legacy_nearest_interp=nearest_interp", "X OutSize SizeTensor* Scale", "Out", "data_format=data_layout scale:D"},
  {"affine_grid", "Theta OutputShape@output_shape", "Output"},
  {"grid_sample=grid_sampler", "X Grid", "Output"},
  {"roi_align", "X ROIs RoisNum"},
  {"channel_shuffle pixel_shuffle pixel_unshuffle shuffle_channel temporal_shift"},
  {"fold unfold", "X", "Y"},
  {"unpool", "X Indices @output_size", "Out", "padding=paddings"},
  {"unpool3d", "X Indices"},
  {"pad", "X @pad_value"},
  {"pad3d", "X Paddings@paddings", "Out", "pad_value=value:D"},

  // Shapes.
  {"flatten=flatten_contiguous_range", "X", "Out XShape"},
  {"reshape=reshape2 legacy_reshape=reshape", "X Shape@shape", "Out XShape"},
  {"squeeze=squeeze2 unsqueeze=unsqueeze2", "X @axes", "Out XShape"},
  {"transpose=transpose2", "X", "Out XShape", "perm=axis"},
  {"concat", "X* AxisTensor@axis"},
  {"stack", "X*", "Y"},
  {"split", "X @sections AxisTensor@axis", "Out*"},
  {"split_with_num=split", "X AxisTensor@axis", "Out*"},
  {"unbind", "X", "Out*"},
  {"unstack", "X", "Y*"},
  {"broadcast_tensors meshgrid", "X*", "Out*"},
  {"slice", "Input StartsTensor@starts EndsTensor@ends", "Out", "axes:l infer_flags:l decrease_axis:l"},
  {"strided_slice", "Input StartsTensor@starts EndsTensor@ends StridesTensor@strides", "Out",
   "infer_flags:x decrease_axis:x"},
  {"crop=crop_tensor", "X Shape@shape Offsets@offsets"},
  {"expand=expand_v2", "X Shape@shape"},
  {"expand_as=expand_as_v2", "X Y"},
  {"legacy_expand=expand", "X ExpandTimes@expand_times", "Out", "shape=expand_times"},
  {"tile", "X RepeatTimes@repeat_times"},
  {"repeat_interleave", "X", "Out", "repeats=Repeats axis=dim"},
  {"repeat_interleave_with_tensor_index=repeat_interleave", "X RepeatsTensor", "Out", "axis=dim"},
  {"diag=diag_v2 flip is_empty tril triu"},
  {"reverse", "X @axis"},
  {"roll", "X ShiftsTensor@shifts"},
  {"numel=size shape", "Input"},
  {"shape64", "input", "out"},

  // New tensors. An in-place variant takes the tensor to overwrite first.
  {"full=fill_constant zeros=fill_constant", "-", "Out", "dtype:t shape:a place:p"},
  {"full_with_tensor=fill_constant", "ValueTensor ShapeTensor@shape", "Out", "dtype:t"},
  {"full_int_array", "", "out", "dtype:t"},
  {"assign_value", "-", "Out", "dtype:t place:p"},
  {"assign_out=assign", "X -"},
  {"full_like=fill_any_like", "X @value", "Out", "dtype:t"},
  {"empty_like=fill_zeros_like zeros_like=fill_zeros_like", "X", "Out", "dtype:t"},
  {"full_batch_size_like=fill_constant_batch_size_like", "Input", "Out", "dtype:t"},
  {"empty", "ShapeTensor@shape", "Out", "dtype:t"},
  {"arange=range range_v2", "Start End Step", "Out", "dtype:t place:p"},
  {"linspace", "Start Stop Num", "Out", "dtype:t"},
  {"eye", "@num_rows @num_columns", "Out", "dtype:t"},
  {"one_hot=one_hot_v2", "X depth_tensor@depth"},

  // Random numbers.
  {"gaussian=gaussian_random randint", "ShapeTensor@shape", "Out", "dtype:t place:p"},
  {"uniform=uniform_random", "ShapeTensor@shape @min @max", "Out", "dtype:t place:p"},
  {"uniform_random_batch_size_like", "Input", "Out", "dtype:t"},
  {"bernoulli uniform_inplace=uniform_random_inplace"},
  {"gaussian_inplace", "x", "out"},
  {"multinomial", "X @num_samples"},
  {"randperm", "", "Out", "dtype:t place:p"},

  // Indices.
  {"argsort kthvalue", "X", "Out Indices"},
  {"topk=top_k_v2 topk_v1=top_k", "X K@k", "Out Indices"},
  {"gather", "X Index Axis@axis"},
  {"gather_nd index_sample", "X Index"},
  {"index_select", "X Index", "Out", "axis=dim"},
  {"index_add", "X Index AddValue"},
  {"index_put", "x indices* value", "out"},
  {"masked_select", "X Mask", "Y"},
  {"nonzero=where_index", "Condition"},
  {"scatter", "X Ids Updates"},
  {"scatter_nd_add", "X Index Updates"},
  {"take_along_axis", "Input Index", "Result", "axis=Axis"},
  {"put_along_axis", "Input Index Value", "Result", "axis=Axis reduce=Reduce include_self=Include_self"},
  {"set_value_with_tensor=set_value",
   "Input ValueTensor StartsTensorList@starts EndsTensorList@ends StepsTensorList@steps", "Out", "dtype:x"},
  {"set_value", "Input StartsTensorList@starts EndsTensorList@ends StepsTensorList@steps"},
  {"searchsorted", "SortedSequence Values"},
  {"unique", "X", "Out Indices Index Counts", "dtype:t"},

  // Detection.
  {"anchor_generator", "Input", "Anchors Variances"},
  {"box_coder", "PriorBox PriorBoxVar TargetBox", "OutputBox"},
  {"prior_box", "Input Image", "Boxes Variances"},
  {"yolo_box", "X ImgSize", "Boxes Scores"},
  {"distribute_fpn_proposals", "FpnRois RoisNum", "MultiFpnRois* MultiLevelRoIsNum* RestoreIndex"},
  {"generate_proposals=generate_proposals_v2", "Scores BboxDeltas ImShape Anchors Variances",
   "RpnRois RpnRoiProbs RpnRoisNum", "pre_nms_top_n=pre_nms_topN post_nms_top_n=post_nms_topN"},
  {"matrix_nms", "BBoxes Scores", "Out Index RoisNum"},
  {"multiclass_nms", "BBoxes Scores"},
  {"multiclass_nms3", "BBoxes Scores RoisNum", "Out Index NmsRoisNum"},
  {"nms", "Boxes", "KeepBoxesIdxs", "threshold=iou_threshold"},

  // Tensor arrays.
  {"create_array", "", "Out", "dtype:t"},
  {"array_length=lod_array_length assign_array=assign"},
  {"array_read=read_from_array slice_array_dense=read_from_array", "X I"},
  {"array_write=write_to_array", "- X I"},
  {"array_to_tensor=tensor_array_to_tensor", "X", "Out OutIndex"},
};
// clang-format on

static SmallVector<StringRef> splitWords(StringRef text) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return words;
}

static std::pair<StringRef, StringRef> parseNames(StringRef word) {
  auto [name, legacy] = word.split('=');
  return {name, legacy.empty() ? name : legacy};
}

static PirOp::Port parsePort(StringRef word) {
  bool isList = word.consume_back("*");
  auto [slot, attribute] = word.ltrim('-').split('@');
  return {slot, attribute, isList};
}

static PirOp::Attribute parseAttribute(StringRef word) {
  auto [names, kind] = word.split(':');
  auto [name, legacy] = parseNames(names);
  return {name, legacy,
          static_cast<PirOp::Attribute::Kind>(kind.empty() ? 0 : kind[0])};
}

void PirOp::Port::setInput(OpDesc &op, ArrayRef<std::string> names) const {
  std::vector<OpDesc::Variable> variables;
  for (const std::string &variable : names)
    variables.push_back({variable});
  if (!slot.empty())
    op.setInput(slot, names);
  else if (!attribute.empty() && !variables.empty())
    op.setAttr(attribute, variables);
}

StringRef PirOp::getLegacyName(StringRef attribute) const {
  for (const Attribute &known : attributes)
    if (known.name == attribute)
      return known.legacyName;
  return attribute;
}

ArrayRef<PirOp> paddle::getPirOps() {
  static const std::vector<PirOp> ops = [] {
    std::vector<PirOp> all;
    for (const PaddleFunction &function : getPaddleFunctions())
      all.push_back({function.name,
                     function.name,
                     llvm::map_to_vector(function.operands, parsePort),
                     {parsePort(function.result)},
                     {}});
    for (const Row &row : rows) {
      for (StringRef word : splitWords(row.names)) {
        PirOp &op = all.emplace_back();
        std::tie(op.name, op.legacyType) = parseNames(word);
        for (StringRef port : splitWords(row.operands))
          op.operands.push_back(parsePort(port));
        for (StringRef port : splitWords(row.results))
          op.results.push_back(parsePort(port));
        for (StringRef attribute : splitWords(row.attributes))
          op.attributes.push_back(parseAttribute(attribute));
      }
    }
    return all;
  }();
  return ops;
}

const PirOp *paddle::findPirOp(StringRef name) {
  static const llvm::StringMap<const PirOp *> byName = [] {
    llvm::StringMap<const PirOp *> all;
    for (const PirOp &op : getPirOps())
      all[op.name] = &op;
    return all;
  }();
  name.consume_back("_");
  return byName.lookup(name);
}

namespace {
struct DataType {
  proto::VarType::Type code;
  StringRef name, tag;
};
} // namespace

static constexpr DataType dataTypes[] = {
    {proto::VarType::BOOL, "bool", "0.t_bool"},
    {proto::VarType::INT8, "int8", "0.t_i8"},
    {proto::VarType::UINT8, "uint8", "0.t_ui8"},
    {proto::VarType::INT16, "int16", "0.t_i16"},
    {proto::VarType::INT32, "int32", "0.t_i32"},
    {proto::VarType::INT64, "int64", "0.t_i64"},
    {proto::VarType::FP16, "float16", "0.t_f16"},
    {proto::VarType::BF16, "bfloat16", "0.t_bf16"},
    {proto::VarType::FP32, "float32", "0.t_f32"},
    {proto::VarType::FP64, "float64", "0.t_f64"},
    {proto::VarType::COMPLEX64, "complex64", "0.t_c64"},
    {proto::VarType::COMPLEX128, "complex128", "0.t_c128"},
};

static DataType findByCode(int64_t code) {
  for (const DataType &type : dataTypes)
    if (type.code == code)
      return type;
  return {};
}

StringRef paddle::getPirDtypeName(int64_t dataType) {
  return findByCode(dataType).name;
}

StringRef paddle::getPirTypeTag(int64_t dataType) {
  return findByCode(dataType).tag;
}

int32_t paddle::findPirDataType(StringRef nameOrTag) {
  for (const DataType &type : dataTypes)
    if (type.name == nameOrTag || type.tag == nameOrTag)
      return type.code;
  return -1;
}
