// Resizing is separable: along each axis in turn, an output is a weighted sum
// of a few gathered inputs.

#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
class AxisResizer {
public:
  /// `which` is the axis's position in the options' lists.
  AxisResizer(const Expr &x, const ResizeOptions &options, int64_t axis,
              int64_t which);
  /// Bool, or a literal.
  Expr keepsSize() const {
    std::optional<double> growth = (output - input).getLiteral();
    return growth ? Expr(*growth == 0) : equal(output, input);
  }
  /// Where `isCopy` holds, each output is the input at its own place.
  Expr run(const Expr &image, const Expr &isCopy);

private:
  Expr real(const Expr &size) const {
    return size.getLiteral() ? size : size.cast(f32);
  }
  Expr getPositions() const;
  Expr pickNearest(const Expr &position) const;
  Expr blend(const Expr &position) const;

  Expr x;
  const ResizeOptions &options;
  int64_t axis, which;
  Type f32;
  Expr input, output, scale;
};
} // namespace

AxisResizer::AxisResizer(const Expr &x, const ResizeOptions &options,
                         int64_t axis, int64_t which)
    : x(x), options(options), axis(axis), which(which),
      f32(Float32Type::get(x.getBuilder().getContext())), input(x.size(axis)) {
  if (options.computedScales) {
    scale = x.wrap(options.computedScales).at(0, which);
    output = (real(input) * scale).toI64();
    return;
  }
  if (options.size) {
    Dim size = x.getBuilder().getShapes().getElements(options.size)[which];
    output = size.isConstant() ? Expr(static_cast<double>(size.getOffset()))
                               : x.wrap(options.size).at(0, which).toI64();
  } else if (std::optional<double> known = input.getLiteral()) {
    output = std::trunc(static_cast<float>(*known) * options.scales[which]);
  } else {
    output = (real(input) * options.scales[which]).toI64();
  }
  scale = options.scales.empty() ? real(output) / real(input)
                                 : Expr(options.scales[which]);
}

/// The arithmetic is in f32 and in the references' order, since its rounding
/// decides which pixel is the nearest.
Expr AxisResizer::getPositions() const {
  Expr index = Expr::iota(x.getBuilder(), output).cast(f32), from = real(input),
       to = real(output);
  auto shrink = [&](const Expr &at) {
    if (!options.steps.empty())
      return at * options.steps[which];
    return options.divideByScale
               ? at / scale
               : at * (options.scales.empty() ? from / to : 1 / scale);
  };
  Expr gaps = max(to - 1, 1), spreads = min(to - 1, 1);
  StringRef mode = options.coordinateMode;
  if (mode == "asymmetric")
    return shrink(index);
  if (mode == "tf_half_pixel_for_nn")
    return shrink(index + 0.5);
  if (mode == "half_pixel")
    return shrink(index + 0.5) - 0.5;
  if (mode == "pytorch_half_pixel")
    return (shrink(index + 0.5) - 0.5) * spreads;
  if (mode == "paddle_cubic")
    return shrink(index + 0.5) * spreads - 0.5;
  if (mode == "half_pixel_symmetric")
    return from / 2 * (1 - to / (scale * from)) + shrink(index + 0.5) - 0.5;
  if (mode == "align_corners")
    return options.divideByScale ? index * (from - 1) / gaps
                                 : index * ((from - 1) / gaps);
  if (mode != "tf_crop_and_resize" || !options.region)
    return x.wrap(x.getBuilder().fail("the coordinate mode '" + mode +
                                      "' is unknown, or lacks its region"));
  Expr bounds = x.wrap(options.region).cast(f32).reshape({2, -1}).at(1, which),
       start = bounds.at(0, 0), length = bounds.at(0, 1) - start;
  // A single output lies in the middle.
  return start * (from - 1) +
         (index + (1 - spreads) / 2) * length * (from - 1) / gaps;
}

