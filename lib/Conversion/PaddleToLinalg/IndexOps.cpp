// Searches, scans, gathers and scatters.

#include "Generator.h"

using namespace mlir;
using namespace mlir::paddle;
using Indices = Generator::Indices;

bool paddle::hasIndependentLines(Operation *op) {
  return !isa<NonZeroOp, PutAlongAxisOp, ScatterNdOp, SetValueOp>(op);
}

template <typename OpType>
static void lowerArg(OpType op, ShapeAnalysis &shapes, Generator &g) {
  int64_t axis = resolveAxis(op.getX(), op.getAxis());
  Dim size = shapes.getShape(op.getX())[axis];
  g.generate([&](Indices at) {
    if (!op.getKeepdim())
      at.insert(at.begin() + axis, g.size(0));
    // The state is the next position, the best one so far, and its element.
    auto read = [&](const Formula &i) { return g.load(0, with(at, axis, i)); };
    return g.repeat(
        {g.size(1), g.size(0), read(g.size(0))},
        [&](const Indices &state) { return state[0] < g.size(size); },
        [&](const Indices &state) -> Indices {
          const Formula &held = state[2];
          Formula next = read(state[0]);
          Formula wins =
              std::is_same_v<OpType, ArgMaxOp> ? held < next : next < held;
          if (op.getSelectLastIndex())
            wins = wins | equal(held, next);
          wins = wins | (isNan(next) & !isNan(held));
          return {state[0] + 1, select(wins, state[0], state[1]),
                  select(wins, next, held)};
        })[1];
  });
}

/// Neighbouring lines are summed side by side, each from its last result.
static void lowerAcrossLines(CumSumOp op, const Shape &shape, int64_t axis,
                             int64_t inner, Generator &g) {
  constexpr double together = 256;
  g.forEachLine(shape, axis, [&](const Indices &line) {
    Generator::Range lines = {
        line[inner], min(line[inner] + together, g.size(shape[inner]))};
    auto find = [&](const Formula &i, const Indices &j) {
      return with(with(line, inner, j[0]), axis,
                  op.getReverse() ? g.size(shape[axis] - 1) - i : i);
    };
    g.when(equal(line[inner] & (together - 1), 0) & (0 < g.size(shape[axis])),
           [&] {
             g.forEach(lines, [&](const Indices &j) {
               Indices at = find(g.size(0), j);
               g.store(op.getExclusive() ? g.startAt(0) : g.load(0, at), at);
             });
             g.forEach(
                 {{g.size(1), g.size(shape[axis])}}, [&](const Indices &i) {
                   g.forEach(lines, [&](const Indices &j) {
                     Indices at = find(i[0], j), before = find(i[0] - 1, j);
                     g.store(g.loadResult(before) +
                                 g.load(0, op.getExclusive() ? before : at),
                             at);
                   });
                 });
           });
  });
}

static void lower(CumSumOp op, ShapeAnalysis &shapes, Generator &g) {
  constexpr double fewestLines = 16;
  Shape shape = shapes.getShape(op.getX());
  int64_t axis = resolveAxis(op.getX(), op.getAxis()),
          inner = g.findVectorAxis().value_or(axis);
  if (inner != axis && shape[inner].estimate() >= fewestLines &&
      g.getResultType().getIntOrFloatBitWidth() >= 32)
    return lowerAcrossLines(op, shape, axis, inner, g);
  g.forEachLine(shape, axis, [&](const Indices &line) {
    g.accumulate(g.cover(shape[axis]), g.startAt(0),
                 [&](const Formula &sum, const Indices &i) {
                   Indices at = with(
                       line, axis,
                       op.getReverse() ? g.size(shape[axis] - 1) - i[0] : i[0]);
                   Formula next = sum + g.toSumType(g.load(0, at));
                   g.store(op.getExclusive() ? sum : next, at);
                   return next;
                 });
  });
}

static void lower(NonZeroOp op, ShapeAnalysis &shapes, Generator &g) {
  g.generate([&](const Indices &) { return g.size(0); });
  g.accumulate(g.cover(shapes.getShape(op.getX())), g.size(0),
               [&](const Formula &row, const Indices &at) {
                 Formula isListed =
                     g.load(0, at) & (row < g.size(shapes.getShape(op)[0]));
                 g.when(isListed, [&] {
                   for (int64_t axis = 0; axis < getRank(op.getX()); ++axis)
                     g.store(at[axis], {row, g.size(axis)});
                 });
                 return select(isListed, row + 1, row);
               });
}

