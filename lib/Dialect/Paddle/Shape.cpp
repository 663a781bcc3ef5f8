#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

/// The quotient of two products, with their common factors cancelled first so
/// that symbolic sizes survive.
static Dim divideProducts(Shape dividend, ArrayRef<Dim> divisor) {
  Shape rest;
  for (Dim factor : divisor) {
    auto *found = llvm::find(dividend, factor);
    if (found == dividend.end())
      rest.push_back(factor);
    else
      dividend.erase(found);
  }
  return Dim::floorDiv(Dim::product(dividend), Dim::product(rest));
}

LogicalResult ReshapeOp::infer(Adaptor op, Inference &in) {
  Shape input = in.getShape(op.getX());
  FailureOr<Shape> target = in.getElements(op.getShape(), "shape");
  if (failed(target))
    return failure();
  if (llvm::count(*target, -1) > 1)
    return in.fail("has more than one size of -1");

  Shape result = *target, known;
  for (auto [axis, size] : llvm::enumerate(result)) {
    if (!op.getAllowZero() && axis >= input.size() && size == 0)
      return in.fail("copies the size of axis " + Twine(axis) +
                     ", which its input lacks");
    if (!op.getAllowZero() && axis < input.size() && size != input[axis]) {
      // A size taken from a tensor is zero only if that is empty. Refusing the
      // case keeps such sizes provably equal to their source.
      if (size.isConstant() || size.readsData())
        size = Dim::ifZero(size, input[axis], size);
      else
        in.require({Dim::ifZero(size, input[axis], 0),
                    "was given a size of {0} for an axis of size {1}", size,
                    input[axis]});
    }
    known.push_back(size.isNonNegative() ? size
                                         : Dim::ifZero(size + 1, 1, size));
  }
  for (Dim &size : result)
    if (!size.isNonNegative())
      size = Dim::ifZero(size + 1, divideProducts(input, known), size);
  in.requireEqual(Dim::product(input), Dim::product(result),
                  "cannot turn {0} elements into {1}");
  return in.setResult(result, op.getX());
}

LogicalResult FlattenOp::infer(Adaptor op, Inference &in) {
  Shape shape = in.getShape(op.getX());
  if (shape.empty())
    shape = {1};
  FailureOr<int64_t> start = in.getAxis(op.getStartAxis(), shape.size());
  FailureOr<int64_t> stop = in.getAxis(op.getStopAxis(), shape.size());
  if (failed(start) || failed(stop))
    return failure();
  if (*start > *stop)
    return in.fail("has a start_axis after its stop_axis");
  shape[*stop] =
      Dim::product(ArrayRef(shape).slice(*start, *stop - *start + 1));
  shape.erase(shape.begin() + *start, shape.begin() + *stop);
  return in.setResult(shape, op.getX());
}

LogicalResult SqueezeOp::infer(Adaptor op, Inference &in) {
  Shape input = in.getShape(op.getX()), result;
  FailureOr<SmallVector<bool>> listed = in.getAxes(op.getAxis(), input.size());
  if (failed(listed))
    return failure();
  for (auto [axis, size] : llvm::enumerate(input)) {
    if ((*listed)[axis] && op.getIfOne() && !size.isConstant())
      return in.setUnrankedResult(getElementTypeOrSelf(op.getX()));
    if (!(*listed)[axis] || (op.getIfOne() && size != 1))
      result.push_back(size);
    else
      in.requireEqual(size, 1,
                      "drops axis " + Twine(axis) +
                          ", whose size is {0} and not 1");
  }
  return in.setResult(result, op.getX());
}

LogicalResult UnsqueezeOp::infer(Adaptor op, Inference &in) {
  Shape input = in.getShape(op.getX()), result;
  FailureOr<SmallVector<bool>> added =
      in.getAxes(op.getAxis(), input.size() + op.getAxis().size());
  if (failed(added))
    return failure();
  const Dim *next = input.begin();
  for (bool isNew : *added)
    result.push_back(isNew ? 1 : *next++);
  return in.setResult(result, op.getX());
}

