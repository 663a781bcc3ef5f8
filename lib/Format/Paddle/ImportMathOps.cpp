// Elementwise ops, reductions, matrix products and norms of a ProgramDesc.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = OpReader::Ints;

namespace {
/// A float attribute of a unary op.
struct Coefficient {
  StringRef inFile;
  double fileDefault;
  /// Empty if Paddle's versions agree only on the default, so that any other
  /// value is refused.
  StringRef inDialect = {};
};
} // namespace

template <typename OpType>
static auto unary(std::vector<Coefficient> coefficients = {}) {
  return [coefficients = std::move(coefficients)](OpReader &op) {
    SmallVector<Setting> settings;
    for (const Coefficient &c : coefficients) {
      if (c.inDialect.empty())
        op.expect(c.inFile, c.fileDefault);
      else
        settings.push_back({c.inDialect, op.getReal(c.inFile, c.fileDefault)});
    }
    op.output("Out", op.create<OpType>({op.input("X")}, settings));
  };
}

/// With an `axis`, the operand of lower rank starts at that axis.
static std::array<Value, 2> readAligned(OpReader &op) {
  Value x = op.input("X"), y = op.input("Y");
  int64_t axis = op.getInt("axis", -1);
  if (op.hasFailed() || axis == -1 || getRank(x) == getRank(y))
    return {x, y};
  int64_t rank = std::max(getRank(x), getRank(y));
  Value &lower = getRank(x) < rank ? x : y;
  if (axis < 0 || axis > rank - getRank(lower))
    op.fail("an operand of rank " + Twine(getRank(lower)) +
            " cannot start at axis " + Twine(axis) + " of rank " + Twine(rank));
  else
    lower = op.alignAt(lower, axis, rank);
  return {x, y};
}

template <typename OpType>
static void importBinary(OpReader &op) {
  op.output("Out", op.create<OpType>(readAligned(op)));
}

template <typename OpType>
static void importReduce(OpReader &op) {
  Ints axes = op.getInts("dim", {0});
  Value x = op.input("X");
  if (op.getBool("reduce_all", false) || (x && getRank(x) == 0))
    axes.clear();
  op.ignore({"in_dtype"});
  Type type = op.getDtype("out_dtype");
  // Paddle sums bools and 32-bit integers in 64 bits.
  if (!type && x && std::is_same_v<OpType, SumOp> &&
      (getElementTypeOrSelf(x).isInteger(1) ||
       getElementTypeOrSelf(x).isInteger(32)))
    type = op.getBuilder().getI64Type();
  op.output("Out",
            op.create<OpType>(
                {type ? op.cast(x, type) : x},
                {{"axis", axes}, {"keepdim", op.getBool("keep_dim", false)}}));
}

static void importScale(OpReader &op) {
  double scale = op.getReal("scale", 1), bias = op.getReal("bias", 0);
  Value x = op.input("X");
  if (!op.getBool("bias_after_scale", true) && bias != 0)
    x = op.create<ScaleOp>({x}, {{"bias", std::exchange(bias, 0.0)}});
  if (op.has("ScaleTensor") && x) {
    x = op.create<MultiplyOp>(
        {x, op.cast(op.reshape(op.input("ScaleTensor"), {}),
                    getElementTypeOrSelf(x))});
    scale = 1;
  }
  op.output("Out", op.create<ScaleOp>({x}, {{"scale", scale}, {"bias", bias}}));
}

static void importCast(OpReader &op) {
  op.ignore({"in_dtype"});
  Type type = op.getDtype("out_dtype");
  op.output("Out", type ? op.create<CastOp>({op.input("X")}, {{"dtype", type}})
                        : op.fail("cast lacks its out_dtype"));
}

static void importDropout(OpReader &op) {
  op.ignore({"fix_seed", "seed"});
  if (!op.getBool("is_test", false))
    op.refuse("is_test = false (save the model in eval mode)");
  bool upscales =
      op.getString("dropout_implementation", "") == "upscale_in_train";
  op.output("Out", op.create<DropoutOp>(
                       {op.input("X")},
                       {{"p", op.getReal("dropout_prob", 0.5)},
                        {"mode", StringRef(upscales ? "upscale_in_train"
                                                    : "downscale_in_infer")}}));
}

