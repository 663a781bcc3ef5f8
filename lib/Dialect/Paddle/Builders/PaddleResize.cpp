// Paddle's rules for resizing, in the terms of ResizeOptions.
//
// Paddle holds a scale as a double. The result's size is the input's times that
// double, cut to an integer: 90 * 0.7 gives 62, where f32 would give 63. The
// distance between two outputs is its reciprocal, rounded to f32. So a scale
// goes on the op alone only if f32 has neither error, as for 2 or 1.5.

#include "paddle-mlir/Dialect/Paddle/WindowBuilders.h"

using namespace mlir;
using namespace mlir::paddle;

static StringRef getCoordinateMode(const PaddleResizeOptions &options,
                                   int64_t axes) {
  if (options.alignCorners)
    return "align_corners";
  if (options.mode == "cubic")
    return "paddle_cubic";
  if (options.mode == "nearest" || !options.halfPixel)
    return "asymmetric";
  // A single output is the first pixel of an image, but the centre of a line or
  // a volume.
  return axes == 2 ? "pytorch_half_pixel" : "half_pixel";
}

/// With 8 significant bits, the product with a size below 2^16 is exact in f32.
static bool isShort(double scale) {
  int exponent = 0;
  double digits = std::ldexp(std::frexp(scale, &exponent), 8);
  return digits == std::floor(digits);
}

static Value scaleSizes(const Expr &x, ArrayRef<double> scales) {
  GraphBuilder &b = x.getBuilder();
  Exprs sizes;
  for (auto [size, scale] : llvm::zip(x.sizes(2), scales))
    sizes.push_back(size.getLiteral()
                        ? size * scale
                        : size.cast(b.getBuilder().getF64Type()) * scale);
  return Expr::list(b, sizes);
}

Value paddle::buildPaddleResize(GraphBuilder &b, Value input,
                                const PaddleResizeOptions &given) {
  Expr x(b, input);
  int64_t axes = x.rank() - 2;
  if (axes < 1 || axes > 3)
    return b.fail("resizing needs an input of rank 3 to 5");
  if ((!given.size || !given.scales.empty()) &&
      (std::ssize(given.scales) != axes ||
       !llvm::all_of(given.scales,
                     [](double scale) { return scale > 0 && scale < 0x1p31; })))
    return b.fail("resizing needs a positive scale for each spatial axis");
  ResizeOptions options = {.mode = given.mode,
                           .size = given.size,
                           .scales = llvm::to_vector_of<float>(given.scales),
                           .coordinateMode = getCoordinateMode(given, axes)};
  if (given.mode == "nearest" && given.alignCorners)
    options.rounding = "round_prefer_ceil";
  if (!given.size && !llvm::all_of(given.scales, isShort))
    options.size = scaleSizes(x, given.scales);
  if (!options.size || given.scales.empty() || b.hasFailed())
    return b.hasFailed() ? Value() : buildResize(b, input, options);

  // The scales are needed beside the size only if they give other steps.
  Shape from = b.getShapes().getShape(input), to(axes, Dim(-1));
  if (ShapeAnalysis::hasElements(options.size) &&
      std::ssize(b.getShapes().getElements(options.size)) == axes)
    to = b.getShapes().getElements(options.size);
  bool sizesServe = true, scalesServe = true;
  for (auto [i, scale] : llvm::enumerate(given.scales)) {
    float step = options.steps.emplace_back(static_cast<float>(1 / scale));
    sizesServe &= from[2 + i].isConstant() && to[i].isConstant() &&
                  step == static_cast<float>(from[2 + i].getOffset()) /
                              static_cast<float>(to[i].getOffset());
    // The last bit of a step matters only to the choice of a nearest pixel.
    scalesServe &= given.mode != "nearest" || step == 1 / options.scales[i];
  }
  sizesServe |= given.alignCorners;
  if (sizesServe)
    options.scales.clear();
  if (sizesServe || scalesServe)
    options.steps.clear();
  return buildResize(b, input, options);
}
