// Depthwise convolutions and pools: one vector of channels by a few output
// pixels of a row, with each input loaded once per window row.

#include "Operands.h"
#include "Vectors.h"

#include <cfloat>
#include <cstring>
#include <set>

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t maxTileWidth = 8;

/// A filter of [channels, 1, height, width] as [height, width, channels].
static TensorRef arrangeFilter(EntryFunction &entry, const TensorRef &filter) {
  Layout layout = filter.layout.pick({2, 3, 0});
  if (!filter.isConstant())
    return emitDenseCopy(entry, filter.with(layout));
  TensorRef arranged = entry.addWeights(
      filter.elementType, layout.getCount().getOffset(),
      [layout, data = *filter.buffer->constant](char *next) {
        layout.forEachOffset([&](int64_t offset) {
          std::memcpy(next, data.getAddress(offset), sizeof(float));
          next += sizeof(float);
        });
      });
  return arranged.with(Layout::dense(layout.sizes));
}

/// The same for bytes, as i32 with their zero points taken off. For a dot of
/// pairs, each is the first of a pair whose second is 0.
static TensorRef arrangeIntegerFilter(EntryFunction &entry, Operation *conv,
                                      Dot dot) {
  TensorRef filter = lookupWeights(entry, conv);
  Layout layout = filter.layout.pick({2, 3, 0});
  SmallVector<int64_t> zeros = *findColumnZeros(conv);
  HostTensor arranged(
      RankedTensorType::get({layout.getCount().getOffset()},
                            IntegerType::get(entry.getContext(), 32)));
  int64_t next = 0;
  layout.forEachOffset([&](int64_t offset) {
    int64_t tap = (*filter.buffer->constant)[offset].integer -
                  zeros[next % std::ssize(zeros)];
    arranged.set(next++,
                 {.integer = dot.kind == Dot::Pairs ? tap & 0xffff : tap});
  });
  return entry.addConstant(arranged);
}

namespace {
class StencilKernel {
public:
  StencilKernel(EntryFunction &entry, Operation *op, const TensorRef &image,
                const Window &window, const Epilogue &epilogue);
  void emit();

private:
  void emitRow(const Indices &row);
  void emitTile(const Indices &row, Index first, int64_t width, bool atEdge);
  Values addWindowRow(ArrayRef<Address> columns, Address weights, Span span,
                      Values sums);
  Index countCells(const WindowAxis &axis, Index output);

  VectorKernel k;
  Pool2dOp pool;
  bool isMax;
  const TensorRef &image;
  const WindowAxis &down, &across;
  const Epilogue &epilogue;
  EpilogueWriter writer;
  int64_t channels;
  /// What the padding holds, which is also where a window's result starts.
  float neutral;
  Address pixels, filter, padding;
  Dot dot;
  /// The type of the sums, and the zero point of integers unless it is 0.
  Type sumType;
  Value zero;
};
} // namespace

StencilKernel::StencilKernel(EntryFunction &entry, Operation *op,
                             const TensorRef &image, const Window &window,
                             const Epilogue &epilogue)
    : k(entry, isa<Pool2dOp>(op) ? "pool" : "depthwise"),
      pool(dyn_cast<Pool2dOp>(op)),
      isMax(pool && pool.getPoolingType() == "max"), image(image),
      down(window[0]), across(window[1]), epilogue(epilogue),
      writer(k, epilogue),
      channels(epilogue.output().layout.sizes.back().getOffset()),
      neutral(isMax ? -FLT_MAX : 0), pixels(k.address(image)),
      sumType(getElementTypeOrSelf(op->getResult(0))) {
  HostTensor outside(RankedTensorType::get({}, image.elementType));
  outside.set(0, Number::get(static_cast<double>(neutral), image.elementType));
  TensorRef padValue = entry.addConstant(outside);
  if (isa<Conv2dIntegerOp>(op)) {
    dot = Dot::forWords(entry.target);
    filter = k.address(arrangeIntegerFilter(entry, op, dot));
    padValue = entry.lookup(op->getOperand(2));
    if (!padValue.isConstant() || (*padValue.buffer->constant)[0].integer != 0)
      zero = k.loadAs(sumType, k.address(padValue), {}, /*stride=*/0);
  } else if (!pool) {
    filter = k.address(
        arrangeFilter(entry, widenWeights(entry, lookupWeights(entry, op))));
  }
  padding =
      k.address(makePadding(entry, image.elementType, channels, padValue));
}

