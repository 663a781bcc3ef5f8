// Detection ops that select boxes. The size of each result depends on the data.

#include "Boxes.h"
#include "OpReader.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
/// Vectors with an entry for each detection, and a matrix of their boxes.
struct Detections {
  Expr image, label, score, box;
  /// The position of the box among those of all images.
  Expr index;

  Detections pick(const Expr &rows) const {
    return {image.gather(rows), label.gather(rows), score.gather(rows),
            box.gather(rows), index.gather(rows)};
  }
  /// The rows by image, and in each by falling score.
  Expr rank() const {
    Expr byScore = score.argsort(0, /*descending=*/true);
    return byScore.gather(image.gather(byScore).argsort(0));
  }
  Expr countPerImage(const Expr &images) const {
    return buildOneHot(image, images, 0).toI64().sum(1);
  }
  /// Keeps the best `most` of each image, in the present order.
  Detections keepBest(int64_t most, const Expr &images) const {
    if (most < 0)
      return *this;
    Expr starts =
        countPerImage(images).apply<CumSumOp>({}, {{"exclusive", true}});
    return pick(
        buildNonZero(rank().argsort(0) - starts.gather(image) < whole(most))
            .squeeze(1));
  }
  Expr getRows() const {
    return concat({score.like(label).unsqueeze(1), score.unsqueeze(1), box}, 1);
  }
};
} // namespace

/// [images, classes, boxes], with no candidates in the background class.
static Expr dropBackground(OpReader &op, const Expr &scores) {
  int64_t background = op.getInt("background_label", 0);
  if (background < 0)
    return scores;
  return where(equal(op.iota(scores.size(1)), whole(background)).unsqueeze(1),
               -HUGE_VAL, scores);
}

static void outputDetections(OpReader &op, const Detections &found,
                             const Expr &images, StringRef countSlot) {
  op.sideOutput("Index",
                [&] { return found.index.cast(op.getI32()).unsqueeze(1); });
  op.sideOutput(countSlot,
                [&] { return found.countPerImage(images).cast(op.getI32()); });
}

/// Boxes that all classes share: [images, boxes, 4].
static Detections suppressShared(OpReader &op, const Expr &boxes,
                                 const Expr &scores,
                                 const NmsOptions &options) {
  Expr rows = buildNms(boxes, dropBackground(op, scores), options);
  Expr image = rows.at(1, 0), index = image * boxes.size(1) + rows.at(1, 2);
  return {image, rows.at(1, 1), scores.apply<GatherNdOp>({rows}),
          boxes.flatten(0, 1).gather(index), index};
}

/// A box for each class, listed image by image: [boxes, classes, 4]. Each class
/// of each image is suppressed as an image of its own.
static Detections suppressPerClass(OpReader &op, const Expr &boxes,
                                   const Expr &scores, const Expr &counts,
                                   const NmsOptions &options) {
  Expr images = counts.size(0), classes = scores.size(1);
  Expr isOwn =
      buildOneHot(findImages(counts, scores.size(0)), images, 0).unsqueeze(1);
  Expr rows = buildNms(
      boxes.moveAxis(1, 0).expand({images, 1, 1, 1}).flatten(0, 1),
      dropBackground(op, where(isOwn, scores.moveAxis(1, 0), -HUGE_VAL))
          .flatten(0, 1)
          .unsqueeze(1),
      options);
  Expr label = remainder(rows.at(1, 0), classes),
       index = rows.at(1, 2) * classes + label;
  return {floorDivide(rows.at(1, 0), classes), label,
          scores.flatten().gather(index), boxes.flatten(0, 1).gather(index),
          index};
}

