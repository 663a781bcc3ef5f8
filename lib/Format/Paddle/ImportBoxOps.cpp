// Detection ops that make and decode boxes.

#include "Boxes.h"
#include "OpReader.h"

using namespace mlir;
using namespace mlir::paddle;
using Reals = SmallVector<double>;

Boxes paddle::decodeBoxes(const Boxes &anchors, const Expr &deltas,
                          double offset, double limit) {
  Expr size = anchors.getSize(offset), growth = deltas.slice(-1, 2, 4);
  Boxes boxes = Boxes::around(
      deltas.slice(-1, 0, 2) * size + (anchors.low + size * 0.5),
      (std::isinf(limit) ? growth : min(growth, Expr(limit))).apply<ExpOp>() *
          size);
  return {boxes.low, boxes.high - offset};
}

/// [height, width, (column, row)] for the last two axes of `x`.
static Expr buildCells(OpReader &op, const Expr &x) {
  Exprs sizes = {x.size(-2), x.size(-1)};
  return x.like(stack({op.iota(sizes[1]).expand(sizes),
                       op.iota(sizes[0]).unsqueeze(1).expand(sizes)},
                      -1));
}

/// (width, height) of the last two axes.
static Expr getExtent(OpReader &op, const Expr &x) {
  return Expr::list(op, {x.size(-1), x.size(-2)});
}

static Expr buildPairs(OpReader &op, ArrayRef<double> values,
                       const Expr &like) {
  return Expr::vector(op, values, like.type()).reshape({-1, 2});
}

static void importYoloBox(OpReader &op) {
  Expr x = op.input("X");
  Reals anchors = op.getReals("anchors");
  Expr count = whole(std::ssize(anchors) / 2),
       classes = whole(op.getInt("class_num", 1)), overlap;
  double spread = op.getReal("scale_x_y", 1),
         share = op.getReal("iou_aware_factor", 0.5);
  if (op.getBool("iou_aware", false)) {
    overlap = x.slice(1, 0, count).unsqueeze(-1).apply<SigmoidOp>();
    x = x.slice(1, count, INT32_MAX);
  }
  // [image, anchor, row, column, field]
  Expr fields = x.unflatten(1, {count, classes + 5}).moveAxis(2, -1);
  Expr image = x.like(buildFlip(op.input("ImgSize"), 1)).unsqueeze({1, 2, 3}),
       extent = x.like(getExtent(op, x));
  Expr confidence = fields.slice(-1, 4, 5).apply<SigmoidOp>();
  if (overlap)
    confidence = confidence.apply<PowOp>({x.like(1 - share)}) *
                 overlap.apply<PowOp>({x.like(share)});
  Boxes boxes = Boxes::around(
      (buildCells(op, x) + fields.slice(-1, 0, 2).apply<SigmoidOp>() * spread -
       0.5 * (spread - 1)) *
          image / extent,
      fields.slice(-1, 2, 4).apply<ExpOp>() *
          buildPairs(op, anchors, x).unsqueeze({1, 2}) * image /
          (extent * op.getReal("downsample_ratio", 32)));
  if (op.getBool("clip_bbox", true))
    boxes = {max(boxes.low, Expr(0)), min(boxes.high, image - 1)};
  Expr isFaint = confidence < op.getReal("conf_thresh", 0.01);
  op.output("Boxes", where(isFaint, 0, boxes.getCorners()).flatten(1, 3));
  op.output(
      "Scores",
      where(isFaint, 0,
            confidence * fields.slice(-1, 5, INT32_MAX).apply<SigmoidOp>())
          .flatten(1, 3));
}

static void outputPriors(OpReader &op, StringRef slot, const Expr &corners) {
  op.output(slot, corners);
  Reals variances = op.getReals("variances");
  op.sideOutput("Variances", [&] {
    return Expr::vector(op, variances, corners.type()).expand(corners.sizes());
  });
}

/// The width and height of each box of a cell.
static Reals listPriorSizes(OpReader &op) {
  Reals ratios = {1}, sizes, least = op.getReals("min_sizes"),
        most = op.getReals("max_sizes");
  bool flips = op.getBool("flip", true),
       squaresFirst = op.getBool("min_max_aspect_ratios_order", false);
  for (double ratio : op.getReals("aspect_ratios")) {
    if (llvm::any_of(ratios, [&](double other) {
          return std::abs(ratio - other) < 1e-6;
        }))
      continue;
    ratios.push_back(ratio);
    if (flips)
      ratios.push_back(1 / ratio);
  }
  if (!most.empty() && most.size() != least.size())
    op.reject("needs as many max_sizes as min_sizes");
  for (auto [i, side] : llvm::enumerate(least)) {
    size_t first = sizes.size();
    for (double ratio : ratios)
      sizes.append({side * std::sqrt(ratio), side / std::sqrt(ratio)});
    if (i < most.size())
      sizes.insert(squaresFirst ? sizes.begin() + first + 2 : sizes.end(), 2,
                   std::sqrt(side * most[i]));
  }
  return sizes;
}

