#include "Packing.h"

#include <cstring>

using namespace mlir;
using namespace mlir::paddle;

Value paddle::getStored(Operation *anchor, unsigned operand) {
  // A cast outside the op's group has a kernel of its own, and is then seen
  // here as an argument.
  auto cast = anchor->getOperand(operand).getDefiningOp<CastOp>();
  return cast ? cast.getX() : anchor->getOperand(operand);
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
static Dim getPackedSize(ArrayRef<Dim> sizes, const Panels &panels,
                         int64_t step = 1) {
  return sizes.end()[-4] * sizes.end()[-3] *
         (Dim::ceilDiv(sizes.end()[-2], step) * step) *
         ((panels.count - 1) * panels.getWidth() +
          panels.lastVectors * panels.lanes);
}

template <size_t bytes>
static void copyStrided(char *to, int64_t toStride, const char *from,
                        int64_t fromStride, int64_t count) {
  if (toStride == 1 && fromStride == 1)
    std::memcpy(to, from, count * bytes);
  else
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + i * toStride * bytes, from + i * fromStride * bytes,
                  bytes);
}

static TensorRef packNow(EntryFunction &entry, const TensorRef &rhs,
                         const Panels &panels, int64_t step) {
  const Layout &layout = rhs.layout;
  int64_t batchRank = layout.getRank() - 4;
  Layout batch = layout.pick(llvm::to_vector(llvm::seq(batchRank)));
  Layout taps = layout.pick({batchRank, batchRank + 1});
  Dim count = batch.getCount() * getPackedSize(layout.sizes, panels, step);
  int64_t bytes = getByteWidth(rhs.elementType),
          channels = layout.sizes.end()[-2].getOffset(),
          channelStride = layout.strides.end()[-2].getOffset(),
          stride = layout.strides.back().getOffset();
  auto *copy = bytes == 1   ? copyStrided<1>
               : bytes == 2 ? copyStrided<2>
                            : copyStrided<4>;
  return entry.addWeights(
      rhs.elementType, count.getOffset(),
      [=, data = *rhs.buffer->constant](char *next) mutable {
        batch.forEachOffset([&](int64_t matrix) {
          for (int64_t panel = 0; panel < panels.count.getOffset(); ++panel) {
            int64_t first = panel * panels.getWidth();
            int64_t width =
                panels.lanes * (panel + 1 == panels.count ? panels.lastVectors
                                                          : panels.vectors);
            int64_t columns =
                std::min(width, panels.length.getOffset() - first);
            taps.offset = matrix + first * stride;
            taps.forEachOffset([&](int64_t tap) {
              for (int64_t c = 0; c < channels; ++c)
                copy(next + ((c - c % step) * width + c % step) * bytes, step,
                     data.getAddress(tap + c * channelStride), stride, columns);
              next += llvm::alignTo(channels, step) * width * bytes;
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
  TensorRef packed = entry.allocate(isa<FloatType>(rhs.elementType)
                                        ? Float32Type::get(entry.getContext())
                                        : rhs.elementType,
                                    shape);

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
          k.store(k.loadAs(packed.elementType, source, spans[i],
                           rhs.layout.strides.back()),
                  target, {(row * std::ssize(spans) + i) * k.lanes, k.lanes});
      });
    });
  });
  k.launch(rhs.layout.getCount());
  return packed;
}

TensorRef paddle::packPanels(EntryFunction &entry, TensorRef rhs,
                             const Panels &panels, ArrayRef<Dim> rows,
                             Dot dot) {
  if (rhs.elementType.isF16() && !entry.target.widensHalves())
    rhs = widenWeights(entry, rhs);
  Layout &layout = rhs.layout;
  for (int64_t axis = 0; axis < layout.getRank() - 4; ++axis)
    if (layout.strides[axis] == 0)
      layout.sizes[axis] = 1;
  auto pack = [&] { return packNow(entry, rhs, panels, dot.getStep()); };
  TensorRef packed =
      rhs.isConstant() ? entry.deriveOnce(rhs, "panels",
                                          {panels.vectors, dot.getStep()}, pack)
                       : packAtRunTime(entry, rhs, panels);
  Shape sizes(ArrayRef(layout.sizes).drop_back(4)), target(rows);
  sizes.append({1, getPackedSize(layout.sizes, panels, dot.getStep())});
  target.push_back(sizes.back());
  return packed.with(Layout::dense(sizes).broadcastTo(target));
}