/// The element of `x` that element `at` of the picked tensor stands for.
template <typename OpType>
static Indices follow(OpType op, ShapeAnalysis &shapes, Generator &g,
                      const Indices &at) {
  Shape shape = shapes.getShape(op.getX());
  if constexpr (llvm::is_one_of<OpType, GatherNdOp, ScatterNdOp>::value) {
    auto slice = at.begin() + getRank(op.getIndex()) - 1;
    Indices place;
    for (int64_t axis = 0;
         axis < shapes.getShape(op.getIndex()).back().getOffset(); ++axis) {
      Indices entry(at.begin(), slice);
      entry.push_back(g.size(axis));
      place.push_back(g.checkIndex(g.load(1, entry), shape[axis]));
    }
    place.insert(place.end(), slice, at.end());
    return place;
  } else if constexpr (std::is_same_v<OpType, GatherOp>) {
    int64_t axis = resolveAxis(op.getX(), op.getAxis());
    Indices place = at;
    auto first = place.begin() + axis, last = first + getRank(op.getIndex());
    Formula index = g.checkIndex(g.load(1, Indices(first, last)), shape[axis]);
    place.insert(place.erase(first, last), index);
    return place;
  } else {
    int64_t axis = resolveAxis(op.getX(), op.getAxis());
    return with(at, axis, g.checkIndex(g.load(1, at), shape[axis]));
  }
}

/// The result's axes from `firstWhole` on are the last ones of `x`, whole. A
/// line along one of them needs its index only once.
template <typename OpType>
static void lowerGather(OpType op, int64_t firstWhole, ShapeAnalysis &shapes,
                        Generator &g) {
  int64_t inner = g.findVectorAxis().value_or(-1);
  if (inner < firstWhole)
    return g.generate([&](const Indices &at) {
      return g.load(0, follow(op, shapes, g, at));
    });
  Shape shape = shapes.getShape(op);
  g.forEachLine(shape, inner, [&](const Indices &at) {
    Indices place = follow(op, shapes, g, at);
    g.forEach(g.cover(shape[inner]), [&](const Indices &i) {
      place.end()[inner - std::ssize(shape)] = i[0];
      g.store(g.load(0, place), with(at, inner, i[0]));
    });
  });
}

template <typename OpType>
static void lowerScatter(OpType op, ShapeAnalysis &shapes, Generator &g) {
  g.startFromOperand();
  g.forEach(g.cover(shapes.getShape(op.getUpdates())), [&](const Indices &at) {
    Indices place = follow(op, shapes, g, at);
    Formula old = g.loadResult(place);
    g.update(combineScattered(op.getReduce(), old, g.load(2, at)), place);
  });
}

static void lower(SetValueOp op, ShapeAnalysis &shapes, Generator &g) {
  Shape shape = shapes.getShape(op.getX()),
        value = shapes.getShape(op.getValue());
  // With one unit stride, the range's offset and stride are a start and a step.
  SmallVector<Layout> ranges;
  Shape sizes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Layout probe = {shape, Shape(shape.size(), 0), 0};
    probe.strides[axis] = 1;
    sizes = ranges.emplace_back(op.getRange(probe, shapes)).sizes;
  }
  g.startFromOperand();
  g.forEach(g.cover(sizes), [&](const Indices &at) {
    Indices source, place;
    for (auto [index, size] :
         llvm::zip_equal(ArrayRef(at).take_back(value.size()), value))
      source.push_back(min(index, g.size(size - 1)));
    for (auto [axis, range] : llvm::enumerate(ranges))
      place.push_back(g.size(range.offset) +
                      at[axis] * g.size(range.strides[axis]));
    g.update(g.load(1, source), place);
  });
}

LogicalResult paddle::lowerIndexOp(Operation *op, ShapeAnalysis &shapes,
                                   Generator &g) {
  bool isIndexOp = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case<ArgMaxOp, ArgMinOp>([&](auto arg) { lowerArg(arg, shapes, g); })
      .Case([&](GatherOp gather) {
        lowerGather(gather,
                    resolveAxis(gather.getX(), gather.getAxis()) +
                        getRank(gather.getIndex()),
                    shapes, g);
      })
      .Case([&](GatherNdOp gather) {
        lowerGather(gather, getRank(gather.getIndex()) - 1, shapes, g);
      })
      .Case([&](TakeAlongAxisOp take) {
        lowerGather(take, getRank(take), shapes, g);
      })
      .Case<PutAlongAxisOp, ScatterNdOp>(
          [&](auto scatter) { lowerScatter(scatter, shapes, g); })
      .Case<CumSumOp, NonZeroOp, SetValueOp>(
          [&](auto other) { lower(other, shapes, g); })
      .Case<ArgSortOp, NmsOp>([&](auto sort) { lowerSort(sort, shapes, g); })
      .Default([&](Operation *) { isIndexOp = false; });
  return success(isIndexOp);
}
