// One output element of each convolution, pool and resize.

#include "Generator.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::paddle;
using Indices = Generator::Indices;

static Indices join(Indices leading, const Indices &rest) {
  llvm::append_range(leading, rest);
  return leading;
}

template <typename OpType>
static Formula generateConv(OpType op, ShapeAnalysis &shapes, Generator &g,
                            const Indices &at) {
  constexpr bool transposed =
      llvm::is_one_of<OpType, Conv2dTransposeOp, Conv3dTransposeOp>::value;
  auto window = op.getWindow(shapes);
  Shape filter = shapes.getShape(op.getFilter());
  Dim perGroup = Dim::floorDiv(filter[0], op.getGroups());
  Formula inputs = g.size(transposed ? perGroup : filter[1]),
          outputs = g.size(transposed ? filter[1] : perGroup);
  Formula group = at[1] / outputs, zero = g.size(0);

  // The input position that a tap reads, and whether it exists.
  auto locate = [&](const WindowAxis &axis, const Formula &output,
                    const Formula &tap) {
    Formula stride = g.size(axis.stride),
            shift = tap * g.size(axis.dilation) - g.size(axis.padBefore);
    Formula position =
        transposed ? (output - shift) / stride : output * stride + shift;
    Formula exists = !(position < 0) & (position < g.size(axis.input));
    return std::pair(
        position, transposed ? exists & equal(position * stride, output - shift)
                             : exists);
  };
  SmallVector<Generator::Range> taps;
  for (const WindowAxis &axis : window)
    taps.emplace_back(zero, g.size(axis.kernel));
  return g.accumulate(
      taps, g.startAt(0), [&](const Formula &outerSum, const Indices &tap) {
        Indices pixel;
        Formula channels = inputs;
        for (auto [i, axis] : llvm::enumerate(window)) {
          auto [position, exists] = locate(axis, at[2 + i], tap[i]);
          pixel.push_back(position);
          channels = select(exists, channels, zero);
        }
        return g.accumulate(
            {{zero, channels}}, outerSum,
            [&](const Formula &sum, const Indices &c) {
              Formula channel = group * inputs + c[0];
              Indices pair = transposed
                                 ? Indices{channel, at[1] - group * outputs}
                                 : Indices{at[1], c[0]};
              return sum +
                     g.toSumType(g.load(0, join({at[0], channel}, pixel))) *
                         g.toSumType(g.load(1, join(pair, tap)));
            });
      });
}

namespace {
/// The window of one output element: on each axis, tap k reads the input at
/// start + k * step.
struct PoolWindow {
  /// The taps that fall on the input.
  SmallVector<Generator::Range> taps;
  Indices starts, steps;
  /// The divisor of an average.
  Formula count;
};
} // namespace

template <typename OpType>
static PoolWindow locatePoolWindow(OpType op, ShapeAnalysis &shapes,
                                   Generator &g, const Indices &at) {
  SmallVector<Generator::Range> taps;
  Indices starts, steps;
  Formula count = g.size(1), zero = g.size(0);
  for (auto [axis, output] :
       llvm::zip(op.getWindow(shapes), ArrayRef(at).drop_front(2))) {
    Formula input = g.size(axis.input), cells = g.size(axis.output);
    bool adaptive = op.getAdaptive();
    Formula begin = starts.emplace_back(
        adaptive ? output * input / cells
                 : output * g.size(axis.stride) - g.size(axis.padBefore));
    Formula step = steps.emplace_back(g.size(adaptive ? 1 : axis.dilation));
    Formula kernel = adaptive
                         ? ((output + 1) * input + cells - 1) / cells - begin
                         : g.size(axis.kernel);
    auto countBefore = [&](const Formula &position) {
      return min((position - begin + step - 1) / step, kernel);
    };
    // As in Paddle, the count is negative for a window far out in the padding.
    auto [first, last] = taps.emplace_back(
        max((zero - begin + step - 1) / step, zero), countBefore(input));
    count = count * (op.getExclusive()
                         ? last - first
                         : countBefore(input + g.size(axis.padAfter)));
  }
  return {taps, starts, steps, count};
}

Formula paddle::generatePoolCount(Operation *op, ShapeAnalysis &shapes,
                                  Generator &g, const Indices &at) {
  if (auto pool = dyn_cast<Pool2dOp>(op))
    return locatePoolWindow(pool, shapes, g, at).count;
  return locatePoolWindow(cast<Pool3dOp>(op), shapes, g, at).count;
}

double paddle::getPoolFloor(Type elementType) {
  return elementType.isF64() ? -DBL_MAX : -FLT_MAX;
}

