// Paddle's quantization, as PaddleSlim trains and calibrates it.
//
// Paddle holds quantized numbers as floats, and its "scale" is the magnitude
// that the largest number stands for. Numbers of 8 bits become
// `paddle.quantize` and `paddle.dequantize` here. Others stay formulas.

#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/Quantize.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr double mostOfByte = 127;

static double getMost(int64_t bits) {
  return std::exp2(static_cast<double>(bits) - 1) - 1;
}

static Expr zerosFor(const Expr &step) {
  GraphBuilder &b = step.getBuilder();
  Expr zero(b, b.full({}, b.getBuilder().getI8Type(), {}));
  return step.rank() == 0 ? zero : zero.expand(step.sizes());
}

/// The bytes that `numbers` are, if they were just quantized or are constant.
static Expr findBytes(const Expr &numbers) {
  GraphBuilder &b = numbers.getBuilder();
  if (b.hasFailed())
    return {};
  Type byte = b.getBuilder().getI8Type();
  auto widened = Value(numbers).getDefiningOp<CastOp>();
  if (Expr source = widened ? numbers.wrap(widened.getX()) : numbers;
      source.type() == byte)
    return source;
  std::optional<HostTensor> constant = HostTensor::get(Value(numbers));
  if (!constant)
    return {};
  HostTensor bytes(constant->getType().clone(byte));
  for (int64_t i = 0; i < bytes.size(); ++i) {
    double value = constant->getReal(i);
    Number whole = Number::get(value, byte);
    if (static_cast<double>(whole.integer) != value)
      return {};
    bytes.set(i, whole);
  }
  return numbers.wrap(b.constant(bytes));
}

static Expr dequantize(const Expr &numbers, const Expr &scale, double most) {
  Expr bytes = findBytes(numbers), step = scale / most;
  return bytes ? bytes.apply<DequantizeOp>({step, zerosFor(step)})
               : scale.like(numbers) * scale / most;
}

/// `round_type` 0 rounds halves to even, and 1 away from zero, and then leaves
/// the lowest number unused.
static Expr quantize(const Expr &x, const Expr &scale, double most,
                     bool roundsAway, bool mayExceed = true) {
  Expr safe = where(scale <= 1e-30, scale + 1e-6, scale);
  if (most != mostOfByte)
    return clamp(
        (most * (1 / safe) * x).apply<RoundOp>({}, {{"half_away", roundsAway}}),
        roundsAway ? -most : -most - 1, most);
  Expr step = safe / most;
  return x.like((roundsAway && mayExceed ? clamp(x, 0 - scale, scale) : x)
                    .apply<QuantizeOp>({step, zerosFor(step)},
                                       {{"half_away", roundsAway}}));
}

/// With the rank of `x`, or rank 0 if `axis` is negative.
static Expr alignScale(OpReader &op, const Expr &scale, const Expr &x,
                       int64_t axis) {
  Expr wanted = axis < 0 ? 1 : x.size(axis);
  if (std::optional<double> count = scale.count().getLiteral();
      count && wanted.getLiteral() && count != wanted.getLiteral() &&
      count != 1)
    return op.reject("has " + Twine(std::llround(*count)) +
                     " scales, but needs " +
                     Twine(std::llround(*wanted.getLiteral())));
  return axis < 0 ? scale.reshape({})
                  : scale.reshape({-1}).alignAt(0, x.rank()).moveAxis(0, axis);
}

/// Paddle pays no heed to the zero point.
static void importLinear(OpReader &op, bool quantizes) {
  op.ignore({"ZeroPoint", "InAccum", "InState", "moving_rate", "qmin"});
  Expr x = op.input("X"),
       scale = alignScale(op, op.input("Scale"), x, op.getInt("quant_axis", 0));
  double most = op.getReal("qmax", getMost(op.getInt("bit_length", 8)));
  bool roundsAway = op.getInt("round_type", 0) != 0;
  if (!op.getBool("is_test", true) || most == 448 || most == 57344)
    op.refuse("is_test = false or 8-bit floats");
  op.output("Y", op.getBool("only_observer", false) ? scale.like(x)
                 : quantizes ? quantize(scale.like(x), scale, most, roundsAway)
                             : dequantize(x, scale, most));
}

/// One of the `fake_*quantize_*` ops that quantize, and may dequantize again.
/// Its name says where its scale comes from.
static void importFakeQuantize(OpReader &op) {
  op.ignore({"InAccum", "InState", "Iter", "moving_rate", "window_size"});
  StringRef name = op.getType();
  bool isStored = name.contains("range") || name.contains("moving_average"),
       isByChannel = name.contains("channel_wise");
  Expr x = op.input("X"), scale;
  if (isStored) {
    if (!op.getBool("is_test", false))
      op.refuse("is_test = false (save the model in eval mode)");
    scale = alignScale(op, op.input("InScale"), x, -1);
  } else {
    // Paddle then reads the scales from where it would have written them.
    if (name == "fake_channel_wise_quantize_abs_max" &&
        op.getBool("is_test", false))
      op.refuse("is_test = true");
    auto axes = llvm::to_vector(llvm::seq(x.rank()));
    if (isByChannel)
      llvm::erase(axes, x.axis(op.getInt("quant_axis", 0)));
    scale = x.apply<AbsOp>().reduce<MaxOp>(axes, /*keepdim=*/isByChannel);
  }
  double most = getMost(op.getInt("bit_length", 8));
  Expr numbers =
      quantize(x, scale, most, op.getInt("round_type", 1) != 0, isStored);
  op.output("Out", name.contains("dequantize")
                       ? dequantize(numbers, scale, most)
                       : numbers);
  if (!isStored)
    op.sideOutput("OutScale", [&] { return scale.reshape({-1}); });
}

