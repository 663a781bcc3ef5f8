// Adapters for the ONNX ops that resample images and select boxes.

#include "Node.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"
#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::from_onnx;

static bool isEmpty(Node &n, unsigned input) {
  return !n.has(input) || n[input].count().getLiteral() == 0.0;
}

static SmallVector<float> readScales(Node &n, unsigned input) {
  if (auto listed = n.op->getAttrOfType<ArrayAttr>("scales"))
    return getFloats(listed);
  SmallVector<float> scales;
  std::optional<HostTensor> constant = n.requireConstant(input, "scales");
  for (int64_t i = 0; constant && i < constant->size() && i <= n[0].rank(); ++i)
    scales.push_back(static_cast<float>(constant->getReal(i)));
  return scales;
}

/// Leaves out the axes that keep their size, but for the last two of an image,
/// which the interpolation ops take together.
static Expr resize(Node &n, ResizeOptions options, ArrayRef<Expr> sizes,
                   ArrayRef<bool> isKept) {
  Ints axes = std::exchange(options.axes, {});
  SmallVector<float> scales = std::exchange(options.scales, {});
  Exprs newSizes;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    if (isKept[i] && !options.region && (n[0].rank() != 4 || axis < 2))
      continue;
    options.axes.push_back(axis);
    if (!scales.empty())
      options.scales.push_back(scales[i]);
    if (!sizes.empty())
      newSizes.push_back(sizes[i]);
  }
  if (options.axes.empty())
    return n[0];
  if (!sizes.empty())
    options.size = Expr::list(n.b, newSizes);
  Value y = buildResize(n.b, n[0], options);
  n.isExpansion |= !y || !isa_and_present<NearestInterpOp, BilinearInterpOp>(
                             y.getDefiningOp());
  return {n.b, y};
}

/// For each element of a vector, whether it is a constant 1.
static SmallVector<bool> findOnes(Value vector, ShapeAnalysis &shapes) {
  SmallVector<bool> ones;
  if (std::optional<HostTensor> constant = evaluateChain(vector, shapes))
    for (int64_t i = 0; i < constant->size(); ++i)
      ones.push_back(constant->getReal(i) == 1);
  else if (auto parts = vector.getDefiningOp<ConcatOp>())
    for (Value part : parts.getInputs())
      ones.append(findOnes(part, shapes));
  else if (auto type = cast<ShapedType>(vector.getType());
           type.hasStaticShape())
    ones.assign(type.getNumElements(), false);
  return ones;
}

static Expr resizeByComputedScales(Node &n, ResizeOptions options,
                                   unsigned input) {
  n.isExpansion = true;
  wantConstant(n[input]);
  if (n[input].rank() != 1 ||
      n[input].size(0).getLiteral() != static_cast<double>(options.axes.size()))
    return n.fail("its scales do not fit its axes");
  SmallVector<bool> isKept = findOnes(n[input], n.b.getShapes());
  isKept.resize(options.axes.size());
  Ints all = std::exchange(options.axes, {}), positions;
  for (auto [i, axis] : llvm::enumerate(all)) {
    if (!isKept[i] || options.region) {
      options.axes.push_back(axis);
      positions.push_back(static_cast<int64_t>(i));
    }
  }
  options.computedScales =
      n[input].cast(n.getF32()).gather({n.b, n.b.integers(positions)});
  return {n.b, buildResizeByGather(n.b, n[0], options)};
}

static Expr resizeByScales(Node &n, ResizeOptions options, unsigned input) {
  if (n.has(input) && !evaluateChain(n[input], n.b.getShapes()))
    return resizeByComputedScales(n, options, input);
  options.scales = readScales(n, input);
  if (options.rounding == "ceil_if_shrinking") {
    auto shrinks = [](float scale) { return scale < 1; };
    if (llvm::none_of(options.scales, shrinks))
      options.rounding = "floor";
    else if (llvm::all_of(options.scales,
                          [](float scale) { return scale <= 1; }))
      options.rounding = "ceil";
  }
  if (options.scales.size() != options.axes.size())
    return n.fail("its scales do not fit its axes");
  return resize(n, options, {},
                llvm::map_to_vector(options.scales,
                                    [](float scale) { return scale == 1; }));
}

/// Upsample, and Resize before opset 11.
static Expr convertOldResize(Node &n, unsigned scalesInput) {
  ResizeOptions options = {
      .mode = n.choose("mode", {"nearest", "linear"}) ? "linear" : "nearest",
      .axes = range(0, n[0].rank()),
      // As onnxruntime does.
      .rounding = "ceil_if_shrinking",
      .divideByScale = true};
  n.isExpansion = true;
  return resizeByScales(n, options, scalesInput);
}

