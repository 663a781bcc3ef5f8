// The convolutions, pools and resizes that Paddle lacks, or computes
// differently.

#include "Legalize.h"
#include "OpWriter.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = SmallVector<int64_t>;

/// The op on `x`, which is padded already.
static Value withoutPadding(Operation *op, const Expr &x) {
  SmallVector<Value> operands = op->getOperands();
  operands.front() = x;
  SmallVector<Setting> settings;
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (!attribute.getName().getValue().starts_with("padding"))
      settings.push_back({attribute.getName(), attribute.getValue()});
  return x.getBuilder().create(op->getName(), operands, settings);
}

/// Paddle's SAME puts the odd extra last, and drops the dilation.
template <typename OpType>
static Value legalizeConv(OpType op, GraphBuilder &b) {
  auto window = op.getWindow(b.getShapes());
  bool isLower = op.getPaddingAlgorithm() == "SAME_LOWER";
  if (getStaticPaddings(window) ||
      (!isLower && op.getDilations() == Ints(window.size(), 1)))
    return {};
  Expr x(b, op.getX());
  Exprs amounts(4, 0);
  for (auto [i, axis] : llvm::enumerate(window)) {
    Expr total = max(static_cast<double>((axis.kernel - 1) * axis.dilation) -
                         remainder(x.size(static_cast<int64_t>(i) + 2) - 1,
                                   static_cast<double>(axis.stride)),
                     Expr(0));
    Expr before = floorDivide(total + isLower, 2);
    amounts.append({before, total - before});
  }
  return withoutPadding(op,
                        buildPad(x, Expr::list(b, amounts), PadMode::Constant));
}

template <typename OpType>
static Value legalizePool(OpType op, GraphBuilder &b) {
  if (op.getAdaptive())
    return {};
  auto window = op.getWindow(b.getShapes());
  std::optional<Ints> paddings = getStaticPaddings(window);
  bool isExplicit = op.getPaddingAlgorithm() == "EXPLICIT",
       trims = isExplicit && op.getCeilMode() && op.getTrimLastWindow(),
       countsPadding = op.getPoolingType() == "avg" && !op.getExclusive();
  bool differs = llvm::any_of(window, [&](const WindowAxis &axis) {
    return axis.dilation != 1 ||
           (trims && axis.padAfter.getOffset() + axis.stride > axis.kernel);
  });
  if (differs ||
      (!paddings && (op.getPaddingAlgorithm() != "SAME" || countsPadding)))
    return buildPoolByGather(b, op);
  // Paddle would count as much padding after an axis as before it.
  if (!countsPadding || llvm::all_of(window, [](const WindowAxis &axis) {
        return axis.padBefore == axis.padAfter;
      }))
    return {};
  if (!paddings || op.getCeilMode())
    return buildPoolByGather(b, op);
  paddings->insert(paddings->begin(), 4, 0);
  return withoutPadding(
      op,
      Expr(b, op.getX()).template apply<PadOp>({}, {{"paddings", *paddings}}));
}

/// Whether Paddle's op finds the same source coordinates.
static bool hasPaddleCoordinates(const ResizeOptions &options, Operation *op,
                                 GraphBuilder &b) {
  Shape from = b.getShapes().getShape(op->getOperand(0)),
        to = b.getShapes().getShape(op->getResult(0));
  StringRef mode = options.coordinateMode;
  auto holdsOnBoth = [](auto test) { return test(2) && test(3); };
  if (options.mode == "linear")
    return mode != "half_pixel" || holdsOnBoth([&](int axis) {
             return (to[axis] - 2).isNonNegative() ||
                    (!options.scales.empty() && options.scales[axis - 2] >= 2);
           });
  // Multiplying and dividing agree for a power of two.
  bool isExact = !options.divideByScale || holdsOnBoth([&](int axis) {
    auto factor = std::llround(to[axis].estimate() /
                               std::max(1.0, from[axis].estimate()));
    return mode == "asymmetric" && llvm::isPowerOf2_64(factor) &&
           from[axis] * factor == to[axis] &&
           (options.scales.empty() ||
            options.scales[axis - 2] == static_cast<float>(factor));
  });
  return isExact && (mode == "align_corners"
                         ? options.rounding == "round_prefer_ceil"
                         : mode == "asymmetric" && options.rounding == "floor");
}

/// Paddle multiplies a size by its scale in f64, and the op in f32. They agree
/// if neither rounds, or if the size is known and gives the same.
static bool scalesAlike(Dim size, float scale) {
  if (!size.isConstant())
    return scale * 256 == std::floor(scale * 256);
  return Dim::scale(size, scale) ==
         static_cast<int64_t>(static_cast<double>(size.getOffset()) * scale);
}

static Value legalizeResize(Operation *op, GraphBuilder &b) {
  ResizeOptions options = getResizeOptions(op);
  Value x = op->getOperand(0);
  Shape from = b.getShapes().getShape(x);
  bool hasOwnSize = options.scales.empty() ||
                    (!options.size && scalesAlike(from[2], options.scales[0]) &&
                     scalesAlike(from[3], options.scales[1]));
  return hasOwnSize && hasPaddleCoordinates(options, op, b)
             ? Value()
             : buildResizeByGather(b, x, options);
}

Value paddle::legalizeWindowOp(Operation *op, GraphBuilder &b) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<Conv2dOp, Conv3dOp>(
          [&](auto conv) { return legalizeConv(conv, b); })
      .Case<Pool2dOp, Pool3dOp>(
          [&](auto pool) { return legalizePool(pool, b); })
      .Case<NearestInterpOp, BilinearInterpOp>(
          [&](Operation *) { return legalizeResize(op, b); })
      .Default(Value());
}
