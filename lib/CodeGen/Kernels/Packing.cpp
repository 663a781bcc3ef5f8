#include "Packing.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include <cstring>

using namespace mlir;
using namespace mlir::paddle;

Value paddle::getStoredWeights(Operation *op) {
  Operation *source = op->getOperand(1).getDefiningOp();
  // A cast outside the op's group has a kernel of its own, and is then seen
  // here as an argument.
  return source && widensWeights(source) ? source->getOperand(0)
                                         : op->getOperand(1);
}

TensorRef paddle::widenWeights(EntryFunction &entry, const TensorRef &weights) {
  if (weights.elementType.isF32())
    return weights;
  const HostTensor &narrow = *weights.buffer->constant;
  HostTensor wide(narrow.getType().clone(Float32Type::get(entry.getContext())));
  for (int64_t i = 0; i < wide.size(); ++i)
    wide.set(i, narrow[i]);
  return entry.addConstant(wide).with(weights.layout);
}

/// Elements per packed matrix. `sizes` is that of `Contraction::rhs`.
static Dim getPackedSize(ArrayRef<Dim> sizes, const Panels &panels) {
  return Dim::product(sizes.take_back(4).drop_back()) *
         ((panels.count - 1) * panels.getWidth() +
          panels.lastVectors * panels.lanes);
}

static TensorRef packNow(EntryFunction &entry, const TensorRef &rhs,
                         const Panels &panels) {
  const Layout &layout = rhs.layout;
  int64_t batchRank = layout.getRank() - 4;
  Layout batch = layout.pick(llvm::to_vector(llvm::seq(batchRank)));
  Layout depth = layout.pick({batchRank, batchRank + 1, batchRank + 2});
  Dim count = batch.getCount() * getPackedSize(layout.sizes, panels);
  int64_t bytes = getByteWidth(rhs.elementType);
  return entry.addWeights(
      rhs.elementType, count.getOffset(),
      [=, data = *rhs.buffer->constant,
       stride = layout.strides.back().getOffset()](char *next) mutable {
        batch.forEachOffset([&](int64_t matrix) {
          for (int64_t panel = 0; panel < panels.count.getOffset(); ++panel) {
            int64_t first = panel * panels.getWidth();
            int64_t width =
                panels.lanes * (panel + 1 == panels.count ? panels.lastVectors
                                                          : panels.vectors);
            int64_t columns =
                std::min(width, panels.length.getOffset() - first);
            depth.offset = matrix + first * stride;
            depth.forEachOffset([&](int64_t row) {
              if (stride == 1)
                std::memcpy(next, data.getAddress(row), columns * bytes);
              else
                for (int64_t column = 0; column < columns; ++column)
                  std::memcpy(next + column * bytes,
                              data.getAddress(row + column * stride), bytes);
              next += width * bytes;
            });
          }
        });
      });
}

static TensorRef packAtRunTime(EntryFunction &entry, const TensorRef &rhs,
                               const Panels &panels) {
  ArrayRef<Dim> sizes = rhs.layout.sizes,
                depth = sizes.take_back(4).drop_back();
  Shape grid(sizes.drop_back(4)), shape = grid;
  grid.push_back(panels.count);
  shape.push_back(getPackedSize(sizes, panels));
  TensorRef packed =
      entry.allocate(Float32Type::get(entry.getContext()), shape);

  VectorKernel k(entry, "pack");
  Address from = k.address(rhs), to = k.address(packed);
  k.forEachTask(grid, [&](Indices task) {
    Index panel = task.pop_back_val(), rows = k.size(Dim::product(depth));
    k.inPanel(panels, panel, [&](ArrayRef<Span> spans) {
      Address target = k.advance(to, k.offset(packed.layout, task) +
                                         spans.front().start * rows);
      k.loop(0, rows, 1, [&](Index row) {
        Indices at = task;
        llvm::append_range(at, k.delinearize(row, depth));
        Address source = k.advance(from, k.offset(rhs.layout, at));
        for (int64_t i = 0; i < std::ssize(spans); ++i)
          k.store(k.load(source, spans[i], rhs.layout.strides.back()), target,
                  {(row * std::ssize(spans) + i) * k.lanes, k.lanes});
      });
    });
  });
  k.launch(rhs.layout.getCount());
  return packed;
}

TensorRef paddle::packPanels(EntryFunction &entry, TensorRef rhs,
                             const Panels &panels, ArrayRef<Dim> rows) {
  if (rhs.elementType.isF16() && !entry.target.widensHalves())
    rhs = widenWeights(entry, rhs);
  Layout &layout = rhs.layout;
  for (int64_t axis = 0; axis < layout.getRank() - 4; ++axis)
    if (layout.strides[axis] == 0)
      layout.sizes[axis] = 1;
  TensorRef packed = rhs.isConstant() ? packNow(entry, rhs, panels)
                                      : packAtRunTime(entry, rhs, panels);
  Shape sizes(ArrayRef(layout.sizes).drop_back(4)), target(rows);
  sizes.append({1, getPackedSize(layout.sizes, panels)});
  target.push_back(sizes.back());
  return packed.with(Layout::dense(sizes).broadcastTo(target));
}