static void importMulticlassNms(OpReader &op) {
  Expr boxes = op.input("BBoxes"), scores = op.input("Scores"),
       counts = op.optional("RoisNum");
  NmsOptions options = {.scoreThreshold = op.getReal("score_threshold", 0),
                        .iouThreshold = op.getReal("nms_threshold", 0.3),
                        .topK = op.getInt("nms_top_k", -1),
                        .eta = op.getReal("nms_eta", 1),
                        .pixelOffset = !op.getBool("normalized", true),
                        .dropUndefined = true};
  int64_t most = op.getInt("keep_top_k", -1);
  if (most >= 0)
    options.limit = whole(most);
  bool isShared = scores.rank() == 3;
  if ((!isShared && !counts) || boxes.size(-1).getLiteral().value_or(4) != 4)
    op.refuse("polygons, or scores of rank 2 and no RoisNum");
  Expr images = (isShared ? scores : counts).size(0);
  Detections found =
      (isShared ? suppressShared(op, boxes, scores, options)
                : suppressPerClass(op, boxes, scores, counts, options))
          .keepBest(most, images);
  if (!isShared)
    found = found.pick(
        ((found.image * scores.size(1) + found.label) * scores.count() +
         found.index)
            .argsort(0));
  Expr rows = found.getRows();
  // Without an Index, the op marks an empty result with [[-1]].
  if (op.countOutputs("Index") == 0) {
    Expr marker = rows.like(-1).expand({1, 1});
    SmallVector<Value> marked = buildIf(
        op, 0 < rows.size(0), [&] { return SmallVector<Value>{rows}; },
        [&] { return SmallVector<Value>{marker}; });
    rows = op.wrap(op.hasFailed() ? Value() : marked.front());
  }
  op.output("Out", rows);
  outputDetections(op, found, images, "NmsRoisNum");
}

/// The scores of boxes sorted by score, each lowered by its overlap with better
/// boxes, as far as those are not overlapped themselves.
static Expr decayScores(OpReader &op, const Expr &corners, const Expr &scores) {
  double offset = op.getBool("normalized", true) ? 0 : 1,
         sigma = op.getReal("gaussian_sigma", 2);
  Boxes a(corners.unsqueeze(1)), b(corners);
  Expr shared = Boxes(max(a.low, b.low), min(a.high, b.high)).getArea(offset);
  Expr place = op.iota(scores.size(0)), isBetter = place < place.unsqueeze(1);
  Expr overlap =
      where(isBetter & (0 < shared),
            shared / (a.getArea(offset) + b.getArea(offset) - shared), 0);
  Expr worst = overlap.reduce<MaxOp>(1);
  Expr decay =
      op.getBool("use_gaussian", false)
          ? ((worst * worst - overlap * overlap) * sigma).apply<ExpOp>()
          : (1 - overlap) / (1 - worst);
  return where(isBetter & (decay < 1), decay, 1).reduce<MinOp>(1) * scores;
}

/// A loop takes one class of one image at a time, as its matrix is square in
/// the number of candidates.
static void importMatrixNms(OpReader &op) {
  Expr boxes = op.input("BBoxes"), all = dropBackground(op, op.input("Scores"));
  Expr classes = all.size(1), lines = all.count(0, 2),
       zero = op.literal(0).toI64();
  // Each list has one entry too many, as Paddle, which may run the loop once it
  // is written, cannot carry or reduce an empty tensor.
  Expr spare = zero.flatten(), spareScore = all.like(-HUGE_VAL).flatten();
  double threshold = op.getReal("score_threshold", 0),
         floor = op.getReal("post_threshold", 0);
  int64_t most = op.getInt("nms_top_k", -1);
  SmallVector<Value> lists = buildWhile(
      op, zero < lines * all.size(2), {zero, spare, spareScore},
      [&](ValueRange values) {
        Expr line = op.wrap(values[0]), scores = all.flatten(0, 1).gather(line);
        Expr picked = buildNonZero(threshold < scores).squeeze(1);
        picked =
            picked.gather(scores.gather(picked).argsort(0, /*descending=*/true))
                .slice(0, 0, most < 0 ? INT32_MAX : whole(most));
        scores = concat({scores.gather(picked), spareScore}, 0);
        picked = concat({picked, spare}, 0);
        Expr decayed = decayScores(
            op, boxes.gather(floorDivide(line, classes)).gather(picked),
            scores);
        Expr kept = buildNonZero(floor < decayed).squeeze(1);
        return SmallVector<Value>{
            line + 1 < lines, line + 1,
            concat(
                {op.wrap(values[1]), line * all.size(2) + picked.gather(kept)},
                0),
            concat({op.wrap(values[2]), decayed.gather(kept)}, 0)};
      });
  if (op.hasFailed())
    return;
  Expr cell = op.wrap(lists[1]).slice(0, 1, INT32_MAX),
       line = floorDivide(cell, all.size(2)),
       image = floorDivide(line, classes),
       index = image * all.size(2) + remainder(cell, all.size(2));
  Detections found = {image, remainder(line, classes),
                      op.wrap(lists[2]).slice(0, 1, INT32_MAX),
                      boxes.flatten(0, 1).gather(index), index};
  found = found.pick(found.rank())
              .keepBest(op.getInt("keep_top_k", -1), all.size(0));
  op.output("Out", found.getRows());
  outputDetections(op, found, all.size(0), "RoisNum");
}

