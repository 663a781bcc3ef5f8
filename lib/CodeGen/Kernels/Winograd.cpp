// Convolutions of stride 1 by Winograd's method (WinogradMatrices.h).
//
// The output is cut into tiles. With F(4,3) on both axes, a tile of 4 x 4 takes
// 6 x 6 products per pair of channels, where the direct sum takes 144. One
// kernel transforms the input tiles into 36 planes, the contraction multiplies
// each plane by its own matrix of weights, and a third transforms back.
//
// A long filter is cut into pieces that lie one tile apart, so each piece finds
// its input already transformed, in the next tile. The pieces are then the taps
// of the contraction. A dilation of d makes d interleaved sets of tiles.

#include "Vectors.h"
#include "WinogradMatrices.h"

#include "mlir/IR/Threading.h"

using namespace mlir;
using namespace mlir::paddle;
using Row = WinogradMatrices::Row;

/// The output kernel holds one tile's channels on the stack.
constexpr int64_t maxChannels = 2048;
/// What moving and transforming an element costs, in multiply-adds.
constexpr double transformCost = 14;
/// The planes of a band take about this much, but enough tiles share the time
/// that it takes to fetch the weights.
constexpr int64_t bandBytes = 1'500'000, leastBandTiles = 112;

namespace {
/// The method along one axis.
struct Tiling {
  int64_t outputs, taps, dilation;
  /// The first piece has `taps` taps, and each further one `outputs` more.
  int64_t pieces = 1;

  int64_t getInputs() const { return outputs + taps - 1; }
  WinogradMatrices getMatrices() const { return {outputs, taps}; }
  Dim countTiles(Dim length) const {
    return Dim::ceilDiv(length, outputs * dilation) * dilation;
  }
  Index locateTile(Index tile) const {
    return tile / dilation * (outputs * dilation) + tile % dilation;
  }
};
using Tilings = std::array<Tiling, 2>;
} // namespace

/// The rounding error grows quickly with a tile's inputs, and the errors of two
/// axes multiply. So a line may have 8 inputs, and a square 6 on each side.
static Tilings chooseTilings(const Window &window, int64_t tile) {
  bool isLine = window[0].kernel == 1 || window[1].kernel == 1;
  auto choose = [&](const WindowAxis &axis) -> Tiling {
    if (axis.kernel == 1)
      return {1, 1, 1};
    if (axis.kernel <= 5)
      return {isLine ? tile : std::min(tile, 7 - axis.kernel), axis.kernel,
              axis.dilation};
    int64_t outputs = std::min<int64_t>(tile, isLine ? 4 : 3);
    return {outputs, 4, axis.dilation,
            1 + llvm::divideCeilSigned(axis.kernel - 4, outputs)};
  };
  return {choose(window[0]), choose(window[1])};
}

std::optional<double> paddle::estimateWinograd(Conv2dOp op, int64_t tile,
                                               ShapeAnalysis &shapes,
                                               const Target &target) {
  Window window = op.getWindow(shapes);
  // Where the dilation is near the image's size, most taps lie in the padding,
  // and the direct sum skips them.
  if (!target.winograd || op.getGroups() != 1 ||
      !HostTensor::get(getStored(op, 1)) ||
      !llvm::all_of(window, [](const WindowAxis &axis) {
        return axis.stride == 1 && (axis.dilation == 1 || axis.kernel == 1 ||
                                    axis.output.estimate() >=
                                        8 * static_cast<double>(axis.dilation));
      }))
    return std::nullopt;
  Shape filter = shapes.getShape(op.getFilter());
  double outputs = filter[0].estimate(), inputs = filter[1].estimate();
  if (std::min(inputs, outputs) < static_cast<double>(target.lanes) ||
      outputs > maxChannels)
    return std::nullopt;
  double tiles = shapes.getShape(op)[0].estimate(), planes = 1, depth = inputs;
  for (auto [axis, tiling] : llvm::zip(window, chooseTilings(window, tile))) {
    auto step = static_cast<double>(tiling.dilation);
    tiles *= step * std::ceil(axis.output.estimate() / step /
                              static_cast<double>(tiling.outputs));
    planes *= static_cast<double>(tiling.getInputs());
    depth *= static_cast<double>(tiling.pieces);
  }
  return planes * (estimateContraction(tiles, depth, outputs, target) +
                   transformCost * tiles * (inputs + outputs));
}