LogicalResult TransposeOp::infer(Adaptor op, Inference &in) {
  Shape input = in.getShape(op.getX()), result;
  SmallVector<int64_t> perm = op.getPerm();
  if (perm.size() != input.size())
    return in.fail("permutes " + Twine(perm.size()) +
                   " axes, but its input has " + Twine(input.size()));
  if (failed(in.getAxes(perm, input.size())))
    return failure();
  for (int64_t axis : perm)
    result.push_back(input[resolveAxis(op.getX(), axis)]);
  return in.setResult(result, op.getX());
}

std::optional<Layout> TransposeOp::getView(const Layout &source,
                                           ShapeAnalysis &) {
  return source.pick(llvm::map_to_vector(
      getPerm(), [&](int64_t axis) { return resolveAxis(getX(), axis); }));
}

LogicalResult ExpandOp::infer(Adaptor op, Inference &in) {
  FailureOr<Shape> target = in.getElements(op.getShape(), "shape");
  if (failed(target))
    return failure();
  for (Dim &size : *target) {
    size = Dim::ifZero(size + 1, 1, size);
    in.requireAtLeast(size, 0, "was given a size of {0}");
  }
  return in.setResult(in.broadcast(in.getShape(op.getX()), *target), op.getX());
}

std::optional<Layout> ExpandOp::getView(const Layout &source,
                                        ShapeAnalysis &shapes) {
  return source.broadcastTo(shapes.getShape(getResult()));
}

/// A slice bound, counted from the front and clamped to [low, high].
static Dim resolveBound(Dim bound, Dim size, Dim low, Dim high) {
  // No axis is this long, so the result need not depend on the bound.
  if (bound.isConstant() && bound.getOffset() >= maxTensorBytes)
    return high;
  if (bound.isConstant() && bound.getOffset() <= -maxTensorBytes)
    return Dim::min(low, high);
  if (!bound.isNonNegative())
    bound = Dim::max(Dim::ifZero(Dim::min(bound, 0), bound, bound + size), low);
  return Dim::min(bound, high);
}

template <typename OpType>
static Layout applySlice(Layout layout, OpType op, ArrayRef<Dim> starts,
                         ArrayRef<Dim> ends) {
  SmallVector<int64_t> steps = op.getSteps();
  for (auto [i, listed] : llvm::enumerate(op.getAxes())) {
    int64_t axis = resolveAxis(op.getX(), listed);
    int64_t step =
        steps.empty()
            ? 1
            : std::clamp<int64_t>(steps[i], -maxTensorBytes, maxTensorBytes);
    Dim size = layout.sizes[axis], last = step > 0 ? size : size - 1;
    Dim start = resolveBound(starts[i], size, 0, last);
    // Exporters write "to the end" as the largest 32-bit integer, and Paddle
    // and onnxruntime read it so even on a longer axis.
    int64_t direction = step > 0 ? 1 : -1;
    Dim given =
        ends[i] == direction * INT32_MAX ? Dim(direction * INT64_MAX) : ends[i];
    Dim end = resolveBound(given, size, step > 0 ? 0 : -1, last);
    Dim distance = Dim::max(step > 0 ? end - start : start - end, 0);
    layout =
        layout.slice(axis, start, Dim::ceilDiv(distance, std::abs(step)), step);
  }
  return layout;
}

template <typename Adaptor>
static FailureOr<Shape> inferRange(Adaptor op, Inference &in) {
  Shape input = in.getShape(op.getX());
  FailureOr<Shape> starts = in.getElements(op.getStarts(), "starts");
  FailureOr<Shape> ends = in.getElements(op.getEnds(), "ends");
  if (failed(starts) || failed(ends) ||
      failed(in.getAxes(op.getAxes(), input.size())))
    return failure();
  size_t count = op.getAxes().size();
  if (starts->size() != count || ends->size() != count ||
      !llvm::is_contained({size_t{0}, count}, op.getSteps().size()))
    return in.fail("needs a start, an end and a step for each of its " +
                   Twine(count) + " axes");
  if (llvm::is_contained(op.getSteps(), 0))
    return in.fail("has a step of 0");
  return applySlice(Layout::dense(input), op, *starts, *ends).sizes;
}

