// A matrix product with NumPy's broadcasting, as a contraction.

#include "Operands.h"

using namespace mlir;
using namespace mlir::paddle;

/// A vector becomes a matrix with an axis of size 1 at `newAxis`.
static Layout asMatrix(Layout layout, Operation *op, StringRef transposes,
                       int64_t newAxis) {
  if (layout.getRank() == 1)
    return layout.insertAxis(newAxis);
  if (auto flag = op->getAttrOfType<BoolAttr>(transposes);
      flag && flag.getValue()) {
    std::swap(layout.sizes.end()[-2], layout.sizes.back());
    std::swap(layout.strides.end()[-2], layout.strides.back());
  }
  return layout;
}

void paddle::emitMatmul(EntryFunction &entry, Operation *op,
                        const Epilogue &epilogue) {
  bool isRow = getRank(op->getOperand(0)) == 1,
       isColumn = getRank(op->getOperand(1)) == 1;
  Shape batch(
      ArrayRef(epilogue.output().layout.sizes).drop_back(!isRow + !isColumn));
  int64_t rank = std::ssize(batch);
  auto withBatch = [&](const Layout &layout) {
    Shape sizes = batch;
    sizes.append(layout.sizes.end() - 2, layout.sizes.end());
    return layout.broadcastTo(sizes);
  };
  auto toMatrix = [&](const Layout &layout) {
    Layout matrix = isRow ? layout.insertAxis(rank) : layout;
    return isColumn ? matrix.insertAxis(matrix.getRank()) : matrix;
  };
  Dim depth = asMatrix(lookupWeights(entry, op).layout, op, "transpose_y", 1)
                  .sizes.end()[-2];
  Operands operands(entry, op, lookupInput(entry, op));
  TensorRef lhs = operands.arrangeInput([&](const Layout &layout) {
    Layout matrix = asMatrix(layout, op, "transpose_x", 0);
    matrix.sizes.back() = depth;
    return matrix;
  });
  lhs.layout = withBatch(lhs.layout);
  operands.run(epilogue, [&](const TensorRef &weights,
                             const Epilogue &epilogue) {
    Layout rhs = withBatch(asMatrix(weights.layout, op, "transpose_y", 1));
    emitContraction(entry,
                    {.lhs = lhs,
                     .rhs = weights.with(rhs.insertAxis(rank).insertAxis(rank)),
                     .epilogue = epilogue.map(toMatrix),
                     .dot = operands.dot},
                    "matmul");
  });
}