/// G for all pieces, with a row for each point and piece, and a column for each
/// tap of the whole filter.
static SmallVector<Row> getFilterMatrix(const Tiling &tiling, int64_t length) {
  SmallVector<Row> matrix;
  for (const Row &point : tiling.getMatrices().g) {
    for (int64_t piece = 0; piece < tiling.pieces; ++piece) {
      Row &row = matrix.emplace_back(length, 0);
      int64_t start = piece * tiling.outputs;
      for (int64_t tap = piece == 0 ? 0 : tiling.taps - tiling.outputs;
           tap < tiling.taps && start + tap < length; ++tap)
        row[start + tap] = point[tap];
    }
  }
  return matrix;
}

/// The sum of the vectors that lie one after another in `from`, by `weights`.
static void sumVectors(ArrayRef<double> weights, const double *from,
                       MutableArrayRef<double> sum) {
  llvm::fill(sum, 0);
  for (auto [i, weight] : llvm::enumerate(weights))
    if (weight != 0)
      for (size_t j = 0, start = i * sum.size(); j < sum.size(); ++j)
        sum[j] += weight * from[start + j];
}

/// G g G' for each pair of channels, as [points down, pieces down, points
/// across, pieces across, inputs, outputs].
static HostTensor transformFilter(const TensorRef &filter,
                                  const Tilings &tilings) {
  auto size = [&](int axis) { return filter.layout.sizes[axis].getOffset(); };
  int64_t outputs = size(0), inputs = size(1);
  SmallVector<Row> down = getFilterMatrix(tilings[0], size(2)),
                   across = getFilterMatrix(tilings[1], size(3));
  auto values = std::make_shared<std::vector<float>>(
      down.size() * across.size() * inputs * outputs);
  parallelFor(filter.elementType.getContext(), 0, inputs, [&](size_t index) {
    auto input = static_cast<int64_t>(index);
    Layout layout = filter.layout.pick({2, 3, 0});
    layout.offset = layout.offset + filter.layout.strides[1] * input;
    std::vector<double> taps(size(2) * size(3) * outputs),
        line(size(3) * outputs), point(outputs);
    double *next = taps.data();
    layout.forEachOffset([&](int64_t offset) {
      float tap = 0;
      std::memcpy(&tap, filter.buffer->constant->getAddress(offset),
                  sizeof(float));
      *next++ = tap;
    });
    int64_t matrix = 0;
    for (const Row &vertical : down) {
      sumVectors(vertical, taps.data(), line);
      for (const Row &horizontal : across) {
        sumVectors(horizontal, line.data(), point);
        llvm::copy(point, &(*values)[(matrix++ * inputs + input) * outputs]);
      }
    }
  });
  return {RankedTensorType::get({tilings[0].getInputs(), tilings[0].pieces,
                                 tilings[1].getInputs(), tilings[1].pieces,
                                 inputs, outputs},
                                filter.elementType),
          ArrayRef(reinterpret_cast<const char *>(values->data()),
                   values->size() * sizeof(float)),
          values};
}

namespace {
class WinogradKernel : public VectorKernel {
public:
  using VectorKernel::VectorKernel;
  using Transform = Values (WinogradKernel::*)(const Tiling &, const Values &);

  /// B d. The two points of a pair share their even and their odd terms.
  Values transformInput(const Tiling &tiling, const Values &d) {
    WinogradMatrices matrices = tiling.getMatrices();
    Values result;
    for (int64_t pair = 0; pair < matrices.pairs; ++pair) {
      // The part with the highest power is the same for both.
      Row kept = matrices.b[2 * pair], negated = kept;
      for (size_t i = 0; i < d.size(); ++i)
        ((d.size() - i) % 2 == 0 ? negated : kept)[i] = 0;
      Value same = combine(kept, d), opposite = combine(negated, d);
      result.append({plus(same, opposite), minus(same, opposite)});
    }
    for (const Row &row : ArrayRef(matrices.b).drop_front(result.size()))
      result.push_back(combine(row, d));
    return result;
  }

  /// A p. Even outputs take the sum of each pair, and odd ones the difference.
  Values transformOutput(const Tiling &tiling, const Values &p) {
    WinogradMatrices matrices = tiling.getMatrices();
    Values sums = p, differences = p, result;
    for (int64_t i = 0; i < 2 * matrices.pairs; i += 2) {
      sums[i] = plus(p[i], p[i + 1]);
      differences[i] = minus(p[i], p[i + 1]);
      for (Row &row : matrices.a)
        row[i + 1] = 0;
    }
    for (const Row &row : matrices.a)
      result.push_back(
          combine(row, result.size() % 2 == 0 ? sums : differences));
    return result;
  }

