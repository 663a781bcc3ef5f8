// Ops that read an image between its pixels: each is a weighted sum of rows
// gathered from a table of pixels.

#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// Pixels and their weights, listed along the last axis.
struct Taps {
  Expr index, weight;

  /// Every pair of one of these and one on the next axis of the image.
  Taps refine(const Taps &next, const Expr &size) const {
    return {(index.unsqueeze(-1) * size + next.index.unsqueeze(-2)).flatten(-2),
            (weight.unsqueeze(-1) * next.weight.unsqueeze(-2)).flatten(-2)};
  }
  /// The weighted pixels, as [..., taps, channels].
  Expr read(const Expr &image) const {
    Expr table = image.moveAxis(1, -1).flatten(0, -2);
    return table.gather(index) * weight.unsqueeze(-1);
  }
};
} // namespace

/// Keys' cubic convolution with a = -0.75.
static Expr weighCubic(const Expr &distance) {
  const Expr &d = distance;
  return where(d <= 1, (d * 1.25 - 2.25) * d * d + 1,
               ((d * -0.75 + 3.75) * d - 6) * d + 3);
}

static Expr padCoordinate(const Expr &at, const Expr &size,
                          const GridSampleOptions &options) {
  if (options.padding == GridSampleOptions::Zeros)
    return at;
  if (options.padding == GridSampleOptions::Border)
    return clamp(at, 0, size - 1);
  double edge = options.alignCorners ? 0 : -0.5;
  Expr period = max(options.alignCorners ? size - 1 : size, Expr(1)) * 2;
  Expr phase = remainder(at - edge, period);
  return clamp(min(phase, period - phase) + edge, 0, size - 1);
}

/// The taps on one axis for coordinates in pixels.
static Taps findTaps(const Expr &coordinate, const Expr &size,
                     const GridSampleOptions &options) {
  Expr at = coordinate.unsqueeze(-1), pixel, weight = 1;
  if (options.mode == GridSampleOptions::Nearest) {
    pixel = (options.padsFirst ? padCoordinate(at, size, options) : at)
                .apply<RoundOp>();
  } else {
    bool isCubic = options.mode == GridSampleOptions::Cubic;
    pixel = at.apply<FloorOp>() +
            Expr::vector(at.getBuilder(),
                         isCubic ? SmallVector<double>{-1, 0, 1, 2}
                                 : SmallVector<double>{0, 1},
                         at.type());
    Expr distance = (at - pixel).apply<AbsOp>();
    weight = isCubic ? weighCubic(distance) : 1 - distance;
  }
  pixel = padCoordinate(pixel, size, options);
  return {clamp(pixel.toI64(), 0, size - 1),
          where((0 <= pixel) & (pixel < size), at.like(weight), 0)};
}

/// One tap of weight 1 on the first pixel of each image, or group of channels.
static Taps startAt(const Expr &images, const Expr &like) {
  return {images.unsqueeze(-1), like.like(1).unsqueeze(0)};
}

Expr paddle::buildGridSample(const Expr &x, const Expr &grid,
                             const GridSampleOptions &options) {
  GraphBuilder &b = x.getBuilder();
  int64_t axes = x.rank() - 2;
  auto count = static_cast<double>(axes);
  if (axes < 1 || grid.rank() != x.rank() ||
      grid.size(-1).getLiteral().value_or(count) != count)
    return x.wrap(b.fail("grid_sample needs a grid of its input's rank, with "
                         "one coordinate for each spatial axis"));
  Expr points = x.like(grid).flatten(1, -2);
  Taps taps = startAt(Expr::iota(b, x.size(0)).unsqueeze(1), x);
  for (int64_t axis = 0; axis < axes; ++axis) {
    Expr size = x.size(axis + 2), unit = points.at(2, axes - 1 - axis) + 1;
    Expr at = options.alignCorners ? unit * (x.like(size - 1) * 0.5)
                                   : unit * (x.like(size) * 0.5) - 0.5;
    taps = taps.refine(findTaps(at, size, options), size);
  }
  return taps.read(x).sum(2).moveAxis(2, 1).unflatten(2,
                                                      grid.sizes(1, axes + 1));
}

