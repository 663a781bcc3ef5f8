// Elementwise kernels.

#include "Vectors.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t elementsPerTask = 4096;
/// A transposing copy works on squares of this side, which stay in the cache.
constexpr int64_t transposeBlock = 64;

void paddle::collapseTensors(MutableArrayRef<TensorRef> tensors, int64_t keep,
                             ArrayRef<Layout *> others) {
  SmallVector<Layout *> places(others);
  for (TensorRef &tensor : tensors)
    places.push_back(&tensor.layout);
  auto layouts =
      llvm::map_to_vector(places, [](Layout *layout) { return *layout; });
  collapseAxes(layouts, keep);
  for (auto [place, layout] : llvm::zip_equal(places, layouts))
    *place = layout;
}

/// No conversion from floats fills a vector of ui32.
static bool fitsLane(Type type) {
  return type.isF32() || type.isBF16() || type.isInteger(8) ||
         type.isInteger(16) || type.isSignlessInteger(32);
}

bool paddle::canVectorize(const Formula &formula) {
  return fitsLane(formula->type) &&
         llvm::all_of(formula.getNodes(), [](const Formula::Node *node) {
           // A division of integers may have a fault to report.
           if (node->kind == Formula::Divide ||
               node->kind == Formula::FloorDivide)
             return node->type.isF32();
           return fitsLane(node->type) ||
                  (node->type.isInteger(1) && node->kind != Formula::Input);
         });
}

static bool fitsVectors(const Epilogue &epilogue) {
  const Layout &output = epilogue.output().layout;
  return output.isContiguous(output.getRank() - 1) &&
         canVectorize(epilogue.formula) &&
         llvm::all_of(epilogue.tensors, [](const TensorRef &tensor) {
           return fitsLane(tensor.elementType);
         });
}

Epilogue paddle::flatten(const Epilogue &epilogue) {
  SmallVector<int64_t> order = epilogue.output().layout.getOrder();
  Epilogue flat =
      epilogue.map([&](const Layout &layout) { return layout.pick(order); });
  collapseTensors(flat.tensors, 0);
  return flat;
}

void paddle::emitMap(EntryFunction &entry, const Epilogue &epilogue) {
  Epilogue flat = flatten(epilogue);
  if (!entry.tuned || !fitsVectors(flat))
    return emitLinalgMap(entry, flat);
  collapseTensors(flat.tensors, 1);

  Shape grid = flat.output().layout.sizes;
  Dim work = Dim::product(grid), columns = grid.pop_back_val(),
      rows = grid.pop_back_val();
  bool transposes = llvm::any_of(flat.tensors, [](const TensorRef &tensor) {
    return std::abs(tensor.layout.strides.back().estimate()) > 1;
  });
  int64_t columnBlock = transposes ? transposeBlock : elementsPerTask;
  bool cutsRows = !columns.isConstant() || columns.getOffset() > columnBlock;
  auto rowBlock = static_cast<int64_t>(
      elementsPerTask / std::clamp<double>(columns.estimate(), 1,
                                           static_cast<double>(columnBlock)));
  grid.append({Dim::ceilDiv(rows, rowBlock),
               cutsRows ? Dim::ceilDiv(columns, columnBlock) : 1});

  VectorKernel k(entry, flat.formula->kind == Formula::Input ? "copy" : "map");
  EpilogueWriter writer(k, flat);
  k.forEachTask(grid, [&](const Indices &task) {
    Index firstRow = task.end()[-2] * rowBlock,
          firstColumn = task.back() * columnBlock;
    Addresses start = writer.locate(ArrayRef(task).drop_back(2));
    k.loop(firstRow, min(firstRow + rowBlock, k.size(rows)), 1, [&](Index row) {
      Addresses addresses = writer.moveDown(start, row);
      k.forEachSpan(firstColumn,
                    min(firstColumn + columnBlock, k.size(columns)),
                    [&](Span span) { writer.write(addresses, span, {}); });
    });
  });
  k.launch(work);
}
