// Reductions over any axes. Vectors run along the input's innermost axis,
// whether that is kept or not.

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

namespace {
class ReduceKernel {
public:
  ReduceKernel(EntryFunction &entry, ReduceOpInterface op, Formula formula,
               ArrayRef<TensorRef> sources, const Layout &model,
               const TensorRef &output);
  void emit();

private:
  /// Where each source is at these kept and reduced positions.
  Addresses locate(const Indices &keptAt, const Indices &reducedAt);
  /// The formula's value, along the last of the kept or of the reduced axes.
  Value compute(const Addresses &rows, Span span, ArrayRef<Layout> along);
  void emitAlongReduced();
  void emitShortRows();
  void emitAlongKept();

  VectorKernel k;
  ReduceOpInterface op;
  Formula formula, step, finish;
  /// Of each source, and then of the output or the model.
  SmallVector<Layout> kept, reduced;
  Addresses from;
  Address to;
  Value start, count;
  bool isInnermostReduced;
};
} // namespace

ReduceKernel::ReduceKernel(EntryFunction &entry, ReduceOpInterface op,
                           Formula formula, ArrayRef<TensorRef> sources,
                           const Layout &model, const TensorRef &output)
    : k(entry, "reduce"), op(op), formula(std::move(formula)),
      step(op.getStep(k.input(0), k.input(1))),
      finish(op.getFinish(k.input(0), k.input(1))), to(k.address(output)),
      start(k.splat(op.getStart())) {
  SmallVector<bool> isReduced = op.getReducedAxes();
  SmallVector<int64_t> order = model.getOrder(), keptAxes, reducedAxes;
  for (int64_t axis : order)
    (isReduced[axis] ? reducedAxes : keptAxes).push_back(axis);
  for (const TensorRef &source : sources) {
    from.push_back(k.address(source));
    kept.push_back(source.layout.pick(keptAxes));
    reduced.push_back(source.layout.pick(reducedAxes));
  }
  kept.push_back(output.layout.pick(findInResult(op, keptAxes)));
  reduced.push_back(model.pick(reducedAxes));
  collapseAxes(kept);
  collapseAxes(reduced);
  count = k.splat(k.size(reduced.back().getCount()));
  // Rows of a few elements would leave most lanes idle.
  auto isShort = [&](const Layout &layout) {
    return layout.sizes.back().estimate() <= static_cast<double>(k.lanes) / 2;
  };
  isInnermostReduced = order.empty() || kept.back().strides.back() != 1 ||
                       (isReduced[order.back()] &&
                        (isShort(kept.back()) || !isShort(reduced.back())));
}

Addresses ReduceKernel::locate(const Indices &keptAt,
                               const Indices &reducedAt) {
  return llvm::map_to_vector(llvm::seq(from.size()), [&](size_t i) {
    return k.advance(from[i], k.offset(kept[i], keptAt) +
                                  k.offset(reduced[i], reducedAt));
  });
}

Value ReduceKernel::compute(const Addresses &rows, Span span,
                            ArrayRef<Layout> along) {
  Values inputs(1);
  for (auto [row, layout] : llvm::zip(rows, along))
    inputs.push_back(k.loadStored(row, span, layout.strides.back()));
  return k.apply(formula, inputs);
}

void ReduceKernel::emitAlongReduced() {
  const Layout &inner = reduced.back();
  ArrayRef<Dim> outer = ArrayRef(inner.sizes).drop_back();
  bool isCheap = inner.strides.back() == 1 && formula.getNodes().size() <= 6;
  k.forEachTask(kept.back().sizes, [&](const Indices &at) {
    Values total =
        k.loop(0, k.size(Dim::product(outer)), 1, {start},
               [&](Index i, const Values &total) -> Values {
                 Addresses rows = locate(at, k.delinearize(i, outer));
                 Value part = k.reduceRow(
                     k.size(inner.sizes.back()), op.getStart(), step,
                     [&](Span span) { return compute(rows, span, reduced); },
                     isCheap ? 4 : 1);
                 return {k.apply(step, {total[0], part})};
               });
    k.store(k.apply(finish, {total[0], count}), to,
            {k.offset(kept.back(), at), 1});
  });
}

