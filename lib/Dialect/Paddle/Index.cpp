#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

static Type getInteger(Value context, unsigned width) {
  return IntegerType::get(context.getContext(), width);
}

static LogicalResult inferArg(Value x, int64_t listed, bool keepdim,
                              Inference &in) {
  Shape shape = in.getShape(x);
  FailureOr<int64_t> axis = in.getAxis(listed, shape.size());
  if (failed(axis))
    return failure();
  Dim size = std::exchange(shape[*axis], 1);
  in.requireAtLeast(size, Dim::min(Dim::product(shape), 1),
                    "searches an empty axis");
  if (!keepdim)
    shape.erase(shape.begin() + *axis);
  return in.setResult(shape, getInteger(x, 64));
}

LogicalResult ArgSortOp::infer(Adaptor op, Inference &in) {
  if (failed(in.getAxis(op.getAxis(), getRank(op.getX()))))
    return failure();
  return in.setResult(in.getShape(op.getX()), getInteger(op.getX(), 64));
}

LogicalResult CumSumOp::infer(Adaptor op, Inference &in) {
  if (failed(in.getAxis(op.getAxis(), getRank(op.getX()))))
    return failure();
  return in.setResult(in.getShape(op.getX()), op.getX());
}

LogicalResult NonZeroOp::infer(Adaptor op, Inference &in) {
  FailureOr<Shape> count = in.getElements(op.getCount(), "count");
  if (failed(count) || count->size() != 1)
    return in.fail("needs one count");
  return in.setResult({count->front(), getRank(op.getX())},
                      getInteger(op.getX(), 64));
}

/// The shape of the elements that `index` picks from `x` along an axis.
static FailureOr<Shape> inferAlongAxis(Value x, Value index, int64_t listed,
                                       Inference &in) {
  Shape input = in.getShape(x), picked = in.getShape(index);
  FailureOr<int64_t> axis = in.getAxis(listed, input.size());
  if (failed(axis))
    return failure();
  if (input.size() != picked.size())
    return in.fail("has an index of rank " + Twine(picked.size()) +
                   " for an input of rank " + Twine(input.size()));
  for (int64_t i = 0; i < getRank(x); ++i)
    in.requireAtLeast(
        input[i], i == *axis ? Dim::min(Dim::product(picked), 1) : picked[i],
        "needs a size of {1} on axis " + Twine(i) + ", but has {0}");
  return picked;
}

/// The shape of the slices that `index` picks from the leading axes of `x`.
static FailureOr<Shape> inferNd(Value x, Value index, Inference &in) {
  Shape input = in.getShape(x), picked = in.getShape(index);
  if (picked.empty() || !picked.back().isConstant() ||
      picked.back().getOffset() > getRank(x))
    return in.fail("needs an index whose last size is static and at most " +
                   Twine(input.size()));
  int64_t depth = picked.pop_back_val().getOffset();
  for (Dim size : ArrayRef(input).take_front(depth))
    in.requireAtLeast(size, Dim::min(Dim::product(picked), 1),
                      "indexes an empty axis");
  picked.append(input.begin() + depth, input.end());
  return picked;
}

static LogicalResult inferScatter(Value x, Value updates,
                                  const FailureOr<Shape> &picked,
                                  Inference &in) {
  if (failed(picked))
    return failure();
  in.requireEqual(getRank(updates), static_cast<int64_t>(picked->size()),
                  "has updates of rank {0}, but needs rank {1}");
  for (auto [size, expected] : llvm::zip(in.getShape(updates), *picked))
    in.requireEqual(size, expected, "has {0} updates for {1} places");
  return in.setResult(in.getShape(x), x);
}

LogicalResult TakeAlongAxisOp::infer(Adaptor op, Inference &in) {
  FailureOr<Shape> picked =
      inferAlongAxis(op.getX(), op.getIndex(), op.getAxis(), in);
  return failed(picked) ? failure() : in.setResult(*picked, op.getX());
}

LogicalResult GatherNdOp::infer(Adaptor op, Inference &in) {
  FailureOr<Shape> picked = inferNd(op.getX(), op.getIndex(), in);
  return failed(picked) ? failure() : in.setResult(*picked, op.getX());
}

LogicalResult PutAlongAxisOp::infer(Adaptor op, Inference &in) {
  return inferScatter(
      op.getX(), op.getUpdates(),
      inferAlongAxis(op.getX(), op.getIndex(), op.getAxis(), in), in);
}

LogicalResult ScatterNdOp::infer(Adaptor op, Inference &in) {
  return inferScatter(op.getX(), op.getUpdates(),
                      inferNd(op.getX(), op.getIndex(), in), in);
}

LogicalResult NmsOp::infer(Adaptor op, Inference &in) {
  Shape boxes = in.getShape(op.getBoxes()),
        scores = in.getShape(op.getScores());
  if (boxes.size() != 3 || scores.size() != 3)
    return in.fail("needs boxes and scores of rank 3");
  if (llvm::any_of(op.getOperands().drop_front(2), getRank))
    return in.fail("needs thresholds and a limit of rank 0");
  in.requireEqual(boxes[0], scores[0],
                  "has boxes of {0} images, but scores of {1}");
  in.requireEqual(boxes[1], scores[2], "has {0} boxes, but scores for {1}");
  in.requireEqual(boxes[2], 4, "has boxes of {0} coordinates, not 4");
  return in.setResult(scores, getInteger(op.getBoxes(), 32));
}

Formula paddle::combineScattered(StringRef reduce, const Formula &old,
                                 const Formula &update) {
  bool isBool = old->type.isInteger(1);
  if (reduce == "add")
    return isBool ? old | update : old + update;
  if (reduce == "mul")
    return old * update;
  if (reduce == "max")
    return max(old, update);
  return reduce == "min" ? min(old, update) : update;
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Index.cpp.inc"

void PaddleDialect::addIndexOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Index.cpp.inc"
      >();
}
