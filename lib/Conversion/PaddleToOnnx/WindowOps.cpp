// Writes convolutions, pools and resizes.

#include "Writer.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

/// How far a size that is not known is tried.
constexpr int64_t largestSide = 1 << 14;

/// Whether the padding depends on an open size in a way that `auto_pad` cannot
/// say. Runtimes do not take it with dilations, and let it go below zero where
/// the stride is longer than the window.
static bool defeatsAutoPad(ArrayRef<WindowAxis> window) {
  auto isOpen = [](const WindowAxis &axis) {
    return !axis.padBefore.isConstant() || !axis.padAfter.isConstant();
  };
  return llvm::any_of(window, isOpen) &&
         llvm::any_of(window, [](const WindowAxis &axis) {
           return axis.dilation > 1 || axis.stride > axis.kernel;
         });
}

static SmallVector<Setting> describe(Operation *op,
                                     ArrayRef<WindowAxis> window) {
  Ints kernel, strides, dilations;
  Shape pads(2 * window.size());
  for (auto [i, axis] : llvm::enumerate(window)) {
    kernel.push_back(axis.kernel);
    strides.push_back(axis.stride);
    dilations.push_back(axis.dilation);
    pads[i] = axis.padBefore;
    pads[window.size() + i] = axis.padAfter;
  }
  SmallVector<Setting> settings = {{"kernel_shape", kernel},
                                   {"strides", strides}};
  if (dilations != Ints(window.size(), 1))
    settings.push_back({"dilations", dilations});
  if (std::optional<Ints> known = getConstants(pads))
    settings.push_back({"pads", *known});
  else
    settings.push_back({"auto_pad", StringRef(op->getAttrOfType<StringAttr>(
                                                  "padding_algorithm") == "SAME"
                                                  ? "SAME_UPPER"
                                                  : "SAME_LOWER")});
  return settings;
}

/// `x` is the op's input, without the first `skipped` spatial axes.
template <typename OpType>
static Value writeConv(OpType op, Writer &w, Value x, size_t skipped) {
  constexpr bool isTransposed =
      llvm::is_one_of<OpType, Conv2dTransposeOp, Conv3dTransposeOp>::value;
  auto whole = op.getWindow(w.b.getShapes());
  ArrayRef<WindowAxis> window = ArrayRef(whole).drop_front(skipped);
  Value filter = op.getFilter();
  if (auto added = filter.getDefiningOp<UnsqueezeOp>();
      skipped && added && added.getAxis() == Ints{2})
    filter = added.getX();
  else if (skipped)
    filter = w.wrap(filter).squeeze({2});
  // Paddle takes a window that overhangs the input, and onnxruntime does not.
  for (WindowAxis &axis : whole)
    if (!isTransposed && axis.input.isConstant())
      axis.padAfter =
          Dim::max(axis.padAfter, (axis.kernel - 1) * axis.dilation + 1 -
                                      axis.input - axis.padBefore);
  SmallVector<Setting> settings = describe(op, window);
  if constexpr (isTransposed) {
    if (llvm::any_of(window,
                     [](const WindowAxis &axis) { return axis.output == 0; }))
      return w.b.fail("onnxruntime takes no padding that leaves no pixels");
    settings.push_back(
        {"output_padding",
         Ints(ArrayRef<int64_t>(op.getOutputPadding()).drop_front(skipped))});
  } else if (defeatsAutoPad(window)) {
    Expr image = w.wrap(x);
    Exprs amounts(4, 0);
    for (auto [i, axis] : llvm::enumerate(window)) {
      Expr size = image.size(static_cast<int64_t>(2 + i));
      Expr total =
          max(static_cast<double>((axis.kernel - 1) * axis.dilation) -
                  remainder(size - 1, static_cast<double>(axis.stride)),
              0);
      Expr before = floorDivide(
          op.getPaddingAlgorithm() == "SAME" ? total : total + 1, 2);
      amounts.append({before, total - before});
    }
    x = buildPad(image, Expr::list(w.b, amounts), PadMode::Constant);
    settings.pop_back();
  }
  settings.push_back({"group", op.getGroups()});
  return w.node(isTransposed ? "ConvTranspose" : "Conv",
                {x, filter, op.getBias()}, settings);
}