static void importPRelu(OpReader &op) {
  Value x = op.input("X"), alpha = op.input("Alpha");
  std::string mode = op.getString("mode", "all");
  bool channelsLast =
      StringRef(op.getString("data_format", "NCHW")).ends_with("C");
  if (mode == "all")
    alpha = op.reshape(alpha, {});
  else if (mode == "channel" && x)
    alpha = channelsLast ? op.reshape(alpha, {-1})
                         : op.alignAt(op.reshape(alpha, {-1}), 1, getRank(x));
  else if (mode != "element")
    op.refuse("mode '" + mode + "'");
  op.output("Out", op.create<PReluOp>({x, alpha}));
}

static Value readMatmul(OpReader &op, StringRef transposeX,
                        StringRef transposeY) {
  return op.create<MatmulOp>({op.input("X"), op.input("Y")},
                             {{"transpose_x", op.getBool(transposeX, false)},
                              {"transpose_y", op.getBool(transposeY, false)}});
}

static void importLegacyMatmul(OpReader &op) {
  op.expect("head_number", 1);
  Value product = readMatmul(op, "transpose_X", "transpose_Y");
  double alpha = op.getReal("alpha", 1);
  op.output("Out", alpha == 1
                       ? product
                       : op.create<ScaleOp>({product}, {{"scale", alpha}}));
}

/// Multiplies the trailing axes of X with the leading axes of Y.
static void importMul(OpReader &op) {
  op.expect("y_num_col_dims", 1);
  Value x = op.create<FlattenOp>(
      {op.input("X")}, {{"start_axis", op.getInt("x_num_col_dims", 1)}});
  Value y = op.input("Y");
  if (y && getRank(y) != 2)
    op.refuse("a Y that is no matrix");
  op.output("Out", op.create<MatmulOp>({x, y}));
}

static void importLayerNorm(OpReader &op) {
  Value x = op.input("X");
  int64_t axis = op.getInt("begin_norm_axis", 1);
  // The file holds the weights flattened.
  auto weight = [&](StringRef slot, double absent) {
    if (!op.has(slot) || !x)
      return op.scalar(absent, x);
    if (axis == getRank(x) - 1)
      return op.input(slot);
    return op.create<ReshapeOp>(
        {op.input(slot),
         op.slice(op.create<ShapeOp>({x}), 0, axis, getRank(x))});
  };
  op.output("Y",
            op.create<LayerNormOp>({x, weight("Scale", 1), weight("Bias", 0)},
                                   {{"epsilon", op.getReal("epsilon", 1e-5)},
                                    {"begin_norm_axis", axis}}));
}

static void importBatchNorm(OpReader &op) {
  op.ignore({"momentum"});
  bool isTest = op.getBool("is_test", false),
       trainable = op.getBool("trainable_statistics", false);
  if (!op.getBool("use_global_stats", false) && (!isTest || trainable))
    op.refuse("batch statistics (save the model in eval mode)");
  Value x = op.input("X");
  bool channelsLast =
      op.getString("data_layout", "NCHW") == "NHWC" && x && getRank(x) > 2;
  Ints toFront, toBack;
  if (channelsLast) {
    toFront = toBack = llvm::to_vector(llvm::seq(getRank(x)));
    std::rotate(toFront.begin() + 1, toFront.end() - 1, toFront.end());
    std::rotate(toBack.begin() + 1, toBack.begin() + 2, toBack.end());
    x = op.transpose(x, toFront);
  }
  Value y = op.create<BatchNormOp>({x, op.input("Mean"), op.input("Variance"),
                                    op.input("Scale"), op.input("Bias")},
                                   {{"epsilon", op.getReal("epsilon", 1e-5)}});
  op.output("Y", channelsLast ? op.transpose(y, toBack) : y);
}

