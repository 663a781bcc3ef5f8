// The one micro-kernel for matrix products and dense convolutions.
//
// A tile of a few rows by a panel of a few vectors stays in registers for the
// whole sum. Each step loads the panel's weights and broadcasts one element of
// each row, so the left side needs no packing and may have any strides. The
// right side is packed as [panel][tap row][tap column][channel][panel width].

#include "Vectors.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <cstring>

using namespace mlir;
using namespace mlir::paddle;

/// More rows would run out of registers for their addresses.
constexpr int64_t maxTileRows = 8;
/// Fewer rows would take as long, for the latency of a multiply-add.
constexpr int64_t shortTileRows = 4;
/// Every tile height divides this.
constexpr int64_t rowQuantum = 24;
/// Weights up to this size stay in the L2 cache while rows stream past. Larger
/// ones stream past a block of rows of about `rowBlockBytes`.
constexpr double residentWeightBytes = 200e3, rowBlockBytes = 300e3;
constexpr int64_t maxTableEntries = 4096;
constexpr int64_t floatsPerLine = 16;

/// Elements per packed matrix. `sizes` is that of `Contraction::rhs`.
static Dim getPackedSize(ArrayRef<Dim> sizes, const Panels &panels) {
  return Dim::product(sizes.take_back(4).drop_back()) *
         ((panels.count - 1) * panels.getWidth() +
          panels.lastVectors * panels.lanes);
}

static TensorRef packNow(Program &program, const TensorRef &rhs,
                         const Panels &panels) {
  const Layout &layout = rhs.layout;
  int64_t batchRank = layout.getRank() - 4;
  Layout batch = layout.pick(llvm::to_vector(llvm::seq(batchRank)));
  Layout depth = layout.pick({batchRank, batchRank + 1, batchRank + 2});
  Dim count = batch.getCount() * getPackedSize(layout.sizes, panels);
  return program.addWeights(
      count.getOffset(),
      [=, data = *rhs.buffer->constant,
       stride = layout.strides.back().getOffset()](float *next) mutable {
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
                std::memcpy(next, data.getAddress(row),
                            columns * sizeof(float));
              else
                for (int64_t column = 0; column < columns; ++column)
                  std::memcpy(next + column,
                              data.getAddress(row + column * stride),
                              sizeof(float));
              next += width;
            });
          }
        });
      });
}

static TensorRef packAtRunTime(Program &program, const TensorRef &rhs,
                               const Panels &panels) {
  ArrayRef<Dim> sizes = rhs.layout.sizes,
                depth = sizes.take_back(4).drop_back();
  Shape grid(sizes.drop_back(4)), shape = grid;
  grid.push_back(panels.count);
  shape.push_back(getPackedSize(sizes, panels));
  TensorRef packed = program.allocate(rhs.elementType, shape);

  VectorKernel k(program, "pack");
  Value from = k.address(rhs), to = k.address(packed);
  k.forEachTask(grid, [&](Indices task) {
    Index panel = task.pop_back_val(), rows = k.size(Dim::product(depth));
    k.inPanel(panels, panel, [&](ArrayRef<Span> spans) {
      Value target = k.advance(to, k.offset(packed.layout, task) +
                                       spans.front().start * rows);
      k.loop(0, rows, 1, [&](Index row) {
        Indices at = task;
        llvm::append_range(at, k.delinearize(row, depth));
        Value source = k.advance(from, k.offset(rhs.layout, at));
        for (int64_t i = 0; i < std::ssize(spans); ++i)
          k.store(k.load(source, spans[i], rhs.layout.strides.back()), target,
                  {(row * std::ssize(spans) + i) * k.lanes, k.lanes});
      });
    });
  });
  k.launch(rhs.layout.getCount());
  return packed;
}

