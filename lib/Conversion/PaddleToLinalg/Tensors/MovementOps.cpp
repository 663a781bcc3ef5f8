// Constants, and the ops that only move elements.

#include "TensorBuilder.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::paddle;

static SizedTensor convertConstant(Operation *op, ElementsAttr attribute,
                                   TensorBuilder &t) {
  Shape shape = t.shapes.getShape(op->getResult(0));
  Type element = attribute.getElementType();
  HostTensor data = *HostTensor::get(attribute);
  if (data.isSplat() && data.size() > 1)
    return t.fill(shape, element, data[0]);

  RankedTensorType type = getTensorType(shape, element);
  auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
  TypedAttr converted;
  if (element.isInteger(1)) {
    // Upstream cannot translate a resource of bools to LLVM IR.
    auto bools = llvm::map_to_vector(data.getIntegers(),
                                     [](int64_t bit) { return bit != 0; });
    converted = DenseElementsAttr::get(type, ArrayRef<bool>(bools));
  } else if (resource) {
    converted = DenseResourceElementsAttr::get(type, resource.getRawHandle());
  } else {
    converted =
        cast<DenseElementsAttr>(attribute).bitcast(type.getElementType());
  }
  return {arith::ConstantOp::create(t.b, converted), shape, element};
}

/// Reads a range off a view. Where one axis has stride 1 and the others 0, the
/// view's offset and stride are the start and the step on that axis.
static StridedRange findRange(const Shape &shape,
                              function_ref<Layout(const Layout &)> getView) {
  StridedRange range;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Layout probe = {shape, Shape(shape.size(), 0), 0};
    probe.strides[axis] = 1;
    Layout view = getView(probe);
    // An empty range may start at the end, which upstream's verifier refuses.
    range.offsets.push_back(view.offset == shape[axis] ? 0 : view.offset);
    range.sizes.push_back(view.sizes[axis]);
    range.steps.push_back(view.sizes[axis] == 1 ? 1 : view.strides[axis]);
  }
  return range;
}

/// The slices of the tensor dialect only run forward.
static bool runsForward(const StridedRange &range) {
  return llvm::all_of(range.steps,
                      [](Dim step) { return step.isNonNegative(); });
}

static SizedTensor convertSlice(SliceOp op, TensorBuilder &t) {
  SizedTensor x = t.lookup(op.getX());
  StridedRange range = findRange(x.shape, [&](const Layout &source) {
    return *op.getView(source, t.shapes);
  });
  if (!runsForward(range))
    return t.gather(x, range);
  auto offsets = t.getIndices(range.offsets), sizes = t.getIndices(range.sizes);
  return {tensor::ExtractSliceOp::create(t.b, x.value, offsets, sizes,
                                         t.getIndices(range.steps)),
          range.sizes, x.elementType};
}

static std::optional<SizedTensor> convertSetValue(SetValueOp op,
                                                  TensorBuilder &t) {
  SizedTensor x = t.lookup(op.getX());
  StridedRange range = findRange(x.shape, [&](const Layout &source) {
    return op.getRange(source, t.shapes);
  });
  if (llvm::is_contained(range.sizes, 0))
    return x;
  if (!runsForward(range))
    return std::nullopt;
  Value value = t.broadcast(t.lookup(op.getValue()), range.sizes).value;
  auto offsets = t.getIndices(range.offsets), sizes = t.getIndices(range.sizes);
  x.value = tensor::InsertSliceOp::create(t.b, value, x.value, offsets, sizes,
                                          t.getIndices(range.steps));
  return x;
}

static SizedTensor convertConcat(ConcatOp op, TensorBuilder &t) {
  Shape shape = t.shapes.getShape(op);
  Type element = getElementTypeOrSelf(op.getResult());
  int64_t axis = resolveAxis(op, op.getAxis());
  SmallVector<Value> parts;
  for (Value input : op.getInputs()) {
    Shape part = shape;
    part[axis] = t.shapes.getShape(input)[axis];
    if (part[axis] != 0)
      parts.push_back(t.assume(t.lookup(input).value, part, element).value);
  }
  return t.assume(tensor::ConcatOp::create(t.b, axis, parts), shape, element);
}

static SizedTensor convertPad(PadOp op, TensorBuilder &t) {
  Shape before, after;
  for (auto [i, amount] : llvm::enumerate(op.getPaddings()))
    (i % 2 == 0 ? before : after).push_back(amount);
  return t.pad(t.lookup(op.getX()), before, after, op.getValue());
}

static SizedTensor convertTranspose(TransposeOp op, TensorBuilder &t) {
  auto permutation = llvm::map_to_vector(
      op.getPerm(), [&](int64_t axis) { return resolveAxis(op.getX(), axis); });
  return t.transpose(t.lookup(op.getX()), permutation);
}

std::optional<SizedTensor> paddle::convertMovementOp(Operation *op,
                                                     TensorBuilder &t) {
  Shape shape = t.shapes.getShape(op->getResult(0));
  return llvm::TypeSwitch<Operation *, std::optional<SizedTensor>>(op)
      .Case<ConstantOp, FullOp>([&](auto constant) {
        return convertConstant(op, constant.getValue(), t);
      })
      .Case<ReshapeOp, FlattenOp, SqueezeOp, UnsqueezeOp>(
          [&](auto view) { return t.reshape(t.lookup(view.getX()), shape); })
      .Case([&](ExpandOp expand) {
        return t.broadcast(t.lookup(expand.getX()), shape);
      })
      .Case([&](TransposeOp view) { return convertTranspose(view, t); })
      .Case([&](SliceOp slice) { return convertSlice(slice, t); })
      .Case([&](SetValueOp update) { return convertSetValue(update, t); })
      .Case([&](ConcatOp concat) { return convertConcat(concat, t); })
      .Case([&](PadOp pad) { return convertPad(pad, t); })
      .Default([](Operation *) { return std::nullopt; });
}
