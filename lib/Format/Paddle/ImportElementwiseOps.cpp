// Ops that work on each element alone.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/Functions.h"

#include <numeric>

using namespace mlir;
using namespace mlir::paddle;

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

static bool isFloat(const Expr &x) { return isa<FloatType>(x.type()); }

/// Paddle's functions of real numbers take integers as f32.
static Expr readReal(OpReader &op, StringRef slot = "X") {
  Expr x = op.input(slot);
  return isFloat(x) ? x : x.cast(op.getF32());
}

template <typename OpType, bool keepsIntegers = false>
static auto unary(std::vector<Coefficient> coefficients = {}) {
  return [coefficients = std::move(coefficients)](OpReader &op) {
    SmallVector<Setting> settings;
    for (const Coefficient &c : coefficients) {
      if (c.inDialect.empty())
        op.expect(c.inFile, c.fileDefault);
      else
        settings.push_back({c.inDialect, op.getReal(c.inFile, c.fileDefault)});
    }
    Expr x = keepsIntegers ? op.input("X") : readReal(op);
    op.output("Out", x.apply<OpType>({}, settings));
  };
}

/// The attribute `name`, of the kind that its default has.
static Setting readLike(OpReader &op, StringRef name, Attribute fallback) {
  if (auto flag = dyn_cast<BoolAttr>(fallback))
    return {name, op.getBool(name, flag.getValue())};
  if (auto integer = dyn_cast<IntegerAttr>(fallback))
    return {name, op.getInt(name, integer.getInt())};
  if (auto real = dyn_cast<FloatAttr>(fallback))
    return {name, op.getReal(name, real.getValueAsDouble())};
  if (auto text = dyn_cast<StringAttr>(fallback))
    return {name, Attribute(StringAttr::get(op.getContext(),
                                            op.getString(name, text)))};
  return {name, op.getInts(name, getInts(cast<ArrayAttr>(fallback)))};
}

static void importComposite(OpReader &op, const PaddleFunction &function) {
  OperationName name(("paddle." + function.name).str(), op.getContext());
  SmallVector<Value> operands;
  for (StringRef slot : function.operands)
    operands.push_back(op.input(slot));
  SmallVector<Setting> settings;
  for (StringRef attribute : function.attributes)
    settings.push_back(
        readLike(op, attribute, getDefaultAttr(name, attribute)));
  op.output(function.result,
            op.expand(name.getStringRef(), operands, settings).front());
}

static void importFunction(OpReader &op, const PaddleFunction &function) {
  if (function.isComposite)
    return importComposite(op, function);
  SmallVector<Value> operands;
  for (StringRef slot : function.operands) {
    Expr x =
        function.operands.size() == 1 ? readReal(op, slot) : op.input(slot);
    operands.push_back(isFloat(x) ? x : op.refuse("integer operands"));
  }
  OperationName name(("paddle." + function.name).str(), op.getContext());
  op.output(function.result, op.create(name, operands, {}));
}

static auto real(Expr (*build)(OpReader &, const Expr &)) {
  return [build](OpReader &op) { op.output("Out", build(op, readReal(op))); };
}

/// An integer is its own rounding.
template <typename OpType>
static void importRounding(OpReader &op) {
  Expr x = op.input("X");
  op.output("Out", isFloat(x) ? x.apply<OpType>() : x);
}

static void importRound(OpReader &op) {
  Expr x = op.input("X");
  int64_t decimals = op.getInt("decimals", 0);
  if (decimals == 0 || !isFloat(x))
    return importRounding<RoundOp>(op);
  double unit = std::pow(10, std::abs(static_cast<double>(decimals)));
  op.output("Out", decimals > 0 ? (x * unit).apply<RoundOp>() / unit
                                : (x / unit).apply<RoundOp>() * unit);
}