/// Packs each distinct matrix once. The result is laid out as [..., m, 1].
static TensorRef pack(Program &program, TensorRef rhs, const Panels &panels,
                      ArrayRef<Dim> rows) {
  Layout &layout = rhs.layout;
  for (int64_t axis = 0; axis < layout.getRank() - 4; ++axis)
    if (layout.strides[axis] == 0)
      layout.sizes[axis] = 1;
  bool isStatic = llvm::all_of(llvm::concat<Dim>(layout.sizes, layout.strides),
                               [](Dim dim) { return dim.isConstant(); });
  TensorRef packed =
      rhs.buffer->constant && isStatic && layout.offset.isConstant()
          ? packNow(program, rhs, panels)
          : packAtRunTime(program, rhs, panels);
  Shape sizes(ArrayRef(layout.sizes).drop_back(4)), target(rows);
  sizes.append({1, getPackedSize(layout.sizes, panels)});
  target.push_back(sizes.back());
  return packed.with(Layout::dense(sizes).broadcastTo(target));
}

namespace {
class ContractionKernel {
public:
  ContractionKernel(Program &program, Contraction contraction, StringRef kind);
  void emit();

private:
  /// Where a task is.
  struct Task {
    Index firstRow, endRow;
    Value lhs, weights;
    Values outputs;
  };

  int64_t chooseRowBlock() const;
  int64_t chooseHeight(int64_t vectors) const;
  void fillTable(ArrayRef<Index> batch, const Task &task);
  Value getTableEntry(Index tap, Index row);
  void emitTiles(const Task &task, ArrayRef<Span> spans);
  void emitTile(const Task &task, ArrayRef<Span> spans, Index first,
                int64_t height);
  /// The share of the next panel's weights that one tile asks the cache for.
  /// With each step of the sum it moves on by `pace` floats.
  struct Lookahead {
    Value start;
    Index pace;
    int64_t fastestPace = 0;
  };
  Lookahead planLookahead(const Task &task, int64_t vectors, Index first);
  Values accumulate(const Values &rows, Value weights, int64_t vectors,
                    const Values &sums, Lookahead lookahead);

  VectorKernel k;
  Contraction c;
  Panels panels;
  int64_t tapRows, tapColumns, rowBlock;
  Dim channels, rows;
  TensorRef packed;
  bool streamsWeights = false;
  std::optional<EpilogueWriter> writer;
  /// Rows that no one stride leads to, or that padding may replace, are reached
  /// through a table of addresses by tap and row. All panels of a block use it.
  Value table, zeros, lhsAddress;
};
} // namespace

static Panels choosePanels(Dim columns, const Target &target) {
  int64_t vectors = target.vectorRegisters >= 32 ? 3 : 2;
  return {columns, vectors, target.lanes};
}

ContractionKernel::ContractionKernel(Program &program, Contraction contraction,
                                     StringRef kind)
    : k(program, kind), c(std::move(contraction)),
      panels(choosePanels(c.rhs.layout.sizes.back(), program.target)),
      tapRows(c.rhs.layout.sizes.end()[-4].getOffset()),
      tapColumns(c.rhs.layout.sizes.end()[-3].getOffset()),
      channels(c.lhs.layout.sizes.back()),
      packed(pack(program, c.rhs, panels,
                  ArrayRef(c.lhs.layout.sizes).drop_back())) {
  // All rows that meet the same weights form one long matrix, if the tensors
  // allow. Where only the left side does not, the table makes up for it, unless
  // its rows are long enough as they are.
  Layout lhs = c.lhs.layout, weights = packed.layout;
  Epilogue direct = c.epilogue;
  collapseTensors(direct.tensors, 1, {&lhs, &weights});
  collapseTensors(c.epilogue.tensors, 1, {&packed.layout});
  Dim directRows = lhs.sizes.end()[-2];
  bool useTable = c.padded || (directRows != packed.layout.sizes.end()[-2] &&
                               directRows.estimate() < 2 * rowQuantum);
  if (!useTable) {
    c.lhs.layout = lhs;
    packed.layout = weights;
    c.epilogue = direct;
  }
  // With one row per matrix, the last axis that is left steps through weights.
  if (packed.layout.strides.end()[-2] != 0) {
    auto addRowAxis = [](const Layout &layout) {
      return layout.insertAxis(layout.getRank() - 1);
    };
    c.epilogue = c.epilogue.map(addRowAxis);
    packed.layout = addRowAxis(packed.layout);
    if (!useTable)
      c.lhs.layout = addRowAxis(c.lhs.layout);
  }
  rows = packed.layout.sizes.end()[-2];
  rowBlock = chooseRowBlock();
  streamsWeights =
      packed.buffer->fill &&
      Dim::product(packed.buffer->factors).estimate() > residentWeightBytes;
  if (useTable) {
    int64_t taps = std::max<int64_t>(1, tapRows * tapColumns);
    rowBlock = std::min(
        rowBlock,
        std::max<int64_t>(1, maxTableEntries / taps / rowQuantum) * rowQuantum);
    table = k.allocateOnStack(k.b.getI64Type(), taps * rowBlock);
  }
  if (c.padded)
    zeros = k.address(program.addWeights(channels.getOffset(), [](float *) {}));
  lhsAddress = k.address(c.lhs);
  writer.emplace(k, c.epilogue);
}