  /// Transforms the rows and then the columns of a tile.
  void transformTile(const Tilings &tilings, Transform transform,
                     function_ref<Value(int64_t, int64_t)> read,
                     function_ref<void(int64_t, int64_t, Value)> write) {
    SmallVector<Values> rows;
    for (int64_t y = 0; y < tilings[0].getInputs(); ++y)
      rows.push_back((this->*transform)(
          tilings[1],
          llvm::map_to_vector(llvm::seq(tilings[1].getInputs()),
                              [&](int64_t x) { return read(y, x); })));
    for (int64_t x = 0; x < std::ssize(rows.front()); ++x) {
      Values column = (this->*transform)(
          tilings[0],
          llvm::map_to_vector(rows, [&](const Values &row) { return row[x]; }));
      for (int64_t y = 0; y < std::ssize(column); ++y)
        write(y, x, column[y]);
    }
  }

private:
  Value plus(Value a, Value b) { return apply(input(0) + input(1), {a, b}); }
  Value minus(Value a, Value b) { return apply(input(0) - input(1), {a, b}); }
  /// The sum of `terms` by `weights`, which starts from one that needs no
  /// product.
  Value combine(const Row &weights, const Values &terms) {
    size_t start = llvm::find(weights, 1) - weights.begin();
    Value sum = start < terms.size() ? terms[start] : nullptr;
    for (auto [i, weight] : llvm::enumerate(weights))
      if (weight != 0 && i != start)
        sum = sum ? fma(splat(weight), terms[i], sum)
                  : apply(input(0) * input(1), {splat(weight), terms[i]});
    return sum;
  }
};
} // namespace

/// [points down, points across, batch, tile rows, tile columns, channels]. A
/// spare line between the planes keeps them from meeting in one cache set.
static TensorRef allocatePlanes(EntryFunction &entry, const Tilings &tilings,
                                const Shape &shape) {
  int64_t down = tilings[0].getInputs(), across = tilings[1].getInputs();
  Layout plane = Layout::dense(shape),
         planes = plane.insertAxis(0, down * across);
  planes.strides[0] = Dim::ceilDiv(plane.getCount(), 32) * 32 + 16;
  return entry
      .allocate(Float32Type::get(entry.getContext()),
                {down * across, planes.strides[0]})
      .with(planes.split(0, down));
}

/// For each tile of `planes`, gives `body` its place and the address of a
/// point.
static void forEachTile(
    WinogradKernel &k, const TensorRef &planes, const Tilings &tilings,
    function_ref<void(const Indices &, function_ref<Address(Index, Index)>)>
        body) {
  Address start = k.address(planes);
  Layout grid = planes.layout.pick({2, 3, 4});
  k.forEachTask(grid.sizes, [&](const Indices &tile) {
    Address first = k.advance(start, k.offset(grid, tile));
    body({tile[0], tilings[0].locateTile(tile[1]),
          tilings[1].locateTile(tile[2])},
         [&](Index y, Index x) {
           return k.advance(first, k.size(planes.layout.strides[1]) *
                                       (y * tilings[1].getInputs() + x));
         });
  });
}

static void emitInputTransform(EntryFunction &entry, const TensorRef &image,
                               const Window &window, const Tilings &tilings,
                               const TensorRef &planes) {
  WinogradKernel k(entry, "winograd_in");
  Dim channels = planes.layout.sizes.back();
  Address from = k.address(image),
          zeros = k.address(
              entry.addWeights(image.elementType, channels.getOffset()));
  int64_t width = tilings[1].getInputs();
  forEachTile(k, planes, tilings, [&](const Indices &at, auto locatePoint) {
    Addresses pixels;
    for (int64_t i = 0; i < tilings[0].getInputs() * width; ++i) {
      Index y = at[1] + i / width * tilings[0].dilation -
                k.size(window[0].padBefore),
            x = at[2] + i % width * tilings[1].dilation -
                k.size(window[1].padBefore);
      pixels.push_back(k.choose(
          k.both(k.within(y, k.size(window[0].input)),
                 k.within(x, k.size(window[1].input))),
          k.advance(from, k.offset(image.layout, {at[0], y, x})), zeros));
    }
    k.forEachSpan(0, k.size(channels), [&](Span span) {
      k.transformTile(
          tilings, &WinogradKernel::transformInput,
          [&](int64_t y, int64_t x) {
            return k.load(pixels[y * width + x], span);
          },
          [&](int64_t y, int64_t x, Value value) {
            k.store(value, locatePoint(y, x), span);
          });
    });
  });
  k.launch(planes.layout.getCount() * 6);
}

