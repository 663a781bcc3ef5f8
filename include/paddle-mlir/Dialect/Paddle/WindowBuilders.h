// Convolution, pooling and resizing on any number of axes.

#ifndef PADDLE_MLIR_DIALECT_PADDLE_WINDOWBUILDERS_H
#define PADDLE_MLIR_DIALECT_PADDLE_WINDOWBUILDERS_H

#include "paddle-mlir/Dialect/Paddle/Expr.h"

namespace mlir::paddle {

enum class WindowKind : uint8_t { Conv, ConvTranspose, Pool };

/// The op for the 1 to 3 spatial axes of the first operand. `settings` are
/// those of the 2-D op, with lists for that many axes.
Value buildWindowOp(GraphBuilder &b, WindowKind kind, ArrayRef<Value> operands,
                    ArrayRef<Setting> settings);

/// Makes the settings for a line those for an image of one row.
void addRowAxis(MutableArrayRef<Setting> settings);

/// Where the max pool with these settings finds each result, as an i64 that
/// counts through the spatial axes in row-major order. The first maximum wins.
Value buildMaxPoolIndices(GraphBuilder &b, Value x, ArrayRef<Setting> settings);

/// The sum of each window of the pool with these settings.
Value buildSumPool(GraphBuilder &b, Value x, ArrayRef<Setting> settings);

/// A pool2d or pool3d, for a format that has no op with its attributes.
Value buildPoolByGather(GraphBuilder &b, Operation *pool);

/// In an average that counts padding, Paddle takes the padding after an axis to
/// be as wide as that before it. This is what to multiply `result`, that of the
/// dialect's op `pool`, with to get Paddle's: a literal 1 for most pools.
Expr getPaddleAverageFactor(Operation *pool, const Expr &result);

struct ResizeOptions {
  /// "nearest", "linear" or "cubic".
  StringRef mode = "nearest";
  /// By default all from axis 2 on.
  SmallVector<int64_t> axes = {};
  /// The result's sizes on `axes`. If null, the input's times `scales`.
  Value size = {};
  /// If empty, the result's sizes over the input's.
  SmallVector<float> scales = {};
  /// As on `paddle.nearest_interp`, or ONNX's "half_pixel_symmetric",
  /// "tf_half_pixel_for_nn" or "tf_crop_and_resize". "paddle_cubic" is
  /// "half_pixel", but a single output lies on the input's leading edge.
  StringRef coordinateMode = "asymmetric";
  /// As on `paddle.nearest_interp`, or "ceil_if_shrinking" and else "floor".
  StringRef rounding = "floor";
  bool divideByScale = false;
  double cubicCoefficient = -0.75;
  /// Taps outside the input have no weight, where else they read its edge.
  bool excludeOutside = false;
  /// Widens the filter when shrinking.
  bool antialias = false;
  /// For cropping: the starts and then the ends on `axes`, as shares of the
  /// input, and the value outside it.
  Value region = {};
  double outside = 0;
  /// If given, how far apart the outputs lie in the input, in place of the
  /// reciprocal of `scales`.
  SmallVector<float> steps = {};
  /// In place of `size` and `scales`: an f32 vector of scales that only run
  /// time knows.
  Value computedScales = {};
};

/// An interpolation op where one serves, and `buildResizeByGather` otherwise.
Value buildResize(GraphBuilder &b, Value x, const ResizeOptions &options);
Value buildResizeByGather(GraphBuilder &b, Value x,
                          const ResizeOptions &options);
/// The operands and attributes of a `nearest_interp` or `bilinear_interp`.
ResizeOptions getResizeOptions(Operation *interp);

/// The arguments of Paddle's interpolation kernels.
struct PaddleResizeOptions {
  /// "nearest", "linear" or "cubic".
  StringRef mode = "nearest";
  /// The result's spatial sizes. If null, the input's times `scales`.
  Value size = {};
  /// One for each spatial axis, or none.
  SmallVector<double> scales = {};
  bool alignCorners = false;
  /// Paddle's `align_mode` 0, which only linear resizing heeds.
  bool halfPixel = false;
};

/// Resizes the 1 to 3 axes after the channels exactly as Paddle 3.3 does.
Value buildPaddleResize(GraphBuilder &b, Value x,
                        const PaddleResizeOptions &options);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DIALECT_PADDLE_WINDOWBUILDERS_H