int64_t ContractionKernel::chooseRowBlock() const {
  double rowBytes = std::max(1.0, channels.estimate()) * sizeof(float);
  double weightBytes = rowBytes * static_cast<double>(tapRows * tapColumns) *
                       panels.length.estimate();
  if (weightBytes <= residentWeightBytes)
    return rowQuantum * (weightBytes < 4096 ? 4 : 1);
  double block = std::max(rowBlockBytes / rowBytes, 2.0 * rowQuantum);
  // Equal blocks, so that no short last one streams all weights for few rows.
  if (rows.isConstant())
    block =
        rows.estimate() / std::max(1.0, std::round(rows.estimate() / block));
  return std::max<int64_t>(1, std::llround(std::ceil(block / rowQuantum))) *
         rowQuantum;
}

Value ContractionKernel::getTableEntry(Index tap, Index row) {
  return k.advance(table, (tap * rowBlock + row) * 2);
}

void ContractionKernel::fillTable(ArrayRef<Index> batch, const Task &task) {
  Layout flat = Layout::dense(ArrayRef(packed.layout.sizes).drop_back());
  Index base = k.offset(flat, batch);
  k.loop(task.firstRow, task.endRow, 1, [&](Index row) {
    Indices at =
        k.delinearize(base + row, ArrayRef(c.lhs.layout.sizes).drop_back());
    Value origin = k.advance(lhsAddress, k.offset(c.lhs.layout, at));
    auto isInside = [&](unsigned i, Index tap) {
      const WindowAxis &axis = (*c.padded)[i];
      return k.within(at[at.size() - 2 + i] * axis.stride +
                          tap * axis.dilation - k.size(axis.padBefore),
                      k.size(axis.input));
    };
    k.loop(0, tapRows, 1, [&](Index y) {
      for (int64_t x = 0; x < tapColumns; ++x) {
        Value address = k.advance(origin, y * k.size(c.tapStrides[0]) +
                                              x * k.size(c.tapStrides[1]));
        if (c.padded)
          address =
              k.choose(k.both(isInside(0, y), isInside(1, x)), address, zeros);
        LLVM::StoreOp::create(
            k.b, address,
            getTableEntry(y * tapColumns + x, row - task.firstRow));
      }
    });
  });
}

/// Weights that stream from memory would stall a panel's first tile and leave
/// the bus idle for the others. So the tiles share out the next panel's.
ContractionKernel::Lookahead ContractionKernel::planLookahead(const Task &task,
                                                              int64_t vectors,
                                                              Index first) {
  if (!streamsWeights)
    return {task.weights, 0};
  int64_t height = chooseHeight(vectors), width = panels.getWidth();
  // Counting on too many tiles leaves lines out. Too few only ask twice.
  double fewestRows = rows.estimate() / (rows.isConstant() ? 1 : 3);
  int64_t fewestTiles = llvm::divideCeilSigned(
      std::clamp<int64_t>(std::llround(fewestRows), 1, rowBlock), height);
  Index tiles = rows.isConstant()
                    ? Index(fewestTiles)
                    : (task.endRow - task.firstRow + (height - 1)) / height;
  Index pace = (tiles + (width - 1)) / tiles,
        depth = k.size(channels) * (tapRows * tapColumns),
        tile = (first - task.firstRow) / height;
  return {k.advance(task.weights, (tile * pace + vectors * k.lanes) * depth),
          pace, llvm::divideCeilSigned(width, fewestTiles)};
}

