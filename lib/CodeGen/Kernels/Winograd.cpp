// 3x3 convolutions of stride 1 by Winograd's F(2,3) and F(4,3).
//
// A tile of m x m outputs is A' [(G g G') * (B' d B)] A, with g the filter and
// d the n x n inputs, n = m + 2. That takes n * n products per pair of channels
// where the direct sum takes 9 m * m. Over all tiles and channels, the products
// are n * n matrix products, which the contraction kernel does.

#include "Vectors.h"

#include "mlir/IR/Threading.h"

using namespace mlir;
using namespace mlir::paddle;

/// The output kernel holds one tile's channels on the stack.
constexpr int64_t maxChannels = 2048;

/// What moving and transforming an element costs, in multiply-adds.
constexpr double transformCost = 14;

std::optional<double> paddle::estimateWinograd(Conv2dOp op, int64_t m,
                                               ShapeAnalysis &shapes,
                                               const Target &target) {
  Window window = op.getWindow(shapes);
  if (!target.winograd || op.getGroups() != 1 ||
      !HostTensor::get(getStored(op, 1)) ||
      !llvm::all_of(window, [](const WindowAxis &axis) {
        return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
      }))
    return std::nullopt;
  Shape filter = shapes.getShape(op.getFilter());
  double outputs = filter[0].estimate(), inputs = filter[1].estimate();
  if (std::min(inputs, outputs) < static_cast<double>(target.lanes) ||
      outputs > maxChannels)
    return std::nullopt;
  double tiles = shapes.getShape(op)[0].estimate();
  for (const WindowAxis &axis : window)
    tiles *= std::ceil(axis.output.estimate() / static_cast<double>(m));
  return static_cast<double>((m + 2) * (m + 2)) *
         (estimateContraction(tiles, inputs, outputs, target) +
          transformCost * tiles * (inputs + outputs));
}