LogicalResult SliceOp::infer(Adaptor op, Inference &in) {
  FailureOr<Shape> range = inferRange(op, in);
  return failed(range) ? failure() : in.setResult(*range, op.getX());
}

std::optional<Layout> SliceOp::getView(const Layout &source,
                                       ShapeAnalysis &shapes) {
  Layout view = applySlice(source, *this, shapes.getElements(getStarts()),
                           shapes.getElements(getEnds()));
  view.sizes = shapes.getShape(getResult());
  return view;
}

LogicalResult SetValueOp::infer(Adaptor op, Inference &in) {
  FailureOr<Shape> range = inferRange(op, in);
  if (failed(range))
    return failure();
  in.requireBroadcast(in.getShape(op.getValue()), *range, "value");
  return in.setResult(in.getShape(op.getX()), op.getX());
}

Layout SetValueOp::getRange(const Layout &source, ShapeAnalysis &shapes) {
  return applySlice(source, *this, shapes.getElements(getStarts()),
                    shapes.getElements(getEnds()));
}

LogicalResult ShapeOp::infer(Adaptor op, Inference &in) {
  return in.setResult({getRank(op.getX())},
                      IntegerType::get(op.getX().getContext(), 64));
}

LogicalResult ConcatOp::infer(Adaptor op, Inference &in) {
  Shape result = in.getShape(op.getInputs().front());
  FailureOr<int64_t> axis = in.getAxis(op.getAxis(), result.size());
  if (failed(axis))
    return failure();
  for (Value input : op.getInputs().drop_front()) {
    Shape shape = in.getShape(input);
    if (shape.size() != result.size())
      return in.fail("joins tensors of rank " + Twine(result.size()) + " and " +
                     Twine(shape.size()));
    for (int64_t i = 0; i < getRank(input); ++i)
      result[i] =
          i == *axis
              ? result[i] + shape[i]
              : in.requireEqual(result[i], shape[i],
                                "joins sizes {0} and {1} on axis " + Twine(i));
  }
  return in.setResult(result, op.getInputs().front());
}

LogicalResult GatherOp::infer(Adaptor op, Inference &in) {
  Shape result = in.getShape(op.getX()), index = in.getShape(op.getIndex());
  FailureOr<int64_t> axis = in.getAxis(op.getAxis(), result.size());
  if (failed(axis))
    return failure();
  in.requireAtLeast(result[*axis], Dim::min(Dim::product(index), 1),
                    "picks from an empty axis");
  result.insert(result.erase(result.begin() + *axis), index.begin(),
                index.end());
  return in.setResult(result, op.getX());
}

LogicalResult ArangeOp::infer(Adaptor op, Inference &in) {
  Shape bounds;
  for (Value operand : op.getOperands()) {
    FailureOr<Shape> elements = in.getElements(operand, "bounds");
    if (failed(elements) || elements->size() != 1)
      return in.fail("needs one start, one end and one step");
    bounds.push_back(elements->front());
  }
  in.require({Dim::ifZero(bounds[2], 1, 0), "has a step of 0", 0, 0});
  // ceil(a / b) = -floor(-a / b)
  return in.setResult(
      {Dim::max(0 - Dim::floorDiv(bounds[0] - bounds[1], bounds[2]), 0)},
      op.getStart());
}

LogicalResult PadOp::infer(Adaptor op, Inference &in) {
  Shape result = in.getShape(op.getX());
  SmallVector<int64_t> paddings = op.getPaddings();
  if (paddings.size() != 2 * result.size() ||
      !llvm::all_of(paddings, llvm::isUInt<31>))
    return in.fail("needs two non-negative paddings for each of its " +
                   Twine(result.size()) + " axes");
  for (auto [axis, size] : llvm::enumerate(result))
    size = size + paddings[2 * axis] + paddings[2 * axis + 1];
  return in.setResult(result, op.getX());
}

#define GET_OP_CLASSES
#include "Dialect/Paddle/Shape.cpp.inc"

void PaddleDialect::addShapeOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Paddle/Shape.cpp.inc"
      >();
}
