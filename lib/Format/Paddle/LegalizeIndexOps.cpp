// The slices, searches and scatters that Paddle lacks, or reads differently.

#include "Legalize.h"
#include "OpWriter.h"

using namespace mlir;
using namespace mlir::paddle;
using Ints = SmallVector<int64_t>;

/// Going backward, Paddle has rules of its own for bounds outside the axis. So
/// such a range runs forward over the flipped axis. `build` is given the
/// flipped tensor and the new bounds and attributes.
template <typename OpType>
static Expr runForward(OpType op, const Expr &x,
                       function_ref<Expr(const Expr &, Value, Value,
                                         ArrayRef<Setting>, const Ints &)>
                           build) {
  GraphBuilder &b = x.getBuilder();
  Ints steps = op.getSteps(), flipped;
  if (llvm::all_of(steps, [](int64_t step) { return step > 0; }))
    return {};
  Expr starts = x.wrap(op.getStarts()).toI64().flatten(),
       ends = x.wrap(op.getEnds()).toI64().flatten();
  Exprs newStarts, newEnds;
  for (auto [i, axis] : llvm::enumerate(op.getAxes())) {
    Expr start = starts.at(0, static_cast<int64_t>(i)),
         end = ends.at(0, static_cast<int64_t>(i)), size = x.size(axis);
    auto mirror = [&](const Expr &bound, double least) {
      return size - 1 -
             clamp(where(bound < 0, bound + size, bound), least, size - 1);
    };
    newStarts.push_back(steps[i] < 0 ? mirror(start, 0) : start);
    newEnds.push_back(steps[i] < 0 ? mirror(end, -1) : end);
    if (steps[i] < 0)
      flipped.push_back(axis);
    steps[i] = std::abs(std::max<int64_t>(steps[i], -INT32_MAX));
  }
  return build(buildFlip(x, flipped), Expr::list(b, newStarts),
               Expr::list(b, newEnds),
               {{"axes", op.getAxes()}, {"steps", steps}}, flipped);
}

/// Paddle's rules agree on a range from the last element to before the first.
static bool isFlip(SliceOp op, const Expr &x) {
  return getKnownIntegers(x.wrap(op.getStarts())) == Ints{-1} &&
         getKnownIntegers(x.wrap(op.getEnds())) == Ints{-INT32_MAX};
}

static Expr legalize(SliceOp op, const Expr &x) {
  if (isFlip(op, x))
    return {};
  return runForward(op, x,
                    [](const Expr &flipped, Value starts, Value ends,
                       ArrayRef<Setting> range, const Ints &) {
                      return flipped.apply<SliceOp>({starts, ends}, range);
                    });
}

static Expr legalize(SetValueOp op, const Expr &x) {
  ShapeAnalysis &shapes = x.getBuilder().getShapes();
  if (llvm::is_contained(
          op.getRange(Layout::dense(shapes.getShape(x)), shapes).sizes, 0))
    return x;
  return runForward(
      op, x,
      [&](const Expr &flipped, Value starts, Value ends,
          ArrayRef<Setting> range, const Ints &axes) {
        return buildFlip(
            flipped.apply<SetValueOp>({op.getValue(), starts, ends}, range),
            axes);
      });
}

static Expr legalize(PadOp op, Expr x) {
  if (fitsFloatAttr(op.getValue(), x.type()) && x.rank() > 0 && x.rank() <= 6)
    return {};
  Ints paddings = op.getPaddings();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    auto border = [&](int64_t amount) {
      Exprs sizes = x.sizes();
      sizes[axis] = static_cast<double>(amount);
      return amount ? Exprs{x.like(op.getValue()).expand(sizes)} : Exprs();
    };
    x = concat(
        join({border(paddings[2 * axis]), x, border(paddings[2 * axis + 1])}),
        axis);
  }
  return x;
}

/// Paddle's op only adds.
static Expr legalize(ScatterNdOp op, const Expr &x) {
  if (op.getReduce() == "add")
    return {};
  GraphBuilder &b = x.getBuilder();
  Expr index = x.wrap(op.getIndex()).toI64();
  auto depth = static_cast<int64_t>(index.size(-1).getLiteral().value_or(0));
  index = where(index < 0, index + Expr::list(b, x.sizes(0, depth)), index);
  Exprs strides;
  for (int64_t axis = 0; axis < depth; ++axis)
    strides.push_back(x.count(axis + 1, depth));
  Exprs shape = {index.count(0, index.rank() - 1), x.count(depth)};
  Expr rows = (index * Expr::list(b, strides)).sum(-1).reshape({shape[0], 1});
  return x.reshape({x.count(0, depth), shape[1]})
      .apply<PutAlongAxisOp>(
          {rows.expand(shape), x.wrap(op.getUpdates()).reshape(shape)},
          {{"reduce", op.getReduce()}})
      .reshape(x.sizes());
}

template <typename OpType>
static Expr legalizeArg(OpType op, const Expr &x) {
  if (!op.getSelectLastIndex())
    return {};
  int64_t axis = x.axis(op.getAxis());
  return x.size(axis) - 1 -
         buildFlip(x, axis).template apply<OpType>(
             {}, {{"axis", axis}, {"keepdim", op.getKeepdim()}});
}

/// Paddle's predictor may sum in place, which breaks an exclusive sum, and its
/// Python function has neither option. So the input moves on by one instead.
static Expr legalize(CumSumOp op, const Expr &x) {
  int64_t axis = x.axis(op.getAxis());
  if (op.getReverse())
    return buildFlip(
        buildFlip(x, axis).apply<CumSumOp>(
            {}, {{"axis", axis}, {"exclusive", op.getExclusive()}}),
        axis);
  if (!op.getExclusive())
    return {};
  Ints paddings(2 * x.rank());
  paddings[2 * axis] = 1;
  return x.apply<PadOp>({}, {{"paddings", paddings}})
      .apply<CumSumOp>({}, {{"axis", axis}})
      .slice(axis, 0, -1);
}

/// Paddle drops a box whose overlap is undefined. Where the op keeps it, a box
/// with no area or an infinite one overlaps nothing, as a point of its own
/// does.
static Expr legalize(NmsOp op, const Expr &boxes) {
  GraphBuilder &b = boxes.getBuilder();
  if (!getKnownNumber(boxes.wrap(op.getIouThreshold())))
    return buildNmsByLoop(b, op);
  if (op.getDropUndefined())
    return {};
  Expr sides = boxes.slice(2, 2, 4) - boxes.slice(2, 0, 2),
       area = sides.slice(2, 0, 1) * sides.slice(2, 1, 2);
  SmallVector<Value> operands = op->getOperands();
  if (!op.getPixelOffset())
    operands.front() =
        where(~equal(area, 0) & (area < HUGE_VAL), boxes,
              boxes.like(Expr::iota(b, boxes.size(1))).unsqueeze(1));
  return {b, b.create<NmsOp>(operands, {{"top_k", op.getTopK()},
                                        {"eta", op.getEta()},
                                        {"pixel_offset", op.getPixelOffset()},
                                        {"drop_undefined", true}})};
}

Value paddle::legalizeIndexOp(Operation *op, GraphBuilder &b) {
  Expr x(b, op->getOperand(0));
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<ArgMaxOp, ArgMinOp>(
          [&](auto arg) -> Value { return legalizeArg(arg, x); })
      .Case<CumSumOp, NmsOp, PadOp, ScatterNdOp, SetValueOp, SliceOp>(
          [&](auto other) -> Value { return legalize(other, x); })
      .Default(Value());
}
