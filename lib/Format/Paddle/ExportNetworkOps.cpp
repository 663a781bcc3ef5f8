// Writes matrix products, norms, recurrent layers and window ops.

#include "OpWriter.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"
#include "paddle-mlir/Format/Paddle/Export.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = SmallVector<int64_t>;

/// Paddle's norms refuse a larger one.
constexpr float maxEpsilon = 1e-3F;

bool paddle::staysWholeInPaddle(Operation *op) {
  if (op->hasTrait<OnlyDecomposed>() ||
      !isa<RankedTensorType>(op->getResult(0).getType()))
    return false;
  auto isInRange = [](auto norm) {
    return norm.getEpsilon() >= 0 && norm.getEpsilon() <= maxEpsilon;
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<LinearOp, AttentionOp, LogSoftmaxOp, RmsNormOp>(
          [](auto) { return false; })
      .Case([&](LayerNormOp norm) {
        return isInRange(norm) && !norm.getResidual();
      })
      .Case<BatchNormOp, GroupNormOp, InstanceNormOp>([&](auto norm) {
        return isInRange(norm) && getRank(norm.getX()) <= 5;
      })
      .Default(true);
}

static Expr spell(MatmulOp op, OpWriter &w) {
  return w.unary("matmul_v2")
      .input("Y", w.operand(1))
      .attr("trans_x", op.getTransposeX())
      .attr("trans_y", op.getTransposeY())
      .create();
}

static Expr spell(SoftmaxOp op, OpWriter &w) {
  return w.unary("softmax").integer("axis", op.getAxis()).create();
}

static NativeOp normOp(OpWriter &w, const Expr &scale, const Expr &bias,
                       double epsilon, ArrayRef<StringRef> statistics) {
  return w.native(w.op->getName().stripDialect(), "Y")
      .unused(statistics, scale.type())
      .input("X", w.operand(0))
      .input("Scale", scale)
      .input("Bias", bias)
      .real("epsilon", epsilon);
}

static Expr spell(BatchNormOp op, OpWriter &w) {
  return normOp(w, w.operand(3), w.operand(4), op.getEpsilon(),
                {"MeanOut", "VarianceOut", "SavedMean", "SavedVariance"})
      .input("Mean", w.operand(1))
      .input("Variance", w.operand(2))
      .attr("is_test", true)
      .real("momentum", 0.9)
      .text("data_layout", "NCHW")
      .attr("use_global_stats", true)
      .attr("trainable_statistics", false)
      .create();
}

static Expr spell(GroupNormOp op, OpWriter &w) {
  return normOp(w, w.operand(1), w.operand(2), op.getEpsilon(),
                {"Mean", "Variance"})
      .integer("groups", op.getGroups())
      .text("data_layout", "NCHW")
      .create();
}

static Expr spell(InstanceNormOp op, OpWriter &w) {
  return normOp(w, w.operand(1), w.operand(2), op.getEpsilon(),
                {"SavedMean", "SavedVariance"})
      .create();
}

static Expr spell(LayerNormOp op, OpWriter &w) {
  Expr x = w.operand(0);
  int64_t axis = x.axis(op.getBeginNormAxis());
  auto weight = [&](unsigned position) {
    return w.operand(position).expand(x.sizes(axis)).flatten();
  };
  return normOp(w, weight(1), weight(2), op.getEpsilon(), {"Mean", "Variance"})
      .integer("begin_norm_axis", axis)
      .create();
}

/// Paddle's op runs backward only beside a forward pass, so a reversed layer
/// turns each sequence around before and after it.
static Expr spell(RnnOp op, OpWriter &w) {
  Expr x = w.operand(0), state = w.wrap(op.getState()),
       lengths = w.wrap(op.getLengths());
  auto turn = [&](const Expr &sequences) {
    if (!op.getReverse() || !lengths)
      return op.getReverse() ? buildFlip(sequences, 0) : sequences;
    Expr step = Expr::iota(w, x.size(0)).unsqueeze(1);
    return sequences.takeAlong(where(step < lengths, lengths - 1 - step, step)
                                   .unsqueeze(2)
                                   .expand(sequences.sizes()),
                               0);
  };
  std::optional<double> inputs = w.operand(1).size(1).getLiteral(),
                        hidden = w.operand(2).size(1).getLiteral();
  if (!inputs || !hidden)
    return w.wrap(w.fail("rnn needs weights of static shape"));
  SmallVector<Value> states = {state.slice(0, 0, 1)};
  if (op.getMode() == "LSTM")
    states.push_back(state.slice(0, 1, 2));
  if (w.hasFailed())
    return w.wrap({});
  Ints shape(w.getType().getShape());
  shape[0] = cast<ShapedType>(op.getX().getType()).getDimSize(0);
  NativeOp native(w, "rnn");
  native.input("Input", turn(x))
      .input("PreState", states)
      .input("WeightList", llvm::to_vector(op->getOperands().slice(1, 4)));
  if (lengths)
    native.input("SequenceLength", lengths.cast(w.getBuilder().getI32Type()));
  Exprs results = native.output("Out", w.getType().clone(shape))
                      .output("State", ValueRange(states).getTypes())
                      .unused({"DropoutState", "Reserve"},
                              w.getBuilder().getIntegerType(8, false))
                      .real("dropout_prob", 0)
                      .attr("is_bidirec", false)
                      .integer("input_size", static_cast<int64_t>(*inputs))
                      .integer("hidden_size", static_cast<int64_t>(*hidden))
                      .integer("num_layers", 1)
                      .text("mode", op.getMode())
                      .integer("seed", 0)
                      .attr("is_test", true)
                      .createAll();
  results.front() = turn(results.front());
  return concat(ArrayRef(results).drop_back(2), 0);
}

/// Symmetric paddings are written once, which is what every reader knows.
static NativeOp &addSteps(NativeOp &native, ArrayRef<int64_t> strides,
                          const std::optional<Ints> &paddings) {
  Ints all = paddings.value_or(Ints(2 * strides.size())), once;
  for (size_t i = 0; i < all.size() && all[i] == all[i + 1]; i += 2)
    once.push_back(all[i]);
  return native.integers("strides", strides)
      .integers("paddings", once.size() == strides.size() ? once : all)
      .text("padding_algorithm", paddings ? "EXPLICIT" : "SAME")
      .text("data_format", strides.size() == 2 ? "NCHW" : "NCDHW");
}

template <typename OpType>
static Expr finishConv(OpType op, OpWriter &w, NativeOp &native,
                       const std::optional<Ints> &paddings) {
  Expr x = w.operand(0);
  Expr y = addSteps(native, op.getStrides(), paddings)
               .input("Input", x)
               .input("Filter", w.operand(1))
               .integers("dilations", op.getDilations())
               .integer("groups", op.getGroups())
               .create();
  return op.getBias() ? y + w.operand(2).alignAt(1, x.rank()) : y;
}

template <typename OpType>
static Expr spellConv(OpType op, OpWriter &w) {
  auto window = op.getWindow(w.getShapes());
  bool isDepthwise = window.size() == 2 && op.getGroups() > 1 &&
                     w.operand(1).size(1).getLiteral() == 1;
  NativeOp native =
      w.native(isDepthwise ? "depthwise_conv2d" : op->getName().stripDialect(),
               "Output");
  return finishConv(op, w, native, getStaticPaddings(window));
}

template <typename OpType>
static Expr spellConvTranspose(OpType op, OpWriter &w) {
  Ints extra = op.getOutputPadding();
  if (extra == Ints(extra.size(), 0))
    extra.clear();
  NativeOp native = w.native(op->getName().stripDialect(), "Output")
                        .integers("output_padding", extra)
                        .integers("output_size", {});
  return finishConv(op, w, native, op.getPaddings());
}

template <typename OpType>
static Expr spellPool(OpType op, OpWriter &w) {
  Ints strides = op.getStrides();
  std::optional<Ints> paddings = op.getPaddings();
  bool ceils = op.getCeilMode() && op.getPaddingAlgorithm() == "EXPLICIT";
  if (!op.getAdaptive())
    paddings = getStaticPaddings(op.getWindow(w.getShapes()));
  Ints kernel = op.getKernelSize();
  bool isGlobal = op.getAdaptive() && kernel == Ints(kernel.size(), 1);
  // Paddle's plain max pool pays no heed to `adaptive`.
  if (op.getAdaptive() && !isGlobal && op.getPoolingType() == "max")
    return w
        .unary(("max_" + op->getName().stripDialect() + "_with_index").str())
        .output("Mask", w.getType().clone(w.getBuilder().getI32Type()))
        .integers("ksize", kernel)
        .integers("strides", Ints(kernel.size(), 1))
        .integers("paddings", Ints(kernel.size(), 0))
        .attr("global_pooling", false)
        .attr("adaptive", true)
        .attr("ceil_mode", false)
        .create();
  NativeOp native = w.unary(op->getName().stripDialect());
  return addSteps(native, strides, paddings)
      .integers("ksize", kernel)
      .text("pooling_type", op.getPoolingType())
      .attr("ceil_mode", ceils)
      .attr("exclusive", op.getExclusive() || op.getAdaptive())
      .attr("adaptive", op.getAdaptive() && !isGlobal)
      .attr("global_pooling", isGlobal)
      .create();
}

static Expr spellInterp(OpWriter &w) {
  ResizeOptions options = getResizeOptions(w.op);
  StringRef method = options.mode == "nearest" ? "nearest" : "bilinear";
  NativeOp native = w.unary((method + "_interp_v2").str());
  std::optional<Ints> fixed;
  if (options.size)
    fixed = getKnownIntegers(w.wrap(options.size));
  if (options.size && !fixed)
    native.input("OutSize", w.cast(options.size, w.getBuilder().getI32Type()));
  return native.text("data_layout", "NCHW")
      .integer("out_d", -1)
      .integer("out_h", fixed ? fixed->front() : -1)
      .integer("out_w", fixed ? fixed->back() : -1)
      .attr("scale",
            std::vector<float>(options.scales.begin(), options.scales.end()))
      .text("interp_method", method)
      .attr("align_corners", options.coordinateMode == "align_corners")
      .integer("align_mode", options.coordinateMode == "asymmetric")
      .create();
}

Value paddle::spellNetworkOp(OpWriter &w) {
  return llvm::TypeSwitch<Operation *, Value>(w.op)
      .Case<MatmulOp, SoftmaxOp, BatchNormOp, GroupNormOp, InstanceNormOp,
            LayerNormOp, RnnOp>([&](auto op) -> Value { return spell(op, w); })
      .Case<Conv2dOp, Conv3dOp>(
          [&](auto op) -> Value { return spellConv(op, w); })
      .Case<Conv2dTransposeOp, Conv3dTransposeOp>(
          [&](auto op) -> Value { return spellConvTranspose(op, w); })
      .Case<Pool2dOp, Pool3dOp>(
          [&](auto op) -> Value { return spellPool(op, w); })
      .Case<NearestInterpOp, BilinearInterpOp>(
          [&](Operation *) -> Value { return spellInterp(w); })
      .Default(Value());
}
