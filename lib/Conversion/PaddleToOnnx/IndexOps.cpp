// Writes the ops that find and follow indices.

#include "Writer.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

template <typename OpType>
static Value writeArg(OpType op, Writer &w) {
  return w.node(isa<ArgMaxOp>(op) ? "ArgMax" : "ArgMin", {op.getX()},
                {{"axis", resolveAxis(op.getX(), op.getAxis())},
                 {"keepdims", int64_t{op.getKeepdim()}},
                 {"select_last_index", int64_t{op.getSelectLastIndex()}}});
}

static Value writeArgSort(ArgSortOp op, Writer &w) {
  Expr x = w.wrap(op.getX());
  int64_t axis = x.axis(op.getAxis());
  return w.node("TopK", {x, Expr::list(w.b, {x.size(axis)})},
                {{"axis", axis}, {"largest", int64_t{op.getDescending()}}},
                {op.getX().getType(), op.getType()})[1];
}

static Value writeCumSum(CumSumOp op, Writer &w) {
  Value axis = w.b.full({}, w.b.getBuilder().getI64Type(),
                        {.integer = resolveAxis(op, op.getAxis())});
  return w.node("CumSum", {op.getX(), axis},
                {{"exclusive", int64_t{op.getExclusive()}},
                 {"reverse", int64_t{op.getReverse()}}});
}

static Setting getReduction(StringRef reduce) {
  return {"reduction", reduce == "assign" ? "none" : reduce};
}

static Value writePutAlongAxis(PutAlongAxisOp op, Writer &w) {
  SmallVector<Value> inputs = op->getOperands();
  Setting axis = {"axis", resolveAxis(op, op.getAxis())};
  return w.opset < 11 && op.getReduce() == "assign"
             ? w.node("Scatter", inputs, {axis})
             : w.node("ScatterElements", inputs,
                      {axis, getReduction(op.getReduce())});
}

/// Slices the positions of the elements, and scatters to those.
static Value writeSetValue(SetValueOp op, Writer &w) {
  Expr x = w.wrap(op.getX());
  Expr positions =
      Expr::iota(w.b, x.count())
          .reshape(x.sizes())
          .apply<SliceOp>({op.getStarts(), op.getEnds()},
                          {{"axes", op.getAxes()}, {"steps", op.getSteps()}});
  return x.flatten()
      .apply<PutAlongAxisOp>(
          {positions.flatten(),
           w.wrap(op.getValue()).expand(positions.sizes()).flatten()})
      .reshape(x.sizes());
}

/// Whether NonMaxSuppression treats every candidate as Paddle does. It keeps
/// boxes with no area or an infinite one, and has no pixel offset. Boxes that
/// are 1 longer stand in for that, but also overlap if they were less than 1
/// apart, which passes the threshold only if they are very thin.
static Expr hasOrdinaryBoxes(NmsOp op, Writer &w) {
  Expr boxes = w.wrap(op.getBoxes()), scores = w.wrap(op.getScores());
  Expr sides = boxes.slice(2, 2, 4) - boxes.slice(2, 0, 2);
  Expr isLong = op.getPixelOffset()
                    ? 1 <= (sides * 2 + 1) * w.wrap(op.getIouThreshold())
                    : 0 < sides;
  Expr isOrdinary = isLong.at(2, 0) & isLong.at(2, 1) &
                    (sides.at(2, 0) * sides.at(2, 1) < HUGE_VAL);
  return ~(~isOrdinary.unsqueeze(1) & (w.wrap(op.getScoreThreshold()) < scores))
              .apply<AnyOp>();
}

static Value writeNms(NmsOp op, Writer &w) {
  if (op.getEta() < 1 || getElementTypeOrSelf(op.getBoxes()).isF64())
    return buildNmsByLoop(w.b, op);
  if (op.getDropUndefined()) {
    SmallVector<Value> marks = buildIf(
        w.b, hasOrdinaryBoxes(op, w),
        [&] {
          return SmallVector<Value>{
              w.b.create<NmsOp>(llvm::to_vector(op->getOperands()),
                                {{"top_k", op.getTopK()},
                                 {"pixel_offset", op.getPixelOffset()}})};
        },
        [&] { return SmallVector<Value>{buildNmsByLoop(w.b, op)}; });
    return w.b.hasFailed() ? Value() : marks.front();
  }
  auto read = [&](Value x) {
    return w.wrap(x).cast(w.b.getBuilder().getF32Type());
  };
  Expr boxes = read(op.getBoxes()), scores = read(op.getScores());
  if (op.getPixelOffset())
    boxes = boxes + Expr::vector(w.b, {0, 0, 1, 1}, boxes.type());
  if (op.getTopK() >= 0)
    scores = where(scores.argsort(2, /*descending=*/true).argsort(2) <
                       static_cast<double>(op.getTopK()),
                   scores, -HUGE_VAL);
  Type rows = RankedTensorType::get({ShapedType::kDynamic, 3},
                                    w.b.getBuilder().getI64Type());
  Expr kept =
      w.wrap(w.node("NonMaxSuppression",
                    {boxes, scores, w.wrap(op.getLimit()).toI64().reshape({1}),
                     read(op.getIouThreshold()).reshape({1}),
                     read(op.getScoreThreshold()).reshape({1})},
                    {}, ArrayRef(rows))[0]);
  return w.wrap(w.b.scalar(0, op))
      .expand(scores.sizes())
      .apply<ScatterNdOp>(
          {kept, w.wrap(w.b.scalar(1, op)).expand({kept.size(0)})});
}

void to_onnx::addIndexHandlers(Handlers &handlers) {
  handlers.add<ArgMaxOp, ArgMinOp>(
      [](auto op, Writer &w) { return writeArg(op, w); });
  handlers.add<ArgSortOp>(writeArgSort);
  handlers.add<CumSumOp>(writeCumSum);
  handlers.add<GatherOp, TakeAlongAxisOp>([](auto op, Writer &w) {
    return w.node(isa<GatherOp>(op) ? "Gather" : "GatherElements",
                  {op.getX(), op.getIndex()},
                  {{"axis", resolveAxis(op.getX(), op.getAxis())}});
  });
  handlers.add<GatherNdOp>([](GatherNdOp op, Writer &w) {
    return w.node("GatherND", {op.getX(), w.wrap(op.getIndex()).toI64()});
  });
  handlers.add<NmsOp>(writeNms);
  handlers.add<NonZeroOp>([](NonZeroOp op, Writer &w) {
    return w.node("Transpose", w.node("NonZero", {op.getX()}),
                  {{"perm", Ints{1, 0}}});
  });
  handlers.add<PutAlongAxisOp>(writePutAlongAxis);
  handlers.add<ScatterNdOp>([](ScatterNdOp op, Writer &w) {
    return w.node("ScatterND",
                  {op.getX(), w.wrap(op.getIndex()).toI64(), op.getUpdates()},
                  {getReduction(op.getReduce())});
  });
  handlers.add<SetValueOp>(writeSetValue);
}
