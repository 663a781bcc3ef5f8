// The activations, products and norms that onnxruntime's optimizers write.

#include "Definitions.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

/// The first input, plus the one at `bias` if that is given.
static Expr addBias(Node &n, unsigned bias) {
  return n.has(bias) ? n[0] + n[bias] : n[0];
}

/// The `activation` of a FusedConv or FusedGemm, with its parameters.
static Expr activate(Node &n, const Expr &x, ArrayRef<float> parameters) {
  StringRef name = n.getString("activation");
  auto get = [&](size_t position) -> double {
    if (position < parameters.size())
      return parameters[position];
    n.fail("its activation " + name + " lacks a parameter");
    return 0;
  };
  using Build = std::function<Expr()>;
  return llvm::StringSwitch<Build>(name)
      .Case("", [&] { return x; })
      .Case("Relu", [&] { return x.apply<ReluOp>(); })
      .Case("Tanh", [&] { return x.apply<TanhOp>(); })
      .Case("Sigmoid", [&] { return x.apply<SigmoidOp>(); })
      .Case("Softplus", [&] { return x.apply<SoftplusOp>(); })
      .Case("Softsign", [&] { return x.apply<SoftsignOp>(); })
      .Case("HardSwish", [&] { return x.apply<HardSwishOp>(); })
      .Case("Elu", [&] { return x.apply<EluOp>({}, {{"alpha", get(0)}}); })
      .Case("LeakyRelu",
            [&] {
              return x.apply<LeakyReluOp>({}, {{"negative_slope", get(0)}});
            })
      .Case("ThresholdedRelu",
            [&] {
              return x.apply<ThresholdedReluOp>({}, {{"threshold", get(0)}});
            })
      .Case("Clip",
            [&] {
              return x.apply<ClipOp>({}, {{"min", get(0)}, {"max", get(1)}});
            })
      .Case("HardSigmoid",
            [&] {
              return x.apply<HardSigmoidOp>(
                  {}, {{"slope", get(0)}, {"offset", get(1)}});
            })
      .Case("Selu",
            [&] {
              return x.apply<SeluOp>({},
                                     {{"alpha", get(0)}, {"scale", get(1)}});
            })
      .Default([&] {
        return n.fail("its activation '" + name + "' is not supported");
      })();
}

static Exprs fusedConv(Node &n) {
  auto listed = dyn_cast_if_present<ArrayAttr>(
      onnx::getNodeAttr(n.op, "activation_params"));
  Expr y = buildConv(n, n[0], n[1], n[2]);
  return {activate(n, n.has(3) ? y + n[3] : y,
                   listed && llvm::all_of(listed, llvm::IsaPred<FloatAttr>)
                       ? getFloats(listed)
                       : SmallVector<float>())};
}

static Exprs fusedGemm(Node &n) {
  SmallVector<float> parameters;
  for (StringRef name :
       {"activation_alpha", "activation_beta", "activation_gamma"})
    if (n.has(name))
      parameters.push_back(static_cast<float>(n.getFloat(name)));
  return {activate(n, buildGemm(n), parameters)};
}

static Exprs fusedMatMul(Node &n) {
  // With `transBatch`, the rows are on the first axis and not the last but one.
  auto read = [&](unsigned input, StringRef movesRows) {
    return n.getInt(movesRows) ? n[input].moveAxis(0, -2) : n[input];
  };
  Expr y = read(0, "transBatchA")
               .apply<MatmulOp>({read(1, "transBatchB")},
                                {{"transpose_x", n.getInt("transA") != 0},
                                 {"transpose_y", n.getInt("transB") != 0}});
  double alpha = n.getFloat("alpha");
  return {alpha == 1 ? y : y.apply<ScaleOp>({}, {{"scale", alpha}})};
}

static Expr layerNorm(Node &n, const Expr &x, unsigned scale, unsigned bias) {
  return x.apply<LayerNormOp>(
      {n[scale], n.has(bias) ? n[bias] : n.full(0, x.type())},
      {{"epsilon", n.getFloat("epsilon")}});
}

// The outputs between the first and the last hold statistics for training.
static Exprs skipLayerNorm(Node &n) {
  Expr sum = addBias(n, 4) + n[1];
  return {layerNorm(n, sum, 2, 3), Expr(n.b, Value()), Expr(n.b, Value()), sum};
}