Values ContractionKernel::accumulate(const Values &rows, Value weights,
                                     int64_t vectors, const Values &sums,
                                     Lookahead lookahead) {
  Index stride = k.size(c.lhs.layout.strides.back());
  // Across steps of a dynamic stride, LLVM hoists the loads and spills them.
  int64_t unroll = channels.isConstant() && stride.isConstant() ? 4 : 1;
  while (channels.getOffset() % unroll != 0)
    --unroll;
  return k.loop(
      0, k.size(channels), unroll, sums, [&](Index first, Values sums) {
        Value panel = k.advance(weights, first * (vectors * k.lanes));
        Index offset = first * stride;
        for (int64_t ahead = 0; ahead < unroll * lookahead.fastestPace;
             ahead += floatsPerLine)
          LLVM::Prefetch::create(
              k.b,
              k.advance(k.advance(lookahead.start, first * lookahead.pace),
                        ahead),
              /*rw=*/0, /*hint=*/2, /*cache=*/1);
        for (int64_t step = 0; step < unroll; ++step) {
          auto columns =
              llvm::map_to_vector(llvm::seq(vectors), [&](int64_t j) {
                return k.load(panel, {(step * vectors + j) * k.lanes, k.lanes});
              });
          Value *sum = sums.begin();
          for (Value row : rows) {
            Value element =
                k.broadcastFrom(k.advance(row, offset + step * stride));
            for (Value column : columns) {
              *sum = k.fma(element, column, *sum);
              ++sum;
            }
          }
        }
        return sums;
      });
}

void ContractionKernel::emitTile(const Task &task, ArrayRef<Span> spans,
                                 Index first, int64_t height) {
  int64_t vectors = std::ssize(spans);
  // A dynamic last tile repeats the last row rather than run past it.
  auto distance = [&](Index i) {
    return rows.isConstant() || i.is(0) ? i : min(i, task.endRow - first - 1);
  };
  auto distances = llvm::map_to_vector(llvm::seq(height), distance);
  Index rowStride = table ? 0 : k.size(c.lhs.layout.strides.end()[-2]),
        tapSize = k.size(channels) * (vectors * k.lanes);

  Lookahead lookahead = planLookahead(task, vectors, first);
  auto addTap = [&](Index tap, function_ref<Value(Index)> getRow,
                    const Values &sums) {
    Lookahead inTap = lookahead;
    inTap.start =
        k.advance(lookahead.start, tap * k.size(channels) * lookahead.pace);
    return accumulate(llvm::map_to_vector(distances, getRow),
                      k.advance(task.weights, tap * tapSize), vectors, sums,
                      inTap);
  };
  Values sums(height * vectors, k.splat(0.0));
  if (table) {
    sums = k.loop(0, tapRows * tapColumns, 1, sums,
                  [&](Index tap, const Values &sums) {
                    return addTap(
                        tap,
                        [&](Index i) -> Value {
                          return LLVM::LoadOp::create(
                              k.b, table.getType(),
                              getTableEntry(tap, first - task.firstRow + i));
                        },
                        sums);
                  });
  } else {
    Value origin = k.advance(task.lhs, first * rowStride);
    sums = k.loop(0, tapRows, 1, sums, [&](Index y, const Values &sums) {
      return k.loop(0, tapColumns, 1, sums, [&](Index x, const Values &sums) {
        Value corner = k.advance(origin, y * k.size(c.tapStrides[0]) +
                                             x * k.size(c.tapStrides[1]));
        return addTap(
            y * tapColumns + x,
            [&](Index i) { return k.advance(corner, i * rowStride); }, sums);
      });
    });
  }

  Values outputs = writer->moveDown(task.outputs, first);
  auto writeRow = [&](Index i, function_ref<Value(int64_t)> getSum) {
    Values row = writer->moveDown(outputs, i);
    for (int64_t j = 0; j < vectors; ++j)
      k.when(k.less(0, spans[j].count),
             [&] { writer->write(row, spans[j], getSum(j)); });
  };
  if (!writer->isLong() && spans.back().count.isConstant()) {
    for (int64_t i = 0; i < height; ++i)
      writeRow(distances[i], [&](int64_t j) { return sums[i * vectors + j]; });
    return;
  }
  Value spill = k.allocateOnStack(k.type, height * vectors);
  for (int64_t i = 0; i < height * vectors; ++i)
    k.store(sums[i], spill, {i * k.lanes, k.lanes});
  k.loop(0, distances.back() + 1, 1, [&](Index i) {
    writeRow(i, [&](int64_t j) {
      return k.load(spill, {(i * vectors + j) * k.lanes, k.lanes});
    });
  });
}

