// The ops on 8-bit tensors that onnxruntime's quantizer and optimizer write.

#include "Definitions.h"
#include "Quantized.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static Expr getScale(Node &n, unsigned input) {
  Expr scale = asScalar(n[input]);
  return scale.rank() == 0 && getZero(n, input + 1, scale.type()).rank() == 0
             ? scale
             : n.fail("its input " + Twine(input) +
                      " must be one scale, with one zero point");
}

/// The floats of an input that its scale and its zero point follow.
static Expr read(Node &n, unsigned input) {
  return n[input].apply<DequantizeOp>(
      {getScale(n, input + 1), getZero(n, input + 2, n[input].type())});
}

/// `y` with the scale at this input and the zero point after it.
static Exprs write(Node &n, const Expr &y, unsigned scale) {
  return {quantize(y, getScale(n, scale), getZero(n, scale + 1, n[0].type()))};
}

static Expr withChannelsFirst(Node &n, const Expr &x,
                              function_ref<Expr(const Expr &)> build) {
  return n.getInt("channels_last") ? build(x.moveAxis(-1, 1)).moveAxis(1, -1)
                                   : build(x);
}

static Exprs averagePool(Node &n) {
  auto pool = [&](const Expr &x) { return buildAveragePool(n, x); };
  return write(n, withChannelsFirst(n, read(n, 0), pool), 3);
}

static Exprs globalAveragePool(Node &n) {
  auto pool = [](const Expr &x) {
    return x.reduce<MeanOp>(range(2, x.rank()), /*keepdim=*/true);
  };
  return write(n, withChannelsFirst(n, read(n, 0), pool), 3);
}

static Exprs concatenate(Node &n) {
  if (n.op->getNumOperands() % 3 != 2)
    return {n.fail("each of its parts needs a scale and a zero point")};
  Exprs parts;
  for (unsigned input = 2; input < n.op->getNumOperands(); input += 3)
    parts.push_back(read(n, input));
  return write(n, concat(parts, n.getInt("axis")), 0);
}

/// Before opset 13, a softmax spans all axes from its own on.
static Exprs softmax(Node &n) {
  Expr x = read(n, 0);
  int64_t axis = x.axis(n.getInt("axis"));
  Expr rows = n.getInt("opset") < 13 ? x.flatten(axis, -1) : x;
  return write(
      n, rows.apply<SoftmaxOp>({}, {{"axis", axis}}).reshape(x.sizes()), 3);
}

static Exprs gemm(Node &n) {
  if (!n.requireRank(0, {2}) || !n.requireRank(3, {2}))
    return {};
  auto matrix = [&](unsigned input, StringRef flag) {
    return n.getInt(flag) ? n[input].transpose({1, 0}) : n[input];
  };
  Expr sums = multiplyIntegers(n, matrix(0, "transA"), matrix(3, "transB"),
                               n[2], n[5]),
       factor = getScale(n, 1) * n.getFloat("alpha") * asScalar(n[4]);
  if (n.has(6))
    sums = sums + n[6];
  if (!n.has(7))
    return {rescale(sums, factor)};
  return {quantize(rescale(sums, factor / getScale(n, 7)), 1,
                   getZero(n, 8, n[0].type()))};
}

static Exprs withBias(Node &n, const Expr &y, unsigned bias) {
  return {n.has(bias) ? y + n[bias] : y};
}

std::vector<Definition> from_onnx::defineQuantizedLayers() {
  Attribute none;
  StringRef notSet = "NOTSET";
  return {
      {"com.microsoft.QuantizeLinear",
       {0, 1},
       3,
       {{"axis", 1}},
       [](Node &n) { return Exprs{convertQuantize(n)}; }},
      {"com.microsoft.DequantizeLinear",
       {0, 1},
       3,
       {{"axis", 1}},
       [](Node &n) { return Exprs{convertDequantize(n)}; }},
      {"com.microsoft.QLinearAdd",
       {0, 1, 3, 4, 6},
       8,
       {},
       [](Node &n) { return write(n, read(n, 0) + read(n, 3), 6); }},
      {"com.microsoft.QLinearMul",
       {0, 1, 3, 4, 6},
       8,
       {},
       [](Node &n) { return write(n, read(n, 0) * read(n, 3), 6); }},
      {"com.microsoft.QLinearSigmoid",
       {0, 1, 3},
       5,
       {},
       [](Node &n) { return write(n, read(n, 0).apply<SigmoidOp>(), 3); }},
      {"com.microsoft.QLinearLeakyRelu",
       {0, 1, 3},
       5,
       {{"alpha", 0.01}},
       [](Node &n) {
         return write(n,
                      read(n, 0).apply<LeakyReluOp>(
                          {}, {{"negative_slope", n.getFloat("alpha")}}),
                      3);
       }},
      {"com.microsoft.QLinearWhere",
       {0, 1, 2, 3, 4, 5, 6, 7, 8},
       9,
       {},
       [](Node &n) {
         return write(n, where(n[0], read(n, 1), read(n, 4)), 7);
       }},
      {"com.microsoft.QLinearSoftmax",
       {0, 1, 3, 4},
       5,
       {{"axis", -1}, {"opset", 13}},
       softmax},
      {"com.microsoft.QLinearConcat",
       {0, 1, 2, 3, 4},
       UINT_MAX,
       {{"axis", none}},
       concatenate},
      {"com.microsoft.QLinearGlobalAveragePool",
       {0, 1, 2, 3, 4},
       5,
       {{"channels_last", 0}},
       globalAveragePool},
      {"com.microsoft.QLinearAveragePool",
       {0, 1, 3},
       5,
       {{"auto_pad", notSet},
        {"ceil_mode", 0},
        {"channels_last", 0},
        {"count_include_pad", 0},
        {"kernel_shape", none},
        {"pads", none},
        {"strides", none}},
       averagePool},
      {"com.microsoft.QLinearConv",
       {0, 1, 2, 3, 4, 5, 6, 7},
       9,
       {{"auto_pad", notSet},
        {"channels_last", 0},
        {"dilations", none},
        {"group", 1},
        {"kernel_shape", none},
        {"pads", none},
        {"strides", none}},
       [](Node &n) {
         return Exprs{withChannelsFirst(
             n, n[0], [&](const Expr &x) { return buildQLinearConv(n, x); })};
       }},
      {"com.microsoft.QGemm",
       {0, 1, 2, 3, 4, 5},
       9,
       {{"alpha", 1.0}, {"transA", 0}, {"transB", 0}},
       gemm},
      {"com.microsoft.DynamicQuantizeMatMul",
       {0, 1, 2},
       5,
       {},
       [](Node &n) {
         return withBias(n, multiplyDynamically(n, n[0], n[1], n[2], n[3]), 4);
       }},
      {"com.microsoft.MatMulIntegerToFloat",
       {0, 1, 2, 3},
       7,
       {},
       [](Node &n) {
         Expr y = rescale(multiplyIntegers(n, n[0], n[1], n[4], n[5]),
                          asScalar(n.wide(2)) * asScalar(n.wide(3)));
         return withBias(n, n[2].like(y), 6);
       }},
      {"com.microsoft.DynamicQuantizeLSTM",
       {0, 1, 2, 8, 9, 10, 11},
       12,
       {{"activation_alpha", none},
        {"activation_beta", none},
        {"activations", none},
        {"clip", none},
        {"direction", StringRef("forward")},
        {"hidden_size", none},
        {"input_forget", 0}},
       buildQuantizedLstm},
  };
}