/// Null if ONNX's pools would give another result.
template <typename OpType>
static Value writePool(OpType op, Writer &w, Value x, size_t skipped) {
  auto whole = op.getWindow(w.b.getShapes());
  MutableArrayRef<WindowAxis> window =
      MutableArrayRef(whole).drop_front(skipped);
  bool isMax = op.getPoolingType() == "max", ceils = false;
  Type type = getElementTypeOrSelf(x);
  if (type.isF64() &&
      (op.getAdaptive() || !w.runs(isMax ? "MaxPool" : "AveragePool", type)))
    return {};
  if (op.getAdaptive() && llvm::all_of(window, [](const WindowAxis &axis) {
        return axis.kernel == 1;
      }))
    return w.node(isMax ? "GlobalMaxPool" : "GlobalAveragePool", x);
  for (WindowAxis &axis : window) {
    if (op.getAdaptive()) {
      if (!axis.input.isConstant() || axis.input.getOffset() % axis.kernel != 0)
        return {};
      int64_t size = axis.input.getOffset() / axis.kernel;
      axis = {axis.input, axis.output, 0, 0, size, size};
    }
    if (axis.padBefore.getStatic() >= axis.kernel ||
        axis.padAfter.getStatic() >= axis.kernel)
      return {};
    int64_t span = (axis.kernel - 1) * axis.dilation + 1;
    // onnxruntime counts the part of a window that overhangs the padding.
    if (!isMax && !op.getExclusive() &&
        (span - 1 - axis.input - axis.padBefore - axis.padAfter)
            .isNonNegative())
      return {};
    if (!op.getCeilMode() || op.getAdaptive() ||
        op.getPaddingAlgorithm() != "EXPLICIT")
      continue;
    Dim lastStart = (axis.output - 1) * axis.stride - axis.padBefore;
    ceils |= !(axis.input + axis.padAfter - lastStart - span).isNonNegative();
    // ONNX drops a last window that starts in the padding.
    if (!op.getTrimLastWindow() &&
        axis.padAfter.getOffset() + axis.stride > span &&
        !(axis.input - 1 - lastStart).isNonNegative())
      return {};
  }
  if (defeatsAutoPad(window))
    return {};
  SmallVector<Setting> settings = describe(op, window);
  settings.push_back({"ceil_mode", int64_t{ceils}});
  if (!isMax)
    settings.push_back({"count_include_pad", int64_t{!op.getExclusive()}});
  return w.node(isMax ? "MaxPool" : "AveragePool", x, settings);
}

Value to_onnx::writeLineWindow(SqueezeOp op, Writer &w) {
  Operation *window = op.getX().getDefiningOp();
  if (!isa_and_present<Conv2dOp, Conv2dTransposeOp, Pool2dOp>(window) ||
      !window->hasOneUse() || resolveAxes(op.getX(), op.getAxis()) != Ints{2})
    return {};
  auto line = window->getOperand(0).getDefiningOp<UnsqueezeOp>();
  if (!line || resolveAxes(line, line.getAxis()) != Ints{2})
    return {};
  auto isFlat = [&](auto any) {
    WindowAxis axis = any.getWindow(w.b.getShapes())[0];
    return axis.kernel == 1 && axis.output == 1 && axis.padBefore == 0 &&
           axis.padAfter == 0;
  };
  return llvm::TypeSwitch<Operation *, Value>(window)
      .Case<Conv2dOp, Conv2dTransposeOp>([&](auto conv) {
        return isFlat(conv) ? writeConv(conv, w, line.getX(), 1) : Value();
      })
      .Case([&](Pool2dOp pool) {
        return isFlat(pool) ? writePool(pool, w, line.getX(), 1) : Value();
      });
}