Index StencilKernel::countCells(const WindowAxis &axis, Index output) {
  Index begin = output * axis.stride - k.size(axis.padBefore),
        end = begin + axis.kernel;
  return pool.getExclusive()
             ? min(end, k.size(axis.input)) - max(begin, 0)
             : min(end, k.size(axis.input + axis.padAfter)) - begin;
}

/// `columns` holds the address of each input column, or null for padding.
Values StencilKernel::addWindowRow(ArrayRef<Address> columns, Address weights,
                                   Span span, Values sums) {
  Values taps;
  for (int64_t x = 0; x < across.kernel && !pool; ++x)
    taps.push_back(k.loadStored(k.advance(weights, x * channels), span));
  Formula step = isMax ? select(k.input(0) < k.input(1), k.input(1), k.input(0))
                       : k.input(0) + k.input(1);
  for (int64_t column = 0; column < std::ssize(columns); ++column) {
    Value pixel;
    for (int64_t i = 0; i < std::ssize(sums) && columns[column]; ++i) {
      int64_t reach = column - i * across.stride;
      if (reach < 0 || reach % across.dilation != 0 ||
          reach / across.dilation >= across.kernel)
        continue;
      if (!pixel) {
        pixel = k.loadAs(sumType, columns[column], span);
        if (zero)
          pixel = arith::SubIOp::create(k.b, pixel, zero);
      }
      sums[i] = pool ? k.apply(step, {sums[i], pixel})
                     : dot.emit(k.b, k.entry.target, pixel,
                                taps[reach / across.dilation], sums[i]);
    }
  }
  return sums;
}

void StencilKernel::emitTile(const Indices &row, Index first, int64_t width,
                             bool atEdge) {
  Index top = row[1] * down.stride - k.size(down.padBefore),
        left = first * across.stride - k.size(across.padBefore);
  // The window rows that fall on the image.
  Index firstTap = (max(0 - top, 0) + (down.dilation - 1)) / down.dilation;
  Index endTap = min((max(k.size(down.input) - top, 0) + (down.dilation - 1)) /
                         down.dilation,
                     down.kernel);
  Address corner =
      k.advance(pixels, k.offset(image.layout, {row[0], top, left}));
  Addresses outputs = writer.locate({row[0], row[1], first});
  std::set<int64_t> readColumns;
  for (int64_t i = 0; i < width; ++i)
    for (int64_t tap = 0; tap < across.kernel; ++tap)
      readColumns.insert(i * across.stride + tap * across.dilation);
  int64_t reach = *readColumns.rbegin() + 1;

  // The address of each input column of a window row, or null if it is not
  // read.
  auto locateColumns = [&](Index y) {
    Address line =
        k.advance(corner, y * k.size(image.layout.strides[1] * down.dilation));
    Addresses columns(reach);
    for (int64_t x : readColumns) {
      Address address = k.advance(line, x * k.size(image.layout.strides[2]));
      Value isInside =
          atEdge ? k.within(left + x, k.size(across.input)) : Value();
      if (!atEdge || !Kernel::isNever(isInside))
        columns[x] = atEdge ? k.choose(isInside, address, padding) : address;
    }
    return columns;
  };
  // Where only run time knows the edge, all channels share a table of them.
  Address table;
  auto locateEntry = [&](Index y, int64_t i) {
    return k.advance(table, y * std::ssize(readColumns) + i);
  };
  if (atEdge && !(left.isConstant() && across.input.isConstant())) {
    table = k.allocateTable(down.kernel * std::ssize(readColumns));
    k.loop(firstTap, endTap, 1, [&](Index y) {
      Addresses columns = locateColumns(y);
      for (auto [i, x] : llvm::enumerate(readColumns))
        k.storeAddress(columns[x] ? columns[x] : padding, locateEntry(y, i));
    });
  }
  auto getColumns = [&](Index y) {
    if (!table)
      return locateColumns(y);
    Addresses columns(reach);
    for (auto [i, x] : llvm::enumerate(readColumns))
      columns[x] = k.loadAddress(locateEntry(y, i), pixels.element);
    return columns;
  };

  // A last vector that would be partial overlaps the one before instead.
  int64_t count = std::min(channels, k.lanes);
  k.loop(0, channels, k.lanes, [&](Index channel) {
    Span span = {channels % count == 0 ? channel
                                       : min(channel, channels - count),
                 count};
    Values sums = k.loop(
        firstTap, endTap, 1,
        Values(width,
               k.apply(Formula::literal(
                           Number::get(static_cast<double>(neutral), sumType),
                           sumType),
                       {})),
        [&](Index y, Values sums) {
          return addWindowRow(
              getColumns(y),
              pool ? Address()
                   : k.advance(filter, y * (across.kernel * channels)),
              span, std::move(sums));
        });
    for (int64_t i = 0; i < width; ++i) {
      auto write = [&] {
        Value result = sums[i];
        if (pool && !isMax)
          result = k.apply(k.input(0) / k.input(1),
                           {result, k.splat(countCells(down, row[1]) *
                                            countCells(across, first + i))});
        writer.write(writer.moveDown(outputs, i), span, result);
      };
      if (atEdge)
        k.when(k.less(first + i, k.size(across.output)), write);
      else
        write();
    }
  });
}

