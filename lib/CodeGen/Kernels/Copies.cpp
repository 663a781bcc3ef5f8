// Ops that are a few strided copies.

#include "../State.h"
#include "Kernels.h"

using namespace mlir;
using namespace mlir::paddle;

void paddle::emitCopy(EntryFunction &entry, const TensorRef &from,
                      const TensorRef &to) {
  emitMap(entry, {Formula::input(1, from.elementType), {to, from}});
}

TensorRef paddle::emitDenseCopy(EntryFunction &entry, const TensorRef &from,
                                ArrayRef<int64_t> order) {
  TensorRef copy = entry.allocate(from.elementType, from.layout.sizes, order);
  emitCopy(entry, from, copy);
  return copy;
}

void paddle::emitPad(EntryFunction &entry, const TensorRef &from,
                     ArrayRef<Dim> paddings, double value,
                     const TensorRef &padded) {
  emitMap(entry, {Formula::literal(Number::get(value, from.elementType),
                                   from.elementType),
                  {padded}});
  Layout interior = padded.layout;
  for (int64_t axis = 0; axis < interior.getRank(); ++axis)
    interior =
        interior.slice(axis, paddings[2 * axis], from.layout.sizes[axis]);
  emitCopy(entry, from, padded.with(interior));
}

TensorRef paddle::makePadding(EntryFunction &entry, Type type, int64_t count,
                              const std::optional<TensorRef> &value) {
  if (!value)
    return entry.addWeights(type, count);
  if (!value->isConstant())
    return emitDenseCopy(entry,
                         value->with(value->layout.broadcastTo({count})));
  HostTensor row(RankedTensorType::get({count}, type));
  for (int64_t i = 0; i < count; ++i)
    row.copy(i, *value->buffer->constant, value->layout.offset.getOffset());
  return entry.addConstant(row);
}

void paddle::emitConcat(EntryFunction &entry, ConcatOp op,
                        const TensorRef &result) {
  auto parts = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return entry.lookup(input); });
  int64_t axis = resolveAxis(op, op.getAxis());
  // Neither a state nor a list that grows in a loop is copied each time.
  bool grows = findUpdatedState(op->getParentOp()->getResult(0)) ||
               (axis == 0 && result.layout.isRowMajor() &&
                EntryFunction::isCarriedByLoop(parts.front()));
  if (grows)
    entry.extend(parts.front(), result);
  Dim start = grows ? parts.front().layout.sizes[axis] : 0;
  for (const TensorRef &part : llvm::drop_begin(parts, grows ? 1 : 0)) {
    Dim size = part.layout.sizes[axis];
    Layout place = result.layout.slice(axis, start, size);
    // Its kernel may have written it there already.
    if (part.buffer != result.buffer || part.layout.offset != place.offset)
      emitCopy(entry, part, result.with(place));
    start = start + size;
  }
}

/// Scaling by a power of two is exact in f32.
std::optional<std::array<int64_t, 2>>
paddle::findRepeats(NearestInterpOp op, ShapeAnalysis &shapes) {
  if (op.getCoordinateMode() != "asymmetric" || op.getRounding() != "floor")
    return std::nullopt;
  std::array<int64_t, 2> factors;
  for (auto [i, factor] : llvm::enumerate(factors)) {
    Dim from = shapes.getShape(op.getX())[2 + i],
        to = shapes.getShape(op)[2 + i];
    factor = std::llround(to.estimate() / std::max(1.0, from.estimate()));
    if (!llvm::isPowerOf2_64(factor) || from * factor != to ||
        (op.getScale() && (*op.getScale())[i] != static_cast<float>(factor)))
      return std::nullopt;
  }
  return factors;
}

/// A copy from a broadcast view.
void paddle::emitRepeat(EntryFunction &entry, const TensorRef &image,
                        std::array<int64_t, 2> factors,
                        const TensorRef &result) {
  Layout from = image.layout, to = result.layout;
  for (int64_t axis : {3, 2}) {
    int64_t factor = factors[axis - 2];
    from = from.insertAxis(axis + 1, factor);
    to = to.insertAxis(axis + 1, factor);
    to.strides[axis + 1] = to.strides[axis];
    to = to.slice(axis, 0, from.sizes[axis], factor);
  }
  emitCopy(entry, image.with(from), result.with(to));
}