Expr AxisResizer::pickNearest(const Expr &position) const {
  Expr below = position.apply<FloorOp>(), fraction = position - below;
  StringRef rounding = options.rounding;
  if (rounding == "round_prefer_ceil")
    below = where(fraction < 0.5, below, below + 1);
  else if (rounding == "ceil" || rounding == "round_prefer_floor")
    below =
        where(Expr(rounding == "ceil" ? 0 : 0.5) < fraction, below + 1, below);
  else if (rounding == "ceil_if_shrinking")
    below =
        where((position.like(scale) < 1) & (0 < fraction), below + 1, below);
  else if (rounding != "floor")
    x.getBuilder().fail("the rounding '" + rounding + "' is unknown");
  return x.gather(clamp(below, 0, real(input) - 1).toI64(), axis);
}

Expr AxisResizer::blend(const Expr &position) const {
  bool isCubic = options.mode == "cubic";
  Expr narrowing = options.antialias ? min(scale, 1) : Expr(1);
  Expr reach = Expr(isCubic ? 2 : 1) / narrowing;
  if (std::optional<double> known = reach.getLiteral())
    reach = std::ceil(*known);
  else
    reach = reach.apply<CeilOp>().toI64();
  Expr centre = position.unsqueeze({1});
  Expr tap = centre.apply<FloorOp>() +
             (Expr::iota(x.getBuilder(), reach * 2) - (reach - 1)).cast(f32);
  Expr d = (tap - centre).apply<AbsOp>() * narrowing;
  double a = options.cubicCoefficient;
  Expr weight = max(1 - d, 0), last = real(input) - 1;
  if (isCubic)
    weight = where(d < 1, (d * (a + 2) - (a + 3)) * d * d + 1,
                   where(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0));
  Expr clamped = clamp(tap, 0, last);
  if (options.excludeOutside)
    weight = where(equal(tap, clamped), weight, 0);
  if (options.excludeOutside || options.antialias)
    weight = weight / weight.sum({1}, /*keepdim=*/true);
  return (x.gather(clamped.toI64(), axis) *
          x.like(weight).alignAt(axis, x.rank() + 1))
      .sum({axis + 1});
}

Expr AxisResizer::run(const Expr &image, const Expr &isCopy) {
  x = image;
  Expr position = getPositions();
  if (isCopy)
    position =
        where(isCopy, Expr::iota(x.getBuilder(), output).cast(f32), position);
  if (options.computedScales && !options.region)
    position = where(equal(scale, 1),
                     Expr::iota(x.getBuilder(), output).cast(f32), position);
  Expr result =
      options.mode == "nearest" ? pickNearest(position) : blend(position);
  if (options.coordinateMode != "tf_crop_and_resize")
    return result;
  Expr isOutside = (position < 0) | (real(input) - 1 < position);
  return where(isOutside.alignAt(axis, x.rank()), x.like(options.outside),
               result);
}

static SmallVector<int64_t> getAxes(const Expr &x,
                                    const ResizeOptions &options) {
  if (options.axes.empty())
    return llvm::to_vector(llvm::seq(std::min<int64_t>(2, x.rank()), x.rank()));
  return llvm::map_to_vector(options.axes,
                             [&](int64_t axis) { return x.axis(axis); });
}

/// Whether f32 blends bytes without rounding. Otherwise the order of a
/// reference's sums decides on which side of a whole number a result falls.
static bool hasExactWeights(const Expr &x, ArrayRef<int64_t> axes,
                            const ResizeOptions &options) {
  if (options.mode != "linear" || options.antialias || axes.size() > 3 ||
      options.computedScales || !x.type().isInteger(8) ||
      !llvm::is_contained({"asymmetric", "half_pixel", "pytorch_half_pixel"},
                          options.coordinateMode))
    return false;
  ShapeAnalysis &shapes = x.getBuilder().getShapes();
  return llvm::all_of(llvm::seq(axes.size()), [&](size_t which) {
    return llvm::any_of(llvm::seq(-3, 4), [&](int power) {
      if (!options.scales.empty())
        return options.scales[which] == std::ldexp(1.0F, power);
      return shapes.getElements(options.size)[which] * 8 ==
             shapes.getShape(x)[axes[which]] * (1 << (power + 3));
    });
  });
}

