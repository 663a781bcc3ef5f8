// A reshape as a tensor.collapse_shape and then a tensor.expand_shape, which
// upstream can fuse and tile through where it cannot with a tensor.reshape.
//
// Both shapes are cut into runs of axes with provably equal products, and each
// run passes through one axis. From [n, 6, 4] to [n, 8, 3], the runs are [n]
// and [6, 4] = [8, 3], and the shape in between is [n, 24].

#include "TensorBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct Runs {
  SmallVector<ReassociationIndices> from, to;
};
} // namespace

/// The lengths of the shortest leading runs with equal products that use up
/// both shapes or neither.
static std::optional<std::pair<size_t, size_t>>
findLeadingRuns(ArrayRef<Dim> from, ArrayRef<Dim> to) {
  for (size_t i = 1; i <= from.size(); ++i)
    for (size_t j = 1; j <= to.size(); ++j)
      if ((i == from.size()) == (j == to.size()) &&
          Dim::product(from.take_front(i)) == Dim::product(to.take_front(j)))
        return std::pair(i, j);
  return std::nullopt;
}

static ReassociationIndices listAxes(size_t begin, size_t count) {
  return llvm::to_vector_of<int64_t, 2>(llvm::seq(begin, begin + count));
}

static Runs findRuns(ArrayRef<Dim> from, ArrayRef<Dim> to) {
  Runs runs;
  for (size_t i = 0, j = 0; i < from.size();) {
    auto lengths = findLeadingRuns(from.drop_front(i), to.drop_front(j));
    // Only the whole products are checked at run time. That proves nothing of
    // the remaining axes, since an earlier run may be empty.
    if (!lengths)
      return {{listAxes(0, from.size())}, {listAxes(0, to.size())}};
    runs.from.push_back(listAxes(i, lengths->first));
    runs.to.push_back(listAxes(j, lengths->second));
    i += lengths->first;
    j += lengths->second;
  }
  return runs;
}

/// MLIR 22 crashes when it lowers an expansion into several dynamic sizes.
static bool canExpand(const Runs &runs, ArrayRef<Dim> to) {
  return llvm::all_of(runs.to, [&](const ReassociationIndices &run) {
    return llvm::count_if(
               run, [&](int64_t axis) { return !to[axis].isConstant(); }) <= 1;
  });
}

SizedTensor TensorBuilder::reshape(const SizedTensor &x, ArrayRef<Dim> shape) {
  if (llvm::equal(x.shape, shape))
    return x;
  if (llvm::is_contained(shape, 0) || llvm::is_contained(x.shape, 0))
    return empty(shape, x.elementType);

  // A scalar has no runs, and the other side then has only sizes of 1.
  bool hasScalar = shape.empty() || x.shape.empty();
  Shape from = hasScalar ? Shape(x.getRank(), 1) : x.shape,
        to = hasScalar ? Shape(shape.size(), 1) : Shape(shape);
  Runs runs = hasScalar ? Runs() : findRuns(from, to);
  if (!canExpand(runs, to)) {
    // MLIR 22 cannot lower a reshape whose sizes are of type `index`.
    SmallVector<Value> sizes =
        getValueOrCreateConstantIndexOp(b, b.getLoc(), getIndices(to));
    for (Value &size : sizes)
      size = arith::IndexCastOp::create(b, b.getI64Type(), size);
    Value target = tensor::FromElementsOp::create(b, sizes);
    return {tensor::ReshapeOp::create(b, getTensorType(to, x.elementType),
                                      x.value, target),
            to, x.elementType};
  }
  Value value = assume(x.value, from, x.elementType).value;
  if (runs.from.size() != from.size())
    value = tensor::CollapseShapeOp::create(b, value, runs.from);
  if (runs.to.size() != to.size()) {
    // An axis that is expanded must be static exactly if all its parts are.
    Shape between;
    for (const ReassociationIndices &run : runs.to)
      between.push_back(
          Dim::product(ArrayRef(to).slice(run.front(), run.size())));
    value = assume(value, between, x.elementType).value;
    value = tensor::ExpandShapeOp::create(b, getTensorType(to, x.elementType),
                                          value, runs.to, getIndices(to));
  }
  return assume(value, shape, x.elementType);
}
