// Writes the ops that find and follow indices.

#include "Writer.h"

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

static Value writeNms(NmsOp op, Writer &w) {
  if (op.getEta() < 1)
    return w.b.fail("ONNX's threshold for overlaps cannot adapt");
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