/// With an `axis`, the operand of lower rank starts at that axis.
static std::array<Expr, 2> readAligned(OpReader &op) {
  Expr x = op.input("X"), y = op.input("Y");
  int64_t axis = op.getInt("axis", -1), rank = std::max(x.rank(), y.rank());
  if (x.type() != y.type()) {
    auto weigh = [](const Expr &e) {
      return std::pair(isFloat(e), e.type().getIntOrFloatBitWidth());
    };
    Type type = (weigh(x) < weigh(y) ? y : x).type();
    x = x.cast(type);
    y = y.cast(type);
  }
  Expr &lower = x.rank() < rank ? x : y;
  if (axis == -1 || lower.rank() == rank || lower.rank() == 0)
    return {x, y};
  // Sizes of 1 that would reach past the last axis do not count.
  while (axis >= 0 && lower.rank() > 0 && axis + lower.rank() > rank &&
         lower.size(-1).getLiteral().value_or(1) == 1)
    lower = lower.squeeze(-1);
  if (axis < 0 || axis > rank - lower.rank())
    op.fail("an operand of rank " + Twine(lower.rank()) +
            " cannot start at axis " + Twine(axis) + " of rank " + Twine(rank));
  else
    lower = lower.alignAt(axis, rank);
  return {x, y};
}

/// `OnBools` is what the op comes to for bools.
template <typename OpType, typename OnBools = OpType>
static void importBinary(OpReader &op) {
  auto [x, y] = readAligned(op);
  op.output("Out", x.type().isInteger(1) ? x.apply<OnBools>({y})
                                         : x.apply<OpType>({y}));
}

template <typename OpType>
static void importLogical(OpReader &op) {
  auto [x, y] = readAligned(op);
  op.output("Out", x.cast(op.getI1()).apply<OpType>({y.cast(op.getI1())}));
}

/// The larger or smaller, but a number rather than NaN.
template <typename OpType>
static void importSkippingNan(OpReader &op) {
  auto [x, y] = readAligned(op);
  Expr picked = x.apply<OpType>({y});
  op.output("Out", isFloat(x) ? where(x.apply<IsNanOp>(), y,
                                      where(y.apply<IsNanOp>(), x, picked))
                              : picked);
}

static void importRightShift(OpReader &op) {
  Expr x = op.input("x"), y = op.input("y");
  if (op.getBool("is_arithmetic", true) || x.type().isUnsignedInteger())
    return op.output("out", x.apply<BitwiseRightShiftOp>({y}));
  Expr halved = x.apply<BitwiseRightShiftOp>({x.like(1)})
                    .apply<BitwiseAndOp>({x.like(HUGE_VAL)});
  op.output("out",
            where(equal(y, 0), x, halved.apply<BitwiseRightShiftOp>({y - 1})));
}

static void importScale(OpReader &op) {
  Expr x = op.input("X"), scale = op.number({"ScaleTensor"}, "scale", 1),
       bias = op.number({"BiasTensor"}, "bias", 0);
  bool biasIsLast = op.getBool("bias_after_scale", true);
  if (!scale.getLiteral() || !bias.getLiteral())
    return op.output("Out", biasIsLast ? x * x.like(scale) + x.like(bias)
                                       : (x + x.like(bias)) * x.like(scale));
  double factor = scale.getLiteral().value_or(1),
         term = bias.getLiteral().value_or(0);
  // Exporters put a scale of 1 before every output, whatever its type.
  if (x.type().isInteger(1) && factor == 1 && term == 0)
    return op.output("Out", x);
  // A negative number wraps around, as in 255 - x, which is x * -1 + 255.
  if (x.type().isUnsignedInteger()) {
    double period = std::exp2(x.type().getIntOrFloatBitWidth());
    for (double *number : {&factor, &term})
      *number = std::trunc(*number) -
                std::floor(std::trunc(*number) / period) * period;
  }
  if (!biasIsLast && term != 0)
    x = x.apply<ScaleOp>({}, {{"bias", std::exchange(term, 0.0)}});
  op.output("Out", x.apply<ScaleOp>({}, {{"scale", factor}, {"bias", term}}));
}

static void importClip(OpReader &op) {
  Expr x = op.input("X"), low = op.number({"Min"}, "min", -HUGE_VAL),
       high = op.number({"Max"}, "max", HUGE_VAL);
  std::optional<double> from = low.getLiteral(), to = high.getLiteral();
  op.output("Out", from && to
                       ? x.apply<ClipOp>({}, {{"min", *from}, {"max", *to}})
                       : clamp(x, x.like(low), x.like(high)));
}

