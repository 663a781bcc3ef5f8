// Elementwise kernels, copies and padding.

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

static bool canVectorize(const Epilogue &epilogue) {
  const Layout &output = epilogue.output().layout;
  return output.isContiguous(output.getRank() - 1) &&
         llvm::all_of(epilogue.tensors,
                      [](const TensorRef &tensor) {
                        return tensor.elementType.isF32();
                      }) &&
         llvm::all_of(epilogue.formula.getNodes(), [](auto *node) {
           return node->type.isF32() || node->type.isInteger(1);
         });
}

void paddle::emitMap(Program &program, const Epilogue &epilogue) {
  SmallVector<int64_t> order = epilogue.output().layout.getOrder();
  Epilogue flat =
      epilogue.map([&](const Layout &layout) { return layout.pick(order); });
  collapseTensors(flat.tensors, 0);
  if (!program.tuned || !canVectorize(flat))
    return emitLinalgMap(program, flat);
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

  VectorKernel k(program,
                 flat.formula->kind == Formula::Input ? "copy" : "map");
  EpilogueWriter writer(k, flat);
  k.forEachTask(grid, [&](const Indices &task) {
    Index firstRow = task.end()[-2] * rowBlock,
          firstColumn = task.back() * columnBlock;
    Values start = writer.locate(ArrayRef(task).drop_back(2));
    k.loop(firstRow, min(firstRow + rowBlock, k.size(rows)), 1, [&](Index row) {
      Values addresses = writer.moveDown(start, row);
      k.forEachSpan(firstColumn,
                    min(firstColumn + columnBlock, k.size(columns)),
                    [&](Span span) { writer.write(addresses, span, {}); });
    });
  });
  k.launch(work);
}

void paddle::emitCopy(Program &program, const TensorRef &from,
                      const TensorRef &to) {
  emitMap(program, {Formula::input(1, from.elementType), {to, from}});
}

TensorRef paddle::emitDenseCopy(Program &program, const TensorRef &from,
                                ArrayRef<int64_t> order) {
  TensorRef copy = program.allocate(from.elementType, from.layout.sizes, order);
  emitCopy(program, from, copy);
  return copy;
}

TensorRef paddle::emitPad(Program &program, const TensorRef &from,
                          ArrayRef<Dim> paddings, double value) {
  Shape sizes = from.layout.sizes;
  for (auto [axis, size] : llvm::enumerate(sizes))
    size = size + paddings[2 * axis] + paddings[2 * axis + 1];
  TensorRef padded = program.allocate(from.elementType, sizes,
                                      program.tuned ? from.layout.getOrder()
                                                    : SmallVector<int64_t>());
  emitMap(program, {Formula::literal(Number::get(value, from.elementType),
                                     from.elementType),
                    {padded}});
  Layout interior = padded.layout;
  for (int64_t axis = 0; axis < interior.getRank(); ++axis)
    interior =
        interior.slice(axis, paddings[2 * axis], from.layout.sizes[axis]);
  emitCopy(program, from, padded.with(interior));
  return padded;
}
