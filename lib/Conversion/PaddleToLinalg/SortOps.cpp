// Sorting and non-maximum suppression. Both keep a heap in a line of their
// result, and so need no other memory.

#include "Generator.h"

using namespace mlir;
using namespace mlir::paddle;
using Indices = Generator::Indices;

namespace {
/// An item stands for a position of the line through `at`. The root is the one
/// that comes last.
struct Heap {
  Formula get(const Formula &place) const {
    return convert(g.loadResult(with(at, axis, place)), g.size(0)->type);
  }
  void set(const Formula &place, const Formula &item) const {
    g.store(item, with(at, axis, place));
  }
  /// Lets `item` sink from `root` in a heap of `size` places.
  void sink(const Formula &item, const Formula &root,
            const Formula &size) const;
  /// Orders the items that the first `size` places hold.
  void build(const Formula &size) const;
  /// Returns the root, and leaves the last of `size` places free.
  Formula pop(const Formula &size) const;

  Generator &g;
  Indices at;
  int64_t axis;
  std::function<Formula(const Formula &, const Formula &)> isBefore;
};
} // namespace

void Heap::sink(const Formula &item, const Formula &root,
                const Formula &size) const {
  Indices end = g.repeat(
      {root, root * 2 + 1},
      [&](const Indices &state) { return state[1] < size; },
      [&](const Indices &state) -> Indices {
        const Formula &left = state[1];
        Formula right = min(left + 1, size - 1), a = get(left), b = get(right);
        Formula takesRight = isBefore(a, b),
                child = select(takesRight, right, left),
                rises = select(takesRight, b, a), sinks = isBefore(item, rises);
        set(state[0], rises);
        return {select(sinks, child, state[0]),
                select(sinks, child * 2 + 1, size)};
      });
  set(end[0], item);
}

void Heap::build(const Formula &size) const {
  g.forEach({{g.size(0), size >> 1}}, [&](const Indices &i) {
    Formula root = (size >> 1) - 1 - i[0];
    sink(get(root), root, size);
  });
}

Formula Heap::pop(const Formula &size) const {
  Formula root = get(g.size(0));
  sink(get(size - 1), g.size(0), size - 1);
  return root;
}

/// Whether position `i` comes before `j`. A NaN is the largest key, and equal
/// keys keep their order.
static Formula precedes(function_ref<Formula(const Formula &)> getKey,
                        bool descending, const Formula &i, const Formula &j) {
  Formula a = getKey(descending ? j : i), b = getKey(descending ? i : j);
  return select(equal(a, b) | (isNan(a) & isNan(b)), i < j, (a < b) | isNan(b));
}

/// Each of these has an i32 in the same order.
static bool fitsHalfAnItem(Type key) {
  return key.isF32() || key.isSignlessInteger(32) ||
         (key.isInteger() && key.getIntOrFloatBitWidth() < 32);
}

/// A key above its position, so that one comparison of integers orders items.
static Formula packItem(Formula key, bool descending, const Formula &position) {
  Type i32 = IntegerType::get(key->type.getContext(), 32);
  if (key->type.isF32()) {
    Formula bits = reinterpret(key, i32);
    key =
        select(isNan(key), INT32_MAX, select(bits < 0, INT32_MIN - bits, bits));
  }
  key = convert(key, position->type);
  return (descending ? -1 - key : key) * 0x1p32 + position;
}

/// A heapsort of the first `count` positions. Those up to `total` compete too,
/// and take the place of any that they come before.
static void sortLine(ArgSortOp op, Generator &g, const Indices &at, Dim count,
                     Dim total, bool packs) {
  int64_t axis = resolveAxis(op.getX(), op.getAxis());
  bool descending = op.getDescending();
  auto getKey = [&](const Formula &i) { return g.load(0, with(at, axis, i)); };
  auto toItem = [&](const Formula &i) {
    return packs ? packItem(getKey(i), descending, i) : i;
  };
  auto toPosition = [&](const Formula &item) {
    return packs ? item & UINT32_MAX : item;
  };
  Heap heap{g, at, axis, [&](const Formula &a, const Formula &b) {
              return packs ? a < b : precedes(getKey, descending, a, b);
            }};
  Formula size = g.size(count), end = g.size(total), root = g.size(0);
  g.forEach(g.cover(count),
            [&](const Indices &i) { heap.set(i[0], toItem(i[0])); });
  heap.build(size);
  if (count != total)
    g.repeat(
        {select(0 < size, size, end)},
        [&](const Indices &state) { return state[0] < end; },
        [&](const Indices &state) -> Indices {
          // Most keys lose to the heap's last at a glance.
          Formula bar = getKey(toPosition(heap.get(root)));
          Formula next = g.repeat(
              state,
              [&](const Indices &i) {
                Formula key = getKey(i[0]);
                return (i[0] + 1 < end) & (descending ? key < bar : bar < key);
              },
              [&](const Indices &i) -> Indices { return {i[0] + 1}; })[0];
          Formula item = toItem(next);
          g.when(heap.isBefore(item, heap.get(root)),
                 [&] { heap.sink(item, root, size); });
          return {next + 1};
        });
  g.forEach(g.cover(count), [&](const Indices &i) {
    heap.set(size - i[0] - 1, toPosition(heap.pop(size - i[0])));
  });
}

