// The one kernel for matrix products and dense convolutions. It covers the
// output with register tiles (Tile.h), and applies the epilogue to each.
//
// Take [100, 256] x [256, 112] with 16 lanes and 32 registers. The 112 columns
// are 7 vectors, which make a panel of 3 and one of 4, and the right side is
// packed by those panels. The rows are cut into blocks of 24, and a task is one
// block by one panel: 5 x 2 tasks. In the first panel a task runs three tiles
// of 8 rows, each over the whole depth of 256, and the last block has one of 4.
//
// A convolution is the same with a pixel for a row. Each tap of the filter adds
// one more product to the tile's sums, from rows that lie a little further on.

#include "Packing.h"
#include "Tile.h"

using namespace mlir;
using namespace mlir::paddle;

/// Fewer rows would take as long, for the latency of a multiply-add.
constexpr int64_t shortTileRows = 4;
constexpr int64_t rowQuantum = TileSpec::rowQuantum;
/// Weights up to this size stay in the L2 cache while rows stream past. Larger
/// ones stream past a block of rows of about `rowBlockBytes`.
constexpr double residentWeightBytes = 200e3, rowBlockBytes = 300e3;
constexpr int64_t maxUnrolledTaps = 7;
constexpr int64_t maxTableEntries = maxTableTaps * rowQuantum;

double paddle::estimateContraction(double rows, double depth, double columns,
                                   const Target &target) {
  // Fetching a weight that is not in the cache takes as long as using it for
  // this many rows.
  constexpr double fetchCost = 15;
  return std::max(rows, fetchCost) * depth *
         std::max(columns, static_cast<double>(target.lanes));
}

namespace {
class ContractionKernel {
public:
  ContractionKernel(EntryFunction &entry, Contraction contraction,
                    StringRef kind);
  void emit();

private:
  /// Where a task is.
  struct Task {
    Index firstRow, endRow;
    Address lhs, weights;
    Addresses outputs;
  };

  int64_t chooseRowBlock() const;
  TileSpec chooseTile(int64_t vectors) const;
  void fillTable(ArrayRef<Index> batch, const Task &task);
  Address getTableEntry(Index tap, Index row);
  void emitTiles(const Task &task, ArrayRef<Span> spans);
  void emitRows(const Task &task, ArrayRef<Span> spans, Index first,
                int64_t height);
  Values sumTaps(const Task &task, const TileSpec &spec, Index first,
                 ArrayRef<Index> distances);
  Prefetch planPrefetch(const Task &task, int64_t vectors, Index first);

  VectorKernel k;
  Contraction c;
  Panels panels;
  int64_t tapRows, tapColumns, rowBlock;
  Dim channels, rows;
  TensorRef packed;
  bool streamsWeights = false;
  /// Whether a tile looks out for taps that only meet zeros.
  bool skipsPadding = false;
  std::optional<EpilogueWriter> writer;
  /// Rows that no one stride leads to, or that padding may replace, are reached
  /// through a table of addresses by tap and row. All panels of a block use it.
  Address table, zeros, lhsAddress;
};
} // namespace

ContractionKernel::ContractionKernel(EntryFunction &entry,
                                     Contraction contraction, StringRef kind)
    : k(entry, kind), c(std::move(contraction)),
      panels(c.rhs.layout.sizes.back(), TileSpec::getBestVectors(entry.target),
             entry.target.lanes),
      tapRows(c.rhs.layout.sizes.end()[-4].getOffset()),
      tapColumns(c.rhs.layout.sizes.end()[-3].getOffset()),
      channels(c.lhs.layout.sizes.back()),
      packed(packPanels(entry, c.rhs, panels,
                        ArrayRef(c.lhs.layout.sizes).drop_back(), c.dot)) {
  // Where a row of taps goes on as evenly as its channels, it is one long tap.
  Dim &channelStride = c.lhs.layout.strides.back();
  if (!c.padded && channels == 1 && tapColumns > 1)
    channelStride = c.tapStrides[1];
  if (!c.padded && c.tapStrides[1] == channels * channelStride)
    channels = channels * std::exchange(tapColumns, 1);
  // All rows that meet the same weights form one long matrix, if the tensors
  // allow. Where only the left side does not, the table makes up for it, unless
  // its rows are long enough as they are.
  Layout lhs = c.lhs.layout, weights = packed.layout;
  Epilogue direct = c.epilogue;
  collapseTensors(direct.tensors, 1, {&lhs, &weights});
  collapseTensors(c.epilogue.tensors, 1, {&packed.layout});
  Dim directRows = lhs.sizes.end()[-2];
  bool useTable = c.padded || (directRows != packed.layout.sizes.end()[-2] &&
                               directRows.estimate() < 2 * rowQuantum &&
                               tapRows * tapColumns <= maxTableTaps);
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
  streamsWeights = packed.buffer->fill &&
                   packed.buffer->getBytes().estimate() > residentWeightBytes;
  if (useTable) {
    int64_t taps = std::max<int64_t>(1, tapRows * tapColumns);
    rowBlock = std::min(
        rowBlock,
        std::max<int64_t>(1, maxTableEntries / taps / rowQuantum) * rowQuantum);
    table = k.allocateTable(taps * rowBlock);
  }
  if (c.padded)
    zeros = k.address(
        makePadding(entry, c.lhs.elementType, channels.getOffset(), c.padding));
  skipsPadding = c.padded && !c.padding && channels.estimate() >= 64 &&
                 llvm::any_of(*c.padded, [](const WindowAxis &axis) {
                   return axis.dilation > 1;
                 });
  lhsAddress = k.address(c.lhs);
  writer.emplace(k, c.epilogue);
}