template <typename OpType>
static Formula generatePool(OpType op, ShapeAnalysis &shapes, Generator &g,
                            const Indices &at) {
  PoolWindow window = locatePoolWindow(op, shapes, g, at);
  bool isMax = op.getPoolingType() == "max";
  double lowest = getPoolFloor(g.getResultType());
  Formula total =
      g.accumulate(window.taps, g.startAt(isMax ? lowest : 0),
                   [&](const Formula &a, const Indices &tap) {
                     Indices cell = {at[0], at[1]};
                     for (auto [start, step, index] :
                          llvm::zip_equal(window.starts, window.steps, tap))
                       cell.push_back(start + index * step);
                     Formula x = g.toSumType(g.load(0, cell));
                     return isMax ? select(a < x, x, a) : a + x;
                   });
  return isMax ? total : total / g.toSumType(window.count);
}

/// Where an output index lies in the input. The arithmetic is in f32 and in the
/// reference's order, since its rounding decides which pixel is the nearest.
template <typename OpType>
static Formula getCoordinate(OpType op, ShapeAnalysis &shapes, Generator &g,
                             const Indices &at, unsigned axis) {
  Shape from = shapes.getShape(op.getX()), to = shapes.getShape(op.getResult());
  auto real = [&](const Formula &x) {
    return convert(x, Float32Type::get(op.getContext()));
  };
  Formula index = real(at[axis]), input = real(g.size(from[axis])),
          output = real(g.size(to[axis]));
  std::optional<SmallVector<float>> scales = op.getScale();
  Formula scale =
      scales ? Formula::literal({.real = (*scales)[axis - 2]}, index->type)
             : output / input;
  auto shrink = [&](const Formula &x) {
    return op.getDivideByScale() ? x / scale
                                 : x * (scales ? 1 / scale : input / output);
  };

  StringRef mode = op.getCoordinateMode();
  Formula position =
      mode == "asymmetric" ? shrink(index) : shrink(index + 0.5) - 0.5;
  if (mode == "align_corners")
    position = op.getDivideByScale() ? index * (input - 1) / (output - 1)
                                     : index * ((input - 1) / (output - 1));
  if (mode == "align_corners" || mode == "pytorch_half_pixel")
    position = select(1 < output, position, 0);
  // Both references copy an image whose size does not change.
  Formula isCopy =
      equal(g.size(from[2] - to[2]), 0) & equal(g.size(from[3] - to[3]), 0);
  return select(isCopy, index, min(clamp(position, 0, HUGE_VAL), input - 1));
}

static Formula generateNearest(NearestInterpOp op, ShapeAnalysis &shapes,
                               Generator &g, const Indices &at) {
  Indices source = at;
  for (unsigned axis : {2, 3}) {
    Formula position = getCoordinate(op, shapes, g, at, axis),
            below = floor(position), fraction = position - below;
    StringRef rounding = op.getRounding();
    if (rounding == "round_prefer_ceil")
      below = select(fraction < 0.5, below, below + 1);
    else if (rounding != "floor")
      below =
          select((rounding == "ceil" ? 0 : 0.5) < fraction, below + 1, below);
    source[axis] = min(convert(below, at[axis]->type),
                       g.size(shapes.getShape(op.getX())[axis] - 1));
  }
  return g.load(0, source);
}

static Formula generateBilinear(BilinearInterpOp op, ShapeAnalysis &shapes,
                                Generator &g, const Indices &at) {
  auto widen = [&](const Formula &x) {
    return g.getSite().shareLines ? convert(x, g.getResultType())
                                  : g.toSumType(x);
  };
  auto blend = [&](unsigned axis,
                   function_ref<Formula(const Formula &)> sample) {
    Formula position = getCoordinate(op, shapes, g, at, axis),
            last = g.size(shapes.getShape(op.getX())[axis] - 1);
    Formula below = min(convert(floor(position), last->type), last),
            fraction = widen(position - floor(position));
    return sample(below) * (1 - fraction) +
           sample(min(below + 1, last)) * fraction;
  };
  return blend(2, [&](const Formula &row) {
    return blend(3, [&](const Formula &column) {
      return widen(g.load(0, {at[0], at[1], row, column}));
    });
  });
}

Formula paddle::generateWindowElement(Operation *op, ShapeAnalysis &shapes,
                                      Generator &g, const Indices &at) {
  return llvm::TypeSwitch<Operation *, Formula>(op)
      .Case<Conv2dOp, Conv2dTransposeOp, Conv3dOp, Conv3dTransposeOp>(
          [&](auto conv) { return generateConv(conv, shapes, g, at); })
      .Case<Pool2dOp, Pool3dOp>(
          [&](auto pool) { return generatePool(pool, shapes, g, at); })
      .Case([&](NearestInterpOp resize) {
        return generateNearest(resize, shapes, g, at);
      })
      .Case([&](BilinearInterpOp resize) {
        return generateBilinear(resize, shapes, g, at);
      })
      .DefaultUnreachable("composite ops are decomposed before lowering");
}
