// Boxes as the detection ops hold them: (x1, y1, x2, y2) on the last axis.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_BOXES_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_BOXES_H

#include "paddle-mlir/Dialect/Paddle/Expr.h"

namespace mlir::paddle {

/// Each part has (x, y) on its last axis.
struct Boxes {
  Expr low, high;

  explicit Boxes(const Expr &corners)
      : low(corners.slice(-1, 0, 2)), high(corners.slice(-1, 2, 4)) {}
  Boxes(const Expr &low, const Expr &high) : low(low), high(high) {}
  static Boxes around(const Expr &center, const Expr &size) {
    return {center - size * 0.5, center + size * 0.5};
  }

  /// `offset` is 1 where coordinates count whole pixels.
  Expr getSize(double offset) const { return high - low + offset; }
  /// 0 for a box whose corners are swapped.
  Expr getArea(double offset) const {
    Expr size = getSize(offset);
    return where((size.at(-1, 0) < offset) | (size.at(-1, 1) < offset), 0,
                 size.at(-1, 0) * size.at(-1, 1));
  }
  Expr getCorners() const { return concat({low, high}, -1); }
};

/// Moves and scales `anchors` by `deltas`, which are (x, y, log width, log
/// height), the last two at most `limit`.
Boxes decodeBoxes(const Boxes &anchors, const Expr &deltas, double offset,
                  double limit = HUGE_VAL);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_BOXES_H
