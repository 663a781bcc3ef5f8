// Non-maximum suppression.

#include "paddle-mlir/Dialect/Paddle/Builders.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

Expr paddle::buildNms(const Expr &boxes, const Expr &scores,
                      const NmsOptions &options) {
  Expr limit = Expr::list(boxes.getBuilder(), options.limit).reshape({});
  Expr rows = buildNonZero(boxes.apply<NmsOp>(
      {scores, scores.like(options.scoreThreshold).reshape({}),
       scores.like(options.iouThreshold).reshape({}), limit},
      {{"top_k", options.topK},
       {"eta", options.eta},
       {"pixel_offset", options.pixelOffset},
       {"drop_undefined", options.dropUndefined}}));
  rows = rows.gather(
      scores.apply<GatherNdOp>({rows}).argsort(0, /*descending=*/true));
  return rows.gather(
      (rows.at(1, 0) * scores.size(1) + rows.at(1, 1)).argsort(0));
}

/// Intersection over union of boxes that broadcast, whose corners are on the
/// last axis.
static Expr buildOverlap(const Expr &a, const Expr &b, double offset) {
  auto low = [](const Expr &box) { return box.slice(-1, 0, 2); };
  auto high = [](const Expr &box) { return box.slice(-1, 2, 4); };
  auto getArea = [&](const Expr &from, const Expr &to) {
    Expr sides = to - from + offset;
    return sides.at(-1, 0) * sides.at(-1, 1);
  };
  auto either = [](const Expr &pair) {
    return pair.at(-1, 0) | pair.at(-1, 1);
  };
  auto getOwnArea = [&](const Expr &box) {
    return where(either(high(box) < low(box)), 0, getArea(low(box), high(box)));
  };
  Expr shared = getArea(max(low(a), low(b)), min(high(a), high(b)));
  return where(either((high(a) < low(b)) | (high(b) < low(a))), 0,
               shared / (getOwnArea(a) + getOwnArea(b) - shared));
}

/// Each iteration keeps the best box that is left in every class of every
/// image. Each box remembers its worst overlap with a kept one, since the
/// threshold may still fall below that.
Expr paddle::buildNmsByLoop(GraphBuilder &b, Operation *nms) {
  auto op = cast<NmsOp>(nms);
  Expr boxes(b, op.getBoxes()), scores(b, op.getScores()),
      limit = Expr(b, op.getLimit()).toI64();
  Expr place = Expr::iota(b, scores.size(2)),
       ranks = scores.argsort(2, /*descending=*/true).argsort(2),
       isLeft = Expr(b, op.getScoreThreshold()) < scores;
  if (op.getTopK() >= 0)
    isLeft = isLeft & (ranks < static_cast<double>(op.getTopK()));
  auto goesOn = [&](const Expr &count, const Expr &left) {
    return (count < limit) & (0 < left.toI64().apply<SumOp>());
  };
  Expr zero = Expr::number(b, 0).toI64();
  SmallVector<Value> results = buildWhile(
      b, goesOn(zero, isLeft),
      {zero, isLeft, zero.cast(getElementTypeOrSelf(op)).expand(scores.sizes()),
       scores.like(-HUGE_VAL).expand(scores.sizes()),
       Expr(b, op.getIouThreshold())},
      [&](ValueRange values) {
        Expr count = Expr(b, values[0]) + 1, left(b, values[1]),
             kept(b, values[2]), worst(b, values[3]), threshold(b, values[4]);
        Expr best = where(left, ranks, scores.size(2))
                        .apply<ArgMinOp>({}, {{"keepdim", true}});
        Expr isBest = left & equal(place, best);
        Expr overlap = buildOverlap(
            boxes.takeAlong(best.expand({1, 1, 4}), 1).unsqueeze(2),
            boxes.unsqueeze(1), op.getPixelOffset());
        worst = max(
            worst,
            where(overlap.apply<IsNanOp>(),
                  overlap.like(op.getDropUndefined() ? HUGE_VAL : -HUGE_VAL),
                  overlap));
        threshold = where(0.5 < threshold,
                          threshold * std::min(op.getEta(), 1.0), threshold);
        left = left & ~isBest & (worst <= threshold);
        return SmallVector<Value>{goesOn(count, left),      count, left,
                                  kept + kept.like(isBest), worst, threshold};
      });
  return {b, b.hasFailed() ? Value() : results[2]};
}