static void importCast(OpReader &op) {
  op.ignore({"in_dtype"});
  Expr x = op.input("X");
  Type type = op.getDtype("out_dtype");
  op.output("Out", type ? x.apply<CastOp>({}, {{"dtype", type}})
                   : op.hasAttr("out_dtype")
                       ? op.refuse("that type")
                       : op.reject("lacks its out_dtype"));
}

static void importDropout(OpReader &op) {
  op.ignore({"fix_seed", "seed", "Seed"});
  if (!op.getBool("is_test", false))
    op.refuse("is_test = false (save the model in eval mode)");
  bool upscales =
      op.getString("dropout_implementation", "") == "upscale_in_train";
  op.output("Out",
            op.input("X").apply<DropoutOp>(
                {}, {{"p", op.getReal("dropout_prob", 0.5)},
                     {"mode", StringRef(upscales ? "upscale_in_train"
                                                 : "downscale_in_infer")}}));
}

static void importPRelu(OpReader &op) {
  Expr x = op.input("X"), alpha = op.input("Alpha");
  std::string mode = op.getString("mode", "all");
  bool channelsLast =
      StringRef(op.getString("data_format", "NCHW")).ends_with("C");
  if (mode == "all")
    alpha = alpha.reshape({});
  else if (mode == "channel")
    alpha = channelsLast ? alpha.reshape({-1})
                         : alpha.reshape({-1}).alignAt(1, x.rank());
  else if (mode != "element")
    op.refuse("mode '" + mode + "'");
  op.output("Out", x.apply<PReluOp>({alpha}));
}

static Expr readClose(OpReader &op) {
  auto tolerance = [&](StringRef slot, StringRef name, StringRef fallback) {
    double value = 0;
    if (StringRef(op.getString(name, fallback)).getAsDouble(value))
      op.reject("has an " + name + " that is no number");
    return op.number({slot}, "", value);
  };
  Expr x = readReal(op, "Input"), y = readReal(op, "Other");
  Expr isClose = equal(x, y) |
                 ((x - y).apply<AbsOp>() <=
                  y.apply<AbsOp>() * x.like(tolerance("Rtol", "rtol", "1e-5")) +
                      x.like(tolerance("Atol", "atol", "1e-8")));
  return op.getBool("equal_nan", false)
             ? isClose | (x.apply<IsNanOp>() & y.apply<IsNanOp>())
             : isClose;
}

static void importEqualAll(OpReader &op) {
  Expr x = op.input("X"), y = op.input("Y");
  if (x.rank() != y.rank())
    return op.output("Out", op.literal(0).cast(op.getI1()));
  Expr count = min(x.count(), y.count());
  op.output(
      "Out",
      equal(x.apply<ShapeOp>(), y.apply<ShapeOp>()).apply<AllOp>() &
          equal(x.flatten().slice(0, 0, count), y.flatten().slice(0, 0, count))
              .apply<AllOp>());
}

static void importSwiglu(OpReader &op) {
  Expr x = op.input("x"), y = op.optional("y");
  if (!y) {
    Expr half = floorDivide(x.size(-1), 2);
    y = x.slice(-1, half, INT32_MAX);
    x = x.slice(-1, 0, half);
  }
  op.output("out", x.apply<SiluOp>() * y);
}