static Expr convertResize(Node &n) {
  if (n.opset < 11)
    return convertOldResize(n, 2);
  Expr x = n[0];
  ResizeOptions options = {
      .mode = n.getString("mode"),
      .axes = llvm::map_to_vector(n.getInts("axes", range(0, x.rank())),
                                  [&](int64_t axis) { return x.axis(axis); }),
      .coordinateMode = n.getString("coordinate_transformation_mode"),
      .rounding = n.getString("nearest_mode"),
      .divideByScale = true,
      .cubicCoefficient = n.getFloat("cubic_coeff_a"),
      .excludeOutside = n.getInt("exclude_outside") != 0,
      .antialias = n.getInt("antialias") != 0,
      .outside = n.getFloat("extrapolation_value")};
  if (options.coordinateMode == "tf_crop_and_resize")
    options.region = n[1];
  if (isEmpty(n, 3))
    return resizeByScales(n, options, 2);

  Exprs sizes = n.getSizes(3);
  if (n.b.hasFailed() || sizes.size() != options.axes.size())
    return n.fail("its sizes do not fit its axes");
  SmallVector<bool> isKept;
  for (auto [size, axis] :
       llvm::zip_equal(n.b.getShapes().getElements(n[3]), options.axes))
    isKept.push_back(size == n.b.getShapes().getShape(x)[axis]);
  if (size_t policy = n.choose("keep_aspect_ratio_policy",
                               {"stretch", "not_larger", "not_smaller"})) {
    SmallVector<float> inputs, ratios;
    for (auto [size, axis] : llvm::zip_equal(sizes, options.axes)) {
      inputs.push_back(static_cast<float>(n.getStatic(x.size(axis), "input")));
      ratios.push_back(static_cast<float>(n.getStatic(size, "sizes")) /
                       inputs.back());
    }
    if (n.b.hasFailed())
      wantConstant(n[3]);
    float scale =
        policy == 1 ? *llvm::min_element(ratios) : *llvm::max_element(ratios);
    options.scales.assign(sizes.size(), scale);
    isKept.assign(sizes.size(), false);
    for (auto [size, input] : llvm::zip_equal(sizes, inputs))
      size = std::round(scale * input);
  }
  return resize(n, options, sizes, isKept);
}

static Expr convertGridSample(Node &n) {
  using Options = GridSampleOptions;
  // Opset 20 dropped the "bi" of these names.
  size_t mode =
      n.choose("mode", {"linear", "cubic", "nearest", "bilinear", "bicubic"});
  constexpr std::array modes = {Options::Linear, Options::Cubic,
                                Options::Nearest};
  return n.narrow(
      buildGridSample(n.wide(0), n.wide(0).like(n[1]),
                      {modes[mode % modes.size()],
                       static_cast<Options::Padding>(n.choose(
                           "padding_mode", {"zeros", "border", "reflection"})),
                       n.getInt("align_corners") != 0}));
}

static Expr convertAffineGrid(Node &n) {
  Exprs sizes = n.getSizes(1);
  if (sizes.size() < 3 || !n.requireRank(0, {3}))
    return n.fail("its size must have spatial axes");
  Exprs spatial(ArrayRef(sizes).drop_front(2));
  Type type = n.wide(0).type();
  int64_t axes = std::ssize(spatial);
  Exprs coordinates = {n.full(1, type, spatial)};
  for (auto [axis, size] : llvm::enumerate(spatial)) {
    Expr twice = (n.iota(size) * 2 + 1).cast(type), length = twice.like(size);
    // With aligned corners, onnxruntime puts a single point at the far end.
    Expr line = n.getInt("align_corners")
                    ? 2 - (length * 2 - 1 - twice) / max(length - 1, 1)
                    : twice / length;
    coordinates.insert(
        coordinates.begin(),
        (line - 1).alignAt(static_cast<int64_t>(axis), axes).expand(spatial));
  }
  return n.narrow(stack(coordinates, -1)
                      .flatten(0, -2)
                      .apply<MatmulOp>({n.wide(0)}, {{"transpose_y", true}})
                      .unflatten(1, spatial));
}

static Expr convertRoiAlign(Node &n) {
  bool aligned =
      n.opset >= 16 && n.choose("coordinate_transformation_mode",
                                {"half_pixel", "output_half_pixel"}) == 0;
  return n.narrow(
      buildRoiAlign(n.wide(0), n.wide(1), n[2],
                    {n.getInt("output_height"), n.getInt("output_width"),
                     n.getInt("sampling_ratio"), n.getFloat("spatial_scale"),
                     aligned, n.choose("mode", {"avg", "max"}) == 1}));
}

static Expr convertNms(Node &n) {
  n.requireRank(0, {3});
  Expr a = n[0].slice(2, 0, 2), b = n[0].slice(2, 2, 4);
  Expr boxes = n.getInt("center_point_box") ? concat({a - b / 2, a + b / 2}, 2)
                                            : concat({min(a, b), max(a, b)}, 2);
  NmsOptions options = {.limit = n.has(2) ? n.scalar(2) : Expr(0)};
  if (n.has(3))
    options.iouThreshold = n.scalar(3);
  if (n.has(4))
    options.scoreThreshold = n.scalar(4);
  return buildNms(boxes, n[1], options);
}

void from_onnx::addImageAdapters(Adapters &adapters) {
  adapters.add("Resize", convertResize);

  adapters.addExpansion("AffineGrid", convertAffineGrid);
  adapters.addExpansion("GridSample", convertGridSample);
  adapters.addExpansion("NonMaxSuppression", convertNms);
  adapters.addExpansion("RoiAlign", convertRoiAlign);
  adapters.addExpansion("Upsample",
                        [](Node &n) { return convertOldResize(n, 1); });
}
