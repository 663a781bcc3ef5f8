// Writes gathers, scatters, searches and sorts.

#include "OpWriter.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t dynamic = ShapedType::kDynamic;

/// Only the newest kernels count a negative index from the end.
static Expr fromFront(const Expr &index, const Expr &size) {
  Value source = index;
  while (isa_and_present<ViewOpInterface>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  std::optional<HostTensor> known = HostTensor::get(source);
  if (isa_and_present<ArgSortOp, ArgMaxOp, ArgMinOp, NonZeroOp>(
          source.getDefiningOp()) ||
      (known && llvm::all_of(known->getIntegers(),
                             [](int64_t value) { return value >= 0; })))
    return index;
  return where(index < 0, index + index.like(size), index);
}

static Expr spell(GatherOp op, OpWriter &w) {
  Expr x = w.operand(0), index = w.operand(1);
  int64_t axis = x.axis(op.getAxis());
  if (index.rank() == 0)
    return x.gather(index.flatten(), axis).squeeze(axis);
  if (index.rank() > 1)
    return x.gather(index.flatten(), axis).unflatten(axis, index.sizes());
  // In PIR, a `gather` of nothing has the shape that it would have on axis 0.
  return w.unary(axis == 0 ? "gather" : "index_select")
      .input("Index", fromFront(index, x.size(axis)))
      .integer(axis == 0 ? "axis" : "dim", axis)
      .create();
}

/// The index of a gather_nd or scatter_nd, counted from the front.
static Expr readIndexRows(OpWriter &w) {
  Expr index = w.operand(1);
  auto depth = static_cast<int64_t>(index.size(-1).getLiteral().value_or(0));
  return fromFront(index, Expr::list(w, w.operand(0).sizes(0, depth)));
}

static Expr spell(GatherNdOp, OpWriter &w) {
  return w.unary("gather_nd").input("Index", readIndexRows(w)).create();
}

static Expr spell(TakeAlongAxisOp op, OpWriter &w) {
  Expr x = w.operand(0);
  return w.native("take_along_axis", "Result")
      .input("Input", x)
      .input("Index", fromFront(w.operand(1), x.size(op.getAxis())))
      .integer("Axis", x.axis(op.getAxis()))
      .create();
}

static Expr spell(PutAlongAxisOp op, OpWriter &w) {
  Expr x = w.operand(0);
  StringRef reduce = op.getReduce();
  return w.native("put_along_axis", "Result")
      .input("Input", x)
      .input("Index", fromFront(w.operand(1), x.size(op.getAxis())))
      .input("Value", w.operand(2))
      .integer("Axis", x.axis(op.getAxis()))
      .text("Reduce", reduce == "max"   ? "amax"
                      : reduce == "min" ? "amin"
                                        : reduce)
      .attr("Include_self", true)
      .create();
}

static Expr spell(ScatterNdOp, OpWriter &w) {
  return w.unary("scatter_nd_add")
      .input("Index", readIndexRows(w))
      .input("Updates", w.operand(2))
      .create();
}

template <typename OpType>
static Expr spellArg(OpType op, OpWriter &w) {
  Expr x = w.operand(0);
  int64_t axis = x.axis(op.getAxis());
  return w.unary(std::is_same_v<OpType, ArgMaxOp> ? "arg_max" : "arg_min")
      .attr("axis", axis)
      .attr("keepdims", op.getKeepdim())
      .attr("flatten", false)
      .dtype("dtype", w.getType().getElementType())
      .create();
}

static Expr spell(ArgSortOp op, OpWriter &w) {
  return w.native("argsort", "Indices")
      .output("Out", op.getX().getType())
      .input("X", w.operand(0))
      .integer("axis", op.getAxis())
      .attr("descending", op.getDescending())
      .attr("stable", true)
      .create();
}

static Expr spell(CumSumOp op, OpWriter &w) {
  return w.unary("cumsum")
      .integer("axis", op.getAxis())
      .attr("flatten", false)
      .attr("exclusive", false)
      .attr("reverse", false)
      .create();
}

static Expr spell(NonZeroOp, OpWriter &w) {
  return w.native("where_index").input("Condition", w.operand(0)).create();
}

/// multiclass_nms3 lists the kept boxes by image, class and falling score.
static Expr spell(NmsOp op, OpWriter &w) {
  Expr boxes = w.operand(0), scores = w.operand(1);
  std::optional<double> floor = getKnownNumber(w.operand(2)),
                        overlap = getKnownNumber(w.operand(3));
  if (!floor)
    scores = where(w.operand(2) < scores, scores, -HUGE_VAL);
  Type i32 = w.getType().getElementType();
  Exprs found =
      NativeOp(w, "multiclass_nms3")
          .input("BBoxes", boxes)
          .input("Scores", scores)
          .output("Out", RankedTensorType::get({dynamic, 6}, boxes.type()))
          .output("Index", RankedTensorType::get({dynamic, 1}, i32))
          .unused({"NmsRoisNum"}, i32)
          .real("score_threshold",
                std::max<double>(floor.value_or(-FLT_MAX), -FLT_MAX))
          .integer("nms_top_k", op.getTopK())
          .integer("keep_top_k", -1)
          .real("nms_threshold", std::min<double>(overlap.value_or(0), FLT_MAX))
          .attr("normalized", !op.getPixelOffset())
          .real("nms_eta", op.getEta())
          .integer("background_label", -1)
          .createAll();
  Expr index = found[1].toI64(), count = scores.size(2);
  Expr line = floorDivide(index, count) * scores.size(1) +
              found[0].slice(1, 0, 1).toI64();
  Expr marks = Expr::number(w, 1).cast(i32).expand(index.size(0));
  auto tally = [&](const Expr &size, const Expr &places) {
    return marks.like(0).expand(size).apply<ScatterNdOp>(
        {places, marks}, {{"reduce", StringRef("add")}});
  };
  if (getKnownNumber(w.operand(4)).value_or(0) < INT32_MAX) {
    Expr starts = tally(scores.count(0, 2), line)
                      .apply<CumSumOp>({}, {{"exclusive", true}});
    marks = marks.like(Expr::iota(w, index.size(0)) -
                           starts.gather(line.squeeze(1)) <
                       w.operand(4));
  }
  return tally(scores.count(), line * count + remainder(index, count))
      .reshape(scores.sizes());
}

Value paddle::spellIndexOp(OpWriter &w) {
  return llvm::TypeSwitch<Operation *, Value>(w.op)
      .Case<ArgMaxOp, ArgMinOp>(
          [&](auto op) -> Value { return spellArg(op, w); })
      .Case<GatherOp, GatherNdOp, TakeAlongAxisOp, PutAlongAxisOp, ScatterNdOp,
            ArgSortOp, CumSumOp, NonZeroOp, NmsOp>(
          [&](auto op) -> Value { return spell(op, w); })
      .Default(Value());
}