/// Combining the lanes would take longer than reading such a row, so as many
/// rows as there are lanes share that step.
void ReduceKernel::emitShortRows() {
  Shape grid = kept.back().sizes;
  Index length = k.size(grid.back());
  grid.back() = Dim::ceilDiv(grid.back(), k.lanes);
  Address square = k.allocateVectors(k.lanes);
  k.forEachTask(grid, [&](Indices at) {
    Index first = at.pop_back_val() * k.lanes;
    k.loop(0, k.lanes, 1, [&](Index i) {
      Indices row = at;
      row.push_back(min(first + i, length - 1));
      Addresses rows = locate(row, {});
      Values part = k.forEachSpan(
          0, k.size(reduced.back().sizes.back()), {start},
          [&](Span span, const Values &total) -> Values {
            return {k.apply(step,
                            {total[0], k.fillPast(compute(rows, span, reduced),
                                                  span, op.getStart())})};
          });
      k.store(part[0], square, {i * k.lanes, k.lanes});
    });
    Value totals = k.reduceEach(
        llvm::map_to_vector(
            llvm::seq(k.lanes),
            [&](int64_t i) { return k.load(square, {i * k.lanes, k.lanes}); }),
        step);
    k.store(k.apply(finish, {totals, count}),
            k.advance(to, k.offset(kept.back(), at)),
            {first, min(length - first, k.lanes)});
  });
}

void ReduceKernel::emitAlongKept() {
  Shape grid = kept.back().sizes;
  bool isCheap = grid.back().isConstant() && formula.getNodes().size() <= 6 &&
                 kept.front().strides.back() == 1;
  Panels panels(grid.back(), isCheap ? k.entry.target.vectorRegisters / 4 : 1,
                k.lanes);
  grid.back() = panels.count;
  Index steps = k.size(reduced.back().getCount());
  k.forEachTask(grid, [&](Indices at) {
    k.inPanel(panels, at.pop_back_val(), [&](ArrayRef<Span> spans) {
      auto add = [&](Values totals, function_ref<Value(size_t)> get) {
        for (size_t i = 0; i < totals.size(); ++i)
          totals[i] = k.apply(step, {totals[i], get(i)});
        return totals;
      };
      auto addRow = [&](Index i, const Values &parts) {
        Addresses rows = locate(at, k.delinearize(i, reduced.back().sizes));
        return add(parts,
                   [&](size_t j) { return compute(rows, spans[j], kept); });
      };
      Values totals = k.loop(
          0, steps, VectorKernel::stepsPerBlock, Values(spans.size(), start),
          [&](Index first, const Values &totals) {
            Values parts =
                k.loop(first, min(first + VectorKernel::stepsPerBlock, steps),
                       1, Values(spans.size(), start), addRow);
            return add(totals, [&](size_t j) { return parts[j]; });
          });
      for (auto [span, total] : llvm::zip_equal(spans, totals))
        k.store(k.apply(finish, {total, count}),
                k.advance(to, k.offset(kept.back(), at)), span);
    });
  });
}

void ReduceKernel::emit() {
  constexpr int64_t shortRowVectors = 4;
  const Layout &row = reduced.back(), &results = kept.back();
  if (!isInnermostReduced)
    emitAlongKept();
  else if (row.getRank() == 1 && row.sizes[0].isConstant() &&
           row.sizes[0].getOffset() <= shortRowVectors * k.lanes &&
           results.strides.back() == 1 &&
           results.sizes.back().estimate() >= static_cast<double>(k.lanes))
    emitShortRows();
  else
    emitAlongReduced();
  k.launch(kept.back().getCount() * (reduced.back().getCount() + 1));
}

void paddle::emitReduce(EntryFunction &entry, ReduceOpInterface op,
                        const Formula &formula, ArrayRef<TensorRef> sources,
                        const Layout &model, const TensorRef &output) {
  ReduceKernel(entry, op, formula, sources, model, output).emit();
}