/// Whether multiplying by input / output, as Paddle does, finds the same pixels
/// as ONNX's division.
static bool picksSamePixels(NearestInterpOp op, Writer &w, unsigned axis) {
  Dim from = w.getShape(op.getX())[axis], to = w.getShape(op)[axis];
  StringRef mode = op.getCoordinateMode(), rounding = op.getRounding();
  auto input = static_cast<float>(from.getOffset()),
       output = static_cast<float>(to.getOffset());
  bool isStatic = from.isConstant() && to.isConstant();
  std::optional<SmallVector<float>> scales = op.getScale();
  if (!isStatic && (mode == "align_corners" || !scales)) {
    auto factor = std::llround(to.estimate() / std::max(1.0, from.estimate()));
    return mode != "align_corners" && llvm::isPowerOf2_64(factor) &&
           from * factor == to;
  }
  float scale = scales ? (*scales)[axis - 2] : output / input,
        ratio = scales ? 1 / scale : input / output,
        half = mode.ends_with("half_pixel") ? 0.5F : 0.0F;
  auto pick = [&](double position) {
    if (rounding == "floor" || rounding == "ceil")
      return rounding == "floor" ? std::floor(position) : std::ceil(position);
    return rounding == "round_prefer_ceil" ? std::floor(position + 0.5)
                                           : std::ceil(position - 0.5);
  };
  return llvm::all_of(
      llvm::seq<int64_t>(1, isStatic ? to.getOffset() + 1 : largestSide),
      [&](int64_t next) {
        auto i = static_cast<float>(next - 1);
        if (mode == "align_corners")
          return i == 0 || pick(i * (input - 1) / (output - 1)) ==
                               pick(i * ((input - 1) / (output - 1)));
        float divided = (i + half) / scale, multiplied = (i + half) * ratio;
        return pick(divided - half) == pick(multiplied - half);
      });
}

template <typename OpType>
static Value writeResize(OpType op, Writer &w) {
  Expr x = w.wrap(op.getX());
  ResizeOptions options = getResizeOptions(op);
  // Resize takes a size or a scale, and before opset 11 has no choice of
  // coordinates.
  if ((options.size && !options.scales.empty()) || x.type().isF64() ||
      (w.opset < 11 && w.isFixed))
    return buildResizeByGather(w.b, x, options);
  SmallVector<Setting> settings = {
      {"coordinate_transformation_mode", options.coordinateMode}};
  if constexpr (std::is_same_v<OpType, NearestInterpOp>) {
    settings.push_back({"nearest_mode", options.rounding});
    if (!op.getDivideByScale() &&
        !(picksSamePixels(op, w, 2) && picksSamePixels(op, w, 3)))
      return buildResizeByGather(w.b, x, options);
  }
  settings.push_back({"mode", options.mode});
  Type f32 = w.b.getBuilder().getF32Type();
  Value empty = w.opset < 13 ? w.b.full({0}, f32, {}) : Value();
  Value scales =
      op.getSize()
          ? empty
          : Value(Expr::vector(
                w.b, {1, 1, options.scales[0], options.scales[1]}, f32));
  w.require(11, "this resize");
  return w.node("Resize",
                {x, empty, scales,
                 op.getSize()
                     ? Value(Expr::list(w.b, {x.size(0), x.size(1),
                                              w.wrap(w.sizes(op.getSize()))}))
                     : Value()},
                settings);
}

void to_onnx::addWindowHandlers(Handlers &handlers) {
  handlers.add<Conv2dOp, Conv3dOp, Conv2dTransposeOp, Conv3dTransposeOp>(
      [](auto op, Writer &w) { return writeConv(op, w, op.getX(), 0); });
  handlers.add<Pool2dOp, Pool3dOp>([](auto op, Writer &w) {
    Value y = writePool(op, w, op.getX(), 0);
    return y ? y : buildPoolByGather(w.b, op);
  });
  handlers.add<NearestInterpOp, BilinearInterpOp>(
      [](auto op, Writer &w) { return writeResize(op, w); });
}