/// [boxes, bins, taps] on one axis of the image.
static Taps findRoiTaps(const Expr &low, const Expr &high, int64_t bins,
                        const Expr &size, const RoiAlignOptions &options) {
  GraphBuilder &b = low.getBuilder();
  auto binCount = static_cast<double>(bins);
  Expr bin =
      (options.aligned ? high - low : max(high - low, Expr(1))) / binCount;
  // All boxes take as many samples as the largest, and give no weight to those
  // that they do not need.
  Expr samples = static_cast<double>(options.samplingRatio), most = samples;
  if (options.samplingRatio <= 0) {
    samples = bin.apply<CeilOp>();
    most = max(concat({samples.flatten(), low.like(1).unsqueeze(0)}, 0)
                   .apply<MaxOp>()
                   .toI64(),
               Expr(1));
  }
  Expr sample = low.like(Expr::iota(b, most)), divisor = max(samples, Expr(1));
  Expr at = low + Expr::iota(b, binCount).unsqueeze(1) * bin +
            (min(sample, divisor - 1) + 0.5) * bin / divisor;
  Expr isUsed = (options.takesMax ? low.like(0) : sample) < samples;
  Expr share = where(isUsed & (-1 <= at) & (at <= size),
                     low.like(options.takesMax ? 1 : 1 / divisor), 0);
  Taps taps = findTaps(clamp(at, 0, size - 1), size, {});
  return {taps.index.flatten(2),
          (taps.weight * share.unsqueeze(-1)).flatten(2)};
}

Expr paddle::buildRoiAlign(const Expr &x, const Expr &boxes, const Expr &images,
                           const RoiAlignOptions &options) {
  if (x.rank() != 4 || boxes.rank() != 2 || images.rank() != 1 ||
      options.height < 1 || options.width < 1)
    return x.wrap(x.getBuilder().fail(
        "roi_align needs an input of rank 4, a matrix of boxes, an image for "
        "each box and a positive result size"));
  Expr corners =
      (x.like(boxes) * options.spatialScale - (options.aligned ? 0.5 : 0))
          .unsqueeze({2, 3});
  Taps rows = findRoiTaps(corners.at(1, 1), corners.at(1, 3), options.height,
                          x.size(2), options),
       columns = findRoiTaps(corners.at(1, 0), corners.at(1, 2), options.width,
                             x.size(3), options);
  rows = startAt(images.toI64().unsqueeze(1), x).refine(rows, x.size(2));
  Expr pixels =
      Taps{rows.index.unsqueeze(2), rows.weight.unsqueeze(2)}
          .refine({columns.index.unsqueeze(1), columns.weight.unsqueeze(1)},
                  x.size(3))
          .read(x);
  return (options.takesMax ? pixels.reduce<MaxOp>(3) : pixels.sum(3))
      .moveAxis(3, 1);
}

Expr paddle::buildDeformableConv(const Expr &x, const Expr &filter,
                                 const Expr &offset, const Expr &mask,
                                 const DeformableConvOptions &options) {
  GraphBuilder &b = x.getBuilder();
  int64_t axes = x.rank() - 2;
  auto fits = [&](ArrayRef<int64_t> list) { return std::ssize(list) == axes; };
  if (axes < 1 || filter.rank() != x.rank() || offset.rank() != x.rank() ||
      !fits(options.strides) || !fits(options.padsBefore) ||
      !fits(options.dilations) || options.groups < 1 ||
      options.offsetGroups < 1)
    return x.wrap(
        b.fail("deformable_conv needs operands of one rank, a stride, "
               "padding and dilation for each spatial axis, and "
               "positive group counts"));
  auto groups = static_cast<double>(options.groups),
       offsetGroups = static_cast<double>(options.offsetGroups);
  // Each group of channels is an image of its own, sampled at [image, filter
  // tap, result pixel].
  Expr images = x.size(0) * offsetGroups, tapCount = filter.count(2),
       pixelCount = offset.count(2);
  Expr shifts =
      offset.reshape({images, tapCount, static_cast<double>(axes), pixelCount});
  auto position = [&](const Expr &shaped, int64_t axis, int64_t step) {
    return remainder(floorDivide(Expr::iota(b, shaped.count(2)),
                                 shaped.count(axis + 3)),
                     shaped.size(axis + 2)) *
           static_cast<double>(step);
  };
  Taps taps = startAt(Expr::iota(b, images).unsqueeze({1, 2}), x);
  if (mask)
    taps.weight = mask.reshape({images, tapCount, pixelCount, 1});
  for (int64_t axis = 0; axis < axes; ++axis) {
    Expr base = position(filter, axis, options.dilations[axis]).unsqueeze(1) +
                position(offset, axis, options.strides[axis]) -
                static_cast<double>(options.padsBefore[axis]);
    Expr size = x.size(axis + 2);
    taps = taps.refine(findTaps(base + shifts.at(2, axis), size, {}), size);
  }
  Expr grouped = x.reshape(
      join({{images, floorDivide(x.size(1), offsetGroups)}, x.sizes(2)}));
  Expr columns = taps.read(grouped).sum(3).moveAxis(3, 1).reshape(
      {x.size(0), groups, filter.count(1), pixelCount});
  Expr weights = filter.reshape(
      {groups, floorDivide(filter.size(0), groups), filter.count(1)});
  return matmul(weights, columns)
      .reshape(join({{x.size(0), filter.size(0)}, offset.sizes(2)}));
}