int64_t ContractionKernel::chooseHeight(int64_t vectors) const {
  // Beside the sums, the registers hold the panel's weights and one element.
  int64_t height = std::min(
      maxTileRows, (k.program.target.vectorRegisters - vectors - 1) / vectors);
  while (rowQuantum % height != 0)
    --height;
  return height;
}

void ContractionKernel::emitTiles(const Task &task, ArrayRef<Span> spans) {
  int64_t height = chooseHeight(std::ssize(spans));
  // Large weights come with few rows, where repeated ones cost the most.
  if (!rows.isConstant() && streamsWeights && height > shortTileRows) {
    k.loop(task.firstRow, task.endRow, height, [&](Index row) {
      k.when(
          k.less(row + shortTileRows, task.endRow),
          [&] { emitTile(task, spans, row, height); },
          [&] { emitTile(task, spans, row, shortTileRows); });
    });
    return;
  }
  int64_t rest = rows.isConstant() ? rows.getOffset() % height : 0;
  Index whole = k.size(rows) - rest;
  if (!whole.is(0))
    k.loop(task.firstRow, min(task.endRow, whole), height,
           [&](Index row) { emitTile(task, spans, row, height); });
  if (rest > 0)
    k.when(k.less(whole, task.endRow),
           [&] { emitTile(task, spans, whole, rest); });
}

void ContractionKernel::emit() {
  Shape grid(ArrayRef(packed.layout.sizes).drop_back(2));
  grid.append({Dim::ceilDiv(rows, rowBlock), panels.count});
  Dim depth = channels * (tapRows * tapColumns);
  Value weights = k.address(packed);
  k.forEachTask(grid, [&](Indices batch) {
    Index panel = batch.pop_back_val(), first = batch.pop_back_val() * rowBlock;
    Task task{first,
              min(first + rowBlock, k.size(rows)),
              {},
              k.advance(weights, k.offset(packed.layout, batch) +
                                     panel * k.size(depth * panels.getWidth())),
              writer->locate(batch)};
    if (table)
      k.when(k.either(k.isFirstTask(), k.less(panel, 1)),
             [&] { fillTable(batch, task); });
    else
      task.lhs = k.advance(lhsAddress, k.offset(c.lhs.layout, batch));
    k.inPanel(panels, panel,
              [&](ArrayRef<Span> spans) { emitTiles(task, spans); });
  });
  k.launch(c.epilogue.output().layout.getCount() * (depth * 2 + 1));
}

void paddle::emitContraction(Program &program, Contraction contraction,
                             StringRef kind) {
  if (contraction.epilogue.output().layout.getCount() != 0)
    ContractionKernel(program, std::move(contraction), kind).emit();
}

TensorRef paddle::emitMatmul(Program &program, MatmulOp op, Epilogue epilogue) {
  Shape shape = program.shapes.getShape(op);
  TensorRef result = epilogue.output() =
      program.allocate(getElementTypeOrSelf(op.getX()), shape);
  TensorRef lhs = program.lookup(op.getX()), rhs = program.lookup(op.getY());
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
  emitContraction(program, {lhs, rhs, epilogue}, "matmul");
  return result;
}