static void addUnaryImporters(OpImporters &importers) {
  importers["abs"] = unary<AbsOp, true>();
  importers["assign"] = importers["share_data"] = unary<AssignOp, true>();
  importers["bitwise_not"] = unary<BitwiseNotOp, true>();
  importers["brelu"] =
      unary<ClipOp>({{"t_min", 0, "min"}, {"t_max", 24, "max"}});
  importers["ceil"] = importRounding<CeilOp>;
  importers["celu"] = unary<CeluOp>({{"alpha", 1, "alpha"}});
  importers["elu"] = unary<EluOp>({{"alpha", 1, "alpha"}});
  importers["floor"] = importRounding<FloorOp>;
  importers["hard_shrink"] =
      unary<HardShrinkOp>({{"threshold", 0.5, "threshold"}});
  importers["hard_sigmoid"] = unary<HardSigmoidOp>(
      {{"slope", 0.2, "slope"}, {"offset", 0.5, "offset"}});
  importers["hard_swish"] =
      unary<HardSwishOp>({{"offset", 3}, {"threshold", 6}, {"scale", 6}});
  importers["increment"] = unary<ScaleOp, true>({{"step", 1, "bias"}});
  importers["isinf_v2"] = unary<IsInfOp>();
  importers["isnan_v2"] = unary<IsNanOp>();
  importers["leaky_relu"] =
      unary<LeakyReluOp>({{"alpha", 0.02, "negative_slope"}});
  importers["relu"] = unary<ReluOp, true>();
  importers["relu6"] = unary<Relu6Op>({{"threshold", 6}});
  importers["sign"] = unary<SignOp, true>();
  importers["round"] = importRound;
  importers["selu"] = unary<SeluOp>({{"scale", 1.0507009873554805, "scale"},
                                     {"alpha", 1.6732632423543772, "alpha"}});
  importers["sigmoid"] = unary<SigmoidOp>();
  importers["silu"] = unary<SiluOp>();
  importers["softplus"] =
      unary<SoftplusOp>({{"beta", 1, "beta"}, {"threshold", 20, "threshold"}});
  importers["softshrink"] = unary<SoftShrinkOp>({{"lambda", 0.5, "threshold"}});
  importers["softsign"] = unary<SoftsignOp>();
  importers["square"] = unary<SquareOp, true>();
  importers["swish"] = unary<SiluOp>({{"beta", 1}});
  importers["thresholded_relu"] = unary<ThresholdedReluOp>(
      {{"threshold", 1, "threshold"}, {"value", 0, "value"}});
  importers["trunc"] = importRounding<TruncOp>;

  importers["cast"] = importCast;
  importers["clip"] = importClip;
  importers["dropout"] = importDropout;
  importers["scale"] = importScale;
  importers["gelu"] = real([](OpReader &op, const Expr &x) {
    return x.apply<GeluOp>({},
                           {{"approximate", op.getBool("approximate", false)}});
  });
  importers["isfinite_v2"] = real(
      [](OpReader &, const Expr &x) { return x.apply<AbsOp>() < HUGE_VAL; });
  importers["log10"] =
      real([](OpReader &, const Expr &x) { return x.apply<LogOp>() / M_LN10; });
  importers["log2"] =
      real([](OpReader &, const Expr &x) { return x.apply<LogOp>() / M_LN2; });
  importers["logit"] = real([](OpReader &op, const Expr &x) {
    double margin = op.getReal("eps", 1e-6);
    Expr share = margin == 0 ? x : clamp(x, margin, 1 - margin);
    return (share / (1 - share)).apply<LogOp>();
  });
  importers["logsigmoid"] = real([](OpReader &, const Expr &x) {
    return x.expandOp("paddle.logsigmoid");
  });
  importers["mish"] = real([](OpReader &op, const Expr &x) {
    double threshold = op.getReal("threshold", 20);
    return threshold == 20
               ? x.apply<MishOp>()
               : x * x.apply<SoftplusOp>({}, {{"threshold", threshold}})
                         .apply<TanhOp>();
  });
  importers["stanh"] = real([](OpReader &op, const Expr &x) {
    return (x * op.getReal("scale_a", 0.67)).apply<TanhOp>() *
           op.getReal("scale_b", 1.7159);
  });
  importers["tanh_shrink"] = real([](OpReader &, const Expr &x) {
    return x.expandOp("paddle.tanh_shrink");
  });
  importers["logical_not"] = [](OpReader &op) {
    op.output("Out", ~op.input("X").cast(op.getI1()));
  };
  importers["memcpy"] = importers["memcpy_d2h"] =
      importers["memcpy_h2d"] = [](OpReader &op) {
        op.ignore({"dst_place_type"});
        op.output("Out", op.input("X"));
      };
  importers["print"] = [](OpReader &op) {
    op.ignore({"first_n", "message", "summarize", "print_tensor_name",
               "print_tensor_type", "print_tensor_shape", "print_tensor_layout",
               "print_tensor_lod", "print_phase", "is_forward"});
    op.output("Out", op.input("In"));
  };
  importers["assert"] = [](OpReader &op) {
    op.ignore({"Cond", "Data", "summarize"});
  };
  importers["pow"] = [](OpReader &op) {
    Expr x = op.input("X");
    op.output("Out", x.apply<PowOp>(
                         {x.like(op.number({"FactorTensor"}, "factor", 1))}));
  };
  importers["rint"] = [](OpReader &op) {
    Expr x = op.input("x");
    op.output("out", isFloat(x) ? x.apply<RoundOp>() : x);
  };
}