Value paddle::buildResizeByGather(GraphBuilder &b, Value input,
                                  const ResizeOptions &options) {
  Expr x(b, input);
  SmallVector<int64_t> axes = getAxes(x, options);
  if (!llvm::is_contained({"nearest", "linear", "cubic"}, options.mode))
    return b.fail("the mode '" + options.mode + "' is unknown");
  if (options.size &&
      (!ShapeAnalysis::hasElements(options.size) ||
       b.getShapes().getElements(options.size).size() != axes.size()))
    return b.fail("resizing needs a size for each of its " +
                  Twine(axes.size()) + " axes");
  if (!options.computedScales && (!options.size || !options.scales.empty()) &&
      (options.scales.size() != axes.size() ||
       !llvm::all_of(options.scales, [](float scale) {
         return scale > 0 && std::isfinite(scale);
       })))
    return b.fail("resizing needs a positive scale for each of its " +
                  Twine(axes.size()) + " axes");
  if (b.hasFailed())
    return {};
  Type type = x.type();
  if (options.mode != "nearest" && !isa<FloatType>(type) &&
      !hasExactWeights(x, axes, options))
    return b.fail("integers are cut to whole numbers after resizing, so it "
                  "must be to the nearest, or linear by powers of two");
  if (options.mode != "nearest" && !type.isF64())
    x = x.cast(b.getBuilder().getF32Type());
  SmallVector<AxisResizer, 3> resizers;
  for (auto [which, axis] : llvm::enumerate(axes))
    resizers.emplace_back(x, options, axis, static_cast<int64_t>(which));
  // Both references copy an image that keeps its size, whatever the scales.
  Expr isCopy;
  bool mayCopy = options.coordinateMode != "tf_crop_and_resize";
  for (const AxisResizer &resizer : resizers) {
    Expr keeps = resizer.keepsSize();
    if (keeps.getLiteral())
      mayCopy &= keeps.getLiteral() != 0;
    else
      isCopy = isCopy ? isCopy & keeps : keeps;
  }
  if (mayCopy && !isCopy)
    return input;
  for (AxisResizer &resizer : resizers)
    if (!b.hasFailed())
      x = resizer.run(x, mayCopy ? isCopy : Expr());
  return x.cast(type);
}

Value paddle::buildResize(GraphBuilder &b, Value input,
                          const ResizeOptions &options) {
  Expr x(b, input);
  bool isNearest = options.mode == "nearest";
  if (x.rank() != 4 || getAxes(x, options) != SmallVector<int64_t>{2, 3} ||
      !isa<FloatType>(x.type()) || (!isNearest && options.mode != "linear") ||
      options.antialias || !options.steps.empty() || options.computedScales ||
      (isNearest && options.rounding == "ceil_if_shrinking") ||
      !llvm::is_contained(
          {"asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"},
          options.coordinateMode))
    return buildResizeByGather(b, input, options);
  SmallVector<Setting> settings = {{"divide_by_scale", options.divideByScale},
                                   {"coordinate_mode", options.coordinateMode}};
  if (isNearest)
    settings.push_back({"rounding", options.rounding});
  SmallVector<Value> operands = {input};
  if (options.size)
    operands.push_back(options.size);
  if (!options.scales.empty())
    settings.push_back(
        {"scale", Attribute(b.getBuilder().getF32ArrayAttr(options.scales))});
  return isNearest ? b.create<NearestInterpOp>(operands, settings)
                   : b.create<BilinearInterpOp>(operands, settings);
}

template <typename OpType>
static ResizeOptions readOptions(OpType op, StringRef mode) {
  return {.mode = mode,
          .size = op.getSize(),
          .scales = op.getScale().value_or(SmallVector<float>()),
          .coordinateMode = op.getCoordinateMode(),
          .divideByScale = op.getDivideByScale()};
}

ResizeOptions paddle::getResizeOptions(Operation *interp) {
  auto nearest = dyn_cast<NearestInterpOp>(interp);
  if (!nearest)
    return readOptions(cast<BilinearInterpOp>(interp), "linear");
  ResizeOptions options = readOptions(nearest, "nearest");
  options.rounding = nearest.getRounding();
  return options;
}
