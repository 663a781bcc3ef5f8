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

bool paddle::canVectorize(const Formula &formula) {
  // A division of integers may have a fault to report.
  return llvm::none_of(formula.getNodes(), [](const Formula::Node *node) {
    return (node->kind == Formula::Divide ||
            node->kind == Formula::FloorDivide) &&
           isa<IntegerType>(node->type) &&
           (node->operands[1]->kind != Formula::Literal ||
            node->operands[1]->value.integer == 0);
  });
}

static bool fitsVectors(const Epilogue &epilogue) {
  const Layout &output = epilogue.output().layout;
  return output.isContiguous(output.getRank() - 1) &&
         canVectorize(epilogue.formula);
}

/// The axis along which an input is contiguous while the output is along its
/// last, if both are long enough to read that input in squares.
static std::optional<int64_t> findCrossingAxis(const Epilogue &epilogue,
                                               int64_t lanes) {
  auto isLong = [&](Dim size) {
    return size.estimate() > static_cast<double>(lanes) / 4;
  };
  for (const TensorRef &tensor : epilogue.tensors) {
    const Layout &layout = tensor.layout;
    if (layout.strides.back() == 0 || layout.strides.back() == 1 ||
        !isLong(layout.sizes.back()))
      continue;
    for (int64_t axis = 0; axis < layout.getRank() - 1; ++axis)
      if (layout.strides[axis] == 1 && isLong(layout.sizes[axis]))
        return axis;
  }
  return std::nullopt;
}

/// Inputs that are contiguous along the last but one axis are transposed in
/// registers, a square at a time, and then read from the stack.
static void emitTransposingMap(EntryFunction &entry, const Epilogue &given) {
  VectorKernel k(entry, given.formula->kind == Formula::Input ? "copy" : "map");
  Epilogue epilogue = given;
  Addresses squares(given.tensors.size());
  for (auto [tensor, square] : llvm::zip_equal(epilogue.tensors, squares)) {
    Shape &strides = tensor.layout.strides;
    if (strides.end()[-2] == 1 && strides.back() != 0 && strides.back() != 1) {
      square = k.allocateVectors(k.lanes, tensor.elementType);
      strides.back() = 1;
    }
  }
  EpilogueWriter writer(k, epilogue);
  Shape grid = given.output().layout.sizes;
  Index columns = k.size(grid.back()), rows = k.size(grid.end()[-2]);
  for (Dim &size : MutableArrayRef(grid).take_back(2))
    size = Dim::ceilDiv(size, transposeBlock);
  auto emitSquare = [&](const Addresses &start, Span down, Span across) {
    for (auto [i, square] : llvm::enumerate(squares)) {
      if (!square)
        continue;
      Dim step = given.tensors[i].layout.strides.back();
      Values lines =
          k.loadTransposed(k.advance(start[i], across.start * k.size(step)),
                           step, across.count, down);
      for (int64_t row = 0; row < k.lanes; ++row)
        k.store(lines[row], square, {row * k.lanes, k.lanes});
    }
    k.loop(0, down.count, 1, [&](Index row) {
      Addresses addresses = writer.moveDown(start, down.start + row);
      for (auto [address, square] : llvm::zip_equal(addresses, squares))
        if (square)
          address = k.advance(square, row * k.lanes - across.start);
      writer.write(addresses, across, {});
    });
  };
  k.forEachTask(grid, [&](const Indices &task) {
    Addresses start = writer.locate(ArrayRef(task).drop_back(2));
    k.forEachSpanOf(
        task.end()[-2] * transposeBlock, transposeBlock, rows, [&](Span down) {
          k.forEachSpanOf(
              task.back() * transposeBlock, transposeBlock, columns,
              [&](Span across) { emitSquare(start, down, across); });
        });
  });
  k.launch(given.output().layout.getCount());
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
  if (std::optional<int64_t> axis =
          findCrossingAxis(flat, entry.target.lanes)) {
    auto order = llvm::to_vector(llvm::seq(flat.output().layout.getRank()));
    std::swap(order[*axis], order.end()[-2]);
    return emitTransposingMap(entry, flat.map([&](const Layout &layout) {
      return layout.pick(order);
    }));
  }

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
      k.forEachSpanOf(firstColumn, columnBlock, k.size(columns),
                      [&](Span span) { writer.write(addresses, span, {}); });
    });
  });
  k.launch(work);
}