/// The views that lead to `value`, again on what `replace` gives for the tensor
/// below them. Null if that is null.
static Expr belowViews(const Expr &value,
                       function_ref<Expr(const Expr &)> replace) {
  Operation *view = Value(value).getDefiningOp();
  if (!isa_and_present<FlattenOp, ReshapeOp, SqueezeOp, UnsqueezeOp>(view))
    return replace(value);
  Expr source = belowViews(value.wrap(view->getOperand(0)), replace);
  if (!source)
    return {};
  SmallVector<Value> operands(view->getOperands());
  operands.front() = source;
  return value.wrap(value.getBuilder().rebuild(view, operands));
}

/// A calibrated model multiplies whole numbers, and scales their sums `y`. That
/// becomes the product of two dequantized tensors. `weightStep` has rank 0, or
/// is a vector for `axis` of `y`.
static Expr scaleSums(const Expr &y, const Expr &inputStep,
                      const Expr &weightStep, int64_t axis) {
  auto scaleOperands = [&](const Expr &sums) -> Expr {
    Operation *product = Value(sums).getDefiningOp();
    auto matmul = dyn_cast_if_present<MatmulOp>(product);
    bool fits = matmul
                    ? !matmul.getTransposeY() && axis == y.rank() - 1 &&
                          getRank(matmul.getY()) == 2 &&
                          y.size(-1).getLiteral() == sums.size(-1).getLiteral()
                    : isa_and_present<Conv2dOp>(product) && axis == 1 &&
                          product == Value(y).getDefiningOp();
    if (!product || product->getNumOperands() != 2 || !fits)
      return {};
    Expr weights = belowViews(y.wrap(product->getOperand(1)), findBytes),
         x = belowViews(y.wrap(product->getOperand(0)), findBytes);
    if (!weights || !x)
      return {};
    Expr step = weightStep.rank() == 0 ? weightStep
                : matmul               ? weightStep.unsqueeze({0})
                                       : weightStep.alignAt(0, 4);
    return y.wrap(y.getBuilder().rebuild(
        product, {x.apply<DequantizeOp>({inputStep, zerosFor(inputStep)}),
                  weights.apply<DequantizeOp>({step, zerosFor(step)})}));
  };
  if (Expr scaled =
          y.getBuilder().hasFailed() ? y : belowViews(y, scaleOperands))
    return scaled;
  return y * inputStep *
         (weightStep.rank() == 0 ? weightStep
                                 : weightStep.alignAt(axis, y.rank()));
}

static void importFakeDequantize(OpReader &op) {
  Expr x = op.input("X"), scale = alignScale(op, op.input("Scale"), x, -1);
  double most = op.getReal("max_range", 0);
  Operation *source = op.hasFailed() ? nullptr : Value(x).getDefiningOp();
  op.output("Out", isa_and_present<Conv2dOp, MatmulOp, ReshapeOp>(source)
                       ? scaleSums(x, scale / mostOfByte,
                                   scale.like(mostOfByte / most),
                                   isa<Conv2dOp>(source) ? 1 : x.rank() - 1)
                       : dequantize(x, scale, most));
}

/// With one scale it follows weights, and with two their product.
static void importChannelDequantize(OpReader &op) {
  Expr x = op.input("X");
  Exprs scales = op.someInputs("Scales");
  OpReader::Ints bits = op.getInts("quant_bits", {8});
  int64_t weightAxis = op.getInt("quant_axis", 0),
          axis = std::max<int64_t>(op.getInt("x_num_col_dims", 1), 1);
  if (scales.size() > 2 || bits.size() < scales.size())
    return (void)op.reject("needs one or two scales, and the bits of each");
  if (scales.size() == 1)
    return op.output("Out",
                     dequantize(x, alignScale(op, scales[0], x, weightAxis),
                                getMost(bits[0])));
  op.output("Out",
            scaleSums(x, alignScale(op, scales[1], x, -1) / getMost(bits[1]),
                      alignScale(op, scales[0], x, axis).reshape({-1}) /
                          getMost(bits[0]),
                      axis));
}

void paddle::addQuantizeImporters(OpImporters &importers) {
  importers["dequantize_linear"] = [](OpReader &op) {
    importLinear(op, /*quantizes=*/false);
  };
  importers["quantize_linear"] = [](OpReader &op) {
    importLinear(op, /*quantizes=*/true);
  };
  for (StringRef name : {"fake_quantize_abs_max", "fake_quantize_range_abs_max",
                         "fake_quantize_moving_average_abs_max",
                         "fake_channel_wise_quantize_abs_max",
                         "fake_quantize_dequantize_abs_max",
                         "fake_quantize_dequantize_moving_average_abs_max",
                         "fake_channel_wise_quantize_dequantize_abs_max"})
    importers[name] = importFakeQuantize;
  importers["fake_dequantize_max_abs"] = importFakeDequantize;
  importers["fake_channel_wise_dequantize_max_abs"] = importChannelDequantize;
  importers["moving_average_abs_max_scale"] = [](OpReader &op) {
    op.ignore({"InAccum", "InState", "moving_rate"});
    Expr x = op.input("X");
    op.sideOutput("Out", [&] { return x; });
  };
}