static void emitOutputTransform(EntryFunction &entry, const TensorRef &planes,
                                const Tilings &tilings,
                                const Epilogue &epilogue) {
  WinogradKernel k(entry, "winograd_out");
  EpilogueWriter writer(k, epilogue);
  const Shape &sizes = epilogue.output().layout.sizes;
  int64_t channels = sizes[3].getOffset(),
          vectors = llvm::divideCeilSigned(channels, k.lanes);
  // The epilogue is then emitted once, and not for each pixel of a tile.
  Address pixels =
      k.allocateVectors(tilings[0].outputs * tilings[1].outputs * vectors);
  auto locatePixel = [&](Index y, Index x) {
    return k.advance(pixels,
                     (y * tilings[1].outputs + x) * (vectors * k.lanes));
  };
  forEachTile(k, planes, tilings, [&](const Indices &at, auto locatePoint) {
    k.forEachSpan(0, channels, [&](Span span) {
      k.transformTile(
          tilings, &WinogradKernel::transformOutput,
          [&](int64_t y, int64_t x) { return k.load(locatePoint(y, x), span); },
          [&](int64_t y, int64_t x, Value value) {
            k.store(value, locatePixel(y, x), {span.start, k.lanes});
          });
    });
    auto countInside = [&](int axis) {
      int64_t step = tilings[axis].dilation;
      return min((k.size(sizes[axis + 1]) - at[axis + 1] + (step - 1)) / step,
                 tilings[axis].outputs);
    };
    k.loop(0, countInside(0), 1, [&](Index y) {
      k.loop(0, countInside(1), 1, [&](Index x) {
        Addresses rows = writer.locate({at[0], at[1] + y * tilings[0].dilation,
                                        at[2] + x * tilings[1].dilation});
        Address pixel = locatePixel(y, x);
        k.forEachSpan(0, channels, [&](Span span) {
          writer.write(rows, span, k.load(pixel, {span.start, k.lanes}));
        });
      });
    });
  });
  k.launch(planes.layout.getCount() * 4);
}

static void emitBand(EntryFunction &entry, const TensorRef &image,
                     TensorRef weights, const Window &window,
                     const Tilings &tilings, const Epilogue &epilogue) {
  Shape shape = epilogue.output().layout.sizes, read = image.layout.sizes;
  for (auto [axis, tiling] : llvm::enumerate(tilings)) {
    shape[axis + 1] = tiling.countTiles(shape[axis + 1]);
    read[axis + 1] = shape[axis + 1] + (tiling.pieces - 1) * tiling.dilation;
  }
  read[3] = weights.layout.sizes[4];
  TensorRef inputs = allocatePlanes(entry, tilings, read),
            products = allocatePlanes(entry, tilings, shape);
  emitInputTransform(entry, image, window, tilings, inputs);
  std::array<Dim, 2> pieceStrides;
  for (auto [axis, tiling] : llvm::enumerate(tilings)) {
    inputs.layout.sizes[axis + 3] = shape[axis + 1];
    pieceStrides[axis] = inputs.layout.strides[axis + 3] * tiling.dilation;
  }
  weights.layout = weights.layout.pick({0, 2, 1, 3, 4, 5})
                       .insertAxis(2, shape[1])
                       .insertAxis(2, shape[0]);
  emitContraction(entry,
                  {inputs, weights, Epilogue::store(products), pieceStrides},
                  "winograd");
  emitOutputTransform(entry, products, tilings, epilogue);
}

void paddle::emitWinograd(EntryFunction &entry, const TensorRef &image,
                          const TensorRef &filter, const Window &window,
                          int64_t tile, const Epilogue &epilogue) {
  const Layout &output = epilogue.output().layout;
  if (output.getCount() == 0)
    return;
  Tilings tilings = chooseTilings(window, tile);
  TensorRef weights = entry.deriveOnce(filter, "winograd", {tile}, [&] {
    return entry.addConstant(
        transformFilter(widenWeights(entry, filter), tilings));
  });
  // A line is cut along its length, and an image into rows.
  int axis = output.sizes[1] == 1 ? 1 : 0;
  const Tiling &cut = tilings[axis], &whole = tilings[1 - axis];
  int64_t tileBytes =
      cut.getInputs() * whole.getInputs() * 4 *
      (filter.layout.sizes[0] + filter.layout.sizes[1]).getOffset();
  Dim tilesAcross = output.sizes[0] * whole.countTiles(output.sizes[2 - axis]),
      tilesAlong = Dim::floorDiv(
          std::max(bandBytes / tileBytes, leastBandTiles), tilesAcross);
  entry.getAddress(epilogue.output());
  entry.forEachBand(output.sizes[axis + 1], (tilesAlong + 1) * cut.outputs,
                    cut.outputs * cut.dilation, [&](Dim first, Dim count) {
                      Window moved = window;
                      moved[axis].padBefore = window[axis].padBefore - first;
                      emitBand(entry, image, weights, moved, tilings,
                               epilogue.map([&](const Layout &layout) {
                                 return layout.slice(axis + 1, first, count);
                               }));
                    });
}
