// A matrix product with NumPy's broadcasting, as a contraction.

#include "Kernels.h"

using namespace mlir;
using namespace mlir::paddle;

void paddle::emitMatmul(EntryFunction &entry, MatmulOp op, Epilogue epilogue) {
  Shape shape = entry.shapes.getShape(op);
  TensorRef lhs = entry.lookup(op.getX()), rhs = lookupWeights(entry, op);
  auto asMatrix = [](Layout &layout, bool transposed, int64_t vectorAxis) {
    if (layout.getRank() == 1) {
      layout = layout.insertAxis(1 - vectorAxis);
    } else if (transposed) {
      std::swap(layout.sizes.end()[-2], layout.sizes.back());
      std::swap(layout.strides.end()[-2], layout.strides.back());
    }
  };
  Shape batch(ArrayRef(shape).drop_back((lhs.layout.getRank() > 1) +
                                        (rhs.layout.getRank() > 1)));
  bool isRow = lhs.layout.getRank() == 1, isColumn = rhs.layout.getRank() == 1;
  asMatrix(lhs.layout, op.getTransposeX(), 1);
  asMatrix(rhs.layout, op.getTransposeY(), 0);
  auto withBatch = [&](const Layout &layout) {
    Shape sizes = batch;
    sizes.append(layout.sizes.end() - 2, layout.sizes.end());
    return layout.broadcastTo(sizes);
  };
  lhs.layout = withBatch(lhs.layout);
  rhs.layout = withBatch(rhs.layout);
  lhs.layout.sizes.back() = rhs.layout.sizes.end()[-2];
  rhs.layout =
      rhs.layout.insertAxis(std::ssize(batch)).insertAxis(std::ssize(batch));
  epilogue = epilogue.map([&](const Layout &layout) {
    Layout matrix = isRow ? layout.insertAxis(std::ssize(batch)) : layout;
    return isColumn ? matrix.insertAxis(matrix.getRank()) : matrix;
  });
  emitContraction(entry, {lhs, rhs, epilogue}, "matmul");
}