void paddle::lowerSort(ArgSortOp op, ShapeAnalysis &shapes, Generator &g) {
  Shape shape = shapes.getShape(op.getX());
  int64_t axis = resolveAxis(op.getX(), op.getAxis());
  const LinalgSite &site = g.getSite();
  Dim total = shape[axis], count = site.wanted.value_or(total);
  bool mayPack = site.shareLines && g.getResultType().isInteger(64) &&
                 fitsHalfAnItem(getElementTypeOrSelf(op.getX()));
  g.forEachLine(shape, axis, [&](const Indices &at) {
    if (!mayPack || total.isConstant())
      return sortLine(op, g, at, count, total,
                      mayPack && total.getOffset() <= UINT32_MAX);
    Formula fits = g.size(total) < UINT32_MAX;
    g.when(fits, [&] { sortLine(op, g, at, count, total, /*packs=*/true); });
    g.when(!fits, [&] { sortLine(op, g, at, count, total, /*packs=*/false); });
  });
}

static Formula areApart(const Indices &a, const Indices &b) {
  return (a[2] < b[0]) | (b[2] < a[0]) | (a[3] < b[1]) | (b[3] < a[1]);
}

/// Intersection over union. A box whose corners are swapped has no area.
static Formula getOverlap(const Indices &a, const Indices &b, double offset) {
  auto area = [&](const Indices &box) {
    return select((box[2] < box[0]) | (box[3] < box[1]), 0,
                  (box[2] - box[0] + offset) * (box[3] - box[1] + offset));
  };
  Formula shared = (min(a[2], b[2]) - max(a[0], b[0]) + offset) *
                   (min(a[3], b[3]) - max(a[1], b[1]) + offset);
  return select(areApart(a, b), 0, shared / (area(a) + area(b) - shared));
}

/// A class's line of the result first holds the candidates, as a heap with the
/// best at its root. The places that it frees from its end take the kept boxes.
/// At last the line becomes their mask.
void paddle::lowerSort(NmsOp op, ShapeAnalysis &shapes, Generator &g) {
  constexpr double keptBit = 1 << 30;
  Shape shape = shapes.getShape(op);
  g.forEachLine(shape, 2, [&](const Indices &line) {
    Formula zero = g.size(0), limit = convert(g.load(4, {}), zero->type),
            floor = g.load(2, {});
    auto getScore = [&](const Formula &i) {
      return g.load(1, with(line, 2, i));
    };
    // No NaN is a candidate.
    Heap heap{g, line, 2, [&](const Formula &i, const Formula &j) {
                Formula a = getScore(i), b = getScore(j);
                return (a < b) | (equal(a, b) & (j < i));
              }};
    auto getBox = [&](const Formula &index) {
      Indices box;
      for (int64_t i = 0; i < 4; ++i)
        box.push_back(g.load(0, {line[0], index, g.size(i)}));
      return box;
    };
    Formula count = g.accumulate(
        g.cover(shape[2]), zero, [&](const Formula &next, const Indices &i) {
          heap.set(next, i[0]);
          return select(floor < getScore(i[0]), next + 1, next);
        });
    heap.build(count);
    Formula tried =
        op.getTopK() >= 0 ? min(count, g.size(op.getTopK())) : count;
    auto getKept = [&](const Formula &i) { return heap.get(count - 1 - i); };

    // The state is how many boxes were tried, how many kept, and the threshold.
    Formula kept = g.repeat(
        {zero, zero, g.load(3, {})},
        [&](const Indices &state) {
          return (state[0] < tried) & (state[1] < limit);
        },
        [&](const Indices &state) -> Indices {
          Formula index = heap.pop(count - state[0]), threshold = state[2];
          Indices box = getBox(index);
          Formula isKept = g.repeat(
              {zero, equal(zero, 0)},
              [&](const Indices &other) {
                return (other[0] < state[1]) & other[1];
              },
              [&](const Indices &other) -> Indices {
                // Most pairs are apart, and need no division.
                Formula near = g.repeat(
                    {other[0]},
                    [&](const Indices &i) {
                      return (i[0] + 1 < state[1]) & !(threshold < 0) &
                             areApart(box, getBox(getKept(i[0])));
                    },
                    [&](const Indices &i) -> Indices { return {i[0] + 1}; })[0];
                Formula overlap =
                    getOverlap(box, getBox(getKept(near)), op.getPixelOffset());
                Formula drops = threshold < overlap;
                return {
                    near + 1,
                    !(op.getDropUndefined() ? drops | isNan(overlap) : drops)};
              })[1];
          heap.set(count - 1 - state[1], index);
          return {state[0] + 1, select(isKept, state[1] + 1, state[1]),
                  select(isKept & (0.5 < threshold),
                         threshold * std::min(op.getEta(), 1.0), threshold)};
        })[1];

    g.forEach({{zero, kept}}, [&](const Indices &i) {
      heap.set(i[0], heap.get(count - kept + i[0]));
    });
    g.forEach({{kept, g.size(shape[2])}},
              [&](const Indices &i) { heap.set(i[0], zero); });
    g.forEach({{zero, kept}}, [&](const Indices &i) {
      Formula index = heap.get(i[0]) & (keptBit - 1);
      heap.set(index, heap.get(index) | keptBit);
    });
    g.forEach(g.cover(shape[2]), [&](const Indices &i) {
      heap.set(i[0], !(heap.get(i[0]) < keptBit));
    });
  });
}
