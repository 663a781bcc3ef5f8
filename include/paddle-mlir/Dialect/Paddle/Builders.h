// Operations of the file formats that are spelt with several primitives. Each
// front end calls these, so no writer and no lowering needs to know them.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_BUILDERS_H
#define PADDLE_MLIR_DIALECT_PADDLE_BUILDERS_H

#include "paddle-mlir/Dialect/Paddle/Expr.h"

namespace mlir::paddle {

Expr buildLogSoftmax(const Expr &x, int64_t axis);
/// The sorted values and their i64 positions. Of equal ones the first is first.
std::pair<Expr, Expr> buildTopK(const Expr &x, const Expr &k, int64_t axis,
                                bool largest);
/// [elements that are not zero, rank]
Expr buildNonZero(const Expr &x);
/// `x` and `index` share their first `batchDims` axes.
Expr buildGatherNd(const Expr &x, const Expr &index, int64_t batchDims);
/// `repeats` is a vector. It and the shape are aligned at their ends.
Expr buildTile(const Expr &x, const Expr &repeats);
Expr buildFlip(const Expr &x, ArrayRef<int64_t> axes);
/// Each operand has one element, and all have one type.
Expr buildArange(const Expr &start, const Expr &end, const Expr &step);
/// start, start + step, and so on: `count` elements.
Expr buildSteps(const Expr &start, const Expr &step, const Expr &count);
/// Bools, with a new axis of size `depth`. All false for an index outside it.
Expr buildOneHot(const Expr &index, const Expr &depth, int64_t axis);
/// Zeroes what lies below (if `upper`) or above a diagonal of the last two
/// axes.
Expr buildTriangle(const Expr &x, const Expr &diagonal, bool upper);
/// NumPy's notation, with ellipses and implicit results. Needs an operand.
Expr buildEinsum(StringRef equation, ArrayRef<Expr> operands);

enum class PadMode : uint8_t { Constant, Reflect, Replicate, Circular };
/// `amounts` is a vector of what goes before and after each axis in turn. A
/// negative amount cuts.
Expr buildPad(const Expr &x, const Expr &amounts, PadMode mode,
              const Expr &value = 0);
/// The same in Paddle's order: a border is filled from the whole axis, even
/// from the part that the other side then cuts.
Expr buildPadThenCut(const Expr &x, const Expr &amounts, PadMode mode,
                     const Expr &value = 0);

struct GridSampleOptions {
  enum Mode : uint8_t { Nearest, Linear, Cubic } mode = Linear;
  enum Padding : uint8_t { Zeros, Border, Reflection } padding = Zeros;
  bool alignCorners = false;
  /// For Nearest: Paddle pads and then rounds, and ONNX rounds first.
  bool padsFirst = false;
};
/// `x` is [n, channels, sizes...], and `grid` is [n, result sizes...,
/// coordinates in [-1, 1] from the last axis to the first].
Expr buildGridSample(const Expr &x, const Expr &grid,
                     const GridSampleOptions &options);

struct RoiAlignOptions {
  int64_t height = 1, width = 1;
  /// Samples per bin and axis, or if not positive about one per pixel.
  int64_t samplingRatio = 0;
  double spatialScale = 1;
  /// Shifts by half a pixel, where otherwise a box is at least one pixel wide.
  bool aligned = true;
  /// The largest weighted corner of any sample, as ONNX has it, for the mean.
  bool takesMax = false;
};
/// `boxes` is [boxes, (x1, y1, x2, y2)], and `images` says where each lies.
Expr buildRoiAlign(const Expr &x, const Expr &boxes, const Expr &images,
                   const RoiAlignOptions &options);

struct DeformableConvOptions {
  /// One for each spatial axis. `offset` gives the result's size, so only the
  /// padding before each axis matters.
  SmallVector<int64_t> strides, padsBefore, dilations;
  int64_t groups = 1, offsetGroups = 1;
};
/// `mask` may be null.
Expr buildDeformableConv(const Expr &x, const Expr &filter, const Expr &offset,
                         const Expr &mask,
                         const DeformableConvOptions &options);

/// The operands and attributes of `paddle.nms`.
struct NmsOptions {
  Expr scoreThreshold = -HUGE_VAL, iouThreshold = 0, limit = INT32_MAX;
  int64_t topK = -1;
  double eta = 1;
  bool pixelOffset = false, dropUndefined = false;
};
/// An i64 row (image, class, box) for each kept box, ordered by image, class
/// and falling score.
Expr buildNms(const Expr &boxes, const Expr &scores, const NmsOptions &options);
/// The result of a `paddle.nms`, for a format that has no op with its meaning.
Expr buildNmsByLoop(GraphBuilder &b, Operation *nms);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_BUILDERS_H