static Exprs skipRmsNorm(Node &n) {
  Expr sum = addBias(n, 3) + n[1];
  return {sum.apply<RmsNormOp>({n[2]}, {{"epsilon", n.getFloat("epsilon")}}),
          Expr(n.b, Value()), Expr(n.b, Value()), sum};
}

static Exprs rmsNorm(Node &n) {
  Expr x = n[0].type() == n[1].type() ? n[0] : n.wide(0);
  return {n[1].like(x.apply<RmsNormOp>(
      {x.like(n[1])}, {{"epsilon", n.getFloat("epsilon")},
                       {"begin_norm_axis", n.getInt("axis")}}))};
}

static Exprs embedLayerNorm(Node &n) {
  if (!n.requireRank(0, {2}) || n.has(1) != n.has(4))
    return {n.fail("it takes segment ids and their table, or neither")};
  Expr sum =
      n[2].gather(n[0]) + n[3].gather(n.has(8) ? n[8] : n.iota(n[0].size(1)));
  if (n.has(1))
    sum = sum + n[4].gather(n[1]);
  Type i32 = n.b.getBuilder().getI32Type();
  Expr lengths = n.has(7) ? equal(n[7], 1).cast(i32).sum({1})
                          : n.full(0, i32, {n[0].size(0)});
  return {layerNorm(n, sum, 5, 6), lengths, sum};
}

std::vector<Definition> from_onnx::defineFusedLayers() {
  Attribute none;
  std::vector<Setting> matmul = {{"alpha", 1.0},
                                 {"transA", 0},
                                 {"transB", 0},
                                 {"transBatchA", 0},
                                 {"transBatchB", 0}};
  return {
      {"com.microsoft.Gelu",
       {0},
       1,
       {},
       [](Node &n) { return Exprs{n[0].apply<GeluOp>()}; }},
      {"com.microsoft.BiasGelu",
       {0, 1},
       2,
       {},
       [](Node &n) { return Exprs{addBias(n, 1).apply<GeluOp>()}; }},
      {"com.microsoft.FastGelu",
       {0},
       2,
       {},
       [](Node &n) {
         return Exprs{addBias(n, 1).apply<GeluOp>({}, {{"approximate", true}})};
       }},
      {"com.microsoft.QuickGelu",
       {0},
       1,
       {{"alpha", 1.702}},
       [](Node &n) {
         double alpha = n.getFloat("alpha");
         return Exprs{alpha == 1
                          ? n[0].apply<SiluOp>()
                          : n[0].apply<QuickGeluOp>({}, {{"alpha", alpha}})};
       }},
      {"com.microsoft.FusedMatMul", {0, 1}, 2, matmul, fusedMatMul},
      {"com.microsoft.TransposeMatMul", {0, 1}, 2, matmul, fusedMatMul},
      {"com.microsoft.FusedConv",
       {0, 1},
       4,
       {{"activation", none},
        {"activation_params", none},
        {"auto_pad", StringRef("NOTSET")},
        {"dilations", none},
        {"group", 1},
        {"kernel_shape", none},
        {"pads", none},
        {"strides", none}},
       fusedConv},
      {"com.microsoft.FusedGemm",
       {0, 1},
       3,
       {{"activation", none},
        {"activation_alpha", none},
        {"activation_beta", none},
        {"activation_gamma", none},
        {"alpha", 1.0},
        {"beta", 1.0},
        {"transA", 0},
        {"transB", 0}},
       fusedGemm},
      {"com.microsoft.SkipLayerNormalization",
       {0, 1, 2},
       5,
       {{"epsilon", 1e-12}},
       skipLayerNorm},
      {"com.microsoft.SkipSimplifiedLayerNormalization",
       {0, 1, 2},
       4,
       {{"epsilon", 1e-12}},
       skipRmsNorm},
      {"onnx.SimplifiedLayerNormalization",
       {0, 1},
       2,
       {{"axis", -1}, {"epsilon", 1e-5}, {"stash_type", 1}},
       rmsNorm},
      {"com.microsoft.EmbedLayerNormalization",
       {0, 2, 3, 5, 6},
       9,
       {{"epsilon", 1e-12}, {"mask_index_type", 1}},
       embedLayerNorm},
  };
}