void paddle::addMathImporters(OpImporters &importers) {
  importers["abs"] = unary<AbsOp>();
  importers["assign"] = unary<AssignOp>();
  importers["ceil"] = unary<CeilOp>();
  importers["clip"] =
      unary<ClipOp>({{"min", -HUGE_VAL, "min"}, {"max", HUGE_VAL, "max"}});
  importers["cos"] = unary<CosOp>();
  importers["erf"] = unary<ErfOp>();
  importers["exp"] = unary<ExpOp>();
  importers["floor"] = unary<FloorOp>();
  importers["hard_sigmoid"] = unary<HardSigmoidOp>(
      {{"slope", 0.2, "slope"}, {"offset", 0.5, "offset"}});
  importers["hard_swish"] =
      unary<HardSwishOp>({{"offset", 3}, {"threshold", 6}, {"scale", 6}});
  importers["isnan_v2"] = unary<IsNanOp>();
  importers["leaky_relu"] =
      unary<LeakyReluOp>({{"alpha", 0.02, "negative_slope"}});
  importers["log"] = unary<LogOp>();
  importers["logical_not"] = unary<LogicalNotOp>();
  importers["reciprocal"] = unary<ReciprocalOp>();
  importers["relu"] = unary<ReluOp>();
  importers["relu6"] = unary<Relu6Op>({{"threshold", 6}});
  importers["rsqrt"] = unary<RsqrtOp>();
  importers["sigmoid"] = unary<SigmoidOp>();
  importers["silu"] = unary<SiluOp>();
  importers["sin"] = unary<SinOp>();
  importers["sqrt"] = unary<SqrtOp>();
  importers["square"] = unary<SquareOp>();
  importers["swish"] = unary<SiluOp>({{"beta", 1}});
  importers["tanh"] = unary<TanhOp>();

  importers["elementwise_add"] = importBinary<AddOp>;
  importers["elementwise_div"] = importBinary<DivideOp>;
  importers["elementwise_max"] = importBinary<MaximumOp>;
  importers["elementwise_min"] = importBinary<MinimumOp>;
  importers["elementwise_mul"] = importBinary<MultiplyOp>;
  importers["elementwise_pow"] = importBinary<PowOp>;
  importers["elementwise_sub"] = importBinary<SubtractOp>;
  importers["equal"] = importBinary<EqualOp>;
  importers["greater_equal"] = importBinary<GreaterEqualOp>;
  importers["greater_than"] = importBinary<GreaterThanOp>;
  importers["less_equal"] = importBinary<LessEqualOp>;
  importers["less_than"] = importBinary<LessThanOp>;
  importers["logical_and"] = importBinary<LogicalAndOp>;
  importers["logical_or"] = importBinary<LogicalOrOp>;
  importers["logical_xor"] = importBinary<LogicalXorOp>;
  importers["not_equal"] = importBinary<NotEqualOp>;

  importers["reduce_max"] = importReduce<MaxOp>;
  importers["reduce_mean"] = importReduce<MeanOp>;
  importers["reduce_min"] = importReduce<MinOp>;
  importers["reduce_prod"] = importReduce<ProdOp>;
  importers["reduce_sum"] = importReduce<SumOp>;

  importers["batch_norm"] = importBatchNorm;
  importers["cast"] = importCast;
  importers["dropout"] = importDropout;
  importers["layer_norm"] = importLayerNorm;
  importers["matmul"] = importLegacyMatmul;
  importers["mul"] = importMul;
  importers["prelu"] = importPRelu;
  importers["scale"] = importScale;
  importers["gelu"] = [](OpReader &op) {
    op.output("Out", op.create<GeluOp>(
                         {op.input("X")},
                         {{"approximate", op.getBool("approximate", false)}}));
  };
  importers["matmul_v2"] = [](OpReader &op) {
    op.output("Out", readMatmul(op, "trans_x", "trans_y"));
  };
  importers["pow"] = [](OpReader &op) {
    Value x = op.input("X");
    op.output("Out",
              op.create<PowOp>({x, op.scalar(op.getReal("factor", 1), x)}));
  };
  importers["softmax"] = [](OpReader &op) {
    op.ignore({"data_format"});
    op.output("Out", op.create<SoftmaxOp>({op.input("X")},
                                          {{"axis", op.getInt("axis", -1)}}));
  };
  importers["where"] = [](OpReader &op) {
    op.output("Out", op.create<WhereOp>({op.input("Condition"), op.input("X"),
                                         op.input("Y")}));
  };
}