static void importPriorBox(OpReader &op) {
  Expr x = op.input("Input"), image = x.like(getExtent(op, op.input("Image")));
  Reals steps = {op.getReal("step_w", 0), op.getReal("step_h", 0)};
  Expr step = llvm::is_contained(steps, 0) ? image / getExtent(op, x)
                                           : Expr::vector(op, steps, x.type());
  Boxes boxes = Boxes::around(
      ((buildCells(op, x) + op.getReal("offset", 0.5)) * step).unsqueeze(2),
      buildPairs(op, listPriorSizes(op), x));
  Expr corners = Boxes(boxes.low / image, boxes.high / image).getCorners();
  outputPriors(op, "Boxes",
               op.getBool("clip", true) ? clamp(corners, 0, 1) : corners);
}

static void importAnchorGenerator(OpReader &op) {
  Expr x = op.input("Input");
  Reals stride = op.getReals("stride"), sides = op.getReals("anchor_sizes"),
        sizes;
  if (stride.size() != 2)
    return (void)op.reject("needs two strides");
  for (double ratio : op.getReals("aspect_ratios")) {
    double width = std::round(std::sqrt(stride[0] * stride[1] / ratio));
    for (double side : sides)
      sizes.append({side / stride[0] * width - 1,
                    side / stride[1] * std::round(width * ratio) - 1});
  }
  Expr step = Expr::vector(op, stride, x.type());
  Expr center =
      buildCells(op, x) * step + (step - 1) * op.getReal("offset", 0.5);
  outputPriors(op, "Anchors",
               Boxes::around(center.unsqueeze(2), buildPairs(op, sizes, x))
                   .getCorners());
}

static void importBoxCoder(OpReader &op) {
  Expr priors = op.input("PriorBox"), targets = op.input("TargetBox"),
       variance = 1;
  double offset = op.getBool("box_normalized", true) ? 0 : 1;
  std::string mode = op.getString("code_type", "encode_center_size");
  bool decodes = mode == "decode_center_size",
       goesByRow = op.getInt("axis", 0) == 1 && decodes;
  if (!decodes && mode != "encode_center_size")
    op.refuse("code_type '" + mode + "'");
  if (Reals listed = op.getReals("variance"); op.has("PriorBoxVar"))
    variance = goesByRow ? op.input("PriorBoxVar").unsqueeze(1)
                         : op.input("PriorBoxVar");
  else if (!listed.empty())
    variance = Expr::vector(op, listed, priors.type());
  Boxes anchors(goesByRow ? priors.unsqueeze(1) : priors);
  if (decodes)
    return op.output(
        "OutputBox",
        decodeBoxes(anchors, targets * variance, offset).getCorners());
  Boxes boxes(targets.unsqueeze(1));
  Expr size = anchors.getSize(offset);
  op.output(
      "OutputBox",
      concat(
          {((boxes.low + boxes.high) * 0.5 - (anchors.low + size * 0.5)) / size,
           (boxes.getSize(offset) / size).apply<AbsOp>().apply<LogOp>()},
          -1) /
          variance);
}

static void importDistributeProposals(OpReader &op) {
  Expr boxes = op.input("FpnRois"), counts = op.optional("RoisNum");
  int64_t lowest = op.getInt("min_level", 0),
          highest = op.getInt("max_level", 0);
  if (highest - lowest + 1 != op.countOutputs("MultiFpnRois"))
    return (void)op.reject("needs an output for each level");
  Expr side = Boxes(boxes)
                  .getArea(op.getBool("pixel_offset", true) ? 1 : 0)
                  .apply<SqrtOp>();
  // In f64, so that a power of two is on the right side of its boundary.
  Expr scale = (side / op.getReal("refer_scale", 224) + 1e-6)
                   .cast(op.getBuilder().getF64Type());
  Expr level = clamp(
      (side.like(scale.apply<LogOp>() / M_LN2) + op.getReal("refer_level", 0))
          .apply<FloorOp>(),
      whole(lowest), whole(highest));
  Exprs lists, listCounts;
  for (int64_t i = lowest; i <= highest; ++i) {
    Expr picked = buildNonZero(equal(level, whole(i))).squeeze(1);
    lists.push_back(boxes.gather(picked));
    if (counts)
      listCounts.push_back(
          buildOneHot(findImages(counts, boxes.size(0)).gather(picked),
                      counts.size(0), 0)
              .cast(op.getI32())
              .sum(1));
  }
  op.outputs("MultiFpnRois", lists);
  op.sideOutput("RestoreIndex", [&] {
    return level.argsort(0).argsort(0).cast(op.getI32()).unsqueeze(1);
  });
  if (counts && op.wants("MultiLevelRoIsNum"))
    op.outputs("MultiLevelRoIsNum", listCounts);
}

void paddle::addBoxImporters(OpImporters &importers) {
  importers["anchor_generator"] = importAnchorGenerator;
  importers["box_coder"] = importBoxCoder;
  importers["distribute_fpn_proposals"] = importDistributeProposals;
  importers["prior_box"] = importPriorBox;
  importers["yolo_box"] = importYoloBox;
}