void paddle::addElementwiseImporters(OpImporters &importers) {
  for (const PaddleFunction &function : getPaddleFunctions())
    importers[function.name] = [&function](OpReader &op) {
      importFunction(op, function);
    };
  addUnaryImporters(importers);
  importers["bitwise_and"] = importBinary<BitwiseAndOp>;
  importers["bitwise_or"] = importBinary<BitwiseOrOp>;
  importers["bitwise_xor"] = importBinary<BitwiseXorOp>;
  importers["elementwise_add"] = importBinary<AddOp, LogicalOrOp>;
  importers["elementwise_div"] = importBinary<DivideOp>;
  importers["elementwise_floordiv"] = importBinary<FloorDivideOp>;
  importers["elementwise_fmax"] = importSkippingNan<MaximumOp>;
  importers["elementwise_fmin"] = importSkippingNan<MinimumOp>;
  importers["elementwise_max"] = importBinary<MaximumOp>;
  importers["elementwise_min"] = importBinary<MinimumOp>;
  importers["elementwise_mod"] = importBinary<RemainderOp>;
  importers["elementwise_mul"] = importBinary<MultiplyOp, LogicalAndOp>;
  importers["elementwise_pow"] = importBinary<PowOp>;
  importers["elementwise_sub"] = importBinary<SubtractOp>;
  importers["equal"] = importBinary<EqualOp>;
  importers["greater_equal"] = importBinary<GreaterEqualOp>;
  importers["greater_than"] = importBinary<GreaterThanOp>;
  importers["less_equal"] = importBinary<LessEqualOp>;
  importers["less_than"] = importBinary<LessThanOp>;
  importers["logical_and"] = importLogical<LogicalAndOp>;
  importers["logical_or"] = importLogical<LogicalOrOp>;
  importers["logical_xor"] = importLogical<LogicalXorOp>;
  importers["not_equal"] = importBinary<NotEqualOp>;

  importers["bitwise_right_shift"] = importRightShift;
  importers["equal_all"] = importEqualAll;
  importers["prelu"] = importPRelu;
  importers["swiglu"] = importSwiglu;
  importers["allclose"] = [](OpReader &op) {
    op.output("Out", readClose(op).apply<AllOp>());
  };
  importers["isclose"] = [](OpReader &op) { op.output("Out", readClose(op)); };
  importers["atan2"] = [](OpReader &op) {
    Expr y = op.input("X1");
    if (!isFloat(y))
      y = y.cast(op.getBuilder().getF64Type());
    op.output("Out", y.apply<Atan2Op>({y.like(op.input("X2"))}));
  };
  importers["bitwise_left_shift"] = [](OpReader &op) {
    op.ignore({"is_arithmetic"});
    op.output("out", op.input("x").apply<BitwiseLeftShiftOp>({op.input("y")}));
  };
  importers["elementwise_heaviside"] = [](OpReader &op) {
    auto [x, y] = readAligned(op);
    op.output("Out", where(equal(x, 0), y, x.like(0 < x)));
  };
  importers["masked_fill"] = [](OpReader &op) {
    Expr x = op.input("x"), value = x.like(op.input("value"));
    Expr mask = op.input("mask").cast(op.getI1());
    bool isNumber =
        value.count().getLiteral() == 1 || std::max(x.rank(), mask.rank()) == 0;
    op.output("out", where(mask, isNumber ? value.reshape({}) : value, x));
  };
  importers["sum"] = [](OpReader &op) {
    Exprs terms = op.someInputs("X");
    op.output("Out",
              std::accumulate(terms.begin() + 1, terms.end(), terms.front()));
  };
  importers["where"] = [](OpReader &op) {
    op.output("Out",
              where(op.input("Condition"), op.input("X"), op.input("Y")));
  };
}