/// The boxes are sorted already.
static void importNms(OpReader &op) {
  Expr boxes = op.input("Boxes");
  Expr scores = 0 - boxes.like(op.iota(boxes.size(0)));
  op.output("KeepBoxesIdxs",
            buildNms(boxes.unsqueeze(0), scores.unsqueeze({0, 1}),
                     {.iouThreshold = op.getReal("iou_threshold", 1)})
                .at(1, 2));
}

static void importGenerateProposals(OpReader &op) {
  double offset = op.getBool("pixel_offset", true) ? 1 : 0,
         overlap = op.getReal("nms_thresh", 0.5);
  int64_t before = op.getInt("pre_nms_topN", -1),
          after = op.getInt("post_nms_topN", -1);
  Expr scores = op.input("Scores").moveAxis(1, -1).flatten(1),
       images = scores.size(0);
  Expr order = scores.argsort(1, /*descending=*/true)
                   .slice(1, 0, before > 0 ? whole(before) : INT32_MAX);
  auto perAnchor = [&](StringRef slot) {
    return op.input(slot).reshape({-1, 4}).gather(order);
  };
  Expr deltas = op.input("BboxDeltas")
                    .moveAxis(1, -1)
                    .reshape({images, scores.size(1), 4});
  Boxes boxes = decodeBoxes(Boxes(perAnchor("Anchors")),
                            buildGatherNd(deltas, order.unsqueeze(-1), 1) *
                                perAnchor("Variances"),
                            offset, std::log(1000.0 / 16));
  Expr extent = buildFlip(op.input("ImShape").slice(1, 0, 2), 1).unsqueeze(1);
  boxes = {max(min(boxes.low, extent - offset), Expr(0)),
           max(min(boxes.high, extent - offset), Expr(0))};
  Expr size = boxes.getSize(offset),
       fits = std::max(op.getReal("min_size", 0), 1.0) <= size;
  if (offset != 0)
    fits = fits & (boxes.low + size * 0.5 <= extent);
  fits = fits.reduce<AllOp>(2);

  // An image with no box that fits gets one of zeros.
  Expr hasAny = fits.reduce<AnyOp>(1, /*keepdim=*/true);
  scores = concat({where(fits, scores.takeAlong(order, 1), -HUGE_VAL),
                   where(hasAny, scores.like(-HUGE_VAL), 0)},
                  1);
  Expr corners =
      buildPad(boxes.getCorners(), Expr::list(op, {0, 0, 0, 1, 0, 0}),
               PadMode::Constant);
  Expr rows =
      buildNms(corners, scores.unsqueeze(1),
               {.iouThreshold = overlap > 0 ? overlap : HUGE_VAL,
                .limit = overlap > 0 && after > 0 ? whole(after) : INT32_MAX,
                .eta = overlap > 0 ? op.getReal("eta", 1) : 1,
                .pixelOffset = offset != 0,
                .dropUndefined = overlap > 0});
  op.ignore({"eta"});
  Expr places = rows.slice(1, 0, 3, 2);
  op.output("RpnRois", corners.apply<GatherNdOp>({places}));
  op.sideOutput("RpnRoiProbs", [&] {
    return scores.apply<GatherNdOp>({places}).unsqueeze(1);
  });
  op.sideOutput("RpnRoisNum", [&] {
    return buildOneHot(rows.at(1, 0), images, 0).cast(op.getI32()).sum(1);
  });
}

void paddle::addNmsImporters(OpImporters &importers) {
  importers["generate_proposals_v2"] = importGenerateProposals;
  importers["matrix_nms"] = importMatrixNms;
  importers["multiclass_nms"] = importers["multiclass_nms2"] =
      importers["multiclass_nms3"] = importMulticlassNms;
  importers["nms"] = importNms;
}