void StencilKernel::emitRow(const Indices &row) {
  // Beside the sums, the registers hold one row of weights and one pixel.
  int64_t width = std::clamp<int64_t>(k.entry.target.vectorRegisters -
                                          (pool ? 0 : across.kernel) - 2,
                                      2, maxTileWidth);
  Index outputs = k.size(across.output), inputs = k.size(across.input),
        before = k.size(across.padBefore);
  int64_t span = (across.kernel - 1) * across.dilation + 1;
  if (!outputs.isConstant() || !inputs.isConstant()) {
    k.loop(0, outputs, width, [&](Index first) {
      Index left = first * across.stride - before;
      Value isInterior =
          k.both(k.both(k.less(-1, left),
                        k.less(left + ((width - 1) * across.stride + span - 1),
                               inputs)),
                 k.less(first + (width - 1), outputs));
      k.when(
          isInterior, [&] { emitTile(row, first, width, false); },
          [&] { emitTile(row, first, width, true); });
    });
    return;
  }
  // With static sizes, each tile at an edge is generated for its own place.
  int64_t total = outputs.getConstant();
  width = llvm::divideCeilSigned(total, llvm::divideCeilSigned(total, width));
  auto isInterior = [&](int64_t first) {
    int64_t left = first * across.stride - before.getConstant();
    return left >= 0 &&
           left + (width - 1) * across.stride + span <= inputs.getConstant() &&
           first + width <= total;
  };
  for (int64_t first = 0, end = 0; first < total; first = end) {
    while (isInterior(end))
      end += width;
    if (end > first)
      k.loop(first, end, width,
             [&](Index at) { emitTile(row, at, width, false); });
    else
      emitTile(row, first, std::min(end += width, total) - first, true);
  }
}

void StencilKernel::emit() {
  const Layout &output = epilogue.output().layout;
  k.forEachTask({output.sizes[0], output.sizes[1]},
                [&](const Indices &row) { emitRow(row); });
  k.launch(output.getCount() * (down.kernel * across.kernel * (pool ? 1 : 2)));
}

void paddle::emitStencil(EntryFunction &entry, Operation *op,
                         const TensorRef &image, const Window &window,
                         const Epilogue &epilogue) {
  if (epilogue.output().layout.getCount() != 0)
    StencilKernel(entry, op, image, window, epilogue).emit();
}
