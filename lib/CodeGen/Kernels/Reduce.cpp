// Reductions over any axes.

#include "Vectors.h"

using namespace mlir;
using namespace mlir::paddle;

/// For each axis of the input that stays, in `order`, its place in the result.
static SmallVector<int64_t> findInResult(ReduceOpInterface op,
                                         ArrayRef<int64_t> order) {
  SmallVector<bool> isReduced = op.getReducedAxes();
  if (getRank(op->getResult(0)) == std::ssize(isReduced))
    return llvm::to_vector(order);
  SmallVector<int64_t> axes;
  for (int64_t axis : order)
    if (!isReduced[axis])
      axes.push_back(llvm::count(ArrayRef(isReduced).take_front(axis), false));
  return axes;
}

SmallVector<int64_t> paddle::getReducedOrder(ReduceOpInterface op,
                                             const Layout &input) {
  return findInResult(op, input.getOrder());
}

void paddle::emitReduce(EntryFunction &entry, ReduceOpInterface op,
                        const TensorRef &output) {
  TensorRef input = entry.lookup(op->getOperand(0));
  SmallVector<bool> isReduced = op.getReducedAxes();
  SmallVector<int64_t> order = input.layout.getOrder(), keptAxes, reducedAxes;
  for (int64_t axis : order)
    (isReduced[axis] ? reducedAxes : keptAxes).push_back(axis);
  Layout reduced = input.layout.pick(reducedAxes);
  std::array kept = {input.layout.pick(keptAxes),
                     output.layout.pick(findInResult(op, keptAxes))};
  collapseAxes(reduced);
  collapseAxes(kept);

  VectorKernel k(entry, "reduce");
  Address from = k.address(input), to = k.address(output);
  Formula step = op.getStep(k.input(0), k.input(1)),
          finish = op.getFinish(k.input(0), k.input(1));
  Value start = k.splat(op.getStart()),
        count = k.splat(k.size(reduced.getCount()));
  // Vectors run along the input's innermost axis, whether that is kept or not.
  if (order.empty() || isReduced[order.back()]) {
    k.forEachTask(kept[0].sizes, [&](const Indices &at) {
      ArrayRef<Dim> outer = ArrayRef(reduced.sizes).drop_back();
      Values total = k.loop(
          0, k.size(Dim::product(outer)), 1, {start},
          [&](Index i, const Values &total) -> Values {
            Address row =
                k.advance(from, k.offset(kept[0], at) +
                                    k.offset(reduced, k.delinearize(i, outer)));
            Value part =
                k.reduceRow(k.size(reduced.sizes.back()), op.getStart(), step,
                            [&](Span span) {
                              return k.load(row, span, reduced.strides.back());
                            }, reduced.strides.back() == 1 ? 4 : 1);
            return {k.apply(step, {total[0], part})};
          });
      k.store(k.apply(finish, {total[0], count}), to,
              {k.offset(kept[1], at), 1});
    });
  } else {
    Shape grid = kept[0].sizes;
    Panels panels(grid.back(),
                  grid.back().isConstant() ? entry.target.vectorRegisters / 4
                                           : 1,
                  k.lanes);
    grid.back() = panels.count;
    k.forEachTask(grid, [&](Indices at) {
      k.inPanel(panels, at.pop_back_val(), [&](ArrayRef<Span> spans) {
        auto add = [&](Values totals, function_ref<Value(size_t)> get) {
          for (size_t i = 0; i < totals.size(); ++i)
            totals[i] = k.apply(step, {totals[i], get(i)});
          return totals;
        };
        Index steps = k.size(reduced.getCount()),
              origin = k.offset(kept[0], at);
        Values totals = k.loop(
            0, steps, VectorKernel::stepsPerBlock, Values(spans.size(), start),
            [&](Index first, const Values &totals) {
              Values parts = k.loop(
                  first, min(first + VectorKernel::stepsPerBlock, steps), 1,
                  Values(spans.size(), start),
                  [&](Index i, const Values &parts) {
                    Address row = k.advance(
                        from,
                        origin +
                            k.offset(reduced, k.delinearize(i, reduced.sizes)));
                    return add(parts, [&](size_t j) {
                      return k.load(row, spans[j], kept[0].strides.back());
                    });
                  });
              return add(totals, [&](size_t j) { return parts[j]; });
            });
        for (auto [span, total] : llvm::zip_equal(spans, totals))
          k.store(k.apply(finish, {total, count}),
                  k.advance(to, k.offset(kept[1], at)), span);
      });
    });
  }
  k.launch(output.layout.getCount() * (reduced.getCount() + 1));
}