int64_t ContractionKernel::chooseRowBlock() const {
  double depth = std::max(1.0, channels.estimate());
  double rowBytes =
      depth * static_cast<double>(getByteWidth(c.lhs.elementType));
  double weightBytes = depth * panels.length.estimate() *
                       static_cast<double>(tapRows * tapColumns *
                                           getByteWidth(packed.elementType));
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

Address ContractionKernel::getTableEntry(Index tap, Index row) {
  return k.advance(table, tap * rowBlock + row);
}

void ContractionKernel::fillTable(ArrayRef<Index> batch, const Task &task) {
  Layout flat = Layout::dense(ArrayRef(packed.layout.sizes).drop_back());
  Index base = k.offset(flat, batch);
  k.loop(task.firstRow, task.endRow, 1, [&](Index row) {
    Indices at =
        k.delinearize(base + row, ArrayRef(c.lhs.layout.sizes).drop_back());
    Address origin = k.advance(lhsAddress, k.offset(c.lhs.layout, at));
    auto isInside = [&](unsigned i, Index tap) {
      const WindowAxis &axis = (*c.padded)[i];
      return k.within(at[at.size() - 2 + i] * axis.stride +
                          tap * axis.dilation - k.size(axis.padBefore),
                      k.size(axis.input));
    };
    k.loop(0, tapRows, 1, [&](Index y) {
      auto fill = [&](Index x) {
        Address address = k.advance(origin, y * k.size(c.tapStrides[0]) +
                                                x * k.size(c.tapStrides[1]));
        if (c.padded)
          address =
              k.choose(k.both(isInside(0, y), isInside(1, x)), address, zeros);
        k.storeAddress(address,
                       getTableEntry(y * tapColumns + x, row - task.firstRow));
      };
      if (tapColumns > maxUnrolledTaps)
        return k.loop(0, tapColumns, 1, fill);
      for (int64_t x = 0; x < tapColumns; ++x)
        fill(x);
    });
  });
}

/// Weights that stream from memory would stall a panel's first tile and leave
/// the bus idle for the others. So the tiles share out the next panel's.
Prefetch ContractionKernel::planPrefetch(const Task &task, int64_t vectors,
                                         Index first) {
  if (!streamsWeights)
    return {task.weights};
  int64_t height = chooseTile(vectors).rows, width = panels.getWidth();
  Index count = rows.isConstant()
                    ? Index(std::clamp<int64_t>(rows.getOffset(), 1, rowBlock))
                    : task.endRow - task.firstRow;
  Index tiles = (count + (height - 1)) / height;
  // A lone tile reads the weights in one stream, which the processor follows.
  Index pace = (tiles + (width - 1)) / tiles * min(tiles - 1, 1),
        depth = k.size(channels) * (tapRows * tapColumns),
        tile = (first - task.firstRow) / height;
  // With more than two tiles, some weights are asked for twice, which is cheap.
  return {k.advance(task.weights, (tile * pace + vectors * k.lanes) * depth),
          pace, pace.isConstant() ? pace.getConstant() : width / 2};
}

/// The sums of the tile whose rows are at `distances` from row `first`.
Values ContractionKernel::sumTaps(const Task &task, const TileSpec &spec,
                                  Index first, ArrayRef<Index> distances) {
  Index rowStride = table ? 0 : k.size(c.lhs.layout.strides.end()[-2]),
        tapSize = k.size(channels) * (spec.vectors * k.lanes);
  Prefetch prefetch = planPrefetch(task, spec.vectors, first);
  auto addTap = [&](Index tap, function_ref<Address(Index)> locateRow,
                    const Values &sums) {
    Prefetch inTap = prefetch;
    inTap.start =
        k.advance(prefetch.start, tap * k.size(channels) * prefetch.pace);
    return emitTile(k, spec,
                    {.rows = llvm::map_to_vector(distances, locateRow),
                     .stride = c.lhs.layout.strides.back(),
                     .panel = k.advance(task.weights, tap * tapSize),
                     .depth = channels,
                     .prefetch = inTap},
                    sums);
  };
  Values start = getZeroSums(k, spec);
  if (table)
    return k.loop(
        0, tapRows * tapColumns, 1, start, [&](Index tap, const Values &sums) {
          auto locateRow = [&](Index i) {
            return k.loadAddress(getTableEntry(tap, first - task.firstRow + i),
                                 spec.lhs);
          };
          if (!skipsPadding)
            return addTap(tap, locateRow, sums);
          Value isPadding = k.isSame(locateRow(distances.front()), zeros);
          for (Index i : distances.drop_front())
            isPadding = k.both(isPadding, k.isSame(locateRow(i), zeros));
          return k.when(
              isPadding, ValueRange(sums).getTypes(), [&] { return sums; },
              [&] { return addTap(tap, locateRow, sums); });
        });
  Address origin = k.advance(task.lhs, first * rowStride);
  return k.loop(0, tapRows, 1, start, [&](Index y, const Values &sums) {
    return k.loop(0, tapColumns, 1, sums, [&](Index x, const Values &sums) {
      Address corner = k.advance(origin, y * k.size(c.tapStrides[0]) +
                                             x * k.size(c.tapStrides[1]));
      return addTap(
          y * tapColumns + x,
          [&](Index i) { return k.advance(corner, i * rowStride); }, sums);
    });
  });
}

/// Computes and stores one tile.
void ContractionKernel::emitRows(const Task &task, ArrayRef<Span> spans,
                                 Index first, int64_t height) {
  int64_t vectors = std::ssize(spans);
  // A dynamic last tile repeats the last row rather than run past it.
  auto distance = [&](Index i) {
    return rows.isConstant() || i.is(0) ? i : min(i, task.endRow - first - 1);
  };
  auto distances = llvm::map_to_vector(llvm::seq(height), distance);
  TileSpec spec = chooseTile(vectors);
  spec.rows = height;
  Values sums = sumTaps(task, spec, first, distances);

  Addresses outputs = writer->moveDown(task.outputs, first);
  auto writeRow = [&](Index i, function_ref<Value(int64_t)> getSum) {
    Addresses row = writer->moveDown(outputs, i);
    for (int64_t j = 0; j < vectors; ++j)
      k.when(k.less(0, spans[j].count),
             [&] { writer->write(row, spans[j], getSum(j)); });
  };
  if (!writer->isLong() && spans.back().count.isConstant()) {
    for (int64_t i = 0; i < height; ++i)
      writeRow(distances[i], [&](int64_t j) { return sums[i * vectors + j]; });
    return;
  }
  Address spill = k.allocateVectors(height * vectors, spec.accumulator);
  for (int64_t i = 0; i < height * vectors; ++i)
    k.store(sums[i], spill, {i * k.lanes, k.lanes});
  k.loop(0, distances.back() + 1, 1, [&](Index i) {
    writeRow(i, [&](int64_t j) {
      return k.loadStored(spill, {(i * vectors + j) * k.lanes, k.lanes});
    });
  });
}

/// The tallest, except that a few rows are cut evenly: each tile takes an equal
/// part of the prefetching, which a very short one cannot hide.
TileSpec ContractionKernel::chooseTile(int64_t vectors) const {
  TileSpec spec = TileSpec::getTallest(k.entry.target, c.lhs.elementType,
                                       packed.elementType, vectors, c.dot);
  if (int64_t count = rows.isConstant() ? rows.getOffset() : 0;
      streamsWeights && count > 0 && count <= rowBlock)
    spec.rows =
        llvm::divideCeilSigned(count, llvm::divideCeilSigned(count, spec.rows));
  return spec;
}

void ContractionKernel::emitTiles(const Task &task, ArrayRef<Span> spans) {
  int64_t height = chooseTile(std::ssize(spans)).rows;
  // Large weights come with few rows, where repeated ones cost the most.
  if (!rows.isConstant() && streamsWeights && height > shortTileRows) {
    k.loop(task.firstRow, task.endRow, height, [&](Index row) {
      k.when(
          k.less(row + shortTileRows, task.endRow),
          [&] { emitRows(task, spans, row, height); },
          [&] { emitRows(task, spans, row, shortTileRows); });
    });
    return;
  }
  int64_t rest = rows.isConstant() ? rows.getOffset() % height : 0;
  Index whole = k.size(rows) - rest;
  if (!whole.is(0))
    k.loop(task.firstRow, min(task.endRow, whole), height,
           [&](Index row) { emitRows(task, spans, row, height); });
  if (rest > 0)
    k.when(k.less(whole, task.endRow),
           [&] { emitRows(task, spans, whole, rest); });
}

void ContractionKernel::emit() {
  Shape grid(ArrayRef(packed.layout.sizes).drop_back(2));
  grid.append({Dim::ceilDiv(rows, rowBlock), panels.count});
  Dim depth = channels * (tapRows * tapColumns);
  Address weights = k.address(packed);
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

void paddle::emitContraction(EntryFunction &entry, Contraction contraction,
                             StringRef kind) {
  if (contraction.epilogue.output().layout.getCount() != 0)
    ContractionKernel(entry, std::move(contraction), kind).emit();
}