/// G g G' for each pair of channels, as [n * n, inputs, outputs].
static HostTensor transformFilter(const TensorRef &filter, int64_t m) {
  using Row = std::array<double, 3>;
  static constexpr Row small[] = {
      {1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  static constexpr Row large[] = {{1.0 / 4, 0, 0},
                                  {-1.0 / 6, -1.0 / 6, -1.0 / 6},
                                  {-1.0 / 6, 1.0 / 6, -1.0 / 6},
                                  {1.0 / 24, 1.0 / 12, 1.0 / 6},
                                  {1.0 / 24, -1.0 / 12, 1.0 / 6},
                                  {0, 0, 1}};
  const Row *g = m == 2 ? small : large;
  int64_t n = m + 2, outputs = filter.layout.sizes[0].getOffset(),
          inputs = filter.layout.sizes[1].getOffset(), pairs = inputs * outputs;
  auto values = std::make_shared<std::vector<float>>(n * n * pairs);
  parallelFor(filter.elementType.getContext(), 0, inputs, [&](size_t index) {
    auto input = static_cast<int64_t>(index);
    Layout layout = filter.layout.pick({0, 2, 3});
    layout.offset = layout.offset + filter.layout.strides[1] * input;
    std::vector<float> taps(9 * outputs);
    float *next = taps.data();
    layout.forEachOffset([&](int64_t offset) {
      std::memcpy(next++, filter.buffer->constant->getAddress(offset),
                  sizeof(float));
    });
    for (int64_t i = 0; i < n; ++i)
      for (int64_t output = 0; output < outputs; ++output) {
        const float *square = &taps[9 * output];
        auto down = [&](int64_t x) {
          return g[i][0] * square[x] + g[i][1] * square[3 + x] +
                 g[i][2] * square[6 + x];
        };
        Row row = {down(0), down(1), down(2)};
        for (int64_t j = 0; j < n; ++j)
          (*values)[((i * n + j) * inputs + input) * outputs + output] =
              static_cast<float>(g[j][0] * row[0] + g[j][1] * row[1] +
                                 g[j][2] * row[2]);
      }
  });
  return {RankedTensorType::get({n * n, inputs, outputs}, filter.elementType),
          ArrayRef(reinterpret_cast<const char *>(values->data()),
                   values->size() * sizeof(float)),
          values};
}

namespace {
class WinogradKernel : public VectorKernel {
public:
  using VectorKernel::VectorKernel;

  /// B' d
  Values transformInput(ArrayRef<Value> d) {
    if (d.size() == 4)
      return {minus(d[0], d[2]), plus(d[1], d[2]), minus(d[2], d[1]),
              minus(d[1], d[3])};
    Value even = plus(d[4], -4, d[2]), odd = plus(d[3], -4, d[1]);
    Value nearEven = minus(d[4], d[2]), nearOdd = minus(d[3], d[1]);
    return {plus(plus(d[4], -5, d[2]), 4, d[0]),
            plus(even, odd),
            minus(even, odd),
            plus(nearEven, 2, nearOdd),
            plus(nearEven, -2, nearOdd),
            plus(plus(d[5], -5, d[3]), 4, d[1])};
  }

  /// A' p
  Values transformOutput(ArrayRef<Value> p) {
    Value sum = plus(p[1], p[2]), difference = minus(p[1], p[2]);
    if (p.size() == 4)
      return {plus(p[0], sum), minus(difference, p[3])};
    Value farSum = plus(p[3], p[4]), farDifference = minus(p[3], p[4]);
    return {plus(plus(p[0], sum), farSum), plus(difference, 2, farDifference),
            plus(sum, 4, farSum),
            plus(plus(difference, 8, farDifference), p[5])};
  }

  /// Transforms the rows and then the columns of an n x n square.
  void transformSquare(int64_t n,
                       Values (WinogradKernel::*transform)(ArrayRef<Value>),
                       function_ref<Value(int64_t, int64_t)> read,
                       function_ref<void(int64_t, int64_t, Value)> write) {
    SmallVector<Values> rows;
    for (int64_t y = 0; y < n; ++y)
      rows.push_back((this->*transform)(llvm::map_to_vector(
          llvm::seq(n), [&](int64_t x) { return read(y, x); })));
    for (int64_t x = 0; x < std::ssize(rows.front()); ++x) {
      Values column = (this->*transform)(
          llvm::map_to_vector(rows, [&](const Values &row) { return row[x]; }));
      for (int64_t y = 0; y < std::ssize(column); ++y)
        write(y, x, column[y]);
    }
  }

private:
  Value plus(Value a, Value b) { return apply(input(0) + input(1), {a, b}); }
  Value minus(Value a, Value b) { return apply(input(0) - input(1), {a, b}); }
  Value plus(Value a, double factor, Value b) {
    return fma(splat(factor), b, a);
  }
};
} // namespace

/// [n * n, batch, tile rows, tile columns, channels]. A spare line between the
/// planes keeps them from meeting in one cache set.
static TensorRef allocatePlanes(EntryFunction &entry, Type type, int64_t n,
                                ArrayRef<Dim> grid, Dim channels) {
  Shape shape(grid);
  shape.push_back(channels);
  Layout plane = Layout::dense(shape), planes = plane.insertAxis(0, n * n);
  planes.strides[0] = Dim::ceilDiv(plane.getCount(), 32) * 32 + 16;
  return entry.allocate(type, {n * n, planes.strides[0]}).with(planes);
}

static Address locateTile(WinogradKernel &k, Address planes,
                          const Layout &layout, const Indices &tile) {
  return k.advance(planes, k.offset(layout.pick({1, 2, 3}), tile));
}

static void emitInputTransform(EntryFunction &entry, const TensorRef &image,
                               const Window &window, int64_t m,
                               const TensorRef &planes) {
  WinogradKernel k(entry, "winograd_in");
  int64_t n = m + 2;
  Dim channels = planes.layout.sizes.back();
  Address from = k.address(image), to = k.address(planes),
          zeros = k.address(
              entry.addWeights(image.elementType, channels.getOffset()));
  k.forEachTask(
      ArrayRef(planes.layout.sizes).slice(1, 3), [&](const Indices &tile) {
        Addresses pixels;
        for (int64_t i = 0; i < n * n; ++i) {
          Index y = tile[1] * m + i / n - k.size(window[0].padBefore),
                x = tile[2] * m + i % n - k.size(window[1].padBefore);
          pixels.push_back(k.choose(
              k.both(k.within(y, k.size(window[0].input)),
                     k.within(x, k.size(window[1].input))),
              k.advance(from, k.offset(image.layout, {tile[0], y, x})), zeros));
        }
        Address target = locateTile(k, to, planes.layout, tile);
        k.forEachSpan(0, k.size(channels), [&](Span span) {
          k.transformSquare(
              n, &WinogradKernel::transformInput,
              [&](int64_t y, int64_t x) {
                return k.load(pixels[y * n + x], span);
              },
              [&](int64_t y, int64_t x, Value value) {
                k.store(value,
                        k.advance(target, k.size(planes.layout.strides[0]) *
                                              (y * n + x)),
                        span);
              });
        });
      });
  k.launch(planes.layout.getCount() * 6);
}

static void emitOutputTransform(EntryFunction &entry, const TensorRef &planes,
                                int64_t m, const Epilogue &epilogue) {
  WinogradKernel k(entry, "winograd_out");
  EpilogueWriter writer(k, epilogue);
  const Shape &sizes = epilogue.output().layout.sizes;
  int64_t n = m + 2, channels = sizes[3].getOffset(),
          vectors = llvm::divideCeilSigned(channels, k.lanes);
  // The epilogue is then emitted once, and not for each pixel of a tile.
  Address from = k.address(planes), pixels = k.allocateVectors(m * m * vectors);
  auto locatePixel = [&](Index y, Index x) {
    return k.advance(pixels, (y * m + x) * (vectors * k.lanes));
  };
  k.forEachTask(
      ArrayRef(planes.layout.sizes).slice(1, 3), [&](const Indices &tile) {
        Address source = locateTile(k, from, planes.layout, tile);
        k.forEachSpan(0, channels, [&](Span span) {
          k.transformSquare(
              n, &WinogradKernel::transformOutput,
              [&](int64_t y, int64_t x) {
                return k.load(
                    k.advance(source,
                              k.size(planes.layout.strides[0]) * (y * n + x)),
                    span);
              },
              [&](int64_t y, int64_t x, Value value) {
                k.store(value, locatePixel(y, x), {span.start, k.lanes});
              });
        });
        Index top = tile[1] * m, left = tile[2] * m;
        k.loop(0, min(k.size(sizes[1]) - top, m), 1, [&](Index y) {
          k.loop(0, min(k.size(sizes[2]) - left, m), 1, [&](Index x) {
            Addresses rows = writer.locate({tile[0], top + y, left + x});
            Address pixel = locatePixel(y, x);
            k.forEachSpan(0, channels, [&](Span span) {
              writer.write(rows, span, k.load(pixel, {span.start, k.lanes}));
            });
          });
        });
      });
  k.launch(planes.layout.getCount() * 4);
}

void paddle::emitWinograd(EntryFunction &entry, const TensorRef &image,
                          const TensorRef &filter, const Window &window,
                          int64_t m, const Epilogue &epilogue) {
  Shape grid = {image.layout.sizes[0], Dim::ceilDiv(window[0].output, m),
                Dim::ceilDiv(window[1].output, m)};
  Type f32 = Float32Type::get(entry.getContext());
  TensorRef inputs =
      allocatePlanes(entry, f32, m + 2, grid, filter.layout.sizes[1]);
  TensorRef products =
      allocatePlanes(entry, f32, m + 2, grid, filter.layout.sizes[0]);
  if (Dim::product(grid) == 0)
    return;
  emitInputTransform(entry, image, window, m, inputs);
  TensorRef weights = entry.deriveOnce(filter, "winograd", {m}, [&] {
    return entry.addConstant(transformFilter(widenWeights(entry, filter), m));
  });
  // [planes, batch, tile rows, one tap row, one tap column, inputs, outputs]
  weights.layout = weights.layout.insertAxis(1)
                       .insertAxis(1)
                       .insertAxis(1, grid[1])
                       .insertAxis(1, grid[0]);
  emitContraction(entry, {inputs, weights, Epilogue::store(products)},
                  "winograd");
  emitOutputTransform(entry, products, m, epilogue);
}
